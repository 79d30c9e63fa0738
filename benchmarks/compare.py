"""Measure the sections of docs/performance.md, and write them there. tools/performance.sh runs this."""

import argparse
import json
import math
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from contestants import ENVIRONMENT, Peer, cleat_epoch, cleat_step, output_of, peer_epoch, torches
from costs import COSTS, Cost
from page import draw_ratios, publish, table
from shapes import draw_shapes
from sweep import sweep

FAR_BEHIND = 4  # a peer this many times slower than another sits out the later rounds
UNCOUNTED = "ONNX Runtime"  # it only predicts, so it is shown beside the peers
NEWER = ["ocr", "gru", "resnet", "mobilenet", "text-cnn", "transformer", "predict-mlp", "predict-ocr"]
FIRST_TWELVE = [name for name in COSTS if name not in NEWER]


def race(args: argparse.Namespace, peers: dict[str, Peer]) -> tuple[dict[str, dict[str, float]], dict[str, float]]:
    """Each contestant's best time on each workload, and the best that the machine's limits reached meanwhile."""
    best: dict[str, dict[str, float]] = {name: {} for name in FIRST_TWELVE + NEWER}
    limits = {"flops": 0.0, "bytes": 0.0}
    for done in range(args.rounds):
        print(f"round {done + 1} of {args.rounds}", file=sys.stderr)
        measured = json.loads(output_of(args.build / "device-limits", POCL_AFFINITY="1"))
        limits = {kind: max(limits[kind], measured[kind]) for kind in limits}
        for name, times in best.items():
            times["cleat"] = min(cleat_step(args.build / "cleat", name)["ms"], times.get("cleat", math.inf))
            for title, peer in peers.items():
                leader = min(
                    (times[other] for other in peers if other in times and other != UNCOUNTED), default=math.inf
                )
                if times.get(title, 0) <= FAR_BEHIND * leader and (ms := peer.step(name)):
                    times[title] = min(ms, times.get(title, ms))
    return best, limits


def steps(args: argparse.Namespace) -> None:
    others = torches(args.peers)["PyTorch (OpenBLAS)"]
    programs = {title: (python, "torch") for title, python in torches(args.peers).items()}
    programs |= {"JAX": (others, "jax"), "tinygrad": (others, "tinygrad")}
    programs[UNCOUNTED] = (torches(args.peers)["PyTorch (MKL)"], "onnx")
    with ExitStack() as running:
        best, limits = race(args, {t: running.enter_context(closing(Peer(*p))) for t, p in programs.items()})
    ratios = {
        name: min(ms for who, ms in t.items() if who not in ("cleat", UNCOUNTED)) / t["cleat"]
        for name, t in best.items()
    }
    rows = []
    for name, times in best.items():
        cost = COSTS.get(name, Cost())
        least_ms = 1e3 * max(cost.flops / limits["flops"], cost.bytes / limits["bytes"])
        limit = "multiply-adds" if cost.flops else "bandwidth"
        share = f"{least_ms / times['cleat']:.0%} of {limit}" if least_ms else ""
        shown = [f"{float(f'{times[who]:.3g}'):g}" if who in times else "" for who in ["cleat", *programs]]
        rows.append([f"`{name}`", *shown, f"**{ratios[name]:.2f}**", share])
    device = next(d for d in json.loads(output_of(args.build / "cleat", "devices", "--json")) if d["default"])
    mean = statistics.geometric_mean(ratios[name] for name in FIRST_TWELVE)
    publish(
        "steps",
        table(["Workload", "cleat", *programs, "Ratio", "Share of the limit"], rows)
        + f"\n\nThe geometric mean of the first twelve ratios is **{mean:.2f}**, "
        + f"over {args.rounds} rounds on {device['compute_units']} cores of `{device['name']}`.\n"
        + f"Its limits were {limits['flops'] / 1e9:.0f} GFLOP/s and {limits['bytes'] / 1e9:.0f} GB/s.",
    )
    draw_ratios(ratios)


def layers(args: argparse.Namespace) -> None:
    results = sweep(args.build, args.peers, list(map(str, draw_shapes(args.seed, 60))), rounds=2)
    kinds = {"All": results}
    for result in results:
        kinds.setdefault(f"`{result.shape.split()[0]}`", []).append(result)
    rows = []
    for kind, found in sorted(kinds.items()):
        mean = statistics.geometric_mean(result.ratio for result in found)
        rows.append([kind, str(len(found)), f"**{mean:.2f}**", f"{found[0].ratio:.2f}", f"`{found[0].shape}`"])
    headings = ["Layers", "Shapes", "Geometric mean", "Worst ratio", "Worst shape"]
    publish("layers", f"{table(headings, rows)}\n\nThe seed was {args.seed}.")


