"""Time cleat beside its peers, interleaved, and print each workload's ratio to the fastest of them."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
Timings = dict[str, float]


def output_of(*command: object) -> str:
    # Either variable can hold OpenBLAS back from the processor's own kernels.
    environment = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    return subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, check=True).stdout


def cleat_steps(cleat: Path, names: list[str]) -> Timings:
    return {name: result["ms"] for name, result in json.loads(output_of(cleat, "bench", "--json", *names)).items()}


def peer_steps(python: Path, library: str, names: list[str]) -> Timings:
    return json.loads(output_of(python, HERE / "peer_steps.py", library, *names))


def cleat_epochs(cleat: Path, job: str, data: Path, epochs: int) -> Timings:
    if job == "mlp":
        files = {"train": "train", "valid": "t10k"}
        settings = [f"data.{part}.inputs={data}/{name}-images-idx3-ubyte.gz" for part, name in files.items()]
        settings += [f"data.{part}.targets={data}/{name}-labels-idx1-ubyte.gz" for part, name in files.items()]
        model, settings = HERE.parent / "examples/fashion-mnist.yaml", [*settings, "optimizer=adam"]
    else:
        model, settings = HERE / "ocr.yaml", [f"data.{part}.lines={data}/{part}" for part in ("train", "valid")]
    with tempfile.TemporaryDirectory() as out:
        output_of(cleat, "train", model, "--out", out, *(f"--set={s}" for s in [*settings, f"epochs={epochs}"]))
        lines = (Path(out) / "metrics.jsonl").read_text().splitlines()
    return {f"{job} epoch": 1e3 * statistics.median(json.loads(line)["seconds"] for line in lines)}


def peer_epochs(python: Path, job: str, data: Path, epochs: int) -> Timings:
    report = output_of(python, HERE / "peer_train.py", job, data, epochs)
    return {f"{job} epoch": 1e3 * statistics.median(map(float, re.findall(r"seconds (\S+)", report)))}


def best_of(contestants: dict[str, Callable[[], Timings]], rounds: int) -> dict[str, Timings]:
    """Each workload's best time for each contestant."""
    best: dict[str, Timings] = {}
    for _ in range(rounds):
        for contestant, measure in contestants.items():
            for workload, ms in measure().items():
                times = best.setdefault(workload, {})
                times[contestant] = min(ms, times.get(contestant, ms))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads of cleat bench; all by default")
    parser.add_argument("--cleat", type=Path, default=HERE.parent / "build/cleat")
    parser.add_argument("--mkl", type=Path, required=True, help="the environment with PyTorch on MKL")
    parser.add_argument("--openblas", type=Path, required=True, help="the one with PyTorch on OpenBLAS, and JAX")
    parser.add_argument("--job", nargs=2, metavar=("mlp|ocr", "DATA"), help="time whole epochs instead")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    torches = {"PyTorch (MKL)": args.mkl / "bin/python", "PyTorch (OpenBLAS)": args.openblas / "bin/python"}
    contestants: dict[str, Callable[[], Timings]]
    if args.job:
        job = (args.job[0], Path(args.job[1]).resolve(), args.epochs)
        contestants = {"cleat": partial(cleat_epochs, args.cleat, *job)}
        contestants |= {name: partial(peer_epochs, python, *job) for name, python in torches.items()}
    else:
        contestants = {"cleat": partial(cleat_steps, args.cleat, args.names)}
        contestants |= {name: partial(peer_steps, python, "torch", args.names) for name, python in torches.items()}
        contestants["JAX"] = partial(peer_steps, args.openblas / "bin/python", "jax", args.names)

    print("| Workload | cleat, ms | Fastest peer, ms | Ratio |\n| --- | --- | --- | --- |")
    for workload, times in best_of(contestants, args.rounds).items():
        if (ours := times.pop("cleat", None)) and times:
            peer = min(times, key=times.__getitem__)
            print(f"| `{workload}` | {ours:.5g} | {times[peer]:.5g}, {peer} | {times[peer] / ours:.2f} |")


if __name__ == "__main__":
    main()
