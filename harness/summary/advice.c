#include "harness/summary/advice.h"

#include "harness/costs/advice.h"
#include "harness/costs/counts.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

static const cJSON *costs_of(const kp_row *row)
{
    return kp_json_get(row->json, "costs");
}

/* Edge cases take a kernel's slow paths on purpose, and an operation lists them after its usual
 * case. So the variant's first case speaks for it, by its costliest row. */
static void consider(kp_advice_list *list, const kp_row *row)
{
    for (size_t i = 0; i < list->count; i++) {
        const kp_row *chosen = list->items[i].row;
        if (strcmp(chosen->op, row->op) != 0 || strcmp(chosen->variant, row->variant) != 0)
            continue;
        if (strcmp(chosen->case_name, row->case_name) == 0 &&
            kp_cycles_of(costs_of(row)) > kp_cycles_of(costs_of(chosen)))
            list->items[i].row = row;
        return;
    }
    list->items = kp_grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++].row = row;
}

kp_advice_list kp_advice_for(const kp_results *results)
{
    kp_advice_list list = {0};
    for (size_t i = 0; i < results->row_count; i++) {
        const kp_row *row = &results->rows[i];
        if (kp_json_get(row->json, "plugin") && kp_cycles_of(costs_of(row)) > 0)
            consider(&list, row);
    }
    for (size_t i = 0; i < list.count; i++)
        kp_advise(costs_of(list.items[i].row), &list.items[i].sentences);
    return list;
}

void kp_advice_free(kp_advice_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        kp_strings_free(&list->items[i].sentences);
    free(list->items);
    *list = (kp_advice_list){0};
}
