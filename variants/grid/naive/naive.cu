/* grid/naive: CP2K's GPU algorithm.
 * Idea:     a block of 64 threads takes a task. Its transforms sum the full triple product,
 *           and each grid point costs an exponential, the whole polynomial and, to collocate,
 *           an atomic add.
 * Accepts:  polynomials up to degree 18, derivatives included: the source's tables end there.
 * Rounding: collocate, and cab_to_cxyz under func 200, add in any order.
 * Weakness: nothing is shared between points, and the transforms grow as the ninth power of the
 *           momentum.
 */
#include "kernels/grid/box.h"
#include "variants/grid/common/virial.h"
#include "variants/grid/naive/triple_product.h"

namespace
{

constexpr int BATCH = 10;            /* moments that a thread sums in one pass over the points */
constexpr int SPELT_OUT = 9 * BATCH; /* monomials: all to degree 6 */
constexpr tables SPELLING = make_tables();
constexpr int64_t MAX_CAB_BYTES = int64_t{1} << 30;

/* Each block has a raised pair matrix in the workspace. Past a limit, blocks take several tasks. */
__host__ __device__ int64_t cab_size(const kp_grid_args &args)
{
    return kp_grid_triples(args.totals.la_max + raised_by(args)) *
           kp_grid_triples(args.totals.lb_max + raised_by(args));
}

int64_t block_count(const kp_grid_args *args)
{
    return min(args->n, MAX_CAB_BYTES / (cab_size(*args) * int64_t{sizeof(double)}));
}

size_t shared_bytes(const kp_grid_args *args)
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

/* Calls visit(local index, offset from the centre in steps, what is left of the squared radius) for
 * this thread's points along axis E. The orthorhombic rule bounds the loop; the ball is tested
 * later. */
template <int E, typename Visit>
__device__ void along_axis(const kp_grid_frame &frame, const kp_grid_box &box, int thread,
                           double left, Visit visit)
{
    const kp_grid_span &span = box.along[E];
    const int margin = box.stepped ? -span.first - kp_grid_reach(&frame, E, left) : 0;
    int stored = span.stored + margin + thread;
    for (int i = margin + thread; i < span.count - margin; i += SIDE, stored += SIDE) {
        while (stored >= frame.period[E])
            stored -= frame.period[E];
        const double length = kp_grid_fold(span.first + i) * frame.dh[E][E];
        if (stored >= span.low && stored <= span.high)
            visit(stored, span.first + i - span.fraction, left - length * length);
    }
}

/* Calls visit(index in the grid, r - P, its exponential) for this thread's points. */
template <typename Visit>
__device__ void each_point(const kp_grid_frame &frame, const kp_grid_box &box, Visit visit)
{
    along_axis<2>(frame, box, threadIdx.z, box.radius2, [&](int k, double z, double in_plane) {
        along_axis<1>(frame, box, threadIdx.y, in_plane, [&](int j, double y, double in_row) {
            along_axis<0>(frame, box, threadIdx.x, in_row, [&](int i, double x, double) {
                double d[3];
#pragma unroll
                for (int c = 0; c < 3; c++)
                    d[c] = z * frame.dh[2][c] + y * frame.dh[1][c] + x * frame.dh[0][c];
                const double distance2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
                if (box.stepped || distance2 <= box.radius2)
                    visit((k * frame.points[1] + j) * frame.points[0] + i, d,
                          exp(-box.exponent * distance2));
            });
        });
    });
}

template <int Power>
__device__ double raised(double x)
{
    if constexpr (Power == 0)
        return 1;
    else
        return raised<Power - 1>(x) * x;
}

/* Calls visit(position, monomial) for the positions from First on that are under End and `end`. Low
 * degrees are spelt out at compile time, and the others looked up. */
template <int First, int End, typename Visit>
__device__ void each_spelt_out(int end, const double d[3], Visit visit)
{
    if constexpr (First < End) {
        constexpr triple K = SPELLING.triples[First];
        if (First >= end)
            return;
        visit(First, raised<K.of[2]>(d[2]) * raised<K.of[1]>(d[1]) * raised<K.of[0]>(d[0]));
        each_spelt_out<First + 1, End>(end, d, visit);
    }
}

__device__ double monomial(const triple &k, const double d[3])
{
    double product = 1;
#pragma unroll
    for (int c = 0; c < 3; c++)
#pragma unroll 1
        for (int i = 0; i < k.of[c]; i++)
            product *= d[c];
    return product;
}

__device__ double polynomial_at(const double *cxyz, int end, const double d[3])
{
    double sum = 0;
    each_spelt_out<0, SPELT_OUT>(end, d, [&](int i, double term) { sum += cxyz[i] * term; });
    for (int i = SPELT_OUT; i < end; i++)
        sum += cxyz[i] * monomial(TABLES.triples[i], d);
    return sum;
}

/* Adds `weight` times the monomials from position `first` on, which is a multiple of BATCH. */
template <int First = 0>
__device__ void add_monomials(double (&sums)[BATCH], int first, int end, const double d[3],
                              double weight)
{
    if constexpr (First < SPELT_OUT) {
        if (first == First)
            each_spelt_out<First, First + BATCH>(
                end, d, [&](int i, double term) { sums[i - First] += weight * term; });
        else
            add_monomials<First + BATCH>(sums, first, end, d, weight);
    } else {
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (first + i < end)
                sums[i] += weight * monomial(TABLES.triples[first + i], d);
    }
}

/* Sums each thread's values over the block, into totals[0] to totals[count - 1]. */
__device__ void sum_over_block(const double (&values)[BATCH], int count, double *totals)
{
    KP_SHARED(parts, double[BATCH][THREADS + 1]);
#pragma unroll
    for (int i = 0; i < BATCH; i++)
        parts[i][thread_rank()] = values[i];
    __syncthreads();
    if (thread_rank() < count) {
        double sum = 0;
        for (int thread = 0; thread < THREADS; thread++)
            sum += parts[thread_rank()][thread];
        totals[thread_rank()] = sum;
    }
    __syncthreads();
}

__device__ void sum_moments(const kp_grid_args &args, int64_t t, int degree, double *cxyz)
{
    const kp_grid_box box = kp_grid_box_of(&args.frame, &args.tasks[t]);
    for (int first = 0; first < kp_grid_triples(degree); first += BATCH) {
        const int count = min(BATCH, kp_grid_triples(degree) - first);
        double sums[BATCH] = {};
        each_point(args.frame, box, [&](int index, const double d[3], double gaussian) {
            add_monomials(sums, first, first + count, d, args.grid[index] * gaussian);
        });
        sum_over_block(sums, count, cxyz + first);
    }
}

/* Adds one product's share. Moving a centre is moving r the other way, and r - A raises a power. */
__device__ void add_derivatives(const expansion &x, const double *cab, const triple &a,
                                const triple &b, double weight, double *forces, double *virial)
{
#pragma unroll 1
    for (int side = 0; side < 2; side++)
#pragma unroll 1
        for (int j = 0; j < 3; j++)
            each_slope(side ? b : a, j, x.pair.zeta[side], [&](const triple &slope, double factor) {
                const auto term = [&](const triple &own) {
                    return -weight * factor *
                           cab[(side ? own : b).position() * x.side(0) +
                               (side ? a : own).position()];
                };
                forces[3 * side + j] += term(slope);
                for (int i = 0; i < 3; i++)
                    virial[3 * i + j] += term(slope.moved(i, 1));
            });
}

__device__ void sum_derivatives(const kp_grid_args &args, int64_t t, const expansion &x,
                                const double *cab, double *virials)
{
    const double *pab = args.pab + args.offsets[t];
    double forces[BATCH] = {};
    double virial[BATCH] = {};
    each_pair(x.pair, [&](const triple &a, const triple &b, int position, bool active) {
        if (active)
            each_term(args.func, x.pair, a, b, [&](const triple &u, const triple &v, double by) {
                add_derivatives(x, cab, u, v, by * pab[position], forces, virial);
            });
    });
    sum_over_block(forces, 6, args.forces + 6 * t);
    sum_over_block(virial, VIRIAL_SIZE, virials + VIRIAL_SIZE * t);
}

__global__ void to_cxyz(const __grid_constant__ kp_grid_args args, double *workspace)
{
    each_task(args, workspace, [&](int64_t t, const expansion &x, double *cab, double *) {
        block_to_cab(args.func, x, args.cab + args.offsets[t], cab);
        cab_to_cxyz(x, cab, args.tasks[t].rscale, args.cxyz + args.cxyz_offsets[t]);
    });
}

__global__ void to_cab(const __grid_constant__ kp_grid_args args, double *workspace)
{
    each_task(args, workspace, [&](int64_t t, const expansion &x, double *cab, double *) {
        cxyz_to_cab(x, args.cxyz + args.cxyz_offsets[t], cab);
        cab_to_block(args.func, x, cab, args.cab + args.offsets[t]);
    });
}

__global__ void to_grid(const __grid_constant__ kp_grid_args args, double *workspace)
{
    each_task(args, workspace, [&](int64_t t, const expansion &x, double *cab, double *cxyz) {
        block_to_cab(args.func, x, args.pab + args.offsets[t], cab);
        cab_to_cxyz(x, cab, args.tasks[t].rscale, cxyz);
        each_point(args.frame, kp_grid_box_of(&args.frame, &args.tasks[t]),
                   [&](int index, const double d[3], double gaussian) {
                       atomicAdd(&args.grid[index],
                                 gaussian * polynomial_at(cxyz, kp_grid_triples(x.degree), d));
                   });
    });
}

/* The tasks' virials lie after the blocks' pair matrices. */
__global__ void from_grid(const __grid_constant__ kp_grid_args args, double *workspace)
{
    each_task(args, workspace, [&](int64_t t, const expansion &x, double *cab, double *cxyz) {
        sum_moments(args, t, x.degree, cxyz);
        cxyz_to_cab(x, cxyz, cab);
        cab_to_block(args.func, x, cab, args.hab + args.offsets[t]);
        if (args.with_forces)
            sum_derivatives(args, t, x, cab, workspace + gridDim.x * cab_size(args));
    });
}

const char *refuses(const kp_grid_args *args, const kp_context *context)
{
    if (args->totals.degree > MAX_DEGREE)
        return "the source's tables end at degree 18, derivatives included";
    const size_t needed = shared_bytes(args) + sizeof(double[BATCH][THREADS + 1]);
    return needed > static_cast<size_t>(context->device->shared_bytes)
               ? "these momenta need more shared memory than this GPU has"
               : nullptr;
}

size_t workspace(const kp_grid_args *args, const kp_context *)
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

kp_status collocate(const kp_grid_args *args, const kp_context *context)
{
    KP_TRY(kp_zero(args->grid, sizeof(double) * kp_grid_size(&args->frame), context));
    return launch<to_grid>(args, context);
}

kp_status integrate(const kp_grid_args *args, const kp_context *context)
{
    KP_TRY(launch<from_grid>(args, context));
    const auto *cabs = static_cast<const double *>(context->workspace);
    return args->with_forces
               ? sum_virials(args, cabs + block_count(args) * cab_size(*args), context)
               : KP_OK;
}

} // namespace

KP_VARIANT(cab_to_cxyz, .name = "naive", .summary = "CP2K: a block a task, the full triple product",
           .refuses = refuses, .workspace = workspace, .launch = launch<to_cxyz>);
KP_VARIANT(cxyz_to_cab, .name = "naive", .summary = "CP2K: a block a task, the full triple product",
           .deterministic = true, .refuses = refuses, .workspace = workspace,
           .launch = launch<to_cab>);
KP_VARIANT(collocate, .name = "naive",
           .summary = "CP2K: a block a task, an exponential and an atomic add a point",
           .refuses = refuses, .workspace = workspace, .launch = collocate);
KP_VARIANT(integrate, .name = "naive",
           .summary = "CP2K: a block a task, an exponential a point for every ten moments",
           .deterministic = true, .refuses = refuses, .workspace = workspace, .launch = integrate);
