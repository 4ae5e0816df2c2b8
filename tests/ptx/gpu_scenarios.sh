#!/usr/bin/env bash
# A GPU agrees that the right scenarios are right; and `check` there adds what ptx finds.
# shellcheck source=tests/ptx/support.sh
. "$(dirname "$0")/support.sh"
needs_gpu

count 0 --no-hazards
count 1
has stderr "back end: cuda"
fails unguarded "race in global memory"
has stdout "check --backend ptx"

[ "$(jq .environment.sm kernproof-out/results.json)" = 90 ] || skip "the scenarios need sm_90"
scenarios 0 hazards.cu --backend cuda --variant '*_right' --no-hazards
scenarios 0 features.cu --backend cuda --no-hazards --plugin-flags -lcublas \
    --variant "$(sed -nE '/lacks_/!s/^SCENARIO\((\w+),.*/\1/p' "$SOURCE/tests/ptx/features.cu" | paste -sd,)"
