/* How the four kernels share out tasks, shared memory and workspace: a block takes a task. */
#ifndef VARIANTS_GRID_NAIVE_BLOCKS_H
#define VARIANTS_GRID_NAIVE_BLOCKS_H

#include "variants/grid/common/virial.h"
#include "variants/grid/naive/triple_product.h"

namespace
{

constexpr int BATCH = 10; /* sums that a thread keeps in one pass over the points */
constexpr int64_t MAX_CAB_BYTES = int64_t{1} << 30;

/* Each block has a raised pair matrix in the workspace. Past a limit, blocks take several tasks. */
__host__ __device__ int64_t cab_size(const kp_grid_args &args)
{
    return kp_grid_triples(args.totals.la_max + raised_by(args)) *
           kp_grid_triples(args.totals.lb_max + raised_by(args));
}

inline int64_t block_count(const kp_grid_args *args)
{
    return min(args->n, MAX_CAB_BYTES / (cab_size(*args) * int64_t{sizeof(double)}));
}

inline size_t shared_bytes(const kp_grid_args *args)
{
    return sizeof(double) * (alpha_size(*args) + kp_grid_triples(args->totals.degree));
}

/* Calls visit(task, its expansion, cab, room for its polynomial) for this block's tasks. */
template <typename Visit>
__device__ void each_task(const kp_grid_args &args, double *workspace, Visit visit)
{
    KP_SHARED_DYNAMIC(shared, double);
    for (int64_t t = blockIdx.x; t < args.n; t += gridDim.x)
        visit(t, expand(args, t, shared), workspace + blockIdx.x * cab_size(args),
              shared + alpha_size(args));
}

inline const char *refuses(const kp_grid_args *args, const kp_context *context)
{
    if (args->totals.degree > MAX_DEGREE)
        return "the source's tables end at degree 18, derivatives included";
    const size_t needed = shared_bytes(args) + sizeof(double[BATCH][THREADS + 1]);
    return needed > static_cast<size_t>(context->device->shared_bytes)
               ? "these momenta need more shared memory than this GPU has"
               : nullptr;
}

inline size_t workspace(const kp_grid_args *args, const kp_context *)
{
    return sizeof(double) *
           (block_count(args) * cab_size(*args) + (args->with_forces ? args->n * VIRIAL_SIZE : 0));
}

template <void (*Kernel)(kp_grid_args, double *)>
kp_status launch(const kp_grid_args *args, const kp_context *context)
{
    return kp_launch(Kernel, block_count(args), {SIDE, SIDE, SIDE}, shared_bytes(args), context,
                     *args, static_cast<double *>(context->workspace));
}

} // namespace

#endif
