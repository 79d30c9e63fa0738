"""Train the same models for 20 steps in cleat and in PyTorch, from the same weights, and compare the results.

crosscheck.py [--layers | --limits] [CLEAT] needs torch, numpy and safetensors. --layers takes a small ragged graph for
each layer, against float64. --limits takes ragged cases on either side of each limit at which the gpu preset changes
algorithm; run it with CLEAT_PRESET=gpu, or on a GPU.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import nn

from graph_cases import Graph, graph_cases

STEPS = 20
TOLERANCE = 1e-4
Arrays = dict[str, torch.Tensor]
Settings = Mapping[str, object]


def classification_loss(network: nn.Module, batch: Arrays) -> torch.Tensor:
    return F.cross_entropy(network(batch["inputs"]), batch["targets"])


@dataclass
class Case:
    name: str
    network: nn.Module
    optimizer: Callable[..., torch.optim.Optimizer]
    model_file: Settings
    data: Arrays
    loss: Callable[[nn.Module, Arrays], torch.Tensor] = classification_loss
    in_double: bool = False  # PyTorch's own float32 CTC is too inexact on long sequences


def classified(batch_size: int, *shape: int) -> Arrays:
    return {"inputs": torch.rand(STEPS * batch_size, *shape), "targets": torch.randint(10, (STEPS * batch_size,))}


def dense(units: int) -> Settings:
    return {"type": "dense", "units": units}


def perceptrons() -> Iterator[Case]:
    layers = [dense(512), "tanh", dense(512), "tanh", dense(10)]
    rules: dict[str, tuple[Callable[..., torch.optim.Optimizer], dict[str, float]]] = {
        "sgd": (torch.optim.SGD, {"lr": 0.02, "momentum": 0.9}),
        "adagrad": (torch.optim.Adagrad, {"eps": 1e-4}),
        "rmsprop": (torch.optim.RMSprop, {"lr": 0.001, "eps": 1e-4}),
        "adadelta": (torch.optim.Adadelta, {"eps": 1e-4}),
        "adam": (torch.optim.Adam, {"eps": 1e-4}),
    }
    for rule, (optimizer, options) in rules.items():
        settings: Settings = {"loss": "cross_entropy", "optimizer": {"rule": rule, **options}}
        if rule in ("sgd", "adam"):
            plain = nn.Sequential(nn.Linear(784, 512), nn.Tanh(), nn.Linear(512, 512), nn.Tanh(), nn.Linear(512, 10))
            file = {"model": layers, **settings}
            yield Case(f"mlp, {rule}", plain, partial(optimizer, **options), file, classified(128, 784))
        normalised = nn.Sequential(nn.Linear(100, 64), nn.BatchNorm1d(64), nn.Tanh(), nn.Linear(64, 10))
        file = {"model": [dense(64), "batchnorm", "tanh", dense(10)], **settings}
        yield Case(f"batch norm, {rule}", normalised, partial(optimizer, **options), file, classified(32, 100))


def sequence_loss(network: nn.Module, batch: Arrays) -> torch.Tensor:
    packed = nn.utils.rnn.pack_padded_sequence(batch["inputs"], batch["lengths"], True, enforce_sorted=False)
    frames = network[1](nn.utils.rnn.pad_packed_sequence(network[0](packed)[0])[0]).log_softmax(-1)
    return F.ctc_loss(frames, batch["targets"], batch["lengths"], batch["target_lengths"], reduction="none").mean()


def sequences_and_images() -> Iterator[Case]:
    adam, settings = partial(torch.optim.Adam, eps=1e-4), {"optimizer": {"rule": "adam", "eps": 1e-4}}
    count = STEPS * 8
    ragged = {
        "inputs": torch.randn(count, 40, 11),
        "targets": torch.randint(1, 10, (count, 7)),
        "lengths": torch.randint(14, 41, (count,)),
        "target_lengths": torch.randint(8, (count,)),
    }
    recogniser = nn.Sequential(nn.LSTM(11, 50, batch_first=True, bidirectional=True), nn.Linear(100, 10))
    file = {"model": [{"type": "lstm", "units": 50, "direction": "both"}, dense(10)], "loss": "ctc", **settings}
    yield Case("LSTM with CTC", recogniser, adam, file, ragged, sequence_loss)

    block = [nn.Conv2d(1, 8, 3, padding=1), nn.BatchNorm2d(8), nn.Tanh(), nn.MaxPool2d(2)]
    convolutional = nn.Sequential(*block, nn.Conv2d(8, 12, 3, stride=2), nn.Tanh(), nn.Flatten(), nn.Linear(432, 10))
    first, second = {"filters": 8, "padding": 1}, {"filters": 12, "stride": 2}
    layers = [{"type": "conv2d", **first}, "batchnorm", "tanh", "maxpool", {"type": "conv2d", **second}, "tanh"]
    file = {"model": [*layers, "flatten", dense(10)], "loss": "cross_entropy", **settings}
    yield Case("convolution", convolutional, adam, file, classified(16, 1, 28, 28))


def ragged_pairs(shape: tuple[int, ...], frames: int, labels: int) -> Arrays:
    """Batches of two examples, the first of full length, whose padding is zeros."""
    lengths = torch.tensor([frames, frames * 2 // 3] * STEPS)
    filled = torch.arange(frames) < lengths[:, None]
    mask = filled[:, :, None] if len(shape) == 2 else filled[:, None, None, :]
    return {
        "inputs": torch.randn(2 * STEPS, *shape) * mask,
        "targets": torch.randint(1, 10, (2 * STEPS, labels)),
        "lengths": lengths,
        "target_lengths": torch.tensor([labels, labels // 2] * STEPS),
    }


def line_loss(network: nn.Module, batch: Arrays) -> torch.Tensor:
    frames = network[2](network[0](batch["inputs"]).flatten(1, 2).permute(2, 0, 1)).log_softmax(-1)
    return F.ctc_loss(frames, batch["targets"], batch["lengths"], batch["target_lengths"], reduction="none").mean()


def either_side_of_limits() -> Iterator[Case]:
    adam, settings = partial(torch.optim.Adam, eps=1e-4), {"optimizer": {"rule": "adam", "eps": 1e-4}, "loss": "ctc"}
    sizes = [(192, 9, 2), (193, 9, 2), (5, 256, 126), (5, 257, 127), (5, 400, 255), (5, 400, 256)]
    for units, frames, labels in sizes:
        network = nn.Sequential(nn.LSTM(3, units, batch_first=True, bidirectional=True), nn.Linear(2 * units, 10))
        file = {"model": [{"type": "lstm", "units": units, "direction": "both"}, dense(10)], **settings}
        name, data = f"{units} units, {frames} frames, {labels} labels", ragged_pairs((frames, 3), frames, labels)
        yield Case(name, network, adam, file, data, sequence_loss, in_double=True)
    # The first pair is either side of the shallow algorithm, and the second of a divided weight gradient.
    for channels, taps, width in [(32, 1, 30), (11, 3, 30), (2, 3, 511), (2, 3, 512)]:
        convolution = nn.Conv2d(channels, 17, (1, taps), padding=(0, taps // 2))
        network = nn.Sequential(convolution, nn.Identity(), nn.Linear(17, 10))
        layer = {"type": "conv2d", "filters": 17, "kernel": [1, taps], "padding": [0, taps // 2]}
        name, data = f"{channels * taps} terms, {2 * width} positions", ragged_pairs((channels, 1, width), width, 4)
        yield Case(name, network, adam, {"model": [layer, "columns", dense(10)], **settings}, data, line_loss, True)


def loss_of_each_alone(network: nn.Module, batch: Arrays, smoothing: float, weights: list[float]) -> torch.Tensor:
    axis = 3 if batch["inputs"].dim() == 4 else 1
    examples = zip(batch["inputs"].split(1), batch["lengths"].tolist(), strict=True)
    logits = torch.cat([network(x.narrow(axis, 0, length)) for x, length in examples])
    return F.cross_entropy(logits, batch["targets"], logits.new_tensor(weights), label_smoothing=smoothing)


def each_layer() -> Iterator[Case]:
    adam = partial(torch.optim.Adam, lr=0.003, eps=1e-4)
    optimizer = {"rule": "adam", "lr": 0.003, "eps": 1e-4}
    smoothing, weights = 0.1, [1.0, 0.5, 2.0, 1.0, 3.0]
    loss = {"type": "cross_entropy", "label_smoothing": smoothing, "class_weights": weights}
    count = STEPS * 3
    for case in graph_cases():
        data = {
            "inputs": 2 * torch.randn(count, *case.shape),
            "targets": torch.randint(len(weights), (count,)),
            "lengths": torch.randint(2, 20, (count,)),
        }
        file = {"model": case.entries, "loss": loss, "optimizer": optimizer}
        network = Graph(case.entries, data["inputs"][:1])
        yield Case(
            case.name,
            network,
            adam,
            file,
            data,
            partial(loss_of_each_alone, smoothing=smoothing, weights=weights),
            True,
        )


def train_in_cleat(cleat: str, case: Case, batch_size: int) -> Arrays:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for key, values in case.data.items():
            np.save(folder / f"{key}.npy", values.numpy())
        save_file(case.network.state_dict(), folder / "start.safetensors")
        data = {"train": {key: f"{key}.npy" for key in case.data}}
        settings = {"data": data, "epochs": 1, "batch_size": batch_size, "shuffle": False}
        (folder / "model.yaml").write_text(json.dumps({**case.model_file, **settings}))
        command = [cleat, "train", "model.yaml", "--out", "run", "--init", "start.safetensors"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"{case.name}: {result.stderr}")
        return {key: value.clone() for key, value in load_file(folder / "run/model.safetensors").items()}


def largest_difference(cleat: str, case: Case) -> float:
    batch_size = len(case.data["inputs"]) // STEPS
    ours = train_in_cleat(cleat, case, batch_size)
    if case.in_double:
        case.network.double()
        case.data["inputs"] = case.data["inputs"].double()
    optimizer = case.optimizer(case.network.parameters())
    for rows in torch.arange(STEPS * batch_size).split(batch_size):
        optimizer.zero_grad()
        case.loss(case.network, {key: values[rows] for key, values in case.data.items()}).backward()
        optimizer.step()
    difference = max(float((ours[key] - value).abs().max()) for key, value in case.network.state_dict().items())
    case.network.load_state_dict(ours, strict=True)
    return difference


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cleat", nargs="?", type=Path, default=Path(__file__).resolve().parent.parent / "build/cleat")
    parser.add_argument("--layers", action="store_true")
    parser.add_argument("--limits", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    if args.layers or args.limits:
        cases = list(each_layer() if args.layers else either_side_of_limits())
    else:
        cases = [*perceptrons(), *sequences_and_images()]
    differences = {case.name: largest_difference(str(args.cleat.resolve()), case) for case in cases}
    for name, difference in differences.items():
        print(f"{name:36} {difference:.1e} {'ok' if difference <= TOLERANCE else 'FAILED'}")
    sys.exit(not all(difference <= TOLERANCE for difference in differences.values()))


if __name__ == "__main__":
    main()
