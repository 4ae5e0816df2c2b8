/* sh/soa: a thread takes four neighbouring directions (two in f64), so that its stores are wide.
 * Idea:     harmonics are made order by order, so a direction needs only a few registers, and the
 *           degree can stay a run-time value. Directions arrive in bursts, as pacing.h explains.
 * Accepts:  layout=soa. Where n or a pointer leaves rows misaligned, a thread takes one direction.
 * Rounding: polynomials in z are products over their roots, so nothing cancels near the poles.
 * Weakness: it writes K distant streams at once, which DRAM likes less than one.
 */
#include "kernels/sh/dispatch.h"
#include "kernels/sh/factored.h"
#include "kernels/sh/pacing.h"

namespace
{

constexpr int MAX_BLOCK = 256;
enum { BLOCK_KNOB, WARPS_KNOB, L2_PARTS_KNOB };
const kp_knob knobs[] = {KP_KNOB("block", 128, MAX_BLOCK), KP_KNOB("warps", 8, 4, 16, 64),
                         KP_KNOB("l2_parts", 8, 4, 16), KP_END};

template <sh_part Part, int Group, typename T>
__device__ __forceinline__ void store_harmonic(T *rows, int64_t n, int l, int m,
                                               const sh_cursor<kp_compute<T>> *at)
{
    kp_compute<T> run[Group];
#pragma unroll
    for (int i = 0; i < Group; i++)
        run[i] = sh_factored<Part>(at[i], l, m);
    sh_store_run<Group, Group, KP_STREAMED>(rows + sh_index(l, m) * n, run);
}

template <int Group, bool Jacobian, typename T>
__device__ __forceinline__ void store_parts(T *values, T *jacobian, const kp_sh_forward_args &args,
                                            int l, int m, const sh_cursor<kp_compute<T>> *at)
{
    store_harmonic<SH_VALUE, Group>(values, args.n, l, m, at);
    if constexpr (Jacobian) {
        const int64_t plane = args.degree * args.degree * args.n;
        store_harmonic<SH_BY_X, Group>(jacobian, args.n, l, m, at);
        store_harmonic<SH_BY_Y, Group>(jacobian + plane, args.n, l, m, at);
        store_harmonic<SH_BY_Z, Group>(jacobian + 2 * plane, args.n, l, m, at);
    }
}

template <typename T, int Group, bool Jacobian>
__global__ void __launch_bounds__(MAX_BLOCK) forward(const kp_sh_forward_args args, unsigned burst)
{
    using R = kp_compute<T>;
    const R *const all_dirs = static_cast<const R *>(args.dirs);
    if (args.degree > 1)
        sh_fetch_ahead<Group>(all_dirs, args.n, burst);
    const int64_t first = kp_thread_index() * Group;
    if (first >= args.n)
        return;
    R dirs[3 * Group];
    sh_load_run<3 * Group, SH_PACK<R, Group>>(all_dirs + 3 * first, dirs);
    sh_cursor<R> at[Group];
#pragma unroll
    for (int i = 0; i < Group; i++)
        at[i] = sh_start(dirs + 3 * i, sh_sign(args.phase));

    T *const values = static_cast<T *>(args.values) + first;
    T *const jacobian = Jacobian ? static_cast<T *>(args.jacobian) + first : nullptr;
#pragma unroll
    for (int m = 0; m < SH_BANDS; m++) {
        if (m >= args.degree)
            return;
#pragma unroll
        for (int i = 0; i < Group; i++)
            sh_advance(at[i], m);
#pragma unroll
        for (int l = 0; l < SH_BANDS; l++)
            if (l >= m && l < args.degree) {
                store_parts<Group, Jacobian>(values, jacobian, args, l, m, at);
                if (m > 0)
                    store_parts<Group, Jacobian>(values, jacobian, args, l, -m, at);
            }
    }
}

template <typename T, bool Jacobian>
kp_status launch_groups(const kp_sh_forward_args *args, const kp_context *context)
{
    constexpr int GROUP = SH_PACK<T, 4>;
    const bool grouped = kp_is_aligned(args->dirs) &&
                         sh_rows_align<T>(args->values, args->n, GROUP) &&
                         (!Jacobian || sh_rows_align<T>(args->jacobian, args->n, GROUP));
    const int block = context->knobs[BLOCK_KNOB];
    /* Without groups, it takes more warps to keep as many directions in flight. */
    const int warps = context->knobs[WARPS_KNOB] * (grouped ? 1 : GROUP);
    const unsigned burst = sh_burst<kp_compute<T>>(context->knobs[L2_PARTS_KNOB], context->device);
    return kp_launch(grouped ? forward<T, GROUP, Jacobian> : forward<T, 1, Jacobian>,
                     kp_ceil_div(args->n, block * (grouped ? GROUP : 1)), block,
                     sh_ballast<T>(args, burst, warps, block, context->device), context, *args,
                     burst);
}

const char *refuses(const kp_sh_forward_args *args, const kp_context *)
{
    return args->layout == KP_SH_SOA ? nullptr : "it writes layout=soa only";
}

kp_status launch(const kp_sh_forward_args *args, const kp_context *context)
{
    return sh_with_type(args->dtype, [&](auto element) {
        using T = decltype(element);
        return args->with_jacobian ? launch_groups<T, true>(args, context)
                                   : launch_groups<T, false>(args, context);
    });
}

} // namespace

KP_VARIANT(sh_forward, .name = "soa", .summary = "several directions a thread, wide stores",
           .improves_on = "naive_soa", .tile = 512, .deterministic = true, .knobs = knobs,
           .refuses = refuses, .launch = launch);
