/* The user's files for one operation's tensors, from options of the form TENSOR=FILE. */
#ifndef HARNESS_TENSORS_SOURCES_H
#define HARNESS_TENSORS_SOURCES_H

#include "harness/catalog/args.h"
#include "harness/support/files.h"
#include "harness/tensors/npy.h"

typedef struct {
    const char *path; /* null where the user gave none */
    kp_mapping file;
    bool is_array; /* in a .npy, .npz or .safetensors file; if not, the operation's `load` reads it
                    */
    kp_array header;
    char *member; /* of an archive; else null */
    bool zipped;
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

/* Whether a file's array can stand for a tensor. It may be flat, have leading dimensions
 * that make a batch, or lack leading ones of extent 1. */
bool kp_shape_fits(const kp_shape *file, const kp_shape *wanted);
void kp_set_shape_error(kp_error *error, const kp_source *source, const char *tensor,
                        const kp_shape *wanted);

/* Reads a source whose shape fits a tensor of type `stored`, into `data` of type `wanted`. */
bool kp_source_read(const kp_source *source, kp_dtype stored, kp_dtype wanted, void *data,
                    kp_error *error);

/* How many of its elements a tensor of this type cannot hold exactly. */
int64_t kp_source_rounded(const kp_source *source, kp_dtype dtype);

/* Says which files have another type than their tensors under these values. */
void kp_sources_note_conversions(const kp_sources *sources, const kp_op *op,
                                 const kp_values *values);

/* A row's "inputs", or null if there are no files. */
cJSON *kp_sources_json(const kp_sources *sources, const kp_op *op);

#endif
