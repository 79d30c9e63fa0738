import subprocess
import sys

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def command():
    """Runs the package's own `cleat`, and gives its standard output."""

    def run(*arguments):
        done = subprocess.run([sys.executable, "-m", "cleat", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
