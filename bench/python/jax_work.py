"""JAX's side of the rows."""

import itertools
from typing import Any

import jax
import jax.numpy as jnp

from jax_operations import operation
from work import SetUp, Work, returning, training

# Each call returns a finished result, which is the quicker way for small work.
jax.config.update("jax_cpu_enable_async_dispatch", False)


def chain(_variant: str, inputs: list[Any]) -> Work:
    x, y = jax.device_put(inputs)
    compiled = jax.jit(lambda x, y: jnp.tanh(x * y + 1) * jax.nn.sigmoid(x - y) + jax.nn.relu(x))
    return returning(lambda: compiled(x, y).block_until_ready())


def convolve_and_pool(x: Any, weight: Any, bias: Any) -> Any:
    """Channels-last, with the pooling as a reshape and a maximum."""
    axes = ("NHWC", "OIHW", "NHWC")
    x = jax.lax.conv_general_dilated(x, weight, (1, 1), "VALID", dimension_numbers=axes) + bias
    batch, height, width, channels = x.shape
    return jax.nn.relu(x.reshape(batch, height // 2, 2, width // 2, 2, channels).max((2, 4)))


def cnn_loss(parameters: list[Any], pixels: Any, labels: Any) -> Any:
    x = (pixels.astype(jnp.float32) / 255)[..., None]
    x = convolve_and_pool(convolve_and_pool(x, *parameters[0:2]), *parameters[2:4])
    x = x.transpose(0, 3, 1, 2).reshape(len(x), -1)
    x = jax.nn.sigmoid(x @ parameters[4].T + parameters[5])
    scores = jax.nn.log_softmax(x @ parameters[6].T + parameters[7])
    return -(scores * jax.nn.one_hot(labels, 10)).sum(1).mean()


def adam_step(state: Any, pixels: Any, labels: Any) -> Any:
    parameters, means, powers, count = state
    loss, gradients = jax.value_and_grad(cnn_loss)(parameters, pixels, labels)
    count += 1
    means = [0.9 * m + 0.1 * g for m, g in zip(means, gradients, strict=True)]
    powers = [0.999 * v + 0.001 * g * g for v, g in zip(powers, gradients, strict=True)]
    parameters = [
        w - 3e-3 / (1 - 0.9**count) * m / (jnp.sqrt(v / (1 - 0.999**count)) + 1e-8)
        for w, m, v in zip(parameters, means, powers, strict=True)
    ]
    return loss, (parameters, means, powers, count)


def train_cnn(_variant: str, inputs: list[Any]) -> Work:
    """Inputs are the batches of images, those of labels, and the parameters."""
    images, labels, *parameters = inputs
    means, powers = ([jnp.zeros_like(value) for value in parameters] for _ in range(2))
    state = ([jnp.array(value) for value in parameters], means, powers, jnp.zeros(()))
    batches = itertools.cycle(jax.device_put(list(zip(images, labels, strict=True))))
    compiled = jax.jit(adam_step, donate_argnums=0)

    def step() -> float:
        nonlocal state
        loss, state = compiled(state, *next(batches))
        return float(loss)

    return training(step)


WORK: dict[str, SetUp] = {"chain": chain, "operation": operation, "train_cnn": train_cnn}
