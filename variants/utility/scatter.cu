/* rollover/scatter: a block writes every repeat of its values, with aligned stores.
 * Idea:     a store that covers part of a sector is slow, and repeats begin anywhere. So a warp's
 *           store is aligned to its size, and a thread shifts the two aligned loads that hold its
 *           16 bytes. After the first repeat they are in the cache. A short period is taken several
 *           times over, so that every block writes.
 * Accepts:  any shape and alignment.
 * Rounding: exact, or under `rescale` one product with filled / n.
 * Weakness: around the end of each period values are loaded singly, which slows a period of a few
 *           rows. One of some megabytes may leave L2 before it is taken again.
 */
#include "kernproof/device/map.h"
#include "variants/utility/common/values.h"

#include <algorithm>

namespace
{

constexpr int BLOCK = 256;
constexpr int WARP_BYTES = 32 * 16;
/* The host does not know `filled`, so it cannot fit the grid to the work. */
constexpr int BLOCKS_PER_MULTIPROCESSOR = 64;

template <typename T>
constexpr int N = 16 / sizeof(T);

/* How many values lie between the last multiple of `Bytes` and rows[index]. */
template <int Bytes, typename T>
__device__ __forceinline__ int past_boundary(const T *rows, int64_t index)
{
    return static_cast<int>((reinterpret_cast<uintptr_t>(rows) / sizeof(T) + index) %
                            (Bytes / sizeof(T)));
}

/* The values from `from` on, of the first `period` values repeated without end. */
template <typename T>
__device__ __forceinline__ kp_pack<T, N<T>> fetch(const T *rows, int64_t from, int64_t period)
{
    const int shift = past_boundary<16>(rows, from);
    if (from < shift || period < from - shift + 2 * N<T>) {
        kp_pack<T, N<T>> values;
#pragma unroll
        for (T &value : values.at) {
            value = rows[from];
            from = from + 1 == period ? 0 : from + 1;
        }
        return values;
    }
    const T *aligned = rows + (from - shift);
    if (shift == 0)
        return kp_load<N<T>>(aligned);

    const kp_pack<T, N<T>> both[] = {kp_load<N<T>>(aligned), kp_load<N<T>>(aligned + N<T>)};
    uint32_t words[8];
    memcpy(words, both, sizeof words);
    /* Constant indices keep the words in registers. */
    const uint32_t bytes = shift * sizeof(T);
#pragma unroll
    for (int i = 0; i < 6; i++)
        words[i] = bytes & 8U ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; i++)
        words[i] = bytes & 4U ? words[i + 1] : words[i];
    kp_pack<uint32_t, 4> shifted;
#pragma unroll
    for (int i = 0; i < 4; i++)
        shifted.at[i] = __byte_perm(words[i], words[i + 1], bytes & 2U ? 0x5432 : 0x3210);
    return kp_bit_cast<kp_pack<T, N<T>>>(shifted);
}

template <typename T>
__global__ void __launch_bounds__(BLOCK)
    rollover(T *rows, const uint32_t *filled, int64_t n, int64_t width, bool rescale)
{
    const uint32_t count = *filled;
    if (count == 0 || count >= n)
        return;
    const int64_t total = n * width;
    const int64_t period = count * width;
    const kp_each_value<T, scaled> scale = {{float(count) / float(n)}};
    const uint32_t grid_stride = gridDim.x * BLOCK * N<T>;
    /* Whole periods. Their repeat at `base` is written from the boundary before it. */
    const int64_t span =
        period < grid_stride ? grid_stride - grid_stride % uint32_t(period) : period;
    const int64_t extent = min(span, total - period) + WARP_BYTES / int{sizeof(T)};

    for (int64_t offset = N<T> * kp_thread_index(); offset < extent; offset += grid_stride)
        for (int64_t base = period; base < total; base += span) {
            const int64_t to = base - past_boundary<WARP_BYTES>(rows, base) + offset;
            const int64_t next = base + span;
            if (to >= (next < total ? next - past_boundary<WARP_BYTES>(rows, next) : total))
                continue;
            int64_t from = to < base ? to - base + span : to - base;
            if (span != period)
                from = uint32_t(from) % uint32_t(period);
            auto values = fetch(rows, from, period);
            if (rescale)
                values = scale(values);
            if (to >= period && to + N<T> <= total) {
                kp_store(rows + to, values);
                continue;
            }
#pragma unroll
            for (int i = 0; i < N<T>; i++)
                if (to + i >= period && to + i < total)
                    rows[to + i] = values.at[i];
        }
}

kp_status launch(const kp_rollover_args *args, const kp_context *context)
{
    return with_storage(args->dtype, [&](auto zero) {
        using T = decltype(zero);
        const int64_t blocks =
            std::min(kp_ceil_div(args->n * args->width, BLOCK * N<T>),
                     int64_t{BLOCKS_PER_MULTIPROCESSOR} * context->device->multiprocessors);
        return kp_launch(rollover<T>, blocks, BLOCK, 0, context, static_cast<T *>(args->rows),
                         args->filled, args->n, args->width, args->rescale != 0);
    });
}

} // namespace

KP_VARIANT(rollover, .name = "scatter", .summary = "aligned stores of every repeat",
           .improves_on = "naive", .tile = BLOCK * N<float>, .deterministic = true,
           .launch = launch);
