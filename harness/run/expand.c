#include "harness/run/expand.h"

#include "harness/support/memory.h"

#include <stdlib.h>

static void add(kp_axes *axes, size_t p, double value, int64_t tile)
{
    axes->choices[p] = kp_grow(axes->choices[p], axes->counts[p], sizeof *axes->choices[p]);
    axes->choices[p][axes->counts[p]++] = (kp_axis_value){value, tile};
}

static void add_tiles(kp_axes *axes, const kp_op *op, size_t p)
{
    for (size_t v = 0; v < op->variant_count; v++) {
        const int64_t tile = op->variants[v].about.tile;
        const int64_t sizes[] = {tile - 1, tile, tile + 1, 2 * tile + 1};
        for (size_t i = 0; tile > 0 && i < KP_COUNT(sizes); i++)
            if ((double)sizes[i] >= op->params[p].min && (double)sizes[i] <= op->params[p].max)
                add(axes, p, (double)sizes[i], tile);
    }
    /* No variant has the tile -1, so where none declares one, the case runs for none. */
    add(axes, p, op->params[p].initial, -1);
}

static bool add_words(kp_axes *axes, const kp_op *op, size_t p, const char *list,
                      const char *separators, kp_error *error);

static bool add_word(kp_axes *axes, const kp_op *op, size_t p, const char *word, kp_error *error)
{
    const kp_param *param = &op->params[p];
    double value = 0;
    if (strcmp(word, "*") == 0 && param->choices)
        return add_words(axes, op, p, param->choices, " ", error);
    if (strcmp(word, "*") == 0 && param->type != KP_PARAM_REAL &&
        param->max - param->min < KP_MAX_COMBINATIONS) {
        for (int64_t whole = (int64_t)param->min; whole <= (int64_t)param->max; whole++)
            add(axes, p, (double)whole, 0);
    } else if (strcmp(word, "tiles") == 0 && !param->choices) {
        add_tiles(axes, op, p);
    } else if (kp_param_parse(param, word, &value, error)) {
        add(axes, p, value, 0);
    } else {
        return kp_fail(error, error->code, "%s: %s", op->about.name, error->message);
    }
    return true;
}

static bool add_words(kp_axes *axes, const kp_op *op, size_t p, const char *list,
                      const char *separators, kp_error *error)
{
    kp_strings words = {0};
    kp_strings_split(&words, list, separators);
    bool ok =
        words.count > 0 || kp_fail(error, KP_EXIT_USAGE, "%s has no value", op->params[p].name);
    for (size_t i = 0; ok && i < words.count; i++)
        ok = add_word(axes, op, p, words.items[i], error);
    kp_strings_free(&words);
    return ok;
}

/* "1,000" and "0,5" would pass for lists, and run something that was not meant. */
static bool is_plain_list(const kp_param *param, const char *list, kp_error *error)
{
    for (const char *comma = strchr(list, ','); comma && !param->choices;
         comma = strchr(comma + 1, ','))
        if (comma[1] == '0' && comma[2] >= '0' && comma[2] <= '9')
            return kp_fail(error, KP_EXIT_USAGE,
                           "%s=%s: a comma makes a list; write numbers as 1000000, 1e6 or 0.05",
                           param->name, list);
    const size_t whole = strspn(list, "-0123456789");
    if (param->type == KP_PARAM_REAL && kp_starts_with(list, "0,") &&
        !list[whole + 1 + strspn(list + whole + 1, "0123456789")])
        return kp_fail(error, KP_EXIT_USAGE,
                       "%s=%s is ambiguous: write 0.%s for one number, or 0.0,%s for two",
                       param->name, list, list + 2, list + 2);
    return true;
}

static int set_axis(kp_axes *axes, const kp_op *op, const char *setting, bool typed,
                    kp_error *error)
{
    char *key = NULL;
    const char *list = kp_split_pair(setting, "KEY=VALUE", &key, error);
    const int p = list ? kp_find_param(op, key, error) : -1;
    free(key);
    if (p < 0 || (typed && !is_plain_list(&op->params[p], list, error)))
        return -1;
    axes->counts[p] = 0;
    return add_words(axes, op, (size_t)p, list, ", ", error) ? p : -1;
}

int kp_axes_set(kp_axes *axes, const kp_op *op, const char *setting, kp_error *error)
{
    return set_axis(axes, op, setting, true, error);
}

bool kp_axes_set_case(kp_axes *axes, const kp_op *op, const kp_case *use_case, kp_error *error)
{
    kp_strings settings = {0};
    kp_strings_split(&settings, use_case->settings ? use_case->settings : "", " ");
    bool ok = true;
    for (size_t i = 0; ok && i < settings.count; i++)
        ok = set_axis(axes, op, settings.items[i], false, error) >= 0 ||
             kp_fail(error, error->code, "%s, in its case %s", error->message, use_case->name);
    kp_strings_free(&settings);
    return ok;
}

double kp_axes_size(const kp_axes *axes)
{
    double size = 1;
    for (size_t p = 0; p < KP_MAX_PARAMS; p++)
        size *= axes->counts[p] ? (double)axes->counts[p] : 1;
    return size;
}

int64_t kp_axes_pick(const kp_axes *axes, const kp_op *op, size_t number, kp_values *values)
{
    int64_t tile = 0;
    *values = kp_default_values(op);
    for (size_t p = op->param_count; p-- > 0;) {
        if (!axes->counts[p])
            continue;
        const kp_axis_value *choice = &axes->choices[p][number % axes->counts[p]];
        number /= axes->counts[p];
        values->of[p] = choice->value;
        tile = choice->tile ? choice->tile : tile;
    }
    return tile;
}

void kp_axes_free(kp_axes *axes)
{
    for (size_t p = 0; p < KP_MAX_PARAMS; p++)
        free(axes->choices[p]);
    *axes = (kp_axes){0};
}
