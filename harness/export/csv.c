/* CSV with a header and a line a row. */
#include "harness/export/export.h"
#include "harness/format/escape.h"
#include "harness/results/impossible.h"
#include "harness/results/keys.h"

#include <math.h>
#include <stdlib.h>

#define IDENTITY "name,op,variant,case,settings,cache"

static void put_text(FILE *stream, const char *text)
{
    fputc(',', stream);
    kp_put_csv(stream, text);
}

static void put_figure(FILE *stream, double value)
{
    fprintf(stream, ",%s", kp_figure_cell(value, 6).text);
}

static void put_identity(FILE *stream, const kp_row *row)
{
    char *name = kp_row_name(row);
    char *settings = kp_settings_text(row->json);
    kp_put_csv(stream, name);
    put_text(stream, row->op);
    put_text(stream, row->variant);
    put_text(stream, row->case_name);
    put_text(stream, settings);
    put_text(stream, row->cache);
    free(settings);
    free(name);
}

void kp_results_csv(FILE *stream, const kp_results *results)
{
    fputs(IDENTITY ",verdict,median_us,low_us,high_us,fastest_us,floor_us,share,gb_s,speed_up,"
                   "worst,max_abs,rel_l2,total_rel_l2,reason\n",
          stream);
    for (const kp_row *row = results->rows; row < results->rows + results->row_count; row++) {
        const cJSON *time = kp_json_get(row->json, "time");
        const cJSON *error = kp_json_get(row->json, "error");
        put_identity(stream, row);
        put_text(stream, kp_verdict_name(row->verdict));
        put_figure(stream, row->median_us);
        put_figure(stream, row->low_us);
        put_figure(stream, row->high_us);
        put_figure(stream, kp_rounds_of(row).fastest);
        put_figure(stream, kp_json_number(time, "floor_us"));
        put_figure(stream, row->share);
        put_figure(stream, kp_json_number(time, "gb_s"));
        put_figure(stream, row->speed_up);
        put_figure(stream, row->worst);
        put_figure(stream, kp_json_number(error, "max_abs"));
        put_figure(stream, kp_json_number(error, "rel_l2"));
        put_figure(stream, row->total_rel_l2);
        put_text(stream, row->impossible ? KP_IMPOSSIBLE_TIME : row->reason);
        fputc('\n', stream);
    }
}

static void put_side(FILE *stream, const kp_row *row, double fastest_us)
{
    put_text(stream, row ? kp_verdict_name(row->verdict) : "");
    put_figure(stream, fastest_us);
    put_figure(stream, row ? row->worst : (double)NAN);
    put_figure(stream, row ? row->total_rel_l2 : (double)NAN);
}

void kp_comparison_csv(FILE *stream, const kp_comparison *comparison)
{
    fputs(IDENTITY ",outcome,fails,change_percent,base_verdict,base_us,base_worst,"
                   "base_total_rel_l2,new_verdict,new_us,new_worst,new_total_rel_l2,detail\n",
          stream);
    for (size_t i = 0; i < comparison->count; i++) {
        const kp_change *change = &comparison->changes[i];
        put_identity(stream, change->row);
        put_text(stream, kp_outcome_name(change->outcome));
        put_figure(stream, change->fails);
        put_figure(stream, change->percent);
        put_side(stream, change->before, change->before_us);
        put_side(stream, change->after, change->after_us);
        put_text(stream, change->detail);
        fputc('\n', stream);
    }
}
