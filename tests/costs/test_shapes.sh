#!/usr/bin/env bash
# The gate on edits to the grid, to atomics and to constants.
# shellcheck source=tests/costs/support.sh
. "$(dirname "$0")/support.sh"

plugin=$SOURCE/tests/costs/shapes.cu
check 0 -o all
has stdout "scatters its atomics over 3584 more sectors than would do"
has stdout "$(at constant) makes 3968 replays of constant loads"
counts good '.scattered_atomic_sectors == 0 and .atomic_bank_conflicts == 0 and .constant_replays == 0 and
    (.kernels[0] | .warps == 128 and .working_warps == 128 and .idle_instructions == 0)'
counts persistent '.kernels[0] | .warps == 8448 and .working_warps == 128'
counts scattered '.read_sectors < 1024 and .written_sectors == 512'
counts conflict '.bank_conflicts == 0'

becomes 1 good scattered "extra sectors of atomics: 0, now 3584, most at $(at global)"
becomes 1 good conflict "bank conflicts of atomics: 0, now 7936, most at $(at shared)"
becomes 1 good divergent "replays of constant loads: 0, now 3968, most at $(at constant)"
becomes 1 good many_launches "launches: 1, now 8"
becomes 1 good one_block "warps that share the work: 128, now 4"
becomes 1 good busy "warp instructions:"
becomes 1 good block_a_value "warp instructions:"
for harmless in long_index few_blocks persistent two_launches; do
    becomes 0 good $harmless "1 unchanged"
    becomes 0 $harmless good "1 unchanged"
done
becomes 1 persistent divergent "replays of constant loads"

# A saving is shown beside a cost.
becomes 1 atomic divergent "but cheaper in global atomics: 8192, now 4224"

# A baseline is not judged on counts that it lacks.
jq 'del(.results[].costs | .scattered_atomic_sectors, .atomic_bank_conflicts, .constant_replays,
    (.kernels[] | .warps, .working_warps, .idle_instructions))' good.json >older.json
for name in scattered conflict divergent one_block; do
    exits 0 kernproof compare older.json $name.json
    has stdout "1 unchanged"
done
