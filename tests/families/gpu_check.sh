#!/usr/bin/env bash
# Every built-in variant on a GPU: the edge cases, then the standard suite.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

needs_gpu
exits 0 kernproof check --backend cuda
exits 0 kernproof run --backend cuda
holds '.results | all(.verdict == "skip" or .time.median_us > 0)'
