#!/usr/bin/env bash
# The hash grid's variants on the emulator: known defects, a user's table, and random parameters.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"
# shellcheck source=tests/hashgrid/draw.sh
. "$SOURCE/tests/hashgrid/draw.sh"

# evaluate OP VARIANT ARGUMENTS...
evaluate() { exits 0 kernproof eval "$1" --backend emu --variant "${@:2}"; }
# element FILE INDEX
element() { npy_text "$1" | sed 's/.*) //' | cut -d ' ' -f "$(($2 + 1))"; }

# A flat parameter vector in which each value is its own index shows which entry was read. The two
# points are the vertices (1, 2, 3) and (1, 2, 4) of a level of resolution 65536.
perl -e 'print join "\n", 0 .. 2**16 - 1' >indices
mapfile -t indices <indices
npy table.npy '<f4' '65536,' "${indices[@]}"
# shellcheck disable=SC2046
npy positions.npy '<f4' '2, 3' $(perl -e 'print join " ", map { $_ / 65535 } 1, 2, 3, 1, 2, 4')
wrapped=(--set levels=1 --set features=1 --set log2_size=16 --set base_resolution=65536
    --set interpolation=nearest --in table=table.npy --in positions=positions.npy --out encoded=y.npy)
evaluate hashgrid_forward paired "${wrapped[@]}"
npy_is y.npy '<f4 (1, 2) 62940 44343'
evaluate hashgrid_forward naive "${wrapped[@]}"
npy_is y.npy '<f4 (1, 2) 1 1'

# A sum of 4096 ones stops at 2048 in f16.
mapfile -t zeros < <(yes 0 | head -n 8192)
npy positions.npy '<f4' '4096, 2' "${zeros[@]}"
npy gradient.npy '<f4' '2, 4096' "${zeros[@]/0/4}"
crowded=(--set dims=2 --set levels=1 --set base_resolution=2 --set dtype=f16
    --in positions=positions.npy --in grad_encoded=gradient.npy --out grad_table=sums.npy)
evaluate hashgrid_backward paired "${crowded[@]}"
[ "$(element sums.npy 0)" = $((0x6C00)) ] || fail "the tuned sum is not 4096"
evaluate hashgrid_backward naive "${crowded[@]}"
[ "$(element sums.npy 0)" = $((0x6800)) ] || fail "the port's sum is not 2048"

refused "features must be 1, 2, 4 or 8" check --backend emu --op hashgrid_forward --set features=3
refused "features must be 1, 2, 4 or 8" run --backend emu --op hashgrid_forward --set features=3 \
    --set dims=2 --in positions=positions.npy
refused "the table would pass 2^32 values" run --backend emu --op hashgrid_forward --case nerf --set grid=dense
refused "resolution passes 2^31" run --backend emu --op hashgrid_forward --case nerf --set growth=4

# A defect excuses nothing where it does not apply.
check --op 'hashgrid_*' --case small
row paired '.verdict == "pass"'
row naive '(.verdict == "pass") == (.params.dtype == "f32" or .op == "hashgrid_backward_input")'

for seed in $(seq "${DRAWS:-20}"); do
    draw 'dims 2 3 4' 'levels 1 2 3' 'log2_size 0 3 7 10' 'base_resolution 1 2 3 5' 'growth 1 1.26 1.5' \
        'grid hash hash dense tiled' 'hash coherent_prime prime reversed_prime base_convert rng' \
        'interpolation linear smoothstep nearest'
    check --op 'hashgrid_*' --case tiny --seed "$seed" "${options[@]}"
    row paired '.verdict == "pass"'
    row plain '.verdict == "pass"'
done

# `binned` takes few of those, so it has draws of its own.
for seed in $(seq "${DRAWS:-8}"); do
    draw 'levels 1 2 5' 'log2_size 7 9 12' 'base_resolution 1 3 6' 'growth 1 1.26 1.9' 'interpolation linear smoothstep'
    check --op hashgrid_forward,hashgrid_backward --variant binned --case tiny --seed "$seed" \
        "${options[@]/features=*/features=2}"
    row binned '.verdict == "pass"'
done

# A tiled level whose stride wraps, and a level that the cache holds only part of.
check --op 'hashgrid_*' --case past_2_32 --set grid=tiled --set base_resolution=8 --set growth=90.51
check --op hashgrid_backward --variant paired --case tiny --set n=12000 --set dims=4 --set levels=1 \
    --set log2_size=13 --set base_resolution=16 --set features=8
