"""The settings of each sentence core: ours, chosen on validation data, and the published ones."""

from typing import Any

COMMON = {
    "batch_size": 32,
    "lr": 3e-3,
    "anneal": 0.5,
    "beta2": 0.99,
    "weight_decay": 0.05,
    "clip": 1,
    "steps": 6000,
    "eval_every": 500,
}
RECIPES: dict[str, dict[str, Any]] = {
    "entnet": {"units": 48, "dim": 48, "lr": 1e-2, "steps": 12_000, "core": {"slots": 10}},
    "wmemnn": {"units": 32, "dim": 32, "lr": 2e-3, "steps": 7000, "core": {"relation": 64}},
    "ut": {"units": 64, "dim": 64},
    "binder": {"units": 32, "dim": 32, "lr": 5e-3, "steps": 3000, "eval_every": 250, "redraw": "episode"},
}
SER: dict[str, dict[str, Any]] = {
    "entnet": {"draw_length": 7},
    "wmemnn": {"draw_length": 6},
    "ut": {"draw_length": 8},
}
"""Names are as long as vectors from N(0, 1). Trained words grow, and would drown names of length 1."""
REDRAWN: dict[str, dict[str, Any]] = {"entnet": {"lr": 3e-3}}
"""Changes for other redrawn names, of length 1. At its usual rate, EntNet never learns to tell them apart."""
COPYING: dict[str, dict[str, Any]] = {"wmemnn": {"draw_length": 1}}
"""Changes where an answer is a filler. W-MemNN is slower to learn to copy a long vector."""
_LONG = {"brevity": 1, "eval_every": 1000}
_LONGER = {"brevity": 2, "eval_every": 1000}
BY_TASK: dict[str, dict[str, dict[str, Any]]] = {
    "qa2": {"entnet": _LONG, "wmemnn": _LONGER | {"lr": 5e-3, "steps": 6000}, "ut": _LONGER},
    "qa3": {
        "entnet": _LONGER,
        "wmemnn": _LONGER | {"core": {"window": 30}},
        "ut": _LONGER | {"steps": 14_000, "eval_every": 2000, "weight_decay": 0.15, "core": {"steps": 4}},
    },
    "qa6": {"wmemnn": _LONG},
    "qa7": dict.fromkeys(("entnet", "wmemnn", "ut"), _LONG),
    "qa8": dict.fromkeys(("entnet", "wmemnn", "ut"), _LONG),
}
"""Changes for a task with long stories, when it is trained alone. Short stories teach more, and cost less."""

_EPOCH = 282
"""Batches of 32 in bAbI's 9,000 training episodes."""
_PLAIN = {"anneal": 0, "beta2": 0.999, "weight_decay": 0, "brevity": 0, "clip": 1.25, "eval_every": _EPOCH}
PAPER: dict[str, dict[str, Any]] = {
    "entnet": _PLAIN
    | {"units": 100, "dim": 100, "lr": 1e-2, "anneal": 1, "steps": 200 * _EPOCH, "core": {"slots": 20}},
    "wmemnn": _PLAIN
    | {"units": 30, "dim": 30, "lr": 1e-3, "steps": 400 * _EPOCH}
    | {"core": {"relation": 128, "window": 30, "penalty": 1e-3 / 32}},
    "ut": _PLAIN
    | {"units": 128, "dim": 128, "lr": 2e-3, "anneal": 1, "beta2": 0.997, "clip": 1e6, "steps": 100_000}
    | {"core": {"hidden": 512, "steps": 4, "halting_bias": 1.0, "dropout": 0.1, "average": True}},
}
