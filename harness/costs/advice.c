#include "harness/costs/advice.h"

#include "harness/costs/counts.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SENTENCES = 3 };
static const double WORTH_SAYING = 0.03; /* of the row's weight */

typedef struct {
    const cJSON *line;
    kp_count count;
    double cycles;
} finding;

/* How much of the count a kernel might do without. */
static double avoidable(const cJSON *line, kp_count count, bool wants_fp64)
{
    const double value = kp_count_of(line, count);
    switch (count) {
    case KP_READ_SECTORS:
        return value - kp_count_of(line, KP_FEWEST_READ_SECTORS);
    case KP_WRITTEN_SECTORS:
        return value - kp_count_of(line, KP_FEWEST_WRITTEN_SECTORS);
    case KP_FP64_INSTRUCTIONS:
        return wants_fp64 ? 0 : value;
    case KP_BANK_CONFLICTS:
    case KP_LOCAL_REQUESTS:
    case KP_ATOMICS:
    case KP_SCATTERED_ATOMIC_SECTORS:
    case KP_SHARED_ATOMICS:
    case KP_ATOMIC_BANK_CONFLICTS:
    case KP_CONSTANT_REPLAYS:
        return value;
    default:
        return 0;
    }
}

static double a_request(const cJSON *line, kp_count count, kp_count requests)
{
    return round(10 * kp_count_of(line, count) / fmax(1, kp_count_of(line, requests))) / 10;
}

static char *waste_text(const cJSON *line, kp_count count)
{
    const char *at = kp_json_text(line, "at", "");
    if (count == KP_READ_SECTORS)
        return kp_format("%s reads %g sectors a request where %g would do", at,
                         a_request(line, count, KP_READ_REQUESTS),
                         a_request(line, KP_FEWEST_READ_SECTORS, KP_READ_REQUESTS));
    if (count == KP_WRITTEN_SECTORS)
        return kp_format("%s writes %g sectors a request where %g would do", at,
                         a_request(line, count, KP_WRITE_REQUESTS),
                         a_request(line, KP_FEWEST_WRITTEN_SECTORS, KP_WRITE_REQUESTS));
    if (count == KP_BANK_CONFLICTS)
        return kp_format("%s has bank conflicts: %g a request", at,
                         a_request(line, count, KP_SHARED_REQUESTS));
    if (count == KP_SCATTERED_ATOMIC_SECTORS)
        return kp_format("%s scatters its atomics over %.0f more sectors than would do", at,
                         kp_count_of(line, count));
    return kp_format("%s makes %.0f %s", at, kp_count_of(line, count), kp_count_kinds[count].title);
}

/* Into a list that is kept in falling order; the last drops out. */
static void rank(finding worst[MOST_SENTENCES], finding found)
{
    for (size_t i = 0; i < MOST_SENTENCES; i++)
        if (found.cycles > worst[i].cycles) {
            const finding displaced = worst[i];
            worst[i] = found;
            found = displaced;
        }
}

static void add_spills(const cJSON *costs, kp_strings *sentences)
{
    const cJSON *kernels = kp_json_get(costs, "kernels");
    const cJSON *kernel = NULL;
    cJSON_ArrayForEach (kernel, kernels)
        if (kp_json_number(kernel, "spill_bytes") > 0)
            kp_strings_take(sentences,
                            kp_format("the kernel at %s spills %.0f bytes, with %.0f registers",
                                      kp_json_text(kernel, "at", ""),
                                      kp_json_number(kernel, "spill_bytes"),
                                      kp_json_number(kernel, "registers")));
}

void kp_advise(const cJSON *costs, kp_strings *sentences)
{
    const bool wants_fp64 = kp_json_flag(costs, "f64_tensors");
    const double whole = kp_cycles_of(costs);
    const cJSON *lines = kp_json_get(costs, "lines");
    finding worst[MOST_SENTENCES] = {0};
    const cJSON *costliest = NULL;
    const cJSON *line = NULL;
    cJSON_ArrayForEach (line, lines) {
        costliest = kp_cycles_of(line) > kp_cycles_of(costliest) ? line : costliest;
        for (kp_count count = 0; count < KP_COUNT_KINDS; count++) {
            const double cycles = avoidable(line, count, wants_fp64) * kp_count_kinds[count].cycles;
            if (cycles > WORTH_SAYING * whole)
                rank(worst, (finding){line, count, cycles});
        }
    }
    for (size_t i = 0; i < MOST_SENTENCES && worst[i].line; i++)
        kp_strings_take(sentences, waste_text(worst[i].line, worst[i].count));
    if (!worst[0].line && costliest && whole > 0)
        kp_strings_take(sentences, kp_format("%s costs most, %.0f%% of all; no line wastes much",
                                             kp_json_text(costliest, "at", ""),
                                             100 * kp_cycles_of(costliest) / whole));
    add_spills(costs, sentences);
}
