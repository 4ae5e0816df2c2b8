/* Which operations, variants and cases the user's patterns, keys and tensors select. */
#ifndef HARNESS_RUN_FILTER_H
#define HARNESS_RUN_FILTER_H

#include "harness/run/job.h"

typedef struct {
    kp_strings ops, variants, cases; /* patterns; one may hold several, apart by commas */
    kp_strings sets;                 /* KEY=VALUE[,VALUE...] */
    const char *suite;               /* null for the back end's own */
    int64_t shard, shards;           /* from 1; both 0 for all */
} kp_selection;

/* One pattern an item. The caller frees them. */
kp_strings kp_split_patterns(const kp_strings *patterns);
/* With no patterns, everything matches. */
bool kp_matches(const kp_strings *patterns, const char *name);

/* Whether the operation is matched, and has every parameter and tensor that is named. */
bool kp_selects_op(const kp_selection *selection, const kp_names *names, const kp_op *op);

/* Refuses a pattern, key, tensor or knob that nothing selected has, with the nearest name. */
bool kp_check_selection(const kp_catalog *catalog, const kp_selection *selection,
                        const kp_names *names, kp_error *error);

#endif
