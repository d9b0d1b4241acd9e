"""Writes models of one node each: export_operators.py FOLDER

They are the operators and sizes that real models have, and that no other row times. A file's name
is its row's.
"""

import sys
from pathlib import Path
from typing import Any

import numpy
import onnx
from onnx import helper, numpy_helper

RANDOM = numpy.random.default_rng(0)


def weights(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, numpy.float32)


def signed_bytes(*shape: int) -> Any:
    return RANDOM.integers(-128, 128, shape, numpy.int8)


def integers(*values: int) -> Any:
    return numpy.array(values, numpy.int64)


def write(name: str, shape: list[int], *others: Any, outputs: int = 1, **attributes: Any) -> None:
    """The operator is the name's first word, and its first input has this shape. That is
    float32, or uint8 for an operator on integers.

    Each other input is such a shape too, or an array to store, or None.
    """
    given = {f"x{i}": value for i, value in enumerate([shape, *others])}
    names = ["" if value is None else key for key, value in given.items()]
    shapes = {key: value for key, value in given.items() if isinstance(value, list)}
    stored = {key: value for key, value in given.items() if isinstance(value, numpy.ndarray)}
    dtype = onnx.TensorProto.UINT8 if "Integer" in name else onnx.TensorProto.FLOAT
    results = [f"y{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(name.split()[0], names, results, **attributes)],
        name,
        [helper.make_tensor_value_info(key, dtype, s) for key, s in shapes.items()],
        [],
        [numpy_helper.from_array(value, key) for key, value in stored.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    model = onnx.shape_inference.infer_shapes(model)
    model.graph.output.extend(model.graph.value_info)
    del model.graph.value_info[:]
    onnx.save(model, Path(sys.argv[1]) / f"{name} of {str(shape).replace(' ', '')}.onnx")


def main() -> None:
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    image = [2, 45, 57, 61]
    twice = numpy.array([1, 1, 2, 2], numpy.float32)
    write("ArgMax over channels", [1, 21, 128, 128], axis=1)
    write("Cast to float16", [900000], to=onnx.TensorProto.FLOAT16)
    write("Concat with 80 columns", [8400, 4], [8400, 80], axis=1)
    write("Conv with 31 taps, depthwise,", [1, 256, 500], weights(256, 1, 31), group=256)
    write("Conv 3 x 3 x 3", [1, 16, 12, 28, 28], weights(32, 16, 3, 3, 3), pads=[1] * 6)
    taps = weights(96, 1, 7, 7)
    write("Conv 7 x 7, depthwise,", [1, 96, 56, 56], taps, group=96, pads=[3] * 4)
    write("ConvInteger 3 x 3", [1, 96, 30, 30], signed_bytes(80, 96, 3, 3), pads=[1] * 4)
    write("ConvTranspose 4 x 4", [1, 128, 16, 16], weights(128, 64, 4, 4), strides=[2, 2])
    write("DynamicQuantizeLinear", [128, 768], outputs=3)
    write("GridSample at 64 x 64 points", [1, 16, 64, 64], [1, 64, 64, 2])
    gates = weights(1, 1024, 128) / 16, weights(1, 1024, 256) / 16
    write("LSTM with 256 cells", [100, 1, 128], *gates, hidden_size=256)
    write("MatMul by [12,64,500]", [12, 1, 64], [12, 64, 500])
    write("MatMul to 3 columns", [50000, 3], weights(3, 3))
    write("MatMul to 3072 columns", [4, 768], weights(768, 3072))
    for rows in 1, 128:
        write("MatMulInteger to 1536 columns", [rows, 384], signed_bytes(384, 1536))
    write("MaxPool 5 x 5", [1, 256, 20, 20], kernel_shape=[5, 5], pads=[2] * 4)
    write("Pad by reflection", image, integers(0, 0, 2, 2, 0, 0, 2, 2), mode="reflect")
    write("Pad with zeros", image, integers(0, 0, 2, 2, 0, 0, 2, 2))
    write("Pad with the edge", image, integers(0, 0, 2, 2, 0, 0, 2, 2), mode="edge")
    scale, zero = numpy.array(0.01, numpy.float32), numpy.array(128, numpy.uint8)
    write("QuantizeLinear to uint8", image, scale, zero)
    write("Resize to twice the size, linear,", image, None, twice, mode="linear")
    write("Resize to twice the size, nearest,", image, None, twice, mode="nearest")
    size = integers(1, 3, 224, 224)
    write("Resize to 224 x 224, linear,", [1, 3, 480, 640], None, None, size, mode="linear")
    write("Softmax", [1, 50257])
    write("Softmax", [10000, 10])
    write("TopK 5", [8, 1000], integers(5), outputs=2)
    write("TopK 50", [1, 50257], integers(50), outputs=2)
    write("Transpose to planes", [480, 640, 3], perm=[2, 0, 1])


if __name__ == "__main__":
    main()
