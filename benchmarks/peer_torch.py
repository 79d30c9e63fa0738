"""The workloads of docs/performance.md, and the layers of the sweep, in PyTorch."""

import os
from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import nn

from peer_networks import (
    PREDICTORS,
    Recogniser,
    SelfAttention,
    TextCnn,
    Transformer,
    mobilenet,
    perceptron,
    pooled,
    resnet,
)
from peer_workloads import LSTMS, Object, Step, Workloads

torch.set_flush_denormal(True)
torch.set_num_threads(len(os.sched_getaffinity(0)))


def classifier(model: Object, x: Object, y: Object = None, opt: Object = None) -> Step:
    opt = opt or torch.optim.Adam(model.parameters(), fused=True)
    y = torch.randint(10, (len(x),)) if y is None else y

    def step() -> None:
        opt.zero_grad()
        F.cross_entropy(model(x), y).backward()
        opt.step()

    return step


def mlp(norm: bool) -> Step:
    return classifier(perceptron(norm), torch.randn(128, 784))


def image_classifier(model: Object, x: Object) -> Step:
    model = model.to(memory_format=torch.channels_last)
    opt = torch.optim.SGD(model.parameters(), 1e-3, 0.9, fused=True)
    return classifier(model, x.to(memory_format=torch.channels_last), opt=opt)


def text_cnn() -> Step:
    model = TextCnn()
    return classifier(model, torch.randint(19000, (50, 56)), opt=torch.optim.Adadelta(model.parameters(), rho=0.95))


def predict(make: Callable[[], Object], shape: tuple[int, ...]) -> Step:
    model, x = make().eval(), torch.randn(shape, device="cpu")
    device = next(model.parameters()).device
    return torch.inference_mode()(lambda: model(x.to(device)).cpu())


def cnn() -> Step:
    model = nn.Sequential(*pooled(1, 32), *pooled(32, 64), nn.Flatten(), nn.Linear(64 * 49, 10))
    return classifier(model.to(memory_format=torch.channels_last), torch.randn(64, 1, 28, 28))


