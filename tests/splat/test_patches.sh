#!/usr/bin/env bash
# The paths of patches that the operation's own cases are too small to reach. The emulator has three
# multiprocessors, so it bins in two chunks, and has nine blocks to give to crowded regions.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

# passes KEY=VALUE|--OPTION=VALUE...
passes() {
    local word options=()
    for word; do
        [[ $word == --* ]] && options+=("$word") || options+=(--set "$word")
    done
    exits 0 kernproof check --backend emu --op 'splat_*' --variant patches --case odd_image "${options[@]}"
    row patches '.verdict == "pass"'
}

# One crowded region among others: it is split, each part has several batches, and a chunk takes
# several rounds.
passes n=7000 width=70 height=40 sigma_min=0.2 sigma_max=0.5 centres=cluster
# Regions that are split for each group of channels, and wholly inside the image.
passes n=700 width=64 height=32 sigma_max=2 channels=3,5 dtype=f16 dmax=0.1
# More regions than a binning block has threads.
passes n=200 width=17000 height=1 sigma_max=200
# More pairs than a chunk has room for, so cells of several regions; and boxes that a warp shares.
passes n=540 width=1300 height=2 sigma_min=40 sigma_max=400

# Going backward, a colour is divided by its first channel, where that is fit to divide by.
npy colors.npy '<f4' '7, 3' 0 1 -1 0 0 0 1e-30 2 1 1e-38 0 1e-38 -3 1e-20 0 1e32 1 1e32 1 1 1
passes --in=colors=colors.npy

# The workspace is at most what the variant's header states.
workspace_within() {
    passes n=3000 width=256 height=64 sigma_max=1 "channels=$1"
    row patches ".workspace_bytes <= 3000 * (if .op == \"splat_forward\" then $2 else $3 end) + $4"
}
workspace_within 3 64 96 $((64 << 10))
workspace_within 6 96 160 $((128 << 10))
