/* Chooses a pick's knobs. A pick serves a range of sizes and every input, while each row was tuned
 * for one of each, and among settings that are level there luck decides. */
#ifndef HARNESS_PICK_KNOBS_H
#define HARNESS_PICK_KNOBS_H

#include "harness/pick/points.h"

/* Of the settings that `winner` tried, the one that is least behind the best, summed over its own
 * point and the `neighbours`, either of which may be null. It is within 5% on some input of its
 * own. Returns the knobs, which belong to the winner's row; or null if that has none. */
const cJSON *kp_steadiest_knobs(const kp_measurement *winner, const kp_point *own,
                                const kp_point *const neighbours[2]);

#endif
