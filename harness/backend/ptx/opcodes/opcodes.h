/* The instruction set, a file for each family. An opcode has a row in its family's table, which
 * tells the decoder its operands and the executor its handler. */
#ifndef HARNESS_BACKEND_PTX_OPCODES_OPCODES_H
#define HARNESS_BACKEND_PTX_OPCODES_OPCODES_H

#include "harness/backend/ptx/decoder/decoding.h"

typedef struct {
    const char *name;
    /* What its first type may be: b, u, s, p as in ptx_type; f for f32 and f64; h for a narrower
     * real; x for packed integers. Null where it does not matter. */
    const char *kinds;
    const char *operands; /* for ptx_bind; null if `decode` binds them */
    ptx_handler *run;
    void (*decode)(ptx_decoding *d); /* optional: takes the modifiers, and may change `run` */
    uint32_t mode;
} ptx_opcode;

#define PTX_FAMILIES(X) \
    X(move)             \
    X(integer)          \
    X(bits)             \
    X(real)             \
    X(half)             \
    X(compare)          \
    X(convert)          \
    X(load_store) X(atomic) X(control) X(collective) X(sync) X(mbarrier) X(async_copy) X(matrix)

/* Each ends in a row of zeros. */
#define PTX_DECLARE_FAMILY(name) extern const ptx_opcode ptx_##name##_opcodes[];
PTX_FAMILIES(PTX_DECLARE_FAMILY)

const ptx_opcode *ptx_find_opcode(ptx_name name, const ptx_type *type);

/* What the decoder itself emits, or looks for. */

ptx_handler ptx_run_add, ptx_run_xor, ptx_run_move, ptx_run_return, ptx_run_unsupported;
ptx_handler ptx_run_nothing;
ptx_slot ptx_emit_special(ptx_decoding *d, ptx_name name);

enum {
    PTX_ATOMIC_ADD,
    PTX_ATOMIC_MIN,
    PTX_ATOMIC_MAX,
    PTX_ATOMIC_AND,
    PTX_ATOMIC_OR,
    PTX_ATOMIC_XOR,
    PTX_ATOMIC_INC,
    PTX_ATOMIC_DEC,
    PTX_ATOMIC_EXCH,
    PTX_ATOMIC_CAS,
};

/* The flags of real arithmetic. */
enum {
    PTX_FTZ = 1,
    PTX_SAT = 2,
    PTX_RELU = 4,
    PTX_KEEPS_NAN = 8,
    PTX_XORSIGN = 16,
    PTX_SATFINITE = 32,
    PTX_MAY_FUSE = 64, /* a mul, add or sub that names no rounding */
};

/* Make an add or sub into an fma of three sources. */
void ptx_make_real_fma(ptx_instruction *in);
void ptx_make_half_fma(ptx_instruction *in);

#endif
