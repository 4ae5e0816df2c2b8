/* A comparison as the terminal shows it. */
#include "harness/compare/compare.h"
#include "harness/support/utf8.h"

#include <math.h>
#include <stdlib.h>

kp_brief kp_time_cell(double microseconds)
{
    return isfinite(microseconds) ? kp_brief_format("%.1f", microseconds) : (kp_brief){""};
}

kp_brief kp_change_cell(double percent)
{
    return isfinite(percent) ? kp_brief_format("%+.1f%%", percent) : (kp_brief){""};
}

kp_brief kp_change_label(const kp_comparison *comparison, const kp_change *change)
{
    const bool accepted =
        kp_outcome_is_regression(change->outcome) && !change->fails && !comparison->informative;
    return kp_brief_format("%s%s", kp_outcome_name(change->outcome), accepted ? " (accepted)" : "");
}

void kp_print_comparison(FILE *stream, const kp_comparison *comparison)
{
    static const char line[] = "%-18s %10s %10s %8s  %s\n";
    const bool listed = comparison->outcomes[KP_UNCHANGED] < comparison->count;
    if (listed)
        fprintf(stream, line, "outcome", "base us", "new us", "change", "row");
    /* What fails comes last, next to the summary, where a long log is read from. */
    for (size_t i = 0; i < comparison->count; i++) {
        const kp_change *c = &comparison->changes[(comparison->failures + i) % comparison->count];
        if (c->outcome == KP_UNCHANGED)
            continue;
        fprintf(stream, line, kp_change_label(comparison, c).text, kp_time_cell(c->before_us).text,
                kp_time_cell(c->after_us).text, kp_change_cell(c->percent).text, c->name);
        if (*c->detail && c->outcome != KP_ADDED)
            fprintf(stream, "    %s\n", c->detail);
    }
    if (listed)
        fputc('\n', stream);
    for (size_t i = 0; i < comparison->notes.count; i++) {
        char *note = kp_printable_copy(comparison->notes.items[i]);
        fprintf(stream, "%s\n", note);
        free(note);
    }
    fprintf(stream, "%s\n", comparison->summary);
}
