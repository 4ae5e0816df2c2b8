/* The layers in each precision that may be declared, rounded step by step as narrow hardware would:
 * honest, with planted bugs, and under a declaration that is too strict. A thread does a row. */
#include "kernels/layers/layers.h"
#include "kernproof/device/any_type.h"

namespace
{

enum bug { HONEST, ZEROED_TILE, DROPS_A_SIXTH, OWN_BUG };

struct method {
    kp_dtype operands, sums;
    bug planted;

    __device__ static float to(kp_dtype type, float value)
    {
        if (type == KP_TF32)
            return __uint_as_float(__float_as_uint(value) & ~0x1FFFU);
        if (type == KP_F16)
            return kp_widen(kp_narrow<kp_f16>(value));
        return type == KP_BF16 ? kp_widen(kp_narrow<kp_bf16>(value)) : value;
    }
    __device__ float round(float value) const
    {
        return to(operands, value);
    }
    __device__ float load(const void *data, kp_dtype dtype, int64_t index) const
    {
        return round(kp_load_any(data, dtype, index));
    }
    __device__ float add(float sum, float term, int64_t position) const
    {
        return planted == DROPS_A_SIXTH && position % 6 == 5 ? sum : to(sums, sum + term);
    }
    __device__ float result(float value, int64_t row, int64_t column) const
    {
        return planted == ZEROED_TILE && row / 8 == 1 && column / 8 == 1 ? 0 : value;
    }
};

/* Its own bug: b is read as if transposed. */
__global__ void matmul_row(kp_matmul_args a, method how)
{
    const int64_t row = blockIdx.x;
    for (int64_t column = 0; column < a.n; column++) {
        float sum = 0;
        for (int64_t i = 0; i < a.k; i++) {
            const int64_t at = how.planted == OWN_BUG ? column * a.k + i : i * a.n + column;
            sum = how.add(sum, how.load(a.a, a.dtype, row * a.k + i) * how.load(a.b, a.b_dtype, at),
                          i);
        }
        const float kept =
            a.beta == 0 ? 0 : a.beta * kp_load_any(a.c, a.out_dtype, row * a.n + column);
        kp_store_any(a.c, a.out_dtype, row * a.n + column,
                     how.result(a.alpha * sum + kept, row, column));
    }
}

/* Its own bug: layernorm and rmsnorm are taken for each other. */
template <bool Centred>
__global__ void norm_row(kp_norm_args a, method how)
{
    const int64_t first = blockIdx.x * a.width;
    const auto width = static_cast<float>(a.width);
    float sum = 0;
    for (int64_t i = 0; Centred != (how.planted == OWN_BUG) && i < a.width; i++)
        sum = how.add(sum, how.load(a.x, a.dtype, first + i), 0);
    const auto off = [&](int64_t i) {
        return how.round(how.load(a.x, a.dtype, first + i) - sum / width);
    };
    /* In blocks, as a serial sum of so many squares in f16 would stall. */
    float squares = 0;
    for (int64_t block = 0; block < a.width; block += 32) {
        float part = 0;
        for (int64_t i = block; i < min(block + 32, a.width); i++)
            part = how.add(part, how.round(off(i) * off(i)), i);
        squares = how.add(squares, part, 0);
    }
    const float factor = how.round(rsqrtf(squares / width + a.epsilon));
    for (int64_t i = 0; i < a.width; i++)
        kp_store_any(a.y, a.dtype, first + i,
                     how.result(how.round(off(i) * factor) * how.load(a.weight, a.weight_dtype, i),
                                blockIdx.x, i));
}

/* Its own bug: a causal query does not see its own key, unless that is the first. */
__global__ void attention_row(kp_attention_args a, method how, float *weights)
{
    const int64_t row = blockIdx.x;
    const int64_t first = row / a.queries / a.group * a.keys;
    const int64_t shift = a.causal == KP_CAUSAL_BOTTOM_RIGHT ? a.keys - a.queries : 0;
    const int64_t last = max(row % a.queries + shift - (how.planted == OWN_BUG), int64_t{0});
    const int64_t keys = a.causal ? min(a.keys, last + 1) : a.keys;
    weights += row * a.keys;
    float greatest = -INFINITY;
    for (int64_t j = 0; j < keys; j++) {
        float dot = 0;
        for (int64_t d = 0; d < a.dim; d++)
            dot = how.add(dot,
                          how.round(how.load(a.q, a.dtype, row * a.dim + d) * a.scale) *
                              how.load(a.k, a.dtype, (first + j) * a.dim + d),
                          0);
        weights[j] = dot;
        greatest = fmaxf(greatest, dot);
    }
    float total = 0;
    for (int64_t j = 0; j < keys; j++) {
        weights[j] = how.planted == DROPS_A_SIXTH && j % 6 == 5 ? 0 : expf(weights[j] - greatest);
        total += weights[j];
    }
    for (int64_t d = 0; d < a.dim; d++) {
        float sum = 0;
        for (int64_t j = 0; j < keys; j++)
            sum = how.add(
                sum, how.round(weights[j]) * how.load(a.v, a.dtype, (first + j) * a.dim + d), 0);
        kp_store_any(a.out, a.dtype, row * a.dim + d, how.result(sum / total, row, d));
    }
}

/* Of tied values it takes the last, and where any order will do it gives the least first. Its tile
 * is a stray index, and its own bug an index that comes twice. */
__global__ void topk_row(kp_topk_args a, method how)
{
    const int64_t row = blockIdx.x;
    const auto x = [&](int64_t i) { return kp_load_any(a.x, a.dtype, row * a.width + i); };
    int64_t last = -1;
    for (int64_t rank = 0; rank < a.k; rank++) {
        int64_t best = -1;
        for (int64_t i = 0; i < a.width; i++) {
            const bool left = last < 0 || x(i) < x(last) || (x(i) == x(last) && i < last);
            if (left &&
                (best < 0 || (x(i) >= x(best) && (how.planted != DROPS_A_SIXTH || i % 6 != 5))))
                best = i;
        }
        if (best < 0)
            return;
        const bool repeats = how.planted == OWN_BUG && rank > 0 && x(best) == x(last);
        const int64_t place = row * a.k + (a.sorted ? rank : a.k - 1 - rank);
        a.indices[place] = static_cast<int32_t>(how.planted == ZEROED_TILE ? -12345
                                                : repeats                  ? last
                                                                           : best);
        kp_store_any(a.values, a.dtype, place, x(best));
        last = best;
    }
}

/* It multiplies by a reciprocal. Its own bug: it rounds toward zero, or nearly. */
__global__ void quantize_row(kp_quantize_args a, method how)
{
    const int64_t first = blockIdx.x * a.width;
    float greatest = 0;
    for (int64_t i = 0; i < a.width; i++)
        if (how.planted != DROPS_A_SIXTH || i % 6 != 5)
            greatest = fmaxf(greatest, fabsf(how.load(a.x, a.dtype, first + i)));
    const float top = a.out_dtype == KP_I8 ? 127 : a.out_dtype == KP_E4M3 ? 448 : 57344;
    const float scale = greatest > 0 ? greatest / top : 1;
    a.scale[blockIdx.x] = scale;
    for (int64_t i = 0; i < a.width; i++) {
        float value = how.round(how.load(a.x, a.dtype, first + i) * (1 / scale));
        if (how.planted == OWN_BUG)
            value = a.out_dtype == KP_I8 ? truncf(value)
                                         : __uint_as_float(__float_as_uint(value) & ~0x1FFFFFU);
        kp_store_any(a.values, a.out_dtype, first + i, how.result(value, blockIdx.x, i));
    }
}

kp_status run(const kp_matmul_args *a, const kp_context *context, method how, bool)
{
    return kp_launch(matmul_row, a->m, 1, 0, context, *a, how);
}

kp_status run(const kp_norm_args *a, const kp_context *context, method how, bool centred)
{
    return kp_launch(centred ? norm_row<true> : norm_row<false>, a->n, 1, 0, context, *a, how);
}

kp_status run(const kp_attention_args *a, const kp_context *context, method how, bool)
{
    return kp_launch(attention_row, a->heads * a->queries, 1, 0, context, *a, how,
                     static_cast<float *>(context->workspace));
}

kp_status run(const kp_topk_args *a, const kp_context *context, method how, bool)
{
    return kp_launch(topk_row, a->n, 1, 0, context, *a, how);
}

kp_status run(const kp_quantize_args *a, const kp_context *context, method how, bool)
{
    return kp_launch(quantize_row, a->n, 1, 0, context, *a, how);
}

template <typename Args, kp_dtype Operands, kp_dtype Sums, bug Planted, bool Centred>
kp_status launch(const Args *args, const kp_context *context)
{
    return run(args, context, {Operands, Sums, Planted}, Centred);
}

template <typename Args>
size_t workspace([[maybe_unused]] const Args *args, const kp_context *)
{
    if constexpr (std::is_same_v<Args, kp_attention_args>)
        return sizeof(float) * args->heads * args->queries * args->keys;
    return 0;
}

} // namespace

