#include "harness/check/judge.h"

#include "harness/backend/scan.h"
#include "harness/support/buffer.h"
#include "harness/support/integers.h"

#include <float.h>
#include <stdlib.h>

static double integer_value(kp_dtype dtype, uint64_t bits)
{
    const size_t unused = 64 - 8 * kp_dtype_size(dtype);
    return kp_traits(dtype)->is_signed ? (double)((int64_t)(bits << unused) >> unused)
                                       : (double)bits;
}

static kp_brief element_text(const kp_tolerance *tolerance, double value, uint64_t bits)
{
    if (kp_tolerance_is_real(tolerance))
        return kp_brief_format("%.*g", tolerance->dtype == KP_F64 ? 17 : 9,
                               isnan(value) ? (double)NAN : value);
    const size_t unused = 64 - 8 * kp_dtype_size(tolerance->dtype);
    if (kp_traits(tolerance->dtype)->is_signed)
        return kp_brief_format("%lld", (long long)(bits << unused) >> unused);
    return kp_brief_format("%llu", (unsigned long long)bits);
}

static bool is_among_worst(const kp_tally *tally, double excess)
{
    return tally->miss_count < KP_WORST_KEPT || excess > tally->misses[KP_WORST_KEPT - 1].excess;
}

static void keep_miss(kp_tally *tally, const kp_miss *miss)
{
    size_t place = tally->miss_count < KP_WORST_KEPT ? tally->miss_count++ : KP_WORST_KEPT - 1;
    for (; place > 0 && tally->misses[place - 1].excess < miss->excess; place--)
        tally->misses[place] = tally->misses[place - 1];
    tally->misses[place] = *miss;
}

/* The stride is the greatest common divisor of the distances between wrong elements. */
static void place_wrong(kp_tally *tally, int64_t first, int64_t last, int64_t count)
{
    if (tally->wrong == 0) {
        tally->first_wrong = tally->last_wrong = first;
        tally->right_before = tally->right_after;
    }
    tally->wrong += count;
    tally->stride = kp_common_divisor(tally->stride, (uint64_t)llabs(first - tally->first_wrong));
    tally->first_wrong = first < tally->first_wrong ? first : tally->first_wrong;
    tally->last_wrong = last > tally->last_wrong ? last : tally->last_wrong;
    tally->right_after = 0;
}

static long double square(double value)
{
    return (long double)value * (long double)value;
}

/* Whether the contract takes any value, or any in a range about zero, so that none is the truth. */
static bool is_open(const kp_truth *truth, bool right)
{
    return truth->slack == HUGE_VAL ||
           (right && truth->slack > 0 && truth->value == 0 && truth->scale == 0);
}

static void measure_check(kp_tally *tally, const kp_tolerance *tolerance, const kp_truth *truth,
                          double error)
{
    const double value_over_bound = fabs(truth->value) / kp_bound(tolerance, truth);
    if (value_over_bound > tally->most_value_over_bound)
        tally->most_value_over_bound = value_over_bound;
    tally->significant = tally->significant || kp_is_significant(tolerance, truth->value);
    const double avoidable = error - kp_ulp(tolerance->dtype, truth->value) / 2;
    if (avoidable > 0)
        tally->avoidable_squares += square(avoidable);
}

static void measure(kp_tally *tally, const kp_tolerance *tolerance, const kp_truth *truth,
                    double unrounded, double got, bool right)
{
    if (is_open(truth, right))
        return;
    if (isfinite(truth->value) && (isfinite(got) || !right)) {
        const double error = isnan(got) ? HUGE_VAL : fabs(got - truth->value);
        tally->max_abs = error > tally->max_abs ? error : tally->max_abs;
        tally->error_squares += square(got - truth->value);
        tally->truth_squares += square(truth->value);
        if (!tolerance->exact)
            measure_check(tally, tolerance, truth, error);
    } else if (!right) {
        tally->error_squares = (long double)NAN;
    }
    /* An overflow of the storage type may pass, but it is still what the dtype costs. */
    if (isfinite(unrounded)) {
        tally->total_error_squares += square(got - unrounded);
        tally->total_truth_squares += square(unrounded);
    }
}

