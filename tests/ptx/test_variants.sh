#!/usr/bin/env bash
# Every built-in variant passes its smoke cases as nvcc built it, with no hazard.
# shellcheck source=tests/ptx/support.sh
. "$(dirname "$0")/support.sh"
needs_built_in_ptx

exits 0 kernproof run --backend ptx --timeout 600
holds '[.results[] | select(.verdict == "skip" and (.reason | test("ptx"; "i")))] == []'
holds '.results | group_by([.op, .variant]) | all(any(.verdict != "skip" or (.reason | contains("needs sm_"))))'
