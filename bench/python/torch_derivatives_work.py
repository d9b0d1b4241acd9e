"""PyTorch's side of the rows on derivatives, with the variants of jax_derivatives_work.py."""

import functools
from typing import Any

import torch

from derivatives import LIST_PRODUCTS, Function, Library
from work import SetUp, Work, returning


def differentiate(function: Function, variant: str, inputs: list[Any]) -> Work:
    whole, data = (torch.from_numpy(array).clone() for array in inputs)
    leaves = [element.clone() for element in whole] if "list" in variant else [whole]
    x = leaves if "list" in variant else whole
    if "value" in variant:
        return returning(lambda: function(x, data))
    for leaf in leaves:
        leaf.requires_grad_()

    def run() -> Any:
        return torch.autograd.grad(function(x, data), leaves)

    return Work(run, lambda: torch.stack(run()))


def product(variant: str, inputs: list[Any]) -> Work:
    products: dict[str, Function] = {"reduction": lambda x, _data: x.prod(), **LIST_PRODUCTS}
    return differentiate(products[variant.split()[1]], variant, inputs)


TORCH = Library(torch, lambda x: x.logsumexp(0), lambda body, y, xs: functools.reduce(body, xs, y))
WORK: dict[str, SetUp] = {"product": product} | {
    name: functools.partial(differentiate, other) for name, other in TORCH.functions().items()
}
