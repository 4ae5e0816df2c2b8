#!/usr/bin/env bash
# The race in examples/race is found, by the command that its first lines give.
# shellcheck source=tests/ptx/support.sh
. "$(dirname "$0")/support.sh"

kernproof list softmax >/dev/null 2>&1 || skip "softmax is not built"
example=$SOURCE/examples/race/softmax.cu
line_of() { grep -nF "$1" "$example" | cut -d: -f1; }

exits 1 kernproof check --plugin "$example" --op softmax --variant mine
has stdout "race in shared memory"
has stdout "softmax.cu:$(line_of 'fmaxf(top, partial[i])')"
has stdout "softmax.cu:$(line_of '/ 32] = sum')"
has stdout "check --backend ptx"
exits 0 kernproof check --plugin "$example" --op softmax --variant mine --plugin-flags -DMENDED
