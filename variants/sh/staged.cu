/* sh/staged: rows are staged in shared memory, so that stores are coalesced.
 * Idea:     a lane puts its direction's row in the warp's own tile, and the warp stores the tile as
 *           one run of 16-byte chunks. No warp waits for another. Directions are prefetched
 *           (common/prefetch.h).
 * Accepts:  layout=aos. The last tile, and tensors not aligned to 16 bytes, are stored an element a
 *           lane.
 * Rounding: polynomials in z are products over their roots, so nothing cancels near the poles.
 * Weakness: a tile of the Jacobian at degree 8 takes 24 KiB in f32, which leaves room for
 *           few warps.
 */
#include "variants/sh/common/dispatch.h"
#include "variants/sh/common/factored.h"
#include "variants/sh/common/prefetch.h"

namespace
{

constexpr int MAX_BLOCK = 256;
enum { BLOCK_KNOB, WARPS_KNOB, L2_PARTS_KNOB };
const kp_knob knobs[] = {KP_KNOB("block", 128, MAX_BLOCK), KP_KNOB("warps", 16, 8, 32, 64),
                         KP_KNOB("l2_parts", 8, 4, 16), KP_END};

/* One tile serves the values and then the Jacobian. */
template <typename T, int Degree, bool Jacobian>
constexpr size_t WARP_BYTES = sh_tile<T, (Jacobian ? 3 : 1) * Degree * Degree>::BYTES;

template <sh_part Part, int Degree, typename T>
__device__ __forceinline__ void fill_row(T *row, sh_cursor<kp_compute<T>> at)
{
    constexpr int K = Degree * Degree;
    kp_compute<T> harmonics[K];
#pragma unroll
    for (int m = 0; m < Degree; m++) {
        sh_advance(at, m);
#pragma unroll
        for (int l = 0; l < Degree; l++)
            if (l >= m) {
                harmonics[sh_index(l, -m)] = sh_factored<Part>(at, l, -m);
                harmonics[sh_index(l, m)] = sh_factored<Part>(at, l, m);
            }
    }
    sh_store_run<K, SH_PACK<T, K>>(row, harmonics);
}

template <typename T, int Degree, bool Jacobian>
__global__ void __launch_bounds__(MAX_BLOCK) forward(const kp_sh_forward_args args, unsigned batch)
{
    constexpr int K = Degree * Degree;
    KP_SHARED_DYNAMIC(shared, T);
    T *const own = shared + threadIdx.x / SH_LANES * (WARP_BYTES<T, Degree, Jacobian> / sizeof(T));
    const sh_warp_rows rows = sh_rows_of_warp(args.n);
    if (rows.count <= 0)
        return;
    const auto *const dirs = static_cast<const kp_compute<T> *>(args.dirs);
    if constexpr (Degree > 1)
        sh_prefetch<1>(dirs, args.n, rows.first, batch);
    const auto start = sh_start(dirs + 3 * rows.own, sh_sign(args.phase));

    const sh_tile<T, K> values = {own};
    fill_row<SH_VALUE, Degree>(values.own_row(), start);
    values.write(static_cast<T *>(args.values) + rows.first * K, rows.count);
    if constexpr (Jacobian) {
        const sh_tile<T, 3 *K> slopes = {own};
        fill_row<SH_BY_X, Degree>(slopes.own_row(), start);
        fill_row<SH_BY_Y, Degree>(slopes.own_row() + K, start);
        fill_row<SH_BY_Z, Degree>(slopes.own_row() + 2 * K, start);
        slopes.write(static_cast<T *>(args.jacobian) + rows.first * 3 * K, rows.count);
    }
}

const char *refuses(const kp_sh_forward_args *args, const kp_context *)
{
    return args->layout == KP_SH_AOS ? nullptr : "it writes layout=aos only";
}

template <typename T, int Degree, bool Jacobian>
kp_status launch_tiles(const kp_sh_forward_args *args, const kp_context *context)
{
    constexpr size_t BYTES = WARP_BYTES<T, Degree, Jacobian>;
    const kp_device *device = context->device;
    const int block = sh_fit_block(context->knobs[BLOCK_KNOB], BYTES, device);
    const unsigned batch = sh_prefetch_batch<kp_compute<T>>(context->knobs[L2_PARTS_KNOB], device);
    const size_t reserved =
        sh_shared_to_limit_occupancy<T>(args, batch, context->knobs[WARPS_KNOB], block, device);
    return kp_launch(forward<T, Degree, Jacobian>, kp_ceil_div(args->n, block), block,
                     max(block / SH_LANES * BYTES, reserved), context, *args, batch);
}

kp_status launch(const kp_sh_forward_args *args, const kp_context *context)
{
    return sh_with_type_and_degree(args->dtype, args->degree, [&](auto element, auto degree) {
        using T = decltype(element);
        constexpr int DEGREE = decltype(degree)::value;
        return args->with_jacobian ? launch_tiles<T, DEGREE, true>(args, context)
                                   : launch_tiles<T, DEGREE, false>(args, context);
    });
}

} // namespace

KP_VARIANT(sh_forward, .name = "staged", .summary = "rows through shared memory, 16-byte stores",
           .improves_on = "naive", .tile = 128, .deterministic = true, .knobs = knobs,
           .refuses = refuses, .launch = launch);
