/* Turns a case's settings, with the user's over them, into every combination of their values. */
#ifndef HARNESS_RUN_EXPAND_H
#define HARNESS_RUN_EXPAND_H

#include "harness/catalog/args.h"

enum { KP_MAX_COMBINATIONS = 20000 };

typedef struct {
    double value;
    int64_t tile; /* if not zero: it is meant only for the variants with this tile */
} kp_axis_value;

/* Start it zeroed: every parameter then has its default alone. */
typedef struct {
    kp_axis_value *choices[KP_MAX_PARAMS];
    size_t counts[KP_MAX_PARAMS];
} kp_axes;

/* Applies KEY=VALUE[,VALUE...], in place of what that parameter had. Returns its position, or -1.
 */
int kp_axes_set(kp_axes *axes, const kp_op *op, const char *setting, kp_error *error);
/* Applies a case's settings, which are apart by spaces. */
bool kp_axes_set_case(kp_axes *axes, const kp_op *op, const kp_case *use_case, kp_error *error);

/* As a double, which cannot overflow. */
double kp_axes_size(const kp_axes *axes);
/* Combination `number`, with the last parameter varying fastest. Returns its tile. */
int64_t kp_axes_pick(const kp_axes *axes, const kp_op *op, size_t number, kp_values *values);

void kp_axes_free(kp_axes *axes);

#endif
