#include "harness/plugin/skeleton.h"

#include "core/params.h"
#include "harness/support/text.h"

void kp_append_variant_usage(char **text, const kp_op *op, const char *name)
{
    kp_append(text, " *\n *     kernproof check --plugin %s.cu --op %s --variant %s\n *\n", name,
              op->about.name, name);
    kp_append(text, " * Parameters (see `kernproof list %s`):\n *", op->about.name);
    for (size_t p = 0; p < op->param_count; p++)
        if (!op->params[p].feeds)
            kp_append(text, " %s", op->params[p].name);
    kp_append(text, "\n");
}

/* The parameter that gives the kernel its template argument. It is null if there is none, and if
 * one of its choices is of 8 bits, which kp_with_type does not know. */
static const kp_param *template_param(const kp_op *op)
{
    const kp_param *dtype = kp_dtype_param(op);
    for (const char *word = dtype ? dtype->choices : ""; *word; word = kp_next_word(word))
        if (kp_dtype_size((kp_dtype)kp_dtype_named(word)) == 1)
            return NULL;
    return dtype;
}

/* Whether a parameter gives the tensor a type that is not the template's. */
static bool typed_at_run_time(const kp_op *op, size_t tensor)
{
    const kp_param *param = kp_tensor_dtype_param(op, tensor);
    return param && param != template_param(op);
}

/* A member whose type follows a parameter is a void pointer. */
static void append_tensor(char **text, const kp_op *op, size_t index)
{
    const kp_tensor *tensor = &op->tensors[index];
    const kp_param *param = kp_tensor_dtype_param(op, index);
    const char *constant = tensor->output ? "" : "const ";
    const char *direction = tensor->output ? "out" : "in";
    kp_append(text, "    [[maybe_unused]] %sauto *%s = ", constant, tensor->name);
    if (typed_at_run_time(op, index))
        kp_append(text, "args.%s; /* %s, args.%s", tensor->name, direction, param->name);
    else if (param)
        kp_append(text, "static_cast<%s%s *>(args.%s); /* %s", constant,
                  tensor->dtype == KP_STORAGE ? "T" : "kp_compute<T>", tensor->name, direction);
    else
        kp_append(text, "args.%s; /* %s, %s", tensor->name, direction,
                  kp_dtype_name(tensor->dtype));
    kp_append(text, ": %s */\n", tensor->help ? tensor->help : "");
}

/* "float, kp_f16" */
static void append_types(char **text, const kp_param *dtype)
{
    for (const char *word = dtype->choices; *word; word = kp_next_word(word)) {
        const kp_dtype type = (kp_dtype)kp_dtype_named(word);
        kp_append(text, "%s", word == dtype->choices ? "" : ", ");
        if (type == KP_F32 || type == KP_F64)
            kp_append(text, "%s", type == KP_F32 ? "float" : "double");
        else
            kp_append(text, "kp_%s", kp_dtype_name(type));
    }
}

static void append_launcher(char **text, const kp_op *op, const char *name, const char *size)
{
    const kp_param *dtype = template_param(op);
    kp_append(text,
              "kp_status %s_launch(const kp_%s_args *args, const kp_context *context)\n{\n"
              "    const int block = 256;\n"
              "    const int64_t grid = kp_ceil_div(args->%s, block);\n",
              name, op->about.name, size);
    if (!dtype) {
        kp_append(text, "    return kp_launch(%s_kernel, grid, block, 0, context, *args);\n}\n",
                  name);
        return;
    }
    kp_append(text, "    return kp_with_type<");
    append_types(text, dtype);
    kp_append(text,
              ">(args->dtype, [&](auto type) {\n"
              "        using T = typename decltype(type)::type;\n"
              "        return kp_launch(%s_kernel<T>, grid, block, 0, context, *args);\n"
              "    });\n}\n",
              name);
}

char *kp_variant_skeleton(const kp_op *op, const char *name)
{
    const char *id = op->about.name;
    const char *size = op->params[kp_first_size(op)].name;
    char *text =
        kp_format("/* %s/%s: %s.\n * It fails until the kernel writes the outputs. Check it with\n",
                  id, name, op->about.summary);
    kp_append_variant_usage(&text, op, name);
    const char *device = "\"kernproof/device.h\"";
    for (size_t t = 0; t < op->tensor_count; t++)
        if (typed_at_run_time(op, t))
            device = "\"kernproof/device/any_type.h\" /* kp_load_any and kp_store_any */";
    kp_append(&text,
              " */\n#include \"%s\"\n#include %s\n\nnamespace\n{\n\n"
              "%s__global__ void %s_kernel(const kp_%s_args args)\n{\n",
              op->about.header, device, template_param(op) ? "template <typename T>\n" : "", name,
              id);
    for (size_t t = 0; t < op->tensor_count; t++)
        append_tensor(&text, op, t);
    kp_append(&text,
              "\n    const int64_t i = kp_thread_index();\n    if (i >= args.%s)\n        return;\n"
              "    /* Your code. */\n}\n\n",
              size);
    append_launcher(&text, op, name, size);
    kp_append(&text, "\n} // namespace\n\nKP_VARIANT(%s, .name = \"%s\", .launch = %s_launch);\n",
              id, name, name);
    return text;
}
