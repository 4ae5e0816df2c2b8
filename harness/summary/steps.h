/* Finds where a series of runs moved to a new level and stayed there. */
#ifndef HARNESS_SUMMARY_STEPS_H
#define HARNESS_SUMMARY_STEPS_H

#include <stddef.h>

typedef struct {
    double factor; /* a step changes the value by more than this factor, */
    double amount; /* and by more than this much */
} kp_step_rule;

typedef struct {
    size_t at;            /* the first run on the new level */
    double before, after; /* the two levels */
} kp_step;

/* A step begins at a run if it and the next two (the next one, at the series' end) all lie on one
 * side of the level so far, beyond the rule and beyond four times the series' own noise. A level
 * needs two runs. `values` are positive, and `steps` has room for `count`. Returns how many. */
size_t kp_find_steps(const double *values, size_t count, kp_step_rule rule, kp_step *steps);

#endif
