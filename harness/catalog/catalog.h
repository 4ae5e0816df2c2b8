/* The program's catalog: its own operations and those of plugins, each with what a check needs. */
#ifndef HARNESS_CATALOG_CATALOG_H
#define HARNESS_CATALOG_CATALOG_H

#include "core/registry.h"
#include "harness/backend/backend.h"

/* Start the catalog zeroed. `source` names the entry point's file in messages. */
bool kp_catalog_add(kp_catalog *catalog, const kp_plugin_entry *entry, const char *source,
                    kp_error *error);
/* The same for the built plugin at `path`. It says which newer built-in names the plugin hides. */
bool kp_catalog_load(kp_catalog *catalog, const char *path, const char *source, kp_error *error);
/* Adds the program's own operations, a host's, then each built plugin's. Plugins stay loaded. */
bool kp_catalog_open(kp_catalog *catalog, const kp_strings *libraries, kp_error *error);
void kp_catalog_free(kp_catalog *catalog);

/* Each fails with the nearest name; `error` may be null. The last three return a position or -1. */
const kp_op *kp_find_op(const kp_catalog *catalog, const char *name, kp_error *error);
int kp_find_variant(const kp_op *op, const char *name, kp_error *error);
int kp_find_param(const kp_op *op, const char *name, kp_error *error);
int kp_find_tensor(const kp_op *op, const char *name, kp_error *error);

#endif
