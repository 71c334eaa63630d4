"""Train and test the binder, and write results/binder. It goes on from runs.csv there."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import pandas as pd

from analysis.claims import markdown_table, write_table
from experiments.ledger import score_table
from experiments.replication import UNMEASURED, Cell, Replication, parser_of, spent
from experiments.unseen_claims import BABI, KINSHIP
from experiments.unseen_paper import REPORTED
from schemasim.errors import run_command
from schemasim.formats.text import write_text

SEEDS = 3
TASKS = (*BABI[:3], "qa5", *BABI[3:])
COFFEE_SHOP = ("QSubject", "QFriend", "QPoet", "QEmcee", "QDrink", "QDessert")
_INTRODUCTION = f"""# The binder on names it has never met

`python -m experiments.replicate_binder` writes this folder; [the manual](../../docs/binder.md) gives the
method and its limits. **{{done}} of {{runs}} runs are made.** {{spent}}
runs.csv has each run's settings, and scores.csv every accuracy.

Accuracy is on the `strict` test, with every name unseen, unless a heading says otherwise. A cell is the mean
over seeds, with each seed's score in brackets. {UNMEASURED} is not measured. A target has no verdict until
all {SEEDS} seeds of all its tasks are measured. "Majority" is the share of the test's commonest answer, and
"Paper" is the best of the three models with SER in the unseen-filler paper. "Steps" is the median
length of a run, which on bAbI ends once validation accuracy is 0.999.
"""


class Scores:
    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table.sort_values("seed")

    def of(self, part: str, task: str, split: str = "unseen", condition: str | None = None) -> pd.DataFrame:
        rows = self.table[(self.table[["part", "task", "split"]] == [part, task, split]).all(axis=1)]
        return rows if condition is None else rows[rows["condition"] == condition]

    def cell(self, part: str, task: str, split: str = "unseen", condition: str | None = None) -> str:
        values = self.of(part, task, split, condition)["accuracy"]
        each = f" ({', '.join(f'{value:.3f}' for value in values)})" if len(values) > 1 else ""
        return f"{values.mean():.3f}{each}" if len(values) else UNMEASURED

    def majority(self, part: str, task: str, split: str = "seen") -> str:
        values = self.of(part, task, split)["majority"]
        return f"{values.mean():.3f}" if len(values) else UNMEASURED


def targets(scores: Scores) -> Iterator[tuple[str, float, str, str]]:
    """Each target's name and level, what was measured, and the verdict."""
    wanted: list[tuple[str, float, str, Sequence[str], str]] = [
        ("Mean of the 13 bAbI tasks", 0.99, "babi", BABI, "mean"),
        ("Worst of the 13 bAbI tasks", 0.97, "babi", BABI, "min"),
        ("bAbI task 5, with names as answers", 0.97, "babi", ["qa5"], "min"),
        *(
            (f"Kinship, {k}", at, "kinship", [k], "min")
            for k, at in zip(KINSHIP, (0.99, 0.98, 0.9), strict=True)
        ),
        ("Worst of the six Coffee Shop tasks", 0.99, "coffee_shop", COFFEE_SHOP, "min"),
    ]
    for name, level, part, tasks, summary in wanted:
        runs = [scores.of(part, task)["accuracy"] for task in tasks]
        value = pd.Series([one.mean() for one in runs]).agg(summary, skipna=False)
        found = UNMEASURED if pd.isna(value) else f"{value:.4f}"
        if (made := sum(map(len, runs))) < SEEDS * len(tasks):
            yield name, level, found, f"no verdict: {made} of {SEEDS * len(tasks)} scores"
        else:
            yield name, level, found, "met" if round(value, 9) >= level else "missed"


def _paper(task: str) -> str:
    return f"{REPORTED.xs('ser', axis=1, level=1).loc[task].max():.3f}" if task in REPORTED.index else ""


