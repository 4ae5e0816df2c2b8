/* rollover/scatter: a thread reads its values once, and writes every repeat of them.
 * Idea:     the source reads a value again for each repeat, and spends threads on the filled rows.
 *           Here the grid covers half the batch, which is as much as can ever be read. A short
 *           period is taken several times over, so that enough threads write.
 * Accepts:  any shape. A period that is no multiple of 16 bytes goes in single values.
 * Rounding: exact, or under `rescale` one product with filled / n.
 * Weakness: the host does not know `filled`, so a nearly full batch launches many idle blocks.
 */
#include "kernels/utility/values.h"
#include "kernproof/device/map.h"

namespace
{

constexpr int BLOCK = 256;
constexpr int THREAD_BYTES = 64;
constexpr int BUSY_BLOCKS = 1024;

struct batch {
    int64_t total, period;
    int64_t span; /* whole periods: what the grid reads */
    float factor;
    bool rescale;
};

/* A thread's share, in pieces of N values a block's width apart. */
template <int N, typename T>
__device__ __forceinline__ void repeat(T *rows, const batch &b, int64_t start)
{
    constexpr int STEP = N * BLOCK;
    constexpr int PIECES = N == 1 ? 16 : THREAD_BYTES / 16;
    const int64_t first = start + N * threadIdx.x;
    const auto ahead =
        static_cast<int>(min(min(b.span, b.total - b.period) - first, int64_t{PIECES * STEP}));
    kp_pack<T, N> held[PIECES] = {};
    if (b.span == b.period) {
#pragma unroll
        for (int p = 0; p < PIECES; p++)
            if (p * STEP < ahead)
                held[p] = kp_load<N>(rows + first + p * STEP);
    } else {
#pragma unroll
        for (int p = 0; p < PIECES; p++)
            if (p * STEP < ahead)
                held[p] = kp_load<N>(rows + uint32_t(first + p * STEP) % uint32_t(b.period));
    }
    if (b.rescale) {
#pragma unroll
        for (int p = 0; p < PIECES; p++)
            held[p] = kp_each_value<T, scaled>{{b.factor}}(held[p]);
    }
    for (int64_t to = b.period + first; ahead > 0 && to < b.total; to += b.span) {
        const auto room = static_cast<int>(min(b.total - to, int64_t{ahead}));
#pragma unroll
        for (int p = 0; p < PIECES; p++)
            if (p * STEP < room)
                kp_store(rows + to + p * STEP, held[p]);
    }
}

template <typename T>
constexpr int TILE = BLOCK *THREAD_BYTES / sizeof(T);

template <typename T>
__global__ void __launch_bounds__(BLOCK)
    roll(T *rows, const uint32_t *filled, int64_t n, int64_t width, bool rescale)
{
    constexpr int N = 16 / sizeof(T);
    const uint32_t count = *filled;
    if (count == 0 || count >= n)
        return;
    batch b = {n * width, count * width, count * width, float(count) / float(n), rescale};
    const uint32_t busy = min(gridDim.x, uint32_t{BUSY_BLOCKS}) * TILE<T>;
    if (b.period < busy)
        b.span = busy - busy % uint32_t(b.period);

    const int64_t start = int64_t{TILE<T>} * blockIdx.x;
    if (start >= min(b.span, b.total - b.period))
        return;
    if (b.period % N == 0 && b.total % N == 0 && kp_is_aligned(rows)) {
        repeat<N>(rows, b, start);
        return;
    }
#pragma unroll 1
    for (int part = 0; part < TILE<T>; part += 16 * BLOCK)
        repeat<1>(rows, b, start + part);
}

kp_status launch(const kp_rollover_args *args, const kp_context *context)
{
    return with_storage(args->dtype, [&](auto zero) {
        using T = decltype(zero);
        return kp_launch(roll<T>, kp_ceil_div(args->n * args->width, 2 * TILE<T>), BLOCK, 0,
                         context, static_cast<T *>(args->rows), args->filled, args->n, args->width,
                         args->rescale != 0);
    });
}

} // namespace

KP_VARIANT(rollover, .name = "scatter", .summary = "each value is read once for all its repeats",
           .improves_on = "naive", .tile = 2 * TILE<float>, .deterministic = true,
           .launch = launch);
