#include "harness/pick/points.h"

#include "harness/results/keys.h"
#include "harness/support/memory.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_selected(const kp_row *row, const kp_strings *globs)
{
    for (size_t i = 0; i < globs->count; i++)
        if (fnmatch(globs->items[i], row->op, 0) == 0)
            return true;
    return globs->count == 0;
}

static cJSON *params_of(cJSON *operations, const kp_row *row)
{
    return kp_json_child(kp_json_child(operations, row->op), "params");
}

/* Of the parameters that no file declares, `n` is taken for a size and the rest for options. */
static cJSON *declare_all(const kp_results *files, size_t count)
{
    cJSON *operations = kp_allocated(cJSON_CreateObject());
    for (size_t i = 0; i < count; i++)
        kp_declare_operations(operations, &files[i]);
    for (const kp_results *file = files; file < files + count; file++)
        for (const kp_row *row = file->rows; row < file->rows + file->row_count; row++) {
            cJSON *declared = params_of(operations, row);
            const cJSON *param = NULL;
            cJSON_ArrayForEach (param, row->params)
                if (!kp_json_get(declared, param->string))
                    cJSON_AddStringToObject(kp_json_child(declared, param->string), "role",
                                            strcmp(param->string, "n") ? "option" : "size");
        }
    return operations;
}

static void sort_params(kp_measurement *entry, const cJSON *declared, const kp_strings *across,
                        cJSON *generator)
{
    const cJSON *param = NULL;
    cJSON_ArrayForEach (param, declared) {
        const cJSON *value = kp_json_get(entry->row->params, param->string);
        value = value ? value : kp_json_get(param, "default");
        const char *role = kp_json_text(param, "role", "option");
        cJSON *home = entry->options;
        if (strcmp(role, "generator") == 0)
            home = generator;
        else if (strcmp(role, "size") == 0 && cJSON_IsNumber(value))
            home = entry->sizes;
        else if (kp_strings_find(across, param->string) >= 0)
            home = entry->across;
        if (value)
            kp_json_set(home, param->string, cJSON_Duplicate(value, true));
    }
}

static kp_measurement measure(const kp_row *row, const cJSON *environment, const cJSON *declared,
                              const kp_strings *across)
{
    kp_measurement entry = {
        .row = row,
        .environment = environment,
        .sizes = kp_allocated(cJSON_CreateObject()),
        .options = kp_allocated(cJSON_CreateObject()),
        .across = kp_allocated(cJSON_CreateObject()),
        .series = kp_format("%s\n%s\n", kp_json_text(environment, "gpu", ""), row->op),
        .name = kp_format("%s", row->variant),
        .input = kp_format("%s", row->cache),
    };
    cJSON *generator = kp_allocated(cJSON_CreateObject());
    sort_params(&entry, declared, across, generator);

    kp_append_words(&entry.series, entry.options);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, entry.sizes)
        if (item == entry.sizes->child)
            entry.size = fmin(fmax(item->valuedouble, 0), 0x1p53);
        else /* padded, so that the text sorts as the numbers do */
            kp_append(&entry.series, "\n%020.0f", item->valuedouble);
    kp_append_words(&entry.name, entry.across);
    kp_append_words(&entry.input, generator);
    const cJSON *inputs = kp_json_get(row->json, "inputs");
    cJSON_ArrayForEach (item, inputs)
        kp_append(&entry.input, "\n%s", kp_json_text(item, "digest", ""));
    cJSON_Delete(generator);
    return entry;
}

static int point_order(const kp_measurement *a, const kp_measurement *b)
{
    const int order = strcmp(a->series, b->series);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

/* The fastest of a variant's rows on one input comes first. */
static int full_order(const void *left, const void *right)
{
    const kp_measurement *a = left;
    const kp_measurement *b = right;
    int order = point_order(a, b);
    order = order ? order : strcmp(a->name, b->name);
    order = order ? order : strcmp(a->input, b->input);
    order = order ? order : b->row->timed - a->row->timed;
    return order
               ? order
               : (a->row->median_us > b->row->median_us) - (a->row->median_us < b->row->median_us);
}

static void group(kp_points *points)
{
    const kp_measurement *all = points->measurements;
    const size_t count = points->measurement_count;
    points->items = kp_alloc(count, sizeof *points->items);
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool timed = false;
        for (; end < count && point_order(&all[first], &all[end]) == 0; end++)
            timed |= all[end].row->timed;
        if (timed)
            points->items[points->count++] = (kp_point){all + first, end - first};
    }
}

static bool check_across(const kp_points *points, const kp_strings *across, kp_error *error)
{
    kp_strings known = {0};
    for (size_t i = 0; i < points->measurement_count; i++) {
        const cJSON *objects[] = {points->measurements[i].options, points->measurements[i].across};
        const cJSON *option = NULL;
        for (size_t j = 0; j < KP_COUNT(objects); j++)
            cJSON_ArrayForEach (option, objects[j])
                kp_strings_add_once(&known, option->string);
    }
    size_t at = 0;
    while (at < across->count && kp_strings_find(&known, across->items[at]) >= 0)
        at++;
    if (at < across->count)
        kp_set_unknown(error, "option for --across", across->items[at], &known);
    kp_strings_free(&known);
    return at == across->count;
}

bool kp_find_points(const kp_results *files, size_t count, const kp_constraints *constraints,
                    kp_points *points, kp_error *error)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += files[i].row_count;
    *points = (kp_points){.measurements = kp_alloc(rows, sizeof *points->measurements)};

    cJSON *operations = declare_all(files, count);
    for (const kp_results *file = files; file < files + count; file++)
        for (const kp_row *row = file->rows; row < file->rows + file->row_count; row++)
            if (is_selected(row, &constraints->ops))
                points->measurements[points->measurement_count++] = measure(
                    row, file->environment, params_of(operations, row), &constraints->across);
    cJSON_Delete(operations);

    if (points->measurement_count == 0 && constraints->ops.count)
        return kp_fail(error, KP_EXIT_USAGE, "no row's operation matches --op %s",
                       constraints->ops.items[0]);
    qsort(points->measurements, points->measurement_count, sizeof *points->measurements,
          full_order);
    group(points);
    return check_across(points, &constraints->across, error);
}

void kp_points_free(kp_points *points)
{
    for (size_t i = 0; i < points->measurement_count; i++) {
        kp_measurement *entry = &points->measurements[i];
        cJSON_Delete(entry->sizes);
        cJSON_Delete(entry->options);
        cJSON_Delete(entry->across);
        free(entry->series);
        free(entry->name);
        free(entry->input);
    }
    free(points->measurements);
    free(points->items);
    *points = (kp_points){0};
}
