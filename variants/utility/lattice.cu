/* shuffle/lattice: blocks run in the order that reads the input from front to back.
 * Idea:     `gather` fetches a sector from DRAM for each short row, and uses a part of it. But the
 *           permutation is linear: input rows that are neighbours go to output rows a fixed
 *           distance apart, the inverse of the multiplier. The output is cut into so many equal
 *           arcs that this distance is nearly a whole number of them, and each block takes the arc
 *           that far from its predecessor's. What one block leaves of a sector, the next finds
 *           in L2.
 * Accepts:  rows of up to 64 bytes, at any alignment.
 * Rounding: exact.
 * Weakness: each row still costs a sector of L2's bandwidth.
 */
#include "kernels/utility/pieces.h"
#include "kernels/utility/utility.h"
#include "kernproof/storage.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace
{

constexpr int BLOCK = 256;
constexpr int MOST_ROW_BYTES = 64;
constexpr int GRAIN = 16; /* arcs begin at multiples of so many rows, and so on whole sectors */

template <int Bytes>
constexpr int PIECES = Bytes == 16 ? 4 : 8; /* for each thread */

struct tour {
    divisor n, arcs;
    uint32_t leap;  /* from one block's arc to the next one's */
    uint32_t cycle; /* the leaps after which they return, and move on by one arc */
    uint32_t width; /* pieces in a row */
    uint32_t columns_ahead,
        rows_ahead[2]; /* BLOCK pieces on: input rows without and with a carry */
    uint64_t offset;
};

__device__ __forceinline__ uint64_t arc_start(const tour &plan, uint64_t arc)
{
    uint64_t product = arc * plan.n.value;
    return arc == plan.arcs.value ? plan.n.value : plan.arcs.divide(product) / GRAIN * GRAIN;
}

template <int Bytes>
__global__ void __launch_bounds__(BLOCK)
    visit(const kp_word<Bytes> *__restrict__ x, kp_word<Bytes> *__restrict__ y, tour plan)
{
    uint64_t arc = uint64_t{blockIdx.x} * plan.leap + blockIdx.x / plan.cycle;
    plan.arcs.divide(arc);
    const uint64_t start = arc_start(plan, arc);
    const auto count = static_cast<uint32_t>(arc_start(plan, arc + 1) - start) * plan.width;
    uint64_t first_row = (start + threadIdx.x / plan.width) * KP_SHUFFLE_STEP + plan.offset;
    plan.n.divide(first_row);

    const auto n = static_cast<uint32_t>(plan.n.value);
    auto row = static_cast<uint32_t>(first_row);
    uint32_t column = threadIdx.x % plan.width;
    kp_word<Bytes> held[PIECES<Bytes>] = {};
#pragma unroll
    for (int p = 0; p < PIECES<Bytes>; p++) {
        if (p * BLOCK + threadIdx.x < count)
            held[p] = x[uint64_t{row} * plan.width + column];
        column += plan.columns_ahead;
        const bool carry = column >= plan.width;
        column -= carry ? plan.width : 0;
        row += carry ? plan.rows_ahead[1] : plan.rows_ahead[0];
        row -= row >= n ? n : 0;
    }
    y += start * plan.width + threadIdx.x;
#pragma unroll
    for (int p = 0; p < PIECES<Bytes>; p++)
        if (p * BLOCK + threadIdx.x < count)
            y[p * BLOCK] = held[p];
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

/* Of the counts a little over `fewest`, the one in which `distance` is nearest to whole arcs. */
int64_t best_arc_count(int64_t n, int64_t distance, int64_t fewest)
{
    int64_t best = fewest;
    int64_t least_miss = n;
    int64_t rest = fewest * distance % n;
    for (int64_t arcs = fewest; arcs <= fewest + std::min<int64_t>(fewest / 8, 256); arcs++) {
        if (std::min(rest, n - rest) < least_miss) {
            least_miss = std::min(rest, n - rest);
            best = arcs;
        }
        rest += rest + distance < n ? distance : distance - n;
    }
    return best;
}

tour plan_tour(const kp_shuffle_args *args, int64_t width, int pieces)
{
    const int64_t n = args->n;
    const int64_t distance = inverse_step(n);
    const int64_t arcs =
        best_arc_count(n, distance, kp_ceil_div(n, pieces * BLOCK / width - GRAIN));
    const int64_t leap = (arcs * distance + n / 2) / n;
    const int64_t rows = BLOCK / width;
    return {divisor(n),
            divisor(arcs),
            uint32_t(leap),
            uint32_t(arcs / std::gcd(arcs, leap)),
            uint32_t(width),
            uint32_t(BLOCK % width),
            {uint32_t(rows * KP_SHUFFLE_STEP % n), uint32_t((rows + 1) * KP_SHUFFLE_STEP % n)},
            uint64_t(args->seed) * KP_SHUFFLE_STEP + KP_SHUFFLE_OFFSET};
}

int64_t row_bytes(const kp_shuffle_args *args)
{
    return args->width * static_cast<int64_t>(kp_dtype_size(args->dtype));
}

const char *refuses(const kp_shuffle_args *args, const kp_context *)
{
    return row_bytes(args) > MOST_ROW_BYTES ? "it is for rows of up to 64 bytes" : nullptr;
}

kp_status launch(const kp_shuffle_args *args, const kp_context *context)
{
    if (args->n == 0 || args->width == 0)
        return KP_OK;
    return kp_with_int<2, 4, 8, 16>(
        common_bytes(args->x, args->y, row_bytes(args)), [&](auto bytes) {
            constexpr int BYTES = decltype(bytes)::value;
            const tour plan = plan_tour(args, row_bytes(args) / BYTES, PIECES<BYTES>);
            return kp_launch(visit<BYTES>, static_cast<int64_t>(plan.arcs.value), BLOCK, 0, context,
                             static_cast<const kp_word<BYTES> *>(args->x),
                             static_cast<kp_word<BYTES> *>(args->y), plan);
        });
}

} // namespace

KP_VARIANT(shuffle, .name = "lattice", .summary = "blocks that share sectors run together",
           .improves_on = "gather", .tile = PIECES<4> * BLOCK - GRAIN, .deterministic = true,
           .refuses = refuses, .launch = launch);
