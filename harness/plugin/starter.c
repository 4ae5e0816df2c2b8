#include "harness/plugin/starter.h"

#include "harness/catalog/args.h"
#include "harness/plugin/compiler.h"
#include "harness/support/files.h"

#include <stdlib.h>

enum { MAX_SOURCE_BYTES = 1 << 22 };

extern const char kp_embedded_rowsum_cu[];

static char *replace_all(const char *text, const char *from, const char *to)
{
    char *result = NULL;
    for (const char *found; (found = strstr(text, from)); text = found + strlen(from))
        kp_append(&result, "%.*s%s", (int)(found - text), text, to);
    kp_append(&result, "%s", text);
    return result;
}

char *kp_operation_starter(const char *name)
{
    return replace_all(kp_embedded_rowsum_cu, "rowsum", name);
}

/* A built-in variant's path is relative to an include folder. */
static char *source_of(const kp_impl *impl)
{
    const char *source = impl->about.source ? impl->about.source : "";
    kp_strings folders = kp_include_folders();
    char *text = NULL;
    for (size_t i = 0; i < folders.count && !text; i++) {
        char *path = source[0] == '/' ? kp_format("%s", source)
                                      : kp_format("%s/%s", folders.items[i], source);
        size_t length = 0;
        kp_error ignored;
        kp_read_text(path, MAX_SOURCE_BYTES, &text, &length, &ignored);
        free(path);
    }
    kp_strings_free(&folders);
    return text;
}

static bool takes_defaults(const kp_op *op, const kp_impl *impl)
{
    const kp_variant *build = &impl->builds[KP_EMU_BUILD];
    const kp_values values = kp_default_values(op);
    void *args = kp_args_new(op, &values);
    bool ragged = false;
    for (size_t t = 0; t < op->tensor_count; t++)
        ragged = ragged || op->tensors[t].structure;
    if (op->about.prepare && !ragged)
        op->about.prepare(args);
    int32_t knobs[KP_MAX_KNOBS] = {0};
    for (size_t k = 0; k < impl->knob_count; k++)
        knobs[k] = impl->knobs[k].values[0];
    bool absent = false;
    kp_error unused;
    kp_context context = kp_backend_open(KP_EMULATED, 0, NULL, &absent, &unused)->context;
    context.knobs = knobs;
    const bool takes = build->launch && !(build->refuses && build->refuses(args, &context));
    free(args);
    return takes;
}

/* What goes above the copy: the arguments, and how to put one's own kernel in its place. */
static char *preface(const kp_op *op, const char *name, const char *original)
{
    const char *id = op->about.name;
    char *text = kp_format(
        "/* %s/%s starts as a copy of the variant `%s`. Check it with\n"
        " *\n *     kernproof check --plugin %s.cu --op %s --variant %s\n *\n"
        " * To wrap a kernel of your own, keep the includes and replace the rest with:\n *\n"
        " *     static kp_status launch(const kp_%s_args *args, const kp_context *context)\n"
        " *     {\n"
        " *         return kp_launch(my_kernel, blocks, threads, 0, context, args->...);\n"
        " *     }\n"
        " *     KP_VARIANT(%s, .name = \"%s\", .launch = launch);\n *\n * Parameters:",
        id, name, original, name, id, name, id, id, name);
    for (size_t p = 0; p < op->param_count; p++)
        if (!op->params[p].feeds)
            kp_append(&text, " %s", op->params[p].name);
    for (size_t t = 0; t < op->tensor_count; t++)
        kp_append(&text, "\n * %-11s %s %s",
                  op->tensors[t].output ? "Output:" : "Input:", op->tensors[t].name,
                  op->tensors[t].help ? op->tensors[t].help : "");
    kp_append(&text, "\n */\n\n");
    return text;
}

char *kp_variant_starter(const kp_op *op, const char *name, kp_error *error)
{
    char *shortest = NULL;
    const char *original = NULL;
    for (const kp_impl *impl = op->variants; impl < op->variants + op->variant_count; impl++) {
        char *source = !impl->defect_count && takes_defaults(op, impl) ? source_of(impl) : NULL;
        if (!source)
            continue;
        char *from = kp_format("\"%s\"", impl->about.name);
        char *to = kp_format("\"%s\"", name);
        char *renamed = replace_all(source, from, to);
        if (strstr(source, from) && !strstr(source, ".defects") &&
            (!shortest || strlen(renamed) < strlen(shortest))) {
            free(shortest);
            shortest = renamed;
            original = impl->about.name;
        } else {
            free(renamed);
        }
        free(to);
        free(from);
        free(source);
    }
    if (!shortest) {
        kp_set_error(error, KP_EXIT_MACHINE, "no source of a variant of %s was found to start from",
                     op->about.name);
        return NULL;
    }
    char *text = preface(op, name, original);
    kp_append(&text, "%s", shortest);
    free(shortest);
    return text;
}
