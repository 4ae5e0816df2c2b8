/* What the hazard checks keep through one run of a variant, which may be many launches.
 *
 * One clock ticks at every synchronisation, and blocks are numbered through the run. An access is
 * known by its block, warp, lane and time.
 */
#ifndef HARNESS_BACKEND_PTX_HAZARDS_CHECKER_H
#define HARNESS_BACKEND_PTX_HAZARDS_CHECKER_H

#include "harness/backend/ptx/hazards/findings.h"
#include "harness/backend/ptx/hazards/history.h"

enum { PTX_MAX_STREAMS = 64 };

/* For each stream, how many of its operations are known to be complete. */
typedef struct {
    uint32_t of[PTX_MAX_STREAMS];
} ptx_stream_clock;

typedef struct {
    const ptx_program *program;
    ptx_dims grid, block;
    uint32_t stream, sequence; /* it is operation number `sequence` of its stream, from 1 */
    bool programmatic;         /* it may start before its predecessor ends */

    uint32_t first_block, start;
    uint32_t overlaps_from; /* until it waits, it runs beside its stream's operations from here */
    bool triggers_early;    /* it lets its successor start before it has waited itself */
} ptx_launch_record;

/* What the last strong writes to an address have released: to everyone, and to one cluster. */
typedef struct {
    const void *address;
    ptx_view far, near;
    uint32_t cluster;
} ptx_release;

/* Start it zeroed. */
typedef struct {
    ptx_findings findings;
    ptx_history history;
    uint32_t clock, block_count;
    size_t shadow_bytes;

    ptx_launch_record *launches; /* the last is running */
    size_t launch_count;
    ptx_stream_clock complete; /* when it started, or for a programmatic one, once it has waited */
    /* Every access before this time is over, for a warp that has not waited, and one that has. */
    uint32_t over_before[2];

    ptx_release *releases; /* a hash table */
    size_t release_count, release_capacity;
} ptx_checker;

/* The fields up to `programmatic` are the caller's. */
void ptx_checker_begin_launch(ptx_checker *checker, ptx_launch_record launch,
                              const ptx_stream_clock *complete);
const ptx_launch_record *ptx_launch_of(const ptx_checker *checker, uint32_t block);
/* Whether an earlier launch is over, as a warp of the running one sees it. */
bool ptx_launch_is_over(const ptx_checker *checker, const ptx_launch_record *earlier, bool waited);

/* Null if nothing was ever released there, unless `create`. */
ptx_release *ptx_find_release(ptx_checker *checker, const void *address, bool create);

/* Leaves it zeroed. */
void ptx_checker_free(ptx_checker *checker);

static inline ptx_launch_record *ptx_running_launch(const ptx_checker *checker)
{
    return &checker->launches[checker->launch_count - 1];
}

#endif
