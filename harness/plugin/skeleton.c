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

/* A member whose type follows `dtype` is a void pointer. */
static void append_tensor(char **text, const kp_tensor *tensor)
{
    const char *constant = tensor->output ? "" : "const ";
    const char *type = tensor->dtype == KP_STORAGE   ? "T"
                       : tensor->dtype == KP_COMPUTE ? "kp_compute<T>"
                                                     : NULL;
    kp_append(text, "    [[maybe_unused]] %sauto *%s = ", constant, tensor->name);
    if (type)
        kp_append(text, "static_cast<%s%s *>(args.%s); /* %s", constant, type, tensor->name,
                  tensor->output ? "out" : "in");
    else
        kp_append(text, "args.%s; /* %s, %s", tensor->name, tensor->output ? "out" : "in",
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
    const kp_param *dtype = kp_dtype_param(op);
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
    kp_append(&text,
              " */\n#include \"%s\"\n#include \"kernproof/device.h\"\n\nnamespace\n{\n\n"
              "%s__global__ void %s_kernel(const kp_%s_args args)\n{\n",
              op->about.header, kp_dtype_param(op) ? "template <typename T>\n" : "", name, id);
    for (size_t t = 0; t < op->tensor_count; t++)
        append_tensor(&text, &op->tensors[t]);
    kp_append(&text,
              "\n    const int64_t i = kp_thread_index();\n    if (i >= args.%s)\n        return;\n"
              "    /* Your code. */\n}\n\n",
              size);
    append_launcher(&text, op, name, size);
    kp_append(&text, "\n} // namespace\n\nKP_VARIANT(%s, .name = \"%s\", .launch = %s_launch);\n",
              id, name, name);
    return text;
}
