/* shuffle/lattice: the permutation as a transposition, in tiles that pass through shared memory.
 * Idea:     `gather` fetches 64 bytes or more from DRAM for each short row. But the permutation is
 *           linear: with D the multiplier's inverse, output row u + v D comes from v rows after the
 *           source of row u. So a tile of the (u, v) plane is runs along u in the output, and runs
 *           along v in the input. Two rectangles of that plane hold every row once.
 * Accepts:  rows of up to 128 bytes, at any alignment.
 * Rounding: exact.
 * Weakness: an odd number of 16-bit values is loaded 2 bytes at a time. For a few n all such
 *           rectangles are thinner than a tile, which then is mostly empty.
 */
#include "kernels/utility/utility.h"
#include "kernproof/storage.h"
#include "variants/utility/common/division.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace
{

constexpr int BLOCK = 512;
constexpr int MAX_ROW_BYTES = 128;
constexpr int SECTOR = 32;

/* A word is the widest access, up to 16 bytes, that divides a row. */
template <int Bytes>
constexpr int WORDS = (Bytes <= 4 ? 48 : 64) / Bytes; /* for each thread */

/* Both terms are less than n, which is less than 2^31. */
__device__ __forceinline__ uint32_t add_modulo(uint32_t a, uint32_t b, uint32_t n)
{
    return min(a + b, a + b - n);
}

/* Multiplication by a constant modulo n, in 32 bits (Shoup's method). */
struct multiplier {
    uint32_t factor, quotient;

    multiplier(int64_t by, int64_t n) : factor(by % n), quotient((by % n << 32) / n)
    {
    }

    __device__ __forceinline__ uint32_t times(uint32_t number, uint32_t n) const
    {
        return add_modulo(number * factor - __umulhi(number, quotient) * n, 0, n);
    }
};

/* For numbers whose product with the divisor is less than 2^31. */
struct small_divisor {
    uint32_t value, reciprocal;

    explicit small_divisor(int64_t positive) : value(positive), reciprocal(INT32_MAX / value + 1)
    {
    }

    __device__ __forceinline__ uint32_t quotient(uint32_t number) const
    {
        return __umulhi(2 * number, reciprocal);
    }
};

/* Output rows origin + u + v D. No run along u passes the end of the output. */
struct rectangle {
    uint32_t origin, width, height;
    uint32_t across, tiles;
};

struct tiling {
    uint32_t n;
    multiplier step, inverse;
    small_divisor row;    /* its words */
    small_divisor height; /* of a tile */
    small_divisor pitch;  /* the words that a run has in shared memory */
    uint32_t groups;      /* of threads, each of which loads one run of the input at a time */
    uint32_t width;       /* of a tile */
    uint32_t halo;        /* rows before a run that may share its first sector */
    uint32_t offset;      /* the source of row -halo */
    uint32_t group_step;  /* from the source of a row to that of the row `groups` further on */
    rectangle parts[2];
};

/* A run's word 0 in shared memory goes to `origin`. Those from `begin` to `end` are written. */
struct alignas(16) run {
    int64_t origin;
    int32_t begin, end;
};

template <int Bytes>
__global__ void __launch_bounds__(BLOCK)
    transpose(const kp_word<Bytes> *__restrict__ x, kp_word<Bytes> *__restrict__ y, tiling plan)
{
    using word = kp_word<Bytes>;
    KP_SHARED_DYNAMIC(runs, run);
    auto *staged = reinterpret_cast<word *>(runs + plan.height.value);

    const bool second = blockIdx.x >= plan.parts[0].tiles;
    const rectangle part = second ? plan.parts[1] : plan.parts[0];
    const uint32_t tile = blockIdx.x - (second ? plan.parts[0].tiles : 0);
    const uint32_t left = tile % part.across * plan.width;
    const uint32_t top = tile / part.across * plan.height.value;
    const uint32_t height = min(plan.height.value, part.height - top);

    const uint32_t n = plan.n;
    const uint32_t row = plan.row.quotient(threadIdx.x);
    const uint32_t column = threadIdx.x - row * plan.row.value;
    const uint32_t group = plan.height.quotient(row);
    const uint32_t v = row - group * plan.height.value;
    if (group < plan.groups && v < height) {
        const uint32_t first = add_modulo(part.origin, plan.inverse.times(top + v, n), n) + left;
        uint32_t from = add_modulo(plan.step.times(first + group, n), plan.offset, n);
        word loaded[WORDS<Bytes>];
#pragma unroll
        for (word &value : loaded) {
            value = (x + column)[uint64_t{from} * plan.row.value];
            from = add_modulo(from, plan.group_step, n);
        }

        /* A sector is written whole, by the run that holds its end. */
        const auto into_sector = [&](uint32_t output_row) {
            const auto before = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(y) / Bytes);
            return (before + output_row * plan.row.value) % (SECTOR / Bytes);
        };
        const uint32_t pad = into_sector(first - plan.halo);
        if (group == 0 && column == 0) {
            const uint32_t rows = min(plan.width, part.width - left);
            const uint32_t begin = pad + plan.halo * plan.row.value;
            const int64_t start = int64_t{first} * plan.row.value;
            runs[v] = {start - begin, int32_t(begin - min(int64_t{into_sector(first)}, start)),
                       int32_t(begin + rows * plan.row.value -
                               (first + rows == n ? 0 : into_sector(first + rows)))};
        }
        word *to = staged + v * plan.pitch.value + pad + group * plan.row.value + column;
#pragma unroll
        for (int p = 0; p < WORDS<Bytes>; p++)
            to[p * plan.groups * plan.row.value] = loaded[p];
    }
    __syncthreads();

    constexpr int N = 16 / Bytes;
    for (uint32_t i = N * threadIdx.x; i < height * plan.pitch.value; i += N * BLOCK) {
        const uint32_t number = plan.pitch.quotient(i);
        const run of = runs[number];
        const auto at = static_cast<int32_t>(i - number * plan.pitch.value);
        if (at >= of.begin && at + N <= of.end) {
            kp_store(y + (of.origin + at), kp_load<N>(staged + i));
            continue;
        }
#pragma unroll 1
        for (int32_t p = max(of.begin - at, 0); p < min(of.end - at, N); p++)
            y[of.origin + at + p] = staged[i + p];
    }
}