def epochs(args: argparse.Namespace) -> None:
    jobs = [("The `mlp` network on Fashion-MNIST", "mlp", args.fashion, 6, 3)]
    jobs += [("`benchmarks/ocr.yaml` on text lines", "ocr", args.lines, 2, 1)] if args.lines else []
    rows = []
    for title, job, data, length, rounds in jobs:
        ours, theirs = math.inf, math.inf
        for _ in range(rounds):
            ours = min(ours, cleat_epoch(args.build / "cleat", job, data.resolve(), length))
            theirs = min(theirs, *(peer_epoch(python, job, data, length) for python in torches(args.peers).values()))
        rows.append([title, f"{ours / 1e3:.3g}", f"{theirs / 1e3:.3g}", f"**{theirs / ours:.2f}**"])
    publish("epochs", table(["Job", "cleat, s", "Faster PyTorch, s", "Ratio"], rows))


def train_on_noise(cleat: Path, examples: int) -> dict[str, float]:
    """An epoch of the Fashion-MNIST model: its time and its peak memory, in any unit."""
    with tempfile.TemporaryDirectory() as folder:
        x, y = Path(folder, "x"), Path(folder, "y")
        with x.open("wb") as images:  # a piece at a time, since a child's peak memory starts from its parent's
            images.write(struct.pack(">4I", 0x803, examples, 28, 28))
            images.writelines(random.randbytes(784) for _ in range(examples))
        y.write_bytes(struct.pack(">2I", 0x801, examples) + bytes(i % 10 for i in range(examples)))
        model = Path(__file__).resolve().parent.parent / "examples/fashion-mnist.yaml"
        data = f"--set=data={{train: {{inputs: {x}, targets: {y}}}}}"
        command = [str(cleat), "train", str(model), data, "--set=epochs=1", "--out", folder]
        child = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        usage = os.wait4(child.pid, 0)[2]
        return {"ms": json.loads(Path(folder, "metrics.jsonl").read_text())["seconds"], "bytes": usage.ru_maxrss}


def scaling(args: argparse.Namespace) -> None:
    cleat = args.build / "cleat"
    cases = [
        ("`mlp`, batch", "mlp", "128,784,512", "1280,784,512"),
        ("`cnn`, batch", "cnn", "32,64,64,28", "32,64,640,28"),
        ("`lstm-medium`, batch", "lstm-medium", "32,100,128,256", "320,100,128,256"),
        ("`lstm-medium`, frames and labels", "lstm-medium", "32,100,128,256", "32,1000,128,256"),
        ("`ocr`, batch", "ocr", "4,640,50,128", "40,640,50,128"),
        ("`ocr`, width", "ocr", "16,320,25,128", "16,3200,25,128"),
        ("`resnet`, batch", "resnet", "16,96,64", "160,96,64"),
        ("`ctc`, frames", "ctc", "64,150,40", "64,1500,40"),
        ("An epoch, from 30,000 examples", "", "30000", "300000"),
    ]
    rows = []
    for title, name, *sizes in cases:
        pairs = [
            [cleat_step(cleat, name, "--sizes", s) if name else train_on_noise(cleat, int(s)) for s in sizes]
            for _ in range(args.rounds)
        ]
        growth = [
            min(large[kind] for _, large in pairs) / min(small[kind] for small, _ in pairs) for kind in ("ms", "bytes")
        ]
        rows.append([title, *(f"{factor:.1f}" for factor in growth)])
    publish("scaling", table(["Ten times the", "Time", "Memory"], rows))


def main() -> None:
    sections = {"steps": steps, "layers": layers, "epochs": epochs, "scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)}; all by default")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument(
        "--peers", type=Path, default=Path("build-peers"), help="holds the environments mkl and openblas"
    )
    parser.add_argument("--fashion", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--lines", type=Path, help="a folder with train and valid folders of text lines")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the layers; fresh by default")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(sections):
        parser.error(f"unknown section {min(unknown)}")
    for name in args.sections or sections:
        sections[name](args)


if __name__ == "__main__":
    main()
