import pandas as pd
import pytest

from analysis import error_counts, error_matrix

ANSWERS = pd.DataFrame(
    [
        ("1", "unseen", "QPoet", "Poet", 1),
        ("1", "unseen", "QPoet", "(lure)", 0),
        ("1", "unseen", "QPoet", "Subject", 0),
        ("2", "unseen", "QPoet", "Subject", 0),
        ("2", "unseen", "QSubject", "Subject", 1),
        ("2", "seen", "QSubject", "Poet", 0),
    ],
    columns=["run", "split", "task", "role", "correct"],
)


def test_matrix():
    matrix = error_matrix(ANSWERS)
    assert list(matrix.columns) == ["(correct)", "Subject", "(lure)"]
    assert matrix.to_numpy().tolist() == [[0.25, 0.5, 0.25], [1, 0, 0]]
    errors = error_matrix(ANSWERS, errors_only=True)
    assert list(errors.loc["QPoet"]) == pytest.approx([2 / 3, 1 / 3]) and errors.loc["QSubject"].isna().all()


def test_counts_are_by_run():
    counts = error_counts(ANSWERS).query("role == 'Subject'")
    assert list(counts["share"]) == pytest.approx([1 / 3, 1]) and list(counts["error_share"]) == [0.5, 1]


def test_command(command, sweep):
    lines = command("errors", sweep, "--where", "model=lstm", "--errors-only").splitlines()
    assert ["QPoet", "1.000"] in [line.split() for line in lines] and lines[2].split() == [
        "(task)",
        "Subject",
    ]
