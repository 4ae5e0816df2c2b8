/* How a block takes its job, and stages the job's Gaussians in shared memory, a batch at a time.
 * Each gets a mask of the patches that its ellipse touches: bit 8 row + column, in two words. */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_STAGING_H
#define VARIANTS_SPLAT_COMMON_PATCHES_STAGING_H

#include "kernproof/device/chain.h"
#include "variants/splat/common/patches/bits.h"
#include "variants/splat/common/patches/canvas.h"

namespace
{

constexpr int WORDS = 22; /* of 32 slots each */
constexpr int BATCH = 32 * WORDS;

/* A job's list, as a run from each chunk. */
struct run_table {
    /* First, the Gaussians in earlier runs. Then each run's base: Gaussian i of the region, if in
     * that run, is entry base + i. */
    int before_and_base[2 * REGION_THREADS];
    int warp_sums[REGION_THREADS / 32];
};

/* Each word of slots may be led by `Pad` spare ones. A staged centre is in pixels, from the second
 * column and the first row of the region. A window has a bit for each column inside it, in x, and
 * for each row, in y. */
template <int Pad>
struct staged_batch {
    static constexpr int PITCH = 32 + Pad;
    record_shape shapes[WORDS * PITCH];
    record_color colors[WORDS * PITCH];
    uint2 windows[WORDS * PITCH];

    __device__ static int place_of(unsigned slot)
    {
        return static_cast<int>(slot + (slot / 32 + 1) * Pad);
    }
};

/* The patches that hold any pixel of a box, which lies within the region. */
__device__ inline uint2 patches_of_box(pixel_box box)
{
    const unsigned columns = bit_range(box.left / PATCH, box.right / PATCH) * 0x01010101U;
    const uint64_t rows =
        ~uint64_t{0} << 8 * (box.top / PATCH) & ~uint64_t{0} >> (56 - 8 * (box.bottom / PATCH));
    return make_uint2(columns & static_cast<unsigned>(rows),
                      columns & static_cast<unsigned>(rows >> 32));
}

/* The patches that the ellipse t^2 + v^2 <= radius^2 touches. With s = v / radius, its edges lie at
 * lean s +- half sqrt(1 - s^2) from the centre. The right one is concave and greatest at s = rho,
 * so on a row of patches it is greatest at the s nearest to that; the left one mirrors it.
 * Lengths across are in regions, so that saturating clamps them. A row that the ellipse misses gets
 * NaN at both ends, which saturates to an empty span. */
__device__ inline uint2 patches_of_ellipse(record_shape shape, float v_by_y, float radius)
{
    constexpr float MARGIN = 0x1p-6F; /* in pixels, for rounding */
    const float half = kp_fast_reciprocal(shape.u_by_x) * (radius / REGION);
    const float lean = -shape.t_by_v * half;
    const float rho = -shape.t_by_v * rsqrtf(fmaf(shape.t_by_v, shape.t_by_v, 1)) * (1 - 0x1p-20F);
    const float centre = (shape.x + 1) / REGION;
    const float margin = fmaf(fabsf(centre) + fabsf(lean), 0x1p-19F, MARGIN / REGION);
    /* Placed so that rounding to nearest gives the first patch, and the one after the last. */
    const float left = centre - margin - 1.0F / REGION;
    const float right = centre + margin + 2.0F / REGION;
    const float s_by_y = v_by_y * kp_fast_reciprocal(radius);
    const float s_top = -shape.y * s_by_y;

    unsigned words[2] = {};
#pragma unroll
    for (int row = 0; row < REGION / PATCH; row++) {
        const float low = fmaf(s_by_y, static_cast<float>(PATCH * row) - MARGIN, s_top);
        const float high = fmaf(s_by_y, static_cast<float>(PATCH * row + 3) + MARGIN, s_top);
        const auto bit_at_edge = [&](float side, float from) {
            const float s = fminf(fmaxf(side * rho, low), high);
            const float edge = fmaf(side * half, kp_fast_sqrt(fmaf(-s, s, 1)), fmaf(lean, s, from));
            /* Adding 2^23 leaves the nearest integer in the lowest bits. */
            const unsigned patch = __float_as_uint(fmaf(__saturatef(edge), 8, 0x1p23F)) & 31;
            return 1U << 8 * (row % 4) << patch;
        };
        words[row / 4] += bit_at_edge(1, right) - bit_at_edge(-1, left);
    }
    return make_uint2(words[0], words[1]);
}

/* A Gaussian on its way to its slot. */
struct staged_gaussian {
    int index; /* of its record */
    record_shape shape;
    record_color color;
    uint2 window, mask;
};

/* The region of this block's job, or -1 if it has none. A region's first block needs no load to
 * know it. */
__device__ inline int own_region(const region_bins &bins)
{
    if (static_cast<int>(blockIdx.x) < bins.regions)
        return static_cast<int>(blockIdx.x);
    kp_chain_wait();
    const region_job job = bins.jobs[blockIdx.x];
    return job.parts > 0 ? job.region : -1;
}

struct region_block : region_place {
    const splat_scene &scene;
    const region_bins &bins;
    bool layered;
    int group; /* of channels: each row of the grid takes one */
    int region;

