/* Written by `kernproof pick`: the fastest variant for each GPU, operation and size. */
// clang-format off
#ifndef KERNPROOF_PICKS_H
#define KERNPROOF_PICKS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef KP_PICK_DEFINED
#define KP_PICK_DEFINED
typedef struct {
    const char *gpu;
    int32_t sm, multiprocessors;
    const char *op;
    const char *settings; /* where it was measured: "n=4096 degree=4" */
    int64_t from, to;     /* the values of the first size that it is for */
    const char *variant;
    const char *knobs; /* "block=256 items=2" */
    double median_us;
} kp_pick;
#endif

static const kp_pick kp_picks[] = {
    {NULL, 0, 0, NULL, NULL, 0, 0, NULL, NULL, 0},
};
enum { KP_PICK_COUNT = sizeof kp_picks / sizeof kp_picks[0] - 1 };

/* What follows `word` and the character `end` in a list of words; or null. */
static inline const char *kp_pick_word(const char *words, const char *word, size_t length, char end)
{
    for (; *words; words += strcspn(words, " "), words += strspn(words, " "))
        if (strncmp(words, word, length) == 0 && (words[length] ? words[length] : ' ') == end)
            return words + length + 1;
    return NULL;
}

/* The first pick that has all of `settings` ("degree=4 dtype=f16") and whose range holds
 * `size`: this GPU's if there is one, else another's, else null. */
static inline const kp_pick *kp_find_pick(const char *gpu, const char *op, const char *settings, int64_t size)
{
    const kp_pick *found = NULL;
    for (const kp_pick *pick = kp_picks; pick->op; pick++) {
        const char *word = settings + strspn(settings, " ");
        while (*word && kp_pick_word(pick->settings, word, strcspn(word, " "), ' ')) {
            word += strcspn(word, " ");
            word += strspn(word, " ");
        }
        if (*word || strcmp(pick->op, op) != 0 || size < pick->from || size > pick->to)
            continue;
        if (strcmp(pick->gpu, gpu) == 0)
            return pick;
        found = found ? found : pick;
    }
    return found;
}

static inline long kp_pick_knob(const kp_pick *pick, const char *name, long otherwise)
{
    const char *value = kp_pick_word(pick->knobs, name, strlen(name), '=');
    return value ? strtol(value, NULL, 10) : otherwise;
}

#endif
