/* utility/naive: tiny-cuda-nn's utility kernels, a thread for each value.
 * Idea:     the baseline. A thread finds its row by a division, and its draw by jumping from the
 *           seed.
 * Accepts:  tensors of fewer than 2^32 values, and as many draws, as its source counts in 32 bits.
 * Rounding: one fp32 operation and the rounding to storage; a rescaled repeat takes two.
 * Weakness: 2 or 4 bytes in flight for each thread, two indices that wrap, and a product
 *           that overflows.
 */
#include "kernels/hashgrid/pcg32.h"
#include "kernproof/storage.h"
#include "variants/utility/common/morton.h"
#include "variants/utility/common/values.h"

#include <algorithm>

namespace
{

constexpr int BLOCK = 128;

template <typename Step, typename... Operands>
__global__ void each_index(uint32_t count, Step step, Operands... operands)
{
    const uint32_t i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < count)
        step(i, operands...);
}

template <typename Step, typename... Operands>
kp_status launch_each(const kp_context *context, int64_t count, Step step, Operands... operands)
{
    return kp_launch(each_index<Step, Operands...>, kp_ceil_div(count, BLOCK), BLOCK, 0, context,
                     static_cast<uint32_t>(count), step, operands...);
}

const char *refuse_count(int64_t count)
{
    return count > UINT32_MAX ? "its 32-bit index ends before 2^32" : nullptr;
}

template <typename Args>
const char *refuse_values(const Args *args, const kp_context *)
{
    return refuse_count(args->n);
}

template <typename Args>
const char *refuse_rows(const Args *args, const kp_context *)
{
    return refuse_count(args->n * args->width);
}

/* Morton codes. */

struct encode_point {
    template <typename Code>
    __device__ void operator()(int64_t i, const int32_t *points, Code *codes) const
    {
        Code code = 0;
        for (int axis = 0; axis < 3; axis++)
            code |= spread<Code, AXIS_BITS<Code>>(static_cast<Code>(points[3 * i + axis])) << axis;
        codes[i] = code;
    }
};

struct decode_point {
    template <typename Code>
    __device__ void operator()(int64_t i, const Code *codes, int32_t *points) const
    {
        const Code code = codes[i];
        for (int axis = 0; axis < 3; axis++)
            points[3 * i + axis] =
                static_cast<int32_t>(gathered<Code, AXIS_BITS<Code>>(code >> axis));
    }
};

kp_status encode(const kp_morton_encode_args *args, const kp_context *context)
{
    return with_codes(args, [&](auto *codes) {
        return launch_each(context, args->n, encode_point{}, args->points, codes);
    });
}

kp_status decode(const kp_morton_decode_args *args, const kp_context *context)
{
    return with_codes(args, [&](auto *codes) {
        return launch_each(context, args->n, decode_point{}, codes, args->points);
    });
}

/* Random draws. */

struct draw_value {
    __device__ void operator()(uint32_t i, const kp_random_uniform_args &args) const
    {
        const uint32_t number = static_cast<uint32_t>(args.first) + i;
        const auto seed = static_cast<uint32_t>(args.seed);
        if (args.generator == KP_GENERATOR_PCG32) {
            args.values[i] = kp_pcg32_float(kp_pcg32_draw(seed, number));
            return;
        }
        uint32_t power = KP_IQRAND_MULTIPLIER;
        uint32_t state = seed * power;
        for (uint32_t steps = number; steps; steps >>= 1, power *= power)
            state *= steps & 1U ? power : 1;
        args.values[i] = kp_pcg32_float(state);
    }
};

const char *refuse_draws(const kp_random_uniform_args *args, const kp_context *)
{
    return refuse_count(std::max(args->n, args->first + args->n - 1));
}

kp_status draw(const kp_random_uniform_args *args, const kp_context *context)
{
    return launch_each(context, args->n, draw_value{}, *args);
}

/* Casts and arithmetic. */

struct apply {
    template <typename Function, typename Out, typename... In>
    __device__ void operator()(uint32_t i, Function function, Out *out, const In *...in) const
    {
        out[i] = kp_narrow<Out>(function(kp_widen(in[i])...));
    }
};

kp_status cast(const kp_cast_args *args, const kp_context *context)
{
    return cast_by(args,
                   [&](auto... all) { return launch_each(context, args->n, apply{}, all...); });
}

kp_status combine(const kp_combine_args *args, const kp_context *context)
{
    return combine_by(args,
                      [&](auto... all) { return launch_each(context, args->n, apply{}, all...); });
}

/* Rows. */

struct shuffle_value {
    uint32_t n, width, seed;

    template <typename T>
    __device__ void operator()(uint32_t i, const T *x, T *y) const
    {
        const uint32_t shifted = i / width + seed;
        const auto row =
            static_cast<uint32_t>((uint64_t{shifted} * KP_SHUFFLE_STEP + KP_SHUFFLE_OFFSET) % n);
        y[i] = x[row * width + i % width];
    }
};

kp_status shuffle(const kp_shuffle_args *args, const kp_context *context)
{
    const shuffle_value step = {uint32_t(args->n), uint32_t(args->width), uint32_t(args->seed)};
    return with_storage(args->dtype, [&](auto zero) {
        using T = decltype(zero);
        return launch_each(context, args->n * args->width, step, static_cast<const T *>(args->x),
                           static_cast<T *>(args->y));
    });
}

