/* Joins the shards of a run, or any runs from one GPU model, into one results file. */
#ifndef HARNESS_RESULTS_MERGE_H
#define HARNESS_RESULTS_MERGE_H

#include "harness/results/results.h"

/* Refuses an interrupted run, another device, and a shard that is missing, doubled or from another
 * run. Where other files share a row the later one wins, unless it skipped the row; *replaced
 * counts those. `names` are for messages. `merged` is safe to free after a failure. */
bool kp_merge(kp_results *merged, size_t *replaced, const kp_results *parts,
              const kp_strings *names, kp_error *error);

#endif
