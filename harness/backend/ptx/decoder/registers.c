/* PTX has a register for every value, and each takes 256 bytes in every warp. Most live within one
 * basic block, and can share. */
#include "harness/backend/ptx/decoder/passes.h"

#include "harness/support/memory.h"

#include <stdlib.h>

typedef struct {
    bool seen, lasting; /* lasting: its value may cross the edge of a block */
    uint32_t block, last_use;
    ptx_slot number; /* 0 until it has one */
} lifetime;

typedef struct {
    lifetime *lives;
    ptx_slot *spare;
    size_t spare_count;
    ptx_slot next;
} allocator;

static void note(lifetime *lives, ptx_slot slot, bool defines, uint32_t block, uint32_t at)
{
    if (slot < 0)
        return;
    lifetime *life = &lives[slot];
    life->lasting |= life->seen ? life->block != block : !defines;
    life->seen = true;
    life->block = block;
    life->last_use = at;
}

static ptx_slot renumber(allocator *a, ptx_slot slot)
{
    if (slot <= 0)
        return slot;
    lifetime *life = &a->lives[slot];
    if (!life->number)
        life->number = !life->lasting && a->spare_count ? a->spare[--a->spare_count] : a->next++;
    return life->number;
}

static void retire(allocator *a, ptx_slot slot, uint32_t at)
{
    if (slot <= 0 || a->lives[slot].lasting || a->lives[slot].last_use != at)
        return;
    a->spare[a->spare_count++] = a->lives[slot].number;
    a->lives[slot].lasting = true; /* so that a second mention does not retire it again */
}

void ptx_pack_registers(ptx_code *code)
{
    uint32_t *blocks = ptx_number_blocks(code);
    allocator a = {kp_alloc(code->register_count, sizeof *a.lives),
                   kp_alloc(code->register_count, sizeof *a.spare), 0, 1};
    for (uint32_t i = 0; i < code->count; i++) {
        const ptx_instruction *in = &code->items[i];
        note(a.lives, in->guard, false, blocks[i], i);
        for (int s = in->slot_count - 1; s >= 0; s--)
            note(a.lives, in->slots[s], s < in->result_count && !in->guarded, blocks[i], i);
    }
    for (uint32_t i = 0; i < code->count; i++) {
        ptx_instruction *in = &code->items[i];
        const ptx_instruction before = *in;
        in->guard = renumber(&a, in->guard);
        for (int s = 0; s < in->slot_count; s++)
            in->slots[s] = renumber(&a, in->slots[s]);
        retire(&a, before.guard, i);
        for (int s = 0; s < in->slot_count; s++)
            retire(&a, before.slots[s], i);
    }
    code->register_count = (uint32_t)a.next;
    free(a.lives);
    free(a.spare);
    free(blocks);
}
