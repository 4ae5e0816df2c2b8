#!/usr/bin/env bash
# Which back end `auto` takes, and what emu says of itself.
# shellcheck source=tests/ptx/support.sh
. "$(dirname "$0")/support.sh"

export CUDA_VISIBLE_DEVICES=

count 1 -o found
has stderr "back end: ptx"
has stdout "1 row on ptx"
has stdout "race in global memory"
has stdout "(1 for a race or another hazard)"
has found/report.html "1 of 1 row failed, 1 for a race"

CUDACXX=/nonexistent count 0 -o missed
has stderr "back end: emu"
has stdout "emu cannot see a missing atomic"
CUDACXX=/nonexistent count 3 --backend ptx
has stderr "needs /nonexistent"

count 0 --baseline missed/results.json
has stderr "back end: emu, on the CPU, since the baseline"

# 2 x 6145 x 4 bytes are more than ptxas allows.
count 0 --backend emu --plugin-flags -DWORDS=6144
count 2 --backend emu --plugin-flags -DWORDS=6145
has stderr "declares 49160 bytes of __shared__ memory"
count 1 --plugin-flags -DWORDS=6145
fails unguarded "declares 49160 bytes"

# The flags of a GPU's build serve, and wgmma needs none.
count 1 --plugin-flags '-gencode arch=compute_80,code=sm_80'
fails unguarded "race in global memory"
count 2 --plugin-flags -DWGMMA
has stderr "it uses wgmma.fence.sync.aligned at counter.cu:"
count 0 --plugin-flags -DMANAGED

# A plugin that is already built has no stand-in for the runtime.
exits 0 kernproof check --plugin "$PLUGINS/lanes.so" --op lanes --variant right
has stderr "back end: emu"
refused "ptx needs its .cu source" check --backend ptx --plugin "$PLUGINS/lanes.so" --op lanes
