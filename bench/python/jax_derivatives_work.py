"""JAX's side of the rows on derivatives. A variant is "value" or "gradient", and perhaps a form."""

import functools
import operator
from typing import Any

import jax
import jax.numpy as jnp

from derivatives import LIST_PRODUCTS, Function, Library
from work import SetUp, Work, returning

jax.config.update("jax_cpu_enable_async_dispatch", False)
jax.config.update("jax_enable_x64", True)


def fold(body: Any, first: Any, elements: Any, reverse: bool = False) -> Any:
    last, _ = jax.lax.scan(lambda y, x: (body(y, x), None), first, elements, reverse=reverse)
    return last


PRODUCTS: dict[str, Function] = {
    "left": lambda x, _data: fold(operator.mul, 1.0, x),
    "right": lambda x, _data: fold(operator.mul, 1.0, x, reverse=True),
    "reduction": lambda x, _data: jnp.prod(x),
    **LIST_PRODUCTS,
}


def set_up(function: Function, variant: str, inputs: list[Any]) -> Work:
    x, data = jax.device_put([list(inputs[0]) if "list" in variant else inputs[0], inputs[1]])
    if "value" in variant:
        value = jax.jit(function)
        return returning(lambda: value(x, data).block_until_ready())
    both = jax.jit(jax.value_and_grad(function))

    def run() -> Any:
        value, gradient = both(x, data)
        value.block_until_ready()
        return gradient

    return returning(run)


def product(variant: str, inputs: list[Any]) -> Work:
    return set_up(PRODUCTS[variant.split()[1]], variant, inputs)


WORK: dict[str, SetUp] = {"product": product}
for name, other in Library(jnp, jax.nn.logsumexp, fold).functions().items():
    WORK[name] = functools.partial(set_up, other)
