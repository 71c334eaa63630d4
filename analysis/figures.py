"""Whole figures, made without pyplot so that they need no display."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from analysis.load import load_runs
from analysis.panels import plot_curves
from analysis.style import plain
from schemasim.errors import InputError, unknown
from schemasim.formats.text import replacing

# Without dates, the same figure gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


def plot_run(folder: str | Path) -> Figure:
    """Draw one run's accuracy on the unseen split, by task, against steps."""
    runs = load_runs(folder)
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    ax = figure.subplots()
    plot_curves(ax, runs)
    row = runs.runs.iloc[0].dropna()
    named = [
        f"{key}={plain(row[key])}" for key in ("world", "model", "encoding", "order", "seed") if key in row
    ]
    ax.set_title(", ".join(named), fontsize=9, wrap=True)
    return figure


def save(figure: Figure, path: str | Path, formats: Sequence[str] = ("png", "pdf")) -> list[Path]:
    """Write `path` with each format's suffix, never leaving half a file, and give the paths."""
    path = Path(path)
    stem = path.stem if path.suffix[1:].lower() in _METADATA else path.name
    path.parent.mkdir(parents=True, exist_ok=True)
    written = []
    for kind in formats:
        if kind not in _METADATA:
            raise InputError(unknown("format", kind, _METADATA))
        written.append(path.with_name(f"{stem}.{kind}"))
        # Journals refuse the Type 3 fonts that Matplotlib embeds by default.
        with (
            replacing(written[-1]) as temporary,
            rc_context({"pdf.fonttype": 42, "svg.hashsalt": "schemasim"}),
        ):
            figure.savefig(temporary, format=kind, dpi=200, metadata=_METADATA[kind])
    return written
