/* The sizes and the workspace that the kernels of patches.cu share. */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_LAYOUT_H
#define VARIANTS_SPLAT_COMMON_PATCHES_LAYOUT_H

#include "variants/splat/common/gaussian.h"
#include "variants/splat/common/workspace.h"

#include <algorithm>

namespace
{

constexpr int PATCH = 4; /* the side of a patch, in pixels */
constexpr int REGION_SHIFT = 5;
constexpr int REGION = 1 << REGION_SHIFT; /* the side of a region */
constexpr int PATCHES = 64;               /* of a region, row by row */
constexpr int GROUP = 3;                  /* channels of a pass */

constexpr int REGION_THREADS = 256;
constexpr int REGION_BLOCKS = 3; /* that a multiprocessor holds */
constexpr int MAX_BIN_THREADS = 1024;
/* The least size of a chunk, and that where another kernel runs beside binning: fewer blocks leave
 * it more multiprocessors. */
constexpr int LEAST_CHUNK = 32, LEAST_SHARING_CHUNK = 128;
constexpr int STATIC_SHARED = 1024; /* bytes, at most, of the binning kernel */

/* A Gaussian's number within its chunk. */
using local_entry = unsigned short;

/* weight = 2^-(t^2 + v^2), with u = u_by_x dx, v = v_by_y dy and t = u + t_by_v v. */
struct alignas(16) record_shape {
    float x, y;
    float u_by_x, t_by_v;
};

struct alignas(16) record_color {
    float v_by_y;
    float at[GROUP];
};

struct alignas(16) patch_record {
    record_shape shape;
    record_color color;
};

/* In global memory, the sign of a record's u_by_x is bit 1 of its mark, and that of v_by_y bit 0.
 */
constexpr int PLAIN_MARK = 0;
constexpr int CUT_MARK =
    1; /* the window may cut a patch that it touches; level l > 0 has CUT_MARK + l */

/* A record but for its colour. */
struct record_form {
    record_shape shape;
    float v_by_y;
    float gain; /* of the colour */
    int mark;

    __device__ patch_record with(const float *color) const
    {
        return {{shape.x, shape.y, mark & 2 ? -shape.u_by_x : shape.u_by_x, shape.t_by_v},
                {mark & 1 ? -v_by_y : v_by_y, {color[0] * gain, color[1] * gain, color[2] * gain}}};
    }
};

/* A block's work: one of the equal parts of a region's list. */
struct alignas(16) region_job {
    int region;
    int part, parts; /* no parts: the block has nothing to do */
    int split;       /* a number of its own for each region that has several parts */
};

/* How the lanes that share a box step over it. */
struct lane_grid {
    int across_shift, down_shift;

    __host__ __device__ int shift() const
    {
        return across_shift + down_shift;
    }
};

struct region_bins {
    int columns, rows, regions;
    float per_column; /* 1 / columns */

    /* A chunk is the consecutive Gaussians that one block bins. */
    int threads, regions_per_thread; /* of that block */
    lane_grid lanes;                 /* that share a Gaussian there */
    int chunks, chunk_size;
    int capacity;          /* entries of a chunk */
    patch_record *records; /* by group of channels and Gaussian */
    int *entries;          /* numbers of Gaussians, by chunk and then by region */
    int2 *runs;            /* by chunk and region: its first entry, and how many it has */

    /* Job i is the first part of region i. The further parts follow, and then empty jobs. */
    region_job *jobs;
    int extra_jobs;
    bool cost_by_area; /* a region's time follows the area that boxes cover, not their number */

    /* For the pass's own use, binning also zeroes some memory. */
    uint4 *zeros;
    int zero_count;

    /* A region's column and row. There are few enough regions for fp32 to divide them exactly. */
    __device__ int2 position_of(int region) const
    {
        const int row = __float2int_rd((static_cast<float>(region) + 0.5F) * per_column);
        return make_int2(region - row * columns, row);
    }

    __device__ int2 corner_of(int region) const
    {
        const int2 position = position_of(region);
        return make_int2(position.x * REGION, position.y * REGION);
    }

