"""Writes fixtures/ with NumPy and the safetensors package. Needs numpy, safetensors and torch."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

FOLDER = Path(__file__).parent / "fixtures"
DTYPES = ["bool", "float16", "float32", "float64"] + [
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
]


def main() -> None:
    counting = np.arange(24).reshape(2, 3, 4)
    arrays = {name: (counting % 2 if name == "bool" else counting).astype(name) for name in DTYPES}
    for name, array in arrays.items():
        np.save(FOLDER / f"{name}.npy", array)
    np.save(FOLDER / "scalar.npy", np.float32(7))
    np.save(FOLDER / "empty.npy", np.zeros(0, np.float32))

    np.save(FOLDER / "fortran.npy", np.asfortranarray(arrays["float32"]))
    np.save(FOLDER / "big_endian.npy", counting.astype(">f4"))
    for version in (2, 3):
        with (FOLDER / f"version_{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, arrays["float32"], version=(version, 0))

    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    tensors["bfloat16"] = tensors["float32"].bfloat16()
    tensors["scalar"] = torch.tensor(7.0)
    tensors["empty"] = torch.zeros(0)
    save_file(tensors, FOLDER / "all.safetensors", {"note": 'a "naïve"\nline'})


if __name__ == "__main__":
    main()
