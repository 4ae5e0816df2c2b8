#include "harness/costs/growth.h"

#include "harness/costs/counts.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A count must grow by this share of itself, and by this share of the whole row's weight. */
static const double GROWTH = 0.1;
static const double SHARE_OF_ROW = 0.05;
static const double GROWTH_OF_INSTRUCTIONS = 0.25; /* PTX's are only roughly the GPU's */
/* In a tiny case, a few more accesses at an edge, or a larger block's idle warps, mean nothing. */
static const double FEW = 16;
static const double FEW_INSTRUCTIONS = 2000;
/* A kernel may be split into a few, and a thread may take several values. */
static const double FEW_LAUNCHES = 2;
static const double COARSENING = 8;

typedef struct {
    const char *at;
    double value;
} line;

/* The lines that have any of the count, in the order of the source. */
static line *lines_with(const cJSON *costs, kp_count count, size_t *length)
{
    const cJSON *all = kp_json_get(costs, "lines");
    line *lines = kp_alloc((size_t)cJSON_GetArraySize(all) + 1, sizeof *lines);
    const cJSON *item = NULL;
    *length = 0;
    cJSON_ArrayForEach (item, all)
        if (kp_count_of(item, count) > 0)
            lines[(*length)++] = (line){kp_json_text(item, "at", NULL), kp_count_of(item, count)};
    return lines;
}

/* A way to pair the first lines of both sides. */
typedef struct {
    double distance, most_growth;
    const char *at;
} pairing;

static pairing extended(pairing so_far, double from, line to, double doubt)
{
    /* Under the root, one large change is nearer than two that add up to it. */
    so_far.distance += sqrt(fabs(to.value - from)) + doubt;
    if (to.value - from > so_far.most_growth)
        return (pairing){so_far.distance, to.value - from, to.at};
    return so_far;
}

static pairing nearer(pairing a, pairing b)
{
    return b.distance < a.distance ? b : a;
}

/* An edit moves lines and may rename their file, so they are paired as a diff would: in order, and
 * so that the counts differ least. Only a tie goes to the line of the same name. */
static const char *most_grown_line(const cJSON *before, const cJSON *after, kp_count count)
{
    size_t old_count = 0;
    size_t new_count = 0;
    line *old = lines_with(before, count, &old_count);
    line *new = lines_with(after, count, &new_count);
    const line gone = {0};
    pairing *row = kp_alloc(new_count + 1, sizeof *row);
    for (size_t j = 0; j < new_count; j++)
        row[j + 1] = extended(row[j], 0, new[j], 0);
    for (size_t i = 0; i < old_count; i++) {
        pairing diagonal = row[0];
        row[0] = extended(row[0], old[i].value, gone, 0);
        for (size_t j = 0; j < new_count; j++) {
            const bool moved = !old[i].at || !new[j].at || strcmp(old[i].at, new[j].at) != 0;
            const pairing paired = extended(diagonal, old[i].value, new[j], moved ? 1e-3 : 0);
            diagonal = row[j + 1];
            row[j + 1] = nearer(paired, nearer(extended(row[j], 0, new[j], 0),
                                               extended(diagonal, old[i].value, gone, 0)));
        }
    }
    const char *at = row[new_count].at;
    free(row);
    free(new);
    free(old);
    return at;
}

/* NaN if a kernel lacks it. */
static double sum_over_kernels(const cJSON *costs, const char *key)
{
    const cJSON *kernels = kp_json_get(costs, "kernels");
    const cJSON *kernel = NULL;
    double sum = 0;
    cJSON_ArrayForEach (kernel, kernels)
        sum += kp_json_number(kernel, key);
    return sum;
}

static const cJSON *kernel_with_most(const cJSON *costs, const char *key)
{
    const cJSON *kernels = kp_json_get(costs, "kernels");
    const cJSON *most = NULL;
    const cJSON *kernel = NULL;
    cJSON_ArrayForEach (kernel, kernels)
        if (!most || kp_json_number(kernel, key) > kp_json_number(most, key))
            most = kernel;
    return most;
}

static const char *start_of(const cJSON *kernel)
{
    return kp_json_text(kernel, "at", "an unknown line");
}

/* A row's counts, as far as they can be set beside another's. */
typedef struct {
    double of[KP_COUNT_KINDS];
    double cycles, warps;
} judged_counts;

static judged_counts beside(const cJSON *costs, const cJSON *other)
{
    judged_counts counts = {.warps = fmax(0, sum_over_kernels(costs, "warps"))};
    for (kp_count count = 0; count < KP_COUNT_KINDS; count++)
        if (kp_json_get(other, kp_count_kinds[count].key) &&
            kp_json_get(costs, kp_count_kinds[count].key))
            counts.of[count] = kp_count_of(costs, count);
    const double idle = sum_over_kernels(costs, "idle_instructions");
    if (idle > 0 && !isnan(sum_over_kernels(other, "idle_instructions")))
        counts.of[KP_INSTRUCTIONS] = fmax(0, counts.of[KP_INSTRUCTIONS] - idle);
    for (kp_count count = 0; count < KP_COUNT_KINDS; count++)
        counts.cycles += counts.of[count] * kp_count_kinds[count].cycles;
    return counts;
}

