/* Both sides of kp_sum: honest fp32 sums pass in every usual order, and a small loss does not.
 * DRAWS in the environment sets the number of seeded sums. */
#include "harness/check/bound.h"
#include "kernproof/random.h"
#include "tests/support/test.h"

#include <stdlib.h>

typedef enum {
    UNIFORM,
    BF16_VALUED,
    EXPONENTIAL,
    SOFTMAX,
    LOGNORMAL,
    OFFSET,
    SIGNED,
    CONSTANT,
    TWO_CONSTANTS,
    REPEATING,
    REPEATING_BF16,
    FEW_VALUES,
    PARETO,
    SPIKES,
    HALF_ABSORBED,
    ONE_GIANT,
    KINDS,
} kind;

static double to_bf16(double x)
{
    return kp_bf16_to_float(kp_bf16_from_float((float)x));
}

static double draw(kind terms, int64_t i, int64_t n, uint64_t seed)
{
    const double x = kp_uniform(seed, i, 0, 1);
    const double own = kp_log_uniform(seed, -1, 0.01, 100);
    switch (terms) {
    case BF16_VALUED:
        return to_bf16(x);
    case OFFSET:
        return own + x;
    case EXPONENTIAL:
        return -log1p(-x);
    case SOFTMAX:
        return exp(-8 * x);
    case LOGNORMAL:
        return exp(3 * sqrt(-2 * log1p(-x)) * cos(kp_uniform(~seed, i, 0, 2 * M_PI)));
    case SIGNED:
        return 2 * x - 1;
    case CONSTANT:
        return own;
    case TWO_CONSTANTS:
        return i < n / 2 ? own : 1;
    case REPEATING:
        return 0.1 * (double)(i % (3 + kp_random_below(seed, -2, 30)));
    case REPEATING_BF16:
        return to_bf16(own * kp_uniform(seed, i % (2 + kp_random_below(seed, -2, 6)), 0, 1));
    case FEW_VALUES:
        return own * floor(x * kp_log_uniform(seed, -2, 2, 300));
    case SPIKES:
        return i % 1000 == 7 ? 1e4 * own * (1 + x) : x;
    case HALF_ABSORBED:
        return i < n / 2 ? own * exp(-16 * x) : own * x / 8;
    case PARETO:
        return pow(1 - x, -kp_uniform(seed, -2, 0.5, 2));
    case ONE_GIANT:
        return i == n - 1 ? kp_log_uniform(seed, -2, 1e3, 1e10) : own;
    default:
        return x;
    }
}

