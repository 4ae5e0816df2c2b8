/* sh/warp: the stored backward pass with coalesced loads, sums in registers and one store.
 * Idea:     under layout=aos a few lanes share a direction: each loads 16 bytes of the gradient and
 *           of the Jacobian's three rows, and shuffles merge their sums. Under layout=soa lanes are
 *           coalesced as they are, so each sums a few directions by itself.
 *           Rows of an odd length split into no such chunks, so they go through shared memory.
 * Accepts:  everything. Misaligned tensors are loaded an element a lane.
 * Rounding: sums are added in a fixed order, so reruns agree bit for bit.
 * Weakness: it reads four times what recomputing the Jacobian would.
 */
#include "variants/sh/common/dispatch.h"
#include "variants/sh/common/rows.h"

namespace
{

constexpr int MAX_BLOCK = 256;
constexpr int ODD_BLOCK = 64; /* tiles are large, and small blocks waste less shared memory */
enum { BLOCK_KNOB };
const kp_knob knobs[] = {KP_KNOB("block", MAX_BLOCK, 64, 128), KP_END};

/* 2^lane_bits lanes share a direction. */
template <typename T, int Pack>
__global__ void across_lanes(const kp_sh_backward_stored_args args, int lane_bits)
{
    using R = kp_compute<T>;
    const int harmonics = args.degree * args.degree;
    const int lanes = 1 << lane_bits;
    const int lane = threadIdx.x & (lanes - 1);
    const int64_t direction = kp_thread_index() >> lane_bits;
    const int64_t row = min(direction, args.n - 1) * harmonics;
    const T *const grad = static_cast<const T *>(args.grad_values) + row;
    const T *const jacobian = static_cast<const T *>(args.jacobian) + 3 * row;

    R sums[3] = {};
#pragma unroll Pack == 1 ? 4 : 1
    for (int k = lane * Pack; k < harmonics; k += lanes * Pack) {
        R weights[Pack];
        sh_load_run<Pack, Pack>(grad + k, weights);
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            R slopes[Pack];
            sh_load_run<Pack, Pack>(jacobian + axis * harmonics + k, slopes);
#pragma unroll
            for (int i = 0; i < Pack; i++)
                sums[axis] = fma(weights[i], slopes[i], sums[axis]);
        }
    }
    for (int step = lanes / 2; step > 0; step /= 2)
        for (R &sum : sums)
            sum += __shfl_xor_sync(KP_ALL_LANES, sum, step);
    if (direction < args.n)
        for (int axis = lane; axis < 3; axis += lanes)
            static_cast<R *>(args.grad_dirs)[3 * direction + axis] =
                axis == 0 ? sums[0] : (axis == 1 ? sums[1] : sums[2]);
}

template <typename T, int K>
constexpr size_t WARP_BYTES = sh_tile<T, K>::BYTES + sh_tile<T, 3 * K>::BYTES;

template <typename T, int K>
__global__ void __launch_bounds__(ODD_BLOCK, 8) through_tiles(const kp_sh_backward_stored_args args)
{
    using R = kp_compute<T>;
    KP_SHARED_DYNAMIC(shared, T);
    T *const own = shared + threadIdx.x / SH_LANES * (WARP_BYTES<T, K> / sizeof(T));
    const sh_tile<T, K> weights = {own};
    const sh_tile<T, 3 *K> slopes = {own + sh_tile<T, K>::BYTES / sizeof(T)};
    const sh_warp_rows rows = sh_rows_of_warp(args.n);
    if (rows.count <= 0)
        return;
    weights.read(static_cast<const T *>(args.grad_values) + rows.first * K, rows.count);
    slopes.read(static_cast<const T *>(args.jacobian) + rows.first * 3 * K, rows.count);
    if (kp_thread_index() >= args.n)
        return;
    R sums[3] = {};
#pragma unroll 8
    for (int k = 0; k < K; k++)
#pragma unroll
        for (int axis = 0; axis < 3; axis++)
            sums[axis] = fma(kp_widen(weights.own_row()[k]),
                             kp_widen(slopes.own_row()[axis * K + k]), sums[axis]);
    sh_store_run<3, 1>(static_cast<R *>(args.grad_dirs) + 3 * rows.own, sums);
}

