/* morton_encode/vector: a thread makes 16 bytes of codes.
 * Idea:     loads and stores are vectorised. A 63-bit code is worked on as two 32-bit words, since
 * a GPU has no 64-bit integer unit. Accepts:  any size. Pointers that are not aligned to 16 bytes
 * go one point at a time. Rounding: exact. Weakness: none known; memory bandwidth is the limit.
 */
#include "kernels/utility/utility.h"
#include "variants/utility/common/morton.h"

namespace
{

const kp_knob encode_knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

template <typename Code>
__device__ __forceinline__ Code code_of(const int32_t *point)
{
    uint32_t low = 0;
    uint64_t high = 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const auto coordinate = static_cast<uint32_t>(point[axis]);
        low += spread<uint32_t, MORTON_LOW_BITS>(coordinate) << axis;
        high += uint64_t{spread<uint32_t, MORTON_HIGH_BITS>(coordinate >> MORTON_LOW_BITS)} << axis;
    }
    return sizeof(Code) == 4 ? low : static_cast<Code>(high << 3 * MORTON_LOW_BITS | low);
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

kp_status launch_encode(const kp_morton_encode_args *args, const kp_context *context)
{
    return with_codes(args, [&](auto *codes) { return encode_to(codes, args, context); });
}

} // namespace

KP_VARIANT(morton_encode, .name = "vector", .summary = "16-byte accesses", .improves_on = "naive",
           .tile = 1024, .deterministic = true, .knobs = encode_knobs, .launch = launch_encode);
