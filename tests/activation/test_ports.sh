#!/usr/bin/env bash
# Right up to where a defect is declared, the port passes: no ordinary input fails it unexcused.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

while read -r op fn tensor low high; do
    mapfile -t values < <(perl -e 'print $ARGV[0] + ($ARGV[1] - $ARGV[0]) * $_ / 8000, "\n" for 1..7999' -- "$low" "$high")
    npy in.npy '<f4' "${#values[@]}," "${values[@]}"
    PATH=/nonexistent exits 0 "$BUILD/kernproof" run --backend emu --op "$op" --set "fn=$fn" --in "$tensor=in.npy"
    holds '[.results[] | select((.params.dtype // "f32") == "f32")] | length == 2 and all(.verdict == "pass")'
done <<'TABLE'
activation_forward softplus x -0.1 8.87
activation_forward squareplus x -0.15 2
activation_forward squareplus x 1e17 1.8e18
activation_backward softplus x -12 8.87
activation_backward squareplus x -0.15 2
activation_backward sigmoid x -8 1
activation_backward tanh x -1 1
activation_backward_output softplus y 0.04 1
curve logit x -0.1 0.4
curve quartic_cdf x -1 5
curve quartic_cdf x -20 -3.4
TABLE
