/* What a warp's memory requests cost, and whether it made any. */
#ifndef HARNESS_BACKEND_PTX_COSTS_REQUESTS_H
#define HARNESS_BACKEND_PTX_COSTS_REQUESTS_H

#include "harness/backend/ptx/costs/tally.h"
#include "harness/backend/ptx/executor/memory.h"

/* For a request whose areas have been found. */
void ptx_count_request(ptx_tally *tally, ptx_warp *warp, const ptx_request *request);
/* For a warp whose last lane has exited. */
void ptx_count_exit(ptx_warp_tally *tally, const ptx_warp *warp);

#endif
