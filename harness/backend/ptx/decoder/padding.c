/* Sound code loads bytes that were never written when it copies a struct with padding, and when it
 * sets the first bit-field of a word. PTX has no structs, so both are known by their shape. */
#include "harness/backend/ptx/decoder/passes.h"

#include <stdlib.h>

static bool computes_with(const ptx_instruction *in, int slot)
{
    if (ptx_opcode_is(in, "st"))
        return slot == 0;
    if (ptx_opcode_is(in, "selp"))
        return slot == 3;
    if (ptx_opcode_is(in, "shfl"))
        return slot != 2;
    if (ptx_opcode_is(in, "cvt"))
        return in->type->kind == 'f' || in->source_type->kind == 'f';
    return !ptx_opcode_is(in, "mov") && !ptx_opcode_is(in, "prmt") && !ptx_opcode_is(in, "bfi");
}

/* Whether another load reads the bytes just before this one's. */
static bool continues_a_load(const ptx_code *code, const ptx_instruction *load)
{
    for (const ptx_instruction *in = code->items; in < code->items + code->count; in++)
        if (in->run == load->run && in->slots[in->vector] == load->slots[load->vector] &&
            in->offsets[0] + ptx_type_bytes(in->type) * in->vector == load->offsets[0])
            return true;
    return false;
}

/* Padding is only copied, and follows a member that is loaded too. */
static uint32_t padding_of(const ptx_code *code, const ptx_instruction *load, const bool *computed)
{
    const unsigned size = ptx_type_bytes(load->type);
    uint32_t bytes = 0;
    for (unsigned i = 0; i < load->vector; i++)
        bytes |= computed[load->slots[i]] ? 0 : ((1U << size) - 1) << i * size;
    const uint32_t first = 1U << (load->used ? (unsigned)__builtin_ctz(load->used) * size : 0);
    return bytes & first && !continues_a_load(code, load) ? bytes & ~first : bytes;
}

/* Some bits of the word are cleared or replaced, and it goes nowhere but back. */
static bool sets_bit_field(const ptx_code *code, const ptx_instruction *load)
{
    ptx_slot word = load->slots[0];
    bool masked = false;
    for (const ptx_instruction *in = load + 1;
         in < code->items + code->count && in->flow == PTX_PLAIN; in++) {
        int s = in->result_count;
        while (s < in->slot_count && in->slots[s] != word)
            s++;
        if (s == in->slot_count)
            continue;
        if (ptx_opcode_is(in, "st"))
            return masked && in->slots[0] == load->slots[1] && in->offsets[0] == load->offsets[0];
        if ((ptx_opcode_is(in, "and") && in->slots[2] < 0) || (ptx_opcode_is(in, "bfi") && s == 2))
            masked = true;
        else if (!ptx_opcode_is(in, "or"))
            return false;
        word = in->slots[0];
    }
    return false;
}

void ptx_mark_padding(ptx_code *code)
{
    bool *computed = ptx_trace_sinks(code, computes_with);
    for (ptx_instruction *in = code->items; in < code->items + code->count; in++)
        if (ptx_opcode_is(in, "ld") && in->type->kind != 'f' &&
            (in->space == PTX_SHARED || in->space == PTX_GENERIC))
            in->unneeded = in->vector == 1 && sets_bit_field(code, in)
                               ? UINT32_MAX
                               : padding_of(code, in, computed);
    free(computed);
}
