/* collocate/sorted: a warp sums a run of nearby tasks in a tile of the grid, in registers.
 * Idea:     `columns` makes an atomic add for each point of each task. Here the tasks are sorted in
 *           space and cut into runs. A warp keeps 8 x 8 x 16 points in registers, adds every task
 *           of a run that meets them, and only then adds to the grid. Tiles lie on the unwrapped
 *           lattice, so periodic images need no thought until that last step.
 * Accepts:  func=100 and momenta up to 2, on whole grids of orthorhombic or moderately skew cells.
 *           Tasks that reach past 29 steps, are very sharp or have a mask take a slower path.
 * Rounding: adds in any order.
 * Workspace: 2.2 kB a task, as much as the pair blocks (twice on a skew cell), and 9 MiB.
 * Weakness: under half of the points that a warp evaluates lie in the sphere, and fewer for a small
 *           one. Few or scattered tasks share no tiles.
 */
#include "kernproof/device/predicated.h"
#include "variants/grid/common/spread.h"
#include "variants/grid/sorted/tile.h"

namespace
{

/* A slab is the planes that are evaluated or skipped together. */
constexpr int THIN_SLAB = 4;
template <bool Skew, int Degree>
constexpr int SLAB_OF = Skew || Degree > 1 ? THIN_SLAB : 2 * THIN_SLAB;
constexpr int RESIDENT_WARPS = 16;

const kp_knob knobs[] = {KP_KNOB("shares", 64, 128), KP_END};

struct warp_memory {
    staged_task staged[2][STAGED];
    visit visits[32];
    uint8_t hits[LONGEST_RUN];
};

struct tile_sums {
    double at[COLUMNS][HEIGHT];
};

/* A lane's two columns under one task. */
struct column_pair {
    unsigned mask;
    unsigned planes; /* the warp evaluates the slabs that have one of these bits */
    double x, y[COLUMNS], middle_z;
    double weight[COLUMNS]; /* on a skew cell, in the first plane that is evaluated */
    double ratio[COLUMNS];
};

/* Of the lane's first column, in the tile. */
__device__ __forceinline__ int lane_row()
{
    return static_cast<int>(threadIdx.x / SIDE * COLUMNS);
}

/* What a lane keeps for all its tiles. */
struct lane_constants {
    double x = kp_lane() % SIDE, y = lane_row();
    warp_exp gaussian;
};

__device__ __forceinline__ void enter_ball(column_pair &pair, const lattice &cell,
                                           const visit &task, const warp_exp &gaussian)
{
    const double fraction = MIDDLE - pair.middle_z; /* so that offsets count the tile's planes */
    const skew_column columns[COLUMNS] = {{cell, task.skew.radius2, fraction, pair.x, pair.y[0]},
                                          {cell, task.skew.radius2, fraction, pair.x, pair.y[1]}};
    const unsigned bits[COLUMNS] = {plane_bits(columns[0].low, columns[0].high + 1),
                                    plane_bits(columns[1].low, columns[1].high + 1)};
    pair.mask = bits[0] | bits[1] << HEIGHT;
    /* The recurrence cannot skip a slab between two others. */
    const int end = kp_warp_max(32 - __clz(bits[0] | bits[1]));
    const int first = kp_warp_min(__ffs(bits[0] | bits[1] | 1U << HEIGHT)) - 1;
    pair.planes = end ? plane_bits(first, end) : 0;
    const int start = first / THIN_SLAB * THIN_SLAB;
    const double z = pair.middle_z + (start - MIDDLE);
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        pair.ratio[c] = pair.weight[c];
        pair.weight[c] = gaussian(task.skew.rate, columns[c].exponent_at(cell, z));
    }
}

template <bool Skew>
__device__ __forceinline__ column_pair columns_of(const lattice &cell, const visit &task,
                                                  const staged_task &tables,
                                                  const lane_constants &lane)
{
    column_pair pair;
    pair.x = task.at[0] + lane.x * cell.unit[0];
    pair.y[0] = task.at[1] + lane.y * cell.unit[1];
    pair.y[1] = pair.y[0] + cell.unit[1];
    pair.middle_z = task.at[2];
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
        pair.weight[c] = tables.factors[kp_lane() % SIDE] * tables.factors[SIDE + lane_row() + c];
    if constexpr (Skew) {
        enter_ball(pair, cell, task, lane.gaussian);
    } else {
        pair.mask = tables.masks[kp_lane()];
        pair.planes = task.planes;
    }
    return pair;
}

