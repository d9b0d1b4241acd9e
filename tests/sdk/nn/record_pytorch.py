"""Writes what PyTorch computes into fixtures/. Needs torch and safetensors.

pytorch_test.cpp has Graft's side of each case, under the same name.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import nn, optim
from torch.nn import functional

FOLDER = Path(__file__).parent / "fixtures"
Tensors = dict[str, Any]
ROWS, IMAGE, SEQUENCE = (3, 5), (2, 4, 5, 4), (2, 3, 4)


def module(forward: Callable[[Any, Any], Any], parts: dict[str, Any] | None = None) -> Any:
    """A module of these parts, which computes forward(parts, x)."""
    made = nn.ModuleDict(parts)
    made.forward = lambda x: forward(made, x)
    return made


def adapted(layer: Any, call: Callable[[Any, Any], Any]) -> Any:
    """The layer with its own names, which computes call(its forward, x)."""
    forward = layer.forward
    layer.forward = lambda x: call(forward, x)
    return layer


def recurrent(kind: Any, inputs: int = 4, **options: Any) -> Any:
    return adapted(kind(inputs, 3, batch_first=True, **options), lambda run, x: run(x)[0])


def attention(call: Callable[[Any, Any], Any], **options: Any) -> Any:
    layer = nn.MultiheadAttention(4, 2, batch_first=True, **options)
    return adapted(layer, lambda run, x: call(run, x)[0])


def branches(join: Callable[[list[Any]], Any], *parts: Any) -> Any:
    numbered = {str(i): part for i, part in enumerate(parts)}
    return module(lambda own, x: join([part(x) for part in own.values()]), numbered)


def inception() -> Any:
    def conv(inputs: int, filters: int, size: int) -> list[Any]:
        return [nn.Conv2d(inputs, filters, size, padding=size // 2), nn.ReLU()]

    return branches(
        lambda ys: torch.cat(ys, 1),
        nn.Sequential(*conv(4, 1, 1)),
        nn.Sequential(*conv(4, 2, 1), *conv(2, 1, 3)),
        nn.Sequential(*conv(4, 1, 1), *conv(1, 2, 5)),
        nn.Sequential(nn.MaxPool2d(3, 1, 1), *conv(4, 1, 1)),
    )


def layers() -> dict[str, tuple[Any, tuple[int, ...]]]:
    """Each layer, and the shape of its input."""
    future = torch.ones(3, 3).triu(1).bool()
    padding = torch.tensor([[False, True], [False, False]])
    return {
        "dense": (nn.Linear(4, 2), SEQUENCE),
        "dense_unbiased": (nn.Linear(5, 2, bias=False), ROWS),
        "conv_1d": (nn.Conv1d(3, 2, 2, bias=False), SEQUENCE),
        "conv_2d": (nn.Conv2d(4, 2, (3, 2), (2, 1), 1, (1, 2), groups=2), IMAGE),
        "conv_3d": (nn.Conv3d(1, 2, 2), (1, 1, 3, 3, 2)),
        "transposed_conv": (nn.ConvTranspose2d(4, 2, 3, 2, 1, 1, groups=2), (2, 4, 2, 2)),
        "max_pool": (nn.MaxPool2d(3, 2, 1), IMAGE),
        "average_pool": (nn.AvgPool2d(3, 2, 1), IMAGE),
        "average_pool_inside": (nn.AvgPool1d(3, 1, 1, count_include_pad=False), SEQUENCE),
        "global_max_pool": (nn.Sequential(nn.AdaptiveMaxPool2d(1), nn.Flatten()), IMAGE),
        "global_average_pool": (nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()), IMAGE),
        "lrn": (nn.LocalResponseNorm(3, 0.5, 0.6, 2), (2, 4, 2, 2)),
        "pad": (nn.ConstantPad2d((0, 1, 1, 2), 0.5), (1, 2, 2, 2)),
        "crop": (module(lambda _, x: x[:, :, 1:-2, :-1]), IMAGE),
        "reshape": (module(lambda _, x: x.reshape(2, 6, -1)), SEQUENCE),
        "flatten": (nn.Flatten(), SEQUENCE),
        "transpose": (module(lambda _, x: x.transpose(1, 2)), SEQUENCE),
        "identity": (nn.Identity(), ROWS),
        "relu": (nn.ReLU(), ROWS),
        "leaky_relu": (nn.LeakyReLU(0.2), ROWS),
        "elu": (nn.ELU(0.7), ROWS),
        "gelu": (nn.GELU(), ROWS),
        "tanh": (nn.Tanh(), ROWS),
        "sigmoid": (nn.Sigmoid(), ROWS),
        "sinusoid": (module(lambda _, x: torch.sin(3 * x)), ROWS),
        "softmax": (nn.Softmax(1), SEQUENCE),
        "log_softmax": (nn.LogSoftmax(-1), ROWS),
        "dropout_evaluating": (module(lambda _, x: functional.dropout(x, 0.5, False)), ROWS),
        "batch_norm_1d": (nn.BatchNorm1d(5, affine=False), ROWS),
        "batch_norm_2d": (nn.BatchNorm2d(4, 1e-2, 0.3), (2, 4, 2, 2)),
        "layer_norm": (nn.LayerNorm(5), ROWS),
        "layer_norm_2": (nn.LayerNorm((3, 4), 1e-2), SEQUENCE),
        "embedding": (nn.Embedding(4, 2), ROWS),
        "attention": (attention(lambda run, x: run(x, x, x)), SEQUENCE),
        "attention_causal": (
            attention(lambda run, x: run(x, x, x, attn_mask=future), bias=False),
            SEQUENCE,
        ),
        "attention_across": (
            attention(lambda run, x: run(x, x[:, 1:], x[:, 1:], key_padding_mask=padding)),
            SEQUENCE,
        ),
        "rnn": (recurrent(nn.RNN), SEQUENCE),
        "rnn_relu": (recurrent(nn.RNN, nonlinearity="relu", bias=False), SEQUENCE),
        "lstm": (recurrent(nn.LSTM), SEQUENCE),
        "lstm_deep": (recurrent(nn.LSTM, num_layers=2, bidirectional=True), SEQUENCE),
        "gru": (recurrent(nn.GRU), SEQUENCE),
        "gru_bidirectional": (recurrent(nn.GRU, bidirectional=True), SEQUENCE),
        "mixed": (
            nn.Sequential(
                nn.Linear(4, 2),
                recurrent(nn.GRU, 2),
                module(lambda _, x: x[:, -1]),
                module(lambda own, x: own.head(x), {"head": nn.Linear(3, 2)}),
            ),
            SEQUENCE,
        ),
        "concatenate": (branches(lambda ys: torch.cat(ys, 1), nn.Linear(5, 2), nn.Tanh()), ROWS),
        "merge_sum": (branches(lambda ys: ys[0] + ys[1], nn.Linear(5, 5), nn.Tanh()), ROWS),
        "merge_mean": (branches(lambda ys: (ys[0] + ys[1]) / 2, nn.Sigmoid(), nn.Tanh()), ROWS),
        "merge_product": (branches(lambda ys: ys[0] * ys[1], nn.Sigmoid(), nn.Tanh()), ROWS),
        "merge_max": (branches(lambda ys: ys[0].maximum(ys[1]), nn.Sigmoid(), nn.Tanh()), ROWS),
        "residual": (adapted(nn.Linear(5, 5), lambda run, x: x + run(x)), ROWS),
        "residual_shortcut": (
            module(
                lambda own, x: own["0"](x) + own.shortcut(x),
                {"0": nn.Linear(5, 2), "shortcut": nn.Linear(5, 2)},
            ),
            ROWS,
        ),
        "inception": (inception(), (1, 4, 3, 3)),
    }


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {prefix + name: value.detach().clone().contiguous() for name, value in tensors.items()}


def layer_case(layer: Any, shape: tuple[int, ...]) -> Tensors:
    """A pass in training mode, forwards and backwards, and then one in evaluation mode."""
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.uniform_(-1, 1)  # Ones and zeros would hide a weight or a bias.
    case = prefixed("before.", layer.state_dict())
    floats = not isinstance(layer, nn.Embedding)
    x = torch.randn(shape, requires_grad=True) if floats else torch.randint(4, shape)
    y = layer(x)
    dy = torch.randn(y.shape)
    y.backward(dy)
    case |= prefixed("gradient.", {name: p.grad for name, p in layer.named_parameters()})
    case |= prefixed("after.", dict(layer.named_buffers()))
    if floats:
        case["dx"] = x.grad
    return case | {"x": x, "y": y, "dy": dy, "evaluated": layer.eval()(x)}


def loss_cases() -> Tensors:
    logits, labels = 4 * torch.randn(ROWS), torch.tensor([4, 0, 2])
    shares = torch.rand(ROWS)
    extremes = torch.tensor([[0.0, 200, -200, 30, -30]])
    cases = {
        "cross_entropy": (functional.cross_entropy, logits * 100, labels),
        "cross_entropy_soft": (functional.cross_entropy, logits, shares.softmax(1)),
        "negative_log_likelihood": (functional.nll_loss, logits.log_softmax(1), labels),
        "binary_cross_entropy": (functional.binary_cross_entropy, logits.sigmoid(), shares),
        "binary_cross_entropy_with_logits": (
            functional.binary_cross_entropy_with_logits,
            torch.cat([logits[1:], extremes]),
            shares,
        ),
        "squared_error": (functional.mse_loss, logits, shares),
    }
    tensors: Tensors = {}
    for name, (function, outputs, targets) in cases.items():
        x = outputs.clone().requires_grad_()
        loss = function(x, targets)
        loss.backward()
        tensors |= prefixed(f"{name}.", {"x": x, "targets": targets, "loss": loss, "dx": x.grad})
    return tensors


OPTIMIZERS: dict[str, Callable[[Any], Any]] = {
    "sgd": lambda p: optim.SGD(p, 0.1),
    "momentum": lambda p: optim.SGD(p, 0.1, momentum=0.9, weight_decay=0.05),
    "nesterov": lambda p: optim.SGD(p, 0.1, momentum=0.9, nesterov=True),
    "adam": lambda p: optim.Adam(p, 0.1),
    "adam_l2": lambda p: optim.Adam(p, 0.1, (0.8, 0.9), 1e-2, weight_decay=0.05),
    "adamw": lambda p: optim.AdamW(p, 0.1),
    "clip_norm": lambda p: optim.SGD(p, 0.1),
    "clip_value": lambda p: optim.SGD(p, 0.1),
    "step_decay": lambda p: optim.AdamW(p, 0.1, weight_decay=0.3),
    "exponential_decay": lambda p: optim.SGD(p, 0.1),
    "cosine_decay": lambda p: optim.SGD(p, 0.1),
}
SCHEDULES: dict[str, Callable[[Any], Any]] = {
    "step_decay": lambda o: optim.lr_scheduler.StepLR(o, 2, 0.5),
    "exponential_decay": lambda o: optim.lr_scheduler.ExponentialLR(o, 0.7),
    "cosine_decay": lambda o: optim.lr_scheduler.CosineAnnealingLR(o, 3, 0.01),
}


def optimizer_case(name: str) -> Tensors:
    """Three steps, each on a batch of its own."""
    network = nn.Sequential(nn.Linear(3, 2), nn.Tanh(), nn.Linear(2, 2))
    optimizer = OPTIMIZERS[name](network.parameters())
    schedule = SCHEDULES[name](optimizer) if name in SCHEDULES else None
    case = prefixed("0.", network.state_dict())
    case |= {"x": torch.randn(3, 4, 3), "targets": torch.randn(3, 4, 2)}
    for step in range(3):
        optimizer.zero_grad()
        functional.mse_loss(network(case["x"][step]), case["targets"][step]).backward()
        if name == "clip_norm":
            nn.utils.clip_grad_norm_(network.parameters(), 0.3)
        if name == "clip_value":
            nn.utils.clip_grad_value_(network.parameters(), 0.1)
        optimizer.step()
        if schedule:
            schedule.step()
        case |= prefixed(f"{step + 1}.", network.state_dict())
    return case


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    tensors: Tensors = {}
    for name, (layer, shape) in layers().items():
        tensors |= prefixed(f"{name}.", layer_case(layer, shape))
    save_file(tensors, FOLDER / "layers.safetensors")
    save_file(loss_cases(), FOLDER / "losses.safetensors")
    tensors = {}
    for name in OPTIMIZERS:
        tensors |= prefixed(f"{name}.", optimizer_case(name))
    save_file(tensors, FOLDER / "optimizers.safetensors")


if __name__ == "__main__":
    main()
