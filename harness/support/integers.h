/* Arithmetic that C lacks. */
#ifndef HARNESS_SUPPORT_INTEGERS_H
#define HARNESS_SUPPORT_INTEGERS_H

#include <stdint.h>

/* The greatest; with 0, the other number. */
static inline uint64_t kp_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif
