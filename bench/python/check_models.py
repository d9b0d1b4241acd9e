"""Compares `graft run` with ONNX Runtime on the models that export_models.py has written."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
import safetensors.numpy

TOLERANCE = 1e-4


def inputs_for(session: Any, batch: int, length: int) -> dict[str, Any]:
    random = numpy.random.default_rng(batch)
    if session.get_inputs()[0].name == "image":
        return {"image": random.standard_normal((batch, 3, 224, 224), numpy.float32)}
    # Each sequence after the first ends in more padding.
    mask = numpy.arange(length) < length - 3 * numpy.arange(batch)[:, None]
    tokens = random.integers(1000, 20000, (batch, length))
    return {"input_ids": tokens, "attention_mask": mask.astype(numpy.int64)}


def run_graft(graft: Path, model: Path, backends: str, inputs: dict[str, Any]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "outputs.safetensors"
        command = [str(graft), "run", str(model), "--backends", backends, "--output", str(output)]
        for name, array in inputs.items():
            numpy.save(Path(folder) / name, array)
            command += ["--input", f"{name}={folder}/{name}.npy"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return safetensors.numpy.load_file(output)


def error_of(actual: Any, expected: Any) -> float:
    if actual.shape != expected.shape:
        return float("inf")
    wanted = expected.astype(numpy.float64)
    return float(numpy.linalg.norm(actual - wanted) / numpy.linalg.norm(wanted))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", type=Path, help="the graft program")
    parser.add_argument("folder", type=Path, help="the models")
    parser.add_argument("--only", default="", help="a regular expression for the files' names")
    parser.add_argument("--backends", nargs="+", default=["native", "opencl"])
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 3])
    options = parser.parse_args()

    agreed = []
    for model in sorted(options.folder.glob("*.onnx")):
        if not re.search(options.only, model.name):
            continue
        session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        for batch in options.batches:
            inputs = inputs_for(session, batch, length=9 + 7 * batch)
            names = [port.name for port in session.get_outputs()]
            expected = dict(zip(names, session.run(None, inputs), strict=True))
            for backends in options.backends:
                outputs = run_graft(options.graft, model, backends, inputs)
                for name in names:
                    error = error_of(outputs[name], expected[name])
                    agreed.append(error <= TOLERANCE)
                    verdict = "agrees" if agreed[-1] else "DIFFERS"
                    title = f"{model.name:30} batch {batch}  {backends:8}"
                    print(f"{title} {error:.1e}  {verdict}", flush=True)
    print(f"{sum(agreed)} of {len(agreed)} agree to {TOLERANCE:.0e} by norm")
    return 0 if agreed and all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