    /* A counter for each region, and then a chunk's entries. */
    size_t shared_bytes() const
    {
        return regions * sizeof(int) + capacity * sizeof(local_entry);
    }
};

inline splat_scene patch_scene(const kp_splat_args *args)
{
    splat_scene scene = scene_of(args, FULL_REACH);
    scene.groups = static_cast<int>(kp_ceil_div(scene.channels, GROUP));
    return scene;
}

/* A multiprocessor bins one chunk, or two in a large scene, and one of them writes the jobs
 * instead. A region's block has a thread for each chunk. */
inline region_bins size_bins(const splat_scene &scene, int2 canvas_size, const kp_device *device,
                             int least_chunk = LEAST_CHUNK)
{
    const auto ceil_div = [](int count, int step) {
        return static_cast<int>(kp_ceil_div(count, step));
    };
    region_bins bins = {};
    bins.columns = ceil_div(canvas_size.x, REGION);
    bins.rows = ceil_div(canvas_size.y, REGION);
    bins.regions = bins.columns * bins.rows;
    bins.per_column = 1 / static_cast<float>(std::max(bins.columns, 1));

    const int waves = scene.n / device->multiprocessors > 8192 ? 2 : 1;
    const int most_chunks = std::clamp(waves * device->multiprocessors - 1, 1, REGION_THREADS);
    bins.chunk_size = std::max(32 * ceil_div(scene.n, 32 * most_chunks), least_chunk);
    bins.chunks = ceil_div(scene.n, bins.chunk_size);
    bins.threads = bins.chunk_size > MAX_BIN_THREADS / 2 ? MAX_BIN_THREADS : MAX_BIN_THREADS / 2;
    bins.regions_per_thread = ceil_div(bins.regions, bins.threads);
    for (int shift = 1; bins.chunk_size <= bins.threads >> shift; shift++)
        bins.lanes = {shift / 2, shift - shift / 2};

    const int64_t room = device->shared_bytes - STATIC_SHARED - bins.regions * int64_t{sizeof(int)};
    bins.capacity = std::min(8 * bins.chunk_size + std::min(2048, 32 * bins.regions),
                             static_cast<int>(room / int64_t{sizeof(local_entry)}));

    /* A small scene cannot use a whole wave of blocks, and is spared the idle ones. */
    bins.extra_jobs = std::min(REGION_BLOCKS * device->multiprocessors,
                               scene.n / 8 * std::min(bins.regions, 16) / 16);
    return bins;
}

/* `zero_bytes`, a multiple of 16, are at `zeros`. */
inline void place_bins(const splat_scene &scene, int64_t zero_bytes, region_bins *bins,
                       workspace_cursor *cursor)
{
    bins->records = cursor->take<patch_record>(int64_t{scene.n} * scene.groups);
    bins->entries = cursor->take<int>(int64_t{bins->chunks} * bins->capacity);
    bins->runs = cursor->take<int2>(int64_t{bins->chunks} * bins->regions);
    bins->jobs = cursor->take<region_job>(bins->regions + bins->extra_jobs);
    bins->zero_count = static_cast<int>(zero_bytes / int64_t{sizeof(uint4)});
    bins->zeros = cursor->take<uint4>(bins->zero_count);
}

/* The first limits also keep a chunk's count of pairs within 31 bits. */
inline const char *canvas_refuses(const kp_splat_args *args, int2 size, const kp_device *device)
{
    constexpr int LIMIT = 46000;
    const char *const reason = "shared memory does not hold a chunk's lists, and a counter for "
                               "every 32 x 32 pixels";
    if (args->n > int64_t{LIMIT} * REGION_THREADS ||
        kp_ceil_div(size.x, REGION) * kp_ceil_div(size.y, REGION) > LIMIT)
        return reason;
    const region_bins bins = size_bins(patch_scene(args), size, device, LEAST_SHARING_CHUNK);
    return bins.chunk_size > LIMIT || bins.capacity < 2 * bins.chunk_size ? reason : nullptr;
}

/* A chained launch packs its blocks onto the multiprocessors that are free first. Asking for more
 * shared memory than is needed spreads a small grid over half of them or more. */
inline size_t spreading_shared_bytes(int64_t blocks, size_t needed, const kp_device *device)
{
    const int64_t each = 2 * kp_ceil_div(blocks, device->multiprocessors) + 1;
    return std::clamp<size_t>(device->shared_bytes / each, needed, 48 << 10);
}

} // namespace

#endif
