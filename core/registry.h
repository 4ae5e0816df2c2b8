/* Every operation that a process knows, with its reference and variants. The program and the
 * library both register their descriptors here, where they are checked and copied into structs of
 * this version's size. It never calls malloc, as the library may not. */
#ifndef CORE_REGISTRY_H
#define CORE_REGISTRY_H

#include "core/error.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"
#include "kernproof/variant.h"

enum {
    KP_MAX_OPS = 1024,
    KP_MAX_PARAMS = 32,
    KP_MAX_TENSORS = 16,
    KP_MAX_VARIANTS = 128,
};

/* Who compiled a .cu file: nvcc, or the host compiler for the emulator. */
typedef enum { KP_CUDA_BUILD, KP_EMU_BUILD, KP_BUILD_COUNT } kp_build;

/* One variant, in each of its builds. */
typedef struct {
    kp_variant about;                  /* from any build; do not call through it */
    kp_variant builds[KP_BUILD_COUNT]; /* `launch` is null where there is none */
    kp_knob *knobs;
    size_t knob_count;
    kp_defect *defects;
    size_t defect_count;
    bool baseline; /* declared so, or named so */
    const kp_plugin_entry *origin;
} kp_impl;

typedef struct {
    kp_operation about; /* use the tables below, not its own */
    kp_reference reference;
    kp_param *params; /* choices too have their `initial`, `min` and `max` */
    size_t param_count;
    uint32_t dtypes[KP_MAX_PARAMS]; /* of a KP_DTYPE parameter: a bit for each type that it takes */
    kp_tensor *tensors;
    size_t tensor_count;
    bool ragged; /* it has a `structure` input */
    kp_case *cases;
    size_t case_count;
    kp_impl *variants; /* the baselines first, then by name */
    size_t variant_count;
    const kp_plugin_entry *origin;
} kp_op;

/* Set `pool` to zeroed memory, from which the tables are taken, and zero what follows its size.
 * Registering moves the operations and variants. */
typedef struct {
    void *pool;
    size_t pool_bytes, used_bytes;
    kp_op *ops; /* by name */
    size_t count;
} kp_catalog;

bool kp_register(kp_catalog *catalog, const kp_plugin_entry *entry, kp_error *error);

/* Null, or -1, for an unknown name. */
kp_op *kp_op_named(const kp_catalog *catalog, const char *name);
int kp_variant_named(const kp_op *op, const char *name);

/* How many values the knob has. */
size_t kp_knob_size(const kp_knob *knob);
void kp_default_knobs(const kp_impl *impl, int32_t knobs[KP_MAX_KNOBS]);

/* Copies a struct of another version's size. What it lacks becomes zero. False if it sets a member
 * that the copy has no room for. */
bool kp_copy_sized(void *to, size_t to_size, const void *from, size_t from_size);

#endif
