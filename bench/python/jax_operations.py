"""JAX's side of the rows in operations.cpp."""

from typing import Any

import jax
import jax.numpy as jnp

from work import Work, returning


def normalised(x: Any, axes: Any) -> Any:
    return (x - x.mean(axes, keepdims=True)) * jax.lax.rsqrt(x.var(axes, keepdims=True) + 1e-5)


def max_pool(x: Any) -> Any:
    padding = ((0, 0), (0, 0), (1, 1), (1, 1))
    return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 1, 3, 3), (1, 1, 2, 2), padding)


def average_pool(x: Any) -> Any:
    return jax.lax.reduce_window(x, 0.0, jax.lax.add, (1, 1, 2, 2), (1, 1, 2, 2), "VALID") / 4


OPERATIONS: dict[str, Any] = {
    "sum over axis 0": lambda x: x.sum(0),
    "sum over axis 1": lambda x: x.sum(1),
    "sum over axis 2": lambda x: x.sum(2),
    "max over axis 0": lambda x: x.max(0),
    "max over axis 2": lambda x: x.max(2),
    "argmax over axis 1": lambda x: x.argmax(1),
    "cumsum over axis 1": lambda x: x.cumsum(1),
    "softmax over axis 0": lambda x: jax.nn.softmax(x, 0),
    "softmax over axis 1": lambda x: jax.nn.softmax(x, 1),
    "transpose": lambda x: x.T,
    "add a row": jnp.add,
    "gather rows": lambda x, picks: x[picks],
    "max pool 3 x 3 stride 2": max_pool,
    "average pool 2 x 2": average_pool,
    "gelu": lambda x: jax.nn.gelu(x, approximate=False),
    "layer norm": lambda x, scale, shift: normalised(x, -1) * scale + shift,
    "batch norm": lambda x: normalised(x, (0, 2, 3)),
    "attention": lambda q, k, v: jax.nn.softmax(q @ k.mT / q.shape[-1] ** 0.5) @ v,
    "matmul": jnp.matmul,
}


def operation(name: str, inputs: list[Any]) -> Work:
    wide = inputs[0].dtype == "float64"
    with jax.enable_x64(wide):
        arrays = jax.device_put(inputs)
    compiled = jax.jit(OPERATIONS[name])

    def run() -> Any:
        with jax.enable_x64(wide):
            return compiled(*arrays).block_until_ready()

    return returning(run if wide else lambda: compiled(*arrays).block_until_ready())
