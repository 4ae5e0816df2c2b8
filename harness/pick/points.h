/* Sorts the rows of several files by what a caller knows as it calls: the GPU, the operation, its
 * options and its sizes. Each such point may have been measured on several inputs. */
#ifndef HARNESS_PICK_POINTS_H
#define HARNESS_PICK_POINTS_H

#include "harness/pick/pick.h"

typedef struct {
    const kp_row *row;
    const cJSON *environment;
    cJSON *sizes, *options;
    cJSON *across; /* the options that are being chosen */
    double size;   /* the first size parameter, along which ranges run; 0 if there is none */
    char *series;  /* all that makes the point, but `size` */
    char *name;    /* the variant, and its `across` values */
    char *input;   /* generator parameters, digests of the user's tensors, and the cache mode */
} kp_measurement;

/* Sorted by name. */
typedef struct {
    const kp_measurement *measurements;
    size_t count;
} kp_point;

typedef struct {
    kp_point *items; /* those with a timed row, by series and then by size */
    size_t count;
    kp_measurement *measurements;
    size_t measurement_count;
} kp_points;

/* The files must outlive `points`, which is safe to free after a failure too. */
bool kp_find_points(const kp_results *files, size_t count, const kp_constraints *constraints,
                    kp_points *points, kp_error *error);
void kp_points_free(kp_points *points);

#endif
