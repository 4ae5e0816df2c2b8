#include "harness/costs/counts.h"

#include <math.h>

/* An H200's multiprocessor issues four instructions a cycle, serves one pass over its banks, and
 * gets 20 bytes of DRAM. A global request also takes one of few places in flight. fp64 lies between
 * its rate there and that of a consumer card. */
const kp_count_kind kp_count_kinds[KP_COUNT_KINDS] = {
    [KP_READ_REQUESTS] = {"read_requests", "global load requests", 4},
    [KP_READ_SECTORS] = {"read_sectors", "sectors read", 1.5},
    [KP_FEWEST_READ_SECTORS] = {"fewest_read_sectors", "fewest sectors to read", 0},
    [KP_WRITE_REQUESTS] = {"write_requests", "global store requests", 4},
    [KP_WRITTEN_SECTORS] = {"written_sectors", "sectors written", 1.5},
    [KP_FEWEST_WRITTEN_SECTORS] = {"fewest_written_sectors", "fewest sectors to write", 0},
    [KP_SHARED_REQUESTS] = {"shared_requests", "shared-memory requests", 1},
    [KP_BANK_CONFLICTS] = {"bank_conflicts", "bank conflicts", 1},
    [KP_LOCAL_REQUESTS] = {"local_requests", "local-memory requests", 4},
    [KP_ATOMICS] = {"atomics", "global atomics", 1},
    [KP_SCATTERED_ATOMIC_SECTORS] = {"scattered_atomic_sectors", "extra sectors of atomics", 1.5},
    [KP_SHARED_ATOMICS] = {"shared_atomics", "shared-memory atomics", 0.5},
    [KP_ATOMIC_BANK_CONFLICTS] = {"atomic_bank_conflicts", "bank conflicts of atomics", 1},
    [KP_CONSTANT_REPLAYS] = {"constant_replays", "replays of constant loads", 1},
    [KP_INSTRUCTIONS] = {"instructions", "warp instructions", 0.25},
    [KP_FP64_INSTRUCTIONS] = {"fp64_instructions", "fp64 instructions", 4},
    [KP_SPECIAL_INSTRUCTIONS] = {"special_instructions", "special-function instructions", 2},
};

double kp_count_of(const cJSON *counts, kp_count count)
{
    const double value = kp_json_number(counts, kp_count_kinds[count].key);
    return isfinite(value) && value > 0 ? value : 0;
}

double kp_cycles_of(const cJSON *counts)
{
    double cycles = 0;
    for (kp_count count = 0; count < KP_COUNT_KINDS; count++)
        cycles += kp_count_kinds[count].cycles * kp_count_of(counts, count);
    return cycles;
}
