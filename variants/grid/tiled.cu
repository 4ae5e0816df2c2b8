/* grid/tiled: a block sums many tasks in one tile of the grid, in shared memory.
 * Idea:     `columns` is limited by its atomic adds to global memory. Here each warp walks only the
 *           part of a task that falls in its block's tile, and the grid gets one add for each point
 *           of the tile. A coarse grid, on which tasks wrap, is a single tile.
 * Accepts:  what `columns` does.
 * Rounding: adds in any order.
 * Weakness: each tile tests every task's box, and a task is set up again in each tile that it
 *           touches, so `columns` is faster on most grids of more than one tile.
 */
#include "variants/grid/common/spread.h"

namespace
{

enum { SIDE_KNOB, WARPS_KNOB, WAVES_KNOB };
const kp_knob knobs[] = {KP_KNOB("side", 26, 20), KP_KNOB("warps", 32, 24, 16),
                         KP_KNOB("waves", 4, 2, 8), KP_END};

struct tiling {
    int points[3]; /* of the grid */
    int side[3], count[3];

    /* Pairs of rows are interleaved, so that half a warp, 8 x 2 points, meets every bank once. */
    __host__ __device__ int plane() const
    {
        return side[0] * (side[1] + side[1] % 2);
    }
    __host__ __device__ int size() const
    {
        return plane() * side[2];
    }
};

struct tile {
    const tiling &tiles;
    int low[3], high[3];

    __device__ tile(const tiling &all, int number) : tiles(all)
    {
#pragma unroll
        for (int e = 0; e < 3; e++) {
            low[e] = number % all.count[e] * all.side[e];
            high[e] = min(low[e] + all.side[e], all.points[e]) - 1;
            number /= all.count[e];
        }
    }
    __device__ kp_grid_span narrow(const lattice &cell, const kp_grid_span &span, int e) const
    {
        const int own = e == 0 ? low[0] : e == 1 ? low[1] : low[2];
        return clipped(span, own, own + tiles.side[e] - 1, cell.period[e]);
    }
    __device__ int lead(const kp_grid_span &) const
    {
        return 0;
    }
    __device__ int place(const lattice &, int e, int stored) const
    {
        const int y = stored - low[1];
        return e == 0   ? 2 * (stored - low[0])
               : e == 1 ? (y & ~1) * tiles.side[0] + (y & 1)
                        : (stored - low[2]) * tiles.plane();
    }
    __device__ bool meets(const lattice &cell, const kp_grid_box &box) const
    {
        return narrow(cell, box.along[2], 2).count > 0 && narrow(cell, box.along[1], 1).count > 0 &&
               narrow(cell, box.along[0], 0).count > 0;
    }
};

__device__ void flush(const lattice &cell, const tile &own, const double *sums, double *grid)
{
    const int rows = own.high[1] - own.low[1] + 1;
    const int x = own.low[0] + kp_lane();
    for (int row = threadIdx.x / 32;
         row < rows * (own.high[2] - own.low[2] + 1) && x <= own.high[0]; row += blockDim.x / 32) {
        const int y = own.low[1] + row % rows;
        const int z = own.low[2] + row / rows;
        const double sum =
            sums[own.place(cell, 0, x) + own.place(cell, 1, y) + own.place(cell, 2, z)];
        if (sum != 0)
            atomicAdd(&grid[x + y * cell.stride[1] + z * cell.stride[2]], sum);
    }
}

/* blockIdx.x is the tile. The warps of all its blocks take the tasks round-robin. */
template <int Group, bool Diagonal>
__global__ void __launch_bounds__(32 * resident_warps(Group))
    spread_in_tiles(const __grid_constant__ lattice cell, const __grid_constant__ tiling tiles,
                    task_list list, double *grid)
{
    KP_SHARED_DYNAMIC(tables, axis_tables);
    const unsigned warps = blockDim.x / 32;
    auto *sums = reinterpret_cast<double *>(tables + warps);
    for (int i = threadIdx.x; i < tiles.size(); i += blockDim.x)
        sums[i] = 0;
    __syncthreads();

    const tile own(tiles, blockIdx.x);
    const unsigned count = *list.count;
    const unsigned turn = gridDim.y * warps;
    for (unsigned first = blockIdx.y * warps + threadIdx.x / 32; first < count;
         first += 32 * turn) {
        const unsigned tested = first + kp_lane() * turn;
        const bool meets = tested < count && own.meets(cell, list.tasks[tested].box);
        for (unsigned left = __ballot_sync(KP_ALL_LANES, meets); left; left &= left - 1) {
            const placed_task &task = list.tasks[first + (__ffs(left) - 1) * turn];
            spreader<Group> visitor(list, task, sums);
            walk<Diagonal>(tables[threadIdx.x / 32], cell, own, task.box, visitor);
        }
    }
    __syncthreads();
    flush(cell, own, sums, grid);
}

size_t shared_bytes(const tiling &tiles, int warps)
{
    return warps * sizeof(axis_tables) + tiles.size() * sizeof(double);
}

/* Equal tiles, as large as the knob and the GPU allow. */
tiling cut(const kp_grid_frame &frame, int side, int warps, const kp_device *device)
{
    tiling tiles = {};
    for (int e = 0; e < 3; e++) {
        tiles.points[e] = frame.points[e];
        tiles.count[e] = static_cast<int>(kp_ceil_div(frame.points[e], side));
        tiles.side[e] = static_cast<int>(kp_ceil_div(frame.points[e], tiles.count[e]));
    }
    const bool fits = shared_bytes(tiles, warps) <= static_cast<size_t>(device->shared_bytes);
    return fits || side == 1 ? tiles : cut(frame, side - 1, warps, device);
}

template <int Group, bool Diagonal>
kp_status launch_group(const kp_grid_args *args, const task_list &list, int64_t most,
                       const kp_context *context)
{
    const kp_device *device = context->device;
    const int64_t room_for_tables = device->shared_bytes / 2 / sizeof(axis_tables);
    const int warps =
        static_cast<int>(min(min(most, room_for_tables),
                             int64_t{min(context->knobs[WARPS_KNOB], resident_warps(Group))}));
    const tiling tiles = cut(args->frame, context->knobs[SIDE_KNOB], warps, device);
    const size_t bytes = shared_bytes(tiles, warps);
    const int64_t tile_count = int64_t{tiles.count[0]} * tiles.count[1] * tiles.count[2];

    /* The blocks of a single tile have equal work. Tiles differ, and need waves to even out. */
    const int64_t resident = min(device->shared_bytes / static_cast<int64_t>(bytes),
                                 int64_t{resident_warps(Group) / warps});
    const int64_t blocks =
        device->multiprocessors * resident * (tile_count > 1 ? context->knobs[WAVES_KNOB] : 1);
    const int64_t shares = min(max(blocks / tile_count, int64_t{1}), kp_ceil_div(most, warps));
    return kp_launch(spread_in_tiles<Group, Diagonal>, {tile_count, shares}, 32 * warps, bytes,
                     context, lattice_of(args->frame), tiles, list, args->grid);
}

kp_status collocate(const kp_grid_args *args, const kp_context *context)
{
    return collocate_groups(
        args, context, [&](auto group, auto diagonal, const task_list &list, int64_t most) {
            return launch_group<decltype(group)::value, decltype(diagonal)::value>(args, list, most,
                                                                                   context);
        });
}

} // namespace

KP_VARIANT(collocate, .name = "tiled", .summary = "columns, summed in tiles in shared memory",
           .improves_on = "naive", .knobs = knobs, .refuses = refuses_large_tables,
           .workspace = batch_bytes, .launch = collocate);
