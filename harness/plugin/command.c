#include "harness/plugin/command.h"

#include "harness/support/host.h"
#include "harness/support/memory.h"
#include "harness/support/toolkit.h"
#include "harness/support/version.h"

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

void kp_split_words(kp_strings *words, const char *text, bool make_rule)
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

bool kp_uses_nvcc(const kp_plugin_target *target)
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
        if (kp_uses_nvcc(target) || wants_value || brief || spelled)
            kp_strings_add(command, word);
        wants_value = !wants_value && (spelled || (brief && !word[2]));
    }
}

const char *kp_setting_or(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);
    return value && *value ? value : fallback;
}

kp_strings kp_compiler_command(const kp_plugin_target *target)
{
    kp_strings command = {0};
    kp_strings words = {0};
    for (size_t i = 0; i < target->flags->count; i++)
        kp_split_words(&words, target->flags->items[i], false);
    if (kp_uses_nvcc(target)) {
        kp_strings_add(&command, kp_nvcc_path());
        kp_strings_split(&command, NVCC_FLAGS, " ");
        kp_strings_split(&command, target->backend == KP_PTX ? PTX_FLAGS : "", " ");
        add_architecture(&command, target, &words);
    } else {
        kp_split_words(&command, kp_setting_or("CXX", "c++"), false);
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

kp_process kp_run_compiler(const kp_strings *command, const char *const *more)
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
