/* Morton codes, a bit at a time. */
#include "kernels/utility/utility.h"
#include "kernproof/reference.h"

static kp_truth encode(const kp_morton_encode_args *args, int tensor, int64_t index)
{
    (void)tensor;
    uint64_t code = 0;
    for (int bit = 0; bit < args->bits; bit++)
        code |= ((uint64_t)args->points[3 * index + bit % 3] >> bit / 3 & 1U) << bit;
    return kp_integer(code);
}

static kp_truth decode(const kp_morton_decode_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const uint64_t code = args->bits == 30 ? args->codes[index / 3] : args->codes64[index / 3];
    uint64_t coordinate = 0;
    for (int64_t bit = index % 3; bit < args->bits; bit += 3)
        coordinate |= (code >> bit & 1U) << bit / 3;
    return kp_integer(coordinate);
}

KP_REFERENCE(morton_encode, .element = encode);
KP_REFERENCE(morton_decode, .element = decode);
