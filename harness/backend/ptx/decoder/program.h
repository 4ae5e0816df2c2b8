/* A kernel, decoded: with the functions that it calls, one array of instructions, each of which
 * works on the 32 lanes of a warp at once. The array is in the order in which diverged lanes must
 * run in order to meet again; see layout.c. */
#ifndef HARNESS_BACKEND_PTX_DECODER_PROGRAM_H
#define HARNESS_BACKEND_PTX_DECODER_PROGRAM_H

#include "harness/backend/ptx/reader/body.h"

enum {
    PTX_LANES = 32,
    PTX_MAX_SLOTS = 34,
    PTX_FRAME_ALIGNMENT = 128,
    PTX_SCRATCH_REGISTERS = 8,    /* the first of a program's belong to the executor */
    PTX_RESERVED_SHARED = 1024,   /* bytes at address 0, which are the system's */
    PTX_DYNAMIC_SHARED = 1 << 22, /* the address of dynamic shared memory */
};
#define PTX_ALL_LANES UINT32_MAX

/* A register. Bits above the type that was written are arbitrary, and a predicate is bit 0. */
typedef uint64_t ptx_row[PTX_LANES];
/* An operand: a register's number, or the complement of a constant's. */
typedef int32_t ptx_slot;

typedef struct ptx_instruction ptx_instruction;
typedef struct ptx_warp ptx_warp;
typedef void ptx_handler(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes);

typedef enum {
    PTX_PLAIN,
    PTX_JUMP,
    PTX_REPEAT,     /* the one jump back to the head of a loop */
    PTX_DIVERT,     /* its handler may block its lanes, or send them elsewhere for a while */
    PTX_LEAVE,      /* its lanes do not go on to the next instruction */
    PTX_COLLECTIVE, /* it waits for the lanes in the mask that is its last slot */
} ptx_flow;

typedef enum { PTX_NEAREST, PTX_TO_ZERO, PTX_DOWN, PTX_UP, PTX_NEAREST_AWAY } ptx_rounding;
typedef enum { PTX_CTA, PTX_CLUSTER, PTX_GPU } ptx_scope;

/* An access's part in the memory model. */
typedef struct {
    bool strong; /* atomic, volatile or relaxed: it does not race with its like */
    bool is_volatile;
    bool observes; /* strong, and the value that it reads is used */
    bool acquires, releases;
    bool uncached; /* it reads past L1 */
    ptx_scope scope;
} ptx_semantics;

struct ptx_instruction {
    ptx_handler *run;
    ptx_flow flow;
    bool guarded, guard_negated;
    bool hidden;                      /* the decoder made it: it is in no PTX */
    uint8_t result_count, slot_count; /* the results come first */
    ptx_slot guard;
    uint32_t target; /* of a jump; a call's index in the program's */

    /* What these mean is the opcode's own affair. */
    const ptx_type *type, *source_type, *matrix_types[3];
    uint32_t mode, flags;
    ptx_rounding rounding;
    uint8_t vector; /* elements that a lane moves */
    uint8_t used;   /* which of the results are ever read */
    uint32_t
        unneeded; /* of a load: the bytes that sound code may leave unwritten, a bit for each */
    /* A bit for each atomic operation: those that a load may guard, and an atomic's own. */
    uint16_t guards, guarded_as;
    ptx_space space;
    ptx_semantics semantics;
    uint64_t offsets[3]; /* of its addresses, in order */
    ptx_slot slots[PTX_MAX_SLOTS];

    const char *opcode;
    ptx_name spelling;
    uint32_t line; /* in the PTX */
    ptx_place place;
};

/* A part of a function's frame in local memory. */
typedef struct {
    uint32_t offset, size;
} ptx_extent;

typedef struct {
    bool linked;
    uint32_t entry, frame_bytes;
    ptx_slot first_register; /* it holds the address of the frame */
    uint32_t register_count;
    ptx_extent *params; /* as the function's: the results come first */
} ptx_routine;

typedef struct {
    ptx_extent *arguments; /* likewise, in the caller's frame */
    uint32_t count;
} ptx_call;

typedef struct {
    ptx_name name;
    uint32_t address, size;
} ptx_shared_variable;

typedef struct {
    const ptx_module *module;
    const ptx_function *kernel;
    ptx_instruction *code; /* the kernel starts at 0 */
    ptx_row *constants;
    ptx_routine *routines; /* one for each function of the module */
    ptx_call *calls;
    ptx_shared_variable *shared;
    size_t code_count, constant_count, call_count, shared_count;
    uint32_t register_count;
    uint32_t shared_bytes; /* static, as a GPU packs them */
    uint32_t local_bytes;  /* of all frames */
    bool approximates;     /* it has an instruction whose bits need not be a GPU's */
    bool calls_functions, uses_reserved_shared, waits_for_copies;
    unsigned char *params; /* the launch copies its arguments here */
    uint32_t param_bytes;
} ptx_program;

/* An instruction that is well formed but not supported stops the launch only when it is reached.
 * Free the program even after a failure. */
bool ptx_decode(ptx_program *program, const ptx_module *module, const ptx_function *kernel,
                kp_error *error);
void ptx_program_free(ptx_program *program);

static inline const ptx_routine *ptx_kernel_routine(const ptx_program *program)
{
    return &program->routines[program->kernel - program->module->functions];
}

#endif
