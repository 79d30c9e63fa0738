"""The benchmarks' networks, as PyTorch modules."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import nn

from peer_workloads import Object


def perceptron(norm: bool) -> Object:
    def block(inputs: int) -> Object:
        return [nn.Linear(inputs, 512), *([nn.BatchNorm1d(512)] if norm else []), nn.ReLU()]

    return nn.Sequential(*block(784), *block(512), nn.Linear(512, 10))


def pooled(channels: int, filters: int) -> Object:
    return [nn.Conv2d(channels, filters, 3, padding=1), nn.BatchNorm2d(filters), nn.ReLU(), nn.MaxPool2d(2)]


class Recogniser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(*pooled(1, 16), *pooled(16, 32)).to(memory_format=torch.channels_last)
        self.lstm = nn.LSTM(256, 128, batch_first=True, bidirectional=True)
        self.out = nn.Linear(256, 100)

    def forward(self, x: Object) -> Object:
        columns = self.convolutions(x).flatten(1, 2).transpose(1, 2)
        return self.out(F.dropout(self.lstm(columns)[0], 0.2, self.training))


def normalized(channels: int, filters: int, kernel: int, stride: int = 1, groups: int = 1) -> Object:
    convolution = nn.Conv2d(channels, filters, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(filters))


def head(channels: int) -> Object:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 10))


class Residual(nn.Module):
    def __init__(self, body: Object, skip: Object) -> None:
        super().__init__()
        self.body, self.skip = body, skip

    def forward(self, x: Object) -> Object:
        return self.body(x) + self.skip(x)


def resnet() -> Object:
    layers = [normalized(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    for channels, filters in pairwise([64, 64, 64, 128, 128, 256, 256, 512, 512]):
        stride = 1 if channels == filters else 2
        body = nn.Sequential(normalized(channels, filters, 3, stride), nn.ReLU(), normalized(filters, filters, 3))
        layers += [Residual(body, nn.Identity() if stride == 1 else normalized(channels, filters, 1, 2)), nn.ReLU()]
    return nn.Sequential(*layers, head(512))


def mobilenet() -> Object:
    layers = [normalized(3, 16, 3, 2), nn.ReLU6()]
    for channels, filters in pairwise([16, 24, 24, 32, 32, 64, 64]):
        stride, wide = 1 if channels == filters else 2, 6 * channels
        depthwise = normalized(wide, wide, 3, stride, groups=wide)
        body = nn.Sequential(
            normalized(channels, wide, 1), nn.ReLU6(), depthwise, nn.ReLU6(), normalized(wide, filters, 1)
        )
        layers.append(Residual(body, nn.Identity()) if stride == 1 else body)
    return nn.Sequential(*layers, head(64))


class TextCnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(19000, 300)
        self.branches = nn.ModuleList(nn.Conv1d(300, 100, width) for width in (3, 4, 5))
        self.out = nn.Sequential(nn.Dropout(0.5), nn.Linear(300, 10))

    def forward(self, x: Object) -> Object:
        x = self.words(x).transpose(1, 2)
        return self.out(torch.cat([F.relu(branch(x)).amax(2) for branch in self.branches], 1))


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.places = nn.Embedding(100, 128), nn.Embedding(128, 128)
        block = partial(nn.TransformerEncoderLayer, 128, 4, 512, 0.0, "gelu", batch_first=True, norm_first=True)
        self.blocks = nn.ModuleList([block(), block()])
        self.out = nn.Sequential(nn.LayerNorm(128), nn.Linear(128, 100))
        self.mask = nn.Transformer.generate_square_subsequent_mask(128)

    def forward(self, x: Object) -> Object:
        x = self.tokens(x) + self.places.weight
        for block in self.blocks:
            x = block(x, self.mask, is_causal=True)
        return self.out(x).flatten(0, 1)


class SelfAttention(nn.Module):
    """As nn.MultiheadAttention, without its copies into another layout."""

    def __init__(self, channels: int, heads: int, causal: bool) -> None:
        super().__init__()
        self.project, self.out = nn.Linear(channels, 3 * channels), nn.Linear(channels, channels)
        self.heads, self.causal = heads, causal

    def forward(self, x: Object) -> Object:
        parts = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in self.project(x).chunk(3, 2))
        mixed = F.scaled_dot_product_attention(*parts, is_causal=self.causal)
        return self.out(mixed.transpose(1, 2).flatten(2))


# Each predicting workload's network and input.
PREDICTORS: dict[str, tuple[Callable[[], Object], tuple[int, ...]]] = {
    "predict-mlp": (partial(perceptron, False), (1, 784)),
    "predict-ocr": (Recogniser, (1, 1, 32, 640)),
}