/* Where n divides 2^32, the wrap changes nothing. */
bool seed_wraps(const kp_shuffle_args *args)
{
    return args->seed + args->n - 1 > UINT32_MAX && (args->n & (args->n - 1)) != 0;
}

const kp_defect shuffle_defects[] = {
    KP_PARAMETER_DEFECT(
        "seed_wraps", "row + seed wraps at 2^32, so rows are repeated and others lost", seed_wraps),
    KP_END,
};

struct repeat_value {
    uint32_t n, width;
    bool rescale;

    template <typename T>
    __device__ void operator()(uint32_t i, const uint32_t *filled, T *rows) const
    {
        const uint32_t count = *filled;
        if (count == 0 || count >= n || i < count * width)
            return;
        const T value = rows[i % (count * width)];
        rows[i] = rescale ? kp_narrow<T>(kp_widen(value) * float(count) / float(n)) : value;
    }
};

kp_status rollover(const kp_rollover_args *args, const kp_context *context)
{
    const repeat_value step = {uint32_t(args->n), uint32_t(args->width), args->rescale != 0};
    return with_storage(args->dtype, [&](auto zero) {
        return launch_each(context, args->n * args->width, step, args->filled,
                           static_cast<decltype(zero) *>(args->rows));
    });
}

bool product_overflows(const kp_rollover_args *args)
{
    const int64_t count =
        args->rescale ? std::min<int64_t>(*args->filled, args->n) * args->width : 0;
    for (int64_t i = 0; i < count; i++)
        if (fabs(kp_read(args->rows, args->dtype, i)) * *args->filled > 3.4e38)
            return true;
    return false;
}

const kp_defect rollover_defects[] = {
    KP_DEFECT("product_overflow", "value * filled overflows before it is divided by n",
              product_overflows),
    KP_END,
};

/* Columns. */

struct trim_value {
    uint32_t width, dims;

    template <typename T, typename Out>
    __device__ void operator()(uint32_t i, const T *x, Out *y) const
    {
        y[i] = static_cast<Out>(x[i / dims * width + i % dims]);
    }
};

kp_status trim(const kp_trim_args *args, const kp_context *context)
{
    const trim_value step = {uint32_t(args->width), uint32_t(args->dims)};
    const int64_t count = args->n * args->dims;
    return with_storage(args->dtype, [&](auto zero) {
        using T = decltype(zero);
        const T *x = static_cast<const T *>(args->x);
        return args->cast ? launch_each(context, count, step, x, args->y_f32)
                          : launch_each(context, count, step, x, static_cast<T *>(args->y));
    });
}

struct extract_value {
    uint32_t count, fan_in, fan_out, dim;
    bool aos;

    template <typename T>
    __device__ void operator()(uint32_t i, const T *encoded, float *y) const
    {
        const uint32_t point = i / fan_out;
        const float feature =
            kp_widen(encoded[aos ? point * fan_in + dim : point + dim * count / fan_out]);
        y[i] = fan_out == 1 ? feature : colour_channel(feature, i % fan_out);
    }
};

const char *refuse_features(const kp_extract_dimension_args *args, const kp_context *)
{
    return refuse_count(args->n * std::max(args->fan_in, args->fan_out));
}

kp_status extract(const kp_extract_dimension_args *args, const kp_context *context)
{
    const extract_value step = {uint32_t(args->n * args->fan_out), uint32_t(args->fan_in),
                                uint32_t(args->fan_out), uint32_t(args->dim),
                                args->layout == KP_ENCODED_AOS};
    return with_storage(args->dtype, [&](auto zero) {
        return launch_each(context, step.count, step,
                           static_cast<const decltype(zero) *>(args->encoded), args->y);
    });
}

bool offset_wraps(const kp_extract_dimension_args *args)
{
    return args->layout == KP_ENCODED_SOA && args->dim * args->n * args->fan_out > UINT32_MAX;
}

const kp_defect extract_defects[] = {
    KP_PARAMETER_DEFECT("offset_wraps",
                        "dim * n * fan_out wraps at 2^32, so another feature is shown",
                        offset_wraps),
    KP_END,
};

} // namespace

#define NAIVE(op, ...)                                                            \
    KP_VARIANT(op, .name = "naive", .summary = "a thread a value", .tile = BLOCK, \
               .deterministic = true, __VA_ARGS__, .baseline = true)

NAIVE(morton_encode, .refuses = refuse_values, .launch = encode);
NAIVE(morton_decode, .refuses = refuse_values, .launch = decode);
NAIVE(random_uniform, .refuses = refuse_draws, .launch = draw);
NAIVE(cast, .refuses = refuse_values, .launch = cast);
NAIVE(combine, .refuses = refuse_values, .launch = combine);
NAIVE(shuffle, .defects = shuffle_defects, .refuses = refuse_rows, .launch = shuffle);
NAIVE(rollover, .defects = rollover_defects, .refuses = refuse_rows, .launch = rollover);
NAIVE(trim, .refuses = refuse_rows, .launch = trim);
NAIVE(extract_dimension, .defects = extract_defects, .refuses = refuse_features, .launch = extract);
