#include "harness/plugin/cache.h"

#include "harness/plugin/command.h"
#include "harness/support/digest.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"
#include "kernproof/random.h"

#include <stdlib.h>
#include <unistd.h>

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

uint64_t kp_cache_key(const kp_strings *command, const char *version, const char *rule,
                      const char *linked_source)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                            "NVCC_CCBIN"};
    uint64_t key = mix_text(0, version);
    for (size_t i = 0; i < KP_COUNT(variables); i++)
        key = mix_text(key, kp_setting_or(variables[i], ""));
    for (size_t i = 0; i < command->count; i++)
        key = mix_file(mix_text(key, command->items[i]), command->items[i]);
    kp_strings files = {0};
    kp_split_words(&files, rule, true);
    for (size_t i = 0; i < files.count; i++)
        key = mix_file(key, files.items[i]);
    kp_strings_free(&files);
    return linked_source ? mix_text(key, linked_source) : key;
}

char *kp_cache_folder(kp_error *error)
{
    const char *base = kp_setting_or("XDG_CACHE_HOME", NULL);
    char *folder = base ? kp_format("%s/kernproof", base)
                        : kp_format("%s/.cache/kernproof", kp_setting_or("HOME", "."));
    if (kp_make_folder(folder, error))
        return folder;
    kp_set_error(error, error->code, "%s with XDG_CACHE_HOME", error->message);
    free(folder);
    return NULL;
}

/* A cached library is used only beside a note of its own digest, which a damaged one lacks. */
static char *note_of(const char *library)
{
    return kp_format("%s.%s", library, kp_digest_hex(mix_file(0, library)).text);
}

bool kp_cache_holds(const char *library)
{
    char *note = note_of(library);
    const bool held = access(note, F_OK) == 0;
    free(note);
    return held;
}

bool kp_cache_store(const char *built, const char *library)
{
    if (rename(built, library) != 0)
        return false;
    char *note = note_of(library);
    kp_write_file(note, "", 0, &(kp_error){0});
    free(note);
    return true;
}
