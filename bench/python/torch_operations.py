"""PyTorch's side of the rows in operations.cpp, and of Im2Col and Col2Im."""

from typing import Any

import torch
from torch.nn import functional

from work import Work, returning


def im2col(x: Any, window: Any) -> Any:
    _, taps, stride = window.tolist()
    return functional.unfold(x, taps, padding=taps // 2, stride=stride)


def col2im(columns: Any, window: Any) -> Any:
    side, taps, stride = window.tolist()
    return functional.fold(columns, side, taps, padding=taps // 2, stride=stride)


OPERATIONS: dict[str, Any] = {
    "im2col": im2col,
    "col2im": col2im,
    "sum over axis 0": lambda x: x.sum(0),
    "sum over axis 1": lambda x: x.sum(1),
    "sum over axis 2": lambda x: x.sum(2),
    "max over axis 0": lambda x: x.amax(0),
    "max over axis 2": lambda x: x.amax(2),
    "argmax over axis 1": lambda x: x.argmax(1),
    "cumsum over axis 1": lambda x: x.cumsum(1),
    "softmax over axis 0": lambda x: x.softmax(0),
    "softmax over axis 1": lambda x: x.softmax(1),
    "transpose": lambda x: x.T.contiguous(),
    "add a row": torch.add,
    "gather rows": lambda x, picks: x.index_select(0, picks),
    "max pool 3 x 3 stride 2": lambda x: functional.max_pool2d(x, 3, 2, 1),
    "average pool 2 x 2": lambda x: functional.avg_pool2d(x, 2),
    "gelu": functional.gelu,
    "layer norm": lambda x, scale, shift: functional.layer_norm(x, scale.shape, scale, shift),
    "batch norm": lambda x: functional.batch_norm(x, None, None, training=True),
    "attention": functional.scaled_dot_product_attention,
    "matmul": torch.matmul,
}


def operation(name: str, inputs: list[Any]) -> Work:
    function = OPERATIONS[name]
    tensors = [torch.from_numpy(array).clone() for array in inputs]
    return returning(lambda: function(*tensors))
