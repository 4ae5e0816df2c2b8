/* mov, the conversions of addresses, and the special registers. */
#include "harness/backend/ptx/executor/memory.h"
#include "harness/backend/ptx/opcodes/lanewise.h"

#include <stdlib.h>

// clang-format off
#define SPECIALS(X) \
    X(tid) X(ntid) X(ctaid) X(nctaid) X(clusterid) X(nclusterid) X(cluster_ctaid) \
    X(cluster_nctaid) X(laneid) X(warpid) X(nwarpid) X(smid) X(nsmid) X(gridid) X(lanemask_eq) \
    X(lanemask_lt) X(lanemask_le) X(lanemask_gt) X(lanemask_ge) X(cluster_ctarank) \
    X(cluster_nctarank) X(is_explicit_cluster) X(dynamic_smem_size) X(total_smem_size) \
    X(envreg0) X(envreg1) X(envreg2) X(reserved_smem_offset_0) X(reserved_smem_offset_1) \
    X(clock) X(clock64) X(globaltimer) X(globaltimer_lo) X(clock_hi) X(globaltimer_hi)
// clang-format on

#define ENUMERATE(name) SPECIAL_##name,
typedef enum { SPECIALS(ENUMERATE) SPECIAL_COUNT } special;

static ptx_dims divided(ptx_dims a, ptx_dims b)
{
    return (ptx_dims){a.x / b.x, a.y / b.y, a.z / b.z};
}

static ptx_dims shape_of(const ptx_warp *warp, special which)
{
    const ptx_launch *launch = warp->grid->launch;
    switch (which) {
    case SPECIAL_ntid:
        return launch->block;
    case SPECIAL_ctaid:
        return warp->block->position;
    case SPECIAL_nctaid:
        return launch->grid;
    case SPECIAL_clusterid:
        return divided(warp->block->position, launch->cluster);
    case SPECIAL_nclusterid:
        return divided(launch->grid, launch->cluster);
    case SPECIAL_cluster_ctaid:
        return ptx_position(warp->block->rank, launch->cluster);
    default:
        return launch->cluster;
    }
}

/* A register that is the same in every lane. An instruction takes a nanosecond, and a cycle. */
static uint64_t uniform_value(const ptx_warp *warp, special which, uint32_t axis)
{
    const ptx_launch *launch = warp->grid->launch;
    const uint64_t now = warp->device->warp_instructions + warp->device->nanoseconds_slept;
    if (which <= SPECIAL_cluster_nctaid) {
        const ptx_dims shape = shape_of(warp, which);
        return axis == 0 ? shape.x : axis == 1 ? shape.y : shape.z;
    }
    const uint64_t values[] = {
        [SPECIAL_warpid] = warp->index,
        [SPECIAL_nwarpid] = 64,
        [SPECIAL_smid] = warp->block->index % warp->device->multiprocessors,
        [SPECIAL_nsmid] = warp->device->multiprocessors,
        [SPECIAL_gridid] = warp->device->checker.launch_count,
        [SPECIAL_cluster_ctarank] = warp->block->rank,
        [SPECIAL_cluster_nctarank] = ptx_volume(launch->cluster),
        [SPECIAL_is_explicit_cluster] = launch->clustered,
        [SPECIAL_dynamic_smem_size] = launch->dynamic_shared,
        [SPECIAL_total_smem_size] = launch->dynamic_shared + launch->program->shared_bytes,
        [SPECIAL_envreg1] = launch->grid_workspace >> 32,
        [SPECIAL_envreg2] = (uint32_t)launch->grid_workspace,
        [SPECIAL_reserved_smem_offset_1] = PTX_RESERVED_SHARED / 4,
        [SPECIAL_clock] = now,
        [SPECIAL_clock64] = now,
        [SPECIAL_globaltimer] = now,
        [SPECIAL_globaltimer_lo] = now,
        [SPECIAL_clock_hi] = now >> 32,
        [SPECIAL_globaltimer_hi] = now >> 32,
    };
    return values[which];
}

static void thread_indices(const ptx_warp *warp, uint32_t axis, ptx_row values)
{
    const ptx_dims shape = warp->grid->launch->block;
    ptx_dims at = ptx_position(warp->index * PTX_LANES, shape);
    for (int lane = 0; lane < PTX_LANES; lane++) {
        values[lane] = axis == 0 ? at.x : axis == 1 ? at.y : at.z;
        if (++at.x < shape.x)
            continue;
        at.x = 0;
        at.y = at.y + 1 < shape.y ? at.y + 1 : 0;
        at.z += at.y == 0;
    }
}

static void run_special(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const special which = in->mode;
    ptx_row values;
    if (which == SPECIAL_tid) {
        thread_indices(warp, in->flags, values);
    } else if (which == SPECIAL_laneid ||
               (which >= SPECIAL_lanemask_eq && which <= SPECIAL_lanemask_ge)) {
        for (uint32_t lane = 0; lane < PTX_LANES; lane++) {
            const uint32_t own = 1U << lane;
            const uint32_t masks[] = {own, own - 1, 2 * own - 1, ~(2 * own - 1), ~(own - 1)};
            values[lane] = which == SPECIAL_laneid ? lane : masks[which - SPECIAL_lanemask_eq];
        }
    } else {
        const uint64_t value = uniform_value(warp, which, in->flags);
        for (int lane = 0; lane < PTX_LANES; lane++)
            values[lane] = value;
    }
    if (which >= SPECIAL_clock)
        ptx_note_poll(warp, in->line, 0);
    ptx_write(warp, in, 0, lanes, values);
}

