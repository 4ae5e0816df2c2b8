#include "harness/backend/ptx/decoder/passes.h"

#include "harness/backend/ptx/opcodes/opcodes.h"
#include "harness/support/memory.h"

#include <stdlib.h>

/* Instructions between a load and the atomic that it prepares. */
enum { SEED_DISTANCE = 48 };

static void mark_used_results(ptx_code *code)
{
    bool *read = kp_alloc(code->register_count, sizeof *read);
    for (ptx_instruction *in = code->items; in < code->items + code->count; in++) {
        read[in->guard] = true;
        for (int s = in->result_count; s < in->slot_count; s++)
            if (in->slots[s] >= 0)
                read[in->slots[s]] = true;
    }
    for (ptx_instruction *in = code->items; in < code->items + code->count; in++) {
        for (int s = 0; s < in->result_count && s < 8; s++)
            in->used |= (uint8_t)(read[in->slots[s]] << s);
        in->semantics.observes &= in->used != 0;
    }
    free(read);
}

bool *ptx_trace_sinks(const ptx_code *code, bool is_sink(const ptx_instruction *in, int slot))
{
    bool *reaches = kp_alloc(code->register_count, sizeof *reaches);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = code->count; i-- > 0;) {
            const ptx_instruction *in = &code->items[i];
            bool flows = false;
            for (int s = 0; s < in->result_count; s++)
                flows |= reaches[in->slots[s]];
            for (int s = in->result_count; s < in->slot_count; s++)
                if (in->slots[s] >= 0 && !reaches[in->slots[s]] && (flows || is_sink(in, s)))
                    changed = reaches[in->slots[s]] = true;
        }
    }
    return reaches;
}

static bool only_moves_bits(const ptx_instruction *in)
{
    return ptx_opcode_is(in, "mov") || ptx_opcode_is(in, "cvt") || ptx_opcode_is(in, "and");
}

/* `old = *p; do ... while (atomicCAS(p, old, new) != old)` and `if (x > *p) atomicMax(p, x)` are
 * right whatever the plain load sees, so it counts as a relaxed one. */
static void mark_seed(ptx_code *code, uint32_t at)
{
    const ptx_instruction *atomic = &code->items[at];
    const ptx_slot address = atomic->slots[atomic->result_count];
    ptx_slot expected =
        atomic->mode == PTX_ATOMIC_CAS ? atomic->slots[atomic->result_count + 1] : 0;
    for (uint32_t i = at; i-- > 0 && at - i < SEED_DISTANCE;) {
        ptx_instruction *in = &code->items[i];
        if (in->flow == PTX_DIVERT)
            return;
        if (in->result_count != 1 || in->slot_count < 2)
            continue;
        if (only_moves_bits(in) && in->slots[0] == expected)
            expected = in->slots[1];
        else if (ptx_opcode_is(in, "ld") && !in->semantics.strong &&
                 (in->slots[0] == expected ||
                  (in->slots[1] == address && in->offsets[0] == atomic->offsets[0])))
            in->semantics = (ptx_semantics){.strong = true, .scope = PTX_GPU};
    }
}

void ptx_mark_idioms(ptx_code *code)
{
    mark_used_results(code);
    for (uint32_t i = 0; i < code->count; i++) {
        const ptx_instruction *in = &code->items[i];
        if ((ptx_opcode_is(in, "atom") || ptx_opcode_is(in, "red")) &&
            (in->mode == PTX_ATOMIC_CAS || in->mode == PTX_ATOMIC_MIN ||
             in->mode == PTX_ATOMIC_MAX))
            mark_seed(code, i);
    }
}