/* The multiplier's inverse modulo n, by Euclid's algorithm. */
int64_t inverse_step(int64_t n)
{
    int64_t remainders[] = {n, KP_SHUFFLE_STEP % n};
    int64_t factors[] = {0, 1};
    while (remainders[1]) {
        const int64_t quotient = remainders[0] / remainders[1];
        remainders[0] = std::exchange(remainders[1], remainders[0] - quotient * remainders[1]);
        factors[0] = std::exchange(factors[1], factors[0] - quotient * factors[1]);
    }
    return (factors[0] + n) % n;
}

/* Each step of Euclid's algorithm on n and D gives two rectangles, on either side of row 0, that
 * hold every row once (the three-distance theorem). This takes the pair with the fewest tiles. */
void choose_parts(tiling &plan)
{
    uint32_t widths[] = {plan.n, plan.inverse.factor};
    uint32_t heights[] = {1, 0};
    const auto part = [&](int side) -> rectangle {
        const auto across = static_cast<uint32_t>(kp_ceil_div(widths[side], plan.width));
        return {side ? 0 : plan.n - widths[0], widths[side], heights[side], across,
                across * static_cast<uint32_t>(kp_ceil_div(heights[side], plan.height.value))};
    };
    uint32_t fewest = UINT32_MAX;
    for (int wide = 0;; wide = 1 - wide) {
        if (part(0).tiles + part(1).tiles < fewest) {
            plan.parts[0] = part(0);
            plan.parts[1] = part(1);
            fewest = part(0).tiles + part(1).tiles;
        }
        if (widths[1 - wide] == 0)
            return;
        heights[1 - wide] += widths[wide] / widths[1 - wide] * heights[wide];
        widths[wide] %= widths[1 - wide];
    }
}

int64_t row_bytes(const kp_shuffle_args *args)
{
    return args->width * static_cast<int64_t>(kp_dtype_size(args->dtype));
}

template <int Bytes>
kp_status launch_tiles(const kp_shuffle_args *args, const kp_context *context)
{
    const int64_t n = args->n;
    const int64_t row = row_bytes(args) / Bytes;
    /* Tiles are about square. */
    const int64_t groups =
        std::max(std::lround(std::sqrt(double(BLOCK) / double(row * WORDS<Bytes>))), 1L);
    const int64_t height = BLOCK / row / groups;
    const int64_t loaded = groups * WORDS<Bytes>;
    const int64_t slack = SECTOR - common_bytes<SECTOR>(args->y, row_bytes(args));
    const int64_t halo = kp_ceil_div(slack, row_bytes(args));
    /* An odd number of sectors spreads the runs over the banks. */
    const int64_t pitch = (kp_ceil_div(loaded * row_bytes(args) + slack, SECTOR) | 1) * SECTOR;
    const int64_t halo_start = (args->seed + halo * (n - 1)) % n;
    tiling plan = {uint32_t(n),
                   multiplier(KP_SHUFFLE_STEP, n),
                   multiplier(inverse_step(n), n),
                   small_divisor(row),
                   small_divisor(height),
                   small_divisor(pitch / Bytes),
                   uint32_t(groups),
                   uint32_t(loaded - halo),
                   uint32_t(halo),
                   uint32_t((halo_start * KP_SHUFFLE_STEP + KP_SHUFFLE_OFFSET) % n),
                   uint32_t(groups * KP_SHUFFLE_STEP % n),
                   {}};
    choose_parts(plan);
    return kp_launch(transpose<Bytes>, plan.parts[0].tiles + plan.parts[1].tiles, BLOCK,
                     height * (pitch + sizeof(run)), context,
                     static_cast<const kp_word<Bytes> *>(args->x),
                     static_cast<kp_word<Bytes> *>(args->y), plan);
}

const char *refuses(const kp_shuffle_args *args, const kp_context *)
{
    return row_bytes(args) > MAX_ROW_BYTES ? "it is for rows of up to 128 bytes" : nullptr;
}

kp_status launch(const kp_shuffle_args *args, const kp_context *context)
{
    if (args->n == 0 || args->width == 0)
        return KP_OK;
    return kp_with_int<2, 4, 8, 16>(
        common_bytes(args->x, args->y, row_bytes(args)),
        [&](auto bytes) { return launch_tiles<decltype(bytes)::value>(args, context); });
}

} // namespace

KP_VARIANT(shuffle, .name = "lattice", .summary = "a transposition through shared memory",
           .improves_on = "gather", .tile = WORDS<4> * BLOCK, .deterministic = true,
           .refuses = refuses, .launch = launch);
