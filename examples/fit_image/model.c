#include "examples/fit_image/model.h"
#include "harness/support/memory.h"
#include "kernproof/random.h"

#include <stdlib.h>

#define MEAN_DECAY 0.9F
#define SQUARE_DECAY 0.99F
/* The first steps' sizes: in log sigma and atanh rho, in spacings, and in colour. */
#define SHAPE_RATE 0.03F
#define CENTRE_RATE 0.05F
#define COLOR_RATE 0.01F
#define FIRST_SIGMA 0.8F /* spacings */
#define LEAST_SIGMA 0.3F /* pixels: a narrower one could hide between them */
#define MOST_RHO 0.995F

static void place_gaussian(model *fit, const picture *target, int64_t index, uint64_t seed)
{
    const int64_t sizes[2] = {target->width, target->height};
    int64_t pixel[2];
    for (int axis = 0; axis < 2; axis++) {
        const double place = kp_uniform(seed, 2 * index + axis, 0, (double)sizes[axis] - 1);
        pixel[axis] = llround(place);
        fit->tensors[COORDS].values[2 * index + axis] =
            sizes[axis] > 1 ? (float)place * fit->pitch[axis] - 1 : 0;
        fit->tensors[SIGMAS].values[3 * index + axis] = FIRST_SIGMA * fit->spacing[axis];
    }
    const float overlap = 2 * (float)M_PI * FIRST_SIGMA * FIRST_SIGMA;
    const float *color = target->values + (pixel[1] * target->width + pixel[0]) * target->channels;
    for (int c = 0; c < target->channels; c++)
        fit->tensors[COLORS].values[index * target->channels + c] = color[c] / overlap;
}

model model_start(const picture *target, int64_t n, uint64_t seed)
{
    model fit = {.n = n,
                 .tensors = {{.columns = 3}, {.columns = 2}, {.columns = target->channels}}};
    for (model_tensor *tensor = fit.tensors; tensor < fit.tensors + MODEL_TENSORS; tensor++) {
        const size_t count = (size_t)(n * tensor->columns);
        tensor->values = kp_alloc(4 * count, sizeof(float));
        tensor->gradients = tensor->values + count;
        tensor->means = tensor->gradients + count;
        tensor->squares = tensor->means + count;
    }
    const float pixels_apart = sqrtf((float)(target->width * target->height) / (float)n);
    for (int axis = 0; axis < 2; axis++) {
        fit.pitch[axis] = 2 / fmaxf((float)(axis ? target->height : target->width) - 1, 1);
        fit.spacing[axis] = pixels_apart * fit.pitch[axis];
    }
    for (int64_t i = 0; i < n; i++)
        place_gaussian(&fit, target, i, seed);
    return fit;
}

/* Adam's direction, of a size near 1. `chain` carries the gradient to the variable that moves. */
static float adam(const model_tensor *tensor, int64_t index, float chain)
{
    const float gradient = chain * tensor->gradients[index];
    float *mean = &tensor->means[index];
    float *square = &tensor->squares[index];
    *mean = MEAN_DECAY * *mean + (1 - MEAN_DECAY) * gradient;
    *square = SQUARE_DECAY * *square + (1 - SQUARE_DECAY) * gradient * gradient;
    return -*mean / (sqrtf(*square) + 1e-12F);
}

/* Sigmas move in their logarithm and rho in its atanh, so every Gaussian stays valid. */
static void update_gaussian(const model *fit, int64_t index, float rate)
{
    const model_tensor *sigmas = &fit->tensors[SIGMAS];
    const model_tensor *coords = &fit->tensors[COORDS];
    const model_tensor *colors = &fit->tensors[COLORS];
    for (int axis = 0; axis < 2; axis++) {
        float *sigma = &sigmas->values[3 * index + axis];
        *sigma *= expf(rate * SHAPE_RATE * adam(sigmas, 3 * index + axis, *sigma));
        *sigma = fminf(fmaxf(*sigma, LEAST_SIGMA * fit->pitch[axis]), 2);
        coords->values[2 * index + axis] +=
            rate * CENTRE_RATE * fit->spacing[axis] * adam(coords, 2 * index + axis, 1);
    }
    float *rho = &sigmas->values[3 * index + 2];
    const float turn = rate * SHAPE_RATE * adam(sigmas, 3 * index + 2, 1 - *rho * *rho);
    *rho = fminf(fmaxf(tanhf(atanhf(*rho) + turn), -MOST_RHO), MOST_RHO);
    for (int64_t i = index * colors->columns; i < (index + 1) * colors->columns; i++)
        colors->values[i] += rate * COLOR_RATE * adam(colors, i, 1);
}

void model_update(model *fit, int64_t step, int64_t steps)
{
    const float unbias =
        sqrtf(1 - powf(SQUARE_DECAY, (float)step)) / (1 - powf(MEAN_DECAY, (float)step));
    const float cooling = (1 + cosf((float)M_PI * (float)(step - 1) / (float)steps)) / 2;
#pragma omp parallel for if (fit->n > 4096)
    for (int64_t i = 0; i < fit->n; i++)
        update_gaussian(fit, i, unbias * cooling);
}

void model_free(model *fit)
{
    for (int i = 0; i < MODEL_TENSORS; i++)
        free(fit->tensors[i].values);
}
