#include "harness/report/report.h"

#include "harness/report/sections.h"
#include "harness/support/files.h"

#include <stdlib.h>

/* For each kind of section, over all the machines. */
enum { MAX_CHARTS = 600 };
/* Past so many timed rows a page is brief, to stay within a few megabytes. */
enum { MANY_ROWS = 1000 };

static void write_header(kp_page *page, const kp_results *newest, size_t count)
{
    kp_html(page->out, "<header><h1>kernproof</h1><p><span>%s</span> <span>%s</span> ",
            kp_json_text(newest->environment, "utc", ""), kp_commit_of(newest));
    if (count > 1)
        kp_html(page->out, "<span>the newest of %zu runs</span>", count);
    fputs("</p></header>\n", page->out);
}

static void write_glossary(FILE *out)
{
    fputs("<footer><p><b>Error / bound</b> is the worst element's error over what its bound "
          "allows: a pass is at most 1. <b>Total error</b> is the relative L2 distance from the "
          "reference on the unrounded inputs, so it includes what the dtype costs. <b>Speed-up</b> "
          "is over the baseline. <b>Share of the roofline</b> is the least time that the GPU's "
          "measured peak rates allow, over the median time. Point at a mark or a variant for "
          "more.</p></footer>\n",
          out);
}

static size_t timed_rows(const kp_machines *machines)
{
    size_t count = 0;
    for (size_t m = 0; m < machines->count; m++)
        for (size_t i = 0; i < machines->items[m].latest.row_count; i++)
            count += machines->items[m].latest.rows[i].timed;
    return count;
}

static void write_summary(kp_page *page, const kp_machines *machines)
{
    for (size_t i = 0; i < machines->count; i++)
        kp_write_answer(page, &machines->items[i]);
    page->charts_allowed = MAX_CHARTS;
    page->notice_offset = (size_t)ftell(page->out);
    fputs("<div class=\"plots\">", page->out);
    kp_strings series = {0};
    for (size_t i = 0; i < machines->count; i++)
        if (!machines->items[i].audit)
            kp_plot_roofline(page, &machines->items[i], &series);
    kp_strings_free(&series);
    fputs("</div>\n", page->out);
    for (size_t i = 0; i < machines->count; i++) {
        kp_write_index(page->out, &machines->items[i]);
        kp_write_lists(page->out, &machines->items[i], machines->count == 1);
    }
}

static bool write_page(const kp_machines *machines, const kp_results *files, size_t count,
                       const char *path, kp_error *error)
{
    kp_page page;
    kp_page_open(&page);
    write_header(&page, &files[count - 1], count);
    page.brief = timed_rows(machines) > MANY_ROWS;
    write_summary(&page, machines);

    kp_write_side_by_side(&page, machines);
    for (size_t i = 0; i < machines->count; i++) {
        page.charts_allowed = page.chart_count + MAX_CHARTS / machines->count;
        kp_write_history(&page, &machines->items[i]);
    }
    for (size_t i = 0; i < machines->count; i++) {
        page.charts_allowed = page.chart_count + MAX_CHARTS / machines->count;
        kp_write_operations(&page, &machines->items[i]);
    }
    for (size_t i = 0; i < machines->count; i++)
        kp_write_environment(&page, &machines->items[i]);
    write_glossary(page.out);
    return kp_page_save(&page, "kernproof report", path, error);
}

bool kp_write_report(const kp_results *files, size_t count, const char *folder, kp_error *error)
{
    if (count == 0)
        return kp_fail(error, KP_EXIT_USAGE, "a report needs at least one results file");
    kp_machines machines = {0};
    char *path = kp_format("%s/report.html", folder);
    const bool written = kp_make_folder(folder, error) &&
                         kp_machines_of(files, count, &machines, error) &&
                         write_page(&machines, files, count, path, error);
    kp_machines_free(&machines);
    free(path);
    return written;
}
