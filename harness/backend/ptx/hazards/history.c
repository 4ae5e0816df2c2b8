#include "harness/backend/ptx/hazards/history.h"

#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

static ptx_view add_node(ptx_history *history, ptx_view a, ptx_view b, ptx_fact fact)
{
    if (!history->count)
        history->nodes = kp_grow(history->nodes, history->count++, sizeof *history->nodes);
    history->nodes = kp_grow(history->nodes, history->count, sizeof *history->nodes);
    ptx_history_node node = {fact, {a, b}, .latest = fact.until};
    for (int i = 0; i < 2; i++)
        if (history->nodes[node.parents[i]].latest > node.latest)
            node.latest = history->nodes[node.parents[i]].latest;
    history->nodes[history->count] = node;
    return history->count++;
}

ptx_view ptx_view_add(ptx_history *history, ptx_view view, ptx_fact fact)
{
    return add_node(history, view, 0, fact);
}

ptx_view ptx_view_join(ptx_history *history, ptx_view a, ptx_view b)
{
    const ptx_view older = a < b ? a : b;
    const ptx_view newer = a < b ? b : a;
    if (!older || older == newer || history->nodes[newer].parents[0] == older ||
        history->nodes[newer].parents[1] == older)
        return newer;
    return add_node(history, a, b, (ptx_fact){0});
}

static uint32_t latest_at(const ptx_history *history, size_t position)
{
    return history->nodes[history->frontier[position]].latest;
}

static void push(ptx_history *history, ptx_view view)
{
    ptx_history_node *node = &history->nodes[view];
    if (!view || node->search == history->search)
        return;
    node->search = history->search;
    history->frontier = kp_grow(history->frontier, history->frontier_count, sizeof view);
    size_t at = history->frontier_count++;
    for (; at && latest_at(history, (at - 1) / 2) < node->latest; at = (at - 1) / 2)
        history->frontier[at] = history->frontier[(at - 1) / 2];
    history->frontier[at] = view;
}

static ptx_view pop(ptx_history *history)
{
    const ptx_view top = history->frontier[0];
    const size_t last = --history->frontier_count;
    size_t at = 0;
    for (size_t child = 1; child < last; at = child, child = 2 * child + 1) {
        child += child + 1 < last && latest_at(history, child + 1) > latest_at(history, child);
        if (latest_at(history, child) <= latest_at(history, last))
            break;
        history->frontier[at] = history->frontier[child];
    }
    history->frontier[at] = history->frontier[last];
    return top;
}

static uint32_t covered(const ptx_fact *fact, uint32_t block, uint32_t warp, uint32_t time)
{
    if (fact->block != block || (fact->warp != warp && fact->warp != PTX_EVERY_WARP))
        return 0;
    return (block & PTX_COPY_ENGINE ? fact->until == time + 1 : fact->until > time) ? fact->lanes
                                                                                    : 0;
}

static const ptx_fact *visit_next(ptx_history *history)
{
    const ptx_view view = pop(history);
    ptx_history_node *node = &history->nodes[view];
    push(history, node->parents[0]);
    push(history, node->parents[1]);
    if (node->fact.lanes) {
        const uint32_t b = node->fact.block % PTX_SEARCH_BUCKETS;
        node->next = history->buckets[b].search == history->search ? history->buckets[b].first : 0;
        history->buckets[b].search = history->search;
        history->buckets[b].first = view;
    }
    return &node->fact;
}

uint32_t ptx_view_lacks(ptx_history *history, ptx_view view, uint32_t block, uint32_t warp,
                        uint32_t lanes, uint32_t time)
{
    if (!view || history->nodes[view].latest <= time)
        return lanes;
    if (view != history->root) {
        history->root = view;
        history->search++;
        history->frontier_count = 0;
        push(history, view);
    }
    const uint32_t b = block % PTX_SEARCH_BUCKETS;
    if (history->buckets[b].search == history->search)
        for (ptx_view met = history->buckets[b].first; met && lanes; met = history->nodes[met].next)
            lanes &= ~covered(&history->nodes[met].fact, block, warp, time);
    while (lanes && history->frontier_count && latest_at(history, 0) > time)
        lanes &= ~covered(visit_next(history), block, warp, time);
    return lanes;
}

void ptx_history_free(ptx_history *history)
{
    free(history->nodes);
    free(history->frontier);
    memset(history, 0, sizeof *history);
}
