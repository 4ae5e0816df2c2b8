/* Kernels that inspect outputs where they lie, the blocking kernel, and part of the flush. */
#include "harness/backend/cuda/kernels.h"
#include "harness/backend/scan.h"
#include "kernproof/device.h"

namespace
{

constexpr int BLOCK = 256;

/* A thread notes only its first find, so that a tensor full of NaN costs few atomics. */
__device__ void note(kp_places *places, unsigned long long *own_count, int64_t index)
{
    if ((*own_count)++ != 0)
        return;
    const unsigned long long slot = atomicAdd(&places->noted, 1ULL);
    if (slot < KP_SCAN_PLACES)
        places->at[slot] = index;
}

__device__ void add_from_warp(unsigned long long *total, unsigned long long value)
{
    value = kp_warp_sum(value);
    if (threadIdx.x % 32 == 0 && value != 0)
        atomicAdd(total, value);
}

template <typename Word>
__global__ void scan(const Word *__restrict__ data, int64_t count, uint64_t poison,
                     uint64_t exponent, kp_scan *__restrict__ found)
{
    constexpr int AT_ONCE = 4;
    const int64_t stride = int64_t{BLOCK} * gridDim.x;
    unsigned long long digest = 0;
    unsigned long long poisoned = 0;
    unsigned long long nonfinite = 0;
    for (int64_t first = kp_thread_index(); first < count; first += AT_ONCE * stride) {
        Word words[AT_ONCE];
        for (int k = 0; k < AT_ONCE; k++)
            words[k] = first + k * stride < count ? data[first + k * stride] : Word{0};
        for (int k = 0; k < AT_ONCE; k++) {
            const int64_t i = first + k * stride;
            if (i >= count)
                break;
            digest += kp_scan_term(words[k], i);
            if (words[k] == poison)
                note(&found->poisoned, &poisoned, i);
            else if (exponent != 0 && (words[k] & exponent) == exponent)
                note(&found->nonfinite, &nonfinite, i);
        }
    }
    add_from_warp(&found->digest, digest);
    add_from_warp(&found->poisoned.count, poisoned);
    add_from_warp(&found->nonfinite.count, nonfinite);
}

template <typename Word>
__global__ void gather(Word *to, const Word *from, const int64_t *indices, int64_t count)
{
    const int64_t i = kp_thread_index();
    if (i < count)
        to[i] = from[indices[i]];
}

__global__ void block_stream(kp_blocking_flags *flags, uint64_t nanoseconds)
{
    const uint64_t start = kp_nanoseconds();
    while (flags->released == 0) {
        if (kp_nanoseconds() - start > nanoseconds) {
            flags->gave_up = 1;
            return;
        }
    }
}

/* Ordinary reads never evict a persisting or evict_last line, wherever in memory it lies, but other
 * evict_last reads do. Those are then made ordinary again. Before sm_80 there are no such lines. */
constexpr int LINE_WORDS = 128 / sizeof(uint4);
constexpr int READS = 4;

__global__ void read_evict_last([[maybe_unused]] uint4 *data)
{
#if __CUDA_ARCH__ >= 800
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
    const uint4 *own = data + int64_t{READS} * BLOCK * blockIdx.x + threadIdx.x;
    unsigned mixed = 0;
#pragma unroll
    for (int i = 0; i < READS; i++) {
        uint4 word;
        asm volatile("ld.global.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
                     : "=r"(word.x), "=r"(word.y), "=r"(word.z), "=r"(word.w)
                     : "l"(own + i * BLOCK), "l"(policy));
        mixed |= word.x | word.y | word.z | word.w;
    }
    /* The data are zeros, though the compiler cannot know it: this keeps the loads. */
    if (mixed != 0)
        data->x = 0;
#endif
}

__global__ void make_evict_normal([[maybe_unused]] const uint4 *data)
{
#if __CUDA_ARCH__ >= 800
    const uint4 *line = data + LINE_WORDS * kp_thread_index();
    asm volatile("applypriority.global.L2::evict_normal [%0], 128;" : : "l"(line) : "memory");
#endif
}

__global__ void fill_shared(size_t words, unsigned poison)
{
    KP_SHARED_DYNAMIC(memory, volatile unsigned);
    for (size_t i = threadIdx.x; i < words; i += BLOCK)
        memory[i] = poison;
}

template <typename Body>
kp_status with_word(size_t bytes, Body body)
{
    return kp_with_int<1, 2, 4, 8>(static_cast<int64_t>(bytes), [&](auto size) {
        constexpr int SIZE = decltype(size)::value;
        return body(std::conditional_t<SIZE == 8, uint64_t, kp_word<SIZE>>{});
    });
}

} // namespace

kp_status kp_launch_scan(const kp_context *context, const void *data, kp_dtype dtype, int64_t count,
                         uint8_t poison, kp_scan *found)
{
    const int64_t blocks =
        min(kp_ceil_div(count, BLOCK), int64_t{8} * context->device->multiprocessors);
    return with_word(kp_dtype_size(dtype), [&](auto word) {
        using Word = decltype(word);
        return kp_launch(scan<Word>, blocks, BLOCK, 0, context, static_cast<const Word *>(data),
                         count, kp_poison_bits(dtype, poison), kp_exponent_mask(dtype), found);
    });
}

kp_status kp_launch_gather(const kp_context *context, void *to, const void *from,
                           size_t element_bytes, const int64_t *indices, int64_t count)
{
    return with_word(element_bytes, [&](auto word) {
        using Word = decltype(word);
        return kp_launch(gather<Word>, kp_ceil_div(count, BLOCK), BLOCK, 0, context,
                         static_cast<Word *>(to), static_cast<const Word *>(from), indices, count);
    });
}

kp_status kp_launch_blocking_kernel(const kp_context *context, kp_blocking_flags *flags,
                                    uint64_t nanoseconds)
{
    return kp_launch(block_stream, 1, 1, 0, context, flags, nanoseconds);
}

kp_status kp_launch_evict_persisting(const kp_context *context, void *data, size_t bytes)
{
    auto *words = static_cast<uint4 *>(data);
    const auto count = static_cast<int64_t>(bytes / sizeof *words);
    KP_TRY(kp_launch(read_evict_last, count / (READS * BLOCK), BLOCK, 0, context, words));
    return kp_launch(make_evict_normal, count / (LINE_WORDS * BLOCK), BLOCK, 0, context, words);
}

/* Each block takes all of a multiprocessor's shared memory, so they spread over all of them. */
kp_status kp_launch_poison_shared(const kp_context *context, uint8_t poison)
{
    const auto bytes = static_cast<size_t>(context->device->shared_bytes);
    return kp_launch(fill_shared, 2 * context->device->multiprocessors, BLOCK, bytes, context,
                     bytes / sizeof(unsigned), 0x01010101U * poison);
}
