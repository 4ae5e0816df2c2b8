#include "harness/catalog/newer_names.h"

#include "harness/support/memory.h"

#include <string.h>

/* The release's operations and their variants. This list never grows. */
static const char *const released[][2] = {
    {"activation_backward", "naive vector"},
    {"activation_backward_output", "naive vector"},
    {"activation_forward", "naive vector"},
    {"cab_to_cxyz", "factored naive"},
    {"cast", "naive vector"},
    {"collocate", "columns naive tiled"},
    {"combine", "naive vector"},
    {"curve", "naive vector"},
    {"cxyz_to_cab", "factored naive"},
    {"extract_dimension", "gather naive"},
    {"hashgrid_backward", "naive paired"},
    {"hashgrid_backward_input", "naive paired"},
    {"hashgrid_double_backward", "naive paired"},
    {"hashgrid_forward", "naive paired"},
    {"integrate", "columns naive"},
    {"morton_decode", "naive vector"},
    {"morton_encode", "naive vector"},
    {"permuto_backward", "blocked naive sorted"},
    {"permuto_forward", "blocked naive sorted stars"},
    {"random_uniform", "leapfrog naive"},
    {"rollover", "naive scatter"},
    {"sh_backward", "naive recompute"},
    {"sh_backward_stored", "naive warp"},
    {"sh_forward", "naive naive_fixed16 naive_soa soa staged"},
    {"shuffle", "gather lattice naive"},
    {"softmax", "naive rows"},
    {"splat_backward", "naive tiled warp"},
    {"splat_forward", "naive tiled"},
    {"tokens_decode", "naive vector"},
    {"tokens_encode", "naive vector"},
    {"trim", "gather naive"},
};

/* The variant is null for the operation itself. */
static bool was_released(const char *op, const char *variant)
{
    size_t i = 0;
    while (i < KP_COUNT(released) && strcmp(released[i][0], op) != 0)
        i++;
    if (i == KP_COUNT(released) || !variant)
        return i < KP_COUNT(released);
    kp_strings variants = {0};
    kp_strings_split(&variants, released[i][1], " ");
    const bool found = kp_strings_find(&variants, variant) >= 0;
    kp_strings_free(&variants);
    return found;
}

static void hide_operation(kp_catalog *catalog, const char *name, kp_strings *hidden)
{
    kp_op *op = kp_op_named(catalog, name);
    if (!op || op->origin != &kp_plugin_entry_point || was_released(name, NULL))
        return;
    for (size_t i = 0; i < op->variant_count; i++)
        if (op->variants[i].origin != op->origin)
            return; /* another plugin needs it */
    memmove(op, op + 1, (size_t)(&catalog->ops[--catalog->count] - op) * sizeof *op);
    kp_strings_add(hidden, name);
}

static void hide_variant(kp_catalog *catalog, const kp_variant *own, kp_strings *hidden)
{
    kp_op *op = kp_op_named(catalog, own->op);
    const int at = op && was_released(own->op, NULL) ? kp_variant_named(op, own->name) : -1;
    if (at < 0 || op->variants[at].origin != &kp_plugin_entry_point ||
        was_released(own->op, own->name))
        return;
    kp_impl *impl = &op->variants[at];
    memmove(impl, impl + 1, (--op->variant_count - (size_t)at) * sizeof *impl);
    kp_strings_take(hidden, kp_format("%s/%s", own->op, own->name));
}

void kp_hide_newer_names(kp_catalog *catalog, const kp_plugin_entry *plugin, kp_strings *hidden)
{
    for (const void *const *item = plugin->begin; plugin->abi <= KP_ABI && item != plugin->end;
         item++) {
        const kp_kind kind = ((const kp_descriptor *)*item)->kind;
        if (kind == KP_KIND_OPERATION)
            hide_operation(catalog, ((const kp_operation *)*item)->name, hidden);
        else if (kind == KP_KIND_CUDA_VARIANT || kind == KP_KIND_EMU_VARIANT)
            hide_variant(catalog, *item, hidden);
    }
}
