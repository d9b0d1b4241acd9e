#!/usr/bin/env bash
# With CUDA's real libraries and no device, the plugin loads and is unavailable: skipped if it is
# optional, else an error.
set -euo pipefail
graft=$1
export CUDA_VISIBLE_DEVICES=
reason="NVIDIA.*driver"

"$graft" plugins | grep "^cuda .*unavailable"
"$graft" config --backends 'cuda?, native' | grep "$reason"
if output=$("$graft" check cuda 2>&1); then
  echo "A check with no device passed." >&2
  exit 1
fi
grep "$reason" <<<"$output"
