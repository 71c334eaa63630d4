"""List, filter and compare runs, showing only the settings that differ."""

import sys
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import Any

from analysis import command
from analysis.folders import FACTS, Run, differing, natural, nearest_split, read_folders, select, text
from schemasim.errors import InputError, run_command, unknown

_DEFAULT = "results/runs"


def main() -> None:
    parser = command.parser("runs", f"{__doc__} By default it reads {_DEFAULT}.", paths="*")
    parser.add_argument(
        "--since", metavar="WHEN", help="keep runs begun since a date (2025-03-31) or within 7d or 12h"
    )
    parser.add_argument("--sort", metavar="KEY", help="sort by a setting or column")
    parser.add_argument("--reverse", action="store_true", help="list in the opposite order")
    parser.add_argument("--split", help="the split whose final accuracy is shown (default: unseen)")
    parser.add_argument(
        "--tasks", action="store_true", help="show each task's accuracy as well as their mean"
    )
    parser.add_argument(
        "--show", type=command.names, default=[], metavar="KEY[,KEY]", help="also show these settings"
    )
    parser.add_argument(
        "--compare", action="store_true", help="put the runs side by side, with each task's accuracy"
    )
    arguments = parser.parse_intermixed_args()
    everything = runs = read_folders(arguments.paths or [_DEFAULT])
    for wanted in command.filters(arguments):
        runs = select(runs, wanted)
    if arguments.since:
        since = _moment(arguments.since)
        runs = [run for run in runs if run.started and run.started >= since]

    split = nearest_split([split for run in runs for split, _ in run.accuracy], arguments.split)
    rows = [run.fields() | _scores(run, split) for run in runs]
    known = dict.fromkeys([*FACTS, "accuracy", *(name for row in rows for name in row)])
    for name in [*arguments.show, *[arguments.sort] * bool(arguments.sort)]:
        if rows and name not in known:
            raise InputError(unknown("setting", name, known))
    if arguments.sort:
        rows.sort(key=lambda row: natural(row.get(arguments.sort)))
    if arguments.reverse:
        rows.reverse()
        rows.sort(key=lambda row: row.get(arguments.sort or "run") is None)

    settings = list(
        dict.fromkeys([*differing(runs), *(name for name in arguments.show if name not in FACTS)])
    )
    tasks = (
        [name for name in known if name.startswith("accuracy.")]
        if arguments.tasks or arguments.compare
        else []
    )
    header = ["run", "experiment", "state", "started", "step", *settings, "accuracy", *tasks, "problem"]
    if arguments.format == "table":
        if not any(run.problems for run in runs):
            header.remove("problem")
        # A setting is shown as it was given, not rounded as a measurement is.
        rows = [row | {name: text(row.get(name)) for name in [*settings, "started"]} for row in rows]
    if arguments.compare:
        names = [row["run"] for row in rows]
        rows = [{"(run)": name} | {row["run"]: row.get(name) for row in rows} for name in header[1:]]
        header = ["(run)", *names]
    if runs or arguments.format == "csv":
        command.print_rows(header, rows, arguments.format)
    if arguments.format == "table":
        print(command.printable(_footer(runs, len(everything), split)))


def _scores(run: Run, split: str | None) -> dict[str, Any]:
    scores = {f"accuracy.{task}": value for (part, task), value in run.accuracy.items() if part == split}
    return scores | {"accuracy": fmean(scores.values()) if scores else None}


def _moment(given: str) -> datetime:
    units = {"h": "hours", "d": "days", "w": "weeks"}
    try:
        if given[-1:] in units:
            return datetime.now(UTC) - timedelta(**{units[given[-1]]: float(given[:-1])})
        moment = datetime.fromisoformat(given)
    except (ValueError, OverflowError):
        raise InputError(
            f"--since needs a date such as 2025-03-31, or 12h, 7d or 2w, not {given!r}"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _footer(runs: Sequence[Run], total: int, split: str | None) -> str:
    states = ", ".join(f"{n} {state}" for state, n in Counter(run.state for run in runs).most_common())
    scores = f" Accuracy is the mean over tasks in the final {split} test." if split else ""
    return f"{len(runs)} of {total} runs{f': {states}' if states else ''}.{scores}"


if __name__ == "__main__":
    sys.exit(run_command(main))
