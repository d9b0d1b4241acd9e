#!/usr/bin/env bash
# The whole conformance suite on a real device. It is skipped where there is none.
set -euo pipefail
graft=$1
if "$graft" plugins | grep "^cuda .*unavailable"; then exit 77; fi
"$graft" check cuda --timeout 120
