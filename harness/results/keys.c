#include "harness/results/keys.h"

#include "harness/support/draft.h"
#include "harness/support/memory.h"
#include "harness/support/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void kp_declare_operations(cJSON *operations, const kp_results *results)
{
    const cJSON *declared = kp_json_get(results->json, "operations");
    const cJSON *op = NULL;
    cJSON_ArrayForEach (op, declared) {
        if (!op->string)
            continue;
        cJSON *known = kp_json_child(operations, op->string);
        kp_json_add_absent(known, op);
        kp_json_add_absent(kp_json_child(known, "params"), kp_json_get(op, "params"));
    }
}

static kp_keyed_row with_key(const kp_row *row, const cJSON *operations)
{
    char *key = kp_case_key(row->json, operations);
    kp_append(&key, "\n\n%s", row->variant);
    return (kp_keyed_row){key, row};
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const kp_keyed_row *)a)->key, ((const kp_keyed_row *)b)->key);
}

bool kp_index_rows(kp_row_index *index, const kp_results *results, const cJSON *operations,
                   const char *name, kp_error *error)
{
    kp_keyed_row *sorted = kp_alloc(results->row_count, sizeof *sorted);
    *index = (kp_row_index){sorted, results->row_count, operations};
    for (size_t i = 0; i < index->count; i++)
        sorted[i] = with_key(&results->rows[i], operations);
    qsort(sorted, index->count, sizeof *sorted, by_key);
    for (size_t i = 1; i < index->count; i++) {
        if (by_key(&sorted[i - 1], &sorted[i]) != 0)
            continue;
        char *row = kp_row_name(sorted[i].row);
        kp_set_error(error, KP_EXIT_USAGE, "%s holds the row %s twice: record it again", name, row);
        free(row);
        return false;
    }
    return true;
}

const kp_row *kp_find_row(const kp_row_index *index, const kp_row *row)
{
    const kp_keyed_row wanted = with_key(row, index->operations);
    const kp_keyed_row *found =
        bsearch(&wanted, index->sorted, index->count, sizeof wanted, by_key);
    free(wanted.key);
    return found ? found->row : NULL;
}

void kp_row_index_free(kp_row_index *index)
{
    for (size_t i = 0; i < index->count; i++)
        free(index->sorted[i].key);
    free(index->sorted);
    *index = (kp_row_index){0};
}

static void put_part(FILE *stream, const char *before, const char *text)
{
    fputs(before, stream);
    while (*text) {
        const size_t length = strchr("/=%", *text) ? 0 : kp_printable_length(text);
        if (length)
            text += fwrite(text, 1, length, stream);
        else
            fprintf(stream, "%%%02X", (unsigned)(unsigned char)*text++);
    }
}

char *kp_row_name(const kp_row *row)
{
    kp_draft name;
    kp_draft_open(&name);
    FILE *stream = name.stream;
    put_part(stream, "", row->op);
    put_part(stream, "/", row->variant);
    put_part(stream, "/", row->case_name);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, row->params) {
        char *value = kp_json_scalar_text(item);
        put_part(stream, "/", item->string);
        put_part(stream, "=", value);
        free(value);
    }
    const cJSON *inputs = kp_json_get(row->json, "inputs");
    cJSON_ArrayForEach (item, inputs) {
        put_part(stream, "/", item->string ? item->string : "");
        put_part(stream, "=", kp_json_text(item, "name", ""));
        put_part(stream, ":", kp_json_text(item, "digest", ""));
    }
    if (strcmp(row->cache, "cold") != 0)
        put_part(stream, "/", row->cache);
    return kp_draft_close(&name);
}
