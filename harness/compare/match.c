#include "harness/compare/match.h"

#include "harness/compare/judge.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_importance(const void *a, const void *b)
{
    const kp_change *x = a;
    const kp_change *y = b;
    if (x->fails != y->fails)
        return x->fails ? -1 : 1;
    if (x->outcome != y->outcome)
        return x->outcome < y->outcome ? -1 : 1;
    if ((x->outcome == KP_SLOWER || x->outcome == KP_FASTER) && x->percent != y->percent)
        return fabs(x->percent) > fabs(y->percent) ? -1 : 1;
    return strverscmp(x->name, y->name);
}

/* Some sizes are chosen around the variant's tile, and move with it. */
static bool moved_with_tile(const kp_row *gone, const kp_results *after)
{
    const double tile = kp_json_number(gone->json, "tile");
    for (size_t i = 0; tile > 0 && i < after->row_count; i++) {
        const kp_row *row = &after->rows[i];
        if (strcmp(row->op, gone->op) == 0 && strcmp(row->variant, gone->variant) == 0 &&
            strcmp(row->case_name, gone->case_name) == 0 &&
            fabs(kp_json_number(row->json, "tile") - tile) > 0)
            return true;
    }
    return false;
}

size_t kp_match_rows(kp_comparison *comparison, const kp_row_index *before,
                     const kp_row_index *after, const kp_gate *gate)
{
    comparison->changes = kp_alloc(before->count + after->count, sizeof *comparison->changes);
    size_t common = 0;
    for (size_t i = 0; i < after->count; i++) {
        const kp_row *row = after->sorted[i].row;
        const kp_row *earlier = kp_find_row(before, row);
        common += earlier && earlier->verdict != KP_SKIP;
        kp_add_change(comparison, earlier, row, row, gate);
    }
    for (size_t i = 0; i < before->count; i++) {
        const kp_row *row = before->sorted[i].row;
        if (!kp_find_row(after, row) && !moved_with_tile(row, comparison->after) &&
            (!gate->expected || gate->expected(row, gate->context)))
            kp_add_change(comparison, row, NULL, row, gate);
    }
    qsort(comparison->changes, comparison->count, sizeof *comparison->changes, by_importance);
    return common;
}
