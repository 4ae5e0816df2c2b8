/* The operations and variants that are linked in, indexed once, in static storage. */
#ifndef LIBRARY_REGISTRY_H
#define LIBRARY_REGISTRY_H

#include "kernproof/operation.h"
#include "kernproof/variant.h"

/* generate.c stops the build if an operation is past one of the first five. */
enum {
    KP_LIBRARY_MAX_OPS = 128,
    KP_LIBRARY_MAX_PARAMS = 32,
    KP_LIBRARY_MAX_CHOICES = 64,
    KP_LIBRARY_MAX_TENSORS = 16,
    KP_LIBRARY_MAX_ARGS_BYTES = 4096,
    KP_LIBRARY_MAX_VARIANTS = 32,
};

/* One variant's two builds. That for the GPU is null without the CUDA Toolkit. */
typedef struct {
    const kp_variant *cuda, *emu;
} kp_builds;

typedef struct {
    const kp_operation *operation;
    size_t index;
    bool ragged; /* its `prepare` reads tensors, so only the caller can run it */
    uint64_t choices[KP_LIBRARY_MAX_PARAMS]; /* for each parameter, kp_argument_choices */
    /* The most improved come first. Left out are those that synchronise, and those with a known
     * defect that depends on data, which the host never sees. */
    kp_builds variants[KP_LIBRARY_MAX_VARIANTS];
    size_t variant_count;
} kp_known_op;

/* Null for an unknown name. */
const kp_known_op *kp_registry_find(const char *name);

/* The position of the variant, or -1. */
int kp_registry_variant(const kp_known_op *op, const char *name);

static inline const kp_variant *kp_either_build(const kp_builds *builds)
{
    return builds->cuda ? builds->cuda : builds->emu;
}

#endif
