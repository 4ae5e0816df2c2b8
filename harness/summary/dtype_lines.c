#include "harness/summary/dtype_lines.h"

#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

const char *const kp_line_dtypes[KP_LINE_DTYPES] = {"f32", "f16", "bf16"};

typedef struct {
    char *key;
    size_t position, place;
} entry;

static entry entry_for(const kp_outline_op *op, size_t position)
{
    const kp_row *row = op->rows[position];
    size_t place = 0;
    while (place < KP_LINE_DTYPES && strcmp(kp_row_dtype(row), kp_line_dtypes[place]) != 0)
        place++;
    char *key = kp_case_label(op, row, place < KP_LINE_DTYPES ? "dtype" : NULL);
    kp_append(&key, "\n%s", row->variant);
    return (entry){key, position, place % KP_LINE_DTYPES};
}

static int by_key(const void *a, const void *b)
{
    const entry *x = a;
    const entry *y = b;
    const int order = strcmp(x->key, y->key);
    return order ? order : (x->position > y->position) - (x->position < y->position);
}

static int by_position(const void *a, const void *b)
{
    const kp_dtype_line *x = a;
    const kp_dtype_line *y = b;
    return (x->position > y->position) - (x->position < y->position);
}

kp_dtype_line *kp_dtype_lines(const kp_outline_op *op, size_t *count)
{
    entry *entries = kp_alloc(op->row_count, sizeof *entries);
    size_t judged = 0;
    for (size_t i = 0; i < op->row_count; i++)
        if (op->rows[i]->verdict != KP_SKIP)
            entries[judged++] = entry_for(op, i);
    qsort(entries, judged, sizeof *entries, by_key);

    kp_dtype_line *lines = kp_alloc(op->row_count, sizeof *lines);
    size_t used = 0;
    for (const entry *e = entries; e < entries + judged; e++) {
        if (used == 0 || strcmp(e->key, e[-1].key) != 0 || lines[used - 1].rows[e->place])
            lines[used++] = (kp_dtype_line){op->rows[e->position], .position = e->position};
        lines[used - 1].rows[e->place] = op->rows[e->position];
    }
    for (size_t i = 0; i < judged; i++)
        free(entries[i].key);
    free(entries);
    qsort(lines, used, sizeof *lines, by_position);
    *count = used;
    return lines;
}
