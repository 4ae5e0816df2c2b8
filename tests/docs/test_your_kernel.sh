#!/usr/bin/env bash
# Runs the walk-through in docs/your-kernel.md: its CUDA block is the plugin, its commands the test.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

kernproof list sh_forward >/dev/null 2>&1 || skip "the sh family is not built"
block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$SOURCE/docs/your-kernel.md"; }
block cuda >mine.cu

# What the extension would have saved.
npy dirs.npy '<f4' '3, 3' 0.6 0.8 0 0 -0.28 0.96 0.48 0.6 -0.64
exits 0 kernproof eval sh_forward --plugin mine.cu --variant mine --set degree=2 --in dirs=dirs.npy --out values=values.npy

block sh >commands
[ "$(wc -l <commands)" -ge 10 ] || fail "the page has lost its commands"
while read -r command; do
    wanted=0
    [[ $command != *'# exits 1' ]] || wanted=1
    exits $wanted bash -c "$command"
    [[ $command != 'kernproof run --plugin mine.cu'* ]] || has kernproof-out/report.html mine
done <commands
