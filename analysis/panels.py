"""Panels for figures. Each draws on the axes it is given and shows every seed."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from analysis.load import Runs, of_split
from analysis.style import GREY, dress, plain, say_empty, side_legend, task_colours
from schemasim.errors import InputError, unknown


def plot_curves(
    ax: Axes,
    runs: Runs,
    *,
    split: str | None = None,
    tasks: Sequence[str] | None = None,
    colours: Mapping[str, str] | None = None,
    legend: bool = True,
) -> None:
    """Draw accuracy against steps, a line per run and task, with stage boundaries and baselines.

    There is no mean line, since averaging over seeds turns steps into slopes.
    """
    table = _of_tasks(of_split(runs.curves, split), tasks)
    dress(ax, "Training steps", _accuracy_label(table))
    ax.set_ylim(-0.03, 1.03)
    if table.empty:
        say_empty(ax, "no curves")
        return
    palette = task_colours(runs.curves["task"].unique()) | dict(colours or {})
    shown = [task for task in palette if (table["task"] == task).any()]
    alone = table["run"].nunique() == 1
    for (_, task), curve in table.groupby(["run", "task"], sort=False):
        look = {
            "lw": 1.5 if alone else 0.9,
            "alpha": 1 if alone else 0.65,
            "marker": "." if len(curve) < 3 else "",
        }
        ax.plot(curve["step"], curve["accuracy"], color=palette[task], **look)
    handles = [Line2D([], [], color=palette[task], lw=2, label=plain(task)) for task in shown]

    boundaries = runs.stages.query("stage > 0")["start"].unique()
    for step in boundaries:
        ax.axvline(step, color=GREY, lw=0.7, ls="-.", alpha=1 if alone else 0.45, zorder=1)
    if len(boundaries):
        handles.append(Line2D([], [], color=GREY, lw=0.7, ls="-.", label="new stage"))

    scores = runs.baselines[runs.baselines["task"].isin(shown)].groupby("task")
    positions = scores["fixed_position"].mean().dropna()
    for _, tied in positions.groupby(positions.round(2)):
        # Tasks with the same score take turns along one line, so that none hides another.
        for turn, (task, level) in enumerate(tied.items()):
            dashes = (5 * turn, (3, 5 * len(tied) - 3))
            ax.axhline(level, color=palette[task], lw=0.8, ls=dashes, alpha=0.8, zorder=1)
    if len(positions):
        handles.append(Line2D([], [], color=GREY, lw=0.8, ls=(0, (3, 2)), label="fixed position"))
    handles += _chance(ax, scores["chance"].mean())

    ax.margins(x=0.01)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    if legend:
        side_legend(ax, handles)


def _chance(ax: Axes, levels: pd.Series) -> list[Line2D]:
    lines = [
        ax.axhline(level, color="black", lw=0.9, ls=":", zorder=1, label="chance")
        for level in np.unique(levels.dropna().round(3))
    ]
    return lines[:1]


def _of_tasks(table: pd.DataFrame, tasks: Sequence[str] | None) -> pd.DataFrame:
    if tasks is None or table.empty:
        return table
    names, known = [tasks] if isinstance(tasks, str) else tasks, list(table["task"].unique())
    for task in names:
        if task not in known:
            raise InputError(unknown("task", task, known))
    return table[table["task"].isin(names)]


def _accuracy_label(table: pd.DataFrame) -> str:
    splits = table["split"].unique()
    return f"Accuracy ({splits[0]})" if len(splits) == 1 and splits[0] else "Accuracy"
