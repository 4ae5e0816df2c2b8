/* The functions that the driver supplies to kernels: printf, assert, malloc and free. */
#ifndef HARNESS_BACKEND_PTX_OPCODES_BUILTINS_H
#define HARNESS_BACKEND_PTX_OPCODES_BUILTINS_H

#include "harness/backend/ptx/executor/machine.h"

enum { PTX_BUILTIN_ARGUMENTS = 5 };

/* One lane's call of a function that the module only declares. Returns its result. */
uint64_t ptx_call_builtin(ptx_warp *warp, const ptx_instruction *in, uint32_t lane, ptx_name name,
                          const uint64_t values[PTX_BUILTIN_ARGUMENTS]);

#endif
