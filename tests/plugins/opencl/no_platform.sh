#!/usr/bin/env bash
# With no OpenCL platform, the plugin loads and is unavailable: skipped if optional, else an error.
set -euo pipefail
graft=$1
OCL_ICD_VENDORS=$(mktemp -d)
export OCL_ICD_VENDORS
unset OCL_ICD_FILENAMES
trap 'rmdir "$OCL_ICD_VENDORS"' EXIT
reason="there is no OpenCL platform"

"$graft" plugins | grep "opencl .*unavailable"
"$graft" config --backends 'opencl?, native' | grep "$reason"
if output=$("$graft" check opencl 2>&1); then
  echo "A check with no platform passed." >&2
  exit 1
fi
grep "$reason" <<<"$output"