static int rising(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float *make_terms(kind terms, int64_t n, uint64_t seed)
{
    float *x = malloc((size_t)n * sizeof *x);
    assert_non_null(x);
    for (int64_t i = 0; i < n; i++)
        x[i] = (float)draw(terms, i, n, seed);
    return x;
}

static kp_truth true_sum(const float *x, int64_t n)
{
    kp_sum sum = kp_sum_start();
    for (int64_t i = 0; i < n; i++)
        kp_sum_add(&sum, kp_exact(x[i]));
    return kp_sum_total(&sum);
}

static float serial(const float *x, int64_t n, int64_t step)
{
    float sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += x[i * step];
    return sum;
}

static float strided(const float *x, int64_t n, int64_t lanes)
{
    float sum = 0;
    for (int64_t lane = 0; lane < lanes && lane < n; lane++)
        sum += serial(x + lane, (n - lane + lanes - 1) / lanes, lanes);
    return sum;
}

static float chunked(const float *x, int64_t n, int64_t chunk)
{
    float sum = 0;
    for (int64_t first = 0; first < n; first += chunk)
        sum += serial(x + first, n - first < chunk ? n - first : chunk, 1);
    return sum;
}

/* It overwrites the terms. */
static float tree(float *x, int64_t n)
{
    for (; n > 1; n = (n + 1) / 2)
        for (int64_t i = 0; i < n / 2; i++)
            x[i] += x[i + (n + 1) / 2];
    return x[0];
}

static void shuffle(float *x, int64_t n, uint64_t seed)
{
    for (int64_t i = 1; i < n; i++) {
        const int64_t other = kp_random_below(~seed, i, i + 1);
        const float swapped = x[i];
        x[i] = x[other];
        x[other] = swapped;
    }
}

static double excess(kp_dtype dtype, kp_truth truth, double got)
{
    return kp_excess(&(kp_tolerance){.dtype = dtype, .k = 2}, &truth, got);
}

static double worst_order(float *x, int64_t n, uint64_t seed)
{
    static const int64_t widths[] = {2, 3, 4, 32, 256, 1000};
    const kp_truth truth = true_sum(x, n);
    double worst = fmax(excess(KP_F32, truth, serial(x, n, 1)),
                        excess(KP_F32, truth, serial(x + n - 1, n, -1)));
    for (size_t w = 0; w < sizeof widths / sizeof *widths; w++) {
        worst = fmax(worst, excess(KP_F32, truth, strided(x, n, widths[w])));
        worst = fmax(worst, excess(KP_F32, truth, chunked(x, n, widths[w])));
    }
    shuffle(x, n, seed);
    worst = fmax(worst, excess(KP_F32, truth, serial(x, n, 1)));
    return fmax(worst, excess(KP_F32, truth, tree(x, n)));
}

TEST(honest_sums_pass_in_every_usual_order)
{
    const char *asked = getenv("DRAWS");
    const uint64_t draws = asked ? strtoull(asked, NULL, 10) : 10 * KINDS;
    int failures = 0;
    for (uint64_t seed = 0; seed < draws; seed++) {
        const int64_t n = (int64_t)kp_log_uniform(seed, -3, 300, seed % 7 ? 0x1p17 : 0x1p22);
        float *x = make_terms((kind)(seed % KINDS), n, seed);
        if (seed / KINDS % 2)
            qsort(x, (size_t)n, sizeof *x, rising);
        const double worst = worst_order(x, n, seed);
        if (worst > 1)
            print_error("seed %d, kind %d, %d terms: %.2f of the bound\n", (int)seed,
                        (int)(seed % KINDS), (int)n, worst);
        failures += worst > 1;
        free(x);
    }
    assert_int_equal(failures, 0);
}

TEST(a_small_loss_fails)
{
    static const struct {
        int64_t n;
        double loss;
    } limits[] = {{1 << 17, 0.001}, {1 << 20, 0.005}, {1 << 22, 0.05}};
    for (kind terms = UNIFORM; terms <= LOGNORMAL; terms++)
        for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
            float *x = make_terms(terms, limits[i].n, 1);
            const kp_truth truth = true_sum(x, limits[i].n);
            free(x);
            assert_true(excess(KP_F32, truth, truth.value * (1 - limits[i].loss)) > 1);
        }
}

/* Two terms in three are ties, which go to the even neighbour: here that is always the same way. */
TEST(repeated_ties_pass)
{
    enum { N = 3 << 16 };
    float *x = malloc(N * sizeof *x);
    assert_non_null(x);
    for (int i = 0; i < N; i++)
        x[i] = (const float[]){129, 130, 131}[i % 3];
    const kp_truth truth = true_sum(x, N);
    assert_true(fabs(serial(x, N, 1) / truth.value - 1) > 1e-3);
    assert_true(worst_order(x, N, 1) <= 1);
    free(x);
}

/* Terms that add exactly are allowed no bias, unless a kernel may scale them first. */
TEST(equal_terms_pass_when_scaled_only_if_the_reference_says_so)
{
    enum { N = 50000 };
    kp_sum sum = kp_sum_start();
    float mean = 0;
    for (int i = 0; i < N; i++) {
        kp_sum_add(&sum, kp_exact(1));
        mean += 1.0F / N;
    }
    assert_true(excess(KP_F32, kp_sum_total(&sum), N * (double)mean) > 1);
    assert_true(excess(KP_F32, kp_sum_total_rescaled(&sum), N * (double)mean) <= 1);
}