/* Each column's polynomial in z, by Horner's rule along x and then y. */
template <int Degree>
__device__ __forceinline__ void contract_xy(const double *polynomial, const column_pair &pair,
                                            double (&by_z)[COLUMNS][Degree + 1])
{
#pragma unroll
    for (int z = 0; z <= Degree; z++)
#pragma unroll
        for (int y = Degree; y >= 0; y--) {
            if (y + z > Degree)
                continue;
            double sum = polynomial[kp_grid_position(Degree - y - z, y, z)];
#pragma unroll
            for (int x = Degree - 1; x >= 0; x--)
                if (x + y + z < Degree)
                    sum = sum * pair.x + polynomial[kp_grid_position(x, y, z)];
#pragma unroll
            for (int c = 0; c < COLUMNS; c++)
                by_z[c][z] = y + z == Degree ? sum : by_z[c][z] * pair.y[c] + sum;
        }
}

template <int Degree>
__device__ __forceinline__ double horner(const double (&coefficients)[Degree + 1], double z)
{
    double sum = coefficients[Degree];
#pragma unroll
    for (int k = Degree - 1; k >= 0; k--)
        sum = fma(sum, z, coefficients[k]);
    return sum;
}

template <bool Skew, int Degree>
__device__ __forceinline__ void add_slab(tile_sums &sums, int slab,
                                         const double (&by_z)[COLUMNS][Degree + 1],
                                         const double *factors, column_pair &pair, double unit)
{
    constexpr int SLAB = SLAB_OF<Skew, Degree>;
    double values[COLUMNS][SLAB], weights[COLUMNS][SLAB];
#pragma unroll
    for (int i = 0; i < SLAB; i++)
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            const int steps = slab + i - MIDDLE;
            values[c][i] = horner<Degree>(
                by_z[c],
                Degree == 1 ? steps : fma(static_cast<double>(steps), unit, pair.middle_z));
            weights[c][i] = factors[slab + i];
            if constexpr (Skew) {
                weights[c][i] *= pair.weight[c];
                pair.weight[c] *= pair.ratio[c];
            }
        }
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
#pragma unroll
        for (int i = 0; i < SLAB; i++)
            kp_fma_if(pair.mask & 1U << (c * HEIGHT + slab + i), values[c][i], weights[c][i],
                      sums.at[c][slab + i]);
    __syncwarp(); /* or the last predicate merges with the slab's branch, and stays a branch */
}

template <bool Skew, int Degree>
__device__ __forceinline__ void add_task(tile_sums &sums, const visit &task,
                                         const staged_task &tables, column_pair pair,
                                         const lane_constants &lane, double unit)
{
    double by_z[COLUMNS][Degree + 1];
    if constexpr (Degree == 0) {
        by_z[0][0] = by_z[1][0] = task.value;
    } else if constexpr (Degree == 1) { /* z counts steps from the middle plane */
        by_z[0][0] = task.value + task.slopes[0] * lane.x + task.slopes[1] * lane.y;
        by_z[1][0] = by_z[0][0] + task.slopes[1];
        by_z[0][1] = by_z[1][1] = task.slopes[2];
    } else {
        contract_xy<Degree>(tables.polynomial, pair, by_z);
    }
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
#pragma unroll
        for (int k = 0; !Skew && k <= Degree; k++)
            by_z[c][k] *= pair.weight[c];
    }
    constexpr int SLAB = SLAB_OF<Skew, Degree>;
#pragma unroll
    for (int slab = 0; slab < HEIGHT; slab += SLAB)
        if (pair.planes & ((1U << SLAB) - 1) << slab)
            add_slab<Skew, Degree>(sums, slab, by_z, tables.factors + 2 * SIDE, pair, unit);
}

/* Each group of STAGED visits is copied in while the one before is added. All 32 are planned, so a
 * group needs no bound. */
template <bool Skew>
__device__ __forceinline__ void add_visits(tile_sums &sums, const tile &own, warp_memory &memory,
                                           unsigned count, const lane_constants &lane)
{
    const unsigned group = threadIdx.x / SIDE;
    __syncwarp();
    stage<Skew>(memory.visits[group], memory.staged[0][group]);
    kp_commit_copies();
    unsigned i = 0;
#pragma unroll 1
    for (unsigned buffer = 0; i < count; buffer ^= 1) {
        __syncwarp();
        if (i + STAGED < count)
            stage<Skew>(memory.visits[i + STAGED + group], memory.staged[buffer ^ 1][group]);
        kp_commit_copies();
        kp_wait_for_copies<1>();
        __syncwarp();
        const unsigned end = min(i + STAGED, count);
        const staged_task *tables = memory.staged[buffer];
#pragma unroll 1
        do {
            const visit &task = memory.visits[i];
            const column_pair pair = columns_of<Skew>(own.g.cell, task, *tables, lane);
            with_degree(task.degree, [&](auto degree) {
                add_task<Skew, decltype(degree)::value>(sums, task, *tables, pair, lane,
                                                        Skew ? 1 : own.g.cell.unit[2]);
            });
            tables++;
        } while (++i < end);
    }
}

