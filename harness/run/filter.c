#include "harness/run/filter.h"

#include "harness/run/knobs.h"
#include "harness/run/many_rows.h"

#include <fnmatch.h>
#include <stdlib.h>

typedef enum { OPERATION, VARIANT, CASE, PARAMETER, TENSOR, KNOB } name_kind;

kp_strings kp_split_patterns(const kp_strings *patterns)
{
    kp_strings single = {0};
    for (size_t i = 0; i < patterns->count; i++)
        if (patterns->items[i][strspn(patterns->items[i], ",")])
            kp_strings_split(&single, patterns->items[i], ",");
        else
            kp_strings_add(&single, patterns->items[i]);
    return single;
}

bool kp_matches(const kp_strings *patterns, const char *name)
{
    kp_strings single = kp_split_patterns(patterns);
    bool matched = single.count == 0;
    for (size_t i = 0; i < single.count && !matched; i++)
        matched = strcmp(single.items[i], name) == 0 || fnmatch(single.items[i], name, 0) == 0;
    kp_strings_free(&single);
    return matched;
}

static bool has_keys(const kp_op *op, const kp_strings *pairs,
                     int (*find)(const kp_op *, const char *, kp_error *))
{
    bool all = true;
    for (size_t i = 0; all && i < pairs->count; i++) {
        char *key = kp_format("%.*s", (int)strcspn(pairs->items[i], "="), pairs->items[i]);
        all = find(op, key, NULL) >= 0;
        free(key);
    }
    return all;
}

static int find_input(const kp_op *op, const char *name, kp_error *error)
{
    const int tensor = kp_find_tensor(op, name, error);
    return tensor >= 0 && !op->tensors[tensor].output ? tensor : -1;
}

bool kp_selects_op(const kp_selection *selection, const kp_names *names, const kp_op *op)
{
    /* An output may be given its starting values, but only for an operation that is named. */
    const bool named = kp_strings_find(&selection->ops, op->about.name) >= 0;
    return kp_matches(&selection->ops, op->about.name) &&
           has_keys(op, &selection->sets, kp_find_param) &&
           has_keys(op, &names->inputs, named ? kp_find_tensor : find_input);
}

static void add_names(const kp_op *op, const kp_selection *selection, name_kind kind,
                      kp_strings *names)
{
    for (size_t i = 0; kind == CASE && i < op->case_count; i++)
        kp_strings_add_once(names, op->cases[i].name);
    if (kind == CASE)
        kp_strings_add_once(names, KP_MANY_ROWS);
    for (size_t i = 0; kind == PARAMETER && i < op->param_count; i++)
        kp_strings_add_once(names, op->params[i].name);
    for (size_t i = 0; kind == TENSOR && i < op->tensor_count; i++)
        kp_strings_add_once(names, op->tensors[i].name);
    for (const kp_impl *impl = op->variants; impl < op->variants + op->variant_count; impl++) {
        if (kind == VARIANT)
            kp_strings_add_once(names, impl->about.name);
        for (size_t k = 0; kind == KNOB && k < impl->knob_count; k++)
            if (kp_matches(&selection->variants, impl->about.name))
                kp_strings_add_once(names, impl->knobs[k].name);
    }
}

static kp_strings known_names(const kp_catalog *catalog, const kp_selection *selection,
                              name_kind kind)
{
    kp_strings names = {0};
    for (const kp_op *op = catalog->ops; op < catalog->ops + catalog->count; op++)
        if (kind == OPERATION)
            kp_strings_add(&names, op->about.name);
        else if (kp_matches(&selection->ops, op->about.name))
            add_names(op, selection, kind, &names);
    return names;
}

static bool check_patterns(const kp_strings *given, const kp_strings *known, const char *noun,
                           kp_error *error)
{
    kp_strings patterns = kp_split_patterns(given);
    bool ok = true;
    for (size_t i = 0; ok && i < patterns.count; i++) {
        ok = false;
        for (size_t k = 0; !ok && k < known->count; k++)
            ok = kp_matches(&(kp_strings){&patterns.items[i], 1}, known->items[k]);
        if (!ok)
            kp_set_unknown(error, noun, patterns.items[i], known);
    }
    kp_strings_free(&patterns);
    return ok;
}

static bool check_keys(const kp_strings *given, const kp_strings *known, const char *noun,
                       const char *form, kp_error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < given->count; i++) {
        char *key = NULL;
        ok = kp_split_pair(given->items[i], form, &key, error) != NULL;
        if (ok && kp_strings_find(known, key) < 0) {
            kp_set_unknown(error, noun, key, known);
            ok = false;
        }
        free(key);
    }
    return ok;
}

bool kp_check_selection(const kp_catalog *catalog, const kp_selection *selection,
                        const kp_names *names, kp_error *error)
{
    const struct {
        const kp_strings *given;
        const char *noun, *form;
    } options[] = {
        [OPERATION] = {&selection->ops, "operation", NULL},
        [VARIANT] = {&selection->variants, "variant", NULL},
        [CASE] = {&selection->cases, "case", NULL},
        [PARAMETER] = {&selection->sets, "parameter", "KEY=VALUE"},
        [TENSOR] = {&names->inputs, "tensor", "TENSOR=FILE"},
        [KNOB] = {&names->knobs, "knob", "KNOB=VALUE"},
    };
    for (name_kind kind = OPERATION; kind <= KNOB; kind++) {
        kp_strings known = known_names(catalog, selection, kind);
        const bool ok =
            options[kind].form
                ? check_keys(options[kind].given, &known, options[kind].noun, options[kind].form,
                             error)
                : check_patterns(options[kind].given, &known, options[kind].noun, error);
        kp_strings_free(&known);
        if (!ok)
            return false;
    }
    int32_t fixed[KP_MAX_KNOBS];
    for (const kp_op *op = catalog->ops; op < catalog->ops + catalog->count; op++)
        for (size_t v = 0; kp_selects_op(selection, names, op) && v < op->variant_count; v++)
            if (kp_matches(&selection->variants, op->variants[v].about.name) &&
                !kp_fixed_knobs(op, &op->variants[v], &names->knobs, fixed, error))
                return false;
    return true;
}
