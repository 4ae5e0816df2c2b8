/* All that fit_image asks of the kernels and their back end. */
#ifndef EXAMPLES_FIT_IMAGE_SPLATTER_H
#define EXAMPLES_FIT_IMAGE_SPLATTER_H

#include "examples/fit_image/model.h"

typedef struct splatter splatter;

/* `backend` is auto, cuda or emu. Returns null on failure. */
splatter *splatter_open(const char *backend, const picture *target, int64_t n, kp_error *error);

/* Draws the model, and sets its gradients to those of half the squared error. Unless `residual` is
 * null, it gets the drawing less the target. */
bool splatter_differentiate(splatter *self, model *fit, float *residual, kp_error *error);

void splatter_close(splatter *self);

/* Writes FOLDER/NAME.npy. */
bool write_tensor(const char *folder, const char *name, int rank, const int64_t *dims,
                  const float *values, kp_error *error);

#endif
