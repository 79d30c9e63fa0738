"""Counting a step's memory traffic in Oclgrind, with the plugin accesses.cpp."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from compilers import TOOLCHAINS
from tracing import TRACER, output_of


@dataclass
class Traffic:
    """A launch, in the order of the plugin's columns."""

    kernel: str
    groups_launched: int
    groups_run: int
    distinct_bytes: int
    words_stored: int
    sectors: int
    fewest_sectors: int
    divisions: int

    def bytes_moved(self) -> float:
        """If not every group ran, this counts what they share once for each, and so errs on the high side."""
        return self.distinct_bytes * self.groups_launched / self.groups_run


def simulate(name: str, *sizes: int, cores: int = 40, every_group: bool) -> list[Traffic]:
    """Unless `every_group`, only a launch's first and last groups run."""
    with tempfile.NamedTemporaryFile() as log:
        simulator = ["oclgrind", "--plugins", TOOLCHAINS / "accesses.so", "--global-mem-size", 1 << 31]
        simulator += [] if every_group else ["--quick"]
        variables = {"DISGUISE": "nvidia", "DISGUISE_UNITS": str(cores), "CLEAT_MATMUL": "native"}
        output_of([*simulator, TRACER, "run", name, *sizes], ACCESS_LOG=log.name, **variables)
        rows = map(str.split, Path(log.name).read_text().splitlines())
    return [Traffic(kernel, *map(int, counts)) for kernel, *counts in rows]


def convolution_bytes(launches: list[Traffic]) -> int:
    previous = ["", *(launch.kernel for launch in launches)]
    return sum(
        launch.distinct_bytes
        for before, launch in zip(previous, launches, strict=False)
        if launch.kernel.startswith("convolve") or (launch.kernel == "add_parts" and before == "convolve")
    )


def least_convolution_bytes(batch: int, height: int, width: int, first_filters: int, second_filters: int) -> int:
    """Each pass of two 3 by 3 convolutions touches an input, a weight and an output. The first has only two passes."""
    positions = batch * height * width
    first = positions * (1 + first_filters) + 9 * first_filters
    second = positions // 4 * (first_filters + second_filters) + 9 * first_filters * second_filters
    return 4 * (2 * first + 3 * second)
