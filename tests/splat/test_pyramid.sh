#!/usr/bin/env bash
# pyramid where its coarse levels are hardest pressed, on the emulator.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

# passes OP KEY=VALUE|--OPTION=VALUE...
passes() {
    local word options=()
    for word in "${@:2}"; do
        [[ $word == --* ]] && options+=("$word") || options+=(--set "$word")
    done
    exits 0 kernproof check --backend emu --op "$1" --variant pyramid --case odd_image "${options[@]}"
    row pyramid '.verdict == "pass"'
}

# Lone Gaussians that are just broad enough for each level: nothing hides an error in their tails.
passes 'splat_*' n=1 width=100 sigma_min=4.21 sigma_max=4.21 rho_max=0 centres=pixels,outside
passes 'splat_*' n=1 width=150 sigma_min=8.41 sigma_max=8.41 rho_max=0 centres=pixels,outside
passes 'splat_*' n=3 width=150 sigma_min=6 sigma_max=16 rho_max=0.9
# A window that holds some Gaussians, and cuts others.
passes 'splat_*' n=6 width=190 height=170 sigma_min=4.5 sigma_max=8 rho_max=0.3 dmax=0.6,1.2
# All levels, in groups of channels, on split regions.
passes 'splat_*' n=200 width=40 height=20 sigma_min=3 sigma_max=20 channels=5 dtype=f16
# More pairs than a chunk has room for, so that a cell holds regions of several levels.
# shellcheck disable=SC2046
npy sigmas.npy '<f4' '32, 3' $(printf '1 0.02 0 %.0s' {1..30}) 0.01 0.7 0 0.01 1.5 0
passes 'splat_*' width=2700 height=16 channels=1 --in=sigmas=sigmas.npy

# A gradient in one pixel, on which the centres lie: coarse second moments cancel to noise.
mapfile -t gradient < <(for i in {0..1088}; do echo $((i == 11 * 33 + 11)); done)
npy gradient.npy '<f4' '33, 33, 1' "${gradient[@]}"
passes splat_backward n=40 sigma_min=4 sigma_max=16 rho_max=0,0.8 centres=point,pixels \
    --in=grad_image=gradient.npy

# The workspace is that of patches and the levels' floats, with the regions that the levels add.
exits 0 kernproof check --backend emu --op splat_forward --variant patches,pyramid --case odd_image \
    --set width=256 --set height=128
holds '[.results[].workspace_bytes] | max - min | . > 256 * 128 * 12 and . < 256 * 128 * 12 * 1.6'
