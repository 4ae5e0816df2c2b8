/* Finds where two copies of an output differ most, where they lie. */
#include "harness/backend/cuda/kernels.h"
#include "harness/backend/difference.h"
#include "kernproof/device.h"

namespace
{

constexpr int BLOCK = 256;

template <typename Word>
__global__ void rank_differences(const kp_difference_search search, int blocks_per_segment)
{
    kp_segment *const segment = search.segments + blockIdx.x / blocks_per_segment;
    const int64_t first = (segment - search.segments) * search.segment_length;
    const int64_t length = min(search.segment_length, search.count - first);
    const Word *a = static_cast<const Word *>(search.a) + first;
    const Word *b = static_cast<const Word *>(search.b) + first;
    kp_segment own = {};
    for (int m = 0; m < KP_MEASURES; m++)
        own.epsilons[m] = segment->epsilons[m];
    for (int64_t i = blockIdx.x % blocks_per_segment * BLOCK + threadIdx.x; i < length;
         i += int64_t{BLOCK} * blocks_per_segment)
        if (a[i] != b[i])
            kp_rank_difference(&search, &own, i, a[i], b[i]);
    for (int m = 0; m < KP_MEASURES; m++)
        if (own.keys[m] != 0)
            atomicMax(&segment->keys[m], own.keys[m]);
}

} // namespace

kp_status kp_launch_rank_differences(const kp_context *context, const kp_difference_search *search)
{
    const int64_t blocks_per_segment =
        kp_ceil_div(int64_t{8} * context->device->multiprocessors, search->segment_count);
    return kp_with_int<1, 2, 4, 8>(static_cast<int64_t>(search->element_bytes), [&](auto size) {
        constexpr int SIZE = decltype(size)::value;
        using Word = std::conditional_t<SIZE == 8, uint64_t, kp_word<SIZE>>;
        return kp_launch(rank_differences<Word>, search->segment_count * blocks_per_segment, BLOCK,
                         0, context, *search, static_cast<int>(blocks_per_segment));
    });
}
