#!/usr/bin/env bash
# The interpreter gives a GPU's bits: for each opcode, and for each built-in variant that is
# deterministic and has no approximate instruction.
# shellcheck source=tests/ptx/support.sh
. "$(dirname "$0")/support.sh"
needs_gpu
needs_built_in_ptx
[ "$(jq .environment.sm kernproof-out/results.json)" = 90 ] || skip "ptx computes as an sm_90 does"

exits 0 ptx_record_opcodes "$SOURCE/tests/ptx/opcodes.txt"
lacks stderr "differ"

exits 0 kernproof run --backend ptx --timeout 600 -o ptx
exits 0 kernproof run --backend cuda --suite smoke --profile -o cuda
jq -s '[.[0].results[] | select(.digest)] as $ptx | [.[1].results[] as $gpu | $ptx[]
        | select([.op, .variant, .case, .params] == ($gpu | [.op, .variant, .case, .params]))
        | {op, variant, params, equal: (.digest == $gpu.digest)}]' {ptx,cuda}/results.json >pairs
jq -c '.[] | select(.equal | not)' pairs >stdout
holds 'length > 0 and all(.equal)' pairs