/* A lane tests several sums at once, as each test is a branch. */
__device__ __forceinline__ void flush(const tile_sums &sums, const tile &own, double *grid)
{
    constexpr int PLANES = 2;
    const lattice &cell = own.g.cell;
    const int x = wrapped(own.g, 0, own.origin[0] + kp_lane() % SIDE);
    const int y = wrapped(own.g, 1, own.origin[1] + lane_row());
    const int columns[COLUMNS] = {x + y * cell.stride[1],
                                  x + (y + 1 < cell.period[1] ? y + 1 : 0) * cell.stride[1]};
    const unsigned size = cell.period[2] * cell.stride[2];
    unsigned place = wrapped(own.g, 2, own.origin[2]) * cell.stride[2];
#pragma unroll
    for (int first = 0; first < HEIGHT; first += PLANES) {
        unsigned places[PLANES];
        bool any = false;
#pragma unroll
        for (int i = 0; i < PLANES; i++) {
            any |= (sums.at[0][first + i] != 0) | (sums.at[1][first + i] != 0);
            places[i] = place;
            place += cell.stride[2];
            place = min(place, place - size);
        }
        if (any)
#pragma unroll
            for (int i = 0; i < PLANES * COLUMNS; i++)
                atomicAdd(&grid[columns[i % COLUMNS] + places[i / COLUMNS]],
                          sums.at[i % COLUMNS][first + i / COLUMNS]);
    }
}

template <bool Skew>
__device__ __forceinline__ void sum_tile(const tile &own, int count, const lane_constants &lane,
                                         double *grid)
{
    KP_SHARED(memory, warp_memory);
    __syncwarp();
    const int hits = list_hits<Skew>(own, count, memory.hits);
    if (hits == 0)
        return;
    tile_sums sums = {};
#pragma unroll 1
    for (int first = 0; first < hits; first += 32) {
        __syncwarp();
        plan_visit<Skew>(own, memory.hits[min(first + kp_lane(), hits - 1)],
                         memory.visits[kp_lane()]);
        add_visits<Skew>(sums, own, memory, min(32, hits - first), lane);
    }
    flush(sums, own, grid);
}

struct collocate_batch : sorted_batch {
    mask_table *rule;
    ball *balls; /* of the sorted tasks, side by side for coalesced loads */
    task_record *records;
    covered_run *runs;
    run_plan plan;
    unsigned shares; /* of a run, which take its tiles round-robin */
};

template <bool Skew>
__device__ __forceinline__ void sum_share(const geometry &g, const collocate_batch &s,
                                          unsigned share, const lane_constants &lane, double *grid)
{
    const covered_run &run = s.runs[share / s.shares];
#pragma unroll 1
    for (unsigned number = share % s.shares; number < run.tiles[0] * run.tiles[1] * run.tiles[2];
         number += s.shares) {
        tile own = {g, *s.rule, s.balls + run.first, s.sorted + run.first, s.records + run.first};
        unsigned rest = number;
#pragma unroll
        for (int e = 0; e < 3; e++) {
            own.origin[e] = uniform(
                run.low[e] + static_cast<int>(e < 2 ? rest % run.tiles[e] : rest) * tile_size(e));
            rest /= run.tiles[e];
        }
        sum_tile<Skew>(own, uniform(run.count), lane, grid);
    }
}

__device__ unsigned next_share(sort_counters *counters)
{
    const unsigned share = kp_lane() == 0 ? atomicAdd(&counters->next, 1U) : 0;
    return gridDim.x + kp_warp_max(static_cast<int>(share));
}

/* A block is one persistent warp. */
template <bool Skew>
__global__ void __launch_bounds__(32, RESIDENT_WARPS)
    sum_tiles(const __grid_constant__ geometry g, const __grid_constant__ collocate_batch s,
              double *grid)
{
    const lane_constants lane;
    follow_chain();
    for (unsigned share = blockIdx.x; share < s.plan.runs * s.shares;
         share = next_share(s.counters))
        sum_share<Skew>(g, s, share, lane, grid);
}

