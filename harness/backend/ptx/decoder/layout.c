/* The executor runs the lanes with the lowest program counter first. They reconverge as on a GPU if
 * every block stands behind all that lead to it, a loop's blocks stand together, and all its back
 * edges pass through one jump at its end. nvcc's order has none of these properties. */
#include "harness/backend/ptx/decoder/passes.h"

#include "harness/support/memory.h"

#include <stdlib.h>

enum { NONE = -1, JUMP_EDGE = 0, FALL_EDGE = 1 };

typedef struct {
    uint32_t first, end; /* its instructions */
    int32_t edges[2];
    int32_t rank;       /* in reverse postorder */
    int32_t parent;     /* the head of the innermost loop that holds it, itself apart */
    int32_t last_latch; /* the rank of the last block with a back edge to it; NONE if no head */
    bool visited;
    uint32_t placed_at, repeat_at;
} block;

typedef struct {
    const ptx_code *code;
    block *blocks;
    int32_t *ranked;
    int32_t count, first_rank;
    ptx_code laid_out; /* a jump's target is twice its block, plus one for the block's PTX_REPEAT */
} graph;

ptx_instruction *ptx_code_add(ptx_code *code, const ptx_instruction *in)
{
    code->items = kp_grow(code->items, code->count, sizeof *in);
    code->items[code->count] = *in;
    return &code->items[code->count++];
}

void ptx_retarget(ptx_code *code, const uint32_t *starts)
{
    for (uint32_t i = 0; i < code->count; i++)
        if (ptx_jumps(&code->items[i]))
            code->items[i].target = starts[code->items[i].target];
}

uint32_t *ptx_number_blocks(const ptx_code *code)
{
    uint32_t *numbers = kp_alloc(code->count + 1, sizeof *numbers);
    for (uint32_t i = 0; i < code->count; i++) {
        if (ptx_jumps(&code->items[i]))
            numbers[code->items[i].target] = 1;
        if (ptx_jumps(&code->items[i]) || code->items[i].flow == PTX_LEAVE)
            numbers[i + 1] = 1;
    }
    numbers[0] = 0;
    for (uint32_t i = 1; i < code->count; i++)
        numbers[i] += numbers[i - 1];
    return numbers;
}

static void find_blocks(graph *g)
{
    const ptx_code *code = g->code;
    uint32_t *numbers = ptx_number_blocks(code);
    g->count = (int32_t)numbers[code->count - 1] + 1;
    g->blocks = kp_alloc((size_t)g->count, sizeof *g->blocks);
    for (uint32_t i = 0, first = 0; i < code->count; i++) {
        if (i + 1 < code->count && numbers[i + 1] == numbers[i])
            continue;
        const ptx_instruction *last = &code->items[i];
        const bool falls = last->guarded || !(ptx_jumps(last) || last->flow == PTX_LEAVE);
        g->blocks[numbers[i]] =
            (block){.first = first,
                    .end = i + 1,
                    .edges = {ptx_jumps(last) ? (int32_t)numbers[last->target] : NONE,
                              falls ? (int32_t)numbers[i] + 1 : NONE},
                    .parent = NONE,
                    .last_latch = NONE};
        first = i + 1;
    }
    free(numbers);
}

/* Blocks that cannot be reached get no rank. */
static void rank_blocks(graph *g)
{
    int32_t *stack = kp_alloc((size_t)g->count, sizeof *stack);
    g->ranked = kp_alloc((size_t)g->count, sizeof *g->ranked);
    g->first_rank = g->count;
    g->blocks[0].visited = true;
    for (size_t depth = 1; depth;) {
        block *top = &g->blocks[stack[depth - 1]];
        int32_t next = NONE;
        for (int e = 0; e < 2 && next == NONE; e++)
            if (top->edges[e] != NONE && !g->blocks[top->edges[e]].visited)
                next = top->edges[e];
        if (next == NONE) {
            top->rank = --g->first_rank;
            g->ranked[top->rank] = stack[--depth];
        } else {
            g->blocks[next].visited = true;
            stack[depth++] = next;
        }
    }
    free(stack);
}

