"""The tutorial's files and commands, in order, with the training cut short."""

import os
import re
import shlex
import subprocess
import sys

from tests.paths import ROOT

TUTORIAL = ROOT / "docs" / "tutorial.md"
SHORT = ["seed=0", "steps=100", "eval_every=50", "train_episodes=100", "test_episodes=10"]


def as_run_here(line):
    program, *words = shlex.split(line)
    if program == "schemasim":
        words = ["-m", program, *words]
    if "experiments." in line:
        words += SHORT if "with" in words else ["with", *SHORT]
    return [sys.executable, *words]


def test_the_tutorial_works(tmp_path, environment, optimised):
    printed = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        if language != "sh":
            (tmp_path / block.split()[1]).write_text(block)
            continue
        for line in block.splitlines():
            done = subprocess.run(
                as_run_here(line), cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, (line, done.stderr)
            printed[line] = done.stdout
    assert {"report.html", "trip.png", "trials.csv", "my_cell.pdf"} <= set(os.listdir(tmp_path))
    assert "subject_first" in printed["python -m analysis.runs"]
    assert "mycells:KeyValueCell" in printed["python when.py"]
    last = re.search(r"^2000 +(\S+) +(\S+)", printed["python library.py"], re.MULTILINE)
    assert max(map(float, last.groups())) > 0.5, "the example cell should learn to bind"
