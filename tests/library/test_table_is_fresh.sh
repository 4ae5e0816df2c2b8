#!/usr/bin/env bash
# The library's table is what `pick` makes of the recorded runs.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
[ -e "$SOURCE/results/h100.json" ] || skip "no run is recorded"

KERNPROOF=$BUILD/kernproof exits 0 "$SOURCE/scripts/picks" --check
