"""JAX's side of the rows."""

from typing import Any

import jax
import jax.numpy as jnp

from jax_operations import operation
from jax_training import TRAINING
from work import SetUp, Work, returning

# Each call returns a finished result, which is the quicker way for small work.
jax.config.update("jax_cpu_enable_async_dispatch", False)


def chain(_variant: str, inputs: list[Any]) -> Work:
    x, y = jax.device_put(inputs)
    compiled = jax.jit(lambda x, y: jnp.tanh(x * y + 1) * jax.nn.sigmoid(x - y) + jax.nn.relu(x))
    return returning(lambda: compiled(x, y).block_until_ready())


WORK: dict[str, SetUp] = {"chain": chain, "operation": operation} | TRAINING
