import pytest

from schemasim.commands.main import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("flags", "name", "mark"),
    [
        ([], "airport.png", b"\x89PNG"),
        (["-o", "g.PDF"], "g.PDF", b"%PDF"),
        (["-o", "g.svg"], "g.svg", b">Pay_fee<"),
    ],
)
def test_pictures(tmp_path, flags, name, mark):
    assert main(["draw", "airport", *flags]) == 0
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert mark in (tmp_path / name).read_bytes()


def test_every_edge_is_labelled_under_every_rule(tmp_path):
    assert main(["draw", "airport", "-o", "g.dot"]) == 0
    text = (tmp_path / "g.dot").read_text()
    assert text.count(" -> ") == 11
    assert r'"Clear" -> "Lounge" [label="0.8 if Traveller.status == \"frequent\"\n0 otherwise"' in text
    assert '"Search" -> "Scan" [label=""' in text


@pytest.mark.parametrize(
    ("name", "message"), [("g.gif", ".png, .pdf"), ("no/g.dot", "no/g.dot: No such file")]
)
def test_a_bad_output_is_named(capsys, name, message):
    assert main(["draw", "airport", "-o", name]) == 2
    assert message in capsys.readouterr().err
