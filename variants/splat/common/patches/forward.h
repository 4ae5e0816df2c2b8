/* The forward pass of patches.cu. The masks are transposed, which gives each patch the slots that
 * touch it. Four lanes share those equally, each with a copy of the patch in its registers. A warp
 * has 4 x 2 patches. */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_FORWARD_H
#define VARIANTS_SPLAT_COMMON_PATCHES_FORWARD_H

#include "variants/splat/common/patches/binning.h"
#include "variants/splat/common/patches/staging.h"
#include "variants/splat/common/patches/weights.h"

namespace
{

constexpr int COPIES = 4;
constexpr int ROW_VALUES = PATCH * GROUP;
constexpr int WARP_WIDTH = 4 * PATCH, WARP_HEIGHT = 2 * PATCH;
constexpr int REGION_WARPS = REGION_THREADS / 32;

/* One row of a patch. */
struct alignas(16) patch_row {
    float at[ROW_VALUES];
};

/* An empty word of a patch's list is drawn as one item, the slot of no colour that leads the word.
 * So the inner loop never has to search for its next item. */
struct draw_shared {
    staged_batch<1> batch;
    patch_row pixels[REGION_WARPS][32]; /* in the image's order */
    unsigned lists[PATCHES][WORDS + 1]; /* each ends in a zero, which is read but not used */
    run_table runs;
};

/* Where the parts of a split region add up their sums. */
struct alignas(16) split_region {
    kp_pack<float, 4> sums[ROW_VALUES / 4][REGION_THREADS];
    int arrived[REGION_WARPS];
};

__device__ __forceinline__ int own_patch()
{
    const unsigned thread = thread_number();
    return static_cast<int>(thread / 64 * 16 + thread / 16 % 2 * 8 + thread / 32 % 2 * 4 +
                            thread / 4 % 4);
}

__device__ __forceinline__ patch_row *own_row(draw_shared *shared)
{
    const unsigned thread = thread_number();
    const unsigned row = thread / 16 % 2 * PATCH + thread % PATCH;
    return &shared->pixels[thread / 32][4 * row + thread / 4 % 4];
}

/* A lane's share of a list: `count` items, from the highest bit of `bits` on, in word `word`. A
 * lane that has none draws the slot of no colour, so that the inner loop needs no test before it.
 */
struct list_share {
    int word, count;
    unsigned bits;
};

/* Each lane counts a quarter of the words, and walks from there to its quarter of the items. */
__device__ __forceinline__ list_share share_list(const unsigned *list, int words)
{
    const auto items_of = [list](int word) { return __popc(max(list[word], 1U)); };
    const int copy = static_cast<int>(thread_number() % COPIES);
    const int quarter = (words + COPIES - 1) / COPIES;
    int word = min(copy * quarter, words);
    int counted = 0;
#pragma unroll
    for (int i = 0; i < (WORDS + COPIES - 1) / COPIES; i++)
        if (i < min(quarter, words - word))
            counted += items_of(word + i);
    const int neighbour = __shfl_xor_sync(KP_ALL_LANES, counted, 1);
    const int other_pair = __shfl_xor_sync(KP_ALL_LANES, counted + neighbour, 2);
    const int total = counted + neighbour + other_pair;
    const int each = (total + COPIES - 1) / COPIES;
    if (copy * each >= total)
        return {0, 1, 0};

    int skipped = copy * each - (copy & 1 ? neighbour : 0) - (copy & 2 ? other_pair : 0);
    while (skipped < 0)
        skipped += items_of(--word);
    while (skipped >= items_of(word))
        skipped -= items_of(word++);
    return {word, min(each, total - copy * each), without_top_bits(list[word], skipped)};
}

template <bool Windowed>
__device__ __forceinline__ void draw_items(const draw_shared &shared, int patch, list_share share,
                                           patch_row *sums)
{
    const row_order order;
    const float x = in_register(static_cast<float>(patch % 8 * PATCH));
    const int row = patch / 8 * PATCH + order.first;
    const float y = in_register(static_cast<float>(row));
    const unsigned *word = &shared.lists[patch][share.word];
    int base = shared.batch.place_of(32 * share.word);
    int next = base + take_top_bit(&share.bits);
#pragma unroll 1
    do {
        const int place = next;
        const record_shape shape = shared.batch.shapes[place];
        const record_color color = shared.batch.colors[place];
        if (share.bits == 0) {
            share.bits = *++word;
            base += shared.batch.PITCH;
        }
        next = base + take_top_bit(&share.bits);
        patch_weights weights;
        weights.evaluate<Windowed>(shape, color.v_by_y, x - shape.x, y - shape.y, order,
                                   window_on(shared.batch.windows[place], patch));
#pragma unroll
        for (int j = 0; j < PATCH; j++)
#pragma unroll
            for (int i = 0; i < ROW_VALUES; i++)
                sums[j].at[i] = fmaf(color.at[i % GROUP], weights.at[j][i / GROUP], sums[j].at[i]);
    } while (--share.count > 0);
}

/* Adds a staged batch to this lane's row of `pixels`. */
__device__ __forceinline__ void draw_batch(draw_shared *shared, int words, bool windowed)
{
    const int patch = own_patch();
    const list_share share = share_list(shared->lists[patch], words);
    __syncwarp();
    patch_row sums[PATCH] = {};
    if (windowed)
        draw_items<true>(*shared, patch, share, sums);
    else
        draw_items<false>(*shared, patch, share, sums);

    __syncwarp();
#pragma unroll
    for (int j = 1; j < PATCH; j++)
#pragma unroll
        for (int i = 0; i < ROW_VALUES; i++)
            sums[0].at[i] += __shfl_xor_sync(KP_ALL_LANES, sums[j].at[i], j);
    patch_row *own = own_row(shared);
    patch_row row = *own;
#pragma unroll
    for (int i = 0; i < ROW_VALUES; i++)
        row.at[i] += sums[0].at[i];
    *own = row;
}

/* Returns true, with all the parts' sum in `row`, in the warp that comes last. */
__device__ __forceinline__ bool join_parts(split_region *split, int parts, patch_row *row)
{
#pragma unroll
    for (int i = 0; i < ROW_VALUES / 4; i++)
        kp_atomic_add(split->sums[i][threadIdx.x].at, kp_load<4>(&row->at[4 * i]));
    __syncwarp();
    bool last = false;
    if (kp_lane() == 0) {
        __threadfence();
        last = atomicAdd(&split->arrived[warp_index()], 1) == parts - 1;
        if (last)
            __threadfence();
    }
    __syncwarp();
    if (!__any_sync(KP_ALL_LANES, last))
        return false;
#pragma unroll
    for (int i = 0; i < ROW_VALUES / 4; i++)
        kp_store(&row->at[4 * i], kp_load<4>(split->sums[i][threadIdx.x].at));
    return true;
}

/* `visit(element of the image, value)` for the warp's pixels, coalesced: two rows are 3 x 32
 * values. */
template <bool Whole, typename T, typename Visit>
__device__ __forceinline__ void visit_pixels(const region_block &block, T *image, float *values,
                                             Visit visit)
{
    constexpr int LINE = WARP_WIDTH * GROUP;
    const splat_scene &scene = block.scene;
    const int left = block.corner.x + warp_index() % 2 * WARP_WIDTH;
    const int top = block.corner.y + warp_index() / 2 * WARP_HEIGHT;
    const int pitch = scene.x.size * scene.channels;
    T *corner = image + int64_t{top} * pitch + left * scene.channels + block.group * GROUP;
#pragma unroll
    for (int step = 0; step < 2 * LINE / 32; step++) {
        const unsigned value = 32 * step + kp_lane();
        const int row = static_cast<int>(value / LINE);
        const int column = static_cast<int>(value % LINE / GROUP);
        const int channel = static_cast<int>(value % GROUP);
        const bool exists =
            left + column < scene.x.size && block.group * GROUP + channel < scene.channels;
        const int rows = exists ? scene.y.size - top - row : 0;
        const int along =
            Whole ? static_cast<int>(value % LINE) : column * scene.channels + channel;
        T *element = corner + (row * pitch + along);
#pragma unroll
        for (int down = 0; down < WARP_HEIGHT; down += 2)
            if (Whole || down < rows)
                visit(element[down * pitch], values[down * LINE + value]);
    }
}

__device__ __forceinline__ void store_pixels(const region_block &block, float *values)
{
    with_storage(block.scene.dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        T *image = static_cast<T *>(block.layer.image);
        if (block.layer.accumulate)
            visit_pixels<false>(block, image, values,
                                [](T &old, float &value) { value += kp_widen(old); });
        const auto store = [](T &to, float &value) { to = kp_narrow<T>(value); };
        if (block.is_whole())
            visit_pixels<true>(block, image, values, store);
        else
            visit_pixels<false>(block, image, values, store);
    });
}

