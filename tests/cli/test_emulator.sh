#!/usr/bin/env bash
# What only the emulator can tell.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

exits 1 kernproof check --backend emu --plugin "$PLUGINS/lanes.so" --op lanes --set what=mirror
row early_exit '.verdict == "pass"'
fails two_barriers "different barriers"
fails absent_lane "not reached by every lane in its mask"
fails misaligned "misaligned vector access"
row a_shared_unset '.verdict == "fail" and .failure.got == "4294967295"'
row right '.verdict == "pass"'
