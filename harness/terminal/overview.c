#include "harness/terminal/overview.h"

#include "harness/format/units.h"
#include "harness/summary/overview.h"
#include "harness/terminal/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void print_line(FILE *stream, const kp_overview_line *line, int width)
{
    const kp_row *row = line->row;
    char *text = kp_format("%s/%s:", line->op->name, row ? row->variant : line->variant);
    if (line->variant) {
        char *verdicts = kp_verdicts_text(line->verdicts);
        kp_append(&text, " %s%s", verdicts, row ? ";" : "");
        free(verdicts);
    }
    if (row) {
        char *standing = kp_standing(line);
        char *label = kp_case_label(line->op, row, NULL);
        kp_append(&text, " %.1f us", row->median_us);
        if (isfinite(row->speed_up) && row != line->group->baseline)
            kp_append(&text, ", %s over %s", kp_show_factor(row->speed_up).text,
                      line->group->baseline->variant);
        if (isfinite(row->share))
            kp_append(&text, ", %s of the roofline", kp_show_share(row->share).text);
        kp_append(&text, "%s%s (%s)", *standing ? ", " : "", standing, label);
        free(label);
        free(standing);
    }
    kp_print_line(stream, "  %-*s  %s", width, line->title, text);
    free(text);
}

void kp_print_overview(FILE *stream, const kp_results *results)
{
    kp_outline outline = kp_outline_of(results);
    const kp_overview overview = kp_overview_of(&outline);
    size_t width = 0;
    for (size_t i = 0; i < overview.count; i++)
        width = strlen(overview.lines[i].title) > width ? strlen(overview.lines[i].title) : width;
    fputs(overview.count ? "\n" : "", stream);
    for (size_t i = 0; i < overview.count; i++)
        print_line(stream, &overview.lines[i], (int)width);
    free(overview.lines);
    kp_outline_free(&outline);
}
