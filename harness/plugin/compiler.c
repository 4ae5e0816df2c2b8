#include "harness/plugin/compiler.h"

#include "harness/plugin/symbols.h"
#include "harness/support/digest.h"
#include "harness/support/files.h"
#include "harness/support/host.h"
#include "harness/support/memory.h"
#include "harness/support/process.h"
#include "harness/support/toolkit.h"
#include "harness/support/version.h"
#include "kernproof/random.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char NVCC_FLAGS[] =
    "-std=c++17 -O2 -lineinfo --expt-relaxed-constexpr -Xcompiler=-fPIC,-fvisibility=hidden";
/* The lines of host code serve to name a call that ptx cannot run. */
static const char PTX_FLAGS[] =
    "-cudart=none -cudadevrt=none --no-device-link -Xcompiler=-g1,-fno-optimize-sibling-calls";
/* A misaligned access is harmless on a CPU and a fault on a GPU, so it is made to trap. */
static const char HOST_FLAGS[] =
    "-x c++ -std=c++17 -O1 -g1 -fPIC -fvisibility=hidden -fno-strict-aliasing -ffp-contract=off "
    "-fsanitize=alignment -fsanitize-undefined-trap-on-error";

extern const char kp_embedded_standin_c[];

kp_strings kp_include_folders(void)
{
    char *prefix = realpath(kp_host.prefix ? kp_host.prefix : "/proc/self/exe", NULL);
    for (int up = 0; !kp_host.prefix && prefix && up < 2 && strrchr(prefix, '/'); up++)
        *strrchr(prefix, '/') = '\0';
    char *probe = kp_format("%s/include/kernproof/device.h", prefix ? prefix : "");
    const char *root = prefix && access(probe, R_OK) == 0 ? prefix : kp_source_folder;
    kp_strings folders = {0};
    kp_strings_take(&folders, kp_format("%s/include", root));
    kp_strings_add(&folders, root);
    char *source = realpath(kp_source_folder, NULL);
    if (root == kp_source_folder || (source && strcmp(root, source) == 0))
        kp_strings_add(&folders, kp_forwarding_folder);
    free(source);
    free(probe);
    free(prefix);
    return folders;
}

/* Splits at spaces outside quotes. Nothing is expanded. */
static void split_words(kp_strings *words, const char *text, bool make_rule)
{
    char *word = NULL;
    char quote = 0;
    for (;; text++) {
        const bool escaped = *text == '\\' && text[1] && (!make_rule || strchr(" #\n", text[1]));
        text += escaped || (make_rule && text[0] == '$' && text[1] == '$');
        if (!make_rule && !escaped && (quote ? *text == quote : *text == '"' || *text == '\'')) {
            quote = (char)(quote ? 0 : *text);
        } else if (*text && *text != '\n' && (quote || escaped || !isspace((unsigned char)*text))) {
            kp_append(&word, "%c", *text);
        } else if (word) {
            kp_strings_take(words, word);
            word = NULL;
        }
        if (!*text)
            return;
    }
}

static bool uses_nvcc(const kp_plugin_target *target)
{
    return kp_backend_type_of(target->backend)->build == KP_CUDA_BUILD;
}

static bool names_architecture(const char *word)
{
    static const char *const options[] = {
        "-arch", "-code", "-gencode", "--gpu-architecture", "--gpu-code", "--generate-code"};
    for (size_t i = 0; i < KP_COUNT(options); i++)
        if (kp_starts_with(word, options[i]) && strchr("=", word[strlen(options[i])]))
            return true;
    return false;
}

/* Takes the flags that name architectures out of `words`, and gives the last of them, as "90a". */
static kp_brief take_architecture(kp_strings *words, int otherwise)
{
    kp_brief number = kp_brief_format("%d", otherwise);
    kp_strings others = {0};
    for (size_t i = 0; i < words->count; i++) {
        if (!names_architecture(words->items[i])) {
            kp_strings_add(&others, words->items[i]);
            continue;
        }
        i += !strchr(words->items[i], '=') && i + 1 < words->count;
        const char *last = strrchr(words->items[i], '_');
        if (last)
            number = kp_brief_format("%.*s", (int)strspn(last + 1, "0123456789af"), last + 1);
    }
    kp_strings_free(words);
    *words = others;
    return number;
}

