/* library_regret RESULTS: for each case of a tuned run, at sizes that the picks have not seen, how
 * much slower the library's choice was than the fastest variant that passed. It needs no GPU. */
#include "harness/results/results.h"
#include "harness/tensors/instance.h"
#include "kernproof/library.h"
#include "library/derived.h"
#include "library/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A ragged operation's choice follows its structure, which can be made again unless it came from a
 * file. */
static bool choose(const kp_row *row, const kp_gpu_model *gpu, kp_choice *choice)
{
    const kp_op *op = kp_op_named(kp_linked_catalog(), row->op);
    if (!op || (op->ragged && kp_json_get(row->json, "inputs")))
        return false;
    kp_values values = kp_default_values(op);
    for (size_t p = 0; p < op->param_count; p++) {
        char *text = kp_json_scalar_text(kp_json_get(row->params, op->params[p].name));
        double value = 0;
        if (kp_read_setting(&op->params[p], text, &value))
            values.of[p] = value;
        free(text);
    }
    const size_t size = op->about.args_size;
    const kp_call call = {.gpu = gpu, .prepared = op->ragged};
    kp_instance instance;
    kp_error ignored;
    bool chosen = kp_instance_shape(&instance, op, &values, &(kp_sources){0}, 1, &ignored);
    if (chosen) {
        kp_mark_prepared(op, instance.args, size, true);
        chosen = !kp_library_choose(row->op, instance.args, size, &call, sizeof call, choice,
                                    sizeof *choice);
    }
    kp_instance_free(&instance);
    return chosen;
}

static bool has_knobs(const cJSON *json, const kp_choice *choice)
{
    for (int32_t i = 0; i < choice->knob_count; i++)
        if (kp_json_integer(kp_json_get(json, "knobs"), choice->knob_names[i], 0) !=
            choice->knob_values[i])
            return false;
    return true;
}

/* NaN if the run did not time that variant with those knobs. The search places tensors elsewhere
 * than the row's rounds do, so a setting is measured against the row's own within the search. */
static double time_of(const kp_case_rows *group, const kp_choice *choice)
{
    for (const kp_row *row = group->rows; row < group->rows + group->count; row++) {
        if (strcmp(row->variant, choice->variant) != 0)
            continue;
        if (has_knobs(row->json, choice))
            return row->median_us;
        double chosen = (double)NAN;
        double own = (double)NAN;
        const cJSON *tuning = kp_json_get(row->json, "tuning");
        const cJSON *setting = NULL;
        cJSON_ArrayForEach (setting, tuning) {
            if (has_knobs(setting, choice))
                chosen = kp_json_number(setting, "median_us");
            if (cJSON_Compare(kp_json_get(setting, "knobs"), kp_json_get(row->json, "knobs"), true))
                own = kp_json_number(setting, "median_us");
        }
        return row->median_us * chosen / own;
    }
    return (double)NAN;
}

static void judge(const kp_results *results)
{
    const cJSON *environment = results->environment;
    const kp_gpu_model gpu = {kp_json_text(environment, "gpu", ""),
                              {sizeof(kp_device), (int32_t)kp_json_integer(environment, "sm", 0),
                               (int32_t)kp_json_integer(environment, "multiprocessors", 0),
                               kp_json_integer(environment, "l2_bytes", 0), 227 << 10}};
    size_t close = 0;
    size_t count = 0;
    for (size_t i = 0; i < results->case_count; i++) {
        const kp_row *fastest = results->cases[i].fastest;
        kp_choice choice;
        if (!fastest || !choose(fastest, &gpu, &choice))
            continue;
        const double chosen = time_of(&results->cases[i], &choice);
        const bool near = chosen - fastest->median_us <= fmax(0.05 * fastest->median_us, 1);
        char *settings = kp_settings_text(fastest->json);
        printf("%-4s %+6.1f%%  %s %s: %s %.1f us, fastest %s %.1f us\n", near ? "ok" : "MISS",
               100 * (chosen / fastest->median_us - 1), fastest->op, settings, choice.variant,
               chosen, fastest->variant, fastest->median_us);
        free(settings);
        close += near;
        count++;
    }
    printf("%zu of %zu choices are within 5%% or 1 us of the fastest\n", close, count);
}

int main(int argc, char **argv)
{
    kp_results results = {0};
    kp_error error = {KP_EXIT_USAGE, "usage: library_regret RESULTS"};
    const bool loaded = argc == 2 && kp_results_load(&results, argv[1], &error);
    if (loaded)
        judge(&results);
    else
        kp_say("%s", error.message);
    kp_results_free(&results);
    return loaded ? 0 : (int)error.code;
}
