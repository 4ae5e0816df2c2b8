#include "harness/plugin/starter.h"

#include "harness/catalog/args.h"
#include "harness/plugin/compiler.h"
#include "harness/plugin/skeleton.h"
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
    /* Such arguments are prepared from their tensors, and a variant may be asked about no others.
     */
    if (op->ragged)
        return build->launch != NULL;
    const kp_values values = kp_default_values(op);
    void *args = kp_args_new(op, &values);
    if (op->about.prepare)
        op->about.prepare(args);
    int32_t knobs[KP_MAX_KNOBS] = {0};
    kp_default_knobs(impl, knobs);
    bool absent = false;
    kp_error unused;
    kp_context context = kp_backend_open(KP_EMULATED, 0, NULL, &absent, &unused)->context;
    context.knobs = knobs;
    const bool takes = build->launch && !(build->refuses && build->refuses(args, &context));
    free(args);
    return takes;
}

/* Whether the file holds a kernel, and registers this variant and no other. */
static bool stands_alone(const char *source, const kp_op *op)
{
    const char *registration = strstr(source, "KP_VARIANT(");
    char *wanted = kp_format("KP_VARIANT(%s,", op->about.name);
    const bool alone = registration && kp_starts_with(registration, wanted) &&
                       !strstr(registration + 1, "KP_VARIANT(") && strstr(source, "\n__global__ ");
    free(wanted);
    return alone;
}

/* Takes the field out of a registration, with the comma before it. */
static void remove_field(char *source, const char *field)
{
    char *start = strstr(source, field);
    if (!start)
        return;
    const char *rest = start + strlen(field);
    while (start > source && *start != ',')
        start--;
    memmove(start, rest, strlen(rest) + 1);
}

/* What goes above the copy. */
static char *preface(const kp_op *op, const char *name, const char *original)
{
    char *text = kp_format("/* %s/%s starts as a copy of the variant `%s`. Check it with\n",
                           op->about.name, name, original);
    kp_append_variant_usage(&text, op, name);
    for (size_t t = 0; t < op->tensor_count; t++)
        kp_append(&text, " * %-7s %s %s\n",
                  op->tensors[t].output ? "Output:" : "Input:", op->tensors[t].name,
                  op->tensors[t].help ? op->tensors[t].help : "");
    kp_append(&text, " */\n\n");
    return text;
}

static char *renamed_copy(const kp_op *op, const char *source, const char *original,
                          const char *name)
{
    char *from = kp_format(".name = \"%s\"", original);
    char *to = kp_format(".name = \"%s\"", name);
    char *copy = replace_all(source, from, to);
    remove_field(copy, ".baseline = true");
    char *text = preface(op, name, original);
    kp_append(&text, "%s", copy);
    free(copy);
    free(to);
    free(from);
    return text;
}

char *kp_variant_starter(const kp_op *op, const char *name, kp_error *error)
{
    char *shortest = NULL;
    const char *original = NULL;
    for (const kp_impl *impl = op->variants; impl < op->variants + op->variant_count; impl++) {
        char *source = !impl->defect_count && takes_defaults(op, impl) ? source_of(impl) : NULL;
        if (source && stands_alone(source, op) &&
            (!shortest || strlen(source) < strlen(shortest))) {
            free(shortest);
            shortest = source;
            original = impl->about.name;
        } else {
            free(source);
        }
    }
    if (!shortest) {
        kp_set_error(error, KP_EXIT_MACHINE,
                     "no source of a variant of %s was found to start from: try --empty",
                     op->about.name);
        return NULL;
    }
    char *text = renamed_copy(op, shortest, original, name);
    free(shortest);
    return text;
}
