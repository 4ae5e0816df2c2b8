/* Kernels that each saturate one resource of the GPU. */
#include "harness/backend/cuda/kernels.h"
#include "kernproof/device.h"

namespace
{

constexpr int BLOCK = 256;
constexpr int READS = 4;  /* 16-byte loads that a thread has in flight */
constexpr int CHAINS = 8; /* independent results that a thread works on */
constexpr int SECTOR_FLOATS = 8;

/* A result that never comes up, though the compiler cannot know it: storing it keeps the work. */
constexpr unsigned UNLIKELY = 0x7FC12345U;

__global__ void empty()
{
}

__global__ void write_words(uint4 *data)
{
    const auto i = static_cast<unsigned>(kp_thread_index());
    data[kp_thread_index()] = make_uint4(i * 2654435761U, i * 40503U, i * 2246822519U, i);
}

__global__ void read_words(uint4 *data)
{
    const uint4 *own = data + int64_t{READS} * BLOCK * blockIdx.x + threadIdx.x;
    unsigned mixed = 0;
#pragma unroll
    for (int i = 0; i < READS; i++) {
        const uint4 word = own[i * BLOCK];
        mixed ^= word.x ^ word.y ^ word.z ^ word.w;
    }
    if (mixed == UNLIKELY)
        data->x = mixed;
}

__global__ void copy_words(uint4 *__restrict__ to, const uint4 *__restrict__ from)
{
    to[kp_thread_index()] = from[kp_thread_index()];
}

template <typename T, bool Exponential>
__global__ void arithmetic(T *data, T factor, int steps)
{
    T values[CHAINS];
    for (int c = 0; c < CHAINS; c++)
        values[c] = static_cast<T>(threadIdx.x + c) / 1024;
#pragma unroll 32
    for (int step = 0; step < steps; step++) {
#pragma unroll
        for (int c = 0; c < CHAINS; c++) {
            if constexpr (Exponential)
                values[c] = kp_exp2(-values[c]);
            else
                values[c] = fma(values[c], factor, static_cast<T>(0.25));
        }
    }
    T sum = 0;
    for (int c = 0; c < CHAINS; c++)
        sum += values[c];
    if (sum < 0)
        *data = sum;
}

template <bool Atomic>
__global__ void random_sectors(float *table, unsigned sectors, int steps)
{
    auto draw = static_cast<unsigned>(kp_thread_index()) * 2654435761U;
    draw = (draw ^ draw >> 15) * 2246822519U;
    unsigned mixed = 0;
#pragma unroll 8
    for (int step = 0; step < steps; step++) {
        draw = draw * 1664525U + 1013904223U;
        float *cell = table + int64_t{SECTOR_FLOATS} * __umulhi(draw, sectors);
        if constexpr (Atomic)
            atomicAdd(cell, 1.0F);
        else
            mixed ^= __float_as_uint(__ldcg(cell));
    }
    if (mixed == UNLIKELY)
        *table = 0;
}

} // namespace

kp_status kp_launch_probe(const kp_context *context, kp_probe probe, void *data, size_t bytes,
                          double *amount)
{
    if (probe >= KP_PROBE_TF32)
        return kp_launch_tensor_probe(context, probe, data, amount);
    auto *words = static_cast<uint4 *>(data);
    const auto count = static_cast<int64_t>(bytes / sizeof *words);
    const int64_t blocks = int64_t{32} * context->device->multiprocessors;
    const auto repeat = [&](auto kernel, auto *values, auto setting, int steps, int chains) {
        *amount = static_cast<double>(blocks * BLOCK * steps * chains);
        return kp_launch(kernel, blocks, BLOCK, 0, context, values, setting, steps);
    };
    /* A quarter of L2 stays resident even where each half of the cache keeps its own copy. */
    const auto sectors = static_cast<unsigned>(
        min(context->device->l2_bytes / 4, static_cast<int64_t>(bytes)) / (4 * SECTOR_FLOATS));
    auto *floats = static_cast<float *>(data);

    *amount = static_cast<double>(bytes);
    switch (probe) {
    case KP_PROBE_WRITE:
        return kp_launch(write_words, count / BLOCK, BLOCK, 0, context, words);
    case KP_PROBE_READ:
        return kp_launch(read_words, count / (READS * BLOCK), BLOCK, 0, context, words);
    case KP_PROBE_COPY:
        return kp_launch(copy_words, count / 2 / BLOCK, BLOCK, 0, context, words + count / 2,
                         words);
    case KP_PROBE_FP32:
        return repeat(arithmetic<float, false>, floats, 0.5F, 4096, CHAINS);
    case KP_PROBE_FP64:
        return repeat(arithmetic<double, false>, static_cast<double *>(data), 0.5, 2048, CHAINS);
    case KP_PROBE_EXP:
        return repeat(arithmetic<float, true>, floats, 0.0F, 512, CHAINS);
    case KP_PROBE_GATHERS:
        return repeat(random_sectors<false>, floats, sectors, 128, 1);
    case KP_PROBE_ATOMICS:
        return repeat(random_sectors<true>, floats, sectors, 64, 1);
    default:
        return kp_launch(empty, 1, 1, 0, context);
    }
}
