"""Count what is known to slow a GPU, with no GPU, and fail past a limit. tools/gpu-counts.sh runs it."""

import argparse
import os
import statistics
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from compilers import Compiled, compile_variant, has_compiler
from costs import COSTS
from page import publish, table
from tracing import VENDORS, Trace, median_thread_ms, steady_steps, trace
from traffic import Traffic, convolution_bytes, least_convolution_bytes, simulate

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_LAUNCHES = {
    "mlp": 20,
    "cnn": 32,
    "lstm-small": 28,
    "lstm-bi": 45,
    "lstm-medium": 235,
    "lstm-large": 140,
    "ocr": 80,
    "gru": 45,
    "transformer": 120,
}
MOST_ON_INTEL = {**MOST_LAUNCHES, "transformer": 160}  # CLBlast pads more of its products there

NETWORKS = ["gru", "resnet", "mobilenet", "text-cnn", "transformer"]
WORKLOADS = [*COSTS, *NETWORKS]

# They store a few words for all that they read, so divisions for each word say nothing.
REDUCTIONS = {
    "measure_slices",
    "sum_slices_backward",
    "sum_winners",
    "measure_gradients",
    "sum_columns",
    "prepare_sequences",
}


@dataclass
class Count:
    title: str
    value: float
    limit: float
    where: str = ""
    is_floor: bool = False
    tolerated: float | None = None  # for a count that is known to miss its limit: how far it may go

    def reaches(self, bound: float) -> bool:
        return self.value >= bound if self.is_floor else self.value <= bound

    def holds(self) -> bool:
        return self.reaches(self.limit if self.tolerated is None else self.tolerated)

    def row(self) -> list[str]:
        limit = f"{'at least' if self.is_floor else 'at most'} {self.limit:g}"
        if self.holds() and not self.reaches(self.limit):
            limit += f": **missed**. The check fails at {self.tolerated:g}."
        return [self.title, f"{round(self.value, 2):g}", limit, self.where]


def worst(title: str, found: Iterable[tuple[float, str]], limit: float, is_floor: bool = False) -> Count:
    value, where = min(found) if is_floor else max(found)
    return Count(title, value, limit, where if value else "", is_floor)


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def limit_text(name: str) -> str:
    if MOST_ON_INTEL.get(name) == MOST_LAUNCHES.get(name):
        return str(MOST_LAUNCHES.get(name, ""))
    return f"{MOST_LAUNCHES[name]}; Intel {MOST_ON_INTEL[name]}"


def launch_table(traces: dict[str, Trace]) -> str:
    rows = (
        [f"`{name}`", *(str(len(t.steps[name].launches)) for t in traces.values()), limit_text(name)]
        for name in WORKLOADS
    )
    return table(["Workload", *VENDORS.values(), "Limit"], rows)


def count_launches(traces: dict[str, Trace]) -> list[Count]:
    return [
        Count(f"Launches in `{name}`", len(found.steps[name].launches), limit, VENDORS[vendor])
        for vendor, found in traces.items()
        for name, limit in (MOST_ON_INTEL if vendor == "intel" else MOST_LAUNCHES).items()
    ]


def count_work_items(traces: dict[str, Trace]) -> Count:
    products = (
        (launch.work_items, f"`{name}`, {VENDORS[vendor]}")
        for vendor, found in traces.items()
        for name, step in found.steps.items()
        for launch in step.launches
        if launch.multiply_adds >= 1 << 21
    )
    return worst("Work-items in a product of 2²¹ multiply-adds or more", products, 8192, is_floor=True)


def count_host(lines: Path | None) -> list[Count]:
    """A few steps a second wait, to report their progress."""
    steps = steady_steps("nvidia", lines)
    counts = [
        Count("Uploads in a step of `cleat train`", max(step.uploads for step in steps), 2),
        Count("Blocking calls in its median step", statistics.median(step.blocking_calls for step in steps), 0),
    ]
    if lines:
        counts.append(Count("Milliseconds of the enqueuing thread in that step", median_thread_ms(steps), 2))
    return counts


def place_of(kernel: Compiled) -> str:
    tile = [word.split("=")[1] for word in kernel.variant.split() if word.startswith(("-DTILE_HEIGHT", "-DTILE_WIDTH"))]
    return f"`{kernel.kernel}`" + (f", {'×'.join(tile)}" if tile else "")


