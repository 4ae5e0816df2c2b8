/* Finds the parameters that the user's files imply. The description gives shapes only from
 * parameters, so this searches: sizes among the files' own extents, and if that fails, one small
 * integer option (a degree, a channel count) through its range. */
#ifndef HARNESS_TENSORS_INFER_H
#define HARNESS_TENSORS_INFER_H

#include "harness/tensors/sources.h"

/* Changes `values` so that every file fits, but for those that `fixed` marks. `outputs` holds
 * results computed elsewhere, and may be null. If the host has no room for those beside the inputs,
 * it fails with exit code 3. */
bool kp_infer_values(const kp_op *op, const kp_sources *inputs, const kp_sources *outputs,
                     const bool fixed[KP_MAX_PARAMS], uint64_t seed, kp_values *values,
                     kp_error *error);

/* For `verify`: gives each type that is not fixed the 8-bit or 16-bit type of its tensors' files.
 */
void kp_infer_dtypes(const kp_op *op, const kp_sources *inputs, const kp_sources *outputs,
                     const bool fixed[KP_MAX_PARAMS], kp_values *values);

#endif