__device__ __forceinline__ void clear_shared(draw_shared *shared)
{
    *own_row(shared) = {};
    if (threadIdx.x < WORDS) {
        const int spare = shared->batch.place_of(32 * threadIdx.x) - 1;
        shared->batch.shapes[spare] = {};
        shared->batch.colors[spare] = {};
        shared->batch.windows[spare] = {};
    }
}

template <typename Canvas>
__global__ void __launch_bounds__(REGION_THREADS, REGION_BLOCKS)
    draw_regions(const __grid_constant__ Canvas canvas, const __grid_constant__ region_bins bins)
{
    kp_chain_release();
    KP_SHARED_DYNAMIC(shared, draw_shared);
    const region_block block(canvas, bins, own_region(bins));
    if (block.is_idle())
        return;

    const int2 list = block.gather_runs(&shared->runs, [&] { clear_shared(shared); });
    for (int first = list.x; first < list.y; first += BATCH) {
        if (first > list.x)
            __syncthreads();
        const int count = min(list.y - first, BATCH);
        const int words = (count + 31) / 32;
        const unsigned lane = thread_number() % 32;
        if (const unsigned patch = thread_number(); patch < PATCHES)
            shared->lists[patch][words] = 0;
        const bool windowed = block.stage(
            shared->runs, first, count, &shared->batch, [&](unsigned slot, staged_gaussian *g) {
                shared->lists[slot % 32][slot / 32] = transpose_bits(g->mask.x, lane);
                shared->lists[32 + slot % 32][slot / 32] = transpose_bits(g->mask.y, lane);
                return false;
            });
        draw_batch(shared, words, windowed);
    }

    const region_job job = bins.jobs[blockIdx.x];
    split_region *splits = reinterpret_cast<split_region *>(bins.zeros);
    if (job.parts > 1 && !join_parts(&splits[job.split * block.scene.groups + block.group],
                                     job.parts, own_row(shared)))
        return;
    __syncwarp();
    store_pixels(block, reinterpret_cast<float *>(shared->pixels[warp_index()]));
}

inline region_bins forward_bins(const splat_scene &scene, int2 canvas_size, const kp_device *device,
                                workspace_cursor *cursor)
{
    region_bins bins = size_bins(scene, canvas_size, device);
    const int64_t splits = std::min(bins.regions, bins.extra_jobs / 2);
    place_bins(scene, splits * scene.groups * int64_t{sizeof(split_region)}, &bins, cursor);
    return bins;
}

/* Starts a chain. */
template <typename Canvas>
kp_status draw_canvas(const Canvas &canvas, const region_bins &bins, const kp_context *context)
{
    KP_TRY(launch_binning(canvas, bins, context));
    return kp_launch_chained(draw_regions<Canvas>,
                             {bins.regions + bins.extra_jobs, canvas.scene().groups},
                             REGION_THREADS, sizeof(draw_shared), context, canvas, bins);
}

} // namespace

#endif
