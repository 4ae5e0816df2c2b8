/* Fills an operation's arguments from text and DLPack tensors, and goes on as a typed call. */
#include "library/arguments.h"
#include "library/dl_check.h"
#include "library/failure.h"
#include "library/gpu.h"
#include "library/table.h"

#include <stdlib.h>

struct kp_dl_plan {
    const kp_op *op;
    kp_any_args args; /* prepared */
    kp_shape shapes[KP_MAX_TENSORS];
    kp_dl_slot slots[KP_MAX_TENSORS];
};

static bool read_value(const kp_param *param, const char *text, double *value)
{
    return kp_read_setting(param, text, value) == text + strcspn(text, " ") &&
           (param->type == KP_PARAM_REAL || *value == floor(*value));
}

static kp_status apply_setting(kp_dl_plan *plan, const char *word)
{
    const kp_op *op = plan->op;
    const size_t length = strcspn(word, "= ");
    for (size_t p = 0; p < op->param_count && word[length] == '='; p++) {
        const kp_param *param = &op->params[p];
        double value = 0;
        if (strlen(param->name) != length || strncmp(param->name, word, length) != 0)
            continue;
        if (read_value(param, word + length + 1, &value) && kp_param_allows(op, p, value)) {
            kp_args_set(param, &plan->args, value);
            return KP_OK;
        }
        if (param->choices)
            return kp_refuse(KP_BAD_ARGUMENTS, "%s: %.*s is none of: %s", op->about.name,
                             (int)strcspn(word, " "), word, param->choices);
        return kp_refuse(KP_BAD_ARGUMENTS, "%s: %.*s is no %s from %.15g to %.15g", op->about.name,
                         (int)strcspn(word, " "), word,
                         param->type == KP_PARAM_REAL ? "number" : "integer", param->min,
                         param->max);
    }
    return kp_refuse(KP_BAD_ARGUMENTS, "%s: %.*s sets no parameter", op->about.name,
                     (int)strcspn(word, " "), word);
}

static void fill_slot(kp_dl_plan *plan, size_t t)
{
    const kp_tensor *tensor = &plan->op->tensors[t];
    const kp_shape *shape = &plan->shapes[t];
    plan->shapes[t] = plan->op->about.shape(&plan->args, (int)t);
    plan->slots[t] = (kp_dl_slot){.name = tensor->name,
                                  .output = tensor->output,
                                  .updated = shape->updated,
                                  .dtype = kp_tensor_dtype(plan->op, &plan->args, t),
                                  .ndim = shape->rank,
                                  .shape = shape->dims};
}

static kp_status point(const kp_dl_plan *plan, kp_any_args *args, size_t t,
                       const kp_dl_tensor *tensor, kp_dl_device device)
{
    const void *data = NULL;
    const kp_status status =
        plan->slots[t].ndim
            ? kp_dl_check(plan->op->about.name, &plan->slots[t], tensor, device, &data)
            : KP_OK;
    kp_args_point(plan->op, args, t, data);
    return status;
}

static kp_status fill_plan(kp_dl_plan *plan, const char *settings, const kp_dl_tensor *const *host)
{
    const kp_op *op = plan->op;
    kp_status status = KP_OK;
    kp_arguments_reset(op, &plan->args, op->about.args_size);
    for (settings += strspn(settings, " "); status == KP_OK && *settings;
         settings = kp_next_word(settings))
        status = apply_setting(plan, settings);
    kp_args_resolve_dtypes(op, &plan->args);
    if (status == KP_OK && op->ragged && !host)
        return kp_refuse(KP_BAD_ARGUMENTS, "%s is ragged: its plan needs its structure on the CPU",
                         op->about.name);
    for (size_t t = 0; status == KP_OK && host && t < op->tensor_count; t++) {
        if (!op->tensors[t].structure)
            continue;
        fill_slot(plan, t);
        status = point(plan, &plan->args, t, host[t], (kp_dl_device){KP_DL_CPU, 0});
    }
    if (status == KP_OK)
        status = kp_library_prepare(op->about.name, &plan->args, op->about.args_size);
    for (size_t t = 0; status == KP_OK && t < op->tensor_count; t++) {
        fill_slot(plan, t);
        kp_args_point(op, &plan->args, t, NULL);
    }
    return status;
}

kp_status kp_dl_plan_create(const char *op, const char *settings, const kp_dl_tensor *const *host,
                            kp_dl_plan **plan)
{
    if (!plan)
        return kp_refuse(KP_BAD_ARGUMENTS, "the pointer for the plan is null");
    *plan = NULL;
    kp_dl_plan made = {0};
    kp_status status = kp_find_linked_op(op, &made.op);
    if (status == KP_OK)
        status = fill_plan(&made, settings ? settings : "", host);
    if (status != KP_OK)
        return status;
    *plan = malloc(sizeof made);
    if (!*plan)
        return kp_refuse(KP_BAD_ARGUMENTS, "%s: there is no memory for a plan", op);
    **plan = made;
    for (size_t t = 0; t < made.op->tensor_count; t++)
        (*plan)->slots[t].shape = (*plan)->shapes[t].dims;
    return KP_OK;
}

void kp_dl_plan_free(kp_dl_plan *plan)
{
    free(plan);
}

const kp_dl_slot *kp_dl_plan_slot(const kp_dl_plan *plan, size_t position)
{
    return plan && position < plan->op->tensor_count ? &plan->slots[position] : NULL;
}

static kp_status take_call(const kp_dl_plan *plan, const kp_call *given, size_t size, kp_call *call)
{
    if (!plan)
        return kp_refuse(KP_BAD_ARGUMENTS, "the plan is null");
    const kp_status status = kp_call_take(given, size, call);
    call->prepared = true;
    return status;
}

kp_status kp_dl_choose(const kp_dl_plan *plan, const kp_call *call, size_t call_size,
                       kp_choice *choice, size_t choice_size)
{
    kp_call own;
    const kp_status status = take_call(plan, call, call_size, &own);
    if (status != KP_OK)
        return status;
    return kp_library_choose(plan->op->about.name, &plan->args, plan->op->about.args_size, &own,
                             sizeof own, choice, choice_size);
}

kp_status kp_dl_launch(const kp_dl_plan *plan, const kp_dl_tensor *const *tensors, size_t count,
                       const kp_call *call, size_t call_size)
{
    kp_call own;
    kp_status status = take_call(plan, call, call_size, &own);
    if (status != KP_OK)
        return status;
    const kp_op *op = plan->op;
    if (!tensors || count != op->tensor_count)
        return kp_refuse(KP_BAD_ARGUMENTS, "%s takes %zu tensors, not %zu", op->about.name,
                         op->tensor_count, tensors ? count : 0);
    kp_dl_device device = {own.emulate ? KP_DL_CPU : KP_DL_CUDA, 0};
    if (!own.emulate)
        status = kp_current_gpu_index(&device.id);
    kp_any_args args;
    memcpy(&args, &plan->args, op->about.args_size);
    for (size_t t = 0; status == KP_OK && t < count; t++)
        status = point(plan, &args, t, tensors[t], device);
    if (status != KP_OK)
        return status;
    return kp_library_launch(op->about.name, &args, op->about.args_size, &own, sizeof own);
}
