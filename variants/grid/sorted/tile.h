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

/* Under the orthorhombic rule, whether the tile's least folded offsets lie in the sphere. */
__device__ __forceinline__ bool meets_sphere(const tile &own, const ball &task)
{
    float length2 = 0;
#pragma unroll
    for (int e = 0; e < 3; e++) {
        const int from_middle = task.corner[e] - (own.origin[e] + tile_size(e) / 2 - 1);
        const float folded = fmaxf(fabsf(static_cast<float>(from_middle)) - 0.5F * tile_size(e), 0);
        length2 += own.g.metric[e][e] * folded * folded;
    }
    return length2 <= 1.0001F * task.radius * task.radius;
}

/* False only if the task has no point in the tile. The centre lies somewhere in the lattice cell
 * above its corner, so the tile grows by half a step. The test is for a plane between the two,
 * across the direction to the tile's nearest point. */
__device__ __forceinline__ bool meets_ball(const tile &own, const ball &task)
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
        const float normal = row[0] * nearest[0] + row[1] * nearest[1] + row[2] * nearest[2];
        gap += fminf(normal * low[e], normal * high[e]);
        length2 += normal * nearest[e];
    }
    const float radius2 = 1.0001F * task.radius * task.radius;
    return overlaps && !(gap > 0 && gap * gap > radius2 * length2);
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
            tasks[i] = kp_bit_cast<ball>(kp_load<4>(
                own.balls[min(static_cast<unsigned>(first + 32 * i + kp_lane()), count - 1U)]
                    .corner));
#pragma unroll
        for (int i = 0; i < TOGETHER; i++) {
            const int t = first + 32 * i + kp_lane();
            const bool hit =
                (Skew ? meets_ball(own, tasks[i]) : meets_sphere(own, tasks[i])) & (t < count);
            const unsigned lanes = __ballot_sync(KP_ALL_LANES, hit);
            if (hit)
                hits[found + __popc(lanes & ((1U << kp_lane()) - 1))] = static_cast<uint8_t>(t);
            found += __popc(lanes);
        }
    }
    return uniform(found);
}

/* One task as seen from the tile. A lane works it out, so that the warp need not. Its origin is the
 * tile's first column, in the middle plane. */
struct alignas(16) visit {
    /* Up to degree 1, the polynomial: its value at the origin, and its slopes for one step. Unlike
     * higher powers, a line loses no digits by being moved. */
    double value, slopes[3];
    double at[3];    /* the origin's coordinates */
    unsigned planes; /* under the orthorhombic rule, the low bits are those with points */
    int degree;
    const task_record *record;
    int first_pair[2]; /* along x and y, among the record's factors */
    int first_z_pair, last_pair;
    int polynomial_pairs; /* that are staged */
    int first_x;          /* the offset of the tile's first column */
    union {
        const unsigned *masks; /* the table's row for the tile's first */
        struct {
            double rate, radius2;
        } skew;
    };
};

/* `planes` arrives with the first copies that are committed after this. */
template <bool Skew>
__device__ __forceinline__ void plan_visit(const tile &own, unsigned t, visit &planned)
{
    visit to = {};
    const sorted_task task = own.tasks[t];
    to.record = own.records + t;
    const auto low = kp_load<2>(to.record->polynomial),
               high = kp_load<2>(to.record->polynomial + 2);
    const double gradient[3] = {low.at[1], high.at[0], high.at[1]};
    const table_span span(own.g, task.bounds);
    int first[3], nearest[3];
    to.value = low.at[0];
#pragma unroll
    for (int e = 0; e < 3; e++) {
        first[e] = own.origin[e] - task.bounds.corner[e];
        nearest[e] = max(first[e], min(first[e] + tile_size(e) - 1, 0));
        to.at[e] = (first[e] + (e == 2 ? MIDDLE : 0) - task.fraction[e]) * own.g.cell.unit[e];
        to.value += gradient[e] * to.at[e];
        to.slopes[e] = gradient[e] * own.g.cell.unit[e];
        (e < 2 ? to.first_pair[e] : to.first_z_pair) =
            e * span.pairs() + ((own.origin[e] - span.first_index(task.bounds.corner[e])) >> 1);
    }
    to.last_pair = 3 * span.pairs() - 1;
    to.degree = task.degree();
    to.polynomial_pairs = task.degree() > 1 ? (kp_grid_triples(task.degree()) + 1) / 2 : 0;
    if constexpr (Skew) {
        to.skew = {warp_exp::rate_of(task.exponent), task.radius2};
        planned = to;
    } else {
        const int radius = static_cast<int>(task.bounds.radius);
        const unsigned row = mask_table::row(radius, first[1], first[2]);
        to.masks = own.rule.at(row, 0);
        to.first_x = first[0];
        const unsigned *planes = own.rule.at(row + nearest[1] - first[1], nearest[0]);
        planned = to;
        kp_copy_word_async(&planned.planes, planes);
    }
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
__device__ __forceinline__ void stage(const visit &task, staged_task &to)
{
    const unsigned member = threadIdx.x % SIDE;
    const task_record &record = *task.record;
    const unsigned last = task.last_pair;
    const unsigned across = task.first_pair[member / (SIDE / 2)] + member % (SIDE / 2);
    const unsigned along = task.first_z_pair + member;
    const int left = task.polynomial_pairs - member;
    const unsigned *masks = Skew ? nullptr : task.masks + mask_table::column(task.first_x + member);
    kp_copy_async(&to.factors[2 * member], &record.factors[min(across, last)]);
    kp_copy_async(&to.factors[2 * (SIDE + member)], &record.factors[min(along, last)]);
#pragma unroll
    for (int first = 0; first < POLYNOMIAL_PAIRS; first += SIDE)
        kp_copy_async(to.polynomial + 2 * member + 2 * first,
                      record.polynomial + 2 * member + 2 * first, first < left);
#pragma unroll
    for (int y = 0; !Skew && y < SIDE; y += COLUMNS)
        kp_copy_word_async(to.masks + member + y / COLUMNS * SIDE, masks + y * FOLDED_OFFSETS);
}

} // namespace

#endif