def lstm(b: int, t: int, i: int, h: int, bi: bool, cell: Object = nn.LSTM) -> Step:
    rnn, out = cell(i, h, batch_first=True, bidirectional=bi), nn.Linear(h * (1 + bi), 30)
    opt = torch.optim.RMSprop([*rnn.parameters(), *out.parameters()], 1e-4)
    x, y = torch.randn(b, t, i), torch.randint(1, 30, (b, t // 5))
    xn, yn = torch.full((b,), t, device="cpu"), torch.full((b,), t // 5, device="cpu")

    def step() -> None:
        opt.zero_grad()
        F.ctc_loss(out(rnn(x)[0]).log_softmax(-1).transpose(0, 1), y, xn, yn).backward()
        opt.step()

    return step


def ocr() -> Step:
    model = Recogniser()
    params = list(model.parameters())
    opt = torch.optim.Adam(params, fused=True)
    x, y = torch.randn(16, 1, 32, 640), torch.randint(1, 100, (16, 50))
    xn, yn = torch.full((16,), 160, device="cpu"), torch.full((16,), 50, device="cpu")

    def step() -> None:
        opt.zero_grad()
        F.ctc_loss(model(x).log_softmax(-1).transpose(0, 1), y, xn, yn).backward()
        nn.utils.clip_grad_norm_(params, 5.0)
        opt.step()

    return step


def update(make: Object, max_norm: float | None = None) -> Step:
    params = [nn.Parameter(torch.randn(512, 512)) for _ in range(64)]
    for p in params:
        p.grad = torch.randn_like(p)
    opt = make(params)

    def step() -> None:
        if max_norm:
            nn.utils.clip_grad_norm_(params, 5.0)
        opt.step()
        if max_norm:
            for p in params:
                p.data.renorm_(2, 0, max_norm)

    return step


def batchnorm() -> Step:
    x, norm = torch.randn(64, 64, 32, 32, requires_grad=True), nn.BatchNorm2d(64)
    dy = torch.randn_like(x)
    return lambda: torch.autograd.grad(norm(x), [x, norm.weight, norm.bias], dy)


def ctc() -> Step:
    x, y = torch.randn(150, 64, 30, requires_grad=True), torch.randint(1, 30, (64, 40))
    xn, yn = torch.full((64,), 150, device="cpu"), torch.full((64,), 40, device="cpu")
    return lambda: torch.autograd.grad(F.ctc_loss(x.log_softmax(-1), y, xn, yn), x)


def gemm() -> Step:
    a, b = torch.randn(1024, 1024), torch.randn(1024, 1024)
    return lambda: a @ b


WORKLOADS: Workloads = {
    "gemm": gemm,
    "mlp": lambda: mlp(False),
    "mlp-bn": lambda: mlp(True),
    "cnn": cnn,
    **{name: partial(lstm, *shape) for name, shape in LSTMS.items()},
    "ocr": ocr,
    "gru": lambda: lstm(*LSTMS["lstm-bi"], nn.GRU),
    "resnet": lambda: image_classifier(resnet(), torch.randn(16, 3, 96, 96)),
    "mobilenet": lambda: image_classifier(mobilenet(), torch.randn(32, 3, 64, 64)),
    "text-cnn": text_cnn,
    "transformer": lambda: classifier(Transformer(), torch.randint(100, (32, 128)), torch.randint(100, (32 * 128,))),
    **{name: partial(predict, *parts) for name, parts in PREDICTORS.items()},
    "ctc": ctc,
    "batchnorm": batchnorm,
    "adam": lambda: update(lambda p: torch.optim.Adam(p, fused=True)),
    "adadelta-maxnorm": lambda: update(lambda p: torch.optim.Adadelta(p, rho=0.95), 3.0),
}


def dense_layer(batch: int, inputs: int, units: int) -> tuple[Object, Object]:
    return nn.Linear(inputs, units), torch.randn(batch, inputs)


def conv_layer(
    batch: int, channels: int, height: int, width: int, filters: int, groups: int, *window: int
) -> tuple[Object, Object]:
    layer = nn.Conv2d(channels, filters, kernel_size=window[:2], stride=window[2:4], padding=window[4:], groups=groups)
    return layer, torch.randn(batch, channels, height, width)


def recurrent_layer(
    cell: Object, batch: int, frames: int, inputs: int, units: int, directions: int
) -> tuple[Object, Object]:
    return cell(inputs, units, batch_first=True, bidirectional=directions == 2), torch.randn(batch, frames, inputs)


def attention_layer(batch: int, frames: int, channels: int, heads: int, causal: int) -> tuple[Object, Object]:
    return SelfAttention(channels, heads, bool(causal)), torch.randn(batch, frames, channels)


LAYERS: dict[str, Callable[..., tuple[Object, Object]]] = {
    "dense": dense_layer,
    "conv": conv_layer,
    "lstm": partial(recurrent_layer, nn.LSTM),
    "gru": partial(recurrent_layer, nn.GRU),
    "attention": attention_layer,
}


def layer_step(shape: str) -> Step:
    """As layer_step.c. The shape may end in `channels_last`."""
    kind, *sizes = shape.removesuffix("channels_last").split()
    layer, x = LAYERS[kind](*map(int, sizes))
    if shape.endswith("channels_last"):
        layer, x = layer.to(memory_format=torch.channels_last), x.to(memory_format=torch.channels_last)
    forward: Callable[[], Object] = (lambda: layer(x)[0]) if isinstance(layer, nn.RNNBase) else lambda: layer(x)
    x.requires_grad_()
    dy = torch.randn_like(forward())
    opt = torch.optim.SGD(layer.parameters(), 1e-9, fused=True)

    def step() -> None:
        opt.zero_grad()
        x.grad = None
        forward().backward(dy)
        opt.step()

    return step
