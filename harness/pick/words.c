/* Settings as lists of words, which is how a header and the library hold them. */
#include "harness/pick/pick.h"

#include <stdlib.h>

char *kp_words_of(const cJSON *object)
{
    char *words = kp_format("%s", "");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        char *value = kp_json_scalar_text(item);
        kp_append(&words, "%s%s=%s", *words ? " " : "", item->string ? item->string : "", value);
        free(value);
    }
    return words;
}

void kp_append_words(char **text, const cJSON *object)
{
    char *words = kp_words_of(object);
    kp_append(text, "%s%s", *text && **text && *words ? " " : "", words);
    free(words);
}

char *kp_pick_settings(const cJSON *pick)
{
    char *text = kp_words_of(kp_json_get(pick, "sizes"));
    kp_append_words(&text, kp_json_get(pick, "options"));
    kp_append_words(&text, kp_json_get(pick, "across"));
    return text;
}
