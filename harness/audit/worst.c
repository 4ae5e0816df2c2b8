#include "harness/audit/worst.h"

#include <stdlib.h>

enum { VALUES_SHOWN = 8 };

/* The axis along which a tensor grows with the operation's first size, or -1. */
static int item_axis(const kp_instance *instance, size_t tensor)
{
    const kp_op *op = instance->op;
    const int p = kp_first_size(op);
    if (p < 0)
        return -1;
    const double items = kp_args_get(&op->params[p], instance->args);
    void *args = kp_args_copy(op, instance->args);
    kp_args_set(&op->params[p], args, items + 1);
    const kp_shape larger = op->about.shape(args, (int)tensor);
    const kp_shape *shape = &instance->tensors[tensor].shape;
    free(args);
    for (int axis = 0; axis < shape->rank; axis++)
        if ((double)shape->dims[axis] == items && larger.dims[axis] == shape->dims[axis] + 1)
            return axis;
    return -1;
}

static int64_t stride_of(const kp_shape *shape, int axis)
{
    int64_t stride = 1;
    for (int inner = axis + 1; inner < shape->rank; inner++)
        stride *= shape->dims[inner];
    return stride;
}

static void append_item(char **text, const kp_instance *instance, size_t t, int axis, int64_t item)
{
    const kp_host_tensor *tensor = &instance->tensors[t];
    const int64_t stride = stride_of(&tensor->shape, axis);
    const int64_t items = tensor->shape.dims[axis];
    const int64_t count = tensor->count / items;
    kp_append(text, "%s%s =", *text ? "; " : "", instance->op->tensors[t].name);
    for (int64_t i = 0; i < count && i < VALUES_SHOWN; i++)
        kp_append(text, "%s %.9g", i ? "," : "",
                  kp_read(tensor->data, tensor->dtype,
                          (i / stride * items + item) * stride + i % stride));
    kp_append(text, "%s", count > VALUES_SHOWN ? ", ..." : "");
}

/* The inputs of the item (a direction, a Gaussian) that an element belongs to; or null. */
static char *input_text(const kp_instance *instance, size_t tensor, int64_t index)
{
    const int axis = item_axis(instance, tensor);
    if (axis < 0)
        return NULL;
    const kp_shape *shape = &instance->tensors[tensor].shape;
    const int64_t item = index / stride_of(shape, axis) % shape->dims[axis];
    char *text = NULL;
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        const int input_axis = instance->tensors[t].read ? item_axis(instance, t) : -1;
        if (input_axis >= 0)
            append_item(&text, instance, t, input_axis, item);
    }
    return text;
}

cJSON *kp_worst_json(const kp_findings *findings, const kp_instance *instance)
{
    const size_t t = kp_worst_tensor(findings);
    if (!findings->of[t].miss_count)
        return NULL;
    const kp_miss *miss = &findings->of[t].misses[0];
    char *element = kp_element_name(instance, t, miss->index);
    char *input = input_text(instance, t, miss->index);
    cJSON *worst = cJSON_CreateObject();
    cJSON_AddStringToObject(worst, "element", element);
    cJSON_AddStringToObject(worst, "got", miss->got.text);
    cJSON_AddStringToObject(worst, "true", miss->wanted.text);
    if (input)
        cJSON_AddStringToObject(worst, "input", input);
    free(input);
    free(element);
    return worst;
}
