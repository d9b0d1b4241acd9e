#!/bin/bash
# exports.sh PLUGIN...: each exports the entry point alone, and links none of Graft's libraries.
set -euo pipefail

test $# -gt 0
for plugin in "$@"; do
  symbols=$(nm --dynamic --defined-only --format=just-symbols "$plugin")
  libraries=$(readelf --dynamic "$plugin" | grep NEEDED || true)
  if [[ $symbols != graft_plugin_entry || $libraries == *libgraft* ]]; then
    printf '%s exports\n%s\nand links\n%s\n' "$plugin" "$symbols" "$libraries"
    exit 1
  fi
done
