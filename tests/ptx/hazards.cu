/* Each way to order accesses, done right and with one slip. NAME_right must pass. NAME_wrong must
 * fail, with the words of its PAIR and every line that a comment marks with its name.
 * NAME_noted must pass, with such words and lines in its note. */
#include "tests/ptx/scenario.h"

#include <mma.h>

#define TID static_cast<int>(threadIdx.x)
#define BID static_cast<int>(blockIdx.x)
#define KERNEL(name)      \
    template <bool right> \
    __global__ void name(int *w)
#define HOST(name)        \
    template <bool right> \
    void name(const kp_scenario_args *args [[maybe_unused]], int *w, cudaStream_t stream)
#define HOST_PAIR(name, words)          \
    SCENARIO(name##_right, name<true>); \
    SCENARIO(name##_wrong, name<false>)
#define PAIR(name, words, blocks, threads)                     \
    SCENARIO(name##_right, just<name<true>, blocks, threads>); \
    SCENARIO(name##_wrong, just<name<false>, blocks, threads>)
#define NOTED(name, words, blocks, threads) SCENARIO(name##_noted, just<name, blocks, threads>)

namespace
{

__device__ unsigned address_of(const void *shared)
{
    return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}

/* Within a block. */

KERNEL(read_after_write)
{
    __shared__ int s[64];
    s[TID] = TID; // read_after_write
    if (right)
        __syncthreads();
    w[TID] = s[TID ^ 32]; // read_after_write
}
PAIR(read_after_write, "race in shared memory", 1, 64);

/* The slip changes no value. */
KERNEL(write_after_read)
{
    __shared__ int s[64];
    s[TID] = w[0];
    __syncthreads();
    w[1 + TID] = s[TID ^ 32]; // write_after_read
    if (right)
        __syncthreads();
    s[TID] = w[100]; // write_after_read
    __syncthreads();
    w[200 + TID] = s[0];
}
PAIR(write_after_read, "with no barrier between", 1, 64);

KERNEL(lanes)
{
    __shared__ int s[32];
    s[TID] = TID; // lanes
    if (right)
        __syncwarp();
    w[TID] = s[TID ^ 1]; // lanes
}
PAIR(lanes, "with no __syncwarp between", 1, 32);

KERNEL(half_warps)
{
    __shared__ int s[32];
    s[TID] = TID; // half_warps
    __syncwarp(TID < 16 ? 0xFFFF : 0xFFFF0000);
    w[TID] = s[TID ^ (right ? 8 : 16)]; // half_warps
}
PAIR(half_warps, "with no __syncwarp between", 1, 32);

KERNEL(shuffle_is_no_fence)
{
    __shared__ int s[32];
    s[TID] = TID; // shuffle_is_no_fence
    const int other = __shfl_xor_sync(~0U, TID, 1);
    if (right)
        __syncwarp();
    w[TID] = s[other]; // shuffle_is_no_fence
}
PAIR(shuffle_is_no_fence, "with no __syncwarp between", 1, 32);

KERNEL(bytes)
{
    __shared__ char s[64];
    s[right ? TID : TID / 2] = static_cast<char>(TID); // bytes
    __syncthreads();
    w[TID] = s[TID / 2];
}
PAIR(bytes, "writes it", 1, 64);

/* Warp 0 produces for warp 1, and warp 2 is no party to their barrier. */
KERNEL(named_barrier)
{
    __shared__ int s[32];
    if (TID < 32) {
        s[TID] = TID; // named_barrier
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (TID < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
    }
    if (TID / 32 == (right ? 1 : 2))
        w[TID] = s[TID % 32]; // named_barrier
}
PAIR(named_barrier, "race in shared memory", 1, 96);

KERNEL(zero_then_count)
{
    __shared__ int total;
    if (TID == 0)
        total = 0; // zero_then_count
    if (right)
        __syncthreads();
    atomicAdd(&total, w[TID]); // zero_then_count
    __syncthreads();
    w[TID] = total;
}
PAIR(zero_then_count, "atomically writes", 1, 32);

KERNEL(count_then_read)
{
    atomicAdd(w, 1); // count_then_read
    if (right)
        __syncthreads();
    if (TID == 63)
        w[1] = w[0]; // count_then_read
}
PAIR(count_then_read, "race in global memory", 1, 64);

KERNEL(unwritten)
{
    __shared__ int s[64];
    if (TID < (right ? 64 : 63))
        s[TID] = TID;
    __syncthreads();
    w[TID] = s[63 - TID]; // unwritten
}
PAIR(unwritten, "never written", 1, 64);

struct alignas(16) point {
    int x, y, z;
};

KERNEL(unwritten_member)
{
    __shared__ point s[32];
    s[TID].x = s[TID].y = TID;
    if (right)
        s[TID].z = TID;
    __syncthreads();
    const point p = s[31 - TID]; // unwritten_member
    w[TID] = p.x + p.y + p.z;
}
PAIR(unwritten_member, "never written", 1, 32);

KERNEL(unwritten_vector)
{
    __shared__ int4 s[32];
    if (right || TID < 31)
        s[TID] = {TID, 1, 2, 3};
    __syncthreads();
    reinterpret_cast<int4 *>(w)[TID] = s[31 - TID]; // unwritten_vector
}
PAIR(unwritten_vector, "never written", 1, 32);

KERNEL(unwritten_bits)
{
    __shared__ int s[32];
    if (right)
        s[TID] = 0;
    __syncthreads();
    s[TID] |= 1 << TID; // unwritten_bits
    __syncthreads();
    w[TID] = s[31 - TID];
}
PAIR(unwritten_bits, "never written", 1, 32);

/* Between blocks. */

KERNEL(sum)
{
    if (right)
        atomicAdd(w, w[1]);
    else
        w[0] += w[1]; // sum
}
PAIR(sum, "race in global memory", 2, 1);

KERNEL(scope)
{
    atomicAdd_block(w + (right ? BID : 0), 1); // scope
}
PAIR(scope, "the scope of one", 2, 32);

template <bool fence, bool far = true>
__device__ void last_block_sums(int *w)
{
    __shared__ bool last;
    w[1 + BID * 64 + TID] = 1; // last_block block_fence
    if (fence)
        far ? __threadfence() : __threadfence_block();
    __syncthreads();
    if (TID == 0)
        last = atomicInc(reinterpret_cast<unsigned *>(w), gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (!last)
        return;
    int total = 0;
    for (unsigned block = 0; block < gridDim.x; block++)
        total += w[1 + block * 64 + (TID ^ 32)]; // last_block block_fence
    assert(total == gridDim.x);
    if (TID == 0)
        w[0] = 0;
}

KERNEL(last_block)
{
    last_block_sums<right>(w);
}
PAIR(last_block, "nothing orders the two", 50, 64);

KERNEL(block_fence)
{
    last_block_sums<true, right>(w);
}
PAIR(block_fence, "nothing orders the two", 3, 64);

template <bool acquires, bool releases>
__device__ void count_under_lock(int *w)
{
    while (atomicCAS(w, 0, 1))
        continue;
    if (acquires)
        __threadfence();
    w[1]++; // lock_release lock_acquire
    if (releases)
        __threadfence();
    atomicExch(w, 0);
}

KERNEL(lock_release)
{
    count_under_lock<true, right>(w);
}
PAIR(lock_release, "race in global memory", 3, 40);

KERNEL(lock_acquire)
{
    count_under_lock<right, true>(w);
}
PAIR(lock_acquire, "the reader has no fence", 4, 1);

/* A chained scan: each block waits for the one before it. */
KERNEL(look_back)
{
    int *flag = w + 100 + BID, seen = BID == 0;
    while (!seen)
        asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(flag - 1) : "memory");
    w[1 + BID] = w[BID] + 1; // look_back
    if (right)
        asm volatile("st.release.gpu.b32 [%0], 1;" ::"l"(flag) : "memory");
    else
        asm volatile("st.relaxed.gpu.b32 [%0], 1;" ::"l"(flag) : "memory");
}
PAIR(look_back, "race in global memory", 40, 1);

KERNEL(late_write)
{
    volatile int *flag = w;
    if (BID == 1) {
        w[1] = 1;
        __threadfence();
        w[right ? 3 : 2] = 1; // late_write
        *flag = 1;
        return;
    }
    while (!*flag)
        continue;
    __threadfence();
    w[4] = w[1] + w[2]; // late_write
}
PAIR(late_write, "race in global memory", 2, 1);

/* The plain load of the Programming Guide's loop does not count, but another does. */
KERNEL(cas_loop)
{
    int old = w[0], assumed = 0;
    do {
        assumed = old;
        old = atomicCAS(w, assumed, assumed + 2); // cas_loop
    } while (old != assumed);
    __syncthreads();
    w[1 + BID * 32 + TID] = right ? old : w[0]; // cas_loop
}
PAIR(cas_loop, "race in global memory", 2, 32);

/* However much lies between the two; but not a barrier. */
KERNEL(long_cas_loop)
{
    int old = w[0], assumed = 0; // long_cas_loop
    if (!right)
        __syncthreads();
    do {
        assumed = old;
        const float sum = powf(__int_as_float(assumed), 0.1f * TID) + expf(0.1f * BID);
        old = atomicCAS(w, assumed, __float_as_int(sum)); // long_cas_loop
    } while (old != assumed);
}
PAIR(long_cas_loop, "race in global memory", 2, 32);

KERNEL(guarded_or)
{
    const int seen = w[0]; // guarded_or
    if (!(seen & 1 << TID % 9))
        atomicOr(w, 1 << TID % 9); // guarded_or
    if (!right)
        w[1 + BID * 32 + TID] = seen;
}
PAIR(guarded_or, "race in global memory", 2, 32);

KERNEL(hash_insert)
{
    const int key = 1 + TID % 20;
    for (int at = key * 7 % 64; w[at] != key; at = (at + 1) % 64) {
        if (w[at])
            continue;
        const int old = right ? atomicCAS(w + at, 0, key) : atomicExch(w + at, key); // hash_insert
        if (old == 0 || old == key)
            break;
    }
}
PAIR(hash_insert, "race in global memory", 2, 64);

/* Asynchronous copies, mbarriers and clusters. */

__device__ void copy_async(int *to, const int *from)
{
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address_of(to)), "l"(from));
}

__device__ void make_mbarrier(uint64_t *barrier, int count)
{
    if (TID == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address_of(barrier)), "r"(count));
    __syncthreads();
}

__device__ void arrive(uint64_t *barrier)
{
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address_of(barrier)) : "memory");
}

__device__ void await(uint64_t *barrier, int parity)
{
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1;"
                 "@!p bra again; }" ::"r"(address_of(barrier)),
                 "r"(parity)
                 : "memory");
}

