#include "core/registry.h"

#include "core/params.h"
#include "core/validate.h"

#include <stdlib.h>

bool kp_copy_sized(void *to, size_t to_size, const void *from, size_t from_size)
{
    const size_t shared = from_size < to_size ? from_size : to_size;
    memcpy(to, from, shared);
    memset((unsigned char *)to + shared, 0, to_size - shared);
    for (size_t i = shared; i < from_size; i++)
        if (((const unsigned char *)from)[i])
            return false;
    return true;
}

static uint32_t size_of(const void *descriptor)
{
    return *(const uint32_t *)descriptor;
}

/* Makes room for item `count` of an array that only ever grew here. Null once the pool is spent. */
static void *grow(kp_catalog *catalog, void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    const size_t start = catalog->used_bytes;
    catalog->used_bytes += (count ? 2 * count : 1) * size;
    if (catalog->used_bytes > catalog->pool_bytes)
        return NULL;
    void *larger = (char *)catalog->pool + start;
    return count ? memcpy(larger, items, count * size) : larger;
}

static void *copy_table(kp_catalog *catalog, const void *table, size_t size, size_t *count)
{
    char *copy = NULL;
    for (const char *item = table; item && size_of(item); item += size_of(item)) {
        if (!(copy = grow(catalog, copy, *count, size)))
            return NULL;
        kp_copy_sized(copy + size * (*count)++, size, item, size_of(item));
    }
    return copy;
}

static bool has_room(const kp_catalog *catalog, kp_error *error)
{
    return (catalog->used_bytes <= catalog->pool_bytes && catalog->count <= KP_MAX_OPS) ||
           kp_fail(error, KP_EXIT_USAGE, "there are too many operations, cases and variants");
}

static int name_order(const void *name, const void *op)
{
    return strcmp(name, ((const kp_op *)op)->about.name);
}

kp_op *kp_op_named(const kp_catalog *catalog, const char *name)
{
    if (!name || !catalog->count)
        return NULL;
    return bsearch(name, catalog->ops, catalog->count, sizeof *catalog->ops, name_order);
}

int kp_variant_named(const kp_op *op, const char *name)
{
    for (size_t i = 0; name && i < op->variant_count; i++)
        if (strcmp(op->variants[i].about.name, name) == 0)
            return (int)i;
    return -1;
}

size_t kp_knob_size(const kp_knob *knob)
{
    size_t size = 0;
    while (size < KP_MAX_KNOB_VALUES && knob->values[size] > 0)
        size++;
    return size;
}

void kp_default_knobs(const kp_impl *impl, int32_t knobs[KP_MAX_KNOBS])
{
    for (size_t i = 0; i < impl->knob_count; i++)
        knobs[i] = impl->knobs[i].values[0];
}

/* Gives a choice the default and the range that a number has. */
static void index_choices(kp_param *param, uint32_t *dtypes)
{
    param->choices += strspn(param->choices, " ");
    param->initial = kp_param_choice(param, param->choices);
    param->min = 0;
    param->max = -1;
    for (const char *word = param->choices; *word; word = kp_next_word(word)) {
        param->max++;
        if (param->type == KP_PARAM_DTYPE)
            *dtypes |= kp_dtype_bit((kp_dtype)kp_dtype_named(word));
    }
}

static bool add_operation(kp_catalog *catalog, const kp_plugin_entry *origin,
                          const void *descriptor, kp_error *error)
{
    kp_op op = {.origin = origin};
    kp_copy_sized(&op.about, sizeof op.about, descriptor, size_of(descriptor));
    /* One that is described in a .cu file arrives once with each build. */
    const kp_op *earlier = kp_op_named(catalog, op.about.name);
    if (earlier)
        return earlier->origin == origin ||
               kp_fail(error, KP_EXIT_USAGE, "operation %s exists already: rename it",
                       op.about.name);

    op.params = copy_table(catalog, op.about.params, sizeof *op.params, &op.param_count);
    op.tensors = copy_table(catalog, op.about.tensors, sizeof *op.tensors, &op.tensor_count);
    op.cases = copy_table(catalog, op.about.cases, sizeof *op.cases, &op.case_count);
    kp_op *ops = grow(catalog, catalog->ops, catalog->count, sizeof op);
    if (!has_room(catalog, error) || !ops || !kp_validate_op(&op, error))
        return false;
    for (size_t i = 0; i < op.param_count; i++)
        if (kp_param_is_choice(&op.params[i]))
            index_choices(&op.params[i], &op.dtypes[i]);
    for (size_t i = 0; i < op.tensor_count; i++)
        op.ragged = op.ragged || op.tensors[i].structure;

    size_t at = catalog->count++;
    for (; at > 0 && name_order(op.about.name, &ops[at - 1]) < 0; at--)
        ops[at] = ops[at - 1];
    ops[at] = op;
    catalog->ops = ops;
    return has_room(catalog, error);
}

