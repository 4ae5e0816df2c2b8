/* What happens before what, across warps and blocks.
 *
 * A view is a set of accesses that are known to be over. As vector clocks, views would grow with
 * the number of threads, and their total with its square. So a view is a node of a graph that only
 * grows: it adds one fact to two earlier views, and the rare question is answered by a search.
 */
#ifndef HARNESS_BACKEND_PTX_HAZARDS_HISTORY_H
#define HARNESS_BACKEND_PTX_HAZARDS_HISTORY_H

#include <stddef.h>
#include <stdint.h>

typedef uint32_t ptx_view; /* 0 is the empty one */

enum { PTX_EVERY_WARP = 32, PTX_SEARCH_BUCKETS = 1024 };
/* In a block's number: not its threads, but the hardware that copies for them. */
#define PTX_COPY_ENGINE 0x80000000U

/* The accesses of these lanes with a time below `until`; of a copy engine, only the last. */
typedef struct {
    uint32_t block, warp, lanes, until;
} ptx_fact;

typedef struct {
    ptx_fact fact;
    ptx_view parents[2];
    uint32_t latest;       /* the greatest `until` of the view */
    uint32_t search, next; /* the last search that met it, and its successor in a bucket */
} ptx_history_node;

/* Start it zeroed. */
typedef struct {
    ptx_history_node *nodes;
    uint32_t count;

    /* The search of one view, which goes on as long as the questions are about that view. */
    ptx_view root;
    uint32_t search;
    ptx_view *frontier; /* a heap, the latest first */
    size_t frontier_count;
    struct {
        uint32_t search, first;
    } buckets[PTX_SEARCH_BUCKETS]; /* the facts met so far, by block */
} ptx_history;

ptx_view ptx_view_add(ptx_history *history, ptx_view view, ptx_fact fact);
ptx_view ptx_view_join(ptx_history *history, ptx_view a, ptx_view b);
/* Those of `lanes` whose access at `time` is not in the view. */
uint32_t ptx_view_lacks(ptx_history *history, ptx_view view, uint32_t block, uint32_t warp,
                        uint32_t lanes, uint32_t time);
void ptx_history_free(ptx_history *history);

#endif
