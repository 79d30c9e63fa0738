"""Time the workloads of docs/performance.md in a peer: torch, torch-cuda, jax or tinygrad.

peer_steps.py PEER reads a workload's name a line, and answers each with its ms a step, or null if it lacks that one.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeAlias

Step = Callable[[], object]
Workloads = dict[str, Callable[[], Step]]
Object: TypeAlias = Any  # a tensor, module or tree of a peer that may not be installed

LSTMS = {  # batch, steps, inputs, units, bidirectional
    "lstm-small": (10, 20, 11, 50, False),
    "lstm-bi": (32, 100, 40, 128, True),
    "lstm-medium": (32, 100, 128, 256, False),
    "lstm-large": (64, 50, 512, 512, False),
}


def median_ms(step: Step, finish: Step) -> float:
    for _ in range(3):
        step()
    finish()
    start = time.perf_counter()
    step()
    finish()
    reps = max(1, int(0.08 / (time.perf_counter() - start)))
    rounds = []
    for _ in range(7):
        start = time.perf_counter()
        for _ in range(reps):
            step()
        finish()
        rounds.append((time.perf_counter() - start) / reps)
    return 1e3 * statistics.median(rounds)


def torch_workloads() -> Workloads:
    import torch
    import torch.nn.functional as F
    from torch import nn

    torch.set_flush_denormal(True)
    torch.set_num_threads(len(os.sched_getaffinity(0)))

    def classifier(model: Object, x: Object) -> Step:
        opt = torch.optim.Adam(model.parameters(), fused=True)
        y = torch.randint(10, (len(x),))

        def step() -> None:
            opt.zero_grad()
            F.cross_entropy(model(x), y).backward()
            opt.step()

        return step

    def mlp(norm: bool) -> Step:
        def block(i: int) -> Object:
            return [nn.Linear(i, 512), *([nn.BatchNorm1d(512)] if norm else []), nn.ReLU()]

        return classifier(nn.Sequential(*block(784), *block(512), nn.Linear(512, 10)), torch.randn(128, 784))

    def pooled(i: int, o: int) -> Object:
        return [nn.Conv2d(i, o, 3, padding=1), nn.BatchNorm2d(o), nn.ReLU(), nn.MaxPool2d(2)]

    def cnn() -> Step:
        model = nn.Sequential(*pooled(1, 32), *pooled(32, 64), nn.Flatten(), nn.Linear(64 * 49, 10))
        return classifier(model.to(memory_format=torch.channels_last), torch.randn(64, 1, 28, 28))

    def lstm(b: int, t: int, i: int, h: int, bi: bool) -> Step:
        rnn, out = nn.LSTM(i, h, batch_first=True, bidirectional=bi), nn.Linear(h * (1 + bi), 30)
        opt = torch.optim.RMSprop([*rnn.parameters(), *out.parameters()], 1e-4)
        x, y = torch.randn(b, t, i), torch.randint(1, 30, (b, t // 5))
        xn, yn = torch.full((b,), t, device="cpu"), torch.full((b,), t // 5, device="cpu")

        def step() -> None:
            opt.zero_grad()
            F.ctc_loss(out(rnn(x)[0]).log_softmax(-1).transpose(0, 1), y, xn, yn).backward()
            opt.step()

        return step

    def ocr() -> Step:
        convolutions = nn.Sequential(*pooled(1, 16), *pooled(16, 32)).to(memory_format=torch.channels_last)
        rnn, out = nn.LSTM(256, 128, batch_first=True, bidirectional=True), nn.Linear(256, 100)
        params = list(nn.ModuleList([convolutions, rnn, out]).parameters())
        opt = torch.optim.Adam(params, fused=True)
        x, y = torch.randn(16, 1, 32, 640), torch.randint(1, 100, (16, 50))
        xn, yn = torch.full((16,), 160, device="cpu"), torch.full((16,), 50, device="cpu")

        def step() -> None:
            opt.zero_grad()
            columns = convolutions(x).flatten(1, 2).transpose(1, 2)
            logits = out(F.dropout(rnn(columns)[0], 0.2))
            F.ctc_loss(logits.log_softmax(-1).transpose(0, 1), y, xn, yn).backward()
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

    return {
        "gemm": gemm,
        "mlp": lambda: mlp(False),
        "mlp-bn": lambda: mlp(True),
        "cnn": cnn,
        **{name: partial(lstm, *shape) for name, shape in LSTMS.items()},
        "ocr": ocr,
        "ctc": ctc,
        "batchnorm": batchnorm,
        "adam": lambda: update(lambda p: torch.optim.Adam(p, fused=True)),
        "adadelta-maxnorm": lambda: update(lambda p: torch.optim.Adadelta(p, rho=0.95), 3.0),
    }


def jax_workloads() -> Workloads:
    import jax
    import jax.numpy as jnp
    import numpy as np
    import optax

    rng = np.random.default_rng(0)

    def normal(*shape: int, scale: float = 1.0) -> Object:
        return jnp.asarray(scale * rng.standard_normal(shape), jnp.float32)

    def trainer(loss: Object, params: Object, opt: Object, *batch: Object) -> Step:
        def update(p: Object, s: Object, *b: Object) -> Object:
            delta, s = opt.update(jax.grad(loss)(p, *b), s, p)
            return optax.apply_updates(p, delta), s

        compiled, state = jax.jit(update, donate_argnums=(0, 1)), [params, opt.init(params)]

        def step() -> None:
            state[:] = jax.block_until_ready(compiled(*state, *batch))

        return step

    def mlp(norm: bool) -> Step:
        params = [
            (normal(i, o, scale=0.03), jnp.zeros(o), jnp.ones(o), jnp.zeros(o))
            for i, o in ((784, 512), (512, 512), (512, 10))
        ]

        def loss(p: Object, x: Object, y: Object) -> Object:
            for w, b, gamma, beta in p[:-1]:
                x = x @ w + b
                x = jax.nn.relu((x - x.mean(0)) * jax.lax.rsqrt(x.var(0) + 1e-5) * gamma + beta if norm else x)
            return optax.softmax_cross_entropy_with_integer_labels(x @ p[-1][0] + p[-1][1], y).mean()

        return trainer(loss, params, optax.adam(1e-3), normal(128, 784), jnp.asarray(rng.integers(10, size=128)))

    def lstm(b: int, t: int, i: int, h: int, bi: bool) -> Step:
        cells = [(normal(i, 4 * h, scale=0.05), normal(h, 4 * h, scale=0.05), jnp.zeros(4 * h)) for _ in range(1 + bi)]

        def run(cell: Object, x: Object, reverse: bool) -> Object:
            def step(carry: Object, z: Object) -> Object:
                gi, gf, gg, go = jnp.split(z + carry[0] @ cell[1], 4, -1)
                c = jax.nn.sigmoid(gf) * carry[1] + jax.nn.sigmoid(gi) * jnp.tanh(gg)
                out = jax.nn.sigmoid(go) * jnp.tanh(c)
                return (out, c), out

            return jax.lax.scan(step, (jnp.zeros((b, h)),) * 2, x @ cell[0] + cell[2], reverse=reverse)[1]

        def loss(p: Object, x: Object, y: Object) -> Object:
            hidden = jnp.concatenate([run(cell, x, k == 1) for k, cell in enumerate(p[0])], -1)
            return optax.ctc_loss(
                (hidden @ p[1] + p[2]).swapaxes(0, 1), jnp.zeros((b, t)), y, jnp.zeros(y.shape)
            ).mean()

        params = (cells, normal(h * (1 + bi), 30, scale=0.05), jnp.zeros(30))
        return trainer(
            loss, params, optax.rmsprop(1e-4), normal(t, b, i), jnp.asarray(rng.integers(1, 30, (b, t // 5)))
        )

    return {
        "mlp": lambda: mlp(False),
        "mlp-bn": lambda: mlp(True),
        **{name: partial(lstm, *shape) for name, shape in LSTMS.items()},
    }


def tinygrad_workloads() -> Workloads:
    """It has no CTC loss, which the LSTM workloads need too."""
    os.environ["DEV"] = "CL"
    import numpy as np
    from tinygrad import Context, Device, Tensor, TinyJit, nn

    def compiled(work: Step) -> Step:
        jitted = TinyJit(work)

        def step() -> None:
            with Context(TRAINING=1):
                jitted()
            Device[Device.DEFAULT].synchronize()

        return step

    rng = np.random.default_rng(0)  # its own generator takes minutes to build on PoCL

    def normal(*shape: int, scale: float = 1.0) -> Object:
        return Tensor(scale * rng.standard_normal(shape, np.float32)).realize()

    def classifier(layers: list[Object], x: Object) -> Step:
        for layer in layers:
            if isinstance(layer, nn.Linear | nn.Conv2d):
                layer.weight, layer.bias = (normal(*p.shape, scale=0.03) for p in (layer.weight, layer.bias))
        opt, y = (
            nn.optim.Adam(nn.state.get_parameters(layers)),
            Tensor(rng.integers(10, size=x.shape[0], dtype=np.int32)),
        )

        def learn() -> None:
            opt.zero_grad()
            x.sequential(layers).sparse_categorical_crossentropy(y).backward()
            opt.step()

        return compiled(learn)

    def mlp(norm: bool) -> Step:
        def block(i: int) -> Object:
            return [nn.Linear(i, 512), *([nn.BatchNorm(512)] if norm else []), Tensor.relu]

        return classifier([*block(784), *block(512), nn.Linear(512, 10)], normal(128, 784))

    def cnn() -> Step:
        def block(i: int, o: int) -> Object:
            return [nn.Conv2d(i, o, 3, padding=1), nn.BatchNorm(o), Tensor.relu, Tensor.max_pool2d]

        layers = [*block(1, 32), *block(32, 64), lambda x: x.flatten(1), nn.Linear(64 * 49, 10)]
        return classifier(layers, normal(64, 1, 28, 28))

    def gemm() -> Step:
        a, b = normal(1024, 1024), normal(1024, 1024)
        return compiled(lambda: (a @ b).realize())

    def batchnorm() -> Step:
        x, dy, norm = normal(64, 64, 32, 32), normal(64, 64, 32, 32), nn.BatchNorm(64)

        def both_ways() -> None:
            y = norm(x)
            Tensor.realize(y, *y.gradient(x, norm.weight, norm.bias, gradient=dy))

        return compiled(both_ways)

    def adam() -> Step:
        params = [normal(512, 512) for _ in range(64)]
        opt = nn.optim.Adam(params)
        for p in params:
            p.grad = normal(512, 512)
        return compiled(opt.step)

    return {
        "gemm": gemm,
        "mlp": lambda: mlp(False),
        "mlp-bn": lambda: mlp(True),
        "cnn": cnn,
        "batchnorm": batchnorm,
        "adam": adam,
    }


def prepare_on_cuda(prepare: Callable[[], Step]) -> Step:
    """In true float32. A default device slows every call, so it holds only while the tensors are made."""
    import torch

    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    with torch.device("cuda"):
        return prepare()


def wait_for_cuda() -> None:
    import torch

    torch.cuda.synchronize()


def main() -> None:
    peer = sys.argv[1]
    on_cuda = peer == "torch-cuda"
    finish = wait_for_cuda if on_cuda else lambda: None
    workloads = {"jax": jax_workloads, "tinygrad": tinygrad_workloads}.get(peer, torch_workloads)()
    prepared = cache(lambda name: prepare_on_cuda(workloads[name]) if on_cuda else workloads[name]())
    for name in map(str.strip, sys.stdin):
        print(json.dumps(median_ms(prepared(name), finish) if name in workloads else None), flush=True)


if __name__ == "__main__":
    main()
