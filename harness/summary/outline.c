#include "harness/summary/outline.h"

#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Up to this many parameters that vary are all named in every case's label. */
enum { FEW_PARAMS = 3, MAX_COLOURS = 64 };

static bool varies(const kp_outline_op *op, const cJSON *param)
{
    for (size_t i = 1; i < op->case_count; i++)
        if (!cJSON_Compare(param, kp_json_get(op->cases[i]->rows->params, param->string), true))
            return true;
    return false;
}

/* The value that most cases have, if any has a majority: Boyer and Moore's vote. */
static const cJSON *commonest(const kp_outline_op *op, const char *name)
{
    const cJSON *leader = NULL;
    for (size_t i = 0, lead = 0; i < op->case_count; i++) {
        const cJSON *value = kp_json_get(op->cases[i]->rows->params, name);
        if (lead == 0)
            leader = value;
        lead = lead == 0 || cJSON_Compare(leader, value, true) ? lead + 1 : lead - 1;
    }
    return leader;
}

static cJSON *usual_settings(const kp_outline_op *op)
{
    const cJSON *params = op->cases[0]->rows->params;
    const cJSON *param = NULL;
    size_t varying = 0;
    cJSON_ArrayForEach (param, params)
        varying += varies(op, param);

    cJSON *usual = kp_allocated(cJSON_CreateObject());
    cJSON_ArrayForEach (param, params) {
        const bool always_named = varying <= FEW_PARAMS || strcmp(param->string, "dtype") == 0;
        const cJSON *value = commonest(op, param->string);
        if (value && !(always_named && varies(op, param)))
            kp_json_set(usual, param->string, cJSON_Duplicate(value, true));
    }
    return usual;
}

kp_outline_op *kp_outline_find(const kp_outline *outline, const char *name)
{
    for (size_t i = outline->count; i-- > 0;)
        if (strcmp(outline->ops[i].name, name) == 0)
            return &outline->ops[i];
    return NULL;
}

void kp_outline_add_variant(kp_outline_op *op, const char *variant)
{
    if (op->variants.count < MAX_COLOURS)
        kp_strings_add_once(&op->variants, variant);
}

static kp_outline_op *op_named(kp_outline *outline, const kp_results *results, const char *name)
{
    kp_outline_op *known = kp_outline_find(outline, name);
    if (known)
        return known;
    const cJSON *declared = kp_json_get(kp_json_get(results->json, "operations"), name);
    outline->ops = kp_grow(outline->ops, outline->count, sizeof *outline->ops);
    outline->ops[outline->count] = (kp_outline_op){.name = name,
                                                   .summary = kp_json_text(declared, "summary", ""),
                                                   .family = kp_json_text(declared, "family", name),
                                                   .params = kp_json_get(declared, "params")};
    return &outline->ops[outline->count++];
}

static void add_case(kp_outline_op *op, const kp_case_rows *group)
{
    op->cases = kp_grow(op->cases, op->case_count, sizeof *op->cases);
    op->cases[op->case_count++] = group;
    for (const kp_row *row = group->rows; row < group->rows + group->count; row++) {
        op->rows = kp_grow(op->rows, op->row_count, sizeof *op->rows);
        op->rows[op->row_count++] = row;
        op->verdicts[row->verdict]++;
        op->has_plugin = op->has_plugin || kp_json_get(row->json, "plugin");
        op->timed = op->timed || row->timed;
        kp_outline_add_variant(op, row->variant);
    }
}

static int by_plugin_and_family(const void *a, const void *b)
{
    const kp_outline_op *x = a;
    const kp_outline_op *y = b;
    const int order = x->has_plugin != y->has_plugin ? y->has_plugin - x->has_plugin
                                                     : strcmp(x->family, y->family);
    return order ? order : strcmp(x->name, y->name);
}

kp_outline kp_outline_of(const kp_results *results)
{
    kp_outline outline = {0};
    for (size_t i = 0; i < results->case_count; i++)
        add_case(op_named(&outline, results, results->cases[i].rows->op), &results->cases[i]);
    for (size_t i = 0; i < outline.count; i++)
        outline.ops[i].usual = usual_settings(&outline.ops[i]);
    if (outline.count)
        qsort(outline.ops, outline.count, sizeof *outline.ops, by_plugin_and_family);
    return outline;
}

void kp_outline_free(kp_outline *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        free(outline->ops[i].cases);
        free(outline->ops[i].rows);
        kp_strings_free(&outline->ops[i].variants);
        cJSON_Delete(outline->ops[i].usual);
    }
    free(outline->ops);
    *outline = (kp_outline){0};
}

void kp_append_setting(char **text, const char *name, const cJSON *value)
{
    const char *space = **text ? " " : "";
    int exponent = 0;
    if (cJSON_IsNumber(value) && frexp(value->valuedouble, &exponent) == 0.5 && exponent > 14) {
        kp_append(text, "%s%s=2^%d", space, name, exponent - 1);
        return;
    }
    char *written = kp_json_scalar_text(value);
    if (strcmp(name, "dtype") == 0)
        kp_append(text, "%s%s", space, written);
    else
        kp_append(text, "%s%s=%s", space, name, written);
    free(written);
}

char *kp_own_settings(const kp_outline_op *op, const kp_row *row, const char *omitted)
{
    char *text = kp_alloc(1, 1);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, row->params)
        if (!cJSON_Compare(item, kp_json_get(op->usual, item->string), true) &&
            !(omitted && strcmp(item->string, omitted) == 0))
            kp_append_setting(&text, item->string, item);
    const cJSON *inputs = kp_json_get(row->json, "inputs");
    cJSON_ArrayForEach (item, inputs)
        if (item->string)
            kp_append_setting(&text, item->string, kp_json_get(item, "name"));
    if (strcmp(row->cache, "cold") != 0)
        kp_append_setting(&text, "cache", kp_json_get(row->json, "cache"));
    return text;
}

char *kp_case_label(const kp_outline_op *op, const kp_row *row, const char *omitted)
{
    char *settings = kp_own_settings(op, row, omitted);
    char *label = kp_format("%s%s%s", row->case_name, *settings ? " " : "", settings);
    free(settings);
    return label;
}

char *kp_usual_settings(const kp_outline_op *op)
{
    char *text = kp_alloc(1, 1);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, op->usual)
        kp_append_setting(&text, item->string, item);
    return text;
}

const char *kp_row_dtype(const kp_row *row)
{
    return kp_json_text(row->params, "dtype", "");
}

bool kp_param_has_role(const kp_outline_op *op, const char *param, const char *role)
{
    return strcmp(kp_json_text(kp_json_get(op->params, param), "role", ""), role) == 0;
}

uint32_t kp_variant_colour(const kp_outline_op *op, const char *variant)
{
    const ptrdiff_t index = kp_strings_find(&op->variants, variant);
    return index < 0 ? KP_GREY : kp_series_colour((size_t)index);
}

bool kp_param_is_default(const kp_outline_op *op, const cJSON *param)
{
    return cJSON_Compare(param, kp_json_get(kp_json_get(op->params, param->string), "default"),
                         true);
}