static void judge_range(kp_tally *tally, const kp_expected *expected, int64_t first, int64_t end,
                        const void *got, int poison)
{
    const kp_tolerance *tolerance = &expected->tolerance;
    const size_t size = kp_dtype_size(tolerance->dtype);
    const uint64_t all_bits = kp_poison_bits(tolerance->dtype, 0xFF);
    const bool whole = !kp_tolerance_is_real(tolerance);
    double right_squares = 0;
    for (int64_t i = first; i < end; i++) {
        const kp_truth *truth = &expected->truths[i];
        const uint64_t bits = kp_read_bits(got, size, i);
        const uint64_t true_bits = truth->bits & all_bits;
        const double value = kp_read(got, tolerance->dtype, i);
        /* The short way for a right integer, of which a sweep has billions. */
        if (whole && bits == true_bits && tally->miss_count == KP_WORST_KEPT) {
            right_squares += value * value;
            tally->right_after++;
            continue;
        }
        const double excess = kp_stored_excess(tolerance, truth, got, i);
        if (!whole) {
            measure(tally, tolerance, truth,
                    expected->unrounded ? expected->unrounded[i] : truth->value, value,
                    excess <= 1);
        } else {
            const kp_truth number =
                kp_exact(excess <= 1 ? value : integer_value(tolerance->dtype, true_bits));
            measure(tally, tolerance, &number, number.value, value, true);
        }

        tally->worst = excess > tally->worst ? excess : tally->worst;
        if (is_among_worst(tally, excess))
            keep_miss(tally, &(kp_miss){expected->indices[i], excess, kp_bound(tolerance, truth),
                                        element_text(tolerance, value, bits),
                                        element_text(tolerance, truth->value, true_bits)});
        if (excess <= 1) {
            tally->right_after++;
            continue;
        }
        place_wrong(tally, expected->indices[i], expected->indices[i], 1);
        tally->unwritten +=
            poison != KP_NO_POISON && bits == kp_poison_bits(tolerance->dtype, (uint8_t)poison);
    }
    tally->compared += end - first;
    tally->truth_squares += (long double)right_squares;
    tally->total_truth_squares += (long double)right_squares;
}

/* The parts are the same on every machine, so that the sums are. */
void kp_judge(kp_tally *tally, const kp_expected *expected, const void *got, int poison)
{
    enum { PARTS = 16, PARALLEL_FROM = 1 << 14 };
    if (*expected->blind_spot.text)
        tally->blind_spot = expected->blind_spot;
    if (expected->count < PARALLEL_FROM) {
        judge_range(tally, expected, 0, expected->count, got, poison);
        return;
    }
    kp_tally parts[PARTS] = {0};
#pragma omp parallel for
    for (int64_t p = 0; p < PARTS; p++)
        judge_range(&parts[p], expected, expected->count * p / PARTS,
                    expected->count * (p + 1) / PARTS, got, poison);
    for (int64_t p = 0; p < PARTS; p++)
        kp_tally_merge(tally, &parts[p]);
}

void kp_tally_merge(kp_tally *tally, const kp_tally *later)
{
    if (later->wrong) {
        tally->right_after += later->right_before;
        place_wrong(tally, later->first_wrong, later->last_wrong, later->wrong);
        tally->stride = kp_common_divisor(tally->stride, later->stride);
    }
    tally->right_after += later->right_after;
    tally->compared += later->compared;
    tally->unwritten += later->unwritten;
    tally->worst = fmax(tally->worst, later->worst);
    tally->max_abs = fmax(tally->max_abs, later->max_abs);
    tally->error_squares += later->error_squares;
    tally->truth_squares += later->truth_squares;
    tally->avoidable_squares += later->avoidable_squares;
    tally->total_error_squares += later->total_error_squares;
    tally->total_truth_squares += later->total_truth_squares;
    tally->most_value_over_bound = fmax(tally->most_value_over_bound, later->most_value_over_bound);
    tally->significant = tally->significant || later->significant;
    for (size_t i = 0; i < later->miss_count; i++)
        if (is_among_worst(tally, later->misses[i].excess))
            keep_miss(tally, &later->misses[i]);
}

