/* What one instruction of a program, and the warps of a launch, have cost so far. */
#ifndef HARNESS_BACKEND_PTX_COSTS_TALLY_H
#define HARNESS_BACKEND_PTX_COSTS_TALLY_H

#include "harness/costs/counts.h"

enum { PTX_RUN_MIDDLE = 16 };

typedef struct {
    uint64_t of[KP_COUNT_KINDS];
    /* Of a load or store in shared memory: a bit for each nearby byte that it and its like in the
     * same basic block access. Its own first byte is bit PTX_RUN_MIDDLE. */
    uint32_t run;
    bool in_bulk; /* the copy engine makes its accesses, which the executor cuts into pieces */
    bool is_free; /* they are to an mbarrier, or to arguments, which a GPU keeps in registers */
} ptx_tally;

/* The warps of one launch. One is idle if it touches neither global nor shared memory. */
typedef struct {
    uint64_t working, idle;
    uint64_t idle_instructions; /* of no more idle warps than a GPU holds at once */
} ptx_warp_tally;

#endif
