import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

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


@pytest.fixture
def ctrl_c_after_an_epoch():
    """Of a run in the folder `run`. The signal can be sent only because the GIL is free."""
    finished = threading.Event()

    def interrupt():
        while not finished.wait(0.01):
            if Path("run/metrics.jsonl").exists():
                os.kill(os.getpid(), signal.SIGINT)
                return

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts by ignoring it
    threading.Thread(target=interrupt).start()
    yield
    finished.set()
    signal.signal(signal.SIGINT, before)
