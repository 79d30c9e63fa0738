"""The workloads of docs/performance.md in JAX."""

from functools import partial

from peer_workloads import LSTMS, Object, Step, Workloads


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


WORKLOADS = jax_workloads()