/* As under an online softmax, whose accumulator ends anywhere in its binade. */
TEST(absorbed_terms_pass_under_any_common_factor)
{
    enum { N = 1 << 19 };
    for (kind terms = SOFTMAX; terms <= LOGNORMAL; terms++)
        for (int64_t n = N / 2; n < N; n += N / 8) {
            float *x = make_terms(terms, n, 2);
            const kp_truth truth = true_sum(x, n);
            for (int step = 0; step < 8; step++) {
                const float factor = 1 + (float)step / 8;
                float sum = 0;
                for (int64_t i = 0; i < n; i++)
                    sum += factor * x[i];
                assert_true(excess(KP_F32, truth, (double)sum / factor) <= 1);
            }
            free(x);
        }
}

TEST(the_total_keeps_what_a_double_loses)
{
    kp_sum sum = kp_sum_start();
    kp_sum_add(&sum, kp_exact(1));
    kp_sum_add(&sum, kp_exact(1e30));
    kp_sum_add(&sum, kp_exact(-1e30));
    assert_true(kp_sum_total(&sum).value == 1);
}

TEST(a_biased_sum_passes_in_fp64)
{
    kp_sum sum = kp_sum_start();
    double honest = 0;
    for (int i = 0; i < 1 << 20; i++) {
        kp_sum_add(&sum, kp_exact(1 + 1e-11));
        honest += 1 + 1e-11;
    }
    assert_true(excess(KP_F64, kp_sum_total(&sum), honest) <= 1);
    assert_true(excess(KP_F64, kp_sum_total(&sum), honest * (1 - 1e-10)) > 1);
}

/* As a tensor core adds: each product is cut to a quarter of the accumulator's ulp. */
TEST(a_truncated_sum_passes_only_for_16_bit_products)
{
    for (int wide = 0; wide < 2; wide++) {
        kp_sum sum = kp_sum_start();
        double cut = 0;
        for (int i = 0; i < 1 << 14; i++) {
            const float a = (float)kp_uniform(1, i, 0, 1);
            const float b = kp_f16_to_float(kp_f16_from_float((float)kp_uniform(2, i, 0, 1)));
            const kp_truth term =
                kp_mul(kp_exact(wide ? a : kp_f16_to_float(kp_f16_from_float(a))), kp_exact(b));
            const double grain = kp_ulp(KP_F32, fmax(cut, 1)) / 4;
            kp_sum_add(&sum, term);
            cut += floor(term.value / grain) * grain;
        }
        assert_int_equal(excess(KP_F32, kp_sum_total(&sum), cut) > 1, wide);
    }
}

TEST(an_infinite_sum_leaves_nothing_open)
{
    kp_sum sum = kp_sum_start();
    for (int i = 0; i < 1000; i++)
        kp_sum_add(&sum, kp_exact(i == 500 ? HUGE_VAL : 0.1));
    assert_true(excess(KP_F32, kp_sum_total(&sum), HUGE_VAL) <= 1);
    assert_true(excess(KP_F32, kp_sum_total(&sum), 100) > 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(honest_sums_pass_in_every_usual_order),
        cmocka_unit_test(a_small_loss_fails),
        cmocka_unit_test(repeated_ties_pass),
        cmocka_unit_test(equal_terms_pass_when_scaled_only_if_the_reference_says_so),
        cmocka_unit_test(absorbed_terms_pass_under_any_common_factor),
        cmocka_unit_test(the_total_keeps_what_a_double_loses),
        cmocka_unit_test(a_biased_sum_passes_in_fp64),
        cmocka_unit_test(a_truncated_sum_passes_only_for_16_bit_products),
        cmocka_unit_test(an_infinite_sum_leaves_nothing_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
