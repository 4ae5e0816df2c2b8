#include "core/params.h"

#include <strings.h>

const char *kp_next_word(const char *words)
{
    words += strcspn(words, " ");
    return words + strspn(words, " ");
}

static int position_in(const char *words, const char *word)
{
    const size_t length = strcspn(word, " ");
    for (int position = 0; *words; words = kp_next_word(words), position++)
        if (strcspn(words, " ") == length && strncasecmp(words, word, length) == 0)
            return position;
    return -1;
}

int kp_dtype_named(const char *word)
{
    const kp_dtype_traits *traits = NULL;
    for (int dtype = 0; (traits = kp_traits((kp_dtype)dtype)); dtype++)
        if (position_in(traits->name, word) >= 0 || position_in(traits->aliases, word) >= 0)
            return dtype;
    return position_in("dtype", word) >= 0 ? KP_STORAGE : -1;
}

const char *kp_dtype_name(kp_dtype dtype)
{
    const kp_dtype_traits *traits = kp_traits(dtype);
    if (traits)
        return traits->name;
    if (dtype == KP_TF32)
        return "tf32";
    return dtype == KP_STORAGE ? "dtype" : "f32|f64";
}

bool kp_param_is_choice(const kp_param *param)
{
    return param->type == KP_PARAM_CHOICE || param->type == KP_PARAM_DTYPE;
}

int kp_param_choice(const kp_param *param, const char *word)
{
    if (param->type == KP_PARAM_CHOICE)
        return position_in(param->choices, word);
    const int dtype = kp_dtype_named(word);
    for (const char *choice = param->choices; *choice; choice = kp_next_word(choice))
        if (kp_dtype_named(choice) == dtype)
            return dtype;
    return -1;
}

bool kp_param_allows(const kp_op *op, size_t param, double value)
{
    const kp_param *about = &op->params[param];
    if (about->type == KP_PARAM_DTYPE)
        return (op->dtypes[param] & kp_dtype_bit((kp_dtype)(int32_t)value)) != 0;
    if (about->type == KP_PARAM_REAL && about->bytes == sizeof(float))
        return value >= (double)(float)about->min && value <= (double)(float)about->max;
    return value >= about->min && value <= about->max;
}

static kp_dtype member_type(const kp_param *param)
{
    if (param->type == KP_PARAM_REAL)
        return param->bytes == sizeof(float) ? KP_F32 : KP_F64;
    return param->bytes == sizeof(int32_t) ? KP_I32 : KP_I64;
}

double kp_args_get(const kp_param *param, const void *args)
{
    return kp_read((const char *)args + param->offset, member_type(param), 0);
}

void kp_args_set(const kp_param *param, void *args, double value)
{
    kp_write((char *)args + param->offset, member_type(param), 0, value);
}

kp_values kp_args_values(const kp_op *op, const void *args)
{
    kp_values values = {0};
    for (size_t i = 0; i < op->param_count; i++)
        values.of[i] = kp_args_get(&op->params[i], args);
    return values;
}

kp_values kp_default_values(const kp_op *op)
{
    kp_values values = {0};
    for (size_t i = 0; i < op->param_count; i++)
        values.of[i] = op->params[i].initial;
    return values;
}

const void *kp_args_pointer(const kp_op *op, const void *args, size_t tensor)
{
    const void *data = NULL;
    memcpy((void *)&data, (const char *)args + op->tensors[tensor].offset, sizeof data);
    return data;
}

void kp_args_point(const kp_op *op, void *args, size_t tensor, const void *data)
{
    memcpy((char *)args + op->tensors[tensor].offset, (const void *)&data, sizeof data);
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

const kp_param *kp_tensor_dtype_param(const kp_op *op, size_t tensor)
{
    const kp_tensor *about = &op->tensors[tensor];
    if (about->dtype != KP_STORAGE && about->dtype != KP_COMPUTE)
        return NULL;
    for (size_t i = 0; i < op->param_count; i++)
        if (op->params[i].type == KP_PARAM_DTYPE &&
            (!about->dtype_from || strcmp(about->dtype_from, op->params[i].name) == 0))
            return &op->params[i];
    return NULL;
}

void kp_args_resolve_dtypes(const kp_op *op, void *args)
{
    for (size_t i = 0; i < op->param_count; i++)
        if (op->params[i].type == KP_PARAM_DTYPE && kp_args_get(&op->params[i], args) == KP_STORAGE)
            kp_args_set(&op->params[i], args, kp_args_get(kp_dtype_param(op), args));
}

kp_dtype kp_tensor_dtype(const kp_op *op, const void *args, size_t tensor)
{
    const kp_dtype declared = op->tensors[tensor].dtype;
    const kp_param *param = kp_tensor_dtype_param(op, tensor);
    if (!param)
        return declared;
    const kp_dtype chosen = (kp_dtype)kp_args_get(param, args);
    return declared == KP_STORAGE ? chosen : kp_compute_dtype(chosen);
}

double kp_shape_count(const kp_shape *shape)
{
    double count = shape->rank > 0;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= (double)shape->dims[axis];
    return count;
}
