#include "harness/backend/ptx/decoder/passes.h"

#include "harness/backend/ptx/opcodes/opcodes.h"
#include "harness/support/memory.h"

#include <stdlib.h>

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

/* For each instruction, whether a path with no barrier leads from it to the one `at`. */
static bool *find_paths_to(const ptx_code *code, uint32_t at)
{
    bool *leads = kp_alloc(code->count + 1, sizeof *leads);
    leads[at] = true;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = code->count; i-- > 0;) {
            const ptx_instruction *in = &code->items[i];
            const bool falls = in->guarded || !(ptx_jumps(in) || in->flow == PTX_LEAVE);
            if (!leads[i] && ((falls && leads[i + 1]) || (ptx_jumps(in) && leads[in->target])) &&
                (in->flow != PTX_DIVERT || ptx_opcode_is(in, "call")))
                changed = leads[i] = true;
        }
    }
    return leads;
}

/* For each register, whether the value that an atomicCAS expects may be a copy of it. */
static bool *find_expected(const ptx_code *code, const ptx_instruction *atomic)
{
    bool *expected = kp_alloc(code->register_count, sizeof *expected);
    const ptx_slot operand = atomic->slots[atomic->result_count + 1];
    bool changed = atomic->mode == PTX_ATOMIC_CAS && operand >= 0;
    if (changed)
        expected[operand] = true;
    while (changed) {
        changed = false;
        for (const ptx_instruction *in = code->items; in < code->items + code->count; in++)
            if (in->result_count == 1 && in->slot_count > 1 && expected[in->slots[0]] &&
                in->slots[1] >= 0 && !expected[in->slots[1]] && only_moves_bits(in))
                changed = expected[in->slots[1]] = true;
    }
    return expected;
}

static bool is_atomic(const ptx_instruction *in)
{
    return ptx_opcode_is(in, "atom") || ptx_opcode_is(in, "red");
}

static bool leaves_the_thread(const ptx_instruction *in, int slot)
{
    (void)slot;
    return !in->result_count || is_atomic(in);
}

/* `old = *p; do ... while (atomicCAS(p, old, new) != old)` and `if (x > *p) atomicMax(p, x)` are
 * right whatever the plain load sees, so it counts as a relaxed one. A load that only decides
 * branches may guard the atomic too, though the two compute their addresses apart. */
static void mark_seeds(ptx_code *code, uint32_t at, const bool *escapes)
{
    const ptx_instruction *atomic = &code->items[at];
    const bool bitwise = atomic->mode == PTX_ATOMIC_AND || atomic->mode == PTX_ATOMIC_OR;
    bool *leads = find_paths_to(code, at), *expected = find_expected(code, atomic);
    for (uint32_t i = 0; i < code->count; i++) {
        ptx_instruction *in = &code->items[i];
        if (!leads[i] || in->result_count != 1 || in->semantics.strong || !ptx_opcode_is(in, "ld"))
            continue;
        const bool same_address = in->slots[1] == atomic->slots[atomic->result_count] &&
                                  in->offsets[0] == atomic->offsets[0];
        if (expected[in->slots[0]] || (same_address && i < at && !bitwise))
            in->semantics = (ptx_semantics){.strong = true, .scope = PTX_GPU};
        else if (!escapes[in->slots[0]])
            in->guards |= (uint16_t)(1U << atomic->mode);
    }
    free(leads);
    free(expected);
}

void ptx_mark_idioms(ptx_code *code)
{
    const uint32_t idempotent = 1U << PTX_ATOMIC_CAS | 1U << PTX_ATOMIC_MIN | 1U << PTX_ATOMIC_MAX |
                                1U << PTX_ATOMIC_AND | 1U << PTX_ATOMIC_OR;
    mark_used_results(code);
    bool *escapes = ptx_trace_sinks(code, leaves_the_thread);
    for (uint32_t i = 0; i < code->count; i++) {
        ptx_instruction *in = &code->items[i];
        if (!is_atomic(in) || !(idempotent >> in->mode & 1))
            continue;
        in->guarded_as = (uint16_t)(1U << in->mode);
        mark_seeds(code, i, escapes);
    }
    free(escapes);
}
