#include "harness/figures/manual.h"

#include "harness/format/escape.h"
#include "harness/format/units.h"
#include "harness/summary/facts.h"
#include "harness/support/files.h"

#include <stdlib.h>
#include <string.h>

static void put_cell(FILE *out, const char *text)
{
    fputc(' ', out);
    kp_put_markdown(out, text);
    fputs(" |", out);
}

/* A time that stands alone is a pass's, and is believed: any other is marked. */
static void put_time(FILE *out, const kp_row *row, bool bold)
{
    if (!row || row->verdict == KP_SKIP)
        fputs(" |", out);
    else if (!row->timed)
        fprintf(out, " %s |", kp_verdict_words(row->verdict));
    else if (row->impossible)
        fprintf(out, " %s (impossible) |", kp_show_time(row->median_us).text);
    else if (row->verdict != KP_PASS)
        fprintf(out, " %s (%s) |", kp_show_time(row->median_us).text,
                kp_verdict_is_wrong(row->verdict) ? "wrong" : kp_verdict_name(row->verdict));
    else
        fprintf(out, bold ? " **%s** |" : " %s |", kp_show_time(row->median_us).text);
}

/* Ends the heading of a table that has `words` columns of words and `times` of times so far. */
static void end_heading(FILE *out, const kp_machines *machines, size_t words, size_t times)
{
    fputs(" Over baseline | Of the roofline | Total error |", out);
    for (size_t i = 1; i < machines->count; i++)
        put_cell(out, machines->items[i].name);
    fputs("\n|", out);
    for (size_t i = 0; i < words + times + 2 + machines->count; i++)
        fputs(i < words ? "---|" : "--:|", out);
    fputc('\n', out);
}

static void end_line(FILE *out, const kp_machines *machines, const kp_case_rows *group)
{
    const kp_row *best = group->fastest;
    if (best)
        fprintf(out, " %s | %s | %s |", kp_show_factor(best->speed_up).text,
                kp_show_share(best->share).text, kp_show_error(best->total_rel_l2).text);
    else
        fputs(" | | |", out);
    for (size_t i = 1; i < machines->count; i++)
        put_time(out, kp_fastest_like(&machines->items[i], group->rows), false);
    fputc('\n', out);
}

static const kp_row *row_of(const kp_case_rows *group, const char *variant)
{
    for (const kp_row *row = group->rows; row < group->rows + group->count; row++)
        if (strcmp(row->variant, variant) == 0)
            return row;
    return NULL;
}

static void put_operation(FILE *out, const kp_machines *machines, const kp_outline_op *op)
{
    fputs("\n### ", out);
    kp_put_markdown(out, op->name);
    char *usual = kp_usual_settings(op);
    if (*usual) {
        fputs("\n\nUnless a case says otherwise: ", out);
        kp_put_markdown(out, usual);
    }
    free(usual);
    fputs("\n\n| Case |", out);
    for (size_t i = 0; i < op->variants.count; i++)
        put_cell(out, op->variants.items[i]);
    end_heading(out, machines, 1, op->variants.count);
    for (size_t i = 0; i < op->case_count; i++) {
        char *label = kp_case_label(op, op->cases[i]->rows, NULL);
        fputc('|', out);
        put_cell(out, label);
        free(label);
        for (size_t j = 0; j < op->variants.count; j++) {
            const kp_row *row = row_of(op->cases[i], op->variants.items[j]);
            put_time(out, row, row == op->cases[i]->fastest);
        }
        end_line(out, machines, op->cases[i]);
    }
}

static void put_facts(FILE *out, const kp_machines *machines, const kp_fact *facts, bool limits)
{
    for (const kp_fact *fact = facts; fact->key; fact++) {
        kp_strings cells = {0};
        bool any = false;
        for (size_t i = 0; i < machines->count; i++) {
            const cJSON *environment = machines->items[i].latest.environment;
            char *text =
                kp_fact_text(fact, limits ? kp_json_get(environment, "limits") : environment);
            kp_strings_add(&cells, text ? text : "");
            any = any || text;
            free(text);
        }
        if (any)
            fprintf(out, "| %s%s |", limits ? "Peak: " : "", fact->label);
        for (size_t i = 0; any && i < cells.count; i++)
            if (fact->divisor > 0)
                fprintf(out, " %s |", cells.items[i]);
            else
                put_cell(out, cells.items[i]);
        fputs(any ? "\n" : "", out);
        kp_strings_free(&cells);
    }
}

static void put_machines(FILE *out, const kp_machines *machines)
{
    fputs("| Command |", out);
    for (size_t i = 0; i < machines->count; i++)
        put_cell(out, kp_json_text(machines->items[i].latest.environment, "command", ""));
    fputs("\n|---|", out);
    for (size_t i = 0; i < machines->count; i++)
        fputs("---|", out);
    fputc('\n', out);
    put_facts(out, machines, kp_environment_facts, false);
    put_facts(out, machines, kp_limit_facts, true);
}

bool kp_write_manual_tables(const kp_machines *machines, const char *path, kp_error *error)
{
    kp_output output;
    if (!kp_output_open(&output, path, error))
        return false;
    put_machines(output.stream, machines);
    fputs("\nTimes are medians on ", output.stream);
    kp_put_markdown(output.stream, machines->items->name);
    fputs(", of outputs that passed unless they say otherwise.\nThe fastest is bold, and the three "
          "figures after the times are its own.\n",
          output.stream);
    if (machines->count > 1)
        fputs("Another GPU's column gives its fastest passing time.\n", output.stream);
    for (size_t i = 0; i < machines->items->outline.count; i++)
        if (machines->items->outline.ops[i].timed)
            put_operation(output.stream, machines, &machines->items->outline.ops[i]);
    return kp_output_commit(&output, error);
}

/* The sizes, then the options that the line was chosen by or that are not at their default. */
static char *headline_settings(const kp_headline *line)
{
    char *text = kp_format("%s", line->group->rows->case_name);
    const cJSON *param = NULL;
    cJSON_ArrayForEach (param, line->group->rows->params) {
        char *mention = kp_format(" %s=", param->string);
        const bool odd_option = kp_param_has_role(line->op, param->string, "option") &&
                                !kp_param_is_default(line->op, param);
        if (odd_option || kp_param_has_role(line->op, param->string, "size") ||
            strstr(line->words, mention))
            kp_append_setting(&text, param->string, param);
        free(mention);
    }
    return text;
}

bool kp_write_headline_table(const kp_machines *machines, const kp_headlines *headlines,
                             const char *path, kp_error *error)
{
    kp_output output;
    if (!kp_output_open(&output, path, error))
        return false;
    FILE *out = output.stream;
    fputs("| Operation | Case | Fastest that passes |", out);
    put_cell(out, machines->items->name);
    fputs(" Baseline |", out);
    end_heading(out, machines, 3, 2);
    for (size_t i = 0; i < headlines->count; i++) {
        const kp_headline *line = &headlines->items[i];
        char *settings = headline_settings(line);
        fputc('|', out);
        put_cell(out, line->op->name);
        put_cell(out, settings);
        put_cell(out, line->group->fastest->variant);
        put_time(out, line->group->fastest, true);
        put_time(out, line->group->baseline, false);
        end_line(out, machines, line->group);
        free(settings);
    }
    return kp_output_commit(&output, error);
}
