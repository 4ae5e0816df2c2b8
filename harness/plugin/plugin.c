#include "harness/plugin/plugin.h"

#include "harness/plugin/compiler.h"
#include "harness/plugin/symbols.h"
#include "harness/support/digest.h"
#include "harness/support/files.h"
#include "harness/support/host.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PLUGIN_BYTES = 1 << 30 };

static bool looks_like_plain_cuda(const char *source)
{
    static const char *const signs[] = {
        "<<<", "<cub/", "<thrust/", "<cuda", "<cooperative_groups", "asm(", "asm volatile"};
    for (size_t i = 0; i < KP_COUNT(signs); i++)
        if (strstr(source, signs[i]))
            return true;
    return false;
}

/* Nothing in the file says that it needs a GPU, so its author will want to know what does. */
static void say_why_not_emulated(const char *path, const char *messages)
{
    const char *cause = messages ? strstr(messages, "error: ") : NULL;
    if (cause)
        kp_say("%s cannot be emulated. The host compiler's first %.*s", path,
               (int)strcspn(cause, "\n"), cause);
}

static bool compile_source(const char *path, const char *source, const kp_plugin_target *target,
                           kp_compilation *result, kp_error *error)
{
    if (!kp_compile(path, target, result, error))
        return false;
    if (!result->library && result->messages &&
        strstr(result->messages, "not supported on .target 'sm_90'")) {
        kp_plugin_target with_wgmma = *target;
        with_wgmma.sm_90a = true;
        kp_compilation_free(result);
        return kp_compile(path, &with_wgmma, result, error);
    }
    if (kp_backend_type_of(target->backend)->build == KP_CUDA_BUILD)
        return true;
    if (result->library)
        return kp_check_static_shared(result->library, error) ||
               kp_fail(error, error->code, "%s: %s", path, error->message);

    /* What the host compiler refuses may be plain CUDA. Built by nvcc, its variants have names,
     * and its operations a reference. */
    kp_plugin_target for_gpu = *target;
    for_gpu.backend = KP_CUDA;
    kp_compilation gpu = {0};
    kp_error no_nvcc;
    const bool tried = kp_compile(path, &for_gpu, &gpu, &no_nvcc);
    const bool plain = looks_like_plain_cuda(source);
    if (gpu.library && !plain)
        say_why_not_emulated(path, result->messages);
    if (gpu.library || plain) {
        kp_compilation_free(result);
        *result = gpu;
        if (!tried)
            kp_say("%s is skipped: it is plain CUDA, which needs nvcc", path);
    } else {
        kp_compilation_free(&gpu);
    }
    return true;
}

bool kp_plugin_is_hosted(const char *path)
{
    return path == kp_host.script || kp_ends_with(path, ".py");
}

bool kp_plugin_build(const char *path, const kp_plugin_target *target, kp_strings *libraries,
                     uint64_t *digest, kp_error *error)
{
    char *contents = NULL;
    size_t length = 0;
    if (!kp_read_file(path, MAX_PLUGIN_BYTES, &contents, &length, error))
        return false;
    *digest = kp_digest(contents, length);

    bool ok = true;
    kp_compilation result = {0};
    if (kp_starts_with(contents, "\177ELF"))
        kp_strings_add(libraries, path);
    else if (kp_plugin_is_hosted(path))
        ok = kp_host.descriptors ||
             kp_fail(error, KP_EXIT_USAGE,
                     "%s needs the kernproof command of the Python package: pip install it", path);
    else if (!kp_ends_with(path, ".cu"))
        ok = kp_fail(error, KP_EXIT_USAGE, "%s is no plugin: give a .cu file or a built .so", path);
    else
        ok = compile_source(path, contents, target, &result, error);

    if (result.messages)
        fputs(result.messages, stderr);
    if (result.library) {
        kp_strings_add(libraries, result.library);
        *digest = result.digest;
    } else if (ok && result.messages) {
        ok = kp_fail(error, KP_EXIT_USAGE, "%s does not compile", path);
    }
    kp_compilation_free(&result);
    free(contents);
    return ok;
}
