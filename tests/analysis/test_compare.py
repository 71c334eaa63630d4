import numpy as np
import pytest

from analysis import compare_accuracy, compare_learning, load_runs, summarise_accuracy


def test_accuracy(sweep):
    runs = load_runs(sweep)
    summary = summarise_accuracy(runs).set_index(["condition", "task"]).loc["model=lstm", "QPoet"]
    assert summary["runs"] == 4 and summary["low"] <= summary["accuracy"] <= summary["high"] < 0.1
    tests = compare_accuracy(runs, "model").set_index("task")
    assert tests.loc["QPoet", "difference"] > 0.9
    assert tests.loc["QPoet", ["p", "p_holm"]].tolist() == pytest.approx([2 / 70, 6 / 70])
    assert tests.loc["QSubject", "p"] > 0.05


def test_runs_that_never_learn_count(sweep):
    poet = compare_learning(load_runs(sweep)).set_index("task").loc["QPoet"]
    assert poet[["runs_a", "runs_b", "acquired_a", "acquired_b"]].tolist() == [4, 4, 4, 0]
    assert poet["p"] == pytest.approx(2 / 70) and np.isnan(poet["median_b"])


def test_command(command, sweep):
    assert "Permutation tests" in command("compare", sweep)
    rows = command("compare", sweep, "--measure", "time", "--task", "QPoet", "--format", "csv").splitlines()
    assert len(rows) == 2 and rows[1].startswith("QPoet,model=dnc,model=lstm,4,4,4,0,")
