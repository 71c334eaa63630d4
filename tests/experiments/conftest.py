import json
import subprocess
import sys
import time

import pytest

# Small enough that start-up is nearly all of a run's time.
TINY = ("model=rnn", "units=8", "dim=8", "train_episodes=200", "test_episodes=10")


class Started:
    """A command in the background."""

    def __init__(self, arguments, **options):
        command = [sys.executable, "-m", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, **pipes, **options)

    def reach(self, folder, step):
        """Wait until a run has recorded this step."""
        summary, deadline = folder / "summary.json", time.monotonic() + 300
        while not (summary.exists() and json.loads(summary.read_text())["step"] >= step):
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def end(self):
        out, errors = self.process.communicate(timeout=300)
        return subprocess.CompletedProcess(self.process.args, self.process.returncode, out, errors)


@pytest.fixture(scope="session")
def tiny():
    return TINY


@pytest.fixture
def start(tmp_path, environment):
    """Start `python -m ...` in an empty folder. It ends with the test."""
    started = []

    def begin(*arguments, **options):
        started.append(Started(arguments, cwd=tmp_path, env=environment, **options))
        return started[-1]

    yield begin
    for one in started:
        one.process.kill()
        one.process.wait()
