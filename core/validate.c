#include "core/validate.h"

#include "core/params.h"

static bool has_choices(const kp_op *op, const kp_param *param)
{
    const char *word = param->choices ? param->choices + strspn(param->choices, " ") : "";
    bool valid = *word != '\0';
    for (; *word && param->type == KP_PARAM_DTYPE; word = kp_next_word(word))
        valid = valid && kp_dtype_named(word) >= 0 &&
                (kp_dtype_named(word) != KP_STORAGE || param != kp_dtype_param(op));
    return valid;
}

static const char *param_fault(const kp_op *op, const kp_param *param)
{
    if (kp_param_is_choice(param)) {
        if (param->bytes != sizeof(int32_t))
            return "must be an enum or an int32_t";
        return has_choices(op, param) ? NULL : "has no choices, or a dtype that is none";
    }
    if (param->bytes != 4 && param->bytes != 8)
        return "must have 4 or 8 bytes";
    if (!(param->min <= param->initial && param->initial <= param->max))
        return "has a default outside its range";
    const double most = param->bytes == 4 ? INT32_MAX : 0x1p53;
    if (param->type != KP_PARAM_REAL && (param->max > most || param->min < -most - 1))
        return "has a range that its type cannot hold";
    return NULL;
}

bool kp_validate_op(const kp_op *op, kp_error *error)
{
    const char *name = op->about.name;
    if (!op->about.shape)
        return kp_fail(error, KP_EXIT_USAGE, "%s lacks its .shape", name);
    if (op->param_count > KP_MAX_PARAMS || op->tensor_count > KP_MAX_TENSORS)
        return kp_fail(error, KP_EXIT_USAGE, "%s has more than %d parameters or %d tensors", name,
                       KP_MAX_PARAMS, KP_MAX_TENSORS);
    for (size_t i = 0; i < op->param_count; i++) {
        const char *fault = param_fault(op, &op->params[i]);
        if (fault)
            return kp_fail(error, KP_EXIT_USAGE, "parameter %s of %s %s", op->params[i].name, name,
                           fault);
    }
    if (op->about.one_argument && kp_first_size(op) < 0)
        return kp_fail(error, KP_EXIT_USAGE, "%s is .one_argument, so it needs a KP_SIZE to sweep",
                       name);
    for (size_t i = 0; i < op->tensor_count; i++) {
        const kp_tensor *tensor = &op->tensors[i];
        if (tensor->dtype_from && !kp_tensor_dtype_param(op, i))
            return kp_fail(error, KP_EXIT_USAGE,
                           "tensor %s of %s has .dtype_from = \"%s\": it must be KP_STORAGE, and "
                           "that a KP_TENSOR_DTYPE",
                           tensor->name, name, tensor->dtype_from);
        if (!kp_traits(tensor->dtype) && !kp_tensor_dtype_param(op, i))
            return kp_fail(error, KP_EXIT_USAGE, "tensor %s of %s needs a fixed type, or KP_DTYPE",
                           tensor->name, name);
    }
    return true;
}

static bool is_narrow(kp_dtype dtype)
{
    return dtype == KP_TF32 || dtype == KP_F16 || dtype == KP_BF16;
}

bool kp_validate_variant(const kp_op *op, const kp_impl *impl, kp_error *error)
{
    const char *fault = NULL;
    if (op->variant_count > KP_MAX_VARIANTS)
        fault = "is one variant too many";
    else if (strcmp(impl->about.name, "reference") == 0)
        fault = "has the name that eval gives the true values: rename it";
    else if (impl->about.args_size > op->about.args_size)
        fault = "was built against newer arguments: upgrade kernproof";
    else if (impl->defect_count && !impl->baseline)
        fault = "declares a known defect, which only a .baseline may; see .approximate";
    else if (!(impl->about.approximate >= 0 && impl->about.approximate < 1))
        fault = "needs an .approximate under 1";
    else if (impl->about.computes_in && !is_narrow(impl->about.computes_in))
        fault = "has a .computes_in that is none of KP_TF32, KP_F16 and KP_BF16";
    else if (impl->about.accumulates_in && impl->about.accumulates_in != KP_F16)
        fault = "has an .accumulates_in that is not KP_F16";
    else if (impl->knob_count > KP_MAX_KNOBS)
        fault = "has too many knobs";
    for (size_t i = 0; i < impl->knob_count; i++)
        if (kp_knob_size(&impl->knobs[i]) == 0)
            fault = "has a knob without a positive value";
    return !fault ||
           kp_fail(error, KP_EXIT_USAGE, "%s/%s %s", op->about.name, impl->about.name, fault);
}
