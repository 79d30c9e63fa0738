"""The least that each workload must do: floating-point operations in its products, or else bytes through memory."""

from typing import NamedTuple


class Cost(NamedTuple):
    flops: float = 0
    bytes: float = 0


def layer(rows: int, inputs: int, units: int, first: bool = False) -> int:
    """Forward and both gradients; a first layer needs none for its input."""
    return 2 * rows * inputs * units * (2 if first else 3)


def lstm(batch: int, frames: int, inputs: int, units: int, directions: int = 1, classes: int = 30) -> Cost:
    rows = batch * frames
    recurrent = layer(rows, inputs, 4 * units, first=True) + layer(rows, units, 4 * units)
    return Cost(flops=directions * recurrent + layer(rows, directions * units, classes))


MLP = Cost(flops=layer(128, 784, 512, first=True) + layer(128, 512, 512) + layer(128, 512, 10))
OCR = Cost(
    flops=layer(16 * 32 * 640, 9, 16, first=True)
    + layer(16 * 16 * 320, 144, 32)
    + lstm(16, 160, 256, 128, directions=2, classes=100).flops
    + 2 * 2 * 16 * 160 * 256 * 512  # this LSTM's input needs a gradient too
)
WEIGHT_BYTES = 4 * 64 * 512 * 512

COSTS = {
    "gemm": Cost(flops=2 * 1024**3),
    "mlp": MLP,
    "mlp-bn": MLP,
    "cnn": Cost(flops=layer(64 * 28 * 28, 9, 32, first=True) + layer(64 * 14 * 14, 288, 64) + layer(64, 64 * 49, 10)),
    "lstm-small": lstm(10, 20, 11, 50),
    "lstm-bi": lstm(32, 100, 40, 128, directions=2),
    "lstm-medium": lstm(32, 100, 128, 256),
    "lstm-large": lstm(64, 50, 512, 512),
    "ocr": OCR,
    "ctc": Cost(),  # bound by exponentials and logarithms, which neither limit describes
    "batchnorm": Cost(bytes=5 * 4 * 64 * 64 * 32 * 32),  # x and y; x, dy and dx
    "adam": Cost(bytes=7 * WEIGHT_BYTES),  # reads the gradient, and rewrites the weight and two moments
    "adadelta-maxnorm": Cost(bytes=8 * WEIGHT_BYTES),  # the same, after reading the gradient for its norm
}
