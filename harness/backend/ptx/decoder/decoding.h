/* What a family of opcodes sees of the statement that it decodes. It must take every modifier: one
 * that is left over makes the instruction unsupported, and so never silently wrong. */
#ifndef HARNESS_BACKEND_PTX_DECODER_DECODING_H
#define HARNESS_BACKEND_PTX_DECODER_DECODING_H

#include "harness/backend/ptx/decoder/passes.h"

enum { PTX_MAX_MODIFIERS = 16, PTX_KNOWN_CONSTANTS = 251 };

/* The function that is being decoded, in its program. */
typedef struct {
    ptx_program *program;
    const ptx_function *function;
    ptx_body body;
    ptx_code code;
    uint32_t *own_addresses;    /* of the body's variables, in their spaces */
    uint32_t *shared_addresses; /* of the module's; 0 until it is used */
    bool *wanted;               /* the module's functions that must be linked */
    uint32_t known_constants[PTX_KNOWN_CONSTANTS];
} ptx_unit;

typedef struct {
    ptx_unit *unit;
    const ptx_statement *statement;
    ptx_instruction in; /* the result, with its first type and its space filled in */
    const ptx_type *types[4];
    size_t type_count;
    ptx_name modifiers[PTX_MAX_MODIFIERS]; /* the others; a taken one is empty */
    size_t modifier_count;
    uint32_t widths[PTX_MAX_OPERANDS]; /* the slots of each operand that has been bound */
    bool malformed, unsupported;
} ptx_decoding;

bool ptx_take(ptx_decoding *d, const char *modifier);
/* Takes the first modifier that is among the words of `choices`, and returns its position there. */
int ptx_take_one(ptx_decoding *d, const char *choices);
void ptx_take_prefixed(ptx_decoding *d, const char *prefix);
/* .rn, .rz, .rm or .rp. */
bool ptx_take_rounding(ptx_decoding *d);
/* .relaxed and its like, and a scope. False if there is neither. */
bool ptx_take_semantics(ptx_decoding *d);

/* Gives the operands slots, by a letter for each:
 *   d  a result     D  a vector of results     p  a result, or two with a bar; two slots
 *   s  a source     S  a vector of sources     a  an address      l  a label, with no slot
 * Those behind a ? may be absent, and are then zero. */
void ptx_bind(ptx_decoding *d, const char *pattern);
void ptx_add_slot(ptx_decoding *d, ptx_slot slot);
const ptx_term *ptx_term_of(const ptx_decoding *d, uint32_t operand, uint32_t index);

ptx_slot ptx_constant(ptx_unit *unit, uint64_t value);
ptx_slot ptx_new_register(ptx_unit *unit);
ptx_slot ptx_source_slot(ptx_decoding *d, const ptx_term *term);
/* Adds a hidden instruction before this one, with a new register for its result. */
ptx_instruction *ptx_emit(ptx_decoding *d, ptx_handler *run, ptx_slot a, ptx_slot b);

/* Fuses multiplications into the additions that use them, as ptxas does. */
void ptx_contract(ptx_unit *unit);

/* Gives it a place in the block's shared memory. */
uint32_t ptx_place_shared(ptx_program *program, const ptx_variable *variable);

static inline uint64_t ptx_round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

#endif
