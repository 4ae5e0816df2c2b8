/* utility/vector: casts, arithmetic and Morton codes, with 16-byte accesses.
 * Idea:     a thread makes 16 bytes of the widest tensor. A 63-bit Morton code is worked on as two
 *           32-bit words, since a GPU has no 64-bit integer unit.
 * Accepts:  any size. Pointers that are not aligned to 16 bytes go one value at a time.
 * Rounding: one fp32 operation and the rounding to storage; codes are exact.
 * Weakness: none known; memory bandwidth is the limit.
 */
#include "kernproof/device/map.h"
#include "variants/utility/common/morton.h"
#include "variants/utility/common/values.h"

namespace
{

const kp_knob knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

kp_status cast(const kp_cast_args *args, const kp_context *context)
{
    return cast_by(args, [&](auto... all) {
        return kp_map_values(context, context->knobs[0], args->n, all...);
    });
}

kp_status combine(const kp_combine_args *args, const kp_context *context)
{
    return combine_by(args, [&](auto... all) {
        return kp_map_values(context, context->knobs[0], args->n, all...);
    });
}

/* The low word of a long code takes 10 bits of a coordinate, and the high one 11. */
constexpr int LOW_BITS = 10;
constexpr int HIGH_BITS = 11;

template <typename Code>
__device__ __forceinline__ Code code_of(const int32_t *point)
{
    uint32_t low = 0;
    uint64_t high = 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const auto coordinate = static_cast<uint32_t>(point[axis]);
        low += spread<uint32_t, LOW_BITS>(coordinate) << axis;
        high += uint64_t{spread<uint32_t, HIGH_BITS>(coordinate >> LOW_BITS)} << axis;
    }
    return sizeof(Code) == 4 ? low : static_cast<Code>(high << 3 * LOW_BITS | low);
}

template <typename Code>
__device__ __forceinline__ int32_t coordinate_of(Code code, int axis)
{
    uint32_t coordinate = gathered<uint32_t, LOW_BITS>(static_cast<uint32_t>(code) >> axis);
    if constexpr (sizeof(Code) == 8)
        coordinate |=
            gathered<uint32_t, HIGH_BITS>(static_cast<uint32_t>(code >> (3 * LOW_BITS + axis)))
            << LOW_BITS;
    return static_cast<int32_t>(coordinate);
}

/* N points a thread. Its three loads share their sectors with its neighbours', through L1. */
template <typename Code, int N>
__global__ void encode_points(const int32_t *__restrict__ points, Code *__restrict__ codes,
                              int64_t n)
{
    const int64_t first = N * kp_thread_index();
    if (first + N > n) {
        for (int64_t i = first; i < n; i++)
            codes[i] = code_of<Code>(points + 3 * i);
        return;
    }
    int32_t coordinates[3 * N];
#pragma unroll
    for (int part = 0; part < 3; part++) {
        const auto loaded = kp_load<N>(points + 3 * first + part * N);
        memcpy(coordinates + part * N, &loaded, sizeof loaded);
    }
    kp_pack<Code, N> pack;
#pragma unroll
    for (int i = 0; i < N; i++)
        pack.at[i] = code_of<Code>(coordinates + 3 * i);
    kp_store(codes + first, pack);
}

/* A lane decodes 4 points. Its warp passes them through shared memory, so that stores are whole
 * lines. */
template <typename Code>
__global__ void decode_points(const Code *__restrict__ codes, int32_t *__restrict__ points,
                              int64_t n, bool aligned)
{
    constexpr int N = 16 / sizeof(Code);
    KP_SHARED_DYNAMIC(staged, int32_t);
    const uint32_t lane = threadIdx.x % 32;
    const int64_t first = 4 * (kp_thread_index() - lane);
    if (!aligned || first + 4 * 32 > n) {
        for (int64_t i = first + lane; i < min(n, first + 4 * 32); i += 32)
            for (int axis = 0; axis < 3; axis++)
                points[3 * i + axis] = coordinate_of(codes[i], axis);
        return;
    }
    kp_pack<Code, N> loaded[4 / N];
#pragma unroll
    for (int part = 0; part < 4 / N; part++)
        loaded[part] = kp_load<N>(codes + first + 4 * lane + part * N);
    kp_pack<int32_t, 4> runs[3];
#pragma unroll
    for (int i = 0; i < 12; i++)
        runs[i / 4].at[i % 4] = coordinate_of(loaded[i / 3 / N].at[i / 3 % N], i % 3);

    int32_t *of_warp = staged + 12 * (threadIdx.x - lane);
#pragma unroll
    for (int run = 0; run < 3; run++)
        kp_store(of_warp + 12 * lane + 4 * run, runs[run]);
    __syncwarp();
#pragma unroll
    for (uint32_t run = 0; run < 3; run++)
        kp_store(points + 3 * first + 4 * (32 * run + lane),
                 kp_load<4>(of_warp + 4 * (32 * run + lane)));
}

template <typename Code>
kp_status encode_to(Code *codes, const kp_morton_encode_args *args, const kp_context *context)
{
    constexpr int N = 16 / sizeof(Code);
    const int block = context->knobs[0];
    const bool aligned = kp_is_aligned(args->points) && kp_is_aligned(codes);
    return kp_launch(aligned ? encode_points<Code, N> : encode_points<Code, 1>,
                     kp_ceil_div(args->n, aligned ? N * block : block), block, 0, context,
                     args->points, codes, args->n);
}

template <typename Code>
kp_status decode_from(const Code *codes, const kp_morton_decode_args *args,
                      const kp_context *context)
{
    const int block = context->knobs[0];
    return kp_launch(decode_points<Code>, kp_ceil_div(args->n, 4 * block), block,
                     12 * block * sizeof(int32_t), context, codes, args->points, args->n,
                     kp_is_aligned(args->points) && kp_is_aligned(codes));
}

kp_status encode(const kp_morton_encode_args *args, const kp_context *context)
{
    return with_codes(args, [&](auto *codes) { return encode_to(codes, args, context); });
}

kp_status decode(const kp_morton_decode_args *args, const kp_context *context)
{
    return with_codes(args, [&](auto *codes) { return decode_from(codes, args, context); });
}

} // namespace

#define VECTOR(op, launcher)                                                                \
    KP_VARIANT(op, .name = "vector", .summary = "16-byte accesses", .improves_on = "naive", \
               .tile = 1024, .deterministic = true, .knobs = knobs, .launch = launcher)

VECTOR(cast, cast);
VECTOR(combine, combine);
VECTOR(morton_encode, encode);
VECTOR(morton_decode, decode);