KERNEL(copy_groups)
{
    __shared__ int s[2][32];
    for (int group = 0; group < 2; group++) {
        copy_async(&s[group][TID], w + TID); // copy_groups
        asm volatile("cp.async.commit_group;");
    }
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    w[64 + TID] = s[!right][TID]; // copy_groups
    asm volatile("cp.async.wait_all;" ::: "memory");
}
PAIR(copy_groups, "an async copy is not awaited", 1, 32);

KERNEL(others_copy)
{
    __shared__ int s[64];
    copy_async(&s[TID], w + TID); // others_copy
    asm volatile("cp.async.wait_all;" ::: "memory");
    if (right)
        __syncthreads();
    w[64 + TID] = s[TID ^ 32]; // others_copy
}
PAIR(others_copy, "race in shared memory", 1, 64);

KERNEL(copy_to_mbarrier)
{
    __shared__ int s[64];
    __shared__ uint64_t full;
    make_mbarrier(&full, 64);
    copy_async(&s[TID], w + TID); // copy_to_mbarrier
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(address_of(&full)));
    if (right)
        await(&full, 0);
    __syncthreads();
    w[64 + TID] = s[TID ^ 32]; // copy_to_mbarrier
}
PAIR(copy_to_mbarrier, "an async copy is not awaited", 1, 64);