def _ablations(scores: Scores, replication: Replication, parts: str) -> Iterator[list[str]]:
    def steps(cell: Cell) -> str:
        runs = replication.runs(cell)
        return f"{median(run.steps for run in runs):,.0f}" if runs else UNMEASURED

    whole = {(c.part, c.point.get("task")): c for c in replication.cells if c.part in ("babi", "kinship")}
    for cell in replication.cells:
        if cell.part.startswith(parts):
            condition = ", ".join(f"{key}={value}" for key, value in cell.point.items() if key != "task")
            number = cell.point.get("task")
            part, tasks = ("babi", [f"qa{number}"]) if number else ("kinship", ["k4", "k6", "k10"])
            for task in tasks:
                yield [
                    *(condition, task, scores.cell(cell.part, task, condition=condition), steps(cell)),
                    *(scores.cell(part, task), steps(whole[part, number])),
                    *(scores.cell("blind" if number else "blind_kinship", task), scores.majority(part, task)),
                ]


def _sections(
    s: Scores, replication: Replication
) -> Iterator[tuple[str, list[str], Sequence[Sequence[object]]]]:
    yield "Targets", ["Test", "Target", "Measured", "Verdict"], list(targets(s))
    yield (
        "bAbI, published stories",
        ["Task", "Binder", "Paper", "Majority", "Binder, name-blind", "Ceiling: binder with `placeholders`"],
        [
            [t, s.cell("babi", t), _paper(t), s.majority("babi", t), s.cell("blind", t), s.cell("ceiling", t)]
            for t in TASKS
        ],
    )
    yield (
        "Kinship, trained on k2 and k3",
        ["Task", "Generated stories", "Name-blind", "Majority", "UFG-CLUTRR's unseen test", "Paper"],
        [
            [
                t,
                s.cell("kinship", t),
                s.cell("blind_kinship", t),
                s.majority("kinship", t),
                s.cell("kinship", t, "published_unseen_released"),
                _paper(t),
            ]
            for t in (f"k{k}" for k in range(2, 11))
        ],
    )
    yield (
        "Coffee Shop World",
        ["Task", "Binder", "Majority, with seen fillers"],
        [[t, s.cell("coffee_shop", t), s.majority("coffee_shop", t)] for t in COFFEE_SHOP],
    )
    yield (
        "Trained on generated bAbI, tested on the published file (seen names)",
        ["Task", "Generated test", "Published test", "Majority, generated", "Majority, published"],
        [
            [
                t,
                s.cell("generated", t, "seen"),
                s.cell("generated", t, "published_seen"),
                s.majority("generated", t),
                s.majority("generated", t, "published_seen"),
            ]
            for t in TASKS
        ],
    )
    larger = ("unseen", "unseen_more_people", "unseen_longer")
    yield (
        "Beyond training, on generated bAbI",
        ["Task", "As in training", "Twice the people", "Twice the length"],
        [[t, *(s.cell("generated", t, split) for split in larger)] for t in TASKS],
    )
    header = [
        "Settings",
        "Task",
        "Accuracy",
        "Steps",
        "The whole binder",
        "Its steps",
        "Name-blind",
        "Majority",
    ]
    yield "Ablations", header, list(_ablations(s, replication, "without_"))
    yield "Other cores, with and without a matched start", header, list(_ablations(s, replication, "rescue"))


def write_results(replication: Replication, results: Path) -> None:
    entries = [run for cell in replication.cells for run in replication.runs(cell)]
    table = score_table(entries)
    write_table(table, results / "scores.csv")
    runs = sum(len(cell.seeds) for cell in replication.cells)
    text = _INTRODUCTION.format(done=len(entries), runs=runs, spent=spent(entries))
    for title, header, rows in _sections(Scores(table), replication):
        text += f"\n## {title}\n\n{markdown_table(header, rows)}"
    write_text(results / "README.md", text)


def main() -> int:
    options = parser_of("binder", __doc__).parse_intermixed_args()
    return Replication("binder", options).regenerate(write_results)


if __name__ == "__main__":
    sys.exit(run_command(main))
