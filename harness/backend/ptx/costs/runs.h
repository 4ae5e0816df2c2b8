/* nvcc often splits a vector access to shared memory, and ptxas joins adjacent ones again. */
#ifndef HARNESS_BACKEND_PTX_COSTS_RUNS_H
#define HARNESS_BACKEND_PTX_COSTS_RUNS_H

#include "harness/backend/ptx/costs/tally.h"
#include "harness/backend/ptx/decoder/program.h"

/* Sets each tally's `run`. */
void ptx_find_runs(const ptx_program *program, ptx_tally *tallies);

#endif
