/* Whether one row's "costs" are markedly above another's, and at which line of source. */
#ifndef HARNESS_COSTS_GROWTH_H
#define HARNESS_COSTS_GROWTH_H

#include "harness/support/json.h"

/* Null, or a phrase for each cost that grew, the weightiest first, which the caller frees:
 * "sectors read: 128, now 1024, most at mine.cu:42". */
char *kp_grown_costs(const cJSON *before, const cJSON *after);
/* The same for those that fell. */
char *kp_fallen_costs(const cJSON *before, const cJSON *after);

#endif
