"""Small graphs that cover the layers, and PyTorch's reading of a model file's list, for crosscheck.py --layers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import torch
from torch import nn

Entry = dict[str, Any]
Function = Callable[..., torch.Tensor]

ACTIVATIONS = {
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "relu6": nn.ReLU6,
    "hardswish": nn.Hardswish,
    "hardsigmoid": nn.Hardsigmoid,
}


def spread(x: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    if x.dim() == like.dim() or x.dim() > 2:
        return x
    return x[:, None] if like.dim() == 3 else x[:, :, None, None]


def sinusoids(x: torch.Tensor) -> torch.Tensor:
    columns = torch.arange(x.shape[2])
    angles = torch.arange(x.shape[1])[:, None] * torch.exp(-math.log(1e4) * (columns // 2 * 2).double() / x.shape[2])
    return torch.where(columns % 2 == 0, angles.sin(), angles.cos()).to(x.dtype)


def positions_of(x: torch.Tensor) -> tuple[int, ...]:
    return (1,) if x.dim() == 3 else (2, 3)


PLAIN: dict[str, Function] = {
    "add": lambda *xs: reduce(lambda a, b: spread(a, b) + spread(b, a), xs),
    "multiply": lambda *xs: reduce(lambda a, b: spread(a, b) * spread(b, a), xs),
    "concat": lambda *xs: torch.cat(xs, 1 if xs[0].dim() == 4 else -1),
    "global_avgpool": lambda x: x.mean(positions_of(x)),
    "global_maxpool": lambda x: x.amax(positions_of(x)),
    "positions": lambda x: x + sinusoids(x),
}


def along_time(module: nn.Module) -> Function:
    return lambda x: module(x.transpose(1, 2)).transpose(1, 2)


def attend(module: nn.Module, causal: bool) -> Function:
    def run(x: torch.Tensor) -> torch.Tensor:
        future = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1)
        return module(x, x, x, attn_mask=future if causal else None)[0]

    return run


def build_for_sequences(kind: str, keys: Entry, channels: int) -> tuple[nn.Module | None, Function]:
    if kind == "frame":
        return None, lambda x: x[:, keys["index"]]
    if kind == "positions":
        table = nn.Embedding(keys["length"], channels)
        return table, lambda x: x + table.weight[: x.shape[1]]
    if kind == "attention":
        heads = nn.MultiheadAttention(channels, keys["heads"], bias=keys.get("bias", True), batch_first=True)
        return heads, attend(heads, keys.get("causal", False))
    both = keys.get("direction") == "both"
    cell = nn.GRU if kind == "gru" else nn.LSTM
    stack = cell(channels, keys["units"], keys.get("layers", 1), batch_first=True, bidirectional=both)
    if keys.get("output") == "last":
        return stack, lambda x: torch.cat(tuple(stack(x)[1][-1 - both :]), -1)
    return stack, lambda x: stack(x)[0]


def build(kind: str, keys: Entry, x: torch.Tensor) -> tuple[nn.Module | None, Function]:
    """The module that holds a layer's parameters, and the function that runs it."""
    channels = x.shape[1] if x.dim() == 4 else x.shape[-1]
    window = {key: keys[key] for key in ("stride", "padding", "dilation", "groups", "bias") if key in keys}
    modules: dict[str, Callable[[], nn.Module]] = {
        **ACTIVATIONS,
        "leaky_relu": lambda: nn.LeakyReLU(keys["slope"]),
        "dense": lambda: nn.Linear(channels, keys["units"]),
        "conv1d": lambda: nn.Conv1d(channels, keys["filters"], keys["kernel"], **window),
        "conv2d": lambda: nn.Conv2d(channels, keys["filters"], keys["kernel"], **window),
        "conv_transpose2d": lambda: nn.ConvTranspose2d(channels, keys["filters"], keys["kernel"], **window),
        "upsample": lambda: nn.Upsample(scale_factor=keys["scale"]),
        "avgpool": lambda: nn.AvgPool2d(keys["kernel"], **window),
        "layernorm": lambda: nn.LayerNorm(channels),
        "groupnorm": lambda: nn.GroupNorm(keys["groups"], channels),
    }
    if kind in modules:
        module = modules[kind]()
        return module, along_time(module) if x.dim() == 3 and kind in ("conv1d", "groupnorm") else module
    if kind in PLAIN and not keys:
        return None, PLAIN[kind]
    return build_for_sequences(kind, keys, channels)


