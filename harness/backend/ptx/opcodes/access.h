/* What the families that touch memory share. */
#ifndef HARNESS_BACKEND_PTX_OPCODES_ACCESS_H
#define HARNESS_BACKEND_PTX_OPCODES_ACCESS_H

#include "harness/backend/ptx/executor/memory.h"
#include "harness/backend/ptx/opcodes/lanewise.h"

/* Takes the vector's length and the cache hints. True if a cache policy is the last operand. */
bool ptx_take_access(ptx_decoding *d);

/* The initialised mbarrier at a lane's address in `slot`, which is the instruction's `nth`, and the
 * lanes that name it too. Null if the launch must stop. */
ptx_mbarrier *ptx_mbarrier_at(ptx_warp *warp, const ptx_instruction *in, uint32_t *lanes,
                              unsigned slot, unsigned nth);
/* Counts arrivals and bytes that have come, and ends the phase if none are left. */
void ptx_mbarrier_advance(ptx_warp *warp, ptx_mbarrier *barrier, int32_t arrivals, int32_t bytes);

static inline uint64_t ptx_load_bits(const unsigned char *data, unsigned bytes)
{
    uint64_t wide = 0;
    uint32_t word = 0;
    uint16_t half = 0;
    switch (bytes) {
    case 4:
        return *(uint32_t *)memcpy(&word, data, 4);
    case 8:
        return *(uint64_t *)memcpy(&wide, data, 8);
    case 2:
        return *(uint16_t *)memcpy(&half, data, 2);
    default:
        return *data;
    }
}

static inline void ptx_store_bits(unsigned char *data, unsigned bytes, uint64_t bits)
{
    if (bytes == 4)
        memcpy(data, &bits, 4);
    else if (bytes == 2)
        memcpy(data, &bits, 2);
    else
        memcpy(data, &bits, bytes);
}

#endif
