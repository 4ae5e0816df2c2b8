#include "harness/plugin/compiler.h"

#include "harness/plugin/cache.h"
#include "harness/plugin/link.h"
#include "harness/support/digest.h"
#include "harness/support/files.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* nvcc hands its arguments to a shell. So it sees only a stub in the cache, which includes the
 * user's file; and a flag that a shell would expand is refused. */
static bool write_stub(const char *path, const kp_strings *command, bool for_nvcc,
                       const char *folder, char **stub, kp_error *error)
{
    for (size_t i = 0; for_nvcc && i <= command->count; i++) {
        const char *word = i < command->count ? command->items[i] : folder;
        if (strpbrk(word, "$`"))
            return kp_fail(error, KP_EXIT_USAGE,
                           "nvcc would hand %s to a shell: do without $ and `", word);
    }
    char *real = realpath(path, NULL);
    if (!real || strpbrk(real, "\n\r") || (strchr(real, '"') && strchr(real, '>'))) {
        free(real);
        return kp_fail(error, KP_EXIT_USAGE, "a compiler cannot include %s: rename it", path);
    }
    char *text = strchr(real, '"') ? kp_format("#include <%s>\n", real)
                                   : kp_format("#include \"%s\"\n", real);
    *stub = kp_format("%s/%s.cu", folder, kp_digest_hex(kp_digest_text(real)).text);
    const bool ok = kp_write_file(*stub, text, strlen(text), error);
    free(text);
    free(real);
    return ok;
}

static void build(const kp_strings *command, const kp_plugin_target *target, const char *stub,
                  const char *folder, kp_compilation *result)
{
    char *library = kp_format("%s/%s.so", folder, kp_digest_hex(result->digest).text);
    bool built = kp_cache_holds(library);
    if (!built) {
        /* Ctrl-C ends the compiler at once, and this process when the partial files are gone. */
        sigset_t ending;
        sigset_t before;
        sigemptyset(&ending);
        sigaddset(&ending, SIGINT);
        sigaddset(&ending, SIGTERM);
        sigaddset(&ending, SIGHUP);
        pthread_sigmask(SIG_BLOCK, &ending, &before);
        char *partial = kp_format("%s.%ld.part", library, (long)getpid());
        built = kp_link_plugin(command, target, stub, partial, &result->messages) &&
                kp_cache_store(partial, library);
        unlink(partial);
        free(partial);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    if (built)
        result->library = library;
    else
        free(library);
}

bool kp_compile(const char *path, const kp_plugin_target *target, kp_compilation *result,
                kp_error *error)
{
    *result = (kp_compilation){0};
    const bool for_nvcc = kp_uses_nvcc(target);
    kp_strings command = kp_compiler_command(target);
    kp_process version =
        kp_process_run((const char *const[]){command.items[0], "--version", NULL}, NULL);
    char *folder = kp_cache_folder(error);
    char *stub = NULL;
    bool ok = folder && write_stub(path, &command, for_nvcc, folder, &stub, error);
    if (ok && !version.started)
        ok = kp_fail(error, KP_EXIT_MACHINE,
                     "%s needs %s, which was not found: install it, or name it in %s", path,
                     command.items[0], for_nvcc ? "CUDACXX" : "CXX");
    if (ok) {
        kp_process scan = kp_run_compiler(&command, (const char *const[]){"-M", stub, NULL});
        result->digest = kp_cache_key(&command, version.out, scan.out, kp_linked_source(target));
        if (scan.status == 0)
            build(&command, target, stub, folder, result);
        else
            result->messages = kp_format("%s", scan.messages);
        kp_process_free(&scan);
    }
    free(stub);
    free(folder);
    kp_process_free(&version);
    kp_strings_free(&command);
    return ok;
}

void kp_compilation_free(kp_compilation *result)
{
    free(result->library);
    free(result->messages);
    *result = (kp_compilation){0};
}
