/* The description of random_uniform. */
#include "kernels/utility/utility.h"
#include "kernproof/operation.h"

static const kp_param params[] = {
    KP_SIZE(kp_random_uniform_args, n, 1 << 26, 0, KP_MAX_COUNT, "draws"),
    KP_CHOICE(kp_random_uniform_args, generator, "pcg32 iqrand", "generator"),
    KP_INTEGER(kp_random_uniform_args, seed, 1337, 0, UINT32_MAX, "the generator's own seed"),
    KP_INTEGER(kp_random_uniform_args, first, 0, 0, INT64_C(1) << 48, "draws to skip"),
    KP_END,
};

static const kp_tensor tensors[] = {
    KP_OUTPUT(kp_random_uniform_args, values, KP_F32, "[n]: in [0, 1)", .exact = true),
    KP_END,
};

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "n=10007 generator=*"),
    KP_CASE("stream", KP_STANDARD, "n=2^26 generator=*"),
    KP_CASE("sizes", KP_SWEEP, "n=2^10,2^14,2^18,2^20,2^22 generator=pcg32"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,3,4,5 generator=*"),
    KP_CASE("tiles", KP_EDGE, "n=tiles"),
    KP_CASE("far", KP_EDGE, "n=96 generator=* seed=1,4294967295 first=4294967200,4294967290,2^48"),
    KP_CASE("misaligned", KP_EDGE, "n=1,9001 generator=*", .misaligned = true),
    KP_END,
};

static kp_shape shape(const kp_random_uniform_args *args, int tensor)
{
    (void)tensor;
    return KP_SHAPE(args->n);
}

KP_OPERATION(random_uniform, .summary = "Fill an array with a generator's draws, in their order",
             .header = "kernels/utility/utility.h", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape);
