/* For instructions whose lanes each compute one result from their own sources. */
#ifndef HARNESS_BACKEND_PTX_OPCODES_LANEWISE_H
#define HARNESS_BACKEND_PTX_OPCODES_LANEWISE_H

#include "harness/backend/ptx/executor/machine.h"
#include "harness/backend/ptx/opcodes/opcodes.h"

/* An integer type as two masks, so that one handler serves all. */
typedef struct {
    uint64_t mask, sign; /* sign is 0 for an unsigned type */
    unsigned bits;
} ptx_width;

static inline ptx_width ptx_width_of(const ptx_type *type)
{
    const unsigned bits = type ? type->bits : 64;
    return (ptx_width){UINT64_MAX >> (64 - bits),
                       type && type->kind == 's' ? 1ULL << (bits - 1) : 0, bits};
}

/* An unsigned number that sorts as the value does. */
static inline uint64_t ptx_rank(ptx_width w, uint64_t value)
{
    return (value & w.mask) ^ w.sign;
}

static inline uint64_t ptx_extend(ptx_width w, uint64_t value)
{
    return ptx_rank(w, value) - w.sign;
}

static inline uint64_t ptx_clamp(ptx_width w, int64_t value)
{
    const int64_t most = (int64_t)(w.sign ? w.sign - 1 : w.mask);
    const int64_t least = w.sign ? -most - 1 : 0;
    return (uint64_t)(value > most ? most : value < least ? least : value);
}

/* Defines a handler. The expression sees the sources a, b, c and d, the width w of the type, and
 * `in`. It is evaluated for idle lanes too, which lets the compiler vectorise it. */
#define PTX_LANEWISE(name, expression)                                             \
    void name(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)           \
    {                                                                              \
        const uint64_t *as = ptx_read(warp, in, 1), *bs = ptx_read(warp, in, 2);   \
        const uint64_t *cs = ptx_read(warp, in, 3), *ds = ptx_read(warp, in, 4);   \
        const ptx_width w = ptx_width_of(in->type);                                \
        ptx_row results;                                                           \
        for (int lane = 0; lane < PTX_LANES; lane++) {                             \
            const uint64_t a = as[lane], b = bs[lane], c = cs[lane], d = ds[lane]; \
            (void)a, (void)b, (void)c, (void)d, (void)w;                           \
            results[lane] = (uint64_t)(expression);                                \
        }                                                                          \
        ptx_write(warp, in, 0, lanes, results);                                    \
    }                                                                              \
    _Static_assert(true, "a semicolon follows")

#endif
