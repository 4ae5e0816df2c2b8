#!/usr/bin/env bash
# A kernel with the wrong phase is caught, under either convention: on the GPU too, if there is one.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

for backend in emu auto; do
    exits 1 kernproof check --backend $backend --plugin "$PLUGINS/sh_phase.so" --op sh_forward --variant '*_phase' \
        --case small --set n=100 --set degree=2 --set layout=aos --set dtype=f32 --set jacobian=0 --set phase=cs,none
    holds '.results | length == 4'
    row right_phase '.verdict == "pass"'
    fails wrong_phase "200 of 400 elements of values are wrong"
done
