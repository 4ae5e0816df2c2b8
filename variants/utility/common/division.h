/* Division of indices, and the widest access that divides a row. */
#ifndef VARIANTS_UTILITY_COMMON_DIVISION_H
#define VARIANTS_UTILITY_COMMON_DIVISION_H

#include "kernproof/device.h"

namespace
{

/* Division by one multiplication (Barrett's reduction). */
struct divisor {
    uint64_t value, reciprocal;

    explicit divisor(int64_t positive)
        : value(static_cast<uint64_t>(positive)), reciprocal(UINT64_MAX / value)
    {
    }

    /* Leaves the remainder in `number`. The estimate is at most one too small. */
    __device__ __forceinline__ uint64_t divide(uint64_t &number) const
    {
        const uint64_t estimate = __umul64hi(number, reciprocal);
        number -= estimate * value;
        const bool short_by_one = number >= value;
        number -= short_by_one ? value : 0;
        return estimate + short_by_one;
    }
};

/* The greatest power of two, up to Most, that divides all these addresses and lengths. */
template <int Most = 16, typename... Numbers>
int common_bytes(Numbers... numbers)
{
    const uint64_t bits = (uint64_t{Most} | ... | uint64_t(numbers));
    return static_cast<int>(bits & (~bits + 1));
}

} // namespace

#endif