/* -arch=sm_90a would compile for plain sm_90 as well, where wgmma is an error. */
static void add_architecture(kp_strings *command, const kp_plugin_target *target, kp_strings *words)
{
    const bool for_ptx = target->backend == KP_PTX;
    if (for_ptx || target->sm_90a) {
        const kp_brief given = take_architecture(words, target->sm ? target->sm : 90);
        const char *number = target->sm_90a ? "90a" : given.text;
        kp_strings_take(command, kp_format("-gencode=arch=compute_%s,code=%s_%s", number,
                                           for_ptx ? "compute" : "sm", number));
    } else if (target->sm) {
        kp_strings_take(command, kp_format("-arch=sm_%d", target->sm));
    }
}

/* The host compiler gets the preprocessor's flags, and none of those that only nvcc knows. */
static void add_user_flags(kp_strings *command, const kp_plugin_target *target,
                           const kp_strings *words)
{
    bool wants_value = false;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const bool brief = word[0] == '-' && word[1] && strchr("IDU", word[1]);
        const bool spelled = strcmp(word, "-isystem") == 0 || strcmp(word, "-include") == 0;
        if (uses_nvcc(target) || wants_value || brief || spelled)
            kp_strings_add(command, word);
        wants_value = !wants_value && (spelled || (brief && !word[2]));
    }
}

static const char *setting_or(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);
    return value && *value ? value : fallback;
}

static kp_strings compiler_command(const kp_plugin_target *target)
{
    kp_strings command = {0};
    kp_strings words = {0};
    for (size_t i = 0; i < target->flags->count; i++)
        split_words(&words, target->flags->items[i], false);
    if (uses_nvcc(target)) {
        kp_strings_add(&command, kp_nvcc_path());
        kp_strings_split(&command, NVCC_FLAGS, " ");
        kp_strings_split(&command, target->backend == KP_PTX ? PTX_FLAGS : "", " ");
        add_architecture(&command, target, &words);
    } else {
        split_words(&command, setting_or("CXX", "c++"), false);
        kp_strings_split(&command, HOST_FLAGS, " ");
    }
    kp_strings folders = kp_include_folders();
    for (size_t i = 0; i < folders.count; i++) {
        kp_strings_add(&command, "-I");
        kp_strings_add(&command, folders.items[i]);
    }
    kp_strings_free(&folders);
    add_user_flags(&command, target, &words);
    kp_strings_free(&words);
    return command;
}

/* `more` ends in a null. */
static kp_process run_with(const kp_strings *command, const char *const *more)
{
    kp_strings all = {0};
    for (size_t i = 0; i < command->count; i++)
        kp_strings_add(&all, command->items[i]);
    for (; *more; more++)
        kp_strings_add(&all, *more);
    const kp_process process = kp_process_run((const char *const *)all.items, NULL);
    kp_strings_free(&all);
    return process;
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    return kp_random_bits(key ^ kp_digest_text(text), 0);
}

/* A word that names no file changes nothing. */
static uint64_t mix_file(uint64_t key, const char *path)
{
    kp_mapping file;
    kp_error ignored;
    if (kp_map_file(&file, path, &ignored))
        key = kp_random_bits(key ^ kp_digest(file.bytes, file.length), 0);
    kp_unmap_file(&file);
    return key;
}

/* `rule` is the compiler's make rule. It leaves out the objects and archives that flags name. */
static uint64_t cache_key(const kp_strings *command, const char *version, const char *rule)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                            "NVCC_CCBIN"};
    uint64_t key = mix_text(0, version);
    for (size_t i = 0; i < KP_COUNT(variables); i++)
        key = mix_text(key, setting_or(variables[i], ""));
    for (size_t i = 0; i < command->count; i++)
        key = mix_file(mix_text(key, command->items[i]), command->items[i]);
    kp_strings files = {0};
    split_words(&files, rule, true);
    for (size_t i = 0; i < files.count; i++)
        key = mix_file(key, files.items[i]);
    kp_strings_free(&files);
    return key;
}

