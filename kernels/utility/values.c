/* The descriptions of cast and combine, which work value by value. */
#include "kernels/utility/fill.h"

enum { CAST_X_F32, CAST_X, CAST_Y, CAST_Y_F32 };

static const kp_param cast_params[] = {
    KP_SIZE(kp_cast_args, n, 1 << 26, 0, KP_MAX_COUNT, "values"),
    KP_CHOICE(kp_cast_args, direction, "narrow widen", "from fp32, or to it"),
    KP_DTYPE(kp_cast_args, "f16 bf16 f32"),
    KP_VALUES_PARAM(kp_cast_args, "x_f32 x"),
    KP_END,
};

static const kp_tensor cast_tensors[] = {
    KP_INPUT(kp_cast_args, x_f32, KP_F32, "[n], under direction=narrow"),
    KP_INPUT(kp_cast_args, x, KP_STORAGE, "[n], under direction=widen"),
    KP_OUTPUT(kp_cast_args, y, KP_STORAGE, "[n], under direction=narrow", .exact = true),
    KP_OUTPUT(kp_cast_args, y_f32, KP_F32, "[n], under direction=widen", .exact = true),
    KP_END,
};

static const kp_case cast_cases[] = {
    KP_CASE("small", KP_SMOKE, "n=3001 direction=* dtype=*"),
    KP_CASE("stream", KP_STANDARD, "n=2^26 direction=*"),
    KP_CASE("stream", KP_SWEEP, "n=2^26 direction=* dtype=bf16"),
    KP_CASE("sizes", KP_SWEEP, "n=2^10,2^14,2^18,2^20,2^22 direction=narrow"),
    KP_CASE("bits", KP_EDGE | KP_REGIME, "n=3001 direction=* dtype=* fill=bits"),
    KP_CASE("ties", KP_EDGE | KP_REGIME, "n=3001 dtype=f16,bf16 fill=ties"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,3,4,5 direction=*"),
    KP_CASE("tiles", KP_EDGE, "n=tiles"),
    KP_CASE("misaligned", KP_EDGE, "n=1031 direction=*", .misaligned = true),
    KP_END,
};

static kp_shape cast_shape(const kp_cast_args *args, int tensor)
{
    const bool narrows = tensor == CAST_X_F32 || tensor == CAST_Y;
    return narrows == (args->direction == KP_CAST_NARROW) ? KP_SHAPE(args->n) : KP_ABSENT;
}

static double cast_input(const kp_cast_args *args, int tensor, int64_t index, uint64_t seed)
{
    (void)tensor;
    return kp_utility_value(args->fill, index, seed);
}

/* Every pattern of the input's own type, and so signalling NaNs too. */
static bool cast_bits(const kp_cast_args *args, int tensor, int64_t index, uint64_t seed,
                      uint64_t *bits)
{
    (void)tensor;
    *bits = kp_random_bits(seed, index);
    return args->fill == KP_VALUES_BITS;
}

KP_OPERATION(cast, .summary = "Round floats to a storage type, or widen them from it",
             .header = "kernels/utility/utility.h", .params = cast_params, .tensors = cast_tensors,
             .cases = cast_cases, .shape = cast_shape, .generate = cast_input, .one_argument = true,
             .generate_bits = cast_bits);

enum { COMBINE_A, COMBINE_B, COMBINE_Y };

static const kp_param combine_params[] = {
    KP_SIZE(kp_combine_args, n, 1 << 26, 0, KP_MAX_COUNT, "values"),
    KP_CHOICE(kp_combine_args, fn, "add add_in_place multiply scale",
              "y = a + b, y += a, y = a * b or y *= factor"),
    KP_DTYPE(kp_combine_args, "f32 f16 bf16"),
    KP_REAL(kp_combine_args, factor, 0.75, -0x1p127, 0x1p127, "of fn=scale"),
    KP_VALUES_PARAM(kp_combine_args, "a b y"),
    KP_END,
};

static const kp_tensor combine_tensors[] = {
    KP_INPUT(kp_combine_args, a, KP_STORAGE, "[n], but for fn=scale"),
    KP_INPUT(kp_combine_args, b, KP_STORAGE, "[n], under fn=add and multiply"),
    KP_OUTPUT(kp_combine_args, y, KP_STORAGE, "[n]; updated under fn=add_in_place and scale"),
    KP_END,
};

static const kp_case combine_cases[] = {
    KP_CASE("small", KP_SMOKE, "n=3001 fn=* dtype=*"),
    KP_CASE("stream", KP_STANDARD, "n=2^26 fn=add,scale dtype=f16"),
    KP_CASE("stream", KP_SWEEP, "n=2^26 fn=* dtype=*"),
    KP_CASE("sizes", KP_SWEEP, "n=2^10,2^14,2^18,2^20,2^22 fn=add dtype=f16"),
    KP_CASE("bits", KP_EDGE | KP_REGIME, "n=1031 fn=* dtype=* factor=-0.1 fill=bits"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,7,8,9 fn=add_in_place dtype=f16"),
    KP_CASE("tiles", KP_EDGE, "n=tiles fn=scale"),
    KP_CASE("misaligned", KP_EDGE, "n=1031 fn=* dtype=bf16", .misaligned = true),
    KP_END,
};

static kp_shape combine_shape(const kp_combine_args *args, int tensor)
{
    const bool in_place = args->fn == KP_COMBINE_ADD_IN_PLACE || args->fn == KP_COMBINE_SCALE;
    if ((tensor == COMBINE_A && args->fn == KP_COMBINE_SCALE) || (tensor == COMBINE_B && in_place))
        return KP_ABSENT;
    kp_shape shape = KP_SHAPE(args->n);
    shape.updated = tensor == COMBINE_Y && in_place;
    return shape;
}

static double combine_input(const kp_combine_args *args, int tensor, int64_t index, uint64_t seed)
{
    (void)tensor;
    return kp_utility_value(args->fill, index, seed);
}

KP_OPERATION(combine, .summary = "Add or multiply two arrays, or scale one",
             .header = "kernels/utility/utility.h", .params = combine_params,
             .tensors = combine_tensors, .cases = combine_cases, .shape = combine_shape,
             .generate = combine_input);
