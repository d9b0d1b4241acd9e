"""PyTorch's side of the training rows."""

import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from work import SetUp, Work, training

Model = Callable[[list[Any], Any], Any]
"""Takes the parameters and a batch, and gives the logits."""


def cnn(parameters: list[Any], pixels: Any) -> Any:
    layout = torch.contiguous_format if parameters[2].is_contiguous() else torch.channels_last
    x = (pixels.float() / 255).unsqueeze(1).to(memory_format=layout)
    x = functional.max_pool2d(functional.conv2d(x, *parameters[0:2]), 2).relu()
    x = functional.max_pool2d(functional.conv2d(x, *parameters[2:4]), 2).relu()
    x = functional.linear(x.flatten(1), *parameters[4:6]).sigmoid()
    return functional.linear(x, *parameters[6:8])


def perceptron(parameters: list[Any], x: Any) -> Any:
    x = functional.linear(x, *parameters[0:2]).relu()
    x = functional.linear(x, *parameters[2:4]).relu()
    return functional.linear(x, *parameters[4:6])


def lstm(parameters: list[Any], characters: Any) -> Any:
    """With the call that nn.LSTM makes."""
    x = functional.embedding(characters.long(), parameters[0])
    start = x.new_zeros(1, len(x), parameters[2].shape[1])
    x = torch.lstm(x, (start, start), parameters[1:5], True, 1, 0.0, True, False, True)[0]
    return functional.linear(x, *parameters[5:7])


def trained(model: Model, rule: Any = torch.optim.Adam) -> SetUp:
    def set_up(variant: str, inputs: list[Any]) -> Work:
        """Inputs are the batches of examples, those of labels, and the parameters."""
        examples, labels, *parameters = (torch.as_tensor(array) for array in inputs)
        layout = torch.channels_last if variant == "channels_last" else torch.contiguous_format
        # A clone has PyTorch's own alignment.
        parameters = [
            (value.clone(memory_format=layout) if value.dim() == 4 else value.clone())
            for value in parameters
        ]
        optimizer = rule([value.requires_grad_() for value in parameters], lr=3e-3, fused=True)

        def loss_of(x: Any, targets: Any) -> Any:
            return functional.cross_entropy(model(parameters, x).flatten(0, -2), targets.flatten())

        forward = loss_of
        if variant == "compiled":
            # On a GPU, that mode replays CUDA graphs.
            mode = "reduce-overhead" if examples.is_cuda else None
            forward = torch.compile(loss_of, dynamic=False, mode=mode)
        batches = itertools.cycle(list(zip(examples, labels.long(), strict=True)))

        def step() -> float:
            optimizer.zero_grad()
            loss = forward(*next(batches))
            loss.backward()
            optimizer.step()
            return float(loss.item())

        return training(step)

    return set_up


TRAINING: dict[str, SetUp] = {
    "train_cnn": trained(cnn),
    "train_perceptron": trained(perceptron),
    "train_perceptron_sgd": trained(perceptron, torch.optim.SGD),
    "train_lstm": trained(lstm),
}
