#include "library/choose.h"

#include "library/failure.h"
#include "library/sources.h"

#include <string.h>

/* Takes the variant, with these knobs or else its defaults; or returns why it cannot serve. */
static const char *try_variant(kp_dispatch *dispatch, size_t position, const int32_t *knobs)
{
    const kp_builds *builds = &dispatch->op->variants[position];
    const kp_variant *variant = dispatch->emulate ? builds->emu : kp_either_build(builds);
    if (!variant)
        return "it has no build for the CPU";
    if (variant->min_sm > dispatch->gpu->device.sm)
        return "it needs a newer GPU";
    if (dispatch->deterministic && !variant->deterministic)
        return "it is not deterministic";
    for (const kp_defect *defect = variant->defects; defect && defect->name; defect++)
        if (defect->applies(dispatch->args))
            return defect->description;

    dispatch->variant = variant;
    if (knobs) {
        memcpy(dispatch->knobs, knobs, sizeof dispatch->knobs);
        if (!variant->refuses || !variant->refuses(dispatch->args, &dispatch->context))
            return NULL;
    }
    kp_default_knobs(variant, dispatch->knobs);
    return variant->refuses ? variant->refuses(dispatch->args, &dispatch->context) : NULL;
}

static bool follow_picks(kp_dispatch *dispatch)
{
    const kp_pick_table *const tables[] = {kp_callers_picks(), kp_built_in_picks()};
    kp_place place;
    kp_place_of(dispatch->op->operation, dispatch->args, &place);
    uint32_t shunned = 0;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        while (tables[i]) {
            const kp_entry *entry =
                kp_table_nearest(tables[i], dispatch->op, dispatch->gpu, &place, shunned);
            if (!entry)
                break;
            if (!try_variant(dispatch, (size_t)entry->variant, entry->knobs)) {
                dispatch->pick = entry->pick;
                return true;
            }
            shunned |= UINT32_C(1) << entry->variant;
        }
    return false;
}

static kp_status fall_back(kp_dispatch *dispatch)
{
    const kp_known_op *op = dispatch->op;
    const char *first_refusal = NULL;
    for (size_t i = 0; i < op->variant_count; i++) {
        const char *refusal = try_variant(dispatch, i, NULL);
        if (!refusal)
            return KP_OK;
        first_refusal = first_refusal ? first_refusal : refusal;
    }
    if (!first_refusal)
        return kp_refuse(KP_UNSUPPORTED, "%s has no variant without a known defect",
                         op->operation->name);
    return kp_refuse(KP_UNSUPPORTED, "%s: no variant takes this call; %s: %s", op->operation->name,
                     kp_either_build(op->variants)->name, first_refusal);
}

kp_status kp_choose(kp_dispatch *dispatch)
{
    dispatch->context = (kp_context){.struct_size = sizeof(kp_context),
                                     .knobs = dispatch->knobs,
                                     .device = &dispatch->gpu->device};
    const kp_status status = follow_picks(dispatch) ? KP_OK : fall_back(dispatch);
    if (status == KP_OK && dispatch->variant->workspace)
        dispatch->workspace_bytes =
            dispatch->variant->workspace(dispatch->args, &dispatch->context);
    return status;
}
