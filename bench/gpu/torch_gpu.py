"""PyTorch's side of the GPU rows. In the bundle it is torch_work.py, beside bench/python's files.

With no GPU it works on the CPU, for a rehearsal.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from torch_models import MODELS
from torch_operations import OPERATIONS
from torch_training import TRAINING
from work import SetUp, Work

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
CALLS = 8
"""For each wait, as in task.hpp."""

torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True


def queued(function: Callable[[str, list[Any]], Callable[[], Any]]) -> SetUp:
    """The function gets the variant and the inputs on the device, and gives one call."""

    def set_up(variant: str, inputs: list[Any]) -> Work:
        call = function(variant, [torch.tensor(array, device=DEVICE) for array in inputs])

        def run() -> None:
            for _ in range(CALLS):
                call()
            if DEVICE == "cuda":
                torch.cuda.synchronize()

        return Work(run, lambda: call().cpu())

    return set_up


def copy(_variant: str, inputs: list[Any]) -> Callable[[], Any]:
    target = torch.empty_like(inputs[0])
    return lambda: target.copy_(inputs[0])


def matmul(_variant: str, inputs: list[Any]) -> Callable[[], Any]:
    product = torch.matmul(*inputs)
    return lambda: torch.matmul(*inputs, out=product)


def convolution(stride: str, inputs: list[Any]) -> Callable[[], Any]:
    x, w, _ = inputs
    window = (int(stride), w.shape[2] // 2, 1, x.shape[1] // w.shape[1])
    return lambda: functional.conv2d(x, w, None, *window)


def gradient(which: int) -> SetUp:
    def set_up(stride: str, inputs: list[Any]) -> Callable[[], Any]:
        x, w, dy = inputs
        groups = x.shape[1] // w.shape[1]
        window = ([int(stride)] * 2, [w.shape[2] // 2] * 2, [1, 1], False, [0, 0], groups)
        wanted = [which == 0, which == 1, False]
        return lambda: torch.ops.aten.convolution_backward(dy, x, w, None, *window, wanted)[which]

    return queued(set_up)


def expression(function: Callable[[Any, Any], Any]) -> SetUp:
    def set_up(variant: str, inputs: list[Any]) -> Callable[[], Any]:
        chosen = torch.compile(function, dynamic=False) if variant == "compiled" else function
        return lambda: chosen(*inputs)

    return queued(set_up)


def operation(name: str, inputs: list[Any]) -> Callable[[], Any]:
    function = OPERATIONS[name]
    return lambda: function(*inputs)


def on_device(set_up: SetUp) -> SetUp:
    def placed(variant: str, inputs: list[Any]) -> Work:
        # As a default for the whole process, it would slow every call.
        with torch.device(DEVICE):
            return set_up(variant, inputs)

    return placed


WORK: dict[str, SetUp] = {
    "copy": queued(copy),
    "matmul": queued(matmul),
    "operation": queued(operation),
    "convolution": queued(convolution),
    "data_gradient": gradient(0),
    "filter_gradient": gradient(1),
    "sum": expression(lambda x, y: x + y),
    "chain": expression(lambda x, y: torch.tanh(x * y + 1) * torch.sigmoid(x - y) + torch.relu(x)),
    **MODELS,
    **{name: on_device(set_up) for name, set_up in TRAINING.items()},
}
