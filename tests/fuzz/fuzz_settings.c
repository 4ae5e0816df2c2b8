/* Values of --set, one a line after the operation's number, as far as the tensors' shapes. */
#include "harness/run/expand.h"
#include "harness/tensors/instance.h"
#include "tests/fuzz/fuzz.h"

static void check_values(const kp_op *op, const kp_values *values)
{
    /* What a replay command says of a value must read back as the same. */
    kp_error error = {0};
    for (size_t p = 0; p < op->param_count; p++) {
        const kp_brief text = kp_param_text(&op->params[p], values->of[p]);
        double back = 0;
        if (!kp_param_parse(&op->params[p], text.text, &back, &error) ||
            strcmp(kp_param_text(&op->params[p], back).text, text.text) != 0)
            abort();
    }

    /* A structure is filled before the other shapes are known, which takes too long here. */
    for (size_t t = 0; t < op->tensor_count; t++)
        if (op->tensors[t].structure)
            return;
    kp_instance instance;
    fuzz_checked(kp_instance_shape(&instance, op, values, &(kp_sources){0}, 1, &error), &error);
    kp_instance_free(&instance);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const kp_op *op = &fuzz_catalog()->ops[data[0] % fuzz_catalog()->count];
    char *text = strndup((const char *)data + 1, size - 1);
    kp_strings settings = {0};
    kp_strings_split(&settings, text, "\n");
    kp_axes axes = {0};
    kp_error error = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < settings.count; i++)
        ok = fuzz_checked(kp_axes_set(&axes, op, settings.items[i], &error) >= 0, &error);
    for (size_t i = 0; ok && i < 4 && (double)i < kp_axes_size(&axes); i++) {
        kp_values values;
        kp_axes_pick(&axes, op, i, &values);
        check_values(op, &values);
    }
    kp_axes_free(&axes);
    kp_strings_free(&settings);
    free(text);
    return 0;
}
