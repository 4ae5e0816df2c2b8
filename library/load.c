/* libkernproof_picks: reads a picks file. It is the only part that needs cJSON. It runs in
 * the caller's process, so nothing that it calls may exit for lack of memory. */
#include "harness/pick/pick.h"
#include "harness/support/files.h"
#include "kernproof/library.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The caller frees the settings and the knobs, which are null if there is no memory. */
static bool read_pick(const cJSON *json, kp_pick *pick)
{
    const cJSON *range = kp_json_get(json, "range");
    *pick = (kp_pick){
        .gpu = kp_json_text(json, "gpu", NULL),
        .sm = (int32_t)kp_json_integer(json, "sm", 0),
        .multiprocessors = (int32_t)kp_json_integer(json, "multiprocessors", 0),
        .op = kp_json_text(json, "op", NULL),
        .settings = kp_pick_settings(json),
        .from = kp_json_integer(range, "from", 0),
        .to = kp_json_integer(range, "to", INT64_MAX),
        .variant = kp_json_text(json, "variant", NULL),
        .knobs = kp_words_of(kp_json_get(json, "knobs")),
        .median_us = kp_json_number(json, "median_us"),
    };
    return pick->gpu && pick->op && pick->variant;
}

static bool use_all(const cJSON *list, const char *path, kp_error *error)
{
    kp_pick *picks = calloc((size_t)cJSON_GetArraySize(list), sizeof *picks);
    if (!picks)
        return kp_cannot_read(path, ENOMEM, error);
    size_t count = 0;
    bool used = true;
    for (const cJSON *item = list->child; item && used; item = item->next) {
        kp_pick *pick = &picks[count++];
        if (!read_pick(item, pick))
            used = kp_fail(error, KP_EXIT_USAGE, "%s: pick %zu lacks its gpu, op or variant", path,
                           count);
        else if (!pick->settings || !pick->knobs)
            used = kp_cannot_read(path, ENOMEM, error);
    }
    if (used && kp_use_picks(picks, count) != KP_OK)
        used = kp_fail(error, KP_EXIT_USAGE, "%s: %s", path, kp_last_error());
    for (size_t i = 0; i < count; i++) {
        free((char *)picks[i].settings);
        free((char *)picks[i].knobs);
    }
    free(picks);
    return used;
}

static bool use_file(const cJSON *root, const char *path, kp_error *error)
{
    const cJSON *list = kp_json_get(root, "picks");
    if (strcmp(kp_json_text(root, "format", ""), KP_PICKS_FORMAT) != 0)
        return kp_fail(error, KP_EXIT_USAGE, "%s is not a picks file: `kernproof pick` makes one",
                       path);
    if (!kp_json_check_version(root, path, KP_PICKS_VERSION, error))
        return false;
    if (!list || !cJSON_IsArray(list) || !list->child)
        return kp_fail(error, KP_EXIT_USAGE, "%s has no picks", path);
    return use_all(list, path, error);
}

kp_status kp_load_picks(const char *path, char *message, size_t message_size)
{
    kp_error error = {.message = "the path is null"};
    cJSON *root = NULL;
    const bool used = path && kp_json_read(path, &root, &error) && use_file(root, path, &error);
    cJSON_Delete(root);
    if (message && message_size)
        snprintf(message, message_size, "%s", used ? "" : error.message);
    return used ? KP_OK : KP_BAD_PICKS;
}
