#!/usr/bin/env bash
# The lattice's variants on the emulator: verdicts, weakly checked levels, and random parameters.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/hashgrid/draw.sh
. "$SOURCE/tests/hashgrid/draw.sh"

check --op 'permuto_*' --case small
row sorted '.verdict == "pass"'
row naive '.verdict == (if .params.dtype == "f32" then "pass" else "known_defect" end)'

# Honest fp32 is several percent off at scale 2^19. It passes, and the row says how blunt that is.
check --op permuto_forward --case fine
row sorted '.verdict == "pass" and .error.weak == (.params.base_scale > 1e6)'
row sorted '.params.base_scale != 524288 or (.error.rel_l2 > 0.01 and .error.sharpness > 0.01)'

# The rearranged copies change where a value is read from, and not one bit of the sum.
for variant in sorted blocked stars; do
    exits 0 kernproof eval permuto_forward --backend emu --variant $variant --set n=2051 --set levels=3 \
        --set log2_size=12 --set base_scale=2 --set growth=16 --set dtype=f16 --out encoded=$variant.npy
    cmp sorted.npy $variant.npy
done

refused "levels times dims must be at most 384" check --backend emu --op permuto_forward \
    --case many_levels --set dims=13
refused "scale passes 2^24" check --backend emu --op permuto_forward --case many_levels --set growth=2

for seed in $(seq "${DRAWS:-30}"); do
    draw 'dims 1 2 3 3 4 5 6 7 8 10' 'levels 1 2 3' 'log2_size 0 3 7 10' 'growth 1 1.26 2' \
        'base_scale 0.5 16 16 300 5e4 2^22' "shift_seed $seed"
    check --op 'permuto_*' --case tiny --seed "$seed" "${options[@]}"
    row sorted '.verdict == "pass"'
    row plain '.verdict == "pass"'
done
