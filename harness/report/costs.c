/* What a run on ptx adds: a plugin's costliest lines, and each row's counts. */
#include "harness/report/sections.h"

#include "harness/costs/counts.h"
#include "harness/format/units.h"
#include "harness/summary/advice.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>

void kp_write_advice(FILE *out, const kp_results *results)
{
    kp_advice_list list = kp_advice_for(results);
    if (list.count)
        fputs("<h3>Costliest lines</h3>\n", out);
    for (size_t i = 0; i < list.count; i++) {
        const kp_advice *advice = &list.items[i];
        char *settings = kp_settings_text(advice->row->json);
        kp_html(out, "<p><b>%s / %s</b> %s <small>%s</small></p><ul>", advice->row->op,
                advice->row->variant, advice->row->case_name, settings);
        free(settings);
        for (size_t s = 0; s < advice->sentences.count; s++)
            kp_html(out, "<li>%s</li>", advice->sentences.items[s]);
        fputs("</ul>\n", out);
    }
    kp_advice_free(&list);
}

static void write_figure(FILE *out, const cJSON *costs, const char *key)
{
    const double value = kp_json_number(costs, key);
    kp_html(out, "<td class=\"n\">%s</td>", isfinite(value) ? kp_show_count(value).text : "");
}

void kp_write_cost_rows(FILE *out, const kp_outline_op *op)
{
    static const kp_count shown[] = {
        KP_READ_SECTORS,           KP_FEWEST_READ_SECTORS, KP_WRITTEN_SECTORS,
        KP_FEWEST_WRITTEN_SECTORS, KP_BANK_CONFLICTS,      KP_ATOMICS,
        KP_INSTRUCTIONS,           KP_FP64_INSTRUCTIONS,   KP_SPECIAL_INSTRUCTIONS};
    static const char *const resources[] = {"registers", "spill_bytes", "shared_bytes"};
    size_t count = 0;
    for (size_t i = 0; i < op->row_count; i++)
        count += kp_cycles_of(kp_json_get(op->rows[i]->json, "costs")) > 0;
    if (count == 0)
        return;
    kp_fold_open(out, false, "Costs", count);
    kp_table_open(out, "Case|Variant|>Sectors read|>Fewest|>Written|>Fewest|>Bank conflicts|"
                       ">Global atomics|>Warp instructions|>fp64|>Special|>Registers|"
                       ">Spilled, B|>Shared, B");
    for (size_t i = 0; i < op->row_count; i++) {
        const cJSON *costs = kp_json_get(op->rows[i]->json, "costs");
        if (!(kp_cycles_of(costs) > 0))
            continue;
        fputs("<tr>", out);
        kp_write_case_cell(out, op, op->rows[i], NULL);
        kp_html(out, "<td>%s</td>", op->rows[i]->variant);
        for (size_t c = 0; c < KP_COUNT(shown); c++)
            write_figure(out, costs, kp_count_kinds[shown[c]].key);
        for (size_t r = 0; r < KP_COUNT(resources); r++)
            write_figure(out, costs, resources[r]);
        fputs("</tr>\n", out);
    }
    kp_table_close(out);
    fputs("</details>\n", out);
}