class Graph(nn.Module):
    def __init__(self, entries: list[Entry], example: torch.Tensor) -> None:
        super().__init__()
        self.nodes: list[tuple[str, list[str], Function]] = []
        previous = "input"
        for position, entry in enumerate(entries):
            keys = {key: value for key, value in entry.items() if key not in ("type", "name", "from")}
            name, sources = entry.get("name", str(position)), entry.get("from", [previous])
            module, function = build(entry["type"], keys, self.results(example)[sources[0]])
            if module:
                self.add_module(name, module)
            self.nodes.append((name, sources, function))
            previous = name

    def results(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        results = {"input": x}
        for name, sources, function in self.nodes:
            results[name] = function(*(results[source] for source in sources))
        return results

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.results(x)[self.nodes[-1][0]]


def layer(kind: str, /, *sources: str, **keys: object) -> Entry:
    return {"type": kind, **({"from": list(sources)} if sources else {}), **keys}


@dataclass
class GraphCase:
    name: str
    shape: tuple[int, ...]
    entries: list[Entry]


IMAGES, SEQUENCES = (3, 5, 19), (19, 7)


def on_images(name: str, *entries: Entry) -> GraphCase:
    stem = layer("conv2d", name="stem", filters=6, kernel=3, padding=1)
    return GraphCase(name, IMAGES, [stem, *entries, layer("global_avgpool"), layer("dense", units=5)])


def on_sequences(name: str, *entries: Entry, pooled: bool = True) -> GraphCase:
    stem = layer("conv1d", name="stem", filters=15, kernel=1)
    ending = [layer("global_avgpool")] if pooled else []
    return GraphCase(name, SEQUENCES, [stem, *entries, *ending, layer("dense", units=5)])


def graph_cases() -> Iterator[GraphCase]:
    for kind in ACTIVATIONS:
        yield on_images(kind, layer(kind))
    yield on_images("leaky_relu", layer("leaky_relu", slope=0.2))
    yield on_images("conv2d, depthwise", layer("conv2d", filters=12, kernel=3, stride=2, padding=1, groups=6))
    wide = layer("conv2d", filters=34, kernel=1)
    yield on_images("conv2d, wide groups", wide, layer("conv2d", filters=38, kernel=3, padding=1, groups=2))
    yield on_images("conv_transpose2d", layer("conv_transpose2d", filters=5, kernel=3, stride=2, padding=1))
    yield on_images("upsample", layer("upsample", scale=3), layer("conv2d", filters=3, kernel=2))
    yield on_images("avgpool", layer("avgpool", kernel=3, stride=2, padding=1))
    yield on_images("groupnorm, images", layer("groupnorm", groups=2), layer("gelu"))
    gate = [layer("global_maxpool"), layer("hardsigmoid", name="gate"), layer("multiply", "stem", "gate", name="gated")]
    yield on_images("multiply, global_maxpool", *gate)
    yield on_images("concat, images", layer("gelu", name="bent"), layer("concat", "stem", "bent", "input"))

    yield on_sequences("conv1d", layer("conv1d", filters=9, kernel=3, stride=2, padding=2, dilation=2))
    yield on_sequences("conv1d, depthwise", layer("conv1d", filters=15, kernel=11, padding=5, groups=15))
    yield on_sequences("layernorm", layer("layernorm"), layer("gelu"))
    yield on_sequences("groupnorm, sequences", layer("groupnorm", groups=3), layer("gelu"))
    yield on_sequences("gru", layer("gru", units=13, layers=2, direction="both"))
    yield on_sequences("gru, last", layer("gru", units=13, direction="both", output="last"), pooled=False)
    yield on_sequences("gru, 193 units", layer("gru", units=193))
    yield on_sequences("lstm, stacked", layer("lstm", units=13, layers=3, direction="both"))
    yield on_sequences("frame", layer("frame", index=-2), pooled=False)
    yield on_sequences("global_maxpool, sequences", layer("global_maxpool"), pooled=False)
    yield on_sequences("attention", layer("attention", heads=3))
    yield on_sequences("attention, causal", layer("attention", heads=5, causal=True, bias=False))
    yield on_sequences("positions, sinusoidal", layer("positions"), layer("gelu"))
    yield on_sequences("positions, learned", layer("positions", kind="learned", length=23), layer("gelu"))
    last = layer("frame", name="last", index=-1)
    yield on_sequences("add, concat", last, layer("add", "last", "stem", name="sum"), layer("concat", "sum", "input"))
