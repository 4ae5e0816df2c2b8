#!/usr/bin/env bash
# The utility kernels on seeded random shapes, and the parameters that they refuse.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

RANDOM=7
# passes OP SETTING...: every variant passes, in every dtype of the operation's smoke case.
passes() {
    local settings=("${@:2}")
    PATH=/nonexistent exits 0 "$BUILD/kernproof" run --backend emu --op "$1" --seed $RANDOM "${settings[@]/#/--set=}"
    holds '.results | length > 1 and all(.verdict == "pass" or (.verdict == "skip" and .variant == "lattice"))'
}

for _ in 1 2 3 4 5 6; do
    n=$((1 + RANDOM % 400)) width=$(((1 + RANDOM % 9) << RANDOM % 4))
    passes shuffle n=$n width=$width seed=$((RANDOM * RANDOM))
    passes shuffle n=$RANDOM width=$((1 + RANDOM % 4)) seed=$RANDOM dtype=f16
    passes rollover n=$n width=$width share=0.$RANDOM
    passes trim n=$n width=$width dims=$((1 + RANDOM % width))
    passes extract_dimension n=$n fan_in=$width dim=$((RANDOM % width)) fan_out=$((1 + RANDOM % 8))
    passes random_uniform n=$RANDOM seed=$((RANDOM * RANDOM)) first=$((RANDOM * RANDOM))
done

refused "bits must be 30 or 63" run --backend emu --op morton_encode --set bits=32
refused "dims must not exceed width" run --backend emu --op trim --set dims=17
refused "dim must be less than fan_in" run --backend emu --op extract_dimension --set dim=4
