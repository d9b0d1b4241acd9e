#!/usr/bin/env bash
# Runs the test program as three processes.
set -euo pipefail

launch() {
  timeout 60 mpirun --allow-run-as-root --oversubscribe -n 3 "$program" "$@"
}
program=$1

launch
launch '[launched]'
launch '[early_end]'

status=0
launch '[failure]' >/dev/null 2>&1 || status=$?
if ((status != 7)); then
  echo "One process failed with 7, and mpirun ended with $status" >&2
  exit 1
fi
