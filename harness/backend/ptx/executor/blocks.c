/* The memory of a cluster's blocks and warps, which serves one cluster after another. */
#include "harness/backend/ptx/executor/machine.h"

#include "harness/support/memory.h"

#include <stdio.h>
#include <stdlib.h>

static void add_shared(ptx_block *block, uint32_t address, uint32_t size, ptx_area_kind kind,
                       ptx_name name)
{
    ptx_area area = {address, size, kp_alloc(size, 1), .kind = kind};
    snprintf(area.name, sizeof area.name, "%.*s", PTX_SPELL(name));
    ptx_areas_add(&block->shared, &area);
}

static void make_shared(ptx_block *block, const ptx_launch *launch)
{
    static const char dynamic[] = "dynamic shared memory", reserved[] = "reserved shared memory";
    const ptx_program *program = launch->program;
    if (program->uses_reserved_shared)
        add_shared(block, 0, PTX_RESERVED_SHARED, PTX_RESERVED,
                   (ptx_name){reserved, sizeof reserved - 1});
    for (const ptx_shared_variable *v = program->shared;
         v && v < program->shared + program->shared_count; v++)
        add_shared(block, v->address, v->size, PTX_SHARED_VARIABLE, v->name);
    add_shared(block, PTX_DYNAMIC_SHARED, launch->dynamic_shared, PTX_SHARED_VARIABLE,
               (ptx_name){dynamic, sizeof dynamic - 1});
}

static void make_block(ptx_block *block, ptx_grid *grid)
{
    const ptx_launch *launch = grid->launch;
    block->warp_count = (uint32_t)(ptx_volume(launch->block) + PTX_LANES - 1) / PTX_LANES;
    block->warps = kp_alloc(block->warp_count, sizeof *block->warps);
    block->order = (ptx_block_order){.checker = &launch->device->checker,
                                     .warp_count = block->warp_count,
                                     .warps = kp_alloc(block->warp_count, sizeof(ptx_warp_order))};
    for (uint32_t w = 0; w < block->warp_count; w++)
        block->warps[w] = (ptx_warp){
            .registers = kp_alloc(launch->program->register_count, sizeof(ptx_row)),
            .constants = (const ptx_row *)launch->program->constants,
            .grid = grid,
            .device = launch->device,
            .block = block,
            .order = &block->order.warps[w],
            .index = w,
            .local = kp_alloc(PTX_LANES, grid->local_bytes),
        };
    make_shared(block, launch);
}

ptx_cluster *ptx_cluster_new(ptx_grid *grid)
{
    ptx_cluster *cluster = kp_alloc(1, sizeof *cluster);
    cluster->block_count = (uint32_t)ptx_volume(grid->launch->cluster);
    cluster->blocks = kp_alloc(cluster->block_count, sizeof *cluster->blocks);
    for (uint32_t rank = 0; rank < cluster->block_count; rank++) {
        cluster->blocks[rank].cluster = cluster;
        cluster->blocks[rank].rank = rank;
        make_block(&cluster->blocks[rank], grid);
    }
    return cluster;
}

static void unwind(ptx_stack *stack)
{
    while (stack->depth)
        free(stack->calls[--stack->depth].saved);
}

static void start_warp(ptx_warp *warp)
{
    const ptx_launch *launch = warp->grid->launch;
    const uint64_t threads = ptx_volume(launch->block) - warp->index * PTX_LANES;
    const uint32_t frame_bytes = ptx_kernel_routine(launch->program)->frame_bytes;
    warp->live = threads >= PTX_LANES ? PTX_ALL_LANES : (1U << threads) - 1;
    warp->spinning = warp->calling = warp->at_cluster_barrier = 0;
    warp->polled = warp->copy_count = warp->handed_over = 0;
    warp->instructions = 0;
    warp->has_worked = false;
    memset(warp->pc, 0, sizeof warp->pc);
    memset(warp->earlier_polls, 0, sizeof warp->earlier_polls);
    for (int lane = 0; lane < PTX_LANES; lane++) {
        unwind(&warp->stacks[lane]);
        warp->stacks[lane].top = frame_bytes;
    }
}

/* Shared memory starts as NaNs, as it does for the harness on a GPU. */
static void start_block(ptx_block *block)
{
    block->live_warps = block->warp_count;
    memset(block->barriers, 0, sizeof block->barriers);
    for (ptx_area *area = block->shared.items; area < block->shared.items + block->shared.count;
         area++)
        memset(area->data, area->kind == PTX_RESERVED ? 0 : 0xFF, area->size);
    for (uint32_t w = 0; w < block->warp_count; w++)
        start_warp(&block->warps[w]);
    ptx_order_begin_block(&block->order);
}

void ptx_cluster_start(ptx_cluster *cluster, uint64_t index)
{
    const ptx_launch *launch = cluster->blocks->warps->grid->launch;
    ptx_checker *checker = &launch->device->checker;
    const ptx_dims grid = launch->grid, shape = launch->cluster;
    const ptx_dims corner =
        ptx_position(index, (ptx_dims){grid.x / shape.x, grid.y / shape.y, grid.z / shape.z});
    cluster->live_blocks = cluster->block_count;
    cluster->arriving = cluster->completed = (ptx_knowledge){0};
    cluster->mbarrier_count = 0;
    checker->clock++;
    for (ptx_block *block = cluster->blocks; block < cluster->blocks + cluster->block_count;
         block++) {
        const ptx_dims in = ptx_position(block->rank, shape);
        const ptx_dims at = {corner.x * shape.x + in.x, corner.y * shape.y + in.y,
                             corner.z * shape.z + in.z};
        block->position = at;
        block->index = ((uint64_t)at.z * grid.y + at.y) * grid.x + at.x;
        block->order.id = ptx_running_launch(checker)->first_block + (uint32_t)block->index;
        block->order.cluster = cluster->blocks->order.id;
        block->order.started = checker->clock;
        start_block(block);
    }
}

static void free_block(ptx_block *block)
{
    for (ptx_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        for (int lane = 0; lane < PTX_LANES; lane++) {
            unwind(&warp->stacks[lane]);
            free(warp->stacks[lane].calls);
        }
        free(warp->registers);
        free(warp->local);
        free(warp->copies);
    }
    for (size_t i = 0; i < block->shared.count; i++)
        free(block->shared.items[i].data);
    ptx_areas_free(&block->shared);
    free(block->order.warps);
    free(block->warps);
}

void ptx_cluster_free(ptx_cluster *cluster)
{
    for (uint32_t rank = 0; rank < cluster->block_count; rank++)
        free_block(&cluster->blocks[rank]);
    free(cluster->blocks);
    free(cluster->mbarriers);
    free(cluster);
}
