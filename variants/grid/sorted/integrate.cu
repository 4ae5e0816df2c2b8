/* integrate/sorted: a multiprocessor takes nearby tasks, a warp each, and reads the grid from L1.
 * Idea:     `columns` waits for L2, and spends several instructions on each point's place and
 *           weight. Here the tasks are sorted in space, so the potential stays in L1. Under the
 *           orthorhombic rule a lane keeps the weights of eight planes in registers while it steps
 *           along y, so a point costs a load and one multiply-add for each power of z.
 * Accepts:  func=100, momenta up to 2 and no forces, on whole grids of orthorhombic or moderately
 *           skew cells. Tasks that reach past 29 steps, are very sharp or have a mask take a slower
 *           path.
 * Rounding: a task sums in a fixed order, so reruns agree bit for bit.
 * Workspace: 264 bytes a task, as much as the pair blocks (twice on a skew cell), and a padded copy
 *           of the grid.
 * Weakness: each task reads its own points, even where many have the same; L1 is the limit.
 */
#include "kernproof/device/async_copy.h"
#include "kernproof/device/predicated.h"
#include "variants/grid/common/gather.h"
#include "variants/grid/sorted/padded.h"
#include "variants/grid/sorted/sort.h"
#include "variants/grid/sorted/warp_exp.h"

namespace
{

constexpr int WARPS = 16;
constexpr int SHORTEST_RUN = 4, LONGEST_RUN = 128;
constexpr int RUNS_LEFT = 4; /* a run is short enough to leave each block so many more */
constexpr int STRIP = 8;     /* offsets along x that a warp takes at once; or folded ones */
constexpr int SPAN = 64;     /* offsets along y or z that a task may need */

const kp_knob knobs[] = {KP_KNOB("small", 8, 11), KP_END};

/* A point's factor of the Gaussian along y, and what that axis adds to its place. */
struct alignas(16) row_entry {
    double weight;
    int place, spare;
};

struct alignas(16) warp_memory {
    sorted_task tasks[2]; /* the next is fetched while one is summed */
    row_entry rows[SPAN];
    double plane_weights[SPAN];
    int plane_places[SPAN];
};

/* What all the steps below need. */
struct task_view {
    const geometry &g;
    const sorted_task &task;
    warp_memory &tables;
    const padded_grid &grid;
    double *moments;
    const warp_exp &gaussian;

    __device__ double at(int e, double offset) const
    {
        return fma(offset, g.cell.unit[e], -task.fraction[e] * g.cell.unit[e]);
    }
    template <bool Skew>
    __device__ double weight(int e, int offset) const
    {
        return gaussian(warp_exp::rate_of(task.exponent), axis_exponent<Skew>(g, e, at(e, offset)));
    }
    __device__ int place(int e, int offset) const
    {
        return grid.place(e, wrapped(g, e, task.bounds.corner[e] + offset));
    }
};

/* Fills `count` entries along y and z, and up to 31 more. Entry i has the offset offset_of(axis,
 * i).
 */
template <bool Skew, typename Offset>
__device__ void fill_factors(const task_view &view, int count, Offset offset_of)
{
#pragma unroll 1
    for (int first = 0; first < count; first += 32) {
        const int i = first + kp_lane();
        view.tables.rows[i] = {view.weight<Skew>(1, offset_of(1, i)),
                               view.place(1, offset_of(1, i))};
        view.tables.plane_weights[i] = view.weight<Skew>(2, offset_of(2, i));
        view.tables.plane_places[i] = view.place(2, offset_of(2, i));
    }
    __syncwarp();
}

/* A lane's sums over its columns at one x. The power (y, z) is at triangle(y + z) + z. */
template <int Degree>
struct strip_sums {
    double by_yz[triangle(Degree + 1)] = {};

