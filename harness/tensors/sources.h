/* The user's files for one operation's tensors, from options of the form TENSOR=FILE. */
#ifndef HARNESS_TENSORS_SOURCES_H
#define HARNESS_TENSORS_SOURCES_H

#include "harness/catalog/args.h"
#include "harness/tensors/npy.h"

typedef struct {
    const char *path; /* null where the user gave none */
    kp_mapping file;
    bool is_npy; /* if not, the operation's `load` reads it */
    kp_npy_header header;
} kp_source;

typedef struct {
    kp_source of[KP_MAX_TENSORS];
} kp_sources;

/* The position of the tensor that TENSOR=FILE names, and the file; or -1. */
int kp_named_tensor(const kp_op *op, const char *pair, const char **path, kp_error *error);

/* The paths point into `pairs`. Close the sources even after a failure. */
bool kp_sources_open(kp_sources *sources, const kp_op *op, const kp_strings *pairs,
                     kp_error *error);
void kp_sources_close(kp_sources *sources);

/* Whether a file's array can stand for a tensor. Its leading dimensions may be a batch. */
bool kp_shape_fits(const kp_shape *file, const kp_shape *wanted);
void kp_set_shape_error(kp_error *error, const kp_source *source, const char *tensor,
                        const kp_shape *wanted);

/* Converts a .npy source, whose shape must fit. */
bool kp_source_read(const kp_source *source, kp_dtype dtype, void *data, kp_error *error);

/* Says which files have another type than their tensors under these values. */
void kp_sources_note_conversions(const kp_sources *sources, const kp_op *op,
                                 const kp_values *values);

/* A row's "inputs", or null if there are no files. */
cJSON *kp_sources_json(const kp_sources *sources, const kp_op *op);

#endif