def count_machine_code(vendor: str, variants: set[str], verbose: bool) -> list[Count]:
    name = VENDORS[vendor]
    kernels = [kernel for found in in_parallel(partial(compile_variant, vendor), sorted(variants)) for kernel in found]
    for kernel in kernels:
        if verbose or kernel.scratch:
            print(name, kernel, file=sys.stderr)
    products = [kernel for kernel in kernels if kernel.kernel == "matmul"]
    squares = [kernel for kernel in products if "-DTILE_HEIGHT=64 -DTILE_WIDTH=64 " in kernel.variant]
    title = f"{name}: scratch bytes in any of {len(variants)} builds"
    counts = [worst(title, ((kernel.scratch, place_of(kernel)) for kernel in kernels), 0)]
    if vendor == "intel":
        counts.append(
            Count("Intel: SIMD width of the 64×64 product", min(k.simd_width for k in squares), 16, is_floor=True)
        )
    else:
        counts.append(Count(f"{name}: registers of the 64×64 product", max(k.registers for k in squares), 80))
    if vendor == "nvidia":
        for operands, length, tolerated in (("aligned", 4, None), ("unaligned", 1, 40)):
            shares = ((100 * k.multiply_add_share, place_of(k)) for k in products if f"LENGTH={length}" in k.variant)
            title = f"NVIDIA: percent of multiply-adds in the loop of an {operands} product"
            counts.append(replace(worst(title, shares, 60, is_floor=True), tolerated=tolerated))
    return counts


def count_coalescing(verbose: bool) -> list[Count]:
    """CTC's kernels follow what an earlier one wrote, so all their groups must run, on a sixteenth of the batch."""
    ctc_kernels = {"prepare_sequences", "sum_short_paths", "find_gradients"}
    names = [name for name in COSTS if name != "ctc"]
    large: list[tuple[str, Traffic]] = []
    for name, launches in zip(names, in_parallel(partial(simulate, every_group=False), names), strict=True):
        large += [(name, t) for t in launches if t.bytes_moved() > 1e6 and t.kernel not in ctc_kernels]
    large += [("ctc", t) for t in simulate("ctc", 4, cores=3, every_group=True) if 16 * t.bytes_moved() > 1e6]
    sectors = [(t.sectors / t.fewest_sectors, f"`{t.kernel}` in `{name}`") for name, t in large]
    divisions = [
        (t.divisions / t.words_stored, f"`{t.kernel}` in `{name}`") for name, t in large if t.kernel not in REDUCTIONS
    ]
    if verbose:
        print(*sorted(set(sectors)), *sorted(set(divisions)), sep="\n", file=sys.stderr)
    return [
        worst("Sectors over the fewest, in a launch that moves over 1 MB", sectors, 1.3),
        worst("Integer divisions for each word stored, in such a launch", divisions, 2),
    ]


def count_distinct_bytes() -> list[Count]:
    """An eighth of each batch on an eighth of the cores. Shorter lines save time, and only add to the overhead."""
    cases = [("cnn", 32, 64, 8, 28), ("ocr", 2, 160, 1, 1), ("batchnorm", 64, 8, 32, 32)]
    cnn, ocr, norm = in_parallel(lambda case: simulate(*case, cores=5, every_group=True), cases)
    title = "Distinct bytes of the convolutions, over their tensors'"
    norm_tensors = 5 * 4 * 64 * 8 * 32 * 32  # x and y, then x, dy and dx
    return [
        Count(title, convolution_bytes(cnn) / least_convolution_bytes(8, 28, 28, 32, 64), 1.5, "`cnn`"),
        Count(title, convolution_bytes(ocr) / least_convolution_bytes(2, 32, 160, 16, 32), 1.5, "`ocr`"),
        Count(
            "The same for batch norm", round(sum(t.distinct_bytes for t in norm) / norm_tensors, 1), 1.6, "`batchnorm`"
        ),
    ]


def variants_for(vendor: str, traced: Trace, thorough: bool) -> set[str]:
    """All of the benchmarks' and the self-test's. Or else leave out the networks', but take one of every file."""
    variants = set(traced.variants if thorough else trace(vendor, "bench", *COSTS).variants)
    for variant in [*sorted(traced.variants), *sorted(trace(vendor, "selftest").variants)]:
        file = variant.split()[0]
        if thorough or not any(known.split()[0] == file for known in variants):
            variants.add(variant)
    return variants


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="add the slow counts, and write docs/performance.md")
    parser.add_argument("--lines", type=Path, help="a folder of text lines, on which to time the host")
    parser.add_argument("--verbose", action="store_true", help="list every kernel")
    args = parser.parse_args()

    traces = {vendor: trace(vendor, "bench", *WORKLOADS) for vendor in VENDORS}
    counts = [count_work_items(traces), *count_host(args.lines and args.lines.resolve())]
    for vendor in filter(has_compiler, VENDORS):
        counts += count_machine_code(vendor, variants_for(vendor, traces[vendor], args.all), args.verbose)
    if args.all:
        counts += count_coalescing(args.verbose) + count_distinct_bytes()

    sections = {
        "launches": launch_table(traces),
        "counts": table(["Measure", "Count", "Limit", "Worst case"], map(Count.row, counts)),
    }
    for section, text in sections.items():
        if args.all:
            publish(section, text)
        else:
            print(text, end="\n\n")
    broken = [count for count in count_launches(traces) + counts if not count.holds()]
    if broken:
        sys.exit("\n".join(["Past their limits:", *(" | ".join(count.row()) for count in broken)]))


if __name__ == "__main__":
    main()