    __device__ __forceinline__ void add(const double (&by_z)[Degree + 1], double y, double weight)
    {
#pragma unroll
        for (int j = 0; j <= Degree; j++) {
#pragma unroll
            for (int z = 0; z <= Degree; z++)
                if (j + z <= Degree)
                    by_yz[triangle(j + z) + z] += by_z[z] * weight;
            weight *= y;
        }
    }
};

/* Sums `Count` values over the warp. At each step a lane keeps one half of its values and sends the
 * other away, so it takes about `Count` shuffles, not five times that. */
template <int Count, int Flip = 16>
__device__ __forceinline__ void reduce_scatter(double *values)
{
    constexpr int HALF = (Count + 1) / 2;
    const bool upper = kp_lane() & Flip;
#pragma unroll
    for (int i = 0; i < HALF; i++) {
        const double first = values[i];
        const double second = Count == 1 ? first : i + HALF < Count ? values[i + HALF] : 0;
        values[i] =
            (upper ? second : first) + __shfl_xor_sync(KP_ALL_LANES, upper ? first : second, Flip);
    }
    if constexpr (Flip > 1)
        reduce_scatter<HALF, Flip / 2>(values);
}

/* A task's moments, spread over the lanes as reduce_scatter leaves them. */
template <int Degree>
struct warp_moments {
    static constexpr int COUNT = TRIPLES<Degree>, OWN = kp_ceil_div(COUNT, 32);
    double own[OWN] = {};

    __device__ __forceinline__ void add(const strip_sums<Degree> &strip, double x, double weight)
    {
        double powers[Degree + 1] = {weight};
#pragma unroll
        for (int i = 1; i <= Degree; i++)
            powers[i] = powers[i - 1] * x;
        double terms[COUNT];
        each_triple<Degree>([&](int i, int j, int k) {
            terms[kp_grid_position(i, j, k)] = powers[i] * strip.by_yz[triangle(j + k) + k];
        });
        reduce_scatter<COUNT>(terms);
#pragma unroll
        for (int i = 0; i < OWN; i++)
            own[i] += terms[i];
    }

    __device__ __forceinline__ void store(double *moments) const
    {
        int first = 0, held = COUNT;
#pragma unroll
        for (int flip = 16, half = (COUNT + 1) / 2; flip > 0; flip /= 2, half = (half + 1) / 2) {
            first += kp_lane() & flip ? half : 0;
            held = kp_lane() & flip ? held - half : min(held, half);
        }
#pragma unroll
        for (int i = 0; i < OWN; i++)
            if (i < held)
                moments[first + i] = own[i];
    }
};

/* The orthorhombic rule. Entry 2 m of a table is the offset -m, and entry 2 m + 1 is m + 1. */

__device__ constexpr int unfolded(int entry)
{
    return entry % 2 ? entry / 2 + 1 : -(entry / 2);
}

/* Given the folded offsets along x and z, how many entries along y are kept. A word has a byte for
 * that offset along z and for each of the next three. */
struct row_counts {
    unsigned kept[TOP_REACH + 1][FOLDED_OFFSETS + 4][FOLDED_OFFSETS];

    static constexpr int PARTS = 1;

    __device__ void fill(const kp_grid_frame &frame, int radius, int)
    {
        static_assert(FOLDED_OFFSETS == 32 && SCAN_THREADS == 32 * 32);
        const int x = threadIdx.x / 32, z = kp_lane();
        const unsigned own = 2 * kept_along<1>(frame, radius, x, z);
        unsigned word = 0;
#pragma unroll
        for (int i = 0; i < 4; i++)
            word |= __shfl_sync(KP_ALL_LANES, own, min(z + i, 31)) << 8 * i;
        kept[radius][z][x] = word;
        if (z < 4)
            kept[radius][FOLDED_OFFSETS + z][x] = 0;
    }
};

/* How the lanes stand on a strip: 16 entries along x by 2 along y, or 8 by 4. Either way half a
 * warp meets each bank once. */
struct strip_lanes {
    int x_place;
    int y_entry, y_entries;
    double inward;         /* from one of the lane's rows to the next, in steps */
    unsigned inward_place; /* the same, to be added modulo the period */
};

/* As many folded offsets along z as leave their weights room in the registers. */
__host__ __device__ constexpr int folds_of(int degree)
{
    return degree < 2 ? 4 : degree == 2 ? 3 : 2;
}

/* The planes at `Folds` folded offsets, with their weights in registers. */
template <int Degree, int Folds>
struct plane_set {
    static_assert(Folds <= HALO + 1);
    unsigned lowest[2]; /* the places of the lowest plane on each side */
    double weights[2 * Folds][Degree + 1];

