/* The costliest lines of each plugin's variants, from a run on ptx. */
#ifndef HARNESS_SUMMARY_ADVICE_H
#define HARNESS_SUMMARY_ADVICE_H

#include "harness/results/results.h"

typedef struct {
    const kp_row *row; /* the variant's costliest, which the sentences describe */
    kp_strings sentences;
} kp_advice;

typedef struct {
    kp_advice *items;
    size_t count;
} kp_advice_list;

kp_advice_list kp_advice_for(const kp_results *results);
void kp_advice_free(kp_advice_list *list);

#endif
