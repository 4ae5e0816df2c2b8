/* A warp's tile of the grid: which tasks meet it, and what the warp fetches for each. */
#ifndef VARIANTS_GRID_SORTED_TILE_H
#define VARIANTS_GRID_SORTED_TILE_H

#include "kernproof/device/async_copy.h"
#include "variants/grid/sorted/records.h"

namespace
{

constexpr int STAGED = 32 / SIDE; /* tasks that are staged at once, by SIDE lanes each */

struct tile {
    const geometry &g;
    const mask_table &rule;
    const ball *balls; /* of the run, as are the next two */
    const sorted_task *tasks;
    const task_record *records;
    int origin[3];
};

/* False only if the task has no point in the tile. The centre lies somewhere in the lattice cell
 * above its corner, so the tile grows by half a step. The test is for a plane between the two,
 * across the direction to the tile's nearest point. */
template <bool Skew>
__device__ __forceinline__ bool meets(const tile &own, const ball &task)
{
    float low[3], high[3], nearest[3];
    bool overlaps = true;
#pragma unroll
    for (int e = 0; e < 3; e++) {
        low[e] = static_cast<float>(own.origin[e] - task.corner[e]) - 1.001F;
        high[e] = low[e] + (static_cast<float>(tile_size(e)) + 0.002F);
        nearest[e] = fmaxf(low[e], fminf(high[e], 0));
        overlaps = overlaps && fabsf(nearest[e]) <= task.radius * own.g.density[e] + 0.01F;
    }
    float gap = 0, length2 = 0;
#pragma unroll
    for (int e = 0; e < 3; e++) {
        const float *row = own.g.metric[e];
        const float normal = Skew ? row[0] * nearest[0] + row[1] * nearest[1] + row[2] * nearest[2]
                                  : row[e] * nearest[e];
        gap += fminf(normal * low[e], normal * high[e]);
        length2 += normal * nearest[e];
    }
    const float radius2 = 1.0001F * task.radius * task.radius;
    return Skew ? overlaps && !(gap > 0 && gap * gap > radius2 * length2) : length2 <= radius2;
}

/* Lists the run's tasks that meet the tile, and counts them. */
template <bool Skew>
__device__ int list_hits(const tile &own, int count, uint8_t *hits)
{
    constexpr int TOGETHER = 4; /* loads in flight */
    static_assert(LONGEST_RUN <= UINT8_MAX + 1);
    int found = 0;
#pragma unroll 1
    for (int first = 0; first < count; first += 32 * TOGETHER) {
        ball tasks[TOGETHER];
#pragma unroll
        for (int i = 0; i < TOGETHER; i++)
            tasks[i] = kp_bit_cast<ball>(
                kp_load<4>(own.balls[min(first + 32 * i + kp_lane(), count - 1)].corner));
#pragma unroll
        for (int i = 0; i < TOGETHER; i++) {
            const int t = first + 32 * i + kp_lane();
            const bool hit = meets<Skew>(own, tasks[i]) & (t < count);
            const unsigned lanes = __ballot_sync(KP_ALL_LANES, hit);
            if (hit)
                hits[found + __popc(lanes & ((1U << kp_lane()) - 1))] = static_cast<uint8_t>(t);
            found += __popc(lanes);
        }
    }
    return uniform(found);
}

/* One task as seen from the tile. A lane works it out, so that the warp need not. */
struct alignas(16) visit {
    double at[3];    /* the coordinates of the tile's first column, in its middle plane */
    unsigned planes; /* under the orthorhombic rule, the low bits are those with points */
    int degree;
    int16_t first_pair[3], table_pairs; /* in the record's tables */
    unsigned record;                    /* in pairs, from the run's first */
    int polynomial_pairs;
    union {
        struct {
            unsigned mask_row; /* of the tile's first row */
            int first_x;       /* the offset of its first column */
        } stepped;
        struct {
            double rate, radius2;
        } skew;
    };
};

template <bool Skew>
__device__ __forceinline__ visit plan_visit(const tile &own, int t)
{
    visit to = {};
    const sorted_task task = own.tasks[t];
    const table_span span(own.g, task.bounds);
    int first[3], nearest[3];
#pragma unroll
    for (int e = 0; e < 3; e++) {
        first[e] = own.origin[e] - task.bounds.corner[e];
        nearest[e] = max(first[e], min(first[e] + tile_size(e) - 1, 0));
        to.at[e] = (first[e] + (e == 2 ? MIDDLE : 0) - task.fraction[e]) * own.g.cell.unit[e];
        to.first_pair[e] =
            static_cast<int16_t>((own.origin[e] - span.first_index(task.bounds.corner[e])) / 2);
    }
    to.table_pairs = static_cast<int16_t>(span.pairs());
    to.degree = task.degree();
    to.record = t * sizeof(task_record) / sizeof(double_pair);
    to.polynomial_pairs = (kp_grid_triples(task.degree()) + 1) / 2;
    if constexpr (Skew) {
        to.skew = {warp_exp::rate_of(task.exponent), task.radius2};
    } else {
        const int radius = static_cast<int>(task.bounds.radius);
        const unsigned row = mask_table::row(radius, first[1], first[2]);
        to.planes = __ldg(own.rule.at(row + nearest[1] - first[1], nearest[0]));
        to.stepped = {row, first[0]};
    }
    return to;
}

/* The part of a task's record that the tile needs: the factors along x, then y, then z. Under the
 * orthorhombic rule, also each lane's mask. */
struct alignas(16) staged_task {
    double factors[2 * SIDE + HEIGHT];
    double polynomial[2 * POLYNOMIAL_PAIRS];
    unsigned masks[32];
};

/* SIDE lanes start a task's copies. Points outside its tables get other factors, and are masked. */
template <bool Skew>
__device__ __forceinline__ void stage(const tile &own, const visit &task, staged_task &to)
{
    const int member = kp_lane() % SIDE;
    const auto *records = reinterpret_cast<const double_pair *>(own.records);
    const unsigned pairs = task.table_pairs;
    const auto entry = [&](int e, int pair) {
        return records + (task.record + e * pairs +
                          min(static_cast<unsigned>(task.first_pair[e] + pair), pairs - 1));
    };
    const double_pair *across = entry(member / (SIDE / 2), member % (SIDE / 2));
    const double_pair *along = entry(2, member);
    const double_pair *polynomial = records + (task.record + 3 * pairs + member);
    const int left = task.polynomial_pairs - member;
    kp_copy_async(&to.factors[2 * member], across);
    kp_copy_async(&to.factors[2 * (SIDE + member)], along);
#pragma unroll
    for (int first = 0; first < POLYNOMIAL_PAIRS; first += SIDE)
        kp_copy_async(to.polynomial + 2 * member + 2 * first, polynomial + first, first < left);
    if constexpr (!Skew) {
        const unsigned *masks = own.rule.at(task.stepped.mask_row, task.stepped.first_x + member);
#pragma unroll
        for (int y = 0; y < SIDE; y += COLUMNS)
            kp_copy_word_async(&to.masks[y / COLUMNS * SIDE + member], masks + y * FOLDED_OFFSETS);
    }
}

} // namespace

#endif
