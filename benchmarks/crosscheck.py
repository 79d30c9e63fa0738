"""Train the same models for 20 steps in cleat and in PyTorch, from the same weights, and compare the results.

crosscheck.py [CLEAT] needs torch, numpy and safetensors.
"""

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
    optimizer = case.optimizer(case.network.parameters())
    for rows in torch.arange(STEPS * batch_size).split(batch_size):
        optimizer.zero_grad()
        case.loss(case.network, {key: values[rows] for key, values in case.data.items()}).backward()
        optimizer.step()
    difference = max(float((ours[key] - value).abs().max()) for key, value in case.network.state_dict().items())
    case.network.load_state_dict(ours, strict=True)
    return difference


def main() -> None:
    cleat = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent / "build/cleat"
    torch.manual_seed(0)
    differences = {
        case.name: largest_difference(str(cleat), case) for case in [*perceptrons(), *sequences_and_images()]
    }
    for name, difference in differences.items():
        print(f"{name:24} {difference:.1e} {'ok' if difference <= TOLERANCE else 'FAILED'}")
    sys.exit(not all(difference <= TOLERANCE for difference in differences.values()))


if __name__ == "__main__":
    main()
