"""Exports pretrained models from the Hugging Face Hub: export_models.py FOLDER [FILE...]

Each is written twice, with its batch and sequence sizes left open: NAME.onnx by PyTorch's default
exporter, and NAME.torchscript.onnx by the older one. Files that exist are kept. imagenet.txt gets
the names of the classes.
"""

import contextlib
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
import transformers


@dataclass
class Source:
    module: Any
    inputs: dict[str, Any]
    output: str
    open_axes: dict[int, str]


class OneOutput(torch.nn.Module):  # type: ignore[misc]
    """A transformers model as a function from tensors to the one tensor that `output` names."""

    def __init__(self, model: Any, inputs: list[str], output: str) -> None:
        super().__init__()
        self.model, self.inputs, self.output = model, inputs, output

    def forward(self, *tensors: Any) -> Any:
        return self.model(**dict(zip(self.inputs, tensors, strict=True)))[self.output]


def classifier(module: Any) -> Source:
    return Source(module, {"image": torch.randn(2, 3, 224, 224)}, "logits", {0: "batch"})


def from_timm(name: str) -> Source:
    return classifier(timm.create_model(name, pretrained=True))


def vit(name: str) -> Source:
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    return classifier(OneOutput(model, ["pixel_values"], "logits"))


def text(kind: Any, name: str, output: str) -> Source:
    model = kind.from_pretrained(name, use_cache=False)
    inputs = {"input_ids": torch.randint(1000, (2, 12)), "attention_mask": torch.ones(2, 12).long()}
    inputs["attention_mask"][1, 9:] = 0  # With no padding, a trace would leave the mask out.
    return Source(
        OneOutput(model, list(inputs), output), inputs, output, {0: "batch", 1: "sequence"}
    )


MODELS: dict[str, Callable[[], Source]] = {
    "resnet18": partial(from_timm, "resnet18.a1_in1k"),
    "resnet50": partial(from_timm, "resnet50.a1_in1k"),
    "mobilenetv2": partial(from_timm, "mobilenetv2_100.ra_in1k"),
    "minilm": partial(
        text, transformers.AutoModel, "sentence-transformers/all-MiniLM-L6-v2", "last_hidden_state"
    ),
    "vit": partial(vit, "google/vit-base-patch16-224"),
    "distilgpt2": partial(
        text, transformers.AutoModelForCausalLM, "distilbert/distilgpt2", "logits"
    ),
}


def export(source: Source, file: Path) -> None:
    options: dict[str, Any]
    if file.name.endswith(".torchscript.onnx"):
        options = {"dynamo": False, "dynamic_axes": dict.fromkeys(source.inputs, source.open_axes)}
    else:
        shapes = (source.open_axes,) * len(source.inputs)
        options = {"dynamic_shapes": (shapes,) if isinstance(source.module, OneOutput) else shapes}
    # The model's own file arrives last, so that an interrupted export starts again.
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        torch.onnx.export(
            source.module.eval(),
            tuple(source.inputs.values()),
            Path(folder) / file.name,
            input_names=list(source.inputs),
            output_names=[source.output],
            **options,
        )
        for written in sorted(Path(folder).iterdir(), key=lambda path: path.name == file.name):
            written.rename(file.parent / written.name)


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    classes = timm.data.ImageNetInfo()
    names = (classes.index_to_description(index) for index in range(classes.num_classes()))
    (folder / "imagenet.txt").write_text("".join(f"{name}\n" for name in names))
    every = [name + ending for name in MODELS for ending in (".onnx", ".torchscript.onnx")]
    for file in sys.argv[2:] or every:
        if not (folder / file).exists():
            print(f"Exporting: {folder / file}", file=sys.stderr)
            with contextlib.redirect_stdout(sys.stderr):
                export(MODELS[file.split(".")[0]](), folder / file)


if __name__ == "__main__":
    main()
