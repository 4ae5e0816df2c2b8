#include "library/arguments.h"

#include "library/failure.h"

#include <stdlib.h>
#include <string.h>

typedef union {
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
} number;

double kp_argument_value(const kp_param *param, const void *args)
{
    const unsigned char *at = (const unsigned char *)args + param->offset;
    number stored;
    if (param->bytes == sizeof stored.i32) {
        memcpy(&stored, at, sizeof stored.i32);
        return param->type == KP_PARAM_REAL ? (double)stored.f32 : stored.i32;
    }
    memcpy(&stored, at, sizeof stored.i64);
    return param->type == KP_PARAM_REAL ? stored.f64 : (double)stored.i64;
}

void kp_argument_store(const kp_param *param, void *args, double value)
{
    const bool narrow = param->bytes == sizeof(int32_t);
    number stored;
    if (param->type == KP_PARAM_REAL)
        stored = narrow ? (number){.f32 = (float)value} : (number){.f64 = value};
    else
        stored = narrow ? (number){.i32 = (int32_t)value} : (number){.i64 = (int64_t)value};
    memcpy((unsigned char *)args + param->offset, &stored, param->bytes);
}

static bool same_word(const char *a, const char *b)
{
    for (; *a && *a != ' '; a++, b++)
        if (*a != *b)
            return false;
    return !*b || *b == ' ';
}

static const char *next_word(const char *words)
{
    while (*words && *words != ' ')
        words++;
    return *words ? words + 1 : words;
}

/* What the word at `position` of a parameter's choices stands for. */
static int choice_value(const kp_param *param, const char *word, int position)
{
    static const char *const dtypes[] = {
        [KP_F32] = "f32", [KP_F16] = "f16", [KP_BF16] = "bf16", [KP_F64] = "f64", [KP_U8] = "u8",
        [KP_I32] = "i32", [KP_U32] = "u32", [KP_I64] = "i64",   [KP_U64] = "u64"};
    for (int dtype = 0; param->type == KP_PARAM_DTYPE && dtype <= KP_U64; dtype++)
        if (same_word(word, dtypes[dtype]))
            return dtype;
    return position;
}

double kp_argument_default(const kp_param *param)
{
    return param->choices ? choice_value(param, param->choices, 0) : param->initial;
}

bool kp_argument_parse(const kp_param *param, const char *text, double *value)
{
    if (!param->choices) {
        char *end = NULL;
        *value = strtod(text, &end);
        return end != text;
    }
    int position = 0;
    for (const char *word = param->choices; *word; word = next_word(word), position++)
        if (same_word(word, text)) {
            *value = choice_value(param, word, position);
            return true;
        }
    return false;
}

uint64_t kp_argument_choices(const kp_param *param)
{
    uint64_t choices = 0;
    int position = 0;
    for (const char *word = param->choices; word && *word; word = next_word(word), position++)
        choices |= UINT64_C(1) << choice_value(param, word, position) % KP_LIBRARY_MAX_CHOICES;
    return choices;
}

static bool is_allowed(const kp_param *param, uint64_t choices, double value)
{
    if (choices)
        return value >= 0 && value < KP_LIBRARY_MAX_CHOICES && choices >> (unsigned)value & 1U;
    if (param->type == KP_PARAM_REAL && param->bytes == sizeof(float))
        return value >= (double)(float)param->min && value <= (double)(float)param->max;
    return value >= param->min && value <= param->max;
}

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

void kp_arguments_reset(const kp_operation *operation, void *args, size_t size)
{
    memset(args, 0, size);
    for (const kp_param *param = operation->params; param->name; param++)
        if (param->offset + param->bytes <= size)
            kp_argument_store(param, args, kp_argument_default(param));
}

static kp_status refuse_value(const kp_operation *operation, const kp_param *param, double value)
{
    if (param->choices)
        return kp_refuse(KP_BAD_ARGUMENTS, "%s: %s is %.15g, which stands for none of: %s",
                         operation->name, param->name, value, param->choices);
    return kp_refuse(KP_BAD_ARGUMENTS, "%s: %s is %.15g, and must be from %.15g to %.15g",
                     operation->name, param->name, value, param->min, param->max);
}

kp_status kp_arguments_take(const kp_known_op *op, const void *given, size_t size,
                            kp_any_args *args)
{
    const kp_operation *operation = op->operation;
    if (!given)
        return kp_refuse(KP_BAD_ARGUMENTS, "%s: the arguments are null", operation->name);
    if (!kp_copy_sized(args, operation->args_size, given, size))
        return kp_refuse(KP_UNSUPPORTED, "%s: an argument is newer than this libkernproof",
                         operation->name);
    for (const kp_param *param = operation->params; param->name; param++)
        if (param->feeds || param->offset + param->bytes > size)
            kp_argument_store(param, args, kp_argument_default(param));
        else if (!is_allowed(param, op->choices[param - operation->params],
                             kp_argument_value(param, args)))
            return refuse_value(operation, param, kp_argument_value(param, args));
    return KP_OK;
}

kp_status kp_arguments_prepare(const kp_operation *operation, kp_any_args *args)
{
    const char *cause = operation->prepare ? operation->prepare(args) : NULL;
    return cause ? kp_refuse(KP_BAD_ARGUMENTS, "%s: %s", operation->name, cause) : KP_OK;
}

kp_status kp_arguments_check_tensors(const kp_operation *operation, const kp_any_args *args,
                                     bool structure_only)
{
    for (const kp_tensor *tensor = operation->tensors; tensor->name; tensor++) {
        const void *data = NULL;
        memcpy(&data, args->bytes + tensor->offset, sizeof data);
        if (data || (structure_only && !tensor->structure))
            continue;
        const kp_shape shape = operation->shape(args, (int)(tensor - operation->tensors));
        bool empty = shape.rank == 0;
        for (int32_t axis = 0; axis < shape.rank; axis++)
            empty |= shape.dims[axis] == 0;
        if (!empty)
            return kp_refuse(KP_BAD_ARGUMENTS, "%s: %s is null", operation->name, tensor->name);
    }
    return KP_OK;
}
