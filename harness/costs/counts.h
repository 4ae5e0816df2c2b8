/* What the ptx back end counts, and what each count weighs. docs/costs.md defines them. */
#ifndef HARNESS_COSTS_COUNTS_H
#define HARNESS_COSTS_COUNTS_H

#include "harness/support/json.h"

typedef enum {
    KP_READ_REQUESTS,
    KP_READ_SECTORS,
    KP_FEWEST_READ_SECTORS,
    KP_WRITE_REQUESTS,
    KP_WRITTEN_SECTORS,
    KP_FEWEST_WRITTEN_SECTORS,
    KP_SHARED_REQUESTS,
    KP_BANK_CONFLICTS,
    KP_LOCAL_REQUESTS,
    KP_ATOMICS,
    KP_SCATTERED_ATOMIC_SECTORS,
    KP_SHARED_ATOMICS,
    KP_ATOMIC_BANK_CONFLICTS,
    KP_CONSTANT_REPLAYS,
    KP_INSTRUCTIONS, /* those before it come from memory requests */
    KP_FP64_INSTRUCTIONS,
    KP_SPECIAL_INSTRUCTIONS,
    KP_COUNT_KINDS,
} kp_count;

typedef struct {
    const char *key, *title;
    /* Roughly how long one keeps a multiprocessor busy. It ranks counts, and predicts no time. */
    double cycles;
} kp_count_kind;

extern const kp_count_kind kp_count_kinds[KP_COUNT_KINDS];

/* Of a row's "costs", or of one of its "lines". Zero where it is absent, or is no count. */
double kp_count_of(const cJSON *counts, kp_count count);
/* The sum of the counts, each times its weight. */
double kp_cycles_of(const cJSON *counts);

#endif
