/* The entry points behind the typed functions. */
#include "harness/support/version.h"
#include "library/arguments.h"
#include "library/choose.h"
#include "library/cpu.h"
#include "library/derived.h"
#include "library/failure.h"
#include "library/gpu.h"

#include <string.h>

_Static_assert(KP_CHOICE_KNOBS == KP_MAX_KNOBS, "a choice must hold every knob");

enum { WORKSPACE_ALIGNMENT = 256 };

typedef struct {
    kp_call call;
    kp_dispatch dispatch;
    kp_any_args args;
} request;

const char *kp_library_version(void)
{
    return kp_version;
}

kp_status kp_library_defaults(const char *op, void *args, size_t args_size)
{
    const kp_op *known = NULL;
    const kp_status status = kp_find_linked_op(op, &known);
    if (!args)
        return kp_refuse(KP_BAD_ARGUMENTS, "the arguments are null");
    if (status == KP_OK)
        kp_arguments_reset(known, args, args_size);
    else
        memset(args, 0, args_size);
    return status;
}

/* A value that stands for another, as b_dtype's default does for dtype, must go on doing so: every
 * call resolves it anew. Only a ragged operation's calls skip `prepare`, and need what it set. */
static void restore_parameters(const kp_op *op, kp_any_args *copy, const void *given, size_t size)
{
    for (const kp_param *param = op->params; param < op->params + op->param_count; param++)
        if (param->offset + param->bytes <= size && !param->feeds &&
            (!op->ragged || param->type == KP_PARAM_DTYPE))
            memcpy(copy->bytes + param->offset, (const char *)given + param->offset, param->bytes);
}

kp_status kp_library_prepare(const char *op, void *args, size_t args_size)
{
    const kp_op *known = NULL;
    kp_any_args copy;
    kp_status status = kp_find_linked_op(op, &known);
    if (status != KP_OK)
        return status;
    status = kp_arguments_take(known, args, args_size, &copy);
    if (status == KP_OK)
        status = kp_arguments_check_tensors(known, &copy, true);
    if (status == KP_OK)
        status = kp_derive(known, &copy);
    if (status == KP_OK) {
        kp_mark_prepared(known, &copy, sizeof copy, true);
        restore_parameters(known, &copy, args, args_size);
        kp_copy_sized(args, args_size, &copy, known->about.args_size);
    } else if (args) {
        kp_mark_prepared(known, args, args_size, false);
    }
    return status;
}

static kp_status complete_arguments(request *asked, const void *args, size_t args_size)
{
    const kp_op *op = asked->dispatch.op;
    const char *name = op->about.name;
    const kp_status status = kp_arguments_take(op, args, args_size, &asked->args);
    if (status != KP_OK)
        return status;
    if (!op->ragged)
        return kp_derive_cached(op, &asked->args);
    if (!asked->call.prepared)
        return kp_refuse(KP_BAD_ARGUMENTS,
                         "%s: call kp_%s_prepare on host pointers first, and set kp_call.prepared",
                         name, name);
    if (!kp_is_prepared(op, &asked->args))
        return kp_refuse(
            KP_BAD_ARGUMENTS,
            "%s: kp_%s_prepare has not accepted these arguments, or they have changed since", name,
            name);
    return KP_OK;
}

static kp_status resolve(request *asked, const char *op, const void *args, size_t args_size,
                         const kp_call *call, size_t call_size)
{
    kp_status status = kp_call_take(call, call_size, &asked->call);
    if (status != KP_OK)
        return status;
    kp_dispatch *dispatch = &asked->dispatch;
    *dispatch = (kp_dispatch){.args = &asked->args,
                              .gpu = asked->call.gpu,
                              .emulate = asked->call.emulate,
                              .deterministic = asked->call.deterministic};
    status = kp_find_linked_op(op, &dispatch->op);
    if (status == KP_OK)
        status = complete_arguments(asked, args, args_size);
    if (status != KP_OK)
        return status;

    if (dispatch->gpu && !dispatch->gpu->name)
        return kp_refuse(KP_BAD_ARGUMENTS, "kp_call.gpu has no name");
    if (!dispatch->gpu && dispatch->emulate)
        dispatch->gpu = kp_emulated_gpu();
    else if (!dispatch->gpu)
        status = kp_current_gpu(&dispatch->gpu);
    return status == KP_OK ? kp_choose(dispatch) : status;
}

kp_status kp_library_choose(const char *op, const void *args, size_t args_size, const kp_call *call,
                            size_t call_size, kp_choice *choice, size_t choice_size)
{
    if (!choice)
        return kp_refuse(KP_BAD_ARGUMENTS, "the pointer for the answer is null");
    request asked;
    kp_choice made = {0};
    const kp_status status = resolve(&asked, op, args, args_size, call, call_size);
    if (status == KP_OK) {
        const kp_variant *variant = asked.dispatch.variant;
        made.variant = variant->name;
        made.pick = asked.dispatch.pick;
        made.workspace_bytes = asked.dispatch.workspace_bytes;
        made.deterministic = variant->deterministic;
        made.knob_count = (int32_t)asked.dispatch.impl->knob_count;
        for (int32_t i = 0; i < made.knob_count; i++) {
            made.knob_names[i] = asked.dispatch.impl->knobs[i].name;
            made.knob_values[i] = asked.dispatch.knobs[i];
        }
    }
    kp_copy_sized(choice, choice_size, &made, sizeof made);
    return status;
}

static kp_status check_workspace(const request *asked)
{
    const kp_variant *variant = asked->dispatch.variant;
    const size_t needed = asked->dispatch.workspace_bytes;
    const size_t given = asked->call.workspace ? asked->call.workspace_bytes : 0;
    if (given < needed)
        return kp_refuse(KP_BAD_WORKSPACE, "%s/%s needs %zu bytes of workspace, and has %zu",
                         variant->op, variant->name, needed, given);
    if (needed && (uintptr_t)asked->call.workspace % WORKSPACE_ALIGNMENT)
        return kp_refuse(KP_BAD_WORKSPACE, "%s: the workspace is not aligned to %d bytes",
                         variant->op, WORKSPACE_ALIGNMENT);
    return KP_OK;
}

kp_status kp_library_launch(const char *op, const void *args, size_t args_size, const kp_call *call,
                            size_t call_size)
{
    request asked;
    kp_status status = resolve(&asked, op, args, args_size, call, call_size);
    if (status == KP_OK)
        status = kp_arguments_check_tensors(asked.dispatch.op, &asked.args, false);
    if (status == KP_OK)
        status = check_workspace(&asked);
    if (status != KP_OK)
        return status;

    kp_context *context = &asked.dispatch.context;
    context->stream = asked.call.stream;
    context->workspace = asked.call.workspace;
    context->workspace_bytes = asked.dispatch.workspace_bytes;
    return asked.call.emulate ? kp_launch_on_cpu(asked.dispatch.variant, &asked.args, context)
                              : kp_launch_on_gpu(asked.dispatch.variant, &asked.args, context);
}
