/* Puts the second measurement of suspect rows in place of the first. */
#include "harness/compare/compare.h"
#include "harness/results/keys.h"
#include "harness/support/memory.h"

#include <stdlib.h>

bool kp_take_second_measurement(kp_results *confirmed, const kp_comparison *first,
                                const kp_results *again, kp_error *error)
{
    *confirmed = (kp_results){0};
    const kp_results *results = first->after;
    kp_row_index index = {0};
    if (!kp_index_rows(&index, again, NULL, "the second measurement", error)) {
        kp_row_index_free(&index);
        return false;
    }
    const kp_row **seconds = kp_alloc(results->row_count, sizeof *seconds);
    for (const kp_change *c = first->changes; c < first->changes + first->count; c++) {
        const kp_row *second = c->after ? kp_find_row(&index, c->after) : NULL;
        if (second && (c->suspect || kp_verdict_is_bad(second->verdict)))
            seconds[c->after - results->rows] = second;
    }

    cJSON *document = kp_allocated(cJSON_Duplicate(results->json, true));
    cJSON *rows = kp_json_set(document, "results", cJSON_CreateArray());
    for (size_t i = 0; i < results->row_count; i++) {
        const bool ran = seconds[i] && seconds[i]->verdict != KP_SKIP;
        const kp_row *row = ran ? seconds[i] : &results->rows[i];
        cJSON *copy = kp_allocated(cJSON_Duplicate(row->json, true));
        if (ran)
            kp_json_set(copy, "measured_again", cJSON_CreateTrue());
        cJSON_AddItemToArray(rows, copy);
    }
    free(seconds);
    kp_row_index_free(&index);
    return kp_results_adopt(confirmed, document, "the new results", error);
}
