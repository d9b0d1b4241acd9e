#!/usr/bin/env bash
# With no device, a plugin loads and is unavailable: skipped if it is optional, else an error.
set -euo pipefail
graft=$1 plugin=$2 reason=$3

"$graft" plugins | grep "^$plugin .*unavailable"
"$graft" config --backends "$plugin?, native" | grep "$reason"
if output=$("$graft" check "$plugin" 2>&1); then
  echo "A check with no device passed." >&2
  exit 1
fi
grep "$reason" <<<"$output"
