/* What differs between the circumstances of two runs. */
#ifndef HARNESS_RESULTS_ENVIRONMENT_H
#define HARNESS_RESULTS_ENVIRONMENT_H

#include "harness/support/json.h"

/* The GPU's model, or the back end's name where there is no GPU. */
const char *kp_device_name(const cJSON *environment);
bool kp_same_device(const cJSON *a, const cJSON *b);
/* By their UUIDs. Where one has none, runs that began over an hour apart are taken to differ. */
bool kp_same_card(const cJSON *a, const cJSON *b);

/* Whether a member is the same in both, or absent from both. */
bool kp_same_member(const cJSON *a, const cJSON *b, const char *key);

/* Adds "The driver changed from 570.1 to 580.2." and the like, for what can move a figure. */
void kp_name_changes(const cJSON *before, const cJSON *after, kp_strings *sentences);

#endif