    using row = double[2 * Folds]; /* a lane's points */

    __device__ __forceinline__ void set_up(const task_view &view, int x_place, int first_z)
    {
        const int *places = &view.tables.plane_places[2 * first_z];
        lowest[0] = x_place + places[2 * (Folds - 1)];
        lowest[1] = x_place + places[1];
#pragma unroll
        for (int i = 0; i < 2 * Folds; i++) {
            const double z = view.at(2, unfolded(i) + (i % 2 ? 1.0 : -1.0) * first_z);
            weights[i][0] = view.tables.plane_weights[2 * first_z + i];
#pragma unroll
            for (int k = 1; k <= Degree; k++)
                weights[i][k] = weights[i][k - 1] * z;
        }
    }

    /* Loads the pairs of planes whose bytes of `wanted` have their top bit set. Rows come from the
     * outside in, so a value that is not loaded has never been, and is still 0. */
    __device__ __forceinline__ void load(row &to, const task_view &view, unsigned wanted,
                                         unsigned place) const
    {
#pragma unroll
        for (int i = 0; i < Folds; i++)
            kp_load_two_if(wanted & 0x80U << 8 * i,
                           view.grid.data + (lowest[0] + place) + (Folds - 1 - i) * PITCH,
                           to[2 * i], view.grid.data + (lowest[1] + place) + i * PITCH,
                           to[2 * i + 1]);
    }

