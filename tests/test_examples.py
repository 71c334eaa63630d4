"""The example notebooks run as they are, without a warning, and show what their text says."""

import ast

import pytest

from tests.paths import ROOT

nbclient, nbformat = (pytest.importorskip(name) for name in ("nbclient", "nbformat"))
NOTEBOOKS = sorted((ROOT / "examples").glob("*.ipynb"))


@pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.stem)
def test_a_notebook_runs_and_draws(file, tmp_path, environment, optimised):
    client = nbclient.NotebookClient(nbformat.read(file, 4), timeout=600)
    # That notebook compiles an LSTM four times, which takes half as long with its kernel.
    backend = {"KERAS_BACKEND": "jax"} if file.stem == "own_schema" else {}
    notebook = client.execute(cwd=str(tmp_path), env=environment | backend)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    results = [one.data["text/plain"] for one in outputs if one.output_type == "execute_result"]
    if file.stem == "first_model":
        assert "['Ximena']" in results
    if file.stem == "transfer_and_lesions":
        by_share = ast.literal_eval(next(text for text in results if text.startswith("{0:")))
        assert by_share[0] > 0.9 > by_share[0.6]
