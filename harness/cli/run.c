/* The commands that run a selection and record it: run, check and audit. */
#include "harness/cli/baseline.h"
#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/report/report.h"
#include "harness/run/channel.h"
#include "harness/run/plugin_rows.h"
#include "harness/run/record.h"
#include "harness/terminal/advice.h"
#include "harness/terminal/audit_table.h"
#include "harness/terminal/overview.h"
#include "harness/terminal/table.h"

#include <stdlib.h>

enum { FAILURES_SHOWN = 20 };

typedef struct {
    kp_session session;
    kp_selection selection;
    kp_baseline baseline;
    kp_strings words; /* the command as it was typed */
    const char *folder, *seed, *shard, *commit, *cache;
    bool profile, verbose, allow_skipped;
} invocation;

static void add_options(kp_parser *parser, invocation *run)
{
    kp_selection *selection = &run->selection;
    kp_settings *settings = &run->session.supervisor.settings;
    KP_OPTION(parser, "op", .value = "GLOB", .help = "operations to take", .list = &selection->ops);
    KP_OPTION(parser, "variant", .value = "GLOB", .help = "variants to take",
              .list = &selection->variants);
    KP_OPTION(parser, "case", .value = "GLOB",
              .help = "cases to take; a plain name, from any suite", .list = &selection->cases);
    KP_OPTION(parser, "suite", .value = "NAME",
              .help = "smoke (on the CPU), standard (on a GPU) or full", .text = &selection->suite,
              .choices = "smoke|standard|full");
    kp_add_input_options(parser, &run->session, &selection->sets, &run->seed);
    KP_OPTION(parser, "shard", .value = "I/N", .help = "take part I of N, counted from 1",
              .text = &run->shard);
    KP_OPTION(parser, "output", .value = "DIR",
              .help = "for results.json and report.html (kernproof-out)", .letter = 'o',
              .text = &run->folder);
    KP_OPTION(parser, "commit", .value = "ID",
              .help = "record this commit, not the working folder's", .text = &run->commit);
    KP_OPTION(parser, "verbose", .help = "show every row, with its kernels and tuning",
              .letter = 'v', .flag = &run->verbose);
    KP_OPTION(parser, "exhaustive", .help = "send every element to the reference, not a sample",
              .flag = &settings->exhaustive);
    KP_OPTION(parser, "allow-skipped", .help = "exit 0 even if every row of a plugin is skipped",
              .flag = &run->allow_skipped);
    kp_add_launch_options(parser, &run->session);
    KP_OPTION(parser, "min-samples", .value = "N", .help = "the fewest samples of a timed row (5)",
              .integer = &settings->timing.min_samples, .min = 1, .max = 1e5);
    KP_OPTION(parser, "max-time", .value = "S",
              .help = "seconds of sampling a row, past those (0.25)",
              .number = &settings->timing.max_seconds, .max = 1e4);
    kp_add_baseline_options(parser, &run->baseline);
    if (settings->mode == KP_CHECK) {
        KP_OPTION(parser, "tune", .help = "check every knob setting, of built-in variants too",
                  .flag = &settings->tune);
        KP_OPTION(parser, "no-hazards", .help = "on a GPU, do not also put .cu plugins through ptx",
                  .flag = &run->session.no_hazards);
        return;
    }
    KP_OPTION(parser, "cache", .value = "STATE",
              .help = "cold (L2 is emptied before each sample) or warm", .text = &run->cache,
              .choices = "cold|warm");
    if (settings->mode == KP_AUDIT)
        return;
    KP_OPTION(parser, "tune", .help = "search each variant's knobs, and time the best setting",
              .flag = &settings->tune);
    KP_OPTION(parser, "tune-time", .value = "S", .help = "seconds of search a row (2)",
              .number = &settings->tune_seconds, .max = 1e5);
    KP_OPTION(parser, "profile", .help = "for Nsight: launch each row once, in its NVTX range",
              .flag = &run->profile);
}

static bool parse_shard(const char *text, kp_selection *selection, kp_error *error)
{
    char *end = NULL;
    selection->shard = strtoll(text, &end, 10);
    selection->shards = *end == '/' ? strtoll(end + 1, &end, 10) : 0;
    return (!*end && selection->shard >= 1 && selection->shard <= selection->shards &&
            selection->shards <= INT32_MAX) ||
           kp_fail(error, KP_EXIT_USAGE, "--shard takes I/N with I from 1 to N, not \"%s\"", text);
}

static bool apply_options(invocation *run, kp_error *error)
{
    kp_settings *settings = &run->session.supervisor.settings;
    settings->timing.warm = strcmp(run->cache, "warm") == 0;
    run->session.baseline = run->baseline.path;
    if (run->profile)
        settings->mode = KP_PROFILE;
    return kp_parse_seed(run->seed, &run->session, error) &&
           (!run->shard || parse_shard(run->shard, &run->selection, error));
}

static bool checks_nothing(const kp_results *results)
{
    return results->row_count == results->verdicts[KP_SKIP];
}

/* A run that is incomplete, or checks nothing, does not cost the user earlier results. A shard's
 * file must be its own, even an empty one. */