    __device__ __forceinline__ void add(strip_sums<Degree> &sums, const row &from, double y,
                                        double weight) const
    {
        constexpr int CHAINS = Degree < 2 ? 2 : 1; /* or each multiply-add waits for the last */
        double by_z[CHAINS][Degree + 1] = {};
#pragma unroll
        for (int i = 0; i < 2 * Folds; i++)
#pragma unroll
            for (int k = 0; k <= Degree; k++)
                by_z[i % CHAINS][k] += from[i] * weights[i][k];
#pragma unroll
        for (int k = 0; CHAINS > 1 && k <= Degree; k++)
            by_z[0][k] += by_z[CHAINS - 1][k];
        sums.add(by_z[0], y, weight);
    }
};

/* Each row is loaded while the one before is added. `kept` is a word of row_counts. */
template <int Degree, int Folds>
__device__ __forceinline__ void add_planes(strip_sums<Degree> &sums, const task_view &view,
                                           const plane_set<Degree, Folds> &planes,
                                           strip_lanes lanes, unsigned kept, int most_entries)
{
    constexpr unsigned EACH_BYTE = 0x01010101;
    const int step = lanes.y_entries;
    int first = (most_entries - 1) & -step;
    const row_entry *rows = &view.tables.rows[lanes.y_entry];
    unsigned place = rows[first].place;
    unsigned wanted = kept + (0x7F - first - lanes.y_entry) * EACH_BYTE;
    double offset = unfolded(first + lanes.y_entry);
    const double unit = view.g.cell.unit[1], origin = view.at(1, 0);
    const auto add = [&](const auto &row, double weight) {
        planes.add(sums, row, fma(offset, unit, origin), weight);
    };
    /* ptxas gives both rows one scoreboard, so the wait for one must come before the other's loads.
     * A dependence that it cannot see through keeps that order. */
    const unsigned zero = view.grid.y_period >> 31;
    const auto advance = [&](const auto &loaded, auto &next) {
        const double weight = rows[first].weight;
        first -= step;
        wanted += step * EACH_BYTE;
        place += lanes.inward_place;
        place = min(place, place - view.grid.y_period);
        planes.load(next, view, wanted, place | (kp_bit_cast<uint2>(loaded[0]).x & zero));
        add(loaded, weight);
        offset += lanes.inward;
    };
    typename plane_set<Degree, Folds>::row even = {}, odd = {};
    planes.load(even, view, wanted, place);
#pragma unroll 1
    while (first > 0) {
        advance(even, odd);
        if (first == 0)
            return add(odd, rows->weight);
        advance(odd, even);
    }
    add(even, rows->weight);
}

template <int Degree>
__device__ __forceinline__ void sum_sphere(const task_view &view, const row_counts &rule,
                                           int radius)
{
    constexpr int FOLDS = folds_of(Degree);
    warp_moments<Degree> moments;
#pragma unroll 1
    for (int first_x = 0; first_x <= radius; first_x += STRIP) {
        const int wide = radius - first_x >= STRIP / 2;
        const int entry = 2 * first_x + (kp_lane() & ((STRIP << wide) - 1));
        unsigned kept = __ldg(&rule.kept[radius][0][entry / 2]);
        const int y_entry = kp_lane() / STRIP >> wide, y_entries = 32 / STRIP >> wide;
        const int inward = y_entry % 2 ? -y_entries / 2 : y_entries / 2;
        const strip_lanes lanes = {
            view.place(0, unfolded(entry)), y_entry, y_entries, static_cast<double>(inward),
            static_cast<unsigned>(view.grid.place(1, wrapped(view.g, 1, inward)))};
        strip_sums<Degree> sums;
#pragma unroll 1
        for (int first_z = 0;; first_z += FOLDS) {
            const unsigned own = kept;
            const int most_entries = kp_warp_max(static_cast<int>(own & 0xFF));
            if (most_entries == 0)
                break;
            kept = __ldg(&rule.kept[radius][first_z + FOLDS][entry / 2]);
            plane_set<Degree, FOLDS> planes;
            planes.set_up(view, lanes.x_place, first_z);
            add_planes(sums, view, planes, lanes, own, most_entries);
        }
        moments.add(sums, view.at(0, unfolded(entry)), view.weight<false>(0, unfolded(entry)));
    }
    moments.store(view.moments + view.task.start());
}

/* Skew cells. A table begins at the first offset of the task's box. */

struct skew_box {
    int first[3], count[3];

    __device__ skew_box(const geometry &g, const sorted_task &task)
    {
#pragma unroll
        for (int e = 0; e < 3; e++) {
            const float half = task.bounds.radius * g.density[e] + 0.01F;
            const auto centre = static_cast<float>(task.fraction[e]);
            first[e] = uniform(static_cast<int>(ceilf(centre - half)));
            count[e] = uniform(static_cast<int>(floorf(centre + half))) + 1 - first[e];
        }
    }
};

constexpr int COLUMNS = 2; /* of a lane, so that a warp has STRIP x STRIP */
constexpr int SLAB = 4;    /* planes that are loaded together */

/* Bit i of `mask` is set if the column has a point i planes from the present one. */
struct lane_column {
    unsigned place;
    uint64_t mask;
    double weight, ratio;
};

/* Adds the planes from `first` to `last`, and up to SLAB - 1 more. */
template <int Degree>
__device__ __forceinline__ void add_columns(double (&by_z)[COLUMNS][Degree + 1],
                                            const task_view &view, lane_column (&columns)[COLUMNS],
                                            int first, int last, double z)
{
#pragma unroll 1
    for (int slab = first; slab <= last; slab += SLAB) {
        double values[SLAB][COLUMNS] = {};
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            const double *lowest =
                view.grid.data + (columns[c].place + view.tables.plane_places[slab]);
#pragma unroll
            for (int i = 0; i < SLAB; i++)
                kp_load_if(static_cast<unsigned>(columns[c].mask) & 1U << i, lowest + i * PITCH,
                           values[i][c]);
            columns[c].mask >>= SLAB;
        }
#pragma unroll
        for (int i = 0; i < SLAB; i++) {
            double powers[Degree + 1] = {view.tables.plane_weights[slab + i]};
#pragma unroll
            for (int k = 1; k <= Degree; k++)
                powers[k] = powers[k - 1] * z;
#pragma unroll
            for (int c = 0; c < COLUMNS; c++) {
                const double term = values[i][c] * columns[c].weight;
                columns[c].weight *= columns[c].ratio;
#pragma unroll
                for (int k = 0; k <= Degree; k++)
                    by_z[c][k] += term * powers[k];
            }
            z += 1;
        }
    }
}

