/* One case on the host: its arguments, and its inputs as they are stored. */
#ifndef HARNESS_TENSORS_INSTANCE_H
#define HARNESS_TENSORS_INSTANCE_H

#include "harness/tensors/sources.h"

typedef struct {
    kp_shape shape;
    kp_dtype dtype;
    int64_t count;
    size_t bytes;
    bool read, written; /* by the kernel; neither if the tensor is absent */
    void *data;         /* what it starts as, if it is read */
    float *unrounded;   /* what a tensor of narrower floats was rounded from */
} kp_host_tensor;

typedef struct {
    const kp_op *op;
    uint64_t seed;
    void *args;           /* with host pointers */
    void *unrounded_args; /* the same in f32, if any input was rounded to a narrower float; else
                             null */
    kp_host_tensor tensors[KP_MAX_TENSORS];
} kp_instance;

/* Finds every shape, and fills no more than that takes. Free the instance even after a failure. */
bool kp_instance_shape(kp_instance *instance, const kp_op *op, const kp_values *values,
                       const kp_sources *sources, uint64_t seed, kp_error *error);
/* Fails, with exit code 3, if the host has no room for the inputs beside those bytes. */
bool kp_instance_fits_host(const kp_instance *instance, double output_bytes, kp_error *error);
/* Fills the remaining inputs, from the user's files or the generator. */
bool kp_instance_fill(kp_instance *instance, const kp_sources *sources, kp_error *error);
void kp_instance_free(kp_instance *instance);

/* The least work, with its defaults. */
kp_work kp_instance_work(const kp_instance *instance);

/* "values[3,7]". The caller frees it. */
char *kp_element_name(const kp_instance *instance, size_t tensor, int64_t index);

/* Applies to `values` what the operation's `load` makes of the files that are not .npy. */
bool kp_loaded_values(const kp_op *op, const kp_sources *sources, uint64_t seed, kp_values *values,
                      kp_error *error);

#endif
