"""Time the workloads of docs/performance.md in a peer: torch, torch-cuda, jax, tinygrad or onnx.

peer_steps.py PEER reads a workload's name a line, and answers each with its ms a step, or null if it lacks that one.
PyTorch also takes the shapes of sweep.py.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache

from peer_workloads import Step


def median_ms(step: Step, finish: Step) -> float:
    for _ in range(3):
        step()
    finish()
    start = time.perf_counter()
    step()
    finish()
    reps = max(1, int(0.08 / (time.perf_counter() - start)))
    rounds = []
    for _ in range(7):
        start = time.perf_counter()
        for _ in range(reps):
            step()
        finish()
        rounds.append((time.perf_counter() - start) / reps)
    return 1e3 * statistics.median(rounds)


def prepare_on_cuda(prepare: Callable[[], Step]) -> Step:
    """In true float32. A default device slows every call, so it holds only while the tensors are made."""
    import torch

    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    with torch.device("cuda"):
        return prepare()


def wait_for_cuda() -> None:
    import torch

    torch.cuda.synchronize()


def main() -> None:
    peer = sys.argv[1]
    on_cuda = peer == "torch-cuda"
    finish = wait_for_cuda if on_cuda else lambda: None
    library = importlib.import_module(f"peer_{peer.removesuffix('-cuda')}")
    workloads = library.WORKLOADS
    prepared = cache(lambda name: prepare_on_cuda(workloads[name]) if on_cuda else workloads[name]())
    for name in map(str.strip, sys.stdin):
        if " " in name:
            ms: float | None = median_ms(library.layer_step(name), finish)
        else:
            ms = median_ms(prepared(name), finish) if name in workloads else None
        print(json.dumps(ms), flush=True)


if __name__ == "__main__":
    main()
