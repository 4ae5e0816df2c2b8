#include "harness/run/knobs.h"

#include <stdlib.h>

static bool choose(const kp_knob *knob, const char *text, int32_t *value, kp_error *error)
{
    kp_strings values = {0};
    for (size_t i = 0; i < kp_knob_size(knob); i++)
        kp_strings_take(&values, kp_format("%d", knob->values[i]));
    const ptrdiff_t at = kp_strings_find(&values, text);
    if (at >= 0) {
        *value = knob->values[at];
    } else {
        char *all = kp_strings_join(&values, ", ");
        kp_set_error(error, KP_EXIT_USAGE, "does not take %s=%s: choose from %s", knob->name, text,
                     all);
        free(all);
    }
    kp_strings_free(&values);
    return at >= 0;
}

bool kp_fixed_knobs(const kp_op *op, const kp_impl *impl, const kp_strings *pairs,
                    int32_t fixed[KP_MAX_KNOBS], kp_error *error)
{
    memset(fixed, 0, KP_MAX_KNOBS * sizeof *fixed);
    bool ok = true;
    for (size_t i = 0; ok && i < pairs->count; i++) {
        char *name = NULL;
        const char *value = kp_split_pair(pairs->items[i], "KNOB=VALUE", &name, error);
        ok = value != NULL;
        for (size_t k = 0; ok && k < impl->knob_count; k++)
            if (strcmp(name, impl->knobs[k].name) == 0 &&
                !choose(&impl->knobs[k], value, &fixed[k], error))
                ok = kp_fail(error, error->code, "%s/%s %s", op->about.name, impl->about.name,
                             error->message);
        free(name);
    }
    return ok;
}

kp_setting kp_setting_of(const kp_impl *impl, const cJSON *knobs)
{
    kp_setting setting = {0};
    for (size_t k = 0; k < impl->knob_count; k++)
        setting.of[k] =
            (int32_t)kp_json_integer(knobs, impl->knobs[k].name, impl->knobs[k].values[0]);
    return setting;
}
