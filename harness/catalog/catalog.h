/* Every operation that this process knows, with its reference and variants: the program's own, and
 * those of plugins. Descriptors are checked, and copied into structs of this version's size. */
#ifndef HARNESS_CATALOG_CATALOG_H
#define HARNESS_CATALOG_CATALOG_H

#include "harness/backend/backend.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"
#include "kernproof/variant.h"

enum { KP_MAX_PARAMS = 32, KP_MAX_TENSORS = 16, KP_MAX_VARIANTS = 128 };

/* One variant, in its builds for each back end. */
typedef struct {
    kp_variant about;                    /* from any build; do not call through it */
    kp_variant builds[KP_BACKEND_COUNT]; /* `launch` is null where there is none */
    kp_knob *knobs;
    size_t knob_count;
    kp_defect *defects;
    size_t defect_count;
    const kp_plugin_entry *origin;
} kp_impl;

typedef struct {
    kp_operation about; /* use the tables below, not its own */
    kp_reference reference;
    kp_param *params;
    size_t param_count;
    kp_tensor *tensors;
    size_t tensor_count;
    kp_case *cases;
    size_t case_count;
    kp_impl *variants; /* the naive ports first, then by name */
    size_t variant_count;
    const kp_plugin_entry *origin;
} kp_op;

/* Start it zeroed. Adding to it moves its operations and variants. */
typedef struct {
    kp_op *ops; /* by name */
    size_t count;
} kp_catalog;

/* `source` names the entry point's file in messages. */
bool kp_catalog_add(kp_catalog *catalog, const kp_plugin_entry *entry, const char *source,
                    kp_error *error);
/* The same for the built plugin at `path`. */
bool kp_catalog_load(kp_catalog *catalog, const char *path, const char *source, kp_error *error);
/* Adds the program's own operations, then each built plugin's. Plugins stay loaded. */
bool kp_catalog_open(kp_catalog *catalog, const kp_strings *libraries, kp_error *error);
void kp_catalog_free(kp_catalog *catalog);

/* Each fails with the nearest name; `error` may be null. The last three return a position or -1. */
const kp_op *kp_find_op(const kp_catalog *catalog, const char *name, kp_error *error);
int kp_find_variant(const kp_op *op, const char *name, kp_error *error);
int kp_find_param(const kp_op *op, const char *name, kp_error *error);
int kp_find_tensor(const kp_op *op, const char *name, kp_error *error);

/* How many values the knob has. */
size_t kp_knob_size(const kp_knob *knob);

#endif