/* Adds the STRIP x STRIP columns from a row on. `x` has the lane's share of the ratio. */
template <int Degree>
__device__ __forceinline__ void add_square(strip_sums<Degree> &sums, const task_view &view,
                                           const skew_box &box, axis_point x, int x_place,
                                           int first_row)
{
    const lattice &cell = view.g.cell;
    const sorted_task &task = view.task;
    constexpr int APART = STRIP / COLUMNS;
    const int row = first_row + kp_lane() / STRIP;
    const double y[COLUMNS] = {box.first[1] + row - task.fraction[1],
                               box.first[1] + row + APART - task.fraction[1]};
    const skew_column shapes[COLUMNS] = {{cell, task.radius2, task.fraction[2], x.at, y[0]},
                                         {cell, task.radius2, task.fraction[2], x.at, y[1]}};
    int first = SPAN, last = -1;
#pragma unroll
    for (const skew_column &shape : shapes)
        if (shape.low <= shape.high) {
            first = min(first, shape.low - box.first[2]);
            last = max(last, shape.high - box.first[2]);
        }
    first = kp_warp_min(first);
    last = kp_warp_max(last);
    if (first > last)
        return;

    const double z = box.first[2] + first - task.fraction[2];
    lane_column columns[COLUMNS];
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        const int count = shapes[c].high + 1 - shapes[c].low;
        const double weight =
            view.gaussian(warp_exp::rate_of(task.exponent), shapes[c].exponent_at(cell, z));
        const row_entry entry = view.tables.rows[row + c * APART];
        const int low = count ? shapes[c].low - box.first[2] - first : 0;
        columns[c] = {static_cast<unsigned>(x_place + entry.place),
                      ((uint64_t{1} << count) - 1) << low, count ? weight : 0,
                      count ? x.weight * entry.weight : 0};
    }
    double by_z[COLUMNS][Degree + 1] = {};
    add_columns<Degree>(by_z, view, columns, first, last, z);
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
        sums.add(by_z[c], y[c], 1);
}

template <int Degree>
__device__ __forceinline__ void sum_ball(const task_view &view, const skew_box &box)
{
    warp_moments<Degree> moments;
#pragma unroll 1
    for (int first_x = 0; first_x < box.count[0]; first_x += STRIP) {
        const int offset = box.first[0] + first_x + kp_lane() % STRIP;
        const axis_point x = {view.at(0, offset), view.weight<true>(0, offset)};
        const int x_place = view.place(0, offset);
        strip_sums<Degree> sums;
#pragma unroll 1
        for (int first_row = 0; first_row < box.count[1]; first_row += STRIP)
            add_square(sums, view, box, x, x_place, first_row);
        moments.add(sums, x.at, 1);
    }
    moments.store(view.moments + view.task.start());
}

