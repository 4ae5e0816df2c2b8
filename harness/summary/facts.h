/* The members of a file's environment that a reader is shown, and how. */
#ifndef HARNESS_SUMMARY_FACTS_H
#define HARNESS_SUMMARY_FACTS_H

#include "harness/support/json.h"

typedef struct {
    const char *key, *label, *unit;
    double divisor; /* 0 for a fact that is shown as it stands */
} kp_fact;

/* Each ends with a null key. */
extern const kp_fact kp_environment_facts[], kp_limit_facts[];

/* Null if `object` lacks the fact. The caller frees the result. */
char *kp_fact_text(const kp_fact *fact, const cJSON *object);

#endif
