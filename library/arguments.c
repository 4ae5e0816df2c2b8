#include "library/arguments.h"

#include "library/failure.h"

kp_status kp_find_linked_op(const char *name, const kp_op **op)
{
    *op = kp_op_named(kp_linked_catalog(), name);
    return *op ? KP_OK
               : kp_refuse(KP_UNSUPPORTED, "this libkernproof has no operation %s",
                           name ? name : "(null)");
}

kp_status kp_call_take(const kp_call *given, size_t size, kp_call *call)
{
    *call = (kp_call){0};
    if (given && !kp_copy_sized(call, sizeof *call, given, size))
        return kp_refuse(KP_UNSUPPORTED, "a member of kp_call is newer than this libkernproof");
    return KP_OK;
}

void kp_arguments_reset(const kp_op *op, void *args, size_t size)
{
    memset(args, 0, size);
    for (size_t p = 0; p < op->param_count; p++)
        if (op->params[p].offset + op->params[p].bytes <= size)
            kp_args_set(&op->params[p], args, op->params[p].initial);
}

static kp_status refuse_value(const kp_op *op, const kp_param *param, double value)
{
    if (param->choices)
        return kp_refuse(KP_BAD_ARGUMENTS, "%s: %s is %.15g, which stands for none of: %s",
                         op->about.name, param->name, value, param->choices);
    return kp_refuse(KP_BAD_ARGUMENTS, "%s: %s is %.15g, and must be from %.15g to %.15g",
                     op->about.name, param->name, value, param->min, param->max);
}

kp_status kp_arguments_take(const kp_op *op, const void *given, size_t size, kp_any_args *args)
{
    if (!given)
        return kp_refuse(KP_BAD_ARGUMENTS, "%s: the arguments are null", op->about.name);
    if (!kp_copy_sized(args, op->about.args_size, given, size))
        return kp_refuse(KP_UNSUPPORTED, "%s: an argument is newer than this libkernproof",
                         op->about.name);
    for (size_t p = 0; p < op->param_count; p++) {
        const kp_param *param = &op->params[p];
        if (param->feeds || param->offset + param->bytes > size)
            kp_args_set(param, args, param->initial);
        else if (!kp_param_allows(op, p, kp_args_get(param, args)))
            return refuse_value(op, param, kp_args_get(param, args));
    }
    kp_args_resolve_dtypes(op, args);
    return KP_OK;
}

kp_status kp_arguments_check_tensors(const kp_op *op, const kp_any_args *args, bool structure_only)
{
    for (size_t t = 0; t < op->tensor_count; t++) {
        if (kp_args_pointer(op, args, t) || (structure_only && !op->tensors[t].structure))
            continue;
        const kp_shape shape = op->about.shape(args, (int)t);
        if (kp_shape_count(&shape) != 0)
            return kp_refuse(KP_BAD_ARGUMENTS, "%s: %s is null", op->about.name,
                             op->tensors[t].name);
    }
    return KP_OK;
}
