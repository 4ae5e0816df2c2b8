/* The case that `check` derives for every operation: a size past 65,535, where a grid's y or z
 * extent, or a 16-bit index, runs out. */
#ifndef HARNESS_RUN_MANY_ROWS_H
#define HARNESS_RUN_MANY_ROWS_H

#include "harness/run/job.h"

#define KP_MANY_ROWS "many_rows"

/* Turns a smoke case's job into one where this size has over 65,535 times `per_block` items, and
 * the other sizes are small. False if the parameter allows no such thing. */
bool kp_many_rows_job(kp_job *job, const kp_op *op, size_t param, int64_t per_block, bool on_gpu);

/* Whether the job's size counts rows, and its tensors are small enough. It needs only the shapes.
 */
bool kp_many_rows_suits(const kp_job *job, const kp_instance *instance, const kp_backend *backend);
/* Whether it is little enough work. */
bool kp_many_rows_is_cheap(const kp_instance *instance, const kp_backend *backend);

#endif