static bool save(const invocation *run, const kp_results *results, kp_error *error)
{
    char *path = kp_format("%s/results.json", run->folder);
    char *previous = kp_format("%s/results.previous.json", run->folder);
    kp_results earlier = {0};
    kp_error ignored;
    const bool worse = (!results->complete || checks_nothing(results)) &&
                       kp_results_load(&earlier, path, &ignored) && !checks_nothing(&earlier);
    const bool left = worse && checks_nothing(results) && !run->selection.shards;
    if (left)
        kp_say("%s is left as it was, since this run checked nothing", path);
    else if (worse && earlier.complete && kp_json_write(previous, earlier.json, &ignored))
        kp_say("the earlier, complete results are kept as %s", previous);
    kp_results_free(&earlier);

    const bool ok = left || (kp_json_write(path, results->json, error) &&
                             kp_write_report(results, 1, run->folder, error));
    if (ok && !left)
        kp_say("wrote %s and %s/report.html", path, run->folder);
    free(previous);
    free(path);
    return ok;
}

static void print(const invocation *run, const kp_results *results, const kp_strings *failures)
{
    const kp_mode mode = run->session.supervisor.settings.mode;
    if (mode == KP_AUDIT)
        kp_print_audit(stdout, results, run->verbose);
    else if (mode == KP_CHECK && !run->verbose)
        kp_print_variants(stdout, results);
    else
        kp_print_cases(stdout, results, run->verbose);
    kp_print_remarks(stdout, results);
    kp_print_advice(stdout, results);
    const size_t shown =
        run->verbose || failures->count < FAILURES_SHOWN ? failures->count : FAILURES_SHOWN;
    for (size_t i = 0; i < shown; i++)
        printf("\n%s", failures->items[i]);
    if (shown < kp_bad_rows(results))
        printf("\n%zu more failures are in the report.\n", kp_bad_rows(results) - shown);
    if (mode != KP_AUDIT)
        kp_print_overview(stdout, results);
    kp_print_totals(stdout, results);
    fflush(stdout);
}

static void conclude(const invocation *run, const kp_results *results, kp_error *error)
{
    if (kp_bad_rows(results))
        error->code = KP_EXIT_FAILED;
    /* One shard of a run may well hold nothing but refusals. */
    else if (!run->selection.shards && !run->allow_skipped)
        kp_check_skipped_rows(&run->session, results, error);
}

static void run_plan(invocation *run, const kp_plan *plan, kp_error *error)
{
    kp_record record;
    kp_session_announce(&run->session);
    if (!run->selection.shards)
        kp_warn_of_unselected_plugins(&run->session, plan);
    kp_record_start(&record, &run->session, plan);
    if (!run->profile)
        kp_catch_interrupts();
    const bool complete = kp_record_plan(&record, error);
    kp_supervisor_stop(&run->session.supervisor);

    kp_results results;
    kp_error trouble = {0};
    const kp_provenance provenance = {&run->words, &run->selection, run->commit};
    if (kp_results_adopt(&results, kp_record_finish(&record, &provenance, complete), "the run",
                         &trouble) &&
        (complete || results.row_count > results.verdicts[KP_SKIP])) {
        const bool confirmed =
            complete && kp_baseline_confirm(&run->baseline, &record, &results, run->folder, error);
        print(run, &results, &record.failures);
        if (save(run, &results, &trouble) && confirmed) {
            conclude(run, &results, error);
            kp_baseline_conclude(&run->baseline, &results, error);
        }
    }
    if (trouble.code)
        *error = trouble;
    kp_results_free(&results);
    kp_record_free(&record);
}

static void run_selection(kp_mode mode, kp_parser *parser, int argc, char **argv, kp_error *error)
{
    invocation run = {
        .session = kp_session_defaults(mode), .folder = "kernproof-out", .cache = "cold"};
    for (int i = 0; i < argc; i++)
        kp_strings_add(&run.words, argv[i]);
    add_options(parser, &run);

    kp_supervisor *supervisor = &run.session.supervisor;
    kp_plan plan = {0};
    if (kp_parse_options(parser, argc, argv, error) && apply_options(&run, error) &&
        kp_session_open(&run.session, error) &&
        kp_plan_make(&plan, &supervisor->catalog, &run.selection, &supervisor->settings,
                     &supervisor->names, supervisor->memory, error) &&
        kp_make_folder(run.folder, error) &&
        kp_baseline_open(&run.baseline, &run.session, &run.selection, &plan, run.folder, error))
        run_plan(&run, &plan, error);

    kp_baseline_free(&run.baseline);
    kp_plan_free(&plan);
    kp_session_close(&run.session);
    kp_strings_free(&run.words);
    kp_parser_free(parser);
}

void kp_command_run(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "run [OPTION]...",
        .about =
            "Checks each variant against its reference, times it on a GPU, and prints a table.\n"
            "A list in --set runs every value. Exits 1 if a variant fails, crashes or hangs.\n",
        .example = "  kernproof run --op sh_forward --set degree=4,8 --set dtype=f16\n"
                   "  kernproof run --op sh_forward --in dirs=rays.npy --plugin mine.cu\n",
    };
    run_selection(KP_RUN, &parser, argc, argv, error);
}

void kp_command_check(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "check [OPTION]...",
        .about = "Checks each variant on the edge cases: empty and odd sizes, special values,\n"
                 "misaligned pointers. Nothing is timed. Exits 1 if a variant fails, crashes or "
                 "hangs.\n",
        .example = "  kernproof check --op 'sh_*' --backend emu\n",
    };
    run_selection(KP_CHECK, &parser, argc, argv, error);
}

void kp_command_audit(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "audit [OPTION]...",
        .about =
            "Studies accuracy: what each dtype costs, and each variant's error in ulps, its bias\n"
            "and its worst input, over several input regimes. An operation of one argument is\n"
            "given every 16-bit input, and under --suite full every float.\n",
        .example = "  kernproof audit --op sh_forward --set degree=8\n",
    };
    run_selection(KP_AUDIT, &parser, argc, argv, error);
}
