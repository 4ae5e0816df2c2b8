#!/usr/bin/env bash
# The figures in the README and the manual are those of the recorded runs.
# shellcheck source=tests/report/support.sh
. "$(dirname "$0")/support.sh"

[ -n "$(find "$SOURCE/results" -name '*.json' ! -name '*.schema.json')" ] ||
    skip "results/ holds no run"
exits 0 env KERNPROOF="$BUILD/kernproof" "$SOURCE/scripts/figures" --check