static kp_op *op_of(const kp_catalog *catalog, const char *name, kp_error *error)
{
    kp_op *op = kp_op_named(catalog, name);
    if (!op)
        kp_set_error(error, KP_EXIT_USAGE, "unknown operation \"%s\": see kernproof list", name);
    return op;
}

static bool add_reference(kp_catalog *catalog, const kp_plugin_entry *origin,
                          const void *descriptor, kp_error *error)
{
    kp_reference reference;
    kp_copy_sized(&reference, sizeof reference, descriptor, size_of(descriptor));
    kp_op *op = op_of(catalog, reference.op, error);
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
    kp_impl impl = {.origin = origin};
    const kp_variant *about = &impl.about;
    kp_copy_sized(&impl.about, sizeof impl.about, descriptor, size_of(descriptor));
    kp_op *op = op_of(catalog, about->op, error);
    if (!op)
        return false;
    if (!about->name || !*about->name || !about->launch)
        return kp_fail(error, KP_EXIT_USAGE, "a variant of %s lacks its .name or .launch",
                       about->op);

    const kp_build build = about->kind == KP_KIND_CUDA_VARIANT ? KP_CUDA_BUILD : KP_EMU_BUILD;
    const int at = kp_variant_named(op, about->name);
    if (at >= 0) {
        kp_impl *earlier = &op->variants[at];
        if (earlier->origin != origin || earlier->builds[build].launch)
            return kp_fail(error, KP_EXIT_USAGE, "%s has a variant %s already: rename it",
                           about->op, about->name);
        earlier->builds[build] = *about;
        return true;
    }
    impl.builds[build] = *about;
    impl.knobs = copy_table(catalog, about->knobs, sizeof *impl.knobs, &impl.knob_count);
    impl.defects = copy_table(catalog, about->defects, sizeof *impl.defects, &impl.defect_count);
    kp_impl *variants = grow(catalog, op->variants, op->variant_count, sizeof impl);
    if (!has_room(catalog, error) || !variants)
        return false;
    op->variants = variants;
    op->variants[op->variant_count++] = impl;
    return true;
}

/* A plugin's own choice of baseline comes before the operation's. */
static int baseline_rank(const kp_op *op, const kp_impl *impl)
{
    return impl->baseline + (impl->about.baseline && impl->origin != op->origin);
}

static bool comes_before(const kp_op *op, const kp_impl *a, const kp_impl *b)
{
    const int order = baseline_rank(op, a) - baseline_rank(op, b);
    return order ? order > 0 : strcmp(a->about.name, b->about.name) < 0;
}

/* Checks the variants from `first` on, which one plugin has just added, and sorts them in. */
static bool admit_variants(kp_op *op, size_t first, kp_error *error)
{
    bool declared = false;
    for (size_t i = first; i < op->variant_count; i++)
        declared = declared || op->variants[i].about.baseline;
    for (size_t i = first; i < op->variant_count; i++) {
        kp_impl impl = op->variants[i];
        impl.baseline = declared ? impl.about.baseline : kp_is_named_naive(impl.about.name);
        if (!kp_validate_variant(op, &impl, error))
            return false;
        if (op->origin == &kp_plugin_entry_point && impl.origin != op->origin)
            impl.defect_count = 0;
        size_t at = i;
        for (; at > 0 && comes_before(op, &impl, &op->variants[at - 1]); at--)
            op->variants[at] = op->variants[at - 1];
        op->variants[at] = impl;
    }
    return true;
}

bool kp_register(kp_catalog *catalog, const kp_plugin_entry *entry, kp_error *error)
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
    for (size_t i = 0; i < catalog->count; i++) {
        kp_op *op = &catalog->ops[i];
        size_t first = op->variant_count;
        while (first > 0 && op->variants[first - 1].origin == entry)
            first--;
        if (!admit_variants(op, first, error))
            return false;
    }
    return true;
}
