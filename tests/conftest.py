import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import echocast as ec

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")
# A background job starts deaf to Ctrl-C, and so would the scripts that the tests run.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def lorenz():
    series = ec.datasets.lorenz63(40_000)
    series.flags.writeable = False
    return series


@pytest.fixture
def python():
    """Runs a script in a new process and returns what it prints."""

    def run(script, *arguments, **environment):
        path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
        environment = os.environ | {"PYTHONPATH": path} | environment
        command = [sys.executable, "-c", script, *map(str, arguments)]
        child = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=300
        )
        assert child.returncode == 0, child.stdout + child.stderr
        return child.stdout.strip()

    return run
