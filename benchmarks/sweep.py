"""Time a training step of random layers against PyTorch, and list them from the worst.

tools/performance.sh installs the peers. `build/layer-step --profile SHAPE` shows where a shape's time goes.
"""

import argparse
import math
import statistics
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from contestants import Peer, output_of, torches
from shapes import draw_shapes

FAR_BEHIND = 2  # a peer this many times slower than another sits out the later rounds


class Result(NamedTuple):
    shape: str
    ours: float
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def race(build: Path, peers: list[Peer], shape: str, rounds: int) -> Result:
    layouts = ["", " channels_last"] if shape.startswith("conv") else [""]
    theirs = {(peer, shape + layout): math.inf for peer in peers for layout in layouts}
    ours = math.inf
    for _ in range(rounds):
        ours = min(ours, float(output_of(build / "layer-step", *shape.split())))
        theirs = {(peer, name): min(ms, peer.step(name) or ms) for (peer, name), ms in theirs.items()}
        theirs = {entry: ms for entry, ms in theirs.items() if ms <= FAR_BEHIND * min(theirs.values())}
    return Result(shape, ours, min(theirs.values()))


def sweep(build: Path, environments: Path, shapes: list[str], rounds: int) -> list[Result]:
    """From the worst ratio to the best."""
    results = []
    with ExitStack() as running:
        peers = [running.enter_context(closing(Peer(python, "torch"))) for python in torches(environments).values()]
        for shape in shapes:
            results.append(race(build, peers, shape, rounds))
            print(f"{len(results)} of {len(shapes)}: {line_of(results[-1])}", file=sys.stderr)
    return sorted(results, key=lambda result: result.ratio)


def line_of(result: Result) -> str:
    return f"{result.ratio:5.2f} {result.ours:9.3f} {result.theirs:9.3f}  {result.shape}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help="to time in place of random ones, such as 'dense 4 512 100'")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--peers", type=Path, default=Path("build-peers"))
    args = parser.parse_args()
    shapes = args.shapes or list(map(str, draw_shapes(args.seed, args.count)))
    results = sweep(args.build, args.peers, shapes, args.rounds)
    print("ratio  cleat ms   peer ms  shape", *map(line_of, results), sep="\n")
    print(f"geometric mean {statistics.geometric_mean(result.ratio for result in results):.2f}")


if __name__ == "__main__":
    main()
