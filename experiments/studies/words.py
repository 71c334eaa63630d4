"""The words that tables and figures show for the names of settings and their values."""

import re
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from analysis.loading.folders import text

_WORDS = {
    **{"rnn": "RNN", "lstm": "LSTM", "fast_weights": "Fast Weights", "dnc": "DNC"},
    **{"entnet": "EntNet", "wmemnn": "W-MemNN", "ut": "UT", "wmemnn_joint": "Joint W-MemNN"},
    **{"ser": "SER", "blind": "name-blind", "glove": "GloVe", "bert": "BERT"},
    **{"poet_first": "QPoet first", "subject_first": "QSubject first", "together": "both from the start"},
    **{"plus": "shifted up", "minus": "shifted down", "mixed": "either shift", "hidden": "hidden state"},
    **{"units": "Hidden units"},
    **{"model": "Network", "split": "Test fillers", "pool": "Training fillers of each type"},
    **{"core.orthogonal=0": "Glorot start", "core.orthogonal=1": "orthogonal start"},
    **{"core.matched=true": "matched start", "core.matched=false": "random start"},
}
_AXES = {"pool": "pool of {:,.0f}", "seed": "seed {}", "units": "{} units"}


def words(name: str) -> str:
    return _WORDS.get(name) or re.sub(r"^k(\d+)$", r"k = \1", re.sub(r"^qa(\d+)$", r"Task \1", name))


def describe(point: Mapping[str, Any]) -> str:
    """A point of a grid, such as `DNC, pool of 24`. Axes without a value are left out."""
    return ", ".join(
        _WORDS.get(f"{key}={text(value).lower()}") or words(_AXES.get(key, "{}").format(value))
        for key, value in point.items()
        if text(value)
    )


def in_words(figure: Figure) -> Figure:
    """Replace the names on a figure's horizontal axes."""
    for ax in figure.axes:
        ax.set_xlabel(words(ax.get_xlabel()))
        names = [label.get_text() for label in ax.get_xticklabels()]
        if _WORDS.keys() & names:
            ax.set_xticks(ax.get_xticks(), list(map(words, names)))
    return figure
