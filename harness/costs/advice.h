/* A row's costliest lines of source, in words. */
#ifndef HARNESS_COSTS_ADVICE_H
#define HARNESS_COSTS_ADVICE_H

#include "harness/support/json.h"

/* Adds up to three sentences on the lines that waste most, such as "mine.cu:42 reads 32 sectors a
 * request where 4 would do", or else one on the line that costs most; and one on each kernel that
 * spills. */
void kp_advise(const cJSON *costs, kp_strings *sentences);

#endif
