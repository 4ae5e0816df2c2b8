#include "harness/catalog/args.h"

#include "harness/support/memory.h"

#include <stdlib.h>

kp_strings kp_param_choices(const kp_param *param)
{
    kp_strings choices = {0};
    kp_strings_split(&choices, param->choices ? param->choices : "", " ");
    return choices;
}

static bool parse_choice(const kp_param *param, const char *text, double *value, kp_error *error)
{
    *value = strchr(text, ' ') ? -1 : kp_param_choice(param, text);
    if (*value >= 0)
        return true;
    if (param->type == KP_PARAM_DTYPE)
        return kp_fail(error, KP_EXIT_USAGE, "%s=%s is not one of %s", param->name, text,
                       param->choices);
    kp_strings choices = kp_param_choices(param);
    kp_set_unknown(error, param->name, text, &choices);
    kp_strings_free(&choices);
    return false;
}

bool kp_param_parse(const kp_param *param, const char *text, double *value, kp_error *error)
{
    if (kp_param_is_choice(param))
        return parse_choice(param, text, value, error);
    const bool whole = param->type != KP_PARAM_REAL;
    if (!kp_parse_number(text, value) || (whole && *value != floor(*value)))
        return kp_fail(error, KP_EXIT_USAGE, "%s=%s is not a %snumber", param->name, text,
                       whole ? "whole " : "");
    if (*value < param->min || *value > param->max)
        return kp_fail(error, KP_EXIT_USAGE, "%s=%s is out of range: it goes from %.15g to %.15g",
                       param->name, text, param->min, param->max);
    *value += 0.0; /* no minus zero */
    return true;
}

kp_brief kp_param_text(const kp_param *param, double value)
{
    if (param->type == KP_PARAM_DTYPE)
        return kp_brief_format("%s", kp_dtype_name((kp_dtype)value));
    if (param->type == KP_PARAM_CHOICE) {
        kp_strings choices = kp_param_choices(param);
        const size_t at = (size_t)value;
        const kp_brief word = kp_brief_format("%s", at < choices.count ? choices.items[at] : "?");
        kp_strings_free(&choices);
        return word;
    }
    if (param->type != KP_PARAM_REAL)
        return kp_brief_format("%.0f", value);
    /* The fewest digits that read back as the stored value. */
    for (int digits = 6;; digits++) {
        const kp_brief text = kp_brief_format("%.*g", digits, value);
        const double back = strtod(text.text, NULL);
        if (digits == 17 ||
            (param->bytes == sizeof(float) ? (float)back == (float)value : back == value))
            return text;
    }
}

cJSON *kp_param_json(const kp_param *param, double value)
{
    const kp_brief text = kp_param_text(param, value);
    return kp_param_is_choice(param) ? cJSON_CreateString(text.text)
                                     : cJSON_CreateNumber(strtod(text.text, NULL));
}

const char *kp_param_role(const kp_param *param)
{
    if (param->feeds)
        return "generator";
    return param->type == KP_PARAM_SIZE ? "size" : "option";
}

cJSON *kp_values_json(const kp_op *op, const kp_values *values)
{
    cJSON *params = cJSON_CreateObject();
    for (size_t i = 0; i < op->param_count; i++)
        kp_json_set(params, op->params[i].name, kp_param_json(&op->params[i], values->of[i]));
    return params;
}

void *kp_args_new(const kp_op *op, const kp_values *values)
{
    void *args = kp_alloc(1, op->about.args_size);
    for (size_t i = 0; i < op->param_count; i++)
        kp_args_set(&op->params[i], args, values->of[i]);
    kp_args_resolve_dtypes(op, args);
    return args;
}

void *kp_args_copy(const kp_op *op, const void *args)
{
    return memcpy(kp_alloc(1, op->about.args_size), args, op->about.args_size);
}

char *kp_shape_text(const kp_shape *shape)
{
    char *text = kp_format("[");
    for (int axis = 0; axis < shape->rank; axis++)
        kp_append(&text, "%s%lld", axis ? "," : "", (long long)shape->dims[axis]);
    kp_append(&text, "]");
    return text;
}
