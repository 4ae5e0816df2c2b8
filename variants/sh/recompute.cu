/* sh/recompute: the backward pass from the directions alone, in the kernel's own precision.
 * Idea:     a thread loads all its weights, sums those of one order against their polynomials in z,
 *           and only then multiplies by that order's power of x + iy. Under layout=aos the weights
 *           come through a warp's own tile of shared memory, in 16-byte chunks.
 * Accepts:  everything. Misaligned rows are loaded an element a lane.
 * Rounding: polynomials in z are products over their roots, and sums have a fixed order.
 * Weakness: a direction's weights are all in registers at once, which limits occupancy at degree 8.
 */
#include "variants/sh/common/dispatch.h"
#include "variants/sh/common/factored.h"
#include "variants/sh/common/rows.h"

namespace
{

constexpr int MAX_BLOCK = 256;
enum { BLOCK_KNOB };
const kp_knob knobs[] = {KP_KNOB("block", 128, 64, MAX_BLOCK), KP_END};

/* Adds the terms of orders m and -m to the gradient. */
template <int Degree, typename R>
__device__ __forceinline__ void add_order(R *gradient, const sh_cursor<R> &at, const R *weights,
                                          int m)
{
    /* The factors of the power's real and imaginary parts, and their derivatives in z. */
    R re = 0, im = 0, re_by_z = 0, im_by_z = 0;
#pragma unroll
    for (int l = 1; l < Degree; l++) {
        if (l >= m) {
            const R polar = sh_polar(l, m, at.z);
            re = fma(weights[sh_index(l, m)], polar, re);
            im = fma(weights[sh_index(l, -m)], polar, im);
        }
        if (l > m) {
            const R slope = sh_polar_slope(l, m, at.z);
            re_by_z = fma(weights[sh_index(l, m)], slope, re_by_z);
            im_by_z = fma(weights[sh_index(l, -m)], slope, im_by_z);
        }
    }
    if (m > 0) {
        gradient[0] = fma(re, at.slope_re, gradient[0]);
        gradient[1] = fma(im, at.slope_re, gradient[1]);
    }
    if (m > 1) {
        gradient[0] = fma(im, at.slope_im, gradient[0]);
        gradient[1] = fma(re, -at.slope_im, gradient[1]);
    }
    if (m < Degree - 1) {
        gradient[2] = fma(re_by_z, at.re, gradient[2]);
        if (m > 0)
            gradient[2] = fma(im_by_z, at.im, gradient[2]);
    }
}

template <int Degree, typename R>
__device__ __forceinline__ void direction_gradient(R *gradient, sh_cursor<R> at, const R *weights)
{
    gradient[0] = gradient[1] = gradient[2] = 0;
#pragma unroll
    for (int m = 0; m < Degree; m++) {
        sh_advance(at, m);
        add_order<Degree>(gradient, at, weights, m);
    }
}

/* The weights' tile, where there is one, and then the gradients'. */
template <typename T, int Degree, kp_sh_layout Layout>
constexpr size_t WEIGHT_BYTES = Layout == KP_SH_AOS ? sh_tile<T, Degree * Degree>::BYTES : 0;
template <typename T, int Degree, kp_sh_layout Layout>
constexpr size_t WARP_BYTES = WEIGHT_BYTES<T, Degree, Layout> + sh_tile<kp_compute<T>, 3>::BYTES;

/* Asking for only two blocks a multiprocessor leaves registers to issue all the loads at once. */
template <typename T, int Degree, kp_sh_layout Layout>
__global__ void __launch_bounds__(MAX_BLOCK, 2) backward(const kp_sh_backward_args args)
{
    using R = kp_compute<T>;
    constexpr int K = Degree * Degree;
    KP_SHARED_DYNAMIC(shared, unsigned char);
    unsigned char *const own = shared + threadIdx.x / SH_LANES * WARP_BYTES<T, Degree, Layout>;
    const sh_warp_rows rows = sh_rows_of_warp(args.n);
    if (rows.count <= 0)
        return;
    R direction[3];
    sh_load_run<3, 1>(static_cast<const R *>(args.dirs) + 3 * rows.own, direction);

    const T *const grad = static_cast<const T *>(args.grad_values);
    R weights[K];
    if constexpr (Layout == KP_SH_AOS) {
        const sh_tile<T, K> tile = {reinterpret_cast<T *>(own)};
        tile.read(grad + rows.first * K, rows.count);
        const auto row = static_cast<unsigned>(rows.own - rows.first);
        sh_load_run<K, SH_PACK<T, K>>(tile.at(row * K), weights);
    } else {
#pragma unroll
        for (int k = 1; k < K; k++)
            sh_load_run<1, 1, KP_STREAMED>(grad + k * args.n + rows.own, weights + k);
    }

    R gradient[3];
    direction_gradient<Degree>(gradient, sh_start(direction, sh_sign(args.phase)), weights);
    const sh_tile<R, 3> out = {reinterpret_cast<R *>(own + WEIGHT_BYTES<T, Degree, Layout>)};
    sh_store_run<3, 1>(out.own_row(), gradient);
    out.write(static_cast<R *>(args.grad_dirs) + 3 * rows.first, rows.count);
}

template <typename T, int Degree, kp_sh_layout Layout>
kp_status launch_tiles(const kp_sh_backward_args *args, const kp_context *context)
{
    constexpr size_t BYTES = WARP_BYTES<T, Degree, Layout>;
    const int block = sh_fit_block(context->knobs[BLOCK_KNOB], BYTES, context->device);
    return kp_launch(backward<T, Degree, Layout>, kp_ceil_div(args->n, block), block,
                     block / SH_LANES * BYTES, context, *args);
}

kp_status launch(const kp_sh_backward_args *args, const kp_context *context)
{
    return sh_with_type_and_degree(args->dtype, args->degree, [&](auto element, auto degree) {
        using T = decltype(element);
        constexpr int DEGREE = decltype(degree)::value;
        return args->layout == KP_SH_AOS ? launch_tiles<T, DEGREE, KP_SH_AOS>(args, context)
                                         : launch_tiles<T, DEGREE, KP_SH_SOA>(args, context);
    });
}

} // namespace

KP_VARIANT(sh_backward, .name = "recompute", .summary = "sums by order, 16-byte loads",
           .improves_on = "naive", .tile = 128, .deterministic = true, .knobs = knobs,
           .launch = launch);