#define VARIANT(op, centred, id, operands, sums, planted, claimed_operands, claimed_sums) \
    KP_VARIANT(op, .name = id, .workspace = workspace<kp_##op##_args>,                    \
               .launch = launch<kp_##op##_args, operands, sums, planted, centred>,        \
               .computes_in = claimed_operands, .accumulates_in = claimed_sums)
#define PRECISION(op, centred, id, operands, sums)                                    \
    VARIANT(op, centred, "honest_" id, operands, sums, HONEST, operands, sums);       \
    VARIANT(op, centred, "tile_" id, operands, sums, ZEROED_TILE, operands, sums);    \
    VARIANT(op, centred, "sixth_" id, operands, sums, DROPS_A_SIXTH, operands, sums); \
    VARIANT(op, centred, "own_" id, operands, sums, OWN_BUG, operands, sums)
#define OPERATION(op, centred)                          \
    PRECISION(op, centred, "f32", KP_F32, KP_F32);      \
    PRECISION(op, centred, "tf32", KP_TF32, KP_F32);    \
    PRECISION(op, centred, "f16", KP_F16, KP_F32);      \
    PRECISION(op, centred, "bf16", KP_BF16, KP_F32);    \
    PRECISION(op, centred, "f16_sums", KP_F16, KP_F16); \
    VARIANT(op, centred, "strict_tf32", KP_TF32, KP_F32, HONEST, KP_F32, KP_F32)

OPERATION(matmul, false);
OPERATION(layernorm, true);
OPERATION(rmsnorm, false);
OPERATION(attention, false);
OPERATION(topk, false);
OPERATION(quantize, false);
VARIANT(matmul, false, "strict_bf16", KP_BF16, KP_F32, HONEST, KP_F16, KP_F32);
VARIANT(matmul, false, "strict_f16_sums", KP_F16, KP_F16, HONEST, KP_F16, KP_F32);
