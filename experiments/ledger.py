"""A small table of finished runs, from which a replication goes on even without their folders."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field, Json, ValidationError

from schemasim.errors import InputError
from schemasim.formats.tables import csv_text, unprotect
from schemasim.formats.text import read_text, write_text
from schemasim.validation import Strict, first_fault

FORMAT = 1
LARGEST = 2**24
_PATHS = ("data", "published", "vectors")


class Entry(Strict):
    """One run. `cell` is its place in a part of a sweep, and `words` are the settings that a user added."""

    format: int = Field(FORMAT, ge=1, le=FORMAT)
    part: str
    cell: Json[dict[str, Any]]
    seed: int
    words: str
    hardware: str
    backend: str
    steps: int
    seconds: int
    scores: Json[dict[str, dict[str, tuple[int, int]]]]
    """Right answers and episodes, by split and task."""
    majority: Json[dict[str, float]]
    settings: Json[dict[str, Any]]

    @property
    def valid(self) -> float:
        counts = self.scores.get("valid", {}).values()
        return sum(right / n for right, n in counts) / max(len(counts), 1)


def entry_of(folder: Path, part: str, cell: dict[str, Any], words: str) -> Entry:
    """Sum up a completed run's folder."""
    config, run, summary = (
        json.loads((folder / f"{name}.json").read_text()) for name in ("config", "run", "summary")
    )
    scores: dict[str, dict[str, tuple[int, int]]] = {}
    majority = {}
    answers = pd.read_csv(folder / "predictions.csv", dtype={"task": str}, keep_default_na=False)
    for (split, task), own in answers.groupby(["split", "task"], sort=False):
        scores.setdefault(split, {})[task] = int(own["correct"].sum()), len(own)
        if split in ("seen", "published_seen"):
            majority[f"{split}.{task}"] = round(float(own["answer"].value_counts(normalize=True).max()), 4)
    settings = {
        key: Path(value).name if key in _PATHS and Path(str(value)).is_absolute() else value
        for key, value in config.items()
        if value is not None
    }
    return Entry.model_validate(
        {
            "part": part,
            "cell": json.dumps(cell),
            "seed": config["seed"],
            "words": words,
            "hardware": run["host"]["cpu"] if summary["device"] == "CPU" else summary["device"],
            "backend": summary["backend"],
            "steps": summary["step"],
            "seconds": round(sum(summary["seconds"].values())),
            "scores": json.dumps(scores),
            "majority": json.dumps(majority),
            "settings": json.dumps(settings),
        }
    )


def read_ledger(path: Path) -> list[Entry]:
    if not path.exists():
        return []
    reader, entries = csv.DictReader(io.StringIO(read_text(path, LARGEST)), restkey="(extra cells)"), []
    try:
        for row in reader:
            if any(row.values()):
                entries.append(Entry.model_validate({key: unprotect(str(row[key])) for key in row}))
    except (ValidationError, csv.Error) as error:
        cause = first_fault(error)[1] if isinstance(error, ValidationError) else str(error)
        raise InputError(f"this is not a table of runs ({cause})", path, reader.line_num) from None
    return entries


def write_ledger(path: Path, entries: Iterable[Entry]) -> None:
    rows = (
        [json.dumps(cell, separators=(",", ":")) if isinstance(cell, dict) else cell for _, cell in entry]
        for entry in entries
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, csv_text(list(Entry.model_fields), rows))


def score_table(entries: Iterable[Entry]) -> pd.DataFrame:
    """A row for each run, split and task. `condition` is the cell without its task."""
    rows = [
        (
            *(one.part, ", ".join(f"{key}={value}" for key, value in one.cell.items() if key != "task")),
            *(one.settings["model"], "blind" if one.settings["name_blind"] else one.settings["encoding"]),
            *(one.seed, split, task, right, n, right / n, one.majority.get(f"{split}.{task}", float("nan"))),
        )
        for one in entries
        for split, tasks in one.scores.items()
        for task, (right, n) in tasks.items()
    ]
    labels = ["part", "condition", "model", "encoding", "seed", "split", "task"]
    return pd.DataFrame(rows, columns=[*labels, "correct", "n", "accuracy", "majority"])