ptx_slot ptx_emit_special(ptx_decoding *d, ptx_name name)
{
#define SPELL(name) "%" #name,
    static const char *const names[] = {SPECIALS(SPELL)};
    const bool has_axis = name.length > 2 && name.text[name.length - 2] == '.';
    const ptx_name stem = {name.text, name.length - (has_axis ? 2 : 0)};
    special which = 0;
    while (which < SPECIAL_COUNT && !ptx_name_is(stem, names[which]))
        which++;
    /* The other special registers have long names; a short one is a register never declared. */
    d->unsupported |= which == SPECIAL_COUNT && name.length > 6;
    d->malformed |= which == SPECIAL_COUNT;
    d->unit->program->uses_reserved_shared |=
        which == SPECIAL_reserved_smem_offset_0 || which == SPECIAL_reserved_smem_offset_1;
    ptx_instruction *in = ptx_emit(d, run_special, 0, 0);
    in->mode = which == SPECIAL_COUNT ? SPECIAL_laneid : which;
    in->flags = has_axis ? (uint32_t)(name.text[name.length - 1] - 'x') : 0;
    return in->slots[0];
}

PTX_LANEWISE(ptx_run_move, a);

static void run_pack(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const unsigned bits = in->mode;
    ptx_row packed = {0};
    for (unsigned i = 0; i + 1 < in->slot_count; i++) {
        const uint64_t *part = ptx_read(warp, in, i + 1);
        for (int lane = 0; lane < PTX_LANES; lane++)
            packed[lane] |= (part[lane] & UINT64_MAX >> (64 - bits)) << i * bits;
    }
    ptx_write(warp, in, 0, lanes, packed);
}

static void run_unpack(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    ptx_row rest;
    memcpy(rest, ptx_read(warp, in, in->result_count), sizeof rest);
    for (unsigned i = 0; i < in->result_count; i++) {
        ptx_write(warp, in, i, lanes, rest);
        for (int lane = 0; lane < PTX_LANES; lane++)
            rest[lane] >>= in->mode;
    }
}

static void decode_mov(ptx_decoding *d)
{
    ptx_bind(d, "DS");
    const uint32_t parts = d->widths[0] * d->widths[1];
    if (parts < 2)
        return;
    d->in.mode = ptx_type_bytes(d->in.type) * 8 / parts;
    d->in.run = d->widths[0] > 1 ? run_unpack : run_pack;
    d->malformed |= (d->widths[0] > 1 && d->widths[1] > 1) || d->in.mode < 8;
}

static uint64_t window_of(ptx_space space)
{
    return space == PTX_SHARED ? PTX_SHARED_WINDOW : space == PTX_LOCAL ? PTX_LOCAL_WINDOW : 0;
}

static uint64_t with_rank(uint64_t address, uint64_t rank)
{
    return (address & ~(0xFFULL << PTX_RANK_SHIFT)) | ((rank + 1) & 0xFF) << PTX_RANK_SHIFT;
}

static uint32_t rank_in(const ptx_warp *warp, uint64_t address)
{
    const uint32_t field = (uint32_t)address >> PTX_RANK_SHIFT;
    return field ? field - 1 : warp->block->rank;
}

/* The flags say whether another block's shared memory counts. */
static bool is_in_space(const ptx_warp *warp, const ptx_instruction *in, uint64_t address)
{
    return ptx_space_of(address) == in->space &&
           (in->space != PTX_SHARED || in->flags || rank_in(warp, address) == warp->block->rank);
}

static PTX_LANEWISE(run_to_generic, (uint32_t)a + window_of(in->space));
static PTX_LANEWISE(run_from_generic, (uint32_t)a);
static PTX_LANEWISE(run_isspacep, is_in_space(warp, in, a));
static PTX_LANEWISE(run_mapa, with_rank(a, b));
static PTX_LANEWISE(run_getctarank, rank_in(warp, a));

static void decode_cvta(ptx_decoding *d)
{
    const bool from_generic = ptx_take(d, "to");
    if (window_of(d->in.space))
        d->in.run = from_generic ? run_from_generic : run_to_generic;
}

static void decode_isspacep(ptx_decoding *d)
{
    const ptx_name spelling = d->in.spelling;
    d->in.flags = memmem(spelling.text, spelling.length, "cluster", 7) != NULL;
}

const ptx_opcode ptx_move_opcodes[] = {
    {"mov", "busfph", NULL, ptx_run_move, decode_mov, 0},
    {"cvta", "u", "ds", ptx_run_move, decode_cvta, 0},
    {"isspacep", NULL, "ds", run_isspacep, decode_isspacep, 0},
    {"mapa", "u", "dss", run_mapa, NULL, 0},
    {"getctarank", "u", "ds", run_getctarank, NULL, 0},
    {0},
};
