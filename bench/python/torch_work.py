"""PyTorch's side of the rows."""

import itertools
from typing import Any

import torch
from torch.nn import functional

from torch_operations import operation
from work import SetUp, Work, returning, training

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


def train_cnn(variant: str, inputs: list[Any]) -> Work:
    """Inputs are the batches of images, those of labels, and the parameters."""
    images, labels, *parameters = (torch.from_numpy(array) for array in inputs)
    layout = torch.channels_last if variant == "channels_last" else torch.contiguous_format
    parameters = [
        (value.to(memory_format=layout) if value.dim() == 4 else value).requires_grad_()
        for value in parameters
    ]
    optimizer = torch.optim.Adam(parameters, lr=3e-3, fused=True)

    def loss_of(pixels: Any, targets: Any) -> Any:
        x = (pixels.float() / 255).unsqueeze(1).to(memory_format=layout)
        x = functional.max_pool2d(functional.conv2d(x, *parameters[0:2]), 2).relu()
        x = functional.max_pool2d(functional.conv2d(x, *parameters[2:4]), 2).relu()
        x = functional.linear(x.flatten(1), *parameters[4:6]).sigmoid()
        return functional.cross_entropy(functional.linear(x, *parameters[6:8]), targets)

    forward = torch.compile(loss_of, dynamic=False) if variant == "compiled" else loss_of
    batches = itertools.cycle(list(zip(images, labels.long(), strict=True)))

    def step() -> float:
        optimizer.zero_grad()
        loss = forward(*next(batches))
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return training(step)


WORK: dict[str, SetUp] = {"matmul": matmul, "operation": operation, "train_cnn": train_cnn} | {
    name: expression(name) for name in EXPRESSIONS
}
