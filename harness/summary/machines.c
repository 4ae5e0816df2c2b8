#include "harness/summary/machines.h"

#include "harness/results/environment.h"
#include "harness/results/keys.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

const char *kp_commit_of(const kp_results *file)
{
    return kp_json_text(file->environment, "commit", "");
}

/* Every operation that the files declare, as the newest declares it. */
static cJSON *all_operations(const kp_machine *machine)
{
    cJSON *all = kp_allocated(cJSON_CreateObject());
    for (size_t i = machine->file_count; i-- > 0;)
        kp_declare_operations(all, machine->files[i]);
    return all;
}

static int by_position(const void *a, const void *b)
{
    const kp_filed_row *x = a;
    const kp_filed_row *y = b;
    return (x->position > y->position) - (x->position < y->position);
}

static int by_key(const void *a, const void *b)
{
    const kp_filed_row *x = a;
    const kp_filed_row *y = b;
    int order = strcmp(x->case_key, y->case_key);
    order = order ? order : strcmp(x->row->variant, y->row->variant);
    return order ? order : by_position(a, b);
}

bool kp_same_row(const kp_filed_row *a, const kp_filed_row *b)
{
    return strcmp(a->case_key, b->case_key) == 0 && strcmp(a->row->variant, b->row->variant) == 0;
}

kp_filed_row *kp_filed_rows(const kp_machine *machine, size_t *count)
{
    size_t total = 0;
    for (size_t file = 0; file < machine->file_count; file++)
        total += machine->files[file]->row_count;
    cJSON *operations = all_operations(machine);
    kp_filed_row *rows = kp_alloc(total, sizeof *rows);
    for (size_t file = 0, used = 0; file < machine->file_count; file++)
        for (size_t i = 0; i < machine->files[file]->row_count; i++, used++) {
            const kp_row *row = &machine->files[file]->rows[i];
            rows[used] = (kp_filed_row){row, file, used, kp_case_key(row->json, operations)};
        }
    cJSON_Delete(operations);
    qsort(rows, total, sizeof *rows, by_key);
    *count = total;
    return rows;
}

void kp_filed_rows_free(kp_filed_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(rows[i].case_key);
    free(rows);
}

/* Another GPU's file may be of a version with further parameters. Both must give a case one key. */
static void declare_newer_params(cJSON *operations, const kp_results *files, size_t count)
{
    cJSON *op = NULL;
    cJSON_ArrayForEach (op, operations)
        for (const kp_results *file = files; file < files + count; file++) {
            const cJSON *other = kp_json_get(kp_json_get(file->json, "operations"), op->string);
            kp_json_add_absent(kp_json_child(op, "params"), kp_json_get(other, "params"));
        }
}

/* A document that refers to the rows of the newest commit's files, less those that a later one of
 * them ran again. */
static cJSON *latest_document(const kp_machine *machine)
{
    const kp_results *newest = machine->files[machine->file_count - 1];
    kp_machine commit = {.files = kp_alloc(machine->file_count, sizeof *commit.files)};
    bool complete = true;
    for (size_t i = 0; i < machine->file_count; i++)
        if (strcmp(kp_commit_of(machine->files[i]), kp_commit_of(newest)) == 0) {
            commit.files[commit.file_count++] = machine->files[i];
            complete = complete && machine->files[i]->complete;
        }
    size_t count = 0;
    kp_filed_row *rows = kp_filed_rows(&commit, &count);
    for (kp_filed_row *later = rows + 1; later < rows + count; later++) {
        if (!kp_same_row(later - 1, later) || later[-1].file == later->file)
            continue;
        if (later->row->verdict == KP_SKIP)
            later->row = later[-1].row;
        later[-1].row = NULL;
    }
    qsort(rows, count, sizeof *rows, by_position);

    cJSON *json = kp_results_document();
    kp_json_set(json, "complete", cJSON_CreateBool(complete));
    kp_json_set(json, "environment", cJSON_Duplicate(newest->environment, true));
    kp_json_set(json, "operations", all_operations(&commit));
    cJSON *results = kp_json_get(json, "results");
    for (size_t i = 0; i < count; i++)
        if (rows[i].row)
            cJSON_AddItemToArray(results, cJSON_CreateObjectReference(rows[i].row->json->child));
    kp_filed_rows_free(rows, count);
    free(commit.files);
    return json;
}

static kp_machine *machine_for(kp_machines *machines, const kp_results *file)
{
    const char *name = kp_device_name(file->environment);
    const bool audit = strcmp(kp_json_text(file->environment, "mode", ""), "audit") == 0;
    for (size_t i = 0; i < machines->count; i++)
        if (strcmp(machines->items[i].name, name) == 0 && machines->items[i].audit == audit)
            return &machines->items[i];
    machines->items = kp_grow(machines->items, machines->count, sizeof *machines->items);
    machines->items[machines->count] =
        (kp_machine){.index = machines->count, .name = name, .audit = audit};
    return &machines->items[machines->count++];
}

bool kp_machines_of(const kp_results *files, size_t count, kp_machines *machines, kp_error *error)
{
    *machines = (kp_machines){0};
    for (size_t i = 0; i < count; i++) {
        kp_machine *machine = machine_for(machines, &files[i]);
        machine->files = kp_grow(machine->files, machine->file_count, sizeof *machine->files);
        machine->files[machine->file_count++] = &files[i];
    }
    for (size_t i = 0; i < machines->count; i++) {
        kp_machine *machine = &machines->items[i];
        cJSON *latest = latest_document(machine);
        declare_newer_params(kp_json_get(latest, "operations"), files, count);
        if (!kp_results_adopt(&machine->latest, latest, machine->name, error))
            return false;
        machine->outline = kp_outline_of(&machine->latest);
    }
    return true;
}

void kp_machines_free(kp_machines *machines)
{
    for (size_t i = 0; i < machines->count; i++) {
        kp_outline_free(&machines->items[i].outline);
        kp_results_free(&machines->items[i].latest);
        free(machines->items[i].files);
    }
    free(machines->items);
    *machines = (kp_machines){0};
}

bool kp_machine_is_timed(const kp_machine *machine)
{
    for (size_t i = 0; i < machine->outline.count; i++)
        if (machine->outline.ops[i].timed)
            return true;
    return false;
}

const kp_row *kp_fastest_like(const kp_machine *machine, const kp_row *row)
{
    const kp_outline_op *op = kp_outline_find(&machine->outline, row->op);
    char *key = kp_case_key(row->json, kp_json_get(machine->latest.json, "operations"));
    const kp_row *fastest = NULL;
    for (size_t i = 0; op && !fastest && i < op->case_count; i++)
        if (strcmp(op->cases[i]->rows->case_key, key) == 0)
            fastest = op->cases[i]->fastest;
    free(key);
    return fastest;
}
