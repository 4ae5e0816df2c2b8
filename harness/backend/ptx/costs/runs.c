#include "harness/backend/ptx/costs/runs.h"

#include "harness/backend/ptx/decoder/passes.h"
#include "harness/support/memory.h"

#include <stdlib.h>

enum { WIDEST = 16, FARTHEST_INSTRUCTIONS = 256 };

static bool may_join(const ptx_instruction *in)
{
    return in->space == PTX_SHARED && !in->semantics.strong &&
           (ptx_opcode_is(in, "ld") || ptx_opcode_is(in, "st"));
}

static ptx_slot base_of(const ptx_instruction *in)
{
    return in->slots[in->result_count];
}

static bool sets(const ptx_instruction *in, ptx_slot slot)
{
    for (int s = 0; s < in->result_count; s++)
        if (in->slots[s] == slot)
            return true;
    return false;
}

static bool are_alike(const ptx_instruction *a, const ptx_instruction *b)
{
    return may_join(b) && !a->result_count == !b->result_count && base_of(a) == base_of(b) &&
           a->guarded == b->guarded && a->guard == b->guard && a->guard_negated == b->guard_negated;
}

/* Marks the bytes of `other` in the run of `in`. */
static void mark(const ptx_instruction *in, const ptx_instruction *other, ptx_tally *tally)
{
    const uint64_t from = other->offsets[0] - in->offsets[0] + PTX_RUN_MIDDLE;
    const unsigned bytes = ptx_type_bytes(other->type) * other->vector;
    if (bytes < WIDEST && from <= 2 * PTX_RUN_MIDDLE - bytes)
        tally->run |= ((1U << bytes) - 1) << from;
}

void ptx_find_runs(const ptx_program *program, ptx_tally *tallies)
{
    const ptx_instruction *code = program->code;
    bool *is_target = kp_alloc(program->code_count + 1, sizeof *is_target);
    for (size_t i = 0; i < program->code_count; i++)
        if (ptx_jumps(&code[i]))
            is_target[code[i].target] = true;
    for (size_t i = 0; i < program->code_count; i++) {
        if (!may_join(&code[i]))
            continue;
        mark(&code[i], &code[i], &tallies[i]);
        for (size_t j = i + 1; j < program->code_count && j - i < FARTHEST_INSTRUCTIONS; j++) {
            if (is_target[j] || code[j].flow != PTX_PLAIN || sets(&code[j - 1], base_of(&code[i])))
                break;
            if (!are_alike(&code[i], &code[j]))
                continue;
            mark(&code[i], &code[j], &tallies[i]);
            mark(&code[j], &code[i], &tallies[j]);
        }
    }
    free(is_target);
}
