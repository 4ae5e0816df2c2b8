#!/usr/bin/env bash
# The counts of a kernel whose costs are known, and the gate and the advice on each kind of slip.
# shellcheck source=tests/costs/support.sh
. "$(dirname "$0")/support.sh"

plugin=$SOURCE/tests/costs/slips.cu

# 32 warps each move 512 bytes in and out.
check 0 -o all
counts good '.read_requests == 32 and .read_sectors == 512 and .fewest_read_sectors == 512 and
    .write_requests == 32 and .written_sectors == 512 and .fewest_written_sectors == 512 and
    .shared_requests == 97 and .bank_conflicts == 0 and .atomics == 1 and .local_requests == 0 and
    .fp64_instructions == 0 and .special_instructions == 0 and .instructions > 32 * 30 and
    .registers > 8 and .spill_bytes == 0 and .shared_bytes == 8320 and .occupancy == 1'
counts strided '.read_sectors == 1024 and .fewest_read_sectors == 512 and .written_sectors == 1024'
counts scalar '.read_requests == 128 and .read_sectors == 2048 and .fewest_read_sectors == 512'
counts conflict '.bank_conflicts == 32 * 31'
counts wide '.shared_requests == 98 and .bank_conflicts == 0'
counts wide_apart '.shared_requests == 98 and .bank_conflicts == 4'
counts double '.fp64_instructions == 32 * 3'
counts atomic '.atomics == 1024'
counts spill '.registers == 32 and .spill_bytes > 0'

for advice in "$(at load) reads 32 sectors a request where 16 would do" \
    "$(at scalar) reads 16 sectors a request where 4 would do" \
    "$(at conflict) has bank conflicts: 31 a request" "$(at double) makes 96 fp64 instructions" \
    "$(at atomic) makes 1024 global atomics" "the kernel at $(at spill) spills" "no line wastes much"; do
    has stdout "$advice"
    has all/report.html "$advice"
done

becomes 1 good strided "sectors read: 512, now 1024, most at $(at load)"
has stdout "1 regression in 1 row: 1 costlier"
becomes 1 good scalar "sectors read: 512, now 2048, most at $(at scalar)"
becomes 1 good conflict "bank conflicts: 0, now 992, most at $(at conflict)"
becomes 1 good double "fp64 instructions: 0, now 96, most at $(at double)"
becomes 1 good atomic "global atomics: 1, now 1024, most at $(at atomic)"
becomes 1 good local "local-memory requests: 0, now"
becomes 1 roomy spill "bytes spilled: 0, now"
has stdout "in the kernel at $(at spill)"
becomes 1 good roomy "occupancy: 100%, now 50%"
becomes 0 good small_blocks "1 unchanged"
becomes 0 strided good "1 cheaper"
becomes 0 good strided "costlier (accepted)" --accept twice/mine

# The same build counts the same, whatever else runs. A limit for ptxas is not lost on the way.
check 0 --variant 'conflict,roomy' --baseline all/results.json
has stdout "2 unchanged"
jq -es '[.[].results[] | select(.variant == "conflict") | .costs] | .[0] == .[1]' \
    all/results.json kernproof-out/results.json >/dev/null || fail "the counts differ from run to run"
sed 's/__launch_bounds__(BLOCK, Blocks)//' "$plugin" >unbounded.cu
plugin=unbounded.cu check 0 --variant roomy --plugin-flags "-I'$SOURCE/tests/costs' -maxrregcount=32"
row roomy '.costs | .registers == 32 and .spill_bytes > 0'
