#include "harness/cli/commands.h"

#include "harness/catalog/describe.h"
#include "harness/cli/options.h"
#include "harness/figures/manual.h"
#include "harness/report/report.h"
#include "harness/run/filter.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *folder, *order;
    const char *tables, *headline_table, *headline_plot;
    kp_strings ops, headlines;
} request;

/* A file of release 0.1.0 names none. */
static bool add_families(const kp_results *files, size_t count, kp_error *error)
{
    kp_catalog catalog = {0};
    const bool ok = kp_catalog_open(&catalog, NULL, error);
    for (const kp_results *file = files; ok && file < files + count; file++)
        for (const kp_op *op = catalog.ops; op < catalog.ops + catalog.count; op++) {
            cJSON *declared = kp_json_get(kp_json_get(file->json, "operations"), op->about.name);
            if (cJSON_IsObject(declared) && !kp_json_get(declared, "family"))
                kp_add_family(declared, op);
        }
    kp_catalog_free(&catalog);
    return ok;
}

static bool load(kp_results *file, const char *path, const kp_strings *ops, kp_error *error)
{
    cJSON *json = NULL;
    if (!kp_json_read(path, &json, error))
        return false;
    cJSON *rows = kp_json_get(json, "results");
    for (cJSON *row = rows ? rows->child : NULL, *next = NULL; row; row = next) {
        next = row->next;
        if (!kp_matches(ops, kp_json_text(row, "op", "")))
            cJSON_Delete(cJSON_DetachItemViaPointer(rows, row));
    }
    return kp_results_adopt(file, json, path, error);
}

/* Files that started together keep their order, which qsort would not promise. */
static void sort_by_time(kp_results *files, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const kp_results file = files[i];
        const char *utc = kp_json_text(file.environment, "utc", "");
        size_t at = i;
        for (; at > 0 && strcmp(kp_json_text(files[at - 1].environment, "utc", ""), utc) > 0; at--)
            files[at] = files[at - 1];
        files[at] = file;
    }
}

/* The figures are those of the first file's GPU. */
static bool write_figures(const request *asked, const kp_results *files, size_t count,
                          kp_error *error)
{
    kp_machines machines;
    kp_headlines lines = {0};
    const bool written =
        kp_machines_of(files, count, &machines, error) &&
        kp_choose_headlines(machines.items, &asked->headlines, &lines, error) &&
        (!asked->tables || kp_write_manual_tables(&machines, asked->tables, error)) &&
        (!asked->headline_table ||
         kp_write_headline_table(&machines, &lines, asked->headline_table, error)) &&
        (!asked->headline_plot ||
         kp_write_headline_plot(machines.items, &lines, asked->headline_plot, error));
    free(lines.items);
    kp_machines_free(&machines);
    return written;
}

static bool spares(const request *asked, const char *path, kp_error *error)
{
    const char *outputs[] = {asked->tables, asked->headline_table, asked->headline_plot};
    for (size_t i = 0; i < KP_COUNT(outputs); i++)
        if (outputs[i] && kp_same_file(outputs[i], path))
            return kp_fail(error, KP_EXIT_USAGE,
                           "writing %s would replace a results file: choose another name",
                           outputs[i]);
    return true;
}

static bool report(const request *asked, const kp_strings *paths, kp_results *files,
                   kp_error *error)
{
    size_t rows = 0;
    for (size_t i = 0; i < paths->count; i++) {
        if (!spares(asked, paths->items[i], error) ||
            !load(&files[i], paths->items[i], &asked->ops, error))
            return false;
        rows += files[i].row_count;
    }
    if (rows == 0 && asked->ops.count)
        return kp_fail(error, KP_EXIT_USAGE, "no row's operation matches --op %s",
                       asked->ops.items[0]);
    if (!add_families(files, paths->count, error))
        return false;

    const bool figures = asked->tables || asked->headline_table || asked->headline_plot;
    if (asked->headlines.count && !asked->headline_table && !asked->headline_plot)
        return kp_fail(error, KP_EXIT_USAGE,
                       "--headline needs --headline-table or --headline-plot");
    if (figures && !write_figures(asked, files, paths->count, error))
        return false;
    if (figures && !asked->folder)
        return true;

    const char *folder = asked->folder ? asked->folder : "kernproof-out";
    if (strcmp(asked->order, "time") == 0)
        sort_by_time(files, paths->count);
    if (!kp_write_report(files, paths->count, folder, error))
        return false;
    kp_say("wrote %s/report.html", folder);
    return true;
}

void kp_command_report(int argc, char **argv, kp_error *error)
{
    request asked = {.order = "time"};
    kp_parser parser = {
        .usage = "report RESULTS... [-o DIR]",
        .about =
            "Makes DIR/report.html, one self-contained page, from results files. Files from\n"
            "several commits give each row's history, with the commit at which a lasting\n"
            "step began. Files from several GPUs are shown side by side.\n"
            "With --tables, --headline-table or --headline-plot it writes figures for a manual,\n"
            "from the first file's GPU, and the page only if -o is given.\n",
        .example = "  kernproof report kernproof-out/results.json\n"
                   "  kernproof report nightly/*.json --op 'sh_*' -o history\n"
                   "  kernproof report h100.json --headline 'sh_forward degree=8' --headline-plot "
                   "sh.svg\n",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
    };
    KP_OPTION(&parser, "output", "DIR", "where to write (default kernproof-out)", 'o',
              .text = &asked.folder);
    KP_OPTION(&parser, "op", "GLOB", "only these operations; may be repeated", .list = &asked.ops);
    KP_OPTION(&parser, "order", "time|given", "order of the history (default: when each run began)",
              .text = &asked.order, .choices = "time|given");
    KP_OPTION(&parser, "tables", "FILE", "write every time as Markdown tables",
              .text = &asked.tables);
    KP_OPTION(&parser, "headline", "WORDS",
              "a headline case: 'OP [CASE] [K=V]...'; may be repeated", .list = &asked.headlines);
    KP_OPTION(&parser, "headline-table", "FILE", "write the headline cases as a Markdown table",
              .text = &asked.headline_table);
    KP_OPTION(&parser, "headline-plot", "FILE", "draw them against their baselines, as SVG",
              .text = &asked.headline_plot);
    if (kp_parse_options(&parser, argc, argv, error)) {
        kp_results *files = kp_alloc(parser.operands.count, sizeof *files);
        report(&asked, &parser.operands, files, error);
        kp_results_free_all(files, parser.operands.count);
    }
    kp_parser_free(&parser);
}
