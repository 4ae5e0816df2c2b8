#include "harness/results/results.h"

#include "core/validate.h"
#include "harness/results/impossible.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const verdict_names[KP_VERDICT_COUNT] = {
    "pass", "fail", "crash", "timeout", "skip", "known_defect", "approximate"};

const char *kp_verdict_name(kp_verdict verdict)
{
    return verdict_names[verdict];
}

kp_verdict kp_verdict_of(const cJSON *row)
{
    const char *name = kp_json_text(row, "verdict", "");
    kp_verdict verdict = KP_PASS;
    while (verdict < KP_VERDICT_COUNT && strcmp(name, verdict_names[verdict]) != 0)
        verdict++;
    return verdict;
}

bool kp_verdict_is_bad(kp_verdict verdict)
{
    return verdict == KP_FAIL || verdict == KP_CRASH || verdict == KP_TIMEOUT;
}

bool kp_verdict_is_wrong(kp_verdict verdict)
{
    return kp_verdict_is_bad(verdict) || verdict == KP_KNOWN_DEFECT;
}

char *kp_verdicts_text(const size_t counts[KP_VERDICT_COUNT])
{
    char *text = NULL;
    for (kp_verdict verdict = KP_PASS; verdict < KP_VERDICT_COUNT; verdict++)
        if (counts[verdict])
            kp_append(&text, "%s%zu %s", text ? ", " : "", counts[verdict], verdict_names[verdict]);
    return text ? text : kp_format("none");
}

cJSON *kp_results_document(void)
{
    cJSON *json = kp_allocated(cJSON_CreateObject());
    cJSON_AddStringToObject(json, "format", KP_RESULTS_FORMAT);
    cJSON_AddNumberToObject(json, "version", KP_RESULTS_VERSION);
    cJSON_AddFalseToObject(json, "complete");
    cJSON_AddObjectToObject(json, "environment");
    cJSON_AddObjectToObject(json, "operations");
    cJSON_AddArrayToObject(json, "results");
    return json;
}

static void add_setting(kp_strings *settings, const char *name, const cJSON *value)
{
    char *text = kp_json_scalar_text(value);
    kp_strings_take(settings, kp_format("%s=%s", name, text));
    free(text);
}

/* The row's parameters, then one member of each of its inputs. */
static kp_strings row_settings(const cJSON *row, const char *input_member)
{
    kp_strings settings = {0};
    const cJSON *params = kp_json_get(row, "params");
    const cJSON *inputs = kp_json_get(row, "inputs");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, params)
        if (item->string)
            add_setting(&settings, item->string, item);
    cJSON_ArrayForEach (item, inputs)
        if (item->string)
            add_setting(&settings, item->string, kp_json_get(item, input_member));
    return settings;
}

char *kp_settings_text(const cJSON *row)
{
    kp_strings settings = row_settings(row, "name");
    char *text = kp_strings_join(&settings, " ");
    kp_strings_free(&settings);
    return text;
}