template <bool Skew>
__global__ void __launch_bounds__(32 * LEFTOVER_WARPS)
    spread_leftovers(const __grid_constant__ lattice cell, task_list list, double *grid)
{
    KP_SHARED(tables, axis_tables[LEFTOVER_WARPS]);
    each_leftover(list, [&](const placed_task &task) {
        spreader<LEFTOVERS> visitor(list, task, grid);
        walk<!Skew>(tables[threadIdx.x / 32], cell, whole_grid{}, task.box, visitor);
    });
}

constexpr int CLEARING_THREADS = 256, CLEARED_EACH = 8;

/* Unlike a memset, it runs beside the kernels before it in the chain. */
__global__ void clear_grid(double *grid, int64_t points)
{
    kp_chain_release();
    const int64_t first = int64_t{blockIdx.x} * CLEARING_THREADS * CLEARED_EACH + threadIdx.x;
#pragma unroll
    for (int i = 0; i < CLEARING_THREADS * CLEARED_EACH; i += CLEARING_THREADS)
        if (first + i < points)
            grid[first + i] = 0;
    if (first == 0)
        kp_chain_wait();
}

collocate_batch lay_out_collocate(const kp_grid_args *args, const kp_context *context,
                                  arena &memory)
{
    collocate_batch s = {lay_out_sorted(args, memory)};
    s.plan = plan_runs(args->n, context->device->multiprocessors);
    s.shares = context->knobs[0];
    memory.take(s.rule, 1);
    memory.take(s.balls, args->n);
    memory.take(s.records, args->n);
    memory.take(s.runs, s.plan.runs);
    return s;
}

size_t workspace(const kp_grid_args *args, const kp_context *context)
{
    arena memory = {nullptr};
    lay_out_collocate(args, context, memory);
    return memory.bytes;
}

template <bool Skew>
kp_status sum_tasks(const kp_grid_args *args, const geometry &g, const collocate_batch &s,
                    const kp_context *context)
{
    constexpr int THREADS = 128;
    KP_TRY(kp_launch_chained(write_records<Skew>, kp_ceil_div(args->n * WRITING_LANES, THREADS),
                             THREADS, 0, context, g, s, args->n, s.records, s.balls));
    KP_TRY(kp_launch_chained(cover_runs, s.plan.runs, 32, 0, context, g, s.balls, &s.firsts[BINS],
                             s.plan, s.runs));
    const int64_t warps = min(int64_t{s.plan.runs} * s.shares,
                              int64_t{context->device->multiprocessors} * RESIDENT_WARPS);
    KP_TRY(kp_launch_chained(sum_tiles<Skew>, warps, 32, 0, context, g, s, args->grid));
    return launch_leftovers(spread_leftovers<Skew>, args, g, s, context);
}

kp_status collocate(const kp_grid_args *args, const kp_context *context)
{
    arena memory = {context->workspace};
    const collocate_batch s = lay_out_collocate(args, context, memory);
    const geometry g = geometry_of(args->frame);
    const int64_t points = kp_grid_size(&args->frame);
    if (args->n == 0)
        return kp_zero(args->grid, sizeof(double) * points, context);
    KP_TRY(start_sort(args, g, s, {0, false}, context));
    KP_TRY(kp_launch_chained(transform_unrolled<true>, kp_ceil_div(args->n, UNROLLED_THREADS),
                             UNROLLED_THREADS, 0, context, args->tasks, args->n, args->offsets,
                             args->offsets, args->pab, s.cartesian));
    KP_TRY(kp_launch_chained(clear_grid, kp_ceil_div(points, CLEARING_THREADS * CLEARED_EACH),
                             CLEARING_THREADS, 0, context, args->grid, points));
    KP_TRY(finish_sort(args, s, s.rule, context));
    if (needs_substitution(args))
        KP_TRY(substitute<false>(args, args->offsets, s.substitution, s.cartesian, s.on_grid,
                                 context));
    return args->frame.diagonal ? sum_tasks<false>(args, g, s, context)
                                : sum_tasks<true>(args, g, s, context);
}

} // namespace

KP_VARIANT(collocate, .name = "sorted",
           .summary = "tasks sorted in space, and summed in tiles in registers",
           .improves_on = "columns", .knobs = knobs, .refuses = refuses_sorted,
           .workspace = workspace, .launch = collocate);
