/* matmul in double precision. */
#include "reference/layers/rows.h"

/* Every element of a column misses the cache. Read together, the misses overlap. */
enum { READ_AHEAD = 64 };

static kp_truth element(const kp_matmul_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const int64_t row = index / args->n;
    const int64_t column = index % args->n;
    kp_sum sum = kp_sum_start();
    for (int64_t first = 0; first < args->k; first += READ_AHEAD) {
        const int64_t count = args->k - first < READ_AHEAD ? args->k - first : READ_AHEAD;
        double b[READ_AHEAD];
        for (int64_t i = 0; i < count; i++)
            b[i] = kp_read(args->b, args->b_dtype, (first + i) * args->n + column);
        for (int64_t i = 0; i < count; i++)
            kp_sum_add(&sum, kp_mul(kp_input(args->a, args->dtype, row * args->k + first + i),
                                    kp_exact(b[i])));
    }
    kp_truth c = kp_sum_total(&sum);
    if (args->alpha != 1)
        c = kp_mul(kp_exact((double)args->alpha), c);
    if (args->beta == 0)
        return c;
    /* A kernel may start its accumulator from beta c, which is then rounded with every term. */
    kp_truth start =
        kp_mul(kp_exact((double)args->beta), kp_input(args->c, args->out_dtype, index));
    start.drift = fmin((double)args->k, 4 * sqrt((double)args->k)) * fabs(start.value);
    return kp_add(c, start);
}

static double cost(const kp_matmul_args *args, int tensor)
{
    (void)tensor;
    return 50 + 40 * (double)args->k;
}

/* A product rounds once, or not at all where it is fused; the drift has the additions. */
KP_REFERENCE(matmul, .k = 3, .element = element, .cost = cost);
