"""PyTorch's side of the rows."""

from typing import Any

import torch

from torch_operations import operation
from torch_training import TRAINING
from work import SetUp, Work, returning

EXPRESSIONS: dict[str, Any] = {
    "chain": lambda x, y: torch.tanh(x * y + 1) * torch.sigmoid(x - y) + torch.relu(x),
    "sum": lambda x, y: x + y,
    "distance": lambda x, y: (x - y).square().mean(),
}


def matmul(_variant: str, inputs: list[Any]) -> Work:
    a, b = (torch.from_numpy(factor).clone() for factor in inputs)
    product = a @ b
    return returning(lambda: torch.matmul(a, b, out=product))


def expression(name: str) -> SetUp:
    def set_up(variant: str, inputs: list[Any]) -> Work:
        x, y = (torch.from_numpy(operand).clone() for operand in inputs)
        function = EXPRESSIONS[name]
        if variant == "compiled":
            function = torch.compile(function, dynamic=False)
        return returning(lambda: function(x, y))

    return set_up


WORK: dict[str, SetUp] = (
    {"matmul": matmul, "operation": operation}
    | {name: expression(name) for name in EXPRESSIONS}
    | TRAINING
)
