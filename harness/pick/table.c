/* Picks as a person reads them: a table for each GPU and operation, then what has no pick. */
#include "harness/pick/pick.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 6 };

static bool same_table(const cJSON *a, const cJSON *b)
{
    return b && strcmp(kp_json_text(a, "gpu", ""), kp_json_text(b, "gpu", "")) == 0 &&
           strcmp(kp_json_text(a, "op", ""), kp_json_text(b, "op", "")) == 0;
}

static char *point_text(const cJSON *pick)
{
    char *text = NULL;
    kp_append_words(&text, kp_json_get(pick, "options"));
    kp_append_words(&text, kp_json_get(pick, "sizes"));
    return text;
}

static char *variant_text(const cJSON *json)
{
    char *text = kp_format("%s", kp_json_text(json, "variant", ""));
    kp_append_words(&text, kp_json_get(json, "across"));
    kp_append_words(&text, kp_json_get(json, "knobs"));
    return text;
}

static char *range_text(const cJSON *pick)
{
    const cJSON *sizes = kp_json_get(pick, "sizes");
    const double from = kp_json_number(kp_json_get(pick, "range"), "from");
    const double to = kp_json_number(kp_json_get(pick, "range"), "to");
    if (!sizes || !sizes->child || (from == 0 && isnan(to)))
        return kp_format("any");
    if (isnan(to))
        return kp_format("%s from %.0f", sizes->child->string, from);
    return kp_format("%s %.0f to %.0f", sizes->child->string, from, to);
}

static char *margin_text(const cJSON *pick)
{
    const cJSON *second = kp_json_get(pick, "runner_up");
    const double margin = kp_json_number(pick, "margin");
    char *name = variant_text(second);
    char *text = NULL;
    if (!second)
        text = kp_format("no other qualifies");
    else if (kp_json_flag(pick, "tie"))
        text = kp_format("tie with %s (%+.1f%%)", name, 100 * margin);
    else if (margin < 1)
        text = kp_format("%.1f%% over %s", 100 * margin, name);
    else
        text = kp_format("%.1fx over %s", 1 + margin, name);
    free(name);
    if (kp_json_get(pick, "failed_case"))
        kp_append(&text, "; FAILED case %s", kp_json_text(pick, "failed_case", ""));
    return text;
}

static void add_row(kp_strings *cells, const cJSON *pick)
{
    const double error = kp_json_number(pick, "total_rel_l2");
    char *row[COLUMNS] = {point_text(pick),
                          range_text(pick),
                          variant_text(pick),
                          kp_format("%.1f", kp_json_number(pick, "median_us")),
                          isnan(error) ? kp_format("-") : kp_format("%.2g", error),
                          margin_text(pick)};
    for (size_t i = 0; i < COLUMNS; i++) {
        kp_make_printable(row[i]);
        kp_strings_take(cells, row[i]);
    }
}

/* Frees the line. */
static void print_line(FILE *stream, char *line)
{
    kp_make_printable(line);
    fprintf(stream, "%s\n", line);
    free(line);
}

/* Returns the first pick of the next table. */
static const cJSON *print_table(FILE *stream, const cJSON *first)
{
    kp_strings cells = {0};
    kp_strings_split(&cells, "measured at|range|pick|us|error|margin", "|");
    const cJSON *pick = first;
    for (; same_table(first, pick); pick = pick->next)
        add_row(&cells, pick);

    int widths[COLUMNS] = {0};
    for (size_t i = 0; i < cells.count; i++)
        if ((int)strlen(cells.items[i]) > widths[i % COLUMNS])
            widths[i % COLUMNS] = (int)strlen(cells.items[i]);
    print_line(stream, kp_format("%s on %s", kp_json_text(first, "op", ""),
                                 kp_json_text(first, "gpu", "")));
    for (char **row = cells.items; row < cells.items + cells.count; row += COLUMNS)
        fprintf(stream, "  %-*s  %-*s  %-*s  %*s  %*s  %s\n", widths[0], row[0], widths[1], row[1],
                widths[2], row[2], widths[3], row[3], widths[4], row[4], row[5]);
    fputc('\n', stream);
    kp_strings_free(&cells);
    return pick;
}

static void print_unpicked(FILE *stream, const cJSON *point)
{
    char *text = point_text(point);
    print_line(stream, kp_format("No pick for %s %s on %s", kp_json_text(point, "op", ""), text,
                                 kp_json_text(point, "gpu", "")));
    free(text);
    const cJSON *excluded = kp_json_get(point, "excluded");
    const cJSON *candidate = NULL;
    cJSON_ArrayForEach (candidate, excluded) {
        text = variant_text(candidate);
        print_line(stream, kp_format("  %s: %s", text, kp_json_text(candidate, "reason", "")));
        free(text);
    }
}

void kp_print_picks(FILE *stream, const cJSON *picks)
{
    for (const cJSON *pick = kp_json_get(picks, "picks")->child; pick;)
        pick = print_table(stream, pick);
    for (const cJSON *point = kp_json_get(picks, "unpicked")->child; point; point = point->next)
        print_unpicked(stream, point);
}