static const char *cache_of(const cJSON *row)
{
    return kp_json_text(row, "cache", "cold");
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *kp_case_key(const cJSON *row, const cJSON *operations)
{
    const char *op = kp_json_text(row, "op", "");
    kp_strings settings = row_settings(row, "digest");
    const cJSON *declared = kp_json_get(kp_json_get(operations, op), "params");
    const cJSON *param = NULL;
    cJSON_ArrayForEach (param, declared)
        if (param->string && !kp_json_get(kp_json_get(row, "params"), param->string))
            add_setting(&settings, param->string, kp_json_get(param, "default"));
    if (settings.count)
        qsort(settings.items, settings.count, sizeof *settings.items, by_text);
    char *joined = kp_strings_join(&settings, "\n");
    char *key =
        kp_format("%s\n%s\n%s\n%s", op, kp_json_text(row, "case", ""), cache_of(row), joined);
    free(joined);
    kp_strings_free(&settings);
    return key;
}

/* Returns what is wrong with the row, or null. */
static const char *read_row(kp_row *row, const cJSON *json)
{
    const cJSON *error = kp_json_get(json, "error");
    const cJSON *time = kp_json_get(json, "time");
    *row = (kp_row){
        .json = json,
        .params = kp_json_get(json, "params"),
        .op = kp_json_text(json, "op", NULL),
        .variant = kp_json_text(json, "variant", NULL),
        .case_name = kp_json_text(json, "case", NULL),
        .cache = cache_of(json),
        .reason = kp_json_text(json, "reason", ""),
        .worst = kp_json_number(error, "worst"),
        .total_rel_l2 = kp_json_number(error, "total_rel_l2"),
        .timed = cJSON_IsObject(time),
        .median_us = kp_json_number(time, "median_us"),
        .low_us = kp_json_number(time, "low_us"),
        .high_us = kp_json_number(time, "high_us"),
        .share = kp_json_number(time, "share"),
        .speed_up = (double)NAN,
    };
    if (!row->op || !row->variant || !row->case_name || !cJSON_IsObject(row->params))
        return "lacks its op, variant, case or params";
    if (row->timed && !(row->median_us > 0))
        return "has a time without a positive median_us";
    row->verdict = kp_verdict_of(json);
    return row->verdict == KP_VERDICT_COUNT ? "has no known verdict" : NULL;
}

typedef struct {
    kp_row row;
    size_t position, case_position;
} placed_row;

static int by_key(const void *a, const void *b)
{
    const placed_row *x = a;
    const placed_row *y = b;
    const int order = strcmp(x->row.case_key, y->row.case_key);
    return order ? order : (x->position > y->position) - (x->position < y->position);
}

static int by_case_position(const void *a, const void *b)
{
    const placed_row *x = a;
    const placed_row *y = b;
    if (x->case_position != y->case_position)
        return x->case_position < y->case_position ? -1 : 1;
    return (x->position > y->position) - (x->position < y->position);
}

/* Moves each row up to where its case first appears. */
static void gather_cases(kp_row *rows, size_t count)
{
    placed_row *placed = kp_alloc(count, sizeof *placed);
    for (size_t i = 0; i < count; i++)
        placed[i] = (placed_row){rows[i], i, i};
    qsort(placed, count, sizeof *placed, by_key);
    for (size_t i = 1; i < count; i++)
        if (strcmp(placed[i].row.case_key, placed[i - 1].row.case_key) == 0)
            placed[i].case_position = placed[i - 1].case_position;
    qsort(placed, count, sizeof *placed, by_case_position);
    for (size_t i = 0; i < count; i++)
        rows[i] = placed[i].row;
    free(placed);
}

static bool is_baseline(const kp_row *row)
{
    const cJSON *declared = kp_json_get(row->json, "baseline");
    return declared ? cJSON_IsTrue(declared) : kp_is_named_naive(row->variant);
}

/* Speed-ups are over the first baseline, but `naive` goes before others whose names begin so. */
static kp_case_rows rank_case(kp_row *rows, size_t count)
{
    kp_case_rows group = {.rows = rows, .count = count};
    for (const kp_row *row = rows; row < rows + count; row++) {
        if (!row->timed || row->impossible)
            continue;
        if (is_baseline(row) && (!group.baseline || (kp_is_named_naive(group.baseline->variant) &&
                                                     strcmp(row->variant, "naive") == 0)))
            group.baseline = row;
        if (row->verdict == KP_PASS &&
            (!group.fastest || row->median_us < group.fastest->median_us))
            group.fastest = row;
    }
    for (size_t i = 0; group.baseline && i < count; i++)
        if (!rows[i].impossible)
            rows[i].speed_up = group.baseline->median_us / rows[i].median_us;
    return group;
}

static bool check_header(const cJSON *json, const char *name, kp_error *error)
{
    if (strcmp(kp_json_text(json, "format", ""), KP_RESULTS_FORMAT) != 0)
        return kp_fail(error, KP_EXIT_USAGE, "%s is not a results file: its format is not \"%s\"",
                       name, KP_RESULTS_FORMAT);
    if (!kp_json_check_version(json, name, KP_RESULTS_VERSION, error))
        return false;
    if (!cJSON_IsArray(kp_json_get(json, "results")) ||
        !cJSON_IsObject(kp_json_get(json, "environment")))
        return kp_fail(error, KP_EXIT_USAGE, "%s lacks its environment or results", name);
    return true;
}

bool kp_results_adopt(kp_results *results, cJSON *json, const char *name, kp_error *error)
{
    *results = (kp_results){.json = json,
                            .environment = kp_json_get(json, "environment"),
                            .complete = kp_json_flag(json, "complete")};
    if (!check_header(json, name, error))
        return false;

    const cJSON *rows = kp_json_get(json, "results");
    results->rows = kp_alloc((size_t)cJSON_GetArraySize(rows), sizeof *results->rows);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, rows) {
        kp_row *row = &results->rows[results->row_count];
        const char *fault = read_row(row, item);
        if (fault)
            return kp_fail(error, KP_EXIT_USAGE, "%s: row %zu %s", name, results->row_count + 1,
                           fault);
        row->impossible = kp_time_is_impossible(item, results->environment);
        row->case_key = kp_case_key(item, kp_json_get(json, "operations"));
        results->verdicts[row->verdict]++;
        results->row_count++;
    }

    gather_cases(results->rows, results->row_count);
    results->cases = kp_alloc(results->row_count, sizeof *results->cases);
    for (size_t first = 0, end = 0; first < results->row_count; first = end) {
        while (end < results->row_count &&
               strcmp(results->rows[end].case_key, results->rows[first].case_key) == 0)
            end++;
        results->cases[results->case_count++] = rank_case(results->rows + first, end - first);
    }
    return true;
}

bool kp_results_load(kp_results *results, const char *path, kp_error *error)
{
    *results = (kp_results){0};
    cJSON *json = NULL;
    return kp_json_read(path, &json, error) && kp_results_adopt(results, json, path, error);
}

void kp_results_free(kp_results *results)
{
    for (size_t i = 0; i < results->row_count; i++)
        free(results->rows[i].case_key);
    free(results->rows);
    free(results->cases);
    cJSON_Delete(results->json);
    *results = (kp_results){0};
}

void kp_results_free_all(kp_results *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        kp_results_free(&files[i]);
    free(files);
}

size_t kp_hazard_rows(const kp_results *results)
{
    size_t count = 0;
    for (size_t i = 0; i < results->row_count; i++)
        count += kp_json_flag(results->rows[i].json, "hazard");
    return count;
}

size_t kp_bad_rows(const kp_results *results)
{
    size_t count = 0;
    for (kp_verdict verdict = KP_PASS; verdict < KP_VERDICT_COUNT; verdict++)
        count += kp_verdict_is_bad(verdict) ? results->verdicts[verdict] : 0;
    return count;
}

char *kp_verdict_counts(const kp_results *results)
{
    char *text = kp_format("%zu row%s", results->row_count, kp_plural(results->row_count));
    char *verdicts = kp_verdicts_text(results->verdicts);
    if (results->row_count)
        kp_append(&text, ": %s", verdicts);
    free(verdicts);
    return text;
}