    template <typename Canvas>
    __device__ region_block(const Canvas &canvas, const region_bins &layout, int number)
        : region_place(canvas.place_of(layout.corner_of(number))), scene(layer.scene), bins(layout),
          layered(Canvas::LAYERED), group(static_cast<int>(blockIdx.y)), region(number)
    {
    }

    __device__ bool is_idle() const
    {
        return region < 0 || (layered && (corner.x >= scene.x.size || corner.y >= scene.y.size));
    }

    /* Returns the job's share of the region's list: from x up to y. `meanwhile` runs while its
     * loads are on their way. */
    template <typename Meanwhile>
    __device__ __forceinline__ int2 gather_runs(run_table *table, Meanwhile meanwhile) const
    {
        kp_chain_wait();
        const int chunk = static_cast<int>(threadIdx.x);
        const region_job job = bins.jobs[blockIdx.x];
        const int2 run =
            chunk < bins.chunks ? bins.runs[chunk * bins.regions + region] : make_int2(0, 0);
        meanwhile();
        const prefix_sum list = block_prefix_sum(run.y, table->warp_sums);
        table->before_and_base[chunk] = list.before;
        table->before_and_base[REGION_THREADS + chunk] = run.x - list.before;
        __syncthreads();

        /* The parts cover the list as long as the share is not too small. */
        const int share = __float2int_ru(static_cast<float>(list.total) * (1 + 0x1p-20F) *
                                         kp_fast_reciprocal(static_cast<float>(job.parts)));
        return make_int2(job.part * share, min((job.part + 1) * share, list.total));
    }

    /* Whether the region lies inside an image of one group, so that no access needs a test. */
    __device__ bool is_whole() const
    {
        return scene.channels == GROUP && corner.x + REGION <= scene.x.size &&
               corner.y + REGION <= scene.y.size;
    }

    /* Narrows a Gaussian, whose centre is still as given, to its window. */
    __device__ void apply_window(staged_gaussian *g) const
    {
        const int2 columns = pixels_within(scene.x, g->shape.x, scene.dmax);
        const int2 rows = pixels_within(scene.y, g->shape.y, scene.dmax);
        const pixel_box box = {max(columns.x - corner.x, 0), max(rows.x - corner.y, 0),
                               min(max(columns.y, -1) - corner.x, REGION - 1),
                               min(max(rows.y, -1) - corner.y, REGION - 1)};
        g->mask = make_uint2(0, 0);
        if (box.empty())
            return;
        g->window = make_uint2(bit_range(box.left, box.right), bit_range(box.top, box.bottom));
        g->mask = patches_of_box(box);
    }

    /* A list by cells of several regions may hold Gaussians of another layer. */
    __device__ void apply_mark(staged_gaussian *g) const
    {
        const int mark = (layered && g->shape.u_by_x < 0 ? 2 : 0) + (g->color.v_by_y < 0 ? 1 : 0);
        if (layered)
            g->shape.u_by_x = fabsf(g->shape.u_by_x);
        g->color.v_by_y = fabsf(g->color.v_by_y);
        if (max(mark - CUT_MARK, 0) != level)
            g->mask = make_uint2(0, 0);
        else if (mark == CUT_MARK)
            apply_window(g);
    }

