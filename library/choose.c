#include "library/choose.h"

#include "library/failure.h"
#include "library/sources.h"

/* Takes the variant, with these knobs or else its defaults; or returns why it cannot serve. */
static const char *try_variant(kp_dispatch *dispatch, const kp_impl *impl, const int32_t *knobs)
{
    const bool for_cpu = dispatch->emulate || !impl->builds[KP_CUDA_BUILD].launch;
    const kp_variant *variant = &impl->builds[for_cpu ? KP_EMU_BUILD : KP_CUDA_BUILD];
    if (!variant->launch)
        return "it has no build for the CPU";
    if (variant->min_sm > dispatch->gpu->device.sm)
        return "it needs a newer GPU";
    if (dispatch->deterministic && !variant->deterministic)
        return "it is not deterministic";
    for (size_t i = 0; i < impl->defect_count; i++)
        if (impl->defects[i].applies(dispatch->args))
            return impl->defects[i].description;

    dispatch->impl = impl;
    dispatch->variant = variant;
    if (knobs) {
        memcpy(dispatch->knobs, knobs, sizeof dispatch->knobs);
        if (!variant->refuses || !variant->refuses(dispatch->args, &dispatch->context))
            return NULL;
    }
    kp_default_knobs(impl, dispatch->knobs);
    return variant->refuses ? variant->refuses(dispatch->args, &dispatch->context) : NULL;
}

/* The nearest pick of the tuned variant that this one improves on; or null. */
static const kp_entry *predecessor(const kp_dispatch *dispatch, const kp_pick_table *table,
                                   const kp_place *place, const kp_entry *entry, const bool *tried)
{
    const kp_op *op = dispatch->op;
    const char *name = op->variants[entry->variant].about.improves_on;
    const int wanted = name ? kp_variant_named(op, name) : -1;
    if (wanted < 0 || tried[wanted] || op->variants[wanted].baseline)
        return NULL;
    bool others[KP_MAX_VARIANTS];
    for (int i = 0; i < KP_MAX_VARIANTS; i++)
        others[i] = i != wanted;
    return kp_table_nearest(table, op, dispatch->gpu, place, others);
}

/* What a variant refuses is left to the one that it improves on. The next nearest pick may be of
 * one that won only on inputs of quite another kind. */
static bool follow_picks(kp_dispatch *dispatch, bool *tried)
{
    const kp_pick_table *const tables[] = {kp_callers_picks(), kp_built_in_picks()};
    kp_place place;
    kp_place_of(dispatch->op, dispatch->args, &place);
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        for (const kp_entry *entry = NULL; tables[i];) {
            entry = entry ? predecessor(dispatch, tables[i], &place, entry, tried) : NULL;
            if (!entry)
                entry = kp_table_nearest(tables[i], dispatch->op, dispatch->gpu, &place, tried);
            if (!entry)
                break;
            if (!try_variant(dispatch, &dispatch->op->variants[entry->variant], entry->knobs)) {
                dispatch->pick = entry->pick;
                return true;
            }
            tried[entry->variant] = true;
        }
    return false;
}

/* How many variants this one improves on, directly or through others. */
static size_t improvements(const kp_op *op, const kp_impl *impl)
{
    size_t count = 0;
    for (const char *name = impl->about.improves_on; name && count < op->variant_count; count++) {
        const int next = kp_variant_named(op, name);
        name = next < 0 ? NULL : op->variants[next].about.improves_on;
    }
    return count;
}

/* Tries the most improved variants first. */
static kp_status fall_back(kp_dispatch *dispatch)
{
    const kp_op *op = dispatch->op;
    size_t ranks[KP_MAX_VARIANTS] = {0};
    for (size_t i = 0; i < op->variant_count; i++)
        ranks[i] = improvements(op, &op->variants[i]);
    const kp_impl *first = NULL;
    for (size_t rank = op->variant_count + 1; rank-- > 0;)
        for (size_t i = 0; i < op->variant_count; i++) {
            if (ranks[i] != rank || !kp_can_dispatch(&op->variants[i]))
                continue;
            if (!try_variant(dispatch, &op->variants[i], NULL))
                return KP_OK;
            first = first ? first : &op->variants[i];
        }
    if (!first)
        return kp_refuse(KP_UNSUPPORTED, "%s has no variant without a known defect",
                         op->about.name);
    return kp_refuse(KP_UNSUPPORTED, "%s: no variant takes this call; %s: %s", op->about.name,
                     first->about.name, try_variant(dispatch, first, NULL));
}

kp_status kp_choose(kp_dispatch *dispatch)
{
    dispatch->context = (kp_context){.struct_size = sizeof(kp_context),
                                     .knobs = dispatch->knobs,
                                     .device = &dispatch->gpu->device};
    bool tried[KP_MAX_VARIANTS] = {false};
    const kp_status status = follow_picks(dispatch, tried) ? KP_OK : fall_back(dispatch);
    if (status == KP_OK && dispatch->variant->workspace)
        dispatch->workspace_bytes =
            dispatch->variant->workspace(dispatch->args, &dispatch->context);
    return status;
}
