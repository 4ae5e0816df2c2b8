/* Plain CUDA that checks its own results, here and on a GPU. A variant named lacks_* uses what the
 * interpreter cannot run. */
#include "tests/ptx/scenario.h"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_fp8.h>
#include <mma.h>

#define TID static_cast<int>(threadIdx.x)
#define HOST(name) void name(const kp_scenario_args *, int *w [[maybe_unused]], cudaStream_t stream)

extern "C" int cublasCreate_v2(void **handle);

namespace cg = cooperative_groups;

namespace
{

__global__ void expect(const int *at, int value)
{
    assert(*at == value);
}

__global__ void count_up(int *w)
{
    w[kp_thread_index()] = static_cast<int>(kp_thread_index());
}

/* The language. */

struct pair {
    int values[3];
    double real;
};

__device__ __noinline__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ __noinline__ pair bumped(pair p, int which)
{
    p.values[which % 3]++;
    return p;
}

__device__ __noinline__ int twice(int x)
{
    return 2 * x;
}

__device__ int (*functions[])(int) = {fibonacci, twice};

__global__ void calls(int *w)
{
    const int known[] = {0, 1, 1, 2, 3, 5, 8, 13};
    assert(functions[TID % 2](TID / 8) == (TID % 2 ? TID / 8 * 2 : known[TID / 8]));
    const pair p = bumped({{1, 2, 3}, 0.5}, TID);
    assert(p.values[TID % 3] == TID % 3 + 2 && p.real == 0.5);
    int *own = static_cast<int *>(malloc(sizeof *own));
    *own = TID;
    w[TID] = *own;
    free(own);
    if (TID == 5)
        printf("printed %d %5.2f %s %lld %#x%%\n", TID, 1.5, "text", 1LL << 40, 255);
}
SCENARIO(calls, just<calls, 1, 64>);

/* Lanes leave the loop at different times, and meet behind it. */
__global__ void reconverges(int *w)
{
    for (int i = 0; i < TID % 5; i++) {
        if (w[i] == TID)
            continue;
        w[64 + TID] += i;
    }
    assert(__activemask() == ~0U);
}
SCENARIO(reconverges, just<reconverges, 1, 64>);

__global__ void numbers(int *w)
{
    const float x = static_cast<float>(w[0] + TID);
    assert(__half2float(__hfma(__float2half(x), 2, 1)) == 2 * x + 1);
    assert(__low2float(__hadd2(__float2bfloat162_rn(x), __float2bfloat162_rn(1))) == x + 1);
    assert(static_cast<float>(__nv_fp8_e4m3(x * 1000)) == (TID ? 448 : 0));
    assert(fabsf(logf(expf(x)) - x) < 1e-5F && fabs(asin(sin(x / 32.0)) - x / 32.0) < 1e-14);
    assert(__vadd4(0x01FF0102 + w[0], 0x01010101) == 0x02000203 &&
           __vsadu4(w[0], 0x01020304) == 10);
}
SCENARIO(numbers, just<numbers, 1, 32>);

/* The runtime. */

__constant__ int table[2];
__device__ int total;

__global__ void add_table()
{
    atomicAdd(&total, table[TID % 2]);
}

HOST(runtime)
{
    const int values[] = {3, 4}, zero = 0;
    int sum = 0, blocks = 0, *own = nullptr;
    cudaDeviceProp device;
    cudaMemcpyToSymbol(table, values, sizeof values);
    cudaMemcpyToSymbol(total, &zero, sizeof zero);
    add_table<<<2, 32>>>();
    cudaMemcpyFromSymbol(&sum, total, sizeof sum);
    cudaGetDeviceProperties(&device, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add_table, 1024, 0);
    sum += device.warpSize + (blocks > 0);
    cudaMalloc(&own, sizeof sum);
    cudaMemcpyAsync(own, &sum, sizeof sum, cudaMemcpyHostToDevice, stream);
    expect<<<1, 1, 0, stream>>>(own, 32 * 7 + 33);
    cudaFree(own);
}
SCENARIO(runtime, runtime);

HOST(queries)
{
    size_t stack = 0;
    cudaDeviceSetLimit(cudaLimitStackSize, 4096);
    cudaDeviceGetLimit(&stack, cudaLimitStackSize);
    count_up<<<1, 2, 0, stream>>>(w);
    expect<<<1, 1, 0, stream>>>(w + 1, stack == 4096);
    for (const unsigned given : {cudaStreamDefault, cudaStreamNonBlocking}) {
        cudaStream_t side = nullptr;
        unsigned flags = ~0U;
        cudaStreamCreateWithFlags(&side, given);
        cudaStreamGetFlags(side, &flags);
        cudaStreamDestroy(side);
        expect<<<1, 1, 0, stream>>>(w + 1, flags == given);
    }
}
SCENARIO(queries, queries);

/* Cooperative groups, and libcu++. */

__global__ void groups(int *w)
{
    const cg::grid_group grid = cg::this_grid();
    const cg::thread_block block = cg::this_thread_block();
    const auto eight = cg::tiled_partition<8>(block);
    assert(cg::reduce(eight, 1, cg::plus<int>()) == 8 &&
           cg::inclusive_scan(eight, 1) == TID % 8 + 1);
    assert(cg::reduce(cg::tiled_partition<64>(block), 1, cg::plus<int>()) == 64);
    if (TID % 3 == 0)
        assert(cg::reduce(cg::coalesced_threads(), 1.0F, cg::plus<float>()) >= 1);
    for (int round = 0; round < 3; round++) {
        w[grid.thread_rank()] = round;
        grid.sync();
        assert(w[grid.size() - 1 - grid.thread_rank()] == round);
        grid.sync();
    }
}

HOST(cooperative)
{
    void *arguments[] = {&w};
    cudaLaunchCooperativeKernel(groups, 5, 128, arguments, 0, stream);
}
SCENARIO(cooperative, cooperative);

/* Tiles of several warps use the shared memory that the system reserves, which is each block's own.
 */
__global__ void wide_tiles(int *w)
{
    const auto tile = cg::tiled_partition<128>(cg::this_thread_block());
    assert(cg::reduce(tile, w[0] + static_cast<int>(blockIdx.x), cg::plus<int>()) ==
           128 * blockIdx.x);
}
SCENARIO(wide_tiles, just<wide_tiles, 3, 256>);

#pragma nv_diag_suppress static_var_with_dynamic_init
__global__ void staged(const int *w)
{
    __shared__ __align__(16) int s[2][64];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    const cg::thread_block block = cg::this_thread_block();
    if (TID == 0)
        init(&barrier, block.size());
    auto pipeline = cuda::make_pipeline(block, &state);
    cuda::memcpy_async(block, s[0], w, cuda::aligned_size_t<16>(sizeof s[0]), barrier);
    barrier.arrive_and_wait();
    assert(s[0][63 - TID] == 63 - TID);
    cg::memcpy_async(block, s[1], w + 64, sizeof s[1]);
    cg::wait(block);
    assert(s[1][63 - TID] == 127 - TID);
    block.sync();
    for (int step = 0; step < 6; step++) {
        pipeline.producer_acquire();
        cuda::memcpy_async(block, s[step % 2], w + 64 * step, sizeof s[0], pipeline);
        pipeline.producer_commit();
        pipeline.consumer_wait();
        assert(s[step % 2][63 - TID] == 64 * step + 63 - TID);
        pipeline.consumer_release();
    }
}

HOST(async_copies)
{
    count_up<<<6, 64, 0, stream>>>(w);
    staged<<<2, 64, 0, stream>>>(w);
}
SCENARIO(async_copies, async_copies);

/* CUB. */

__global__ void cub_block(int *)
{
    using sort = cub::BlockRadixSort<int, 64, 2>;
    using reduce = cub::BlockReduce<int, 64>;
    __shared__ sort::TempStorage for_sort;
    __shared__ reduce::TempStorage for_reduce;
    int keys[] = {127 - TID, TID};
    sort(for_sort).Sort(keys);
    const int sum = reduce(for_reduce).Sum(keys[0]);
    assert(keys[0] == 2 * TID && (TID || sum == 63 * 64));
}
SCENARIO(cub_block, just<cub_block, 2, 64>);

HOST(cub_device)
{
    const int n = 25600;
    size_t bytes = (WORKSPACE_INTS - 2 * n - 256) * sizeof(int);
    count_up<<<n / 256, 256, 0, stream>>>(w);
    cub::DeviceScan::InclusiveSum(w + 2 * n + 256, bytes, w, w + n, n, stream);
    cub::DeviceReduce::Sum(w + 2 * n + 256, bytes, w, w + 2 * n, n, stream);
    expect<<<1, 1, 0, stream>>>(w + 2 * n - 1, n / 2 * (n - 1));
    expect<<<1, 1, 0, stream>>>(w + 2 * n, n / 2 * (n - 1));
}
SCENARIO(cub_device, cub_device);

__global__ void tensor_cores(int *)
{
    using namespace nvcuda::wmma;
    __shared__ __align__(32) __half a[256];
    __shared__ __align__(32) float product[256];
    fragment<matrix_a, 16, 16, 16, __half, row_major> left;
    fragment<matrix_b, 16, 16, 16, __half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sums;
    for (int i = TID; i < 256; i += 32)
        a[i] = i / 16;
    __syncwarp();
    fill_fragment(sums, 1);
    load_matrix_sync(left, a, 16);
    load_matrix_sync(right, a, 16);
    mma_sync(sums, left, right, sums);
    store_matrix_sync(product, sums, 16, mem_row_major);
    for (int i = TID; i < 256; i += 32)
        assert(product[i] == static_cast<float>(i / 16 * (i % 16) * 16 + 1));
}
SCENARIO(tensor_cores, just<tensor_cores, 1, 32>);

/* What it lacks. */

__global__ void fetch(int *w)
{
    w[0] = tex1Dfetch<int>(w[1], 0); // lacks_texture
}
SCENARIO(lacks_texture, just<fetch, 1, 1>);

__global__ void tensor_map(int *w)
{
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%1];" ::"l"(w),
                 "r"(0));
}
SCENARIO(lacks_tma, just<tensor_map, 1, 1>);

HOST(library)
{
    cublasCreate_v2(reinterpret_cast<void **>(&stream)); // lacks_library
}
SCENARIO(lacks_library, library);

__global__ void busy(int *w)
{
    for (int i = 0; i < 1000; i++)
        atomicAdd(w, i);
}
SCENARIO(lacks_time, just<busy, 1 << 20, 32>);

} // namespace
