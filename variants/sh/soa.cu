/* sh/soa: a thread takes four neighbouring directions (two in f64), so that its stores are wide.
 * Idea:     harmonics are made order by order, so a direction needs only a few registers, and the
 *           degree can stay a run-time value. Directions are prefetched (common/prefetch.h).
 * Accepts:  layout=soa. Where n or a pointer leaves rows off the 32-byte sectors, a block shifts
 *           each row in shared memory, because a store to part of a sector is slow.
 * Rounding: polynomials in z are products over their roots, so nothing cancels near the poles.
 * Weakness: it writes K distant streams at once, which DRAM takes more slowly than one.
 */
#include "variants/sh/common/dispatch.h"
#include "variants/sh/common/factored.h"
#include "variants/sh/common/prefetch.h"

namespace
{

constexpr int MAX_BLOCK = 256;
enum { BLOCK_KNOB, WARPS_KNOB, L2_PARTS_KNOB };
const kp_knob knobs[] = {KP_KNOB("block", 128, MAX_BLOCK), KP_KNOB("warps", 12, 8, 16, 64),
                         KP_KNOB("l2_parts", 8, 4, 16), KP_END};

template <typename T>
constexpr int GROUP = SH_PACK<T, 4>;
template <typename T>
constexpr int SECTOR = 32 / sizeof(T);

/* Calls visit(l, m) for each harmonic, with the cursors at order |m|. */
template <int Cursors, typename R, typename Visit>
__device__ __forceinline__ void each_by_order(sh_cursor<R> *at, int degree, Visit visit)
{
#pragma unroll
    for (int m = 0; m < SH_BANDS; m++) {
        if (m >= degree)
            return;
#pragma unroll
        for (int i = 0; i < Cursors; i++)
            sh_advance(at[i], m);
#pragma unroll
        for (int l = 0; l < SH_BANDS; l++)
            if (l >= m && l < degree) {
                visit(l, m);
                if (m > 0)
                    visit(l, -m);
            }
    }
}

/* Rows that start on a sector. */

template <sh_part Part, typename T>
__device__ __forceinline__ void store_group(T *rows, int64_t n, int l, int m,
                                            const sh_cursor<kp_compute<T>> *at)
{
    kp_compute<T> run[GROUP<T>];
#pragma unroll
    for (int i = 0; i < GROUP<T>; i++)
        run[i] = sh_factored<Part>(at[i], l, m);
    sh_store_run<GROUP<T>, GROUP<T>, KP_STREAMED>(rows + sh_index(l, m) * n, run);
}

template <typename T, bool Jacobian>
__global__ void __launch_bounds__(MAX_BLOCK) aligned(const kp_sh_forward_args args, unsigned batch)
{
    using R = kp_compute<T>;
    const R *const dirs = static_cast<const R *>(args.dirs);
    const int64_t first = kp_thread_index() * GROUP<T>;
    if (args.degree > 1)
        sh_prefetch<GROUP<T>>(dirs, args.n, first - threadIdx.x % SH_LANES * GROUP<T>, batch);
    if (first >= args.n)
        return;
    R components[3 * GROUP<T>];
    sh_load_run<3 * GROUP<T>, SH_CHUNK<R>>(dirs + 3 * first, components);
    sh_cursor<R> at[GROUP<T>];
#pragma unroll
    for (int i = 0; i < GROUP<T>; i++)
        at[i] = sh_start(components + 3 * i, sh_sign(args.phase));

    each_by_order<GROUP<T>>(at, args.degree, [&](int l, int m) {
        store_group<SH_VALUE>(static_cast<T *>(args.values) + first, args.n, l, m, at);
        if constexpr (Jacobian) {
            T *const slopes = static_cast<T *>(args.jacobian) + first;
            const int64_t plane = args.degree * args.degree * args.n;
            store_group<SH_BY_X>(slopes, args.n, l, m, at);
            store_group<SH_BY_Y>(slopes + plane, args.n, l, m, at);
            store_group<SH_BY_Z>(slopes + 2 * plane, args.n, l, m, at);
        }
    });
}

/* Rows that start anywhere. A thread takes one direction, and neighbouring blocks overlap by a
 * sector, so that each has whole sectors of every row to store. */

template <typename T>
__host__ __device__ constexpr int block_span(int block)
{
    return block - SECTOR<T>;
}

template <typename T>
__host__ __device__ constexpr int shared_stride(int block)
{
    return block + SECTOR<T>;
}

/* How many elements into a sector row k of a [K, n] tensor starts. */
template <typename T>
__device__ __forceinline__ unsigned row_shift(const T *rows, int64_t n, int k)
{
    const auto start = static_cast<unsigned>(reinterpret_cast<uintptr_t>(rows) / sizeof(T));
    return (start + k * static_cast<unsigned>(n)) % SECTOR<T>;
}

/* A warp a row. Only at a row's two ends is a chunk cut short. */
template <typename T>
__device__ __forceinline__ void store_shifted(const T *shared, T *rows, int64_t n, int harmonics)
{
    constexpr int CHUNK = SH_CHUNK<T>;
    const int span = block_span<T>(blockDim.x);
    for (int k = threadIdx.x / SH_LANES; k < harmonics; k += blockDim.x / SH_LANES) {
        const T *const from = shared + k * shared_stride<T>(blockDim.x) + SECTOR<T>;
        const int64_t first = int64_t{span} * blockIdx.x - row_shift(rows, n, k);
#pragma unroll 1
        for (int i = threadIdx.x % SH_LANES * CHUNK; i < span; i += SH_LANES * CHUNK) {
            const int64_t column = first + i;
            if (column >= 0 && column + CHUNK <= n) {
                kp_store<KP_STREAMED>(rows + k * n + column, kp_load<CHUNK>(from + i));
                continue;
            }
#pragma unroll 1
            for (int j = 0; j < CHUNK; j++)
                if (column + j >= 0 && column + j < n)
                    rows[k * n + column + j] = from[i + j];
        }
    }
}

template <sh_part Part, typename T>
__device__ __forceinline__ void shift_part(T *shared, T *rows, const kp_sh_forward_args &args,
                                           sh_cursor<kp_compute<T>> at)
{
    each_by_order<1>(&at, args.degree, [&](int l, int m) {
        const int k = sh_index(l, m);
        shared[k * shared_stride<T>(blockDim.x) + row_shift(rows, args.n, k) + threadIdx.x] =
            kp_narrow<T>(sh_factored<Part>(at, l, m));
    });
    __syncthreads();
    store_shifted(shared, rows, args.n, args.degree * args.degree);
    __syncthreads();
}

template <typename T, bool Jacobian>
__global__ void __launch_bounds__(MAX_BLOCK) shifted(const kp_sh_forward_args args, unsigned batch)
{
    KP_SHARED_DYNAMIC(shared, T);
    const auto *const dirs = static_cast<const kp_compute<T> *>(args.dirs);
    const int64_t index = int64_t{block_span<T>(blockDim.x)} * blockIdx.x + threadIdx.x;
    if (args.degree > 1)
        sh_prefetch<1>(dirs, args.n, index - threadIdx.x % SH_LANES, batch);
    const int64_t direction = min(max(index - SECTOR<T>, int64_t{0}), args.n - 1);
    const auto start = sh_start(dirs + 3 * direction, sh_sign(args.phase));

    shift_part<SH_VALUE>(shared, static_cast<T *>(args.values), args, start);
    if constexpr (Jacobian) {
        T *const slopes = static_cast<T *>(args.jacobian);
        const int64_t plane = args.degree * args.degree * args.n;
        shift_part<SH_BY_X>(shared, slopes, args, start);
        shift_part<SH_BY_Y>(shared, slopes + plane, args, start);
        shift_part<SH_BY_Z>(shared, slopes + 2 * plane, args, start);
    }
}

template <typename T, bool Jacobian>
kp_status launch_shifted(const kp_sh_forward_args *args, unsigned batch, const kp_context *context)
{
    const size_t column_bytes = args->degree * args->degree * sizeof(T);
    const int block = sh_fit_block(MAX_BLOCK, (SH_LANES + SECTOR<T>)*column_bytes, context->device);
    return kp_launch(shifted<T, Jacobian>,
                     kp_ceil_div(args->n + SECTOR<T> - 1, block_span<T>(block)), block,
                     shared_stride<T>(block) * column_bytes, context, *args, batch);
}

template <typename T, bool Jacobian>
kp_status launch_rows(const kp_sh_forward_args *args, const kp_context *context)
{
    const kp_device *device = context->device;
    const unsigned batch = sh_prefetch_batch<kp_compute<T>>(context->knobs[L2_PARTS_KNOB], device);
    if (!kp_is_aligned(args->dirs) || !sh_rows_align<T>(args->values, args->n, SECTOR<T>) ||
        (Jacobian && !sh_rows_align<T>(args->jacobian, args->n, SECTOR<T>)))
        return launch_shifted<T, Jacobian>(args, batch, context);
    const int block = context->knobs[BLOCK_KNOB];
    return kp_launch(
        aligned<T, Jacobian>, kp_ceil_div(args->n, block * GROUP<T>), block,
        sh_shared_to_limit_occupancy<T>(args, batch, context->knobs[WARPS_KNOB], block, device),
        context, *args, batch);
}

const char *refuses(const kp_sh_forward_args *args, const kp_context *)
{
    return args->layout == KP_SH_SOA ? nullptr : "it writes layout=soa only";
}

kp_status launch(const kp_sh_forward_args *args, const kp_context *context)
{
    if (args->n == 0)
        return KP_OK;
    return sh_with_type(args->dtype, [&](auto element) {
        using T = decltype(element);
        return args->with_jacobian ? launch_rows<T, true>(args, context)
                                   : launch_rows<T, false>(args, context);
    });
}

} // namespace

KP_VARIANT(sh_forward, .name = "soa", .summary = "several directions a thread, wide stores",
           .improves_on = "naive_soa", .tile = 512, .deterministic = true, .knobs = knobs,
           .refuses = refuses, .launch = launch);
