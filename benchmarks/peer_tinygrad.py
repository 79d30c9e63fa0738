"""The workloads of docs/performance.md in tinygrad."""

import os

from peer_workloads import Object, Step, Workloads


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


WORKLOADS = tinygrad_workloads()
