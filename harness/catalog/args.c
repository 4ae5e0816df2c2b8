#include "harness/catalog/args.h"

#include "harness/support/buffer.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <strings.h>

static bool is_choice(const kp_param *param)
{
    return param->type == KP_PARAM_CHOICE || param->type == KP_PARAM_DTYPE;
}

kp_strings kp_param_choices(const kp_param *param)
{
    kp_strings choices = {0};
    kp_strings_split(&choices, param->choices ? param->choices : "", " ");
    return choices;
}

/* A floating-point type by any of its usual names, or -1. */
static int dtype_named(const char *name)
{
    static const char *const names[][4] = {
        [KP_F32] = {"f32", "fp32", "float32", "float"},
        [KP_F16] = {"f16", "fp16", "float16", "half"},
        [KP_BF16] = {"bf16", "bfloat16", "bfp16", "bfloat"},
        [KP_F64] = {"f64", "fp64", "float64", "double"},
    };
    for (size_t dtype = 0; dtype < KP_COUNT(names); dtype++)
        for (size_t i = 0; i < KP_COUNT(names[0]); i++)
            if (strcasecmp(name, names[dtype][i]) == 0)
                return (int)dtype;
    return -1;
}

bool kp_param_choices_valid(const kp_param *param)
{
    kp_strings choices = kp_param_choices(param);
    bool valid = choices.count > 0;
    for (size_t i = 0; param->type == KP_PARAM_DTYPE && i < choices.count; i++)
        valid = valid && dtype_named(choices.items[i]) >= 0;
    kp_strings_free(&choices);
    return valid;
}

kp_values kp_default_values(const kp_op *op)
{
    kp_values values = {0};
    for (size_t i = 0; i < op->param_count; i++) {
        const kp_param *param = &op->params[i];
        kp_strings choices = kp_param_choices(param);
        values.of[i] =
            param->type == KP_PARAM_DTYPE ? dtype_named(choices.items[0]) : param->initial;
        kp_strings_free(&choices);
    }
    return values;
}

static bool parse_choice(const kp_param *param, const char *text, double *value, kp_error *error)
{
    kp_strings choices = kp_param_choices(param);
    const bool typed = param->type == KP_PARAM_DTYPE;
    bool found = false;
    for (size_t i = 0; i < choices.count && !found; i++) {
        found = typed ? dtype_named(text) == dtype_named(choices.items[i])
                      : strcasecmp(text, choices.items[i]) == 0;
        *value = typed ? (double)dtype_named(text) : (double)i;
    }
    if (!found && typed)
        kp_set_error(error, KP_EXIT_USAGE, "dtype=%s is not one of %s", text, param->choices);
    else if (!found)
        kp_set_unknown(error, param->name, text, &choices);
    kp_strings_free(&choices);
    return found;
}

bool kp_param_parse(const kp_param *param, const char *text, double *value, kp_error *error)
{
    if (is_choice(param))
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
    return is_choice(param) ? cJSON_CreateString(text.text)
                            : cJSON_CreateNumber(strtod(text.text, NULL));
}

const char *kp_param_role(const kp_param *param)
{
    if (param->feeds)
        return "generator";
    return param->type == KP_PARAM_SIZE ? "size" : "option";
}

const kp_param *kp_dtype_param(const kp_op *op)
{
    for (size_t i = 0; i < op->param_count; i++)
        if (op->params[i].type == KP_PARAM_DTYPE)
            return &op->params[i];
    return NULL;
}

int kp_first_size(const kp_op *op)
{
    for (size_t i = 0; i < op->param_count; i++)
        if (op->params[i].type == KP_PARAM_SIZE)
            return (int)i;
    return -1;
}

cJSON *kp_values_json(const kp_op *op, const kp_values *values)
{
    cJSON *params = cJSON_CreateObject();
    for (size_t i = 0; i < op->param_count; i++)
        kp_json_set(params, op->params[i].name, kp_param_json(&op->params[i], values->of[i]));
    return params;
}

static kp_dtype member_type(const kp_param *param)
{
    if (param->type == KP_PARAM_REAL)
        return param->bytes == sizeof(float) ? KP_F32 : KP_F64;
    return param->bytes == sizeof(int32_t) ? KP_I32 : KP_I64;
}

void kp_args_set(const kp_param *param, void *args, double value)
{
    kp_write((char *)args + param->offset, member_type(param), 0, value);
}

static double get(const kp_param *param, const void *args)
{
    return kp_read((const char *)args + param->offset, member_type(param), 0);
}

void *kp_args_new(const kp_op *op, const kp_values *values)
{
    void *args = kp_alloc(1, op->about.args_size);
    for (size_t i = 0; i < op->param_count; i++)
        kp_args_set(&op->params[i], args, values->of[i]);
    return args;
}

void *kp_args_copy(const kp_op *op, const void *args)
{
    return memcpy(kp_alloc(1, op->about.args_size), args, op->about.args_size);
}

kp_values kp_args_values(const kp_op *op, const void *args)
{
    kp_values values = {0};
    for (size_t i = 0; i < op->param_count; i++)
        values.of[i] = get(&op->params[i], args);
    return values;
}

void kp_args_point(const kp_op *op, void *args, size_t tensor, const void *data)
{
    memcpy((char *)args + op->tensors[tensor].offset, (const void *)&data, sizeof data);
}

kp_dtype kp_tensor_dtype(const kp_op *op, const void *args, size_t tensor)
{
    const kp_dtype declared = op->tensors[tensor].dtype;
    const kp_param *param = kp_dtype_param(op);
    if (declared <= KP_U64 || !param)
        return declared;
    const kp_dtype chosen = (kp_dtype)get(param, args);
    return declared == KP_STORAGE ? chosen : kp_compute_dtype(chosen);
}

double kp_shape_count(const kp_shape *shape)
{
    double count = shape->rank > 0;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= (double)shape->dims[axis];
    return count;
}

char *kp_shape_text(const kp_shape *shape)
{
    char *text = kp_format("[");
    for (int axis = 0; axis < shape->rank; axis++)
        kp_append(&text, "%s%lld", axis ? "," : "", (long long)shape->dims[axis]);
    kp_append(&text, "]");
    return text;
}
