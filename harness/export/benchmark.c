/* Google Benchmark's JSON. Its compare.py needs name, real_time, cpu_time and time_unit; Bencher
 * also needs context.caches, and keeps one value a name, so a row is one entry: its median. */
#include "harness/export/export.h"
#include "harness/results/environment.h"
#include "harness/results/keys.h"
#include "harness/support/memory.h"
#include "harness/support/utf8.h"

#include <math.h>
#include <stdlib.h>

static void add_text(cJSON *object, const char *key, const char *text)
{
    if (!text)
        return;
    char *printable = kp_printable_copy(text);
    cJSON_AddStringToObject(object, key, printable);
    free(printable);
}

static void add_figure(cJSON *object, const char *key, double value)
{
    if (isfinite(value))
        cJSON_AddNumberToObject(object, key, value);
}

static void describe_context(cJSON *context, const cJSON *environment)
{
    add_text(context, "date", kp_json_text(environment, "utc", NULL));
    add_text(context, "executable", "kernproof");
    add_text(context, "device", kp_device_name(environment));
    add_text(context, "commit", kp_json_text(environment, "commit", NULL));
    add_figure(context, "json_schema_version", 1);
    cJSON *caches = cJSON_AddArrayToObject(context, "caches");
    if (isnan(kp_json_number(environment, "l2_bytes")))
        return;
    cJSON *cache = kp_allocated(cJSON_CreateObject());
    cJSON_AddItemToArray(caches, cache);
    add_text(cache, "type", "Unified");
    add_figure(cache, "level", 2);
    add_figure(cache, "size", kp_json_number(environment, "l2_bytes"));
    add_figure(cache, "num_sharing", kp_json_number(environment, "multiprocessors"));
}

static cJSON *entry_for(const kp_row *row)
{
    const cJSON *time = kp_json_get(row->json, "time");
    cJSON *entry = kp_allocated(cJSON_CreateObject());
    char *name = kp_row_name(row);
    add_text(entry, "name", name);
    add_text(entry, "run_name", name);
    free(name);
    add_text(entry, "run_type", "iteration");
    add_figure(entry, "repetitions", 1);
    add_figure(entry, "repetition_index", 0);
    add_figure(entry, "threads", 1);
    add_figure(entry, "iterations", fmax(1, cJSON_GetArraySize(kp_json_get(time, "samples_us"))));
    add_figure(entry, "real_time", row->median_us);
    add_figure(entry, "cpu_time", row->median_us);
    add_text(entry, "time_unit", "us");
    add_figure(entry, "bytes_per_second", 1e9 * kp_json_number(time, "gb_s"));
    add_text(entry, "label", row->impossible ? "impossible" : kp_verdict_name(row->verdict));
    return entry;
}

void kp_results_benchmark(FILE *stream, const kp_results *results)
{
    cJSON *root = kp_allocated(cJSON_CreateObject());
    describe_context(kp_json_child(root, "context"), results->environment);
    cJSON *entries = cJSON_AddArrayToObject(root, "benchmarks");
    for (const kp_row *row = results->rows; row < results->rows + results->row_count; row++)
        if (row->timed && !kp_verdict_is_bad(row->verdict))
            cJSON_AddItemToArray(entries, entry_for(row));
    if (cJSON_GetArraySize(entries) == 0)
        kp_say("no row has a time, so the Google Benchmark file lists none");
    char *text = kp_allocated(cJSON_Print(root));
    fprintf(stream, "%s\n", text);
    free(text);
    cJSON_Delete(root);
}
