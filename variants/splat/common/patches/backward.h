/* The backward pass of patches.cu. The region of the image's gradient lies in shared memory. Every
 * lane takes an equal run of the batch's items, in the order of the slots, and adds its sums to a
 * Gaussian's when it leaves that one. A last kernel turns the sums into gradients. */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_BACKWARD_H
#define VARIANTS_SPLAT_COMMON_PATCHES_BACKWARD_H

#include "variants/splat/common/patches/binning.h"
#include "variants/splat/common/patches/finish.h"
#include "variants/splat/common/patches/moments.h"
#include "variants/splat/common/patches/staging.h"

namespace
{

/* Eight lanes load 16 bytes each at once. They take the four rows of two copies, so whatever their
 * patches, no two use the same bank. */
struct patch_gradient {
    kp_pack<float, PATCH> rows[GROUP][2 * PATCH];
};

struct sum_shared {
    patch_gradient gradients[PATCHES];
    staged_batch<0> batch; /* the first channel's place holds the record's number */
    uint2 masks[BATCH];
    float first_channels[BATCH];
    unsigned short before[BATCH]; /* items of the earlier slots in the same word */
    int items[WORDS];
    run_table runs;
};
static_assert(sizeof(sum_shared) <= 64 << 10, "the most that sm_75 gives a block");

/* Eight threads take a row of the region. */
__device__ __forceinline__ void prefetch_gradient(const region_block &block)
{
    constexpr int ROW_THREADS = REGION_THREADS / REGION;
    const splat_scene &scene = block.scene;
    const int thread = static_cast<int>(threadIdx.x);
    const int row = block.corner.y + thread / ROW_THREADS;
    const int pixel_bytes = scene.channels * (scene.dtype == KP_F32 ? 4 : 2);
    const int bytes = min(scene.x.size - block.corner.x, REGION) * pixel_bytes;
    const int64_t start = (int64_t{row} * scene.x.size + block.corner.x) * pixel_bytes;
    if (row >= scene.y.size)
        return;
#pragma unroll 1
    for (int byte = thread % ROW_THREADS * KP_PREFETCH_BYTES; byte < bytes;
         byte += ROW_THREADS * KP_PREFETCH_BYTES)
        kp_prefetch(static_cast<const char *>(block.layer.gradient) + start + byte);
}

/* A warp takes a row of patches, two at a time. Outside the image the gradient is zero. */
template <bool Whole>
__device__ __forceinline__ void load_gradient(const region_block &block, patch_gradient *gradients)
{
    constexpr int STEPS = REGION / (2 * PATCH);
    const splat_scene &scene = block.scene;
    const int column = block.corner.x + kp_lane() % 8;
    const int row = block.corner.y + PATCH * warp_index() + kp_lane() / 8;
    const int columns = Whole ? REGION : row < scene.y.size ? scene.x.size - column : 0;
    const int stride = Whole ? GROUP : scene.channels;
    const int channels = Whole ? GROUP : scene.channels - block.group * GROUP;
    float values[STEPS][GROUP];
    with_storage(scene.dtype, [&](auto type) {
        const auto *from =
            static_cast<const typename decltype(type)::type *>(block.layer.gradient) +
            (int64_t{row} * scene.x.size + column) * stride + block.group * GROUP;
#pragma unroll
        for (int step = 0; step < STEPS; step++, from += 8 * stride)
#pragma unroll
            for (int c = 0; c < GROUP; c++)
                values[step][c] = 8 * step < columns && c < channels ? kp_widen(from[c]) : 0;
    });
    const int odd = kp_lane() / PATCH % 2;
#pragma unroll
    for (int copy = 0; copy < 2; copy++)
#pragma unroll
        for (int step = 0; step < STEPS; step++)
#pragma unroll
            for (int c = 0; c < GROUP; c++)
                gradients[8 * warp_index() + 2 * step + odd]
                    .rows[c][(copy ^ odd) * PATCH + kp_lane() / 8]
                    .at[stored_column(kp_lane() % PATCH, c)] = values[step][c];
}

/* Completes a slot, and returns whether it needs the slower loop. A Gaussian that touches no patch
 * gets one item, of weight zero, so that the inner loop never has to search for its next slot. */
__device__ __forceinline__ bool finish_slot(sum_shared *shared, unsigned slot, bool used,
                                            staged_gaussian *g)
{
    if ((g->mask.x | g->mask.y) == 0) {
        g->shape = {-1000, 0, 1, 0};
        g->color.v_by_y = 0;
        g->mask.x = used;
    }
    const int items = __popc(g->mask.x) + __popc(g->mask.y);
    const int through = running_sum(items);
    shared->masks[slot] = g->mask;
    shared->before[slot] = static_cast<unsigned short>(through - items);
    if (kp_lane() == 31)
        shared->items[slot / 32] = through;

    float *color = g->color.at;
    const float divisor = divisor_of(color);
    const float first = divisor == color[0] ? 1 : color[0];
    shared->first_channels[slot] = first;
    color[0] = __int_as_float(g->index);
    color[1] *= kp_fast_reciprocal(divisor);
    color[2] *= kp_fast_reciprocal(divisor);
    return first != 1 || is_needle(g->shape.t_by_v);
}

/* A lane's share of a batch: `count` items, from the highest bit of `mask` on, in slot `slot`. */
struct item_share {
    int slot, count;
    uint2 mask;
};

__device__ __forceinline__ item_share share_items(const sum_shared &shared, int words)
{
    const int items = kp_lane() < words ? shared.items[kp_lane()] : 0;
    const int before = running_sum(items) - items;
    const int total = kp_warp_total(items);
    const int each = (total + REGION_THREADS - 1) / REGION_THREADS;
    int skipped = static_cast<int>(threadIdx.x) * each;
    const int count = min(total - skipped, each);

    const auto before_word = [before](int word) { return __shfl_sync(KP_ALL_LANES, before, word); };
    const int word = last_at_most<32>(skipped, before_word);
    skipped -= before_word(word);
    if (count <= 0)
        return {};
    const unsigned short *found = last_at_most_in<32>(shared.before + 32 * word, skipped);
    const auto slot = static_cast<int>(found - shared.before);
    skipped -= *found;

    const uint2 mask = shared.masks[slot];
    const bool high = skipped < __popc(mask.y);
    const unsigned rest =
        without_top_bits(high ? mask.y : mask.x, high ? skipped : skipped - __popc(mask.y));
    return {slot, count, high ? make_uint2(mask.x, rest) : make_uint2(rest, 0)};
}

/* The slower loop has summed in t. */
template <bool Slow>
__device__ __forceinline__ void flush_sums(axis_moments sums, float t_by_v, axis_moments *total)
{
    if (Slow)
        sums = sums.sheared(-shear_to_t(t_by_v));
    kp_atomic_add(&total->u, kp_pack<float, 4>{{sums.u, sums.v, sums.uu, sums.uv}});
    kp_atomic_add(&total->vv,
                  kp_pack<float, 4>{{sums.vv, sums.color[0], sums.color[1], sums.color[2]}});
}

template <bool Slow, bool Layered>
__device__ __forceinline__ void sum_items(const sum_shared &shared, item_share share,
                                          axis_moments *totals)
{
    const row_order order;
    const int twice_first = in_register(2 * order.first);
    int row_offsets[PATCH];
#pragma unroll
    for (int j = 0; j < PATCH; j++)
        row_offsets[j] = in_register((kp_lane() % 8 ^ j) * 16);

    record_shape shape = shared.batch.shapes[share.slot];
    record_color color = shared.batch.colors[share.slot];
    axis_moments sums = {};
#pragma unroll 1
    for (int left = share.count; left > 0; left--) {
        /* At the end of the body, this would become an outer loop, and lanes would wait for it. */
        if ((share.mask.x | share.mask.y) == 0) {
            flush_sums<Slow>(sums, shape.t_by_v, totals + __float_as_uint(color.at[0]));
            /* From a register, which is fewer instructions than from a constant. */
            const float zero = __uint_as_float(in_register(share.mask.x));
            sums = {zero, zero, zero, zero, zero, {zero, zero, zero}};
            share.slot++;
            share.mask = shared.masks[share.slot];
            shape = shared.batch.shapes[share.slot];
            color = shared.batch.colors[share.slot];
        }
        const int patch = take_top_bit(&share.mask);

        const float dx = fmaf(static_cast<float>(patch & 7), PATCH, -shape.x);
        const float dy = fmaf(static_cast<float>((patch & 56) | twice_first), 0.5F, -shape.y);
        patch_weights weights;
        weights.evaluate<Slow>(shape, color.v_by_y, dx, dy, order,
                               window_on(shared.batch.windows[share.slot], patch));
        const float divided[GROUP] = {Slow ? shared.first_channels[share.slot] : 1, color.at[1],
                                      color.at[2]};
        const kp_pack<float, PATCH> *rows[PATCH];
#pragma unroll
        for (int j = 0; j < PATCH; j++)
            rows[j] = reinterpret_cast<const kp_pack<float, PATCH> *>(
                reinterpret_cast<const char *>(&shared.gradients[patch]) + row_offsets[j]);
        float dots[PATCH][PATCH];
        add_colors<Layered>(weights, divided, rows, 2 * PATCH, dots, &sums);
        if (Slow)
            add_moments_in_t(weights, dots, &sums);
        else
            add_moments_in_u(weights, shape.u_by_x, dots, &sums);
    }
    if (share.count > 0)
        flush_sums<Slow>(sums, shape.t_by_v, totals + __float_as_uint(color.at[0]));
}

template <typename Canvas>
__global__ void __launch_bounds__(REGION_THREADS, REGION_BLOCKS)
    sum_regions(const __grid_constant__ Canvas canvas, const __grid_constant__ region_bins bins)
{
    kp_chain_release();
    KP_SHARED_DYNAMIC(shared, sum_shared);
    const region_block block(canvas, bins, own_region(bins));
    if (block.is_idle())
        return;

    /* Binning may still run. A layered canvas has just had its gradient read, by the filter. */
    if (!Canvas::LAYERED && block.group == 0)
        prefetch_gradient(block);
    const int2 list = block.gather_runs(&shared->runs, [&] {
        if (block.is_whole())
            load_gradient<true>(block, shared->gradients);
        else
            load_gradient<false>(block, shared->gradients);
    });
    axis_moments *totals = reinterpret_cast<axis_moments *>(bins.zeros);
    for (int first = list.x; first < list.y; first += BATCH) {
        if (first > list.x)
            __syncthreads();
        const int count = min(list.y - first, BATCH);
        const bool slow = block.stage(
            shared->runs, first, count, &shared->batch, [&](unsigned slot, staged_gaussian *g) {
                return finish_slot(shared, slot, static_cast<int>(slot) < count, g);
            });
        const item_share share = share_items(*shared, (count + 31) / 32);
        __syncwarp();
        if (slow)
            sum_items<true, Canvas::LAYERED>(*shared, share, totals);
        else
            sum_items<false, Canvas::LAYERED>(*shared, share, totals);
    }
}

template <int LeastChunk>
region_bins backward_bins(const splat_scene &scene, int2 canvas_size, const kp_device *device,
                          workspace_cursor *cursor)
{
    region_bins bins = size_bins(scene, canvas_size, device, LeastChunk);
    place_bins(scene, int64_t{scene.n} * scene.groups * int64_t{sizeof(axis_moments)}, &bins,
               cursor);
    bins.cost_by_area = true;
    return bins;
}

/* Continues the chain that binning started. `Map` is as gradient_map. */
template <typename Map, typename Canvas>
kp_status sum_canvas(const Canvas &canvas, const region_bins &bins, const kp_splat_args *args,
                     const kp_context *context)
{
    const splat_scene &scene = canvas.scene();
    KP_TRY(kp_launch_chained(sum_regions<Canvas>, {bins.regions + bins.extra_jobs, scene.groups},
                             REGION_THREADS, sizeof(sum_shared), context, canvas, bins));
    const int64_t blocks = kp_ceil_div(scene.n, FINISH_THREADS);
    const size_t rows = sizeof(float) * FINISH_THREADS * std::max(scene.channels, 3);
    return kp_launch_chained(
        finish_moments<Map>, blocks, FINISH_THREADS,
        spreading_shared_bytes(blocks, rows, context->device), context, image_layer(args),
        reinterpret_cast<const axis_moments *>(bins.zeros),
        gradient_tensors{args->grad_sigmas, args->grad_coords, args->grad_colors});
}

} // namespace

#endif