    /* Copies records to their slots, and gives their numbers. All loads come first, so that they
     * overlap. Slots past the count repeat the last Gaussian. */
    template <int Rounds, int Pad>
    __device__ __forceinline__ void load_records(const run_table &table, int first, int count,
                                                 staged_batch<Pad> *batch, int *indices) const
    {
        const unsigned thread = thread_number();
#pragma unroll
        for (int round = 0; round < Rounds; round++) {
            const int slot = round * REGION_THREADS + static_cast<int>(thread);
            const int rank = first + min(slot, count - 1);
            const int *run = last_at_most_in<REGION_THREADS>(table.before_and_base, rank);
            indices[round] = group * scene.n + bins.entries[run[REGION_THREADS] + rank];
        }

        /* Two lanes take the halves of a record, so that each sector is asked for once. */
        const unsigned half = thread % 2;
        const unsigned pair = thread % 32 / 2;
        kp_pack<float, 4> halves[2 * Rounds];
#pragma unroll
        for (int step = 0; step < 2 * Rounds; step++) {
            const int index = __shfl_sync(KP_ALL_LANES, indices[step / 2], step % 2 * 16 + pair);
            halves[step] =
                kp_load<4>(reinterpret_cast<const float *>(bins.records + index) + 4 * half);
        }
        const int place = batch->place_of((thread & ~31U) + pair);
        float *to = half ? &batch->colors[place].v_by_y : &batch->shapes[place].x;
#pragma unroll
        for (int step = 0; step < 2 * Rounds; step++)
            kp_store(to + 4 * (step / 2 * (REGION_THREADS / 32) * batch->PITCH + step % 2 * 16),
                     halves[step]);
        __syncwarp();
    }

    /* Stages `count` Gaussians of the list, from `first` on. Whole warps call `finish(slot, &g)`,
     * which may change what is stored; slots past the count have empty masks. It returns whether
     * the Gaussian needs the slower inner loop, as one that the window cuts does. So does this
     * function, for the whole batch, after a barrier. */
    template <int Pad, typename Finish>
    __device__ __forceinline__ bool stage(const run_table &table, int first, int count,
                                          staged_batch<Pad> *batch, Finish finish) const
    {
        static_assert(BATCH <= 3 * REGION_THREADS);
        const unsigned thread = thread_number();
        const int rest = count - static_cast<int>(thread & ~31U);
        int indices[3] = {};
        if (rest > 2 * REGION_THREADS)
            load_records<3>(table, first, count, batch, indices);
        else if (rest > REGION_THREADS)
            load_records<2>(table, first, count, batch, indices);
        else if (rest > 0)
            load_records<1>(table, first, count, batch, indices);

        const uint2 in_image = patches_of_box({0, 0, min(scene.x.size - corner.x, REGION) - 1,
                                               min(scene.y.size - corner.y, REGION) - 1});
        bool slow = false;
#pragma unroll 1
        for (unsigned slot = thread; static_cast<int>(slot & ~31U) < count;
             slot += REGION_THREADS) {
            const int place = batch->place_of(slot);
            staged_gaussian g = {indices[0], batch->shapes[place], batch->colors[place],
                                 make_uint2(~0U, ~0U), in_image};
            indices[0] = indices[1];
            indices[1] = indices[2];
            apply_mark(&g);
            g.shape.x = -scene.x.offset(g.shape.x, corner.x + 1);
            g.shape.y = -scene.y.offset(g.shape.y, corner.y);
            const uint2 touched =
                patches_of_ellipse(g.shape, g.color.v_by_y, scene.reach * PER_SIGMA);
            g.mask = static_cast<int>(slot) < count
                         ? make_uint2(g.mask.x & touched.x, g.mask.y & touched.y)
                         : make_uint2(0, 0);
            slow |= (g.window.x & g.window.y) != ~0U;
            slow |= finish(slot, &g);
            batch->shapes[place] = g.shape;
            batch->colors[place] = g.color;
            batch->windows[place] = g.window;
        }
        return __syncthreads_or(slow);
    }
};

} // namespace

#endif
