/* sh/soa: a thread takes several neighbouring directions, and stores 16 bytes of each harmonic.
 * Idea:     harmonics are made order by order, so a direction needs only a few registers, and the
 *           degree can stay a run-time value.
 * Accepts:  layout=soa. Where n or a pointer leaves rows misaligned, a thread takes one direction.
 * Rounding: polynomials in z are products over their roots, so nothing cancels near the poles.
 * Weakness: it writes K distant streams at once, which DRAM likes less than one.
 */
#include "kernels/sh/dispatch.h"
#include "kernels/sh/factored.h"
#include "kernels/sh/rows.h"

namespace
{

constexpr int MAX_BLOCK = 512;
enum { BLOCK_KNOB };
const kp_knob knobs[] = {KP_KNOB("block", 128, 64, 256, MAX_BLOCK), KP_END};

template <sh_part Part, int Group, typename T>
__device__ __forceinline__ void store_harmonic(T *rows, int64_t n, int l, int m,
                                               const sh_cursor<kp_compute<T>> *at)
{
    kp_compute<T> run[Group];
#pragma unroll
    for (int i = 0; i < Group; i++)
        run[i] = sh_factored<Part>(at[i], l, m);
    sh_store_run<Group, Group>(rows + sh_index(l, m) * n, run);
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
__global__ void __launch_bounds__(MAX_BLOCK) forward(const kp_sh_forward_args args)
{
    using R = kp_compute<T>;
    const int64_t first = kp_thread_index() * Group;
    if (first >= args.n)
        return;
    R dirs[3 * Group];
    sh_load_run<3 * Group, SH_PACK<R, Group>>(static_cast<const R *>(args.dirs) + 3 * first, dirs);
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

template <typename T, int Group, bool Jacobian>
kp_status launch_groups(const kp_sh_forward_args *args, const kp_context *context)
{
    const bool grouped = kp_is_aligned(args->dirs) &&
                         sh_rows_align<T>(args->values, args->n, Group) &&
                         (!Jacobian || sh_rows_align<T>(args->jacobian, args->n, Group));
    const int block = context->knobs[BLOCK_KNOB];
    return kp_launch(grouped ? forward<T, Group, Jacobian> : forward<T, 1, Jacobian>,
                     kp_ceil_div(args->n, block * (grouped ? Group : 1)), block, 0, context, *args);
}

const char *refuses(const kp_sh_forward_args *args, const kp_context *)
{
    return args->layout == KP_SH_SOA ? nullptr : "it writes layout=soa only";
}

kp_status launch(const kp_sh_forward_args *args, const kp_context *context)
{
    return sh_with_type(args->dtype, [&](auto element) {
        using T = decltype(element);
        return args->with_jacobian ? launch_groups<T, 2, true>(args, context)
                                   : launch_groups<T, SH_CHUNK<T>, false>(args, context);
    });
}

} // namespace

KP_VARIANT(sh_forward, .name = "soa", .summary = "several directions a thread, 16-byte stores",
           .improves_on = "naive_soa", .tile = 512, .deterministic = true, .knobs = knobs,
           .refuses = refuses, .launch = launch);
