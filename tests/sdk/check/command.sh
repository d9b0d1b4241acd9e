#!/bin/bash
# command.sh GRAFT FAULTY_PLUGIN: what `graft check` prints, and its exit statuses.
set -euo pipefail

PATH=$(dirname "$1"):$PATH
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
plugin="./it's mine.so"
cp "$2" "$plugin"

# expect STATUS COMMAND... leaves the command's standard output in $output.
expect() {
  local wanted=$1 status=0
  shift
  output=$("$@" 2>errors) || status=$?
  [[ $status == "$wanted" ]] || fail "$* gave status $status, not $wanted"
}
fail() {
  printf '%s\n%s\n' "$1" "$output"
  cat errors
  exit 1
}
says() { [[ $output == *"$1"* ]] || fail "the output lacks: $1"; }
plant() { printf '[plugin.faulty]\nfault = %s\n' "$1" >"my config.ini"; }
check() { graft check "$plugin" --config "my config.ini" "$@"; }

# What a plugin prints stays out of the JSON.
plant print
expect 0 check --case sigmoid/float32/17 --json
says '"passed":2,"failed":0,"declined":0'
[[ $output == '{'*'}' ]] || fail "the output is more than the JSON"
grep -q chatter errors

# A failure gives the problem, the element, and a command that runs that case alone.
plant inaccurate
expect 1 check --case sigmoid/float32 --seed 5
says 'FAILED sigmoid/float32/1/dense'
says 'problem: x float32 [1], y float32 [1]'
says 'more failed in sigmoid'
fault=$(grep -m1 'fault: *y\[0\] is' <<<"$output")
expect 1 bash -c "$(grep -m1 'rerun:' <<<"$output" | cut -d: -f2-)"
says "$fault"
says '1 case failed'

plant declines_everything
expect 1 check --case relu --json
says '"passed":0,"failed":0'
says '"ok":false'
expect 1 check --case relu/float32/9 --verbose
says 'declined relu/float32/9/dense: not today'

echo 'no library' >text.so
expect 1 graft check text.so
expect 1 graft check no_such_backend
expect 2 graft check
expect 2 graft check reference --timeout 0
