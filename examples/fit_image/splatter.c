#include "examples/fit_image/splatter.h"
#include "harness/catalog/catalog.h"
#include "harness/support/memory.h"
#include "harness/tensors/npy.h"
#include "kernels/splat/splat.h"

#include <stdlib.h>

enum { FORWARD, BACKWARD, PASSES };

struct splatter {
    const kp_backend *backend;
    kp_catalog catalog;
    const kp_variant *variants[PASSES];
    int32_t knobs[PASSES][KP_MAX_KNOBS];
    kp_context contexts[PASSES];
    kp_splat_args args;
    size_t image_bytes;
    /* On the back end. */
    float *values[MODEL_TENSORS], *gradients[MODEL_TENSORS];
    float *negated_target;
    void *blocks[2 * MODEL_TENSORS + 2 + PASSES];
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

static bool find_pass(splatter *self, int pass, kp_error *error)
{
    const kp_op *op =
        kp_find_op(&self->catalog, pass == FORWARD ? "splat_forward" : "splat_backward", error);
    const int position = op ? kp_find_variant(op, "tiled", error) : -1;
    if (position < 0)
        return false;
    const kp_impl *impl = &op->variants[position];
    const kp_variant *variant = self->variants[pass] = &impl->builds[self->backend->id];
    for (size_t i = 0; i < impl->knob_count; i++)
        self->knobs[pass][i] = impl->knobs[i].values[0];
    kp_context *context = &self->contexts[pass];
    *context = self->backend->context;
    context->knobs = self->knobs[pass];
    const char *refusal = variant->refuses(&self->args, context);
    if (refusal)
        return kp_fail(error, KP_EXIT_USAGE, "%s cannot do it: %s", op->about.name, refusal);
    context->workspace_bytes = variant->workspace(&self->args, context);
    context->workspace = allocate(self, context->workspace_bytes);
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
    if (open_backend(self, backend, error) &&
        kp_catalog_open(&self->catalog, &(kp_strings){0}, error) &&
        find_pass(self, FORWARD, error) && find_pass(self, BACKWARD, error) &&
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
    for (int pass = 0; pass < PASSES; pass++) {
        const kp_status status = self->variants[pass]->launch(&self->args, &self->contexts[pass]);
        const char *reason = status == KP_OK ? NULL : backend->explain(status);
        if (status != KP_OK)
            return kp_fail(error, KP_EXIT_MACHINE, "a launch failed: %s",
                           reason ? reason : "no reason is known");
    }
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
    kp_catalog_free(&self->catalog);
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
