#!/usr/bin/env bash
# Hides every OpenCL platform.
set -euo pipefail
OCL_ICD_VENDORS=$(mktemp -d)
export OCL_ICD_VENDORS
unset OCL_ICD_FILENAMES
trap 'rmdir "$OCL_ICD_VENDORS"' EXIT
bash "$(dirname "$0")/../kernel_source/unavailable.sh" "$1" opencl "there is no OpenCL platform"
