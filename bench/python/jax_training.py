"""JAX's side of the training rows."""

import itertools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from work import SetUp, Work, training

Model = Callable[[list[Any], Any], Any]
"""Takes the parameters and a batch, and gives the logits."""

RATE = 3e-3


def linear(x: Any, weight: Any, bias: Any) -> Any:
    """The weight is [inputs, outputs], as in JAX's own libraries."""
    return x @ weight + bias


def convolve_and_pool(x: Any, weight: Any, bias: Any) -> Any:
    """Channels-last, with the pooling as a reshape and a maximum."""
    axes = ("NHWC", "OIHW", "NHWC")
    x = jax.lax.conv_general_dilated(x, weight, (1, 1), "VALID", dimension_numbers=axes) + bias
    batch, height, width, channels = x.shape
    return jax.nn.relu(x.reshape(batch, height // 2, 2, width // 2, 2, channels).max((2, 4)))


def cnn(parameters: list[Any], pixels: Any) -> Any:
    x = (pixels.astype(jnp.float32) / 255)[..., None]
    x = convolve_and_pool(convolve_and_pool(x, *parameters[0:2]), *parameters[2:4])
    x = x.transpose(0, 3, 1, 2).reshape(len(x), -1)
    return linear(jax.nn.sigmoid(linear(x, *parameters[4:6])), *parameters[6:8])


def perceptron(parameters: list[Any], x: Any) -> Any:
    x = jax.nn.relu(linear(x, *parameters[0:2]))
    x = jax.nn.relu(linear(x, *parameters[2:4]))
    return linear(x, *parameters[4:6])


def lstm(parameters: list[Any], characters: Any) -> Any:
    table, input_weight, hidden_weight, input_bias, hidden_bias, *head = parameters

    def cell(state: Any, from_input: Any) -> Any:
        i, f, g, o = jnp.split(from_input + state[0] @ hidden_weight, 4, 1)
        c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
        h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    start = jnp.zeros((len(characters), len(hidden_weight)))
    terms = linear(table.T[characters.T], input_weight, input_bias + hidden_bias)
    return linear(jax.lax.scan(cell, (start, start), terms)[1], *head).swapaxes(0, 1)


def adam(state: Any, gradients: list[Any]) -> Any:
    parameters, means, powers, count = state
    count += 1
    means = [0.9 * m + 0.1 * g for m, g in zip(means, gradients, strict=True)]
    powers = [0.999 * v + 0.001 * g * g for v, g in zip(powers, gradients, strict=True)]
    parameters = [
        w - RATE / (1 - 0.9**count) * m / (jnp.sqrt(v / (1 - 0.999**count)) + 1e-8)
        for w, m, v in zip(parameters, means, powers, strict=True)
    ]
    return parameters, means, powers, count


def sgd(state: Any, gradients: list[Any]) -> Any:
    return ([w - RATE * g for w, g in zip(state[0], gradients, strict=True)],)


def trained(model: Model, rule: Callable[[Any, list[Any]], Any] = adam) -> SetUp:
    def loss_of(parameters: list[Any], x: Any, labels: Any) -> Any:
        scores = jax.nn.log_softmax(model(parameters, x))
        return -(scores * jax.nn.one_hot(labels, scores.shape[-1])).sum(-1).mean()

    def advance(state: Any, x: Any, labels: Any) -> Any:
        loss, gradients = jax.value_and_grad(loss_of)(state[0], x, labels)
        return loss, rule(state, gradients)

    def set_up(_variant: str, inputs: list[Any]) -> Work:
        """Inputs are the batches of examples, those of labels, and the parameters."""
        examples, labels, *given = inputs
        parameters = [jnp.array(value.T if value.ndim == 2 else value) for value in given]
        means, powers = ([jnp.zeros_like(value) for value in parameters] for _ in range(2))
        state: Any = (parameters, means, powers, jnp.zeros(())) if rule is adam else (parameters,)
        batches = itertools.cycle(jax.device_put(list(zip(examples, labels, strict=True))))
        compiled = jax.jit(advance, donate_argnums=0)

        def step() -> float:
            nonlocal state
            loss, state = compiled(state, *next(batches))
            return float(loss)

        return training(step)

    return set_up


TRAINING: dict[str, SetUp] = {
    "train_cnn": trained(cnn),
    "train_perceptron": trained(perceptron),
    "train_perceptron_sgd": trained(perceptron, sgd),
    "train_lstm": trained(lstm),
}
