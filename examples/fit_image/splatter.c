#include "examples/fit_image/splatter.h"
#include "harness/backend/backend.h"
#include "harness/support/memory.h"
#include "harness/tensors/npy.h"
#include "kernproof/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct splatter {
    const kp_backend *backend; /* for memory and copies, on a GPU or without one */
    kp_call call;
    kp_splat_args args;
    size_t image_bytes;
    /* On the back end. */
    float *values[MODEL_TENSORS], *gradients[MODEL_TENSORS];
    float *negated_target;
    void *blocks[2 * MODEL_TENSORS + 3];
    size_t block_count;
};

static bool open_backend(splatter *self, const char *name, kp_error *error)
{
    bool absent = false;
    if (strcmp(name, "emu") != 0)
        self->backend = kp_backend_open(KP_CUDA, 0, NULL, &absent, error);
    if (strcmp(name, "emu") == 0 || (absent && strcmp(name, "auto") == 0)) {
        *error = (kp_error){0};
        self->backend = kp_backend_open(KP_EMULATED, 0, NULL, &absent, error);
    }
    if (self->backend)
        fprintf(stderr, "back end: %s\n", kp_backend_name(self->backend->id));
    return self->backend != NULL;
}

static void *allocate(splatter *self, size_t bytes)
{
    return self->blocks[self->block_count++] = self->backend->allocate(bytes);
}

/* The passes run one after the other, so one workspace serves both. */
static bool plan_calls(splatter *self, kp_error *error)
{
    kp_call *call = &self->call;
    *call = (kp_call){.stream = self->backend->context.stream,
                      .emulate = self->backend->id == KP_EMULATED};
    kp_choice forward;
    kp_choice backward;
    if (kp_splat_forward_choice(&self->args, call, &forward) != KP_OK ||
        kp_splat_backward_choice(&self->args, call, &backward) != KP_OK)
        return kp_fail(error, KP_EXIT_USAGE, "%s", kp_last_error());
    fprintf(stderr, "variants: %s forward, %s backward\n", forward.variant, backward.variant);
    call->workspace_bytes = forward.workspace_bytes > backward.workspace_bytes
                                ? forward.workspace_bytes
                                : backward.workspace_bytes;
    if (call->workspace_bytes)
        call->workspace = allocate(self, call->workspace_bytes);
    return true;
}

/* The forward pass adds to the negated target, which leaves the image's gradient in place. */
static bool place_tensors(splatter *self, const picture *target, kp_error *error)
{
    const size_t columns[MODEL_TENSORS] = {3, 2, (size_t)target->channels};
    kp_splat_args *args = &self->args;
    for (int i = 0; i < MODEL_TENSORS; i++) {
        self->values[i] = allocate(self, (size_t)args->n * columns[i] * sizeof(float));
        self->gradients[i] = allocate(self, (size_t)args->n * columns[i] * sizeof(float));
    }
    args->sigmas = self->values[SIGMAS];
    args->coords = self->values[COORDS];
    args->colors = self->values[COLORS];
    args->grad_sigmas = self->gradients[SIGMAS];
    args->grad_coords = self->gradients[COORDS];
    args->grad_colors = self->gradients[COLORS];
    args->grad_image = args->image = allocate(self, self->image_bytes);
    self->negated_target = allocate(self, self->image_bytes);
    for (size_t i = 0; i < self->block_count; i++)
        if (!self->blocks[i])
            return kp_fail(error, KP_EXIT_MACHINE,
                           "out of memory: use fewer Gaussians, or a smaller picture");

    float *negated = kp_alloc(picture_size(target), sizeof *negated);
    for (size_t i = 0; i < picture_size(target); i++)
        negated[i] = -target->values[i];
    self->backend->upload(self->negated_target, negated, self->image_bytes);
    const char *fault = self->backend->finish();
    free(negated);
    return !fault || kp_fail(error, KP_EXIT_MACHINE, "%s", fault);
}

splatter *splatter_open(const char *backend, const picture *target, int64_t n, kp_error *error)
{
    splatter *self = kp_alloc(1, sizeof *self);
    self->args = (kp_splat_args){.n = n,
                                 .height = target->height,
                                 .width = target->width,
                                 .channels = target->channels,
                                 .dmax = 100,
                                 .dtype = KP_F32,
                                 .accumulate = 1};
    self->image_bytes = picture_size(target) * sizeof(float);
    if (open_backend(self, backend, error) && plan_calls(self, error) &&
        place_tensors(self, target, error))
        return self;
    splatter_close(self);
    return NULL;
}

bool splatter_differentiate(splatter *self, model *fit, float *residual, kp_error *error)
{
    const kp_backend *backend = self->backend;
    for (int i = 0; i < MODEL_TENSORS; i++)
        backend->upload(self->values[i], fit->tensors[i].values, model_bytes(fit, i));
    backend->copy(self->args.image, self->negated_target, self->image_bytes);
    if (kp_splat_forward(&self->args, &self->call) != KP_OK ||
        kp_splat_backward(&self->args, &self->call) != KP_OK)
        return kp_fail(error, KP_EXIT_MACHINE, "%s", kp_last_error());
    for (int i = 0; i < MODEL_TENSORS; i++)
        backend->download(fit->tensors[i].gradients, self->gradients[i], model_bytes(fit, i));
    if (residual)
        backend->download(residual, self->args.image, self->image_bytes);
    const char *fault = backend->finish();
    return !fault || kp_fail(error, KP_EXIT_MACHINE, "%s", fault);
}

void splatter_close(splatter *self)
{
    for (size_t i = 0; i < self->block_count; i++)
        if (self->blocks[i])
            self->backend->release(self->blocks[i]);
    free(self);
}

bool write_tensor(const char *folder, const char *name, int rank, const int64_t *dims,
                  const float *values, kp_error *error)
{
    kp_shape shape = {.rank = rank};
    memcpy(shape.dims, dims, (size_t)rank * sizeof *dims);
    char *path = kp_format("%s/%s.npy", folder, name);
    const bool written = kp_npy_write(path, &shape, KP_F32, values, error);
    free(path);
    return written;
}
