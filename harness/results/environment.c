#include "harness/results/environment.h"

#include "harness/support/memory.h"

#include <stdlib.h>

const char *kp_device_name(const cJSON *environment)
{
    return kp_json_text(environment, "gpu", kp_json_text(environment, "backend", "no back end"));
}

bool kp_same_member(const cJSON *a, const cJSON *b, const char *key)
{
    const cJSON *first = kp_json_get(a, key);
    const cJSON *second = kp_json_get(b, key);
    return first == second || cJSON_Compare(first, second, true);
}

bool kp_same_device(const cJSON *a, const cJSON *b)
{
    return kp_same_member(a, b, "backend") && kp_same_member(a, b, "gpu");
}

static char *member_text(const cJSON *environment, const char *key, const char *unit)
{
    const cJSON *member = kp_json_get(environment, key);
    if (!member || cJSON_IsNull(member))
        return kp_format("unknown");
    char *text = kp_json_scalar_text(member);
    kp_append(&text, "%s", unit);
    return text;
}

void kp_name_changes(const cJSON *before, const cJSON *after, kp_strings *sentences)
{
    static const struct {
        const char *key, *title, *unit;
    } members[] = {
        {"driver", "driver", ""},
        {"cuda_runtime", "CUDA runtime", ""},
        {"compiler", "compiler", ""},
        {"power_limit_w", "power limit", " W"},
        {"sm_clock_mhz", "SM clock", " MHz"},
        {"memory_clock_mhz", "memory clock", " MHz"},
        {"multiprocessors", "number of multiprocessors", ""},
        {"kernproof", "version of kernproof", ""},
        {"seed", "seed", ""},
    };
    for (size_t i = 0; i < KP_COUNT(members); i++) {
        if (kp_same_member(before, after, members[i].key))
            continue;
        char *from = member_text(before, members[i].key, members[i].unit);
        char *to = member_text(after, members[i].key, members[i].unit);
        char *sentence = kp_format("The %s changed from %s to %s.", members[i].title, from, to);
        kp_strings_add_once(sentences, sentence);
        free(sentence);
        free(to);
        free(from);
    }
}
