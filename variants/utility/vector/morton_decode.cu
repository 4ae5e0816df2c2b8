/* morton_decode/vector: a lane decodes four points.
 * Idea:     a warp passes its points through shared memory, so that its 16-byte stores are
 *           coalesced. A 63-bit code is worked on as two 32-bit words, since a GPU has no 64-bit
 *           integer unit.
 * Accepts:  any size. Pointers that are not aligned to 16 bytes go one point at a time.
 * Rounding: exact.
 * Weakness: none known; memory bandwidth is the limit.
 */
#include "kernels/utility/utility.h"
#include "variants/utility/common/morton.h"

namespace
{

const kp_knob decode_knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

template <typename Code>
__device__ __forceinline__ int32_t coordinate_of(Code code, int axis)
{
    uint32_t coordinate = gathered<uint32_t, MORTON_LOW_BITS>(static_cast<uint32_t>(code) >> axis);
    if constexpr (sizeof(Code) == 8)
        coordinate |= gathered<uint32_t, MORTON_HIGH_BITS>(
                          static_cast<uint32_t>(code >> (3 * MORTON_LOW_BITS + axis)))
                      << MORTON_LOW_BITS;
    return static_cast<int32_t>(coordinate);
}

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
kp_status decode_from(const Code *codes, const kp_morton_decode_args *args,
                      const kp_context *context)
{
    const int block = context->knobs[0];
    return kp_launch(decode_points<Code>, kp_ceil_div(args->n, 4 * block), block,
                     12 * block * sizeof(int32_t), context, codes, args->points, args->n,
                     kp_is_aligned(args->points) && kp_is_aligned(codes));
}

kp_status launch_decode(const kp_morton_decode_args *args, const kp_context *context)
{
    return with_codes(args, [&](auto *codes) { return decode_from(codes, args, context); });
}

} // namespace

KP_VARIANT(morton_decode, .name = "vector", .summary = "16-byte accesses", .improves_on = "naive",
           .tile = 1024, .deterministic = true, .knobs = decode_knobs, .launch = launch_decode);
