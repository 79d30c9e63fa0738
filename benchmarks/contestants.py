"""Running cleat and its peers, one measurement at a time. Every time is in milliseconds."""

import json
import os
import re
import select
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PATIENCE_SECONDS = 90

# Either OpenBLAS variable can hold it back from the processor's own kernels. cleat runs untuned.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
ENVIRONMENT["CLEAT_CACHE_DIR"] = os.devnull


def output_of(*command: object, **variables: str) -> str:
    done = subprocess.run(list(map(str, command)), env=ENVIRONMENT | variables, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def torches(environments: Path) -> dict[str, Path]:
    return {
        "PyTorch (MKL)": environments / "mkl/bin/python",
        "PyTorch (OpenBLAS)": environments / "openblas/bin/python",
    }


def cleat_step(cleat: Path, name: str, *options: str) -> dict[str, Any]:
    return json.loads(output_of(cleat, "bench", "--json", name, *options))[name]


class Peer:
    """peer_steps.py in a process that lasts, and that is paused between turns so that its idle threads take nothing."""

    def __init__(self, python: Path, library: str) -> None:
        self.command = [str(python), str(HERE / "peer_steps.py"), library]
        self.given_up: set[str] = set()
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.command, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.step("none")  # waits for its imports

    def step(self, name: str) -> float | None:
        """None if the peer lacks the workload, takes too long to build it, or crashes."""
        assert self.process.stdin and self.process.stdout
        if name in self.given_up:
            return None
        self.process.send_signal(signal.SIGCONT)
        print(name, file=self.process.stdin, flush=True)
        has_answered = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
        if answer := has_answered and self.process.stdout.readline():
            self.process.send_signal(signal.SIGSTOP)
            return json.loads(answer)
        if name == "none":
            raise SystemExit(f"{self.command} did not start")
        print(f"{self.command} gave no time for {name}", file=sys.stderr)
        self.given_up.add(name)
        self.close()
        self.start()
        return None

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def time_epochs(*command: object) -> float:
    """The median time between the lines with which a program ends its epochs, by our own clock."""
    with subprocess.Popen(
        list(map(str, command)), env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as program:
        lines = [(time.perf_counter(), line) for line in program.stdout or []]
    if program.returncode:
        raise SystemExit(f"{command[0]} failed:\n{''.join(line for _, line in lines)}")
    ends = [moment for moment, line in lines if re.match(r"epoch +\d", line)]
    return 1e3 * statistics.median(end - start for start, end in pairwise(ends))


def cleat_epoch(cleat: Path, job: str, data: Path, epochs: int) -> float:
    if job == "mlp":
        files = {"train": "train", "valid": "t10k"}
        settings = [f"data.{part}.inputs={data}/{name}-images-idx3-ubyte.gz" for part, name in files.items()]
        settings += [f"data.{part}.targets={data}/{name}-labels-idx1-ubyte.gz" for part, name in files.items()]
        model, settings = HERE.parent / "examples/fashion-mnist.yaml", [*settings, "optimizer=adam"]
    else:
        model, settings = HERE / "ocr.yaml", [f"data.{part}.lines={data}/{part}" for part in ("train", "valid")]
    with tempfile.TemporaryDirectory() as out:
        overrides = [f"--set={setting}" for setting in [*settings, f"epochs={epochs}"]]
        return time_epochs(cleat, "train", model, "--out", out, *overrides)


def peer_epoch(python: Path, job: str, data: Path, epochs: int) -> float:
    return time_epochs(python, HERE / "peer_train.py", job, data, epochs)
