/* tokens/vector: a thread converts groups of four values, two to an instruction.
 * Idea:     the floats of a group are one 16-byte access and its tokens one of 8 bytes, and a
 *           thread loads all its groups before it uses any.
 * Accepts:  any size. Pointers that are not aligned to a group go one value at a time.
 * Rounding: exact.
 * Weakness: none known; memory bandwidth is the limit.
 */
#include "kernels/tokens/tokens.h"
#include "kernproof/device.h"

namespace
{

constexpr int GROUP = 4;
enum { BLOCK_KNOB, GROUPS_KNOB };
const kp_knob knobs[] = {KP_KNOB("block", 256, 128, 512, 1024), KP_KNOB("groups", 1, 2, 4), KP_END};

/* Each conversion works on both halves of a word: two bf16 values, or two tokens. */
__device__ unsigned to_tokens(unsigned pair)
{
    return (pair & 0x007F007FU) | (pair >> 8 & 0x00800080U) | (pair << 1 & 0xFF00FF00U);
}

__device__ unsigned to_bf16(unsigned pair)
{
    return (pair & 0x007F007FU) | (pair << 8 & 0x80008000U) | (pair >> 1 & 0x7F807F80U);
}

struct encoder {
    using from = float;
    using to = uint16_t;

    __device__ static kp_pack<to, GROUP> convert(kp_pack<from, GROUP> values)
    {
        const auto pairs = kp_bit_cast<uint2>(kp_narrow_pack<kp_bf16, GROUP>(values.at));
        return kp_bit_cast<kp_pack<to, GROUP>>(make_uint2(to_tokens(pairs.x), to_tokens(pairs.y)));
    }
};

struct decoder {
    using from = uint16_t;
    using to = float;

    __device__ static kp_pack<to, GROUP> convert(kp_pack<from, GROUP> tokens)
    {
        const auto pairs = kp_bit_cast<uint2>(tokens);
        const unsigned low = to_bf16(pairs.x);
        const unsigned high = to_bf16(pairs.y);
        return kp_bit_cast<kp_pack<to, GROUP>>(
            make_uint4(low << 16, low & 0xFFFF0000U, high << 16, high & 0xFFFF0000U));
    }
};

/* Tokens may lie at an odd address, so single values travel as bytes. */
template <typename Codec>
__device__ void convert_one(const uint8_t *in, uint8_t *out, int64_t i)
{
    kp_pack<typename Codec::from, GROUP> group = {};
    memcpy(group.at, in + i * sizeof group.at[0], sizeof group.at[0]);
    const auto converted = Codec::convert(group);
    memcpy(out + i * sizeof converted.at[0], converted.at, sizeof converted.at[0]);
}

template <typename Codec>
__global__ void by_value(const uint8_t *in, uint8_t *out, int64_t n)
{
    if (kp_thread_index() < n)
        convert_one<Codec>(in, out, kp_thread_index());
}

template <typename Codec, int Groups>
__global__ void by_group(const uint8_t *__restrict__ in, uint8_t *__restrict__ out, int64_t n)
{
    const int64_t step = int64_t{GROUP} * blockDim.x;
    const int64_t first = blockIdx.x * step * Groups + GROUP * threadIdx.x;
    const int64_t whole = n - n % GROUP;
    const auto *from = reinterpret_cast<const typename Codec::from *>(in);
    auto *to = reinterpret_cast<typename Codec::to *>(out);

    kp_pack<typename Codec::from, GROUP> loaded[Groups] = {};
#pragma unroll
    for (int g = 0; g < Groups; g++)
        if (first + g * step < whole)
            loaded[g] = kp_load<GROUP>(from + first + g * step);
#pragma unroll
    for (int g = 0; g < Groups; g++)
        if (first + g * step < whole)
            kp_store(to + first + g * step, Codec::convert(loaded[g]));
    if (blockIdx.x == 0 && whole + threadIdx.x < n)
        convert_one<Codec>(in, out, whole + threadIdx.x);
}

template <typename Codec>
kp_status convert(const void *from, void *to, int64_t n, const kp_context *context)
{
    const auto *in = static_cast<const uint8_t *>(from);
    auto *out = static_cast<uint8_t *>(to);
    const int block = context->knobs[BLOCK_KNOB];
    if (!kp_is_aligned(in, GROUP * sizeof(typename Codec::from)) ||
        !kp_is_aligned(out, GROUP * sizeof(typename Codec::to)))
        return kp_launch(by_value<Codec>, kp_ceil_div(n, block), block, 0, context, in, out, n);
    return kp_with_int<1, 2, 4>(context->knobs[GROUPS_KNOB], [&](auto groups) {
        constexpr int GROUPS = decltype(groups)::value;
        return kp_launch(by_group<Codec, GROUPS>, kp_ceil_div(n, block * GROUP * GROUPS), block, 0,
                         context, in, out, n);
    });
}

kp_status encode(const kp_tokens_encode_args *args, const kp_context *context)
{
    return convert<encoder>(args->values, args->tokens, args->n, context);
}

kp_status decode(const kp_tokens_decode_args *args, const kp_context *context)
{
    return convert<decoder>(args->tokens, args->values, args->n, context);
}

} // namespace

KP_VARIANT(tokens_encode, .name = "vector", .summary = "16-byte loads, two values an instruction",
           .improves_on = "naive", .tile = 1024, .deterministic = true, .knobs = knobs,
           .launch = encode);
KP_VARIANT(tokens_decode, .name = "vector", .summary = "16-byte stores, two values an instruction",
           .improves_on = "naive", .tile = 1024, .deterministic = true, .knobs = knobs,
           .launch = decode);
