#include "harness/report/report.h"

#include "harness/report/sections.h"
#include "harness/support/files.h"

#include <stdlib.h>

/* For each kind of section, over all the machines. */
enum { MAX_CHARTS = 600, MAX_CHARTS_OF_MANY_ROWS = 200, MANY_ROWS = 3000 };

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
    fputs(
        "<footer><p><b>Error / bound</b> is the worst element's error over what its bound allows: "
        "a pass is at most 1. <b>Total error</b> is the relative L2 distance from the reference "
        "on the unrounded inputs, so it includes what the dtype costs. <b>Share of the "
        "roofline</b> "
        "is the least time that the GPU's measured peak rates allow, over the median time. Point "
        "at "
        "a mark, a case or a variant for more.</p></footer>\n",
        out);
}

static bool write_page(const kp_machines *machines, const kp_results *files, size_t count,
                       const char *path, kp_error *error)
{
    kp_page page;
    kp_page_open(&page);
    write_header(&page, &files[count - 1], count);
    for (size_t i = 0; i < machines->count; i++)
        kp_write_answer(&page, &machines->items[i], count == 1);
    page.notice_offset = (size_t)ftell(page.out);

    page.charts_allowed = MAX_CHARTS;
    kp_write_side_by_side(&page, machines);
    for (size_t i = 0; i < machines->count; i++) {
        page.charts_allowed = page.chart_count + MAX_CHARTS / machines->count;
        kp_write_history(&page, &machines->items[i]);
    }
    for (size_t i = 0; i < machines->count; i++) {
        const bool many = machines->items[i].latest.row_count > MANY_ROWS &&
                          kp_machine_is_timed(&machines->items[i]);
        page.charts_allowed =
            page.chart_count + (many ? MAX_CHARTS_OF_MANY_ROWS : MAX_CHARTS) / machines->count;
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
