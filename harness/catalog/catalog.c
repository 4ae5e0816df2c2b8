#include "harness/catalog/catalog.h"

#include "harness/catalog/validate.h"
#include "harness/support/memory.h"

#include <dlfcn.h>
#include <stdlib.h>

static uint32_t size_of(const void *descriptor)
{
    uint32_t size = 0;
    memcpy(&size, descriptor, sizeof size);
    return size;
}

/* Fields that an older descriptor lacks stay zero. */
static void copy_descriptor(void *to, size_t size, const void *from)
{
    memset(to, 0, size);
    memcpy(to, from, size_of(from) < size ? size_of(from) : size);
}

static void *copy_table(const void *table, size_t size, size_t *count)
{
    char *copy = NULL;
    *count = 0;
    for (const char *item = table; item && size_of(item); item += size_of(item)) {
        copy = kp_grow(copy, *count, size);
        copy_descriptor(copy + size * (*count)++, size, item);
    }
    return copy;
}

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

static kp_op *find_op(const kp_catalog *catalog, const char *name, kp_error *error)
{
    const int at =
        FIND(kp_op, about.name, catalog->ops, catalog->count, name, "operation", NULL, error);
    return at < 0 ? NULL : &catalog->ops[at];
}

const kp_op *kp_find_op(const kp_catalog *catalog, const char *name, kp_error *error)
{
    return find_op(catalog, name, error);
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

size_t kp_knob_size(const kp_knob *knob)
{
    size_t size = 0;
    while (size < KP_MAX_KNOB_VALUES && knob->values[size] > 0)
        size++;
    return size;
}

static bool add_operation(kp_catalog *catalog, const kp_plugin_entry *origin,
                          const void *descriptor, kp_error *error)
{
    kp_operation about;
    copy_descriptor(&about, sizeof about, descriptor);
    /* One that is described in a .cu file arrives once with each back end's build. */
    const kp_op *earlier = find_op(catalog, about.name, NULL);
    if (earlier)
        return earlier->origin == origin ||
               kp_fail(error, KP_EXIT_USAGE, "operation %s exists already: rename it", about.name);

    catalog->ops = kp_grow(catalog->ops, catalog->count, sizeof *catalog->ops);
    kp_op *op = &catalog->ops[catalog->count++];
    op->about = about;
    op->origin = origin;
    op->params = copy_table(about.params, sizeof *op->params, &op->param_count);
    op->tensors = copy_table(about.tensors, sizeof *op->tensors, &op->tensor_count);
    op->cases = copy_table(about.cases, sizeof *op->cases, &op->case_count);
    return kp_validate_op(op, error);
}

static bool add_reference(kp_catalog *catalog, const kp_plugin_entry *origin,
                          const void *descriptor, kp_error *error)
{
    kp_reference reference;
    copy_descriptor(&reference, sizeof reference, descriptor);
    kp_op *op = find_op(catalog, reference.op, error);
    if (!op)
        return false;
    if (op->origin != origin)
        return kp_fail(error, KP_EXIT_USAGE, "the reference of %s cannot be replaced",
                       reference.op);
    op->reference = reference;
    return true;
}

static bool add_variant(kp_catalog *catalog, const kp_plugin_entry *origin, const void *descriptor,
                        kp_error *error)
{
    kp_variant about;
    copy_descriptor(&about, sizeof about, descriptor);
    kp_op *op = find_op(catalog, about.op, error);
    if (!op)
        return false;
    if (!about.name || !*about.name || !about.launch)
        return kp_fail(error, KP_EXIT_USAGE, "a variant of %s lacks its .name or .launch",
                       about.op);

    const kp_backend_id backend = about.kind == KP_KIND_CUDA_VARIANT ? KP_CUDA : KP_EMULATED;
    const int earlier = kp_find_variant(op, about.name, NULL);
    if (earlier >= 0) {
        kp_impl *impl = &op->variants[earlier];
        if (impl->origin != origin || impl->builds[backend].launch)
            return kp_fail(error, KP_EXIT_USAGE, "%s has a variant %s already: rename it", about.op,
                           about.name);
        impl->builds[backend] = about;
        return true;
    }
    op->variants = kp_grow(op->variants, op->variant_count, sizeof *op->variants);
    kp_impl *impl = &op->variants[op->variant_count++];
    impl->about = impl->builds[backend] = about;
    impl->origin = origin;
    impl->knobs = copy_table(about.knobs, sizeof *impl->knobs, &impl->knob_count);
    impl->defects = copy_table(about.defects, sizeof *impl->defects, &impl->defect_count);
    return kp_validate_variant(op, impl, error);
}

static int by_op_name(const void *a, const void *b)
{
    return strcmp(((const kp_op *)a)->about.name, ((const kp_op *)b)->about.name);
}

static int naive_first(const void *a, const void *b)
{
    const char *x = ((const kp_impl *)a)->about.name;
    const char *y = ((const kp_impl *)b)->about.name;
    const int order = kp_starts_with(y, "naive") - kp_starts_with(x, "naive");
    return order ? order : strcmp(x, y);
}

static bool add_descriptors(kp_catalog *catalog, const kp_plugin_entry *entry, kp_error *error)
{
    if (entry->abi > KP_ABI)
        return kp_fail(error, KP_EXIT_USAGE,
                       "it needs plugin ABI %u, and this is %d: upgrade kernproof", entry->abi,
                       KP_ABI);
    for (const void *const *item = entry->begin; item != entry->end; item++)
        if (((const kp_descriptor *)*item)->kind == KP_KIND_OPERATION &&
            !add_operation(catalog, entry, *item, error))
            return false;
    for (const void *const *item = entry->begin; item != entry->end; item++) {
        const kp_kind kind = ((const kp_descriptor *)*item)->kind;
        if (kind == KP_KIND_REFERENCE && !add_reference(catalog, entry, *item, error))
            return false;
        if ((kind == KP_KIND_CUDA_VARIANT || kind == KP_KIND_EMU_VARIANT) &&
            !add_variant(catalog, entry, *item, error))
            return false;
    }
    for (kp_op *op = catalog->ops; op < catalog->ops + catalog->count; op++) {
        if (!op->reference.element && !op->reference.elements)
            return kp_fail(error, KP_EXIT_USAGE, "%s has no reference: add KP_REFERENCE(%s, ...)",
                           op->about.name, op->about.name);
        if (op->variant_count)
            qsort(op->variants, op->variant_count, sizeof *op->variants, naive_first);
    }
    if (catalog->count)
        qsort(catalog->ops, catalog->count, sizeof *catalog->ops, by_op_name);
    return true;
}

bool kp_catalog_add(kp_catalog *catalog, const kp_plugin_entry *entry, const char *source,
                    kp_error *error)
{
    return add_descriptors(catalog, entry, error) ||
           kp_fail(error, error->code, "%s: %s", source, error->message);
}

bool kp_catalog_load(kp_catalog *catalog, const char *path, const char *source, kp_error *error)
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
    return kp_catalog_add(catalog, entry, source, error);
}

bool kp_catalog_open(kp_catalog *catalog, const kp_strings *libraries, kp_error *error)
{
    bool ok = kp_catalog_add(catalog, &kp_plugin_entry_point, "kernproof", error);
    for (size_t i = 0; ok && libraries && i < libraries->count; i++)
        ok = kp_catalog_load(catalog, libraries->items[i], libraries->items[i], error);
    return ok;
}

void kp_catalog_free(kp_catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        kp_op *op = &catalog->ops[i];
        for (size_t v = 0; v < op->variant_count; v++) {
            free(op->variants[v].knobs);
            free(op->variants[v].defects);
        }
        free(op->variants);
        free(op->params);
        free(op->tensors);
        free(op->cases);
    }
    free(catalog->ops);
    *catalog = (kp_catalog){0};
}
