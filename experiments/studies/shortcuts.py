"""A measure that studies share: the best shortcut on each test with unseen fillers."""

import pandas as pd

from analysis.loading.folders import Run
from experiments.studies.results import Results
from experiments.studies.study import Tables


def measure_shortcuts(run: Run) -> Tables:
    rows = [(*place, *best) for place, best in run.shortcuts.items() if "unseen" in place[0]]
    yield "shortcuts", pd.DataFrame(rows, columns=["split", "task", "solver", "shortcut"])


def shortcuts_of(results: Results) -> pd.DataFrame:
    """The measure, which has its columns even if no run has it."""
    best = results.measure("shortcuts").reindex(columns=["run", "split", "task", "solver", "shortcut"])
    return best.astype({"split": object, "task": object})
