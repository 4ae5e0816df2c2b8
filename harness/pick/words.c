/* Settings as lists of words, which is how a header and the library hold them. */
#include "harness/pick/pick.h"

#include "harness/support/memory.h"

#include <stdlib.h>

/* Takes `words`. Null if that is, or if there is no memory. */
static char *with_members(char *words, const cJSON *object)
{
    for (const cJSON *item = object ? object->child : NULL; item && words; item = item->next) {
        char *printed = cJSON_IsString(item) ? NULL : cJSON_PrintUnformatted(item);
        const char *value = cJSON_IsString(item) ? item->valuestring : printed;
        char *longer = NULL;
        if (value && asprintf(&longer, "%s%s%s=%s", words, *words ? " " : "",
                              item->string ? item->string : "", value) < 0)
            longer = NULL;
        free(printed);
        free(words);
        words = longer;
    }
    return words;
}

char *kp_words_of(const cJSON *object)
{
    return with_members(calloc(1, 1), object);
}

void kp_append_words(char **text, const cJSON *object)
{
    char *words = kp_allocated(kp_words_of(object));
    kp_append(text, "%s%s", *text && **text && *words ? " " : "", words);
    free(words);
}

char *kp_pick_settings(const cJSON *pick)
{
    char *text = kp_words_of(kp_json_get(pick, "sizes"));
    text = with_members(text, kp_json_get(pick, "options"));
    return with_members(text, kp_json_get(pick, "across"));
}
