"""ONNX Runtime's side of the rows. A variant is the path of a model."""

import ctypes
import os
from collections.abc import Callable
from typing import Any

import onnxruntime

from work import SetUp, Work


def session_for(file: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def feed_for(session: Any, inputs: list[Any]) -> dict[str, Any]:
    return {port.name: array for port, array in zip(session.get_inputs(), inputs, strict=True)}


def returning(run: Callable[[], Any]) -> Work:
    def output() -> Any:
        result = run()
        # Memory that loading has freed would hide the next row's peak.
        ctypes.CDLL(None).malloc_trim(0)
        return result

    return Work(run, output)


def infer(file: str, inputs: list[Any]) -> Work:
    session = session_for(file)
    feed = feed_for(session, inputs)
    return returning(lambda: session.run(None, feed)[0])


def start(file: str, inputs: list[Any]) -> Work:
    """Loads the model and gets its first result."""
    return returning(lambda: infer(file, inputs).run())


WORK: dict[str, SetUp] = {"infer": infer, "start": start}