/* The slip: the producer does not wait until the buffer is empty. */
KERNEL(pipeline)
{
    __shared__ int s[32];
    __shared__ uint64_t full[4], empty;
    make_mbarrier(&empty, 32);
    for (uint64_t &each : full)
        make_mbarrier(&each, 32);
    for (int step = 0; step < 4; step++) {
        if (TID < 32) {
            if (right && step)
                await(&empty, (step - 1) % 2);
            s[TID] = step; // pipeline
            arrive(&full[step]);
        } else {
            await(&full[step], 0);
            w[step * 64 + TID] = s[63 - TID]; // pipeline
            arrive(&empty);
        }
    }
}
PAIR(pipeline, "race in shared memory", 1, 64);

template <bool before, bool after>
__device__ void read_neighbour(int *w)
{
    __shared__ int s[32];
    s[TID] = BID; // cluster
    if (before)
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    w[BID * 32 + TID] =
        static_cast<int *>(__cluster_map_shared_rank(s, ~BID & 1))[TID]; // cluster gone
    if (after)
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

template <bool right>
__global__ void __cluster_dims__(2) cluster(int *w)
{
    read_neighbour<right, true>(w);
    assert(!right || w[BID * 32 + TID] == (BID ^ 1));
}
PAIR(cluster, "race in shared memory", 4, 32);

template <bool right>
__global__ void __cluster_dims__(2) gone(int *w)
{
    read_neighbour<true, right>(w);
}
PAIR(gone, "of a block that has exited", 2, 32);

/* Between kernels. */

__global__ void produce(int *w)
{
    cudaTriggerProgrammaticLaunchCompletion();
    w[TID] = 1; // streams dependent
}

template <bool waits>
__global__ void consume(int *w)
{
    if (waits)
        cudaGridDependencySynchronize();
    w[64 + TID] = w[63 - TID]; // streams dependent
}

HOST(streams)
{
    cudaStream_t side = nullptr;
    cudaEvent_t event = nullptr;
    cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    cudaEventRecord(event, stream);
    produce<<<1, 64, 0, stream>>>(w);
    if (right)
        cudaEventRecord(event, stream);
    cudaStreamWaitEvent(side, event);
    consume<false><<<1, 64, 0, side>>>(w);
    cudaEventRecord(event, side);
    cudaStreamWaitEvent(stream, event);
    cudaEventDestroy(event);
    cudaStreamDestroy(side);
}
HOST_PAIR(streams, "on another stream, with no event between");

HOST(dependent)
{
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {1, 64, 0, stream, &early, 1};
    produce<<<1, 64, 0, stream>>>(w);
    cudaLaunchKernelEx(&config, consume<right>, w);
}
HOST_PAIR(dependent, "has not yet waited for");

/* Bounds and alignment. */

__global__ void peek(const int *data, int at)
{
    asm volatile("{ .reg .b32 unused; ld.global.b32 unused, [%0]; }" ::"l"(
        data + at)); // past_input before_workspace freed
}

HOST(past_input)
{
    peek<<<1, 1, 0, stream>>>(args->in, right ? 63 : 64);
}
HOST_PAIR(past_input, "reads past the end of in");

HOST(before_workspace)
{
    peek<<<1, 1, 0, stream>>>(w, right ? 0 : -1);
}
HOST_PAIR(before_workspace, "reads before the start of its workspace");

HOST(freed)
{
    int *own = nullptr;
    cudaMalloc(&own, sizeof *own);
    if (!right)
        cudaFree(own);
    peek<<<1, 1, 0, stream>>>(own, 0);
    if (right)
        cudaFree(own);
}
HOST_PAIR(freed, "reads memory that has been freed");

HOST(long_fill)
{
    cudaMemsetAsync(w, 0, WORKSPACE_INTS * sizeof(int) + !right, stream); // long_fill
}
HOST_PAIR(long_fill, "past the end of its workspace");

__global__ void fill_dynamic()
{
    extern __shared__ int dynamic[];
    dynamic[TID] = TID; // past_dynamic
}

HOST(past_dynamic)
{
    fill_dynamic<<<1, 64, right ? 256 : 252, stream>>>();
}
HOST_PAIR(past_dynamic, "writes past the end of dynamic shared memory");

KERNEL(past_static)
{
    __shared__ int first[32], second[32];
    first[TID + w[0] + !right] = TID; // past_static
    second[TID] = TID;
    __syncthreads();
    w[1 + TID] = first[31 - TID] + second[31 - TID];
}
PAIR(past_static, "writes past the end of first", 1, 32);

KERNEL(misaligned)
{
    *reinterpret_cast<int4 *>(w + 4 + w[0] + 2 * !right) = {}; // misaligned
}
PAIR(misaligned, "is not aligned to 16 bytes", 1, 1);

__device__ void store_tile(int *to, unsigned stride)
{
    using namespace nvcuda::wmma;
    fragment<accumulator, 16, 16, 16, int> tile;
    fill_fragment(tile, 1);
    store_matrix_sync(to, tile, stride, mem_row_major); // wmma_start wmma_stride
}

KERNEL(wmma_start)
{
    store_tile(w + (right ? 8 : 2), 16);
}
PAIR(wmma_start, "a matrix that is not aligned to 16 bytes", 1, 32);

KERNEL(wmma_stride)
{
    store_tile(w, right ? 20 : 18);
}
PAIR(wmma_stride, "a leading dimension of 72 bytes", 1, 32);

/* What cannot complete. The right one's other threads exit. */

KERNEL(absent_warp)
{
    if (TID < 40) {
        asm volatile("barrier.sync 0;"); // absent_warp
    } else if (!right) {
        asm volatile("barrier.sync 1;"); // absent_warp
    }
}
PAIR(absent_warp, "a barrier cannot complete", 1, 96);

KERNEL(absent_lane)
{
    if (TID < 16)
        w[TID] = __shfl_xor_sync(right ? 0xFFFF : ~0U, TID, 1); // absent_lane
    __syncthreads();                                            // absent_lane
}
PAIR(absent_lane, "not all of its mask reach it", 1, 32);

KERNEL(absent_arrival)
{
    __shared__ uint64_t barrier;
    make_mbarrier(&barrier, right ? 64 : 65);
    arrive(&barrier);
    await(&barrier, 0); // absent_arrival
}
PAIR(absent_arrival, "waits for ever", 1, 64);

KERNEL(assertion)
{
    assert(right || w[0]); // assertion
}
PAIR(assertion, "an assertion fails", 1, 1);

void crowded(const kp_scenario_args *, int *w, cudaStream_t stream)
{
    void *arguments[] = {&w};
    cudaLaunchCooperativeKernel(sum<true>, 4000, 1024, arguments, 0, stream);
}
SCENARIO(crowded, crowded);

/* Every thread stores the flag, and then reads it. */
__global__ void same_value(int *w)
{
    asm volatile("st.global.b32 [%0], 7;" ::"l"(w) : "memory"); // same_value
    assert(w[0] == 7);
}
NOTED(same_value, "store the same value", 2, 64);

__global__ void padding(int *w)
{
    struct pair {
        double value;
        int index;
    };
    __shared__ pair pairs[32];
    __shared__ point points[32];
    pairs[TID].value = pairs[TID].index = points[TID].x = points[TID].y = points[TID].z = TID;
    __syncthreads();
    reinterpret_cast<pair *>(w)[TID] = pairs[31 - TID];
    reinterpret_cast<point *>(w)[32 + TID] = points[31 - TID]; // padding
}
NOTED(padding, "sound for padding", 1, 32);

__global__ void bit_field(int *w)
{
    __shared__ struct {
        unsigned low : 4, high : 28;
    } s[32];
    s[TID].low = TID; // bit_field
    __syncthreads();
    w[TID] = s[31 - TID].low;
}
NOTED(bit_field, "or bit-fields", 1, 32);

__global__ void exited_source(int *w)
{
    if (TID < 20)
        w[TID] = max(TID, __shfl_down_sync(~0U, TID, 16)); // exited_source
}
NOTED(exited_source, "reads lane 20, which has exited or never ran", 1, 20);

__global__ void masked_source(int *w)
{
    if (TID < 20)
        w[TID] = max(TID, __shfl_xor_sync(0xFFFFF, TID, 16)); // masked_source
    __syncthreads();
}
NOTED(masked_source, "reads lane 20, which is not in its mask", 1, 32);

__global__ void volatile_count(int *w)
{
    volatile int *count = w;
    *count = *count + 1; // volatile_count
}
NOTED(volatile_count, "rely on volatile alone", 2, 1);

__global__ void volatile_sums(int *w)
{
    volatile int *sums = w + 1;
    sums[BID] = 1; // volatile_sums
    if (atomicAdd(w, 1) == 1)
        w[3] = sums[1 - BID]; // volatile_sums
}
NOTED(volatile_sums, "rely on volatile alone", 2, 1);

} // namespace