/* In cycles; zero unless it is marked. */
static double marked_growth(const judged_counts *less, const judged_counts *more, kp_count count)
{
    const double weight = kp_count_kinds[count].cycles;
    const double growth = more->of[count] - less->of[count];
    bool marked = growth > GROWTH * less->of[count] && growth > FEW &&
                  growth * weight > SHARE_OF_ROW * less->cycles;
    /* Instructions issue while memory is awaited, so they tell only once they outweigh the rest. */
    if (count == KP_INSTRUCTIONS)
        marked &= growth > fmax(FEW_INSTRUCTIONS, GROWTH_OF_INSTRUCTIONS * less->of[count]) &&
                  2 * more->of[count] * weight > more->cycles;
    /* nvcc finds the length of a strided loop by one division. */
    if (count == KP_SPECIAL_INSTRUCTIONS)
        marked &= growth > more->warps;
    return marked ? growth * weight : 0;
}

static double global_requests(const cJSON *costs)
{
    return kp_count_of(costs, KP_READ_REQUESTS) + kp_count_of(costs, KP_WRITE_REQUESTS);
}

static double working_warps(const cJSON *costs)
{
    return kp_json_number(kernel_with_most(costs, "instructions"), "working_warps");
}

static void add_launches(kp_strings *phrases, const cJSON *before, const cJSON *after,
                         const cJSON *less, const cJSON *more)
{
    const double launches = sum_over_kernels(less, "launches");
    if (sum_over_kernels(more, "launches") - launches > fmax(launches, FEW_LAUNCHES))
        kp_strings_take(phrases, kp_format("launches: %.0f, now %.0f, most of the kernel at %s",
                                           sum_over_kernels(before, "launches"),
                                           sum_over_kernels(after, "launches"),
                                           start_of(kernel_with_most(after, "launches"))));
    /* Wider accesses need fewer warps. */
    const double work_left = fmin(1, global_requests(more) / global_requests(less));
    /* A grid that is sized by the multiprocessors is small too, as ptx has few. */
    const double threads = kp_json_number(kernel_with_most(more, "instructions"), "threads");
    const bool one_block = working_warps(more) > 0 && working_warps(more) <= ceil(threads / 32);
    if (one_block && work_left * working_warps(less) > COARSENING * working_warps(more))
        kp_strings_take(phrases,
                        kp_format("warps that share the work: %.0f, now %.0f, in the kernel at %s",
                                  working_warps(before), working_warps(after),
                                  start_of(kernel_with_most(after, "instructions"))));
}

static void add_resources(kp_strings *phrases, const cJSON *before, const cJSON *after,
                          const cJSON *less, const cJSON *more)
{
    if (kp_json_number(more, "spill_bytes") > (1 + GROWTH) * kp_json_number(less, "spill_bytes"))
        kp_strings_take(phrases, kp_format("bytes spilled: %.0f, now %.0f, in the kernel at %s",
                                           kp_json_number(before, "spill_bytes"),
                                           kp_json_number(after, "spill_bytes"),
                                           start_of(kernel_with_most(after, "spill_bytes"))));
    const double room = kp_json_number(less, "occupancy");
    if (!(room > 0 && 2 * kp_json_number(more, "occupancy") <= room))
        return;
    kp_strings_take(
        phrases,
        kp_format("occupancy: %.0f%%, now %.0f%% (registers: %.0f, now %.0f; shared bytes: %.0f, "
                  "now %.0f), in the kernel at %s",
                  100 * kp_json_number(before, "occupancy"),
                  100 * kp_json_number(after, "occupancy"), kp_json_number(before, "registers"),
                  kp_json_number(after, "registers"), kp_json_number(before, "shared_bytes"),
                  kp_json_number(after, "shared_bytes"),
                  start_of(kernel_with_most(after, "instructions"))));
}

static char *changes(const cJSON *before, const cJSON *after, bool upwards)
{
    const cJSON *less = upwards ? before : after;
    const cJSON *more = upwards ? after : before;
    const judged_counts from = beside(less, more);
    const judged_counts to = beside(more, less);
    double cycles[KP_COUNT_KINDS];
    for (kp_count count = 0; count < KP_COUNT_KINDS; count++)
        cycles[count] = marked_growth(&from, &to, count);

    kp_strings phrases = {0};
    for (;;) {
        kp_count next = 0;
        for (kp_count count = 0; count < KP_COUNT_KINDS; count++)
            next = cycles[count] > cycles[next] ? count : next;
        if (cycles[next] == 0)
            break;
        cycles[next] = 0;
        const char *at = upwards ? most_grown_line(before, after, next) : NULL;
        kp_strings_take(&phrases, kp_format("%s: %.0f, now %.0f%s%s", kp_count_kinds[next].title,
                                            kp_count_of(before, next), kp_count_of(after, next),
                                            at ? ", most at " : "", at ? at : ""));
    }
    add_launches(&phrases, before, after, less, more);
    add_resources(&phrases, before, after, less, more);
    char *text = phrases.count ? kp_strings_join(&phrases, "; ") : NULL;
    kp_strings_free(&phrases);
    return text;
}

char *kp_grown_costs(const cJSON *before, const cJSON *after)
{
    return changes(before, after, true);
}

char *kp_fallen_costs(const cJSON *before, const cJSON *after)
{
    return changes(before, after, false);
}