template <bool Skew>
__device__ __forceinline__ void sum_task(const task_view &view, const row_counts &rule)
{
    const int own_degree = uniform(view.task.degree());
    if constexpr (Skew) {
        const skew_box box(view.g, view.task);
        fill_factors<true>(view, max(box.count[1], box.count[2] + SLAB - 1),
                           [&](int e, int i) { return box.first[e] + i; });
        with_degree(own_degree, [&](auto degree) { sum_ball<decltype(degree)::value>(view, box); });
    } else {
        const int radius = uniform(static_cast<int>(view.task.bounds.radius));
        /* The last set of planes is filled whole. Sets of 2 or 4 folds end where a pass does. */
        const int folds = folds_of(own_degree) == 3 ? (radius / 3 + 1) * 3 : radius + 1;
        fill_factors<false>(view, 2 * folds, [](int, int i) { return unfolded(i); });
        with_degree(own_degree,
                    [&](auto degree) { sum_sphere<decltype(degree)::value>(view, rule, radius); });
    }
}

__global__ void move_tasks(const __grid_constant__ sorted_batch s, int64_t n)
{
    follow_chain();
    const int64_t t = kp_thread_index() / MOVING_LANES;
    if (const int position = t < n ? sorted_position(s, t) : -1; position >= 0)
        move_part(s.unsorted[t], s.sorted[position]);
}

struct integrate_batch : sorted_batch {
    row_counts *rule;
    padded_grid potential;
};

/* A block takes runs of nearby tasks from the grid's queue, and its warps take those one by one.
 * Runs shrink toward the end, where the small tasks are, so that all blocks end together. */
struct task_queue {
    unsigned long long *run; /* the block's: its end in the high word, and its next task */
    unsigned *next;
    int count;
    float share; /* of the remaining tasks, that a run may take */

    /* One warp finds the run just used up, and replaces it. Meanwhile others take single tasks. */
    __device__ unsigned take_in_lane() const
    {
        const auto [t, end] = kp_bit_cast<uint2>(atomicAdd(run, 1ULL));
        if (t < end)
            return t;
        const int fair =
            static_cast<int>(share * static_cast<float>(count - static_cast<int>(end)));
        const unsigned length = t == end ? max(min(fair, LONGEST_RUN), SHORTEST_RUN) : 1;
        const unsigned first = atomicAdd(next, length);
        if (t == end)
            atomicExch(run, kp_bit_cast<unsigned long long>(uint2{first + 1, first + length}));
        return first;
    }

    /* The warp's next task, which may be past the last. */
    __device__ int take() const
    {
        const unsigned t = kp_lane() == 0 ? take_in_lane() : 0;
        __syncwarp();
        return kp_warp_max(static_cast<int>(t));
    }
};

/* Starts to copy the warp's next task, if there is one. */
__device__ __forceinline__ bool fetch_task(const task_queue &queue, const sorted_batch &s,
                                           sorted_task &to)
{
    const int t = queue.take();
    const int part = kp_lane() % MOVING_LANES;
    kp_copy_async(reinterpret_cast<uint4 *>(&to) + part,
                  reinterpret_cast<const uint4 *>(s.sorted + t) + part,
                  t < queue.count && kp_lane() < MOVING_LANES);
    kp_commit_copies();
    return t < queue.count;
}

/* One block for each multiprocessor. */
template <bool Skew>
__global__ void __launch_bounds__(32 * WARPS, 1)
    sum_moments(const __grid_constant__ geometry g, const __grid_constant__ integrate_batch s,
                float share)
{
    KP_SHARED(tables, warp_memory[WARPS]);
    KP_SHARED(run, unsigned long long);
    if (threadIdx.x == 0)
        run = 0;
    __syncthreads();
    warp_memory &own = tables[uniform(threadIdx.x / 32)];
    const warp_exp gaussian;
    follow_chain();
    const task_queue queue = {&run, &s.counters->next, uniform(s.firsts[BINS]), share};
    bool more = fetch_task(queue, s, own.tasks[0]);
    for (int turn = 0; more; turn ^= 1) {
        more = fetch_task(queue, s, own.tasks[turn ^ 1]);
        kp_wait_for_copies<1>();
        __syncwarp();
        sum_task<Skew>({g, own.tasks[turn], own, s.potential, s.on_grid, gaussian}, *s.rule);
        __syncwarp();
    }
}