size_t kp_worst_tensor(const kp_findings *findings)
{
    size_t worst = 0;
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        if (findings->of[t].compared &&
            (!findings->of[worst].compared || findings->of[t].worst > findings->of[worst].worst))
            worst = t;
    return worst;
}

int64_t kp_wrong_count(const kp_findings *findings)
{
    int64_t count = 0;
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        count += findings->of[t].wrong;
    return count;
}

int64_t kp_unwritten_count(const kp_findings *findings)
{
    int64_t count = 0;
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        count += findings->of[t].unwritten;
    return count;
}

/* Unlike fmax, it keeps a NaN. */
static double greater(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

static double ratio_of_norms(long double error_squares, long double truth_squares)
{
    return error_squares == 0 ? 0 : (double)sqrtl(error_squares / truth_squares);
}

double kp_relative_error(const kp_findings *findings)
{
    double error = 0;
    for (const kp_tally *tally = findings->of; tally < findings->of + KP_MAX_TENSORS; tally++)
        error = greater(error, ratio_of_norms(tally->error_squares, tally->truth_squares));
    return error;
}

static double sharpness_of(const kp_tally *tally)
{
    return tally->significant ? fmin(1 / tally->most_value_over_bound, FLT_MAX) : (double)NAN;
}

/* What gross error the output's bounds would admit; or null. The caller frees it. */
static char *weakness_of(const kp_tally *tally, const char *name)
{
    const double gross = 0.1;
    if (sharpness_of(tally) >= 1)
        return kp_format("zeros would pass for all of %s", name);
    if (*tally->blind_spot.text)
        return kp_format("zeros would pass in %s%s", name, tally->blind_spot.text);
    if (sharpness_of(tally) >= gross)
        return kp_format("a gain of %.0f%% would pass in %s", floor(100 * sharpness_of(tally)),
                         name);
    if (tally->significant && !tally->wrong &&
        ratio_of_norms(tally->avoidable_squares, tally->truth_squares) >= gross)
        return kp_format("%s passes with a relative error of %.2g", name,
                         ratio_of_norms(tally->error_squares, tally->truth_squares));
    return NULL;
}

cJSON *kp_findings_json(const kp_findings *findings, const kp_instance *instance)
{
    double max_abs = 0;
    double total = 0;
    double sharpness = (double)NAN;
    int64_t compared = 0;
    int64_t elements = 0;
    char *weakness = NULL;
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        const kp_tally *tally = &findings->of[t];
        max_abs = fmax(max_abs, tally->max_abs);
        total =
            greater(total, ratio_of_norms(tally->total_error_squares, tally->total_truth_squares));
        sharpness = fmax(sharpness, sharpness_of(tally));
        weakness = weakness ? weakness : weakness_of(tally, instance->op->tensors[t].name);
        compared += tally->compared;
        elements += instance->tensors[t].written ? instance->tensors[t].count : 0;
    }
    compared = findings->exhaustive ? elements : compared;
    cJSON *error = cJSON_CreateObject();
    kp_json_set_figure(error, "worst", findings->of[kp_worst_tensor(findings)].worst);
    kp_json_set_figure(error, "max_abs", max_abs);
    kp_json_set_figure(error, "rel_l2", kp_relative_error(findings));
    kp_json_set_figure(error, "total_rel_l2", total);
    cJSON_AddNumberToObject(error, "compared", (double)compared);
    cJSON_AddNumberToObject(error, "elements", (double)(elements > compared ? elements : compared));
    if (compared < elements)
        cJSON_AddNumberToObject(error, "peers", (double)findings->peers);
    cJSON_AddNumberToObject(error, "wrong", (double)kp_wrong_count(findings));
    kp_json_set_figure(error, "sharpness", sharpness);
    cJSON_AddBoolToObject(error, "weak", weakness != NULL);
    if (weakness)
        cJSON_AddStringToObject(error, "weakness", weakness);
    free(weakness);
    return error;
}
