"""Well-known architectures with seeded weights, since the bundle downloads nothing.

As a program, it writes one as an ONNX file: torch_models.py FOLDER NAME
"""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from work import SetUp, Work, returning


class Encoder(torch.nn.Module):  # type: ignore[misc]
    """BERT with the sizes of all-MiniLM-L6-v2."""

    def __init__(self) -> None:
        import transformers

        super().__init__()
        sizes = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
        self.model = transformers.BertModel(transformers.BertConfig(**sizes))

    def forward(self, tokens: Any, mask: Any) -> Any:
        # Given in this form, the mask is not read by the host, which a CUDA graph would forbid.
        bias = (1.0 - mask[:, None, None, :].float()) * -1e9
        hidden = self.model.embeddings(input_ids=tokens)
        return self.model.encoder(hidden, attention_mask=bias).last_hidden_state


def classifier(name: str) -> Any:
    import torchvision

    model = torchvision.models.get_model(name)
    # With the initial statistics, a deep network's output overflows or vanishes.
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        model(torch.rand(4, 3, 224, 224) * 2 - 1)
    return model


BUILDERS: dict[str, Callable[[], Any]] = {
    "resnet18": functools.partial(classifier, "resnet18"),
    "resnet50": functools.partial(classifier, "resnet50"),
    "mobilenetv2": functools.partial(classifier, "mobilenet_v2"),
    "minilm": Encoder,
}


@functools.cache
def built(name: str) -> Any:
    torch.manual_seed(1)
    return BUILDERS[name]().eval().requires_grad_(False)


def as_graph(model: Any, inputs: list[Any]) -> Callable[..., Any]:
    fixed = [tensor.cuda() for tensor in inputs]
    model(*fixed)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = model(*fixed)

    def replay(*given: Any) -> Any:
        for target, source in zip(fixed, given, strict=True):
            target.copy_(source)
        graph.replay()
        return output

    return replay


def inference(name: str) -> SetUp:
    def set_up(variant: str, arrays: list[Any]) -> Work:
        model = built(name).cuda()
        inputs = [torch.tensor(array) for array in arrays]
        if variant == "eager":
            return returning(lambda: model(*(tensor.cuda() for tensor in inputs)).cpu())
        replay = as_graph(model, inputs)
        return returning(lambda: replay(*inputs).cpu())

    return set_up


MODELS: dict[str, SetUp] = {name: inference(name) for name in BUILDERS}


def export(name: str, file: Path) -> None:
    tokens = torch.randint(1000, (2, 12))
    inputs = {"tokens": tokens, "mask": torch.ones_like(tokens)}
    axes = {0: "batch", 1: "sequence"}
    if name != "minilm":
        inputs, axes = {"image": torch.rand(2, 3, 224, 224)}, {0: "batch"}
    torch.onnx.export(
        built(name),
        tuple(inputs.values()),
        file,
        input_names=list(inputs),
        dynamic_axes=dict.fromkeys(inputs, axes),
        dynamo=False,
    )


if __name__ == "__main__":
    export(sys.argv[2], Path(sys.argv[1]) / f"{sys.argv[2]}.onnx")
