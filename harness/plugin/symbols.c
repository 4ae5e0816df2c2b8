#include "harness/plugin/symbols.h"

#include "harness/support/memory.h"
#include "harness/support/process.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { STATIC_SHARED_BYTES = 48 << 10 };

static kp_strings lines_of(const char *const *command)
{
    kp_process nm = kp_process_run(command, NULL);
    kp_strings lines = {0};
    kp_strings_split(&lines, nm.out, "\n");
    kp_process_free(&nm);
    return lines;
}

/* cublasSgemm and cuLaunchKernel are; cuserid is not. */
static bool is_nvidias(const char *name)
{
    static const char *const prefixes[] = {"cu",       "cuda",     "__cuda", "cublas",
                                           "cudnn",    "cufft",    "curand", "nccl",
                                           "cusparse", "cusolver", "nvrtc"};
    for (size_t i = 0; i < KP_COUNT(prefixes); i++)
        if (kp_starts_with(name, prefixes[i]) && isupper((unsigned char)name[strlen(prefixes[i])]))
            return true;
    return false;
}

kp_strings kp_missing_cuda_functions(const char *library)
{
    kp_strings lines = lines_of((const char *const[]){"nm", "-DuP", library, NULL});
    kp_strings names = {0};
    for (size_t i = 0; i < lines.count; i++) {
        char *name = lines.items[i];
        name[strcspn(name, " @")] = '\0';
        if (is_nvidias(name))
            kp_strings_add(&names, name);
    }
    kp_strings_free(&lines);
    return names;
}

/* Makes a line of nm's table the name of the function that declares the variable. Gives its size if
 * it is thread-local, which is what device/emu.h makes of __shared__. */
static size_t shared_bytes(char *line)
{
    const char *type = strstr(line, " TLS|");
    char *end = NULL;
    for (char *scope = line; type && (scope = strstr(scope, "::")) && scope < type; scope += 2)
        end = scope;
    if (!end || !memchr(line, '(', (size_t)(end - line)))
        return 0;
    *end = '\0';
    return strtoull(type + strlen(" TLS|"), NULL, 16);
}

bool kp_check_static_shared(const char *library, kp_error *error)
{
    kp_strings lines = lines_of((const char *const[]){"nm", "-C", "--format=sysv", library, NULL});
    const char *kernel = "";
    size_t total = 0;
    for (size_t i = 0; i < lines.count && total <= STATIC_SHARED_BYTES; i++) {
        const size_t bytes = shared_bytes(lines.items[i]);
        if (!bytes)
            continue;
        total = bytes + (strcmp(kernel, lines.items[i]) == 0 ? total : 0);
        kernel = lines.items[i];
    }
    const bool ok = total <= STATIC_SHARED_BYTES ||
                    kp_fail(error, KP_EXIT_USAGE,
                            "%s declares %zu bytes of __shared__ memory, and no GPU allows more "
                            "than %d: use KP_SHARED_DYNAMIC",
                            kernel, total, STATIC_SHARED_BYTES);
    kp_strings_free(&lines);
    return ok;
}