static char *cache_folder(kp_error *error)
{
    const char *base = setting_or("XDG_CACHE_HOME", NULL);
    char *folder = base ? kp_format("%s/kernproof", base)
                        : kp_format("%s/.cache/kernproof", setting_or("HOME", "."));
    if (kp_make_folder(folder, error))
        return folder;
    kp_set_error(error, error->code, "%s with XDG_CACHE_HOME", error->message);
    free(folder);
    return NULL;
}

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

/* A cached library is used only beside a note of its own digest, which a damaged one lacks. */
static char *note_of(const char *library)
{
    return kp_format("%s.%s", library, kp_digest_hex(mix_file(0, library)).text);
}

/* `extra` is a second source, or null. */
static bool link_library(const kp_strings *command, const char *stub, const char *extra,
                         const char *output, kp_compilation *result)
{
    kp_process compiler =
        run_with(command, (const char *const[]){"-shared", "-o", output, stub, extra, NULL});
    const bool ok = compiler.status == 0;
    free(result->messages);
    result->messages = kp_format("%s%s", compiler.out, compiler.messages);
    kp_process_free(&compiler);
    return ok;
}

/* The stand-in for the CUDA runtime, with a definition of each of the `missing` functions. */
static bool link_with_standin(const kp_strings *command, const char *stub,
                              const kp_strings *missing, const char *output, kp_compilation *result)
{
    char *path = kp_format("%s.c", output);
    char *text = kp_format("%s", kp_embedded_standin_c);
    for (size_t i = 0; i < missing->count; i++)
        kp_append(&text, "STANDIN_LACKS(%s)\n", missing->items[i]);
    kp_error error;
    const bool written = kp_write_file(path, text, strlen(text), &error);
    if (!written)
        kp_append(&result->messages, "%s\n", error.message);
    const bool ok = written && link_library(command, stub, path, output, result);
    unlink(path);
    free(text);
    free(path);
    return ok;
}

/* A call that ptx cannot run must skip only the variants that make it, so it has to link. */
static bool link_for_ptx(const kp_strings *command, const char *stub, const char *output,
                         kp_compilation *result)
{
    if (!link_with_standin(command, stub, &(kp_strings){0}, output, result))
        return false;
    kp_strings missing = kp_missing_cuda_functions(output);
    const bool ok = !missing.count || link_with_standin(command, stub, &missing, output, result);
    kp_strings_free(&missing);
    return ok;
}

static void build(const kp_strings *command, const kp_plugin_target *target, const char *stub,
                  const char *folder, kp_compilation *result)
{
    char *library = kp_format("%s/%s.so", folder, kp_digest_hex(result->digest).text);
    char *note = note_of(library);
    bool built = access(note, F_OK) == 0;
    if (!built) {
        char *partial = kp_format("%s.%ld.part", library, (long)getpid());
        built = (target->backend == KP_PTX ? link_for_ptx(command, stub, partial, result)
                                           : link_library(command, stub, NULL, partial, result)) &&
                rename(partial, library) == 0;
        unlink(partial);
        free(partial);
        free(note);
        note = note_of(library);
        if (built)
            kp_write_file(note, "", 0, &(kp_error){0});
    }
    free(note);
    if (built)
        result->library = library;
    else
        free(library);
}

bool kp_compile(const char *path, const kp_plugin_target *target, kp_compilation *result,
                kp_error *error)
{
    *result = (kp_compilation){0};
    const bool for_nvcc = uses_nvcc(target);
    kp_strings command = compiler_command(target);
    kp_process version =
        kp_process_run((const char *const[]){command.items[0], "--version", NULL}, NULL);
    char *folder = cache_folder(error);
    char *stub = NULL;
    bool ok = folder && write_stub(path, &command, for_nvcc, folder, &stub, error);
    if (ok && !version.started)
        ok = kp_fail(error, KP_EXIT_MACHINE,
                     "%s needs %s, which was not found: install it, or name it in %s", path,
                     command.items[0], for_nvcc ? "CUDACXX" : "CXX");
    if (ok) {
        kp_process scan = run_with(&command, (const char *const[]){"-M", stub, NULL});
        result->digest = cache_key(&command, version.out, scan.out);
        if (target->backend == KP_PTX)
            result->digest = mix_text(result->digest, kp_embedded_standin_c);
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
