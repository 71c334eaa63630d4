"""What is kept of each run: its curves, when it learned each task, its errors, and the best shortcuts."""

from analysis.loading.folders import Run
from analysis.loading.load import Runs, load_runs
from analysis.measures.errors import error_counts
from analysis.measures.steps import find_steps
from experiments.studies.results import Results
from experiments.studies.shortcuts import measure_shortcuts
from experiments.studies.study import Tables


def measure(run: Run) -> Tables:
    runs = load_runs(run.path)
    yield "curves", runs.curves.query("split != 'valid'")[["step", "split", "task", "accuracy"]]
    yield "steps", find_steps(runs, split="unseen")[["task", "learned", "onset", "midpoint", "width", "rank"]]
    yield "errors", error_counts(runs, split="unseen")[["task", "role", "count"]]
    yield from measure_shortcuts(run)


def with_errors(results: Results) -> Runs:
    """The fully trained runs whose errors are analysed. The two parts have the same settings and seeds."""
    return results.part("errors") or results.part("curves")
