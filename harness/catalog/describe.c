#include "harness/catalog/describe.h"

#include "harness/catalog/args.h"
#include "harness/support/memory.h"

#include <stdio.h>

static cJSON *add_named(cJSON *array, const char *name)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddStringToObject(item, "name", name);
    cJSON_AddItemToArray(array, item);
    return item;
}

static void add_text(cJSON *object, const char *key, const char *text)
{
    if (text)
        cJSON_AddStringToObject(object, key, text);
}

static void describe_param(cJSON *params, const kp_param *param)
{
    cJSON *item = add_named(params, param->name);
    add_text(item, "role", kp_param_role(param));
    add_text(item, "help", param->help);
    kp_json_set(item, "default", kp_param_json(param, param->initial));
    if (!param->choices) {
        cJSON_AddNumberToObject(item, "min", param->min);
        cJSON_AddNumberToObject(item, "max", param->max);
        return;
    }
    kp_strings choices = kp_param_choices(param);
    kp_json_set(item, "choices", kp_json_from_strings(&choices));
    kp_strings_free(&choices);
}

static void describe_case(cJSON *cases, const kp_case *use_case)
{
    static const char *const names[] = {"smoke", "standard", "sweep", "edge", "big_edge", "regime"};
    cJSON *item = add_named(cases, use_case->name);
    add_text(item, "settings", use_case->settings);
    cJSON_AddBoolToObject(item, "misaligned", use_case->misaligned);
    cJSON *uses = cJSON_AddArrayToObject(item, "uses");
    for (size_t bit = 0; bit < KP_COUNT(names); bit++)
        if (use_case->uses >> bit & 1U)
            cJSON_AddItemToArray(uses, cJSON_CreateString(names[bit]));
}

void kp_add_precision(cJSON *object, const kp_variant *variant)
{
    if (variant->computes_in)
        add_text(object, "computes_in", kp_dtype_name(variant->computes_in));
    if (variant->accumulates_in)
        add_text(object, "accumulates_in", kp_dtype_name(variant->accumulates_in));
}

static void describe_variant(cJSON *variants, const kp_impl *impl)
{
    cJSON *item = add_named(variants, impl->about.name);
    add_text(item, "summary", impl->about.summary);
    add_text(item, "improves_on", impl->about.improves_on);
    kp_add_precision(item, &impl->about);
    cJSON_AddBoolToObject(item, "baseline", impl->baseline);
    cJSON_AddBoolToObject(item, "deterministic", impl->about.deterministic);
    cJSON_AddNumberToObject(item, "tile", (double)impl->about.tile);
    cJSON_AddNumberToObject(item, "min_sm", impl->about.min_sm);
    cJSON *backends = cJSON_AddArrayToObject(item, "backends");
    for (kp_backend_id id = 0; id < KP_BACKEND_COUNT; id++)
        if (impl->builds[kp_backend_type_of(id)->build].launch)
            cJSON_AddItemToArray(backends, cJSON_CreateString(kp_backend_name(id)));
    cJSON *knobs = cJSON_AddArrayToObject(item, "knobs");
    for (size_t i = 0; i < impl->knob_count; i++)
        kp_json_set(
            add_named(knobs, impl->knobs[i].name), "values",
            cJSON_CreateIntArray(impl->knobs[i].values, (int)kp_knob_size(&impl->knobs[i])));
    cJSON *defects = cJSON_AddArrayToObject(item, "defects");
    for (size_t i = 0; i < impl->defect_count; i++)
        add_text(add_named(defects, impl->defects[i].name), "description",
                 impl->defects[i].description);
}

cJSON *kp_describe_op(const kp_op *op)
{
    cJSON *json = cJSON_CreateObject();
    add_text(json, "name", op->about.name);
    add_text(json, "summary", op->about.summary);
    add_text(json, "header", op->about.header);
    cJSON_AddNumberToObject(json, "k", op->reference.k);

    cJSON *params = cJSON_AddArrayToObject(json, "params");
    for (size_t i = 0; i < op->param_count; i++)
        describe_param(params, &op->params[i]);
    cJSON *tensors = cJSON_AddArrayToObject(json, "tensors");
    for (size_t i = 0; i < op->tensor_count; i++) {
        cJSON *tensor = add_named(tensors, op->tensors[i].name);
        add_text(tensor, "direction", op->tensors[i].output ? "out" : "in");
        const char *param = op->tensors[i].dtype == KP_STORAGE ? op->tensors[i].dtype_from : NULL;
        add_text(tensor, "dtype", param ? param : kp_dtype_name(op->tensors[i].dtype));
        add_text(tensor, "help", op->tensors[i].help);
    }
    cJSON *variants = cJSON_AddArrayToObject(json, "variants");
    for (size_t i = 0; i < op->variant_count; i++)
        describe_variant(variants, &op->variants[i]);
    cJSON *cases = cJSON_AddArrayToObject(json, "cases");
    for (size_t i = 0; i < op->case_count; i++)
        describe_case(cases, &op->cases[i]);
    return json;
}

void kp_add_family(cJSON *object, const kp_op *op)
{
    char family[64];
    if (op->about.header && sscanf(op->about.header, "kernels/%63[^/]/", family) == 1)
        cJSON_AddStringToObject(object, "family", family);
}
