#include "harness/catalog/catalog.h"

#include "harness/catalog/newer_names.h"
#include "harness/support/host.h"
#include "harness/support/memory.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Only the pages that are used take memory. */
enum { POOL_BYTES = 16 << 20 };

/* Searches `count` structs of `size` bytes, whose names lie at `offset`. */
static int find_named(const void *items, size_t count, size_t size, size_t offset, const char *name,
                      const char *what, const char *owner, kp_error *error)
{
    kp_strings names = {0};
    int found = -1;
    for (size_t i = 0; i < count && found < 0; i++) {
        const char *candidate = NULL;
        memcpy((void *)&candidate, (const char *)items + i * size + offset, sizeof candidate);
        if (strcmp(candidate, name) == 0)
            found = (int)i;
        if (error)
            kp_strings_add(&names, candidate);
    }
    if (found < 0 && error) {
        kp_set_unknown(error, what, name, &names);
        if (owner)
            kp_set_error(error, error->code, "%s: %s", owner, error->message);
    }
    kp_strings_free(&names);
    return found;
}

#define FIND(Type, member, items, count, ...) \
    find_named(items, count, sizeof(Type), offsetof(Type, member), __VA_ARGS__)

const kp_op *kp_find_op(const kp_catalog *catalog, const char *name, kp_error *error)
{
    const int at =
        FIND(kp_op, about.name, catalog->ops, catalog->count, name, "operation", NULL, error);
    return at < 0 ? NULL : &catalog->ops[at];
}

int kp_find_variant(const kp_op *op, const char *name, kp_error *error)
{
    return FIND(kp_impl, about.name, op->variants, op->variant_count, name, "variant",
                op->about.name, error);
}

int kp_find_param(const kp_op *op, const char *name, kp_error *error)
{
    return FIND(kp_param, name, op->params, op->param_count, name, "parameter", op->about.name,
                error);
}

int kp_find_tensor(const kp_op *op, const char *name, kp_error *error)
{
    return FIND(kp_tensor, name, op->tensors, op->tensor_count, name, "tensor", op->about.name,
                error);
}

static bool can_be_checked(const kp_op *op, kp_error *error)
{
    const char *name = op->about.name;
    bool has_output = false;
    for (size_t i = 0; i < op->tensor_count; i++)
        has_output = has_output || op->tensors[i].output;
    if (!op->case_count)
        return kp_fail(error, KP_EXIT_USAGE, "%s lacks its .cases", name);
    if (!has_output)
        return kp_fail(error, KP_EXIT_USAGE, "%s has no output to check", name);
    return op->reference.element || op->reference.elements ||
           kp_fail(error, KP_EXIT_USAGE, "%s has no reference: add KP_REFERENCE(%s, ...)", name,
                   name);
}

bool kp_catalog_add(kp_catalog *catalog, const kp_plugin_entry *entry, const char *source,
                    kp_error *error)
{
    if (!catalog->pool)
        *catalog = (kp_catalog){.pool = kp_alloc(1, POOL_BYTES), .pool_bytes = POOL_BYTES};
    bool ok = kp_register(catalog, entry, error);
    for (size_t i = 0; ok && i < catalog->count; i++)
        ok = can_be_checked(&catalog->ops[i], error);
    return ok || kp_fail(error, error->code, "%s: %s", source, error->message);
}

static bool load(kp_catalog *catalog, const char *path, const char *source, bool warn,
                 kp_error *error)
{
    /* Without a slash, dlopen would search the system's folders. */
    char *local = kp_format("%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(local, RTLD_NOW | RTLD_LOCAL);
    free(local);
    if (!library)
        return kp_fail(error, KP_EXIT_USAGE, "cannot load %s: %s", source, dlerror());
    const kp_plugin_entry *entry = dlsym(library, "kp_plugin_entry_point");
    if (!entry || (entry->abi <= KP_ABI && entry->begin == entry->end))
        return kp_fail(error, KP_EXIT_USAGE, "%s has no variant: add KP_VARIANT(...)", source);
    kp_strings hidden = {0};
    kp_hide_newer_names(catalog, entry, &hidden);
    for (size_t i = 0; warn && i < hidden.count; i++)
        kp_say("%s has its own %s, which hides the built-in one", source, hidden.items[i]);
    kp_strings_free(&hidden);
    return kp_catalog_add(catalog, entry, source, error);
}

bool kp_catalog_load(kp_catalog *catalog, const char *path, const char *source, kp_error *error)
{
    return load(catalog, path, source, true, error);
}

bool kp_catalog_open(kp_catalog *catalog, const kp_strings *libraries, kp_error *error)
{
    bool ok = kp_catalog_add(catalog, &kp_plugin_entry_point, "kernproof", error);
    if (ok && kp_host.descriptors) {
        const kp_plugin_entry *entry = kp_host.descriptors(error);
        ok = entry && kp_catalog_add(catalog, entry, "Python", error);
    }
    for (size_t i = 0; ok && libraries && i < libraries->count; i++)
        ok = load(catalog, libraries->items[i], libraries->items[i], false, error);
    return ok;
}

void kp_catalog_free(kp_catalog *catalog)
{
    free(catalog->pool);
    *catalog = (kp_catalog){0};
}
