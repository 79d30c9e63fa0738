"""Seeded random shapes of single layers. Each is written as its kind and its sizes, which layer_step.c reads."""

import math
import random
from collections.abc import Callable
from typing import NamedTuple

# The multiply-adds of a forward pass. The least is a model worth training, and the most keeps a sweep to minutes.
LEAST_WORK, MOST_WORK = 2e5, 4e9
MOST_ELEMENTS = 2e7  # in an input or an output


class Shape(NamedTuple):
    kind: str
    sizes: tuple[int, ...]
    work: int
    elements: int

    def __str__(self) -> str:
        return " ".join(map(str, [self.kind, *self.sizes]))


def spread(rng: random.Random, low: int, high: int) -> int:
    """Evenly on a logarithmic scale, and half the time a power of two, as people choose."""
    exponent = rng.uniform(math.log2(low), math.log2(high))
    return max(low, min(high, 2 ** round(exponent))) if rng.random() < 0.5 else round(2**exponent)


def dense(rng: random.Random) -> Shape:
    batch, inputs, units = spread(rng, 1, 4096), spread(rng, 8, 4096), spread(rng, 2, 4096)
    return Shape("dense", (batch, inputs, units), batch * inputs * units, batch * max(inputs, units))


def channels_and_groups(rng: random.Random) -> tuple[int, int, int]:
    channels, filters = spread(rng, 8, 512), spread(rng, 8, 512)
    grouping = rng.choices(["none", "image", "depthwise", "groups"], [5, 1, 1, 1])[0]
    if grouping == "groups":
        groups = rng.choice([2, 4, 8, 32])
        return math.ceil(channels / groups) * groups, math.ceil(filters / groups) * groups, groups
    if grouping == "depthwise":
        return channels, channels, channels
    return rng.choice([1, 3]) if grouping == "image" else channels, filters, 1


def conv(rng: random.Random) -> Shape:
    batch = spread(rng, 1, 4096)
    channels, filters, groups = channels_and_groups(rng)
    side, taps, step = spread(rng, 2, 512), rng.choice([1, 3, 3, 3, 5, 7]), rng.choice([1, 1, 1, 2, 2, 3])
    image, kernel, stride = {
        "square": ((side, side), (taps, taps), (step, step)),
        "line": ((spread(rng, 4, 64), spread(rng, 64, 1024)), (3, rng.choice([3, 9, 13])), (1, step)),
        "sequence": ((1, spread(rng, 16, 16384)), (1, rng.choice([taps, 15, 33])), (1, rng.choice([step, 5]))),
        "column": ((spread(rng, 8, 128), side), (taps, side), (1, 1)),
    }[form := rng.choices(["square", "line", "sequence", "column"], [7, 1, 1, 1])[0]]
    same_size = form != "column" and rng.random() < 0.8
    padding = [k // 2 if same_size else 0 for k in kernel]
    positions = math.prod(
        max((size + 2 * p - k) // s + 1, 0) for size, k, s, p in zip(image, kernel, stride, padding, strict=True)
    )
    work = batch * positions * filters * channels // groups * math.prod(kernel)
    elements = batch * max(channels * math.prod(image), filters * positions)
    return Shape("conv", (batch, channels, *image, filters, groups, *kernel, *stride, *padding), work, elements)


def recurrent(rng: random.Random, kind: str, gates: int) -> Shape:
    batch, frames, directions = spread(rng, 1, 4096), spread(rng, 5, 500), rng.choice([1, 2])
    inputs, units = spread(rng, 4, 512), spread(rng, 16, 1024)
    elements = batch * frames * directions * gates * units
    return Shape(kind, (batch, frames, inputs, units, directions), elements * (inputs + units), elements)


def attention(rng: random.Random) -> Shape:
    batch, frames, heads = spread(rng, 1, 4096), spread(rng, 8, 1024), rng.choice([1, 2, 4, 8, 12])
    channels = heads * spread(rng, 8, 128)
    elements = batch * frames * channels
    sizes = (batch, frames, channels, heads, rng.choice([0, 1]))
    return Shape("attention", sizes, elements * (4 * channels + 2 * frames), 3 * elements)


def lstm(rng: random.Random) -> Shape:
    return recurrent(rng, "lstm", 4)


def gru(rng: random.Random) -> Shape:
    return recurrent(rng, "gru", 3)


# Convolutions have the most kinds of shape.
TURNS: list[Callable[[random.Random], Shape]] = [dense, conv, lstm, conv, gru, conv, attention, dense, conv, conv]


def draw_shapes(seed: int, count: int) -> list[Shape]:
    rng = random.Random(seed)
    shapes: list[Shape] = []
    while len(shapes) < count:
        shape = TURNS[len(shapes) % len(TURNS)](rng)
        if LEAST_WORK <= shape.work <= MOST_WORK and shape.elements <= MOST_ELEMENTS:
            shapes.append(shape)
    return shapes
