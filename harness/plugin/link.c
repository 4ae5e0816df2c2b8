#include "harness/plugin/link.h"

#include "harness/plugin/command.h"
#include "harness/plugin/symbols.h"
#include "harness/support/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const char kp_embedded_standin_c[];

/* `extra` is a second source, or null. */
static bool link_library(const kp_strings *command, const char *stub, const char *extra,
                         const char *output, char **messages)
{
    kp_process compiler =
        kp_run_compiler(command, (const char *const[]){"-shared", "-o", output, stub, extra, NULL});
    const bool ok = compiler.status == 0;
    free(*messages);
    *messages = kp_format("%s%s", compiler.out, compiler.messages);
    kp_process_free(&compiler);
    return ok;
}

/* The stand-in for the CUDA runtime, with a definition of each of the `missing` functions. */
static bool link_with_standin(const kp_strings *command, const char *stub,
                              const kp_strings *missing, const char *output, char **messages)
{
    char *path = kp_format("%s.c", output);
    char *text = kp_format("%s", kp_embedded_standin_c);
    for (size_t i = 0; i < missing->count; i++)
        kp_append(&text, "STANDIN_LACKS(%s)\n", missing->items[i]);
    kp_error error;
    const bool written = kp_write_file(path, text, strlen(text), &error);
    if (!written)
        kp_append(messages, "%s\n", error.message);
    const bool ok = written && link_library(command, stub, path, output, messages);
    unlink(path);
    free(text);
    free(path);
    return ok;
}

/* A call that ptx cannot run must skip only the variants that make it, so it has to link. */
static bool link_for_ptx(const kp_strings *command, const char *stub, const char *output,
                         char **messages)
{
    if (!link_with_standin(command, stub, &(kp_strings){0}, output, messages))
        return false;
    kp_strings missing = kp_missing_cuda_functions(output);
    const bool ok = !missing.count || link_with_standin(command, stub, &missing, output, messages);
    kp_strings_free(&missing);
    return ok;
}

const char *kp_linked_source(const kp_plugin_target *target)
{
    return target->backend == KP_PTX ? kp_embedded_standin_c : NULL;
}

bool kp_link_plugin(const kp_strings *command, const kp_plugin_target *target, const char *stub,
                    const char *output, char **messages)
{
    return target->backend == KP_PTX ? link_for_ptx(command, stub, output, messages)
                                     : link_library(command, stub, NULL, output, messages);
}
