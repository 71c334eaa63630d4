"""Fixtures of run folders with planted curves."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from schemasim.formats.tables import csv_text


def write_run(
    folder,
    midpoints=None,
    *,
    status="COMPLETED",
    silent_for=0,
    last=20_000,
    every=500,
    boundary=None,
    wrong="Subject",
    **config,
):
    """Write a run whose tasks step up at `midpoints`. None stays at chance, and answers with role `wrong`."""
    midpoints = midpoints or {"QSubject": 4000, "QPoet": None}
    config = {"world": "coffee_shop", "model": "lstm", "seed": 0} | config
    rng = np.random.default_rng(config["seed"])
    folder.mkdir(parents=True)

    def level(task, step):
        middle = midpoints[task]
        return 0.02 if middle is None else 0.02 + 0.97 / (1 + np.exp((middle - step) / 300))

    splits = ("valid", "seen", "unseen")
    rows = [
        (
            step,
            16 * step,
            int(step > (boundary or last)),
            split,
            task,
            200,
            rng.binomial(200, level(task, step)),
            0.01,
        )
        for step in range(0, last + 1, every)
        for split in splits
        for task in midpoints
    ]
    (folder / "curves.csv").write_text(
        csv_text(["step", "examples", "stage", "split", "task", "n", "correct", "loss"], rows)
    )
    result = None
    if status == "COMPLETED":
        right = {task: rng.binomial(50, level(task, last)) for task in midpoints}
        result = {"accuracy": {split: {task: right[task] / 50 for task in midpoints} for split in splits}}
        answers = [
            (split, task, i, "No", *(("No", task[1:], 1) if i < right[task] else ("007", wrong, 0)))
            for split in splits
            for task in midpoints
            for i in range(50)
        ]
        header = ["split", "task", "episode", "answer", "prediction", "role", "correct"]
        (folder / "predictions.csv").write_text(csv_text(header, answers))
    beat = (datetime.now(UTC) - timedelta(seconds=silent_for)).replace(tzinfo=None).isoformat()
    record = {"status": status, "start_time": beat, "heartbeat": beat, "result": result}
    weights = dict.fromkeys(midpoints, 1 / len(midpoints))
    stages = [{"start": boundary or 0, "end": last if result else None, "tasks": weights}]
    if boundary:
        stages.insert(0, {"start": 0, "end": boundary, "tasks": {next(iter(midpoints)): 1.0}})
    summary = {
        "format": 1,
        "step": last,
        "stages": stages,
        "chance": dict.fromkeys(midpoints, 0.02),
        "fixed_position": {task: 1.0 if task == "QSubject" else 0.375 for task in midpoints},
        "majority": dict.fromkeys(midpoints, 0.1),
    }
    for name, data in (
        ("config", config),
        ("run", record | {"experiment": {"name": "curriculum"}, "host": {"cpu": "test"}}),
        ("summary", summary),
    ):
        (folder / f"{name}.json").write_text(json.dumps(data))
    return folder


@pytest.fixture
def make_run(tmp_path):
    return lambda name, *arguments, **settings: write_run(
        tmp_path / "runs" / str(name), *arguments, **settings
    )


@pytest.fixture(scope="session")
def sweep(tmp_path_factory):
    """Four seeds of an LSTM that learns one task and of a DNC that learns three in order. Read only."""
    root = tmp_path_factory.mktemp("sweep")
    for seed in range(4):
        late = 400 * seed
        lstm = {"QSubject": 8000 + late, "QPoet": None, "QDessert": None}
        dnc = {"QSubject": 2000 + late, "QPoet": 6000 + late, "QDessert": 12_000 + late}
        write_run(root / f"lstm-{seed}", lstm, model="lstm", seed=seed)
        write_run(root / f"dnc-{seed}", dnc, model="dnc", seed=seed, boundary=4000, wrong="Emcee")
    return root
