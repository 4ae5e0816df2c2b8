/* tokens/vector: a thread converts groups of four values, two to an instruction.
 * Idea:     the floats of a group are one 16-byte access and its tokens one of 8 bytes, and a
 *           thread loads all its groups before it uses any.
 * Accepts:  any size. Pointers that are not aligned to a group go one value at a time.
 * Rounding: exact.
 * Weakness: none known; memory bandwidth is the limit.
 */
#include "kernels/tokens/tokens.h"
#include "kernproof/device/map.h"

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

/* Tokens may lie at an odd address. */
struct token {
    uint8_t bytes[2];
};

struct encoder {
    __device__ kp_pack<token, GROUP> operator()(kp_pack<float, GROUP> values) const
    {
        const auto pairs = kp_bit_cast<uint2>(kp_narrow_pack<kp_bf16, GROUP>(values.at));
        return kp_bit_cast<kp_pack<token, GROUP>>(
            make_uint2(to_tokens(pairs.x), to_tokens(pairs.y)));
    }
};

struct decoder {
    __device__ kp_pack<float, GROUP> operator()(kp_pack<token, GROUP> tokens) const
    {
        const auto pairs = kp_bit_cast<uint2>(tokens);
        const unsigned low = to_bf16(pairs.x);
        const unsigned high = to_bf16(pairs.y);
        return kp_bit_cast<kp_pack<float, GROUP>>(
            make_uint4(low << 16, low & 0xFFFF0000U, high << 16, high & 0xFFFF0000U));
    }
};

template <typename Codec, typename From, typename To>
kp_status convert(const From *from, To *to, int64_t n, const kp_context *context)
{
    return kp_with_int<1, 2, 4>(context->knobs[GROUPS_KNOB], [&](auto groups) {
        return kp_map<GROUP, decltype(groups)::value>(context, context->knobs[BLOCK_KNOB], n,
                                                      Codec{}, to, from);
    });
}

kp_status encode(const kp_tokens_encode_args *args, const kp_context *context)
{
    return convert<encoder>(args->values, reinterpret_cast<token *>(args->tokens), args->n,
                            context);
}

kp_status decode(const kp_tokens_decode_args *args, const kp_context *context)
{
    return convert<decoder>(reinterpret_cast<const token *>(args->tokens), args->values, args->n,
                            context);
}

} // namespace

KP_VARIANT(tokens_encode, .name = "vector", .summary = "16-byte loads, two values an instruction",
           .improves_on = "naive", .tile = 1024, .deterministic = true, .knobs = knobs,
           .launch = encode);
KP_VARIANT(tokens_decode, .name = "vector", .summary = "16-byte stores, two values an instruction",
           .improves_on = "naive", .tile = 1024, .deterministic = true, .knobs = knobs,
           .launch = decode);