template <typename T, int Group>
__global__ void within_lanes(const kp_sh_backward_stored_args args)
{
    using R = kp_compute<T>;
    const int64_t first = kp_thread_index() * Group;
    if (first >= args.n)
        return;
    const int harmonics = args.degree * args.degree;
    const T *const grad = static_cast<const T *>(args.grad_values) + first;
    const T *const jacobian = static_cast<const T *>(args.jacobian) + first;

    R sums[3 * Group] = {};
#pragma unroll 4
    for (int k = 0; k < harmonics; k++) {
        R weights[Group];
        sh_load_run<Group, Group>(grad + k * args.n, weights);
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            R slopes[Group];
            sh_load_run<Group, Group>(jacobian + (axis * harmonics + k) * args.n, slopes);
#pragma unroll
            for (int i = 0; i < Group; i++)
                sums[3 * i + axis] = fma(weights[i], slopes[i], sums[3 * i + axis]);
        }
    }
    sh_store_run<3 * Group, SH_PACK<R, Group>>(static_cast<R *>(args.grad_dirs) + 3 * first, sums);
}

template <typename T>
bool inputs_align(const kp_sh_backward_stored_args *args, int64_t row_length, int pack)
{
    return sh_rows_align<T>(args->jacobian, row_length, pack) &&
           sh_rows_align<T>(args->grad_values, row_length, pack);
}

template <typename T>
kp_status launch_odd(const kp_sh_backward_stored_args *args, int wanted, const kp_context *context)
{
    return kp_with_int<1, 9, 25, 49>(args->degree * args->degree, [&](auto harmonics) {
        constexpr int K = decltype(harmonics)::value;
        const int block = sh_fit_block(wanted, WARP_BYTES<T, K>, context->device);
        return kp_launch(through_tiles<T, K>, kp_ceil_div(args->n, block), block,
                         block / SH_LANES * WARP_BYTES<T, K>, context, *args);
    });
}

/* Each lane gets at least 16 bytes of a row, where the row has them. */
template <typename T>
kp_status launch_aos(const kp_sh_backward_stored_args *args, int block, const kp_context *context)
{
    if (args->degree % 2)
        return launch_odd<T>(args, min(block, ODD_BLOCK), context);
    constexpr int CHUNK = SH_CHUNK<T>;
    constexpr int SMALL = SH_PACK<T, 4>; /* divides the row of every even degree */
    const int harmonics = args->degree * args->degree;
    int lane_bits = 0;
    while (CHUNK << (lane_bits + 1) <= harmonics)
        lane_bits++;
    const auto kernel = inputs_align<T>(args, harmonics, CHUNK)   ? across_lanes<T, CHUNK>
                        : inputs_align<T>(args, harmonics, SMALL) ? across_lanes<T, SMALL>
                                                                  : across_lanes<T, 1>;
    return kp_launch(kernel, kp_ceil_div(args->n << lane_bits, block), block, 0, context, *args,
                     lane_bits);
}

template <typename T>
kp_status launch_soa(const kp_sh_backward_stored_args *args, int block, const kp_context *context)
{
    constexpr int GROUP = SH_PACK<T, 4>;
    const bool grouped = inputs_align<T>(args, args->n, GROUP) && kp_is_aligned(args->grad_dirs);
    return kp_launch(grouped ? within_lanes<T, GROUP> : within_lanes<T, 1>,
                     kp_ceil_div(args->n, block * (grouped ? GROUP : 1)), block, 0, context, *args);
}

kp_status launch(const kp_sh_backward_stored_args *args, const kp_context *context)
{
    const int block = context->knobs[BLOCK_KNOB];
    return sh_with_type(args->dtype, [&](auto element) {
        using T = decltype(element);
        return args->layout == KP_SH_AOS ? launch_aos<T>(args, block, context)
                                         : launch_soa<T>(args, block, context);
    });
}

} // namespace

KP_VARIANT(sh_backward_stored, .name = "warp", .summary = "16-byte loads, shuffles, one store",
           .improves_on = "naive", .tile = MAX_BLOCK, .deterministic = true, .knobs = knobs,
           .launch = launch);
