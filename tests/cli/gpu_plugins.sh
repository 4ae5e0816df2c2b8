#!/usr/bin/env bash
# Plain CUDA as a plugin, and what a timed row holds.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
needs_gpu

exits 0 kernproof run --plugin "$SOURCE/tests/cli/plugins/plain.cu" --plugin-flags "-I'$SOURCE' --use_fast_math" --op rowsum
row cub '.verdict == "pass" and .time.held and .time.kernels[0].name == "block_per_row" and .time.kernels[0].registers > 0'
row cub '(.time.rounds_us | length) == 5 and .time.low_us <= .time.median_us and .time.limit == "bandwidth"'
row reads_back '.verdict == "pass" and (.time.held | not)'
row undeclared '.verdict == "pass" and (.time.held | not)'
holds '.environment | .limits.read_gb_s > 0 and (.notes | any(contains("gaps on the host")))'

# The blocking kernel lets go by itself, and the run says so.
CUDA_LAUNCH_BLOCKING=1 exits 0 kernproof run --op tokens_encode --variant vector --case small --cache warm
row vector '.cache == "warm" and (.time.held | not) and .time.fits_l2 and .time.share == null'
has stdout "gaps on the host"

exits 0 kernproof run --op tokens_encode --case small --profile
row vector '.verdict == "pass" and .time == null'
