/* The Gaussians that are being fitted, and Adam's state for them. */
#ifndef EXAMPLES_FIT_IMAGE_MODEL_H
#define EXAMPLES_FIT_IMAGE_MODEL_H

#include "examples/fit_image/picture.h"

enum { SIGMAS, COORDS, COLORS, MODEL_TENSORS };

typedef struct {
    int64_t columns; /* values for each Gaussian */
    float *values;   /* as the kernels take them */
    float *gradients;
    float *means, *squares; /* Adam's */
} model_tensor;

typedef struct {
    int64_t n;
    model_tensor tensors[MODEL_TENSORS];
    float pitch[2];   /* of the pixels, along x and y */
    float spacing[2]; /* of the Gaussians */
} model;

static inline size_t model_bytes(const model *fit, int tensor)
{
    return (size_t)(fit->n * fit->tensors[tensor].columns) * sizeof(float);
}

/* Round Gaussians at random places, which start as a blurred copy of the picture. */
model model_start(const picture *target, int64_t n, uint64_t seed);

/* Step `step`, from 1, of `steps`: moves the values against their gradients. */
void model_update(model *fit, int64_t step, int64_t steps);

void model_free(model *fit);

#endif
