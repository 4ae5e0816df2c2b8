/* What the decoder does to one function's instructions before it adds them to the program. */
#ifndef HARNESS_BACKEND_PTX_DECODER_PASSES_H
#define HARNESS_BACKEND_PTX_DECODER_PASSES_H

#include "harness/backend/ptx/decoder/program.h"

#include <string.h>

/* Registers and jumps count from the function's start. Its last instruction leaves. */
typedef struct {
    ptx_instruction *items;
    uint32_t count, register_count;
} ptx_code;

/* Appends a copy, and returns it until the next call. */
ptx_instruction *ptx_code_add(ptx_code *code, const ptx_instruction *in);

/* For each instruction, the number of its basic block. The caller frees it. */
uint32_t *ptx_number_blocks(const ptx_code *code);

/* Sends each jump to starts[its target]. */
void ptx_retarget(ptx_code *code, const uint32_t *starts);

/* Finds the results that are never read, and the loads that only seed an atomic. */
void ptx_mark_idioms(ptx_code *code);
/* Finds the loads that may copy a struct's padding, or set a bit-field. */
void ptx_mark_padding(ptx_code *code);
/* For each register, whether its value may reach an operand of which `is_sink` holds. Every other
 * operand flows into its instruction's results. The caller frees it. */
bool *ptx_trace_sinks(const ptx_code *code, bool is_sink(const ptx_instruction *in, int slot));
void ptx_lay_out(ptx_code *code);
/* Lets short-lived values share registers. Register 0 keeps its number. */
void ptx_pack_registers(ptx_code *code);

static inline bool ptx_opcode_is(const ptx_instruction *in, const char *opcode)
{
    return in->opcode && strcmp(in->opcode, opcode) == 0;
}

static inline bool ptx_jumps(const ptx_instruction *in)
{
    return in->flow == PTX_JUMP || in->flow == PTX_REPEAT;
}

#endif