template <bool Skew>
__global__ void __launch_bounds__(32 * LEFTOVER_WARPS)
    gather_leftovers(const __grid_constant__ lattice cell, task_list list, const double *grid)
{
    KP_SHARED(memories, gathering_memory<LEFTOVERS>[LEFTOVER_WARPS]);
    gathering_memory<LEFTOVERS> &own = memories[threadIdx.x / 32];
    each_leftover(list, [&](const placed_task &task) {
        gatherer<LEFTOVERS> visitor(list, task, grid, own.stage);
        walk<!Skew>(own.table, cell, whole_grid{}, task.box, visitor);
    });
}

const char *refuses(const kp_grid_args *args, const kp_context *context)
{
    const int64_t most = min(8 * kp_grid_size(&args->frame) + (1 << 22), int64_t{INT32_MAX});
    return pad(args->frame).size > most ? "the grid is too thin to be copied with padding"
                                        : refuses_sorted(args, context);
}

integrate_batch lay_out_integrate(const kp_grid_args *args, arena &memory)
{
    integrate_batch s = {lay_out_sorted(args, memory), nullptr, pad(args->frame)};
    memory.take(s.rule, 1);
    memory.take(s.potential.data, s.potential.size);
    return s;
}

size_t workspace(const kp_grid_args *args, const kp_context *)
{
    arena memory = {nullptr};
    lay_out_integrate(args, memory);
    return memory.bytes;
}

template <bool Skew>
kp_status sum_tasks(const kp_grid_args *args, const geometry &g, const integrate_batch &s,
                    const kp_context *context)
{
    const int64_t blocks = min(args->n, int64_t{context->device->multiprocessors});
    KP_TRY(kp_launch_chained(sum_moments<Skew>, blocks, 32 * WARPS, 0, context, g, s,
                             1.0F / static_cast<float>(blocks * RUNS_LEFT)));
    return launch_leftovers(gather_leftovers<Skew>, args, g, s, context);
}

kp_status integrate(const kp_grid_args *args, const kp_context *context)
{
    constexpr int THREADS = 256;
    if (args->n == 0)
        return KP_OK;
    arena memory = {context->workspace};
    const integrate_batch s = lay_out_integrate(args, memory);
    const geometry g = geometry_of(args->frame);
    const int64_t rows = int64_t{args->frame.points[1]} * (args->frame.points[2] + HALO);
    KP_TRY(start_sort(args, g, s, {context->knobs[0] - 0.5F, true}, context));
    KP_TRY(kp_launch_chained(copy_potential, kp_ceil_div(rows * 32, THREADS), THREADS, 0, context,
                             args->frame, s.potential, args->grid));
    KP_TRY(finish_sort(args, s, s.rule, context));
    KP_TRY(kp_launch_chained(move_tasks, kp_ceil_div(args->n * MOVING_LANES, THREADS), THREADS, 0,
                             context, s, args->n));
    KP_TRY(args->frame.diagonal ? sum_tasks<false>(args, g, s, context)
                                : sum_tasks<true>(args, g, s, context));
    if (needs_substitution(args))
        KP_TRY(
            substitute<true>(args, args->offsets, s.substitution, s.on_grid, s.cartesian, context));
    return launch_unrolled<false>(args, args->offsets, s.cartesian, args->hab, context);
}

} // namespace

KP_VARIANT(integrate, .name = "sorted",
           .summary = "tasks sorted in space, a warp each, with the potential in L1",
           .improves_on = "columns", .deterministic = true, .knobs = knobs, .refuses = refuses,
           .workspace = workspace, .launch = integrate);
