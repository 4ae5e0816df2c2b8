#include "harness/results/environment.h"

#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

static const double ONE_JOB_SECONDS = 3600;
/* A boosted clock moves by a step or two with the card's temperature. */
static const double STEADY_CLOCK = 0.02;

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

static double start_seconds(const cJSON *environment)
{
    struct tm parts = {0};
    return strptime(kp_json_text(environment, "utc", ""), "%Y-%m-%dT%H:%M:%SZ", &parts)
               ? (double)timegm(&parts)
               : (double)NAN;
}

bool kp_same_card(const cJSON *a, const cJSON *b)
{
    if (kp_json_get(a, "gpu_uuid") && kp_json_get(b, "gpu_uuid"))
        return kp_same_member(a, b, "gpu_uuid");
    return !(fabs(start_seconds(a) - start_seconds(b)) > ONE_JOB_SECONDS);
}

static void name_loaded_clock(const cJSON *before, const cJSON *after, const char *key,
                              const char *title, kp_strings *sentences)
{
    const double from = kp_json_number(kp_json_get(before, "limits"), key);
    const double to = kp_json_number(kp_json_get(after, "limits"), key);
    if (!(fabs(to - from) > STEADY_CLOCK * from))
        return;
    char *sentence =
        kp_format("The %s clock under load changed from %g MHz to %g MHz.", title, from, to);
    kp_strings_add_once(sentences, sentence);
    free(sentence);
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
        {"nvcc", "plugins' compiler, nvcc,", ""},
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
    name_loaded_clock(before, after, "sm_clock_mhz", "SM", sentences);
    name_loaded_clock(before, after, "memory_clock_mhz", "memory", sentences);
}
