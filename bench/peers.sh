# shellcheck shell=bash
# Installs the benchmark's peers outside the tree. Source it after sdk/package/debian.sh.

peers=${GRAFT_BENCH_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/graft-peers}

# What graft-bench needs to build. Debian 12's oneDNN is version 2, which is the weaker peer.
install_cpp_peers() {
  install_missing libadolc-dev libclblast-dev libeigen3-dev libopenblas-pthread-dev \
    ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd
  if [[ ! -f $peers/onednn/include/dnnl.hpp ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "oneDNN 3 comes from conda-forge. Install micromamba, or put an OpenMP build in" \
        "$peers/onednn." >&2
      return 1
    fi
    echo "Installing: oneDNN 3, in $peers/onednn" >&2
    micromamba create --quiet --yes --prefix "$peers/onednn" --channel conda-forge 'onednn=3.*=omp*' >&2
  fi
}

install_python_peers() {
  install_missing python3-dev python3-venv
  if ! "$peers/python/bin/pip" show --quiet torch jax >/dev/null 2>&1; then
    echo "Installing: PyTorch and JAX, in $peers/python" >&2
    python3 -m venv "$peers/python"
    "$peers/python/bin/pip" install --quiet jax numpy torch >&2
  fi
}

# ONNX Runtime, and six pretrained models from the Hugging Face Hub as 2 GB of ONNX files.
install_models() {
  if ! "$peers/python/bin/python" -c 'import onnxruntime, onnxscript, timm, transformers' 2>/dev/null; then
    echo "Installing: ONNX Runtime and the exporters, in $peers/python" >&2
    "$peers/python/bin/pip" install --quiet onnx onnxruntime onnxscript safetensors timm transformers >&2
  fi
  "$peers/python/bin/python" "$(dirname "${BASH_SOURCE[0]}")/python/export_models.py" "$peers/models"
  "$peers/python/bin/python" "$(dirname "${BASH_SOURCE[0]}")/python/export_operators.py" "$peers/models/operators"
}

# shellcheck disable=SC2034  # For the scripts that source this file.
bench_options=(-DGRAFT_BUILD_BENCH=ON "-DGRAFT_ONEDNN_PREFIX=$peers/onednn")
