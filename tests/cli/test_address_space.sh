#!/usr/bin/env bash
# emu runs small cases under the `ulimit -v` that clusters set, however many cores the node has.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
! sanitized || skip "AddressSanitizer reserves terabytes"

ulimit -v 2097152
for threads in 1 256; do
    OMP_NUM_THREADS=$threads OMP_WAIT_POLICY=passive exits 0 kernproof run --backend emu --op 'tokens_*'
    holds '[.results[].verdict] | index("pass") and all(. == "pass" or . == "skip")'
done
exits 3 kernproof run --backend emu --op tokens_encode --case stream --set n=2^32
has stderr "needs"
