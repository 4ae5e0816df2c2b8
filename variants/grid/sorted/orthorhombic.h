/* How a warp integrates a task under the orthorhombic rule. Entry 2 m of a table is the offset -m,
 * and entry 2 m + 1 is m + 1. */
#ifndef VARIANTS_GRID_SORTED_ORTHORHOMBIC_H
#define VARIANTS_GRID_SORTED_ORTHORHOMBIC_H

#include "kernproof/device/predicated.h"
#include "variants/grid/sorted/moments.h"

namespace
{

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

__device__ __forceinline__ void sum_orthorhombic(const task_view &view, const row_counts &rule)
{
    const int own_degree = uniform(view.task.degree());
    const int radius = uniform(static_cast<int>(view.task.bounds.radius));
    /* The last set of planes is filled whole. Sets of 2 or 4 folds end where a pass does. */
    const int folds = folds_of(own_degree) == 3 ? (radius / 3 + 1) * 3 : radius + 1;
    fill_factors<false>(view, 2 * folds, [](int, int i) { return unfolded(i); });
    with_degree(own_degree,
                [&](auto degree) { sum_sphere<decltype(degree)::value>(view, rule, radius); });
}

} // namespace

#endif
