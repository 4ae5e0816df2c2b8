/* softmax/resident: a block keeps a long row on chip, so that DRAM is read once.
 * Idea:     one pass over the row finds its maximum and sum (online softmax), and a second, from
 *           the end backwards, stores the results. In between, the end of the row stays in
 *           registers and its start in shared memory: 323 KiB on an H100. What lies between those
 *           is loaded again, and streaming hints on all other accesses keep it in L2.
 * Accepts:  rows of over 512 values, at any alignment, except those that `rows` holds in registers.
 * Rounding: no exponent is positive, so nothing overflows. The order of the sum is fixed, given the
 *           row's alignment and the GPU.
 * Weakness: fewer rows than multiprocessors leave some idle. Rows of a megabyte outgrow L2 too.
 */
#include "kernels/activation/activation.h"
#include "kernproof/storage.h"
#include "variants/activation/common/online.h"
#include "variants/activation/common/span.h"

namespace
{

constexpr int MAX_BLOCK = 1024; /* also the threads that a multiprocessor has registers for */
constexpr int BATCH = 8;        /* the packs that a thread loads before it uses any */
constexpr int LINE = 8;         /* the packs in a cache line */

/* Where the packs that stay in registers begin, in a row whose first pack is `offset` packs into a
 * cache line. No two warps then share a line. */
__host__ __device__ constexpr int last_batch(int packs, int offset, int block)
{
    return (offset + packs + LINE - 1) / LINE * LINE - offset - BATCH * block;
}

/* Shared memory has room for `room` packs. A thread reads there only what it wrote itself. `Once`
 * is the hint for memory that is not read again. */
template <typename T, kp_access Once>
__global__ void __launch_bounds__(MAX_BLOCK)
    softmax(const T *__restrict__ x, T *__restrict__ y, int width, int room)
{
    KP_SHARED_DYNAMIC(shared, T);
    const auto block = static_cast<int>(blockDim.x);
    const auto thread = static_cast<int>(threadIdx.x);
    const span<T> row(x + int64_t{width} * blockIdx.x, y + int64_t{width} * blockIdx.x, width);
    const auto offset = static_cast<int>(reinterpret_cast<uintptr_t>(row.x) / 16 % LINE);
    const int last = last_batch(row.packs, offset, block);
    const int in_shared = min(room, last);
    int first = last;
    while (first > 0)
        first -= BATCH * block;

    const kp_pack<T, 1> single = row.load_single();
    row_statistics statistics = no_values();
    pack<T> loaded[BATCH] = {};
    for (int batch = first; batch <= last; batch += BATCH * block) {
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (const int p = batch + i * block + thread; row.has(p))
                loaded[i] = /* NOLINTNEXTLINE(bugprone-branch-clone): `Once` may be the default */
                    p < in_shared || batch == last ? row.template load<Once>(p) : row.load(p);
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (const int p = batch + i * block + thread; row.has(p)) {
                accumulate(statistics, loaded[i]);
                if (p < in_shared)
                    kp_store(shared + p * PACK<T>, loaded[i]);
            }
    }
    if (row.has_single)
        accumulate(statistics, single);
    statistics = merge_block<T>(statistics);

    row.store_single(normalised(single, statistics));
    for (int batch = last;;) {
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (const int p = batch + i * block + thread; row.has(p))
                row.template store<Once>(p, normalised(loaded[i], statistics));
        if (batch <= 0)
            return;
        batch -= BATCH * block;
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (const int p = batch + i * block + thread; p >= 0)
                loaded[i] = p < in_shared ? kp_load<PACK<T>>(shared + p * PACK<T>)
                                          : row.template load<Once>(p);
    }
}

/* The packs that fit in a block's share of a multiprocessor's shared memory. Some of that is left
 * to L1, whose size limits the loads in flight. */
int shared_room(int block, const kp_device *device)
{
    constexpr int64_t RESERVED_BYTES = 1024; /* what CUDA adds to each block */
    constexpr int64_t LEFT_TO_L1 = 32 << 10;
    const int64_t share =
        (device->shared_bytes + RESERVED_BYTES - LEFT_TO_L1) / (MAX_BLOCK / block);
    const int64_t bytes = share - RESERVED_BYTES - int64_t{sizeof(warp_statistics)};
    return static_cast<int>(max(bytes, int64_t{0}) / (16 * LINE) * LINE);
}

/* A thread does best with 7 to 14 packs. But of two blocks on a multiprocessor one loads while the
 * other stores, so it pays to go further before a block takes all of it. */
int block_size(int packs)
{
    int block = 32;
    while (block < MAX_BLOCK && packs > (2 * block < MAX_BLOCK ? 14 : 24) * block)
        block *= 2;
    return block;
}

const char *refuses(const kp_softmax_args *args, const kp_context *)
{
    const int64_t bytes = args->width * static_cast<int64_t>(kp_dtype_size(args->dtype));
    if (args->width <= 512 || (bytes % 16 == 0 && bytes <= 4096))
        return "it is for rows of over 512 values, and of over 4 KiB if they are a multiple of 16 "
               "bytes";
    return nullptr;
}

kp_status launch(const kp_softmax_args *args, const kp_context *context)
{
    return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        const auto width = static_cast<int>(args->width);
        const int block = block_size(width / PACK<T>);
        const int wanted = max(width / PACK<T> + LINE - BATCH * block, 0);
        const int room = min(wanted, shared_room(block, context->device));
        /* The hints cost a few percent where nothing is loaded again. */
        return kp_launch(room < wanted ? softmax<T, KP_STREAMED> : softmax<T, KP_CACHED>, args->n,
                         block, room * sizeof(pack<T>), context, static_cast<const T *>(args->x),
                         static_cast<T *>(args->y), width, room);
    });
}

} // namespace

KP_VARIANT(softmax, .name = "resident",
           .summary = "a block holds a row in registers and shared memory", .improves_on = "rows",
           .deterministic = true, .refuses = refuses, .launch = launch);
