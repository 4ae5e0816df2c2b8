#include "harness/summary/overview.h"

#include "harness/format/units.h"
#include "harness/results/precision.h"
#include "harness/support/memory.h"

#include <string.h>

enum { FEW_OPS = 10 };

double kp_distance_from_defaults(const kp_outline_op *op, const kp_case_rows *group)
{
    double count = group->baseline ? 0 : 0.5;
    const cJSON *param = NULL;
    cJSON_ArrayForEach (param, group->rows->params)
        count += !kp_param_is_default(op, param);
    return count;
}

static const kp_row *timed_row(const kp_case_rows *group, const char *variant)
{
    for (const kp_row *row = group->rows; variant && row < group->rows + group->count; row++)
        if (row->timed && strcmp(row->variant, variant) == 0)
            return row;
    return variant ? NULL : group->fastest;
}

static kp_overview_line line_of(const kp_outline_op *op, const char *title, const char *variant)
{
    kp_overview_line line = {.title = title, .op = op, .variant = variant};
    for (size_t i = 0; i < op->case_count; i++) {
        const kp_row *row = timed_row(op->cases[i], variant);
        if (row && (!line.row || kp_distance_from_defaults(op, op->cases[i]) <
                                     kp_distance_from_defaults(op, line.group))) {
            line.group = op->cases[i];
            line.row = row;
        }
    }
    for (size_t i = 0; variant && i < op->row_count; i++)
        line.verdicts[op->rows[i]->verdict] += strcmp(op->rows[i]->variant, variant) == 0;
    return line;
}

const kp_row *kp_typical_fastest(const kp_outline_op *op)
{
    return line_of(op, NULL, NULL).row;
}

bool kp_has_only_baseline(const kp_outline_op *op)
{
    return op->variants.count == 1 && kp_json_flag(op->rows[0]->json, "baseline");
}

static void add_line(kp_overview *overview, const kp_overview_line *line)
{
    overview->lines = kp_grow(overview->lines, overview->count, sizeof *line);
    overview->lines[overview->count++] = *line;
}

static void add_plugin_lines(kp_overview *overview, const kp_outline_op *op)
{
    kp_strings seen = {0};
    for (size_t i = 0; i < op->row_count; i++) {
        const char *plugin = kp_json_text(op->rows[i]->json, "plugin", NULL);
        if (!plugin || kp_strings_find(&seen, op->rows[i]->variant) >= 0)
            continue;
        kp_strings_add(&seen, op->rows[i]->variant);
        const kp_overview_line line = line_of(op, plugin, op->rows[i]->variant);
        add_line(overview, &line);
    }
    kp_strings_free(&seen);
}

kp_overview kp_overview_of(const kp_outline *outline)
{
    kp_overview overview = {0};
    for (size_t i = 0; i < outline->count; i++)
        add_plugin_lines(&overview, &outline->ops[i]);
    const size_t first_family = overview.count;
    for (const kp_outline_op *op = outline->ops; op < outline->ops + outline->count; op++) {
        const kp_overview_line line = line_of(op, op->family, NULL);
        if (!line.row || kp_json_get(line.row->json, "plugin") ||
            (outline->count > FEW_OPS && kp_has_only_baseline(op)))
            continue;
        kp_overview_line *same = NULL;
        for (size_t i = first_family; outline->count > FEW_OPS && i < overview.count; i++)
            same = strcmp(overview.lines[i].title, op->family) == 0 ? &overview.lines[i] : same;
        if (!same)
            add_line(&overview, &line);
        else if (line.row->median_us > same->row->median_us)
            *same = line;
    }
    return overview;
}

char *kp_standing(const kp_overview_line *line)
{
    const kp_row *fastest = line->variant ? line->group->fastest : NULL;
    const kp_brief declared = kp_precision_text(line->row);
    char *text = kp_format("%s", declared.text);
    const char *comma = *text ? ", " : "";
    if (fastest && fastest != line->row)
        kp_append(&text, "%s%s the time of %s", comma,
                  kp_show_factor(line->row->median_us / fastest->median_us).text, fastest->variant);
    else if (fastest && line->group->count > 1)
        kp_append(&text, "%sthe fastest", comma);
    return text;
}