static int32_t outermost(const graph *g, int32_t b)
{
    while (g->blocks[b].parent != NONE)
        b = g->blocks[b].parent;
    return b;
}

static void find_loops(graph *g)
{
    for (int32_t rank = g->first_rank; rank < g->count; rank++)
        for (int e = 0; e < 2; e++) {
            const int32_t to = g->blocks[g->ranked[rank]].edges[e];
            if (to != NONE && g->blocks[to].rank <= rank)
                g->blocks[to].last_latch = rank;
        }
    /* Inner loops first. A block is in a loop if it leads to one that is. */
    for (int32_t head_rank = g->count - 1; head_rank >= g->first_rank; head_rank--) {
        const int32_t head = g->ranked[head_rank];
        for (int32_t rank = g->blocks[head].last_latch; rank > head_rank; rank--)
            for (int e = 0; e < 2; e++) {
                const int32_t to = g->blocks[g->ranked[rank]].edges[e];
                const int32_t from = outermost(g, g->ranked[rank]);
                if (to != NONE && from != head && outermost(g, to) == head)
                    g->blocks[from].parent = head;
            }
    }
}

static uint32_t edge_target(const graph *g, const block *from, int edge)
{
    const int32_t to = from->edges[edge];
    return 2 * (uint32_t)to + (g->blocks[to].rank <= from->rank);
}

static void add_jump(graph *g, ptx_flow flow, uint32_t target, const ptx_instruction *near)
{
    ptx_code_add(&g->laid_out, &(ptx_instruction){.flow = flow,
                                                  .hidden = true,
                                                  .target = target,
                                                  .line = near->line,
                                                  .place = near->place});
}

/* Drops the last instruction if it only jumps to the one that comes now. */
static uint32_t arrive_at(graph *g, uint32_t target)
{
    ptx_code *out = &g->laid_out;
    const ptx_instruction *last = out->count ? &out->items[out->count - 1] : NULL;
    out->count -=
        last && last->hidden && !last->guarded && last->flow == PTX_JUMP && last->target == target;
    return out->count;
}

static void place_block(graph *g, int32_t number)
{
    block *b = &g->blocks[number];
    b->placed_at = arrive_at(g, 2 * (uint32_t)number);
    for (uint32_t i = b->first; i < b->end; i++) {
        ptx_instruction *in = ptx_code_add(&g->laid_out, &g->code->items[i]);
        if (ptx_jumps(in))
            in->target = edge_target(g, b, JUMP_EDGE);
    }
    if (b->edges[FALL_EDGE] != NONE)
        add_jump(g, PTX_JUMP, edge_target(g, b, FALL_EDGE), &g->code->items[b->end - 1]);
}

static void place_children(graph *g, int32_t parent, int32_t from_rank)
{
    for (int32_t rank = from_rank; rank < g->count; rank++) {
        const int32_t number = g->ranked[rank];
        block *b = &g->blocks[number];
        if (b->parent != parent)
            continue;
        place_block(g, number);
        if (b->last_latch == NONE)
            continue;
        place_children(g, number, rank + 1);
        b->repeat_at = arrive_at(g, 2 * (uint32_t)number + 1);
        add_jump(g, PTX_REPEAT, 2 * (uint32_t)number, &g->code->items[b->first]);
    }
}

void ptx_lay_out(ptx_code *code)
{
    graph g = {.code = code, .laid_out.register_count = code->register_count};
    find_blocks(&g);
    rank_blocks(&g);
    find_loops(&g);
    place_children(&g, NONE, g.first_rank);
    for (uint32_t i = 0; i < g.laid_out.count; i++) {
        ptx_instruction *in = &g.laid_out.items[i];
        if (ptx_jumps(in)) {
            const block *to = &g.blocks[in->target / 2];
            in->target = in->target % 2 ? to->repeat_at : to->placed_at;
        }
    }
    free(g.blocks);
    free(g.ranked);
    free(code->items);
    *code = g.laid_out;
}
