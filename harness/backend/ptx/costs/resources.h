/* What ptxas gives a kernel. */
#ifndef HARNESS_BACKEND_PTX_COSTS_RESOURCES_H
#define HARNESS_BACKEND_PTX_COSTS_RESOURCES_H

#include "harness/backend/ptx/decoder/program.h"

typedef struct {
    bool known; /* false if ptxas is missing, or refuses the kernel */
    uint32_t registers, spill_bytes, shared_bytes;
} ptx_resources;

/* Runs ptxas, once for each program. */
ptx_resources ptx_resources_of(const ptx_program *program);

/* The share of an H200 multiprocessor's warps that such blocks leave room for. */
double ptx_occupancy(ptx_resources resources, uint32_t threads, uint32_t dynamic_shared);

#endif
