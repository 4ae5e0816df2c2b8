/* cp.async, and cp.async.bulk without a tensor map. The data moves at once, but shadow memory holds
 * it to be in flight until it is awaited. */
#include "harness/backend/ptx/opcodes/access.h"
#include "harness/support/memory.h"

enum { BULK_PIECE = 16 };
/* The flags: what the fourth operand of cp.async is, and whether an arrival counts. */
enum { SOURCE_SIZE = 1, IGNORE_SOURCE = 2, COUNTS = 4 };

static uint32_t source_bytes(const ptx_warp *warp, const ptx_instruction *in, uint32_t lane)
{
    const uint32_t given = (uint32_t)ptx_read(warp, in, 3)[lane];
    if (in->flags & SOURCE_SIZE)
        return given < in->mode ? given : in->mode;
    return in->flags & IGNORE_SOURCE && given & 1 ? 0 : in->mode;
}

/* Lanes that read fewer bytes than they write fill the rest with zeros. */
static bool read_sources(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes, ptx_request *to)
{
    for (uint32_t group = 0; lanes; lanes &= ~group) {
        const uint32_t bytes = source_bytes(warp, in, ptx_first_lane(lanes));
        group = 0;
        PTX_EACH_LANE (lane, lanes)
            group |= (uint32_t)(source_bytes(warp, in, lane) == bytes) << lane;
        ptx_request from;
        ptx_request_start(&from, warp, in, PTX_LOAD, bytes ? group : 0, bytes, 1, 1);
        from.space = PTX_GLOBAL;
        from.alignment = in->mode;
        if (bytes && !ptx_access(warp, in, &from))
            return false;
        PTX_EACH_LANE (lane, group)
            memset(to->stored[lane], 0, PTX_MAX_ACCESS);
        PTX_EACH_LANE (lane, from.lanes)
            memcpy(to->stored[lane], from.data[lane], bytes);
    }
    return true;
}

static void run_copy(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    ptx_request to;
    ptx_request_start(&to, warp, in, PTX_ASYNC_COPY, lanes, in->mode, 0, 0);
    if (!read_sources(warp, in, lanes, &to) || !ptx_access(warp, in, &to))
        return;
    warp->copies = kp_grow(warp->copies, warp->copy_count, sizeof *warp->copies);
    ptx_copy *copy = &warp->copies[warp->copy_count++];
    copy->lanes = lanes;
    copy->bytes = in->mode;
    PTX_EACH_LANE (lane, lanes) {
        copy->groups[lane] = warp->committed[lane];
        copy->addresses[lane] = to.addresses[lane];
        copy->areas[lane] = to.areas[lane];
    }
}

static void complete(const ptx_warp *warp, const ptx_copy *copy, uint32_t lanes,
                     uint32_t engine_time)
{
    PTX_EACH_LANE (lane, lanes)
        ptx_shadow_complete(warp->order, lane, copy->areas[lane], copy->addresses[lane],
                            copy->bytes, engine_time);
}

static void drop_completed(ptx_warp *warp)
{
    size_t kept = 0;
    for (size_t i = 0; i < warp->copy_count; i++)
        if (warp->copies[i].lanes)
            warp->copies[kept++] = warp->copies[i];
    warp->copy_count = kept;
}

static void run_commit(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    (void)in;
    PTX_EACH_LANE (lane, lanes)
        warp->committed[lane]++;
}

static void run_wait_group(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const uint64_t *allowed = ptx_read(warp, in, 0);
    for (size_t i = 0; i < warp->copy_count; i++) {
        ptx_copy *copy = &warp->copies[i];
        uint32_t over = 0;
        PTX_EACH_LANE (lane, lanes & copy->lanes)
            over |= (uint32_t)(warp->committed[lane] - copy->groups[lane] > allowed[lane]) << lane;
        complete(warp, copy, over, 0);
        copy->lanes &= ~over;
    }
    drop_completed(warp);
}

static void run_wait_all(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    run_commit(warp, in, lanes);
    run_wait_group(warp, in, lanes);
}

/* Only a thread that then waits for the mbarrier's phase knows of copies that are left to it. */
static void hand_over(ptx_warp *warp, ptx_mbarrier *barrier, ptx_view copies)
{
    barrier->arriving.known =
        ptx_view_join(&warp->device->checker.history, barrier->arriving.known, copies);
}

static void run_arrive(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const uint32_t time = ptx_order_complete_copies(warp->order, &warp->handed_over);
    for (size_t i = 0; i < warp->copy_count; i++) {
        ptx_copy *copy = &warp->copies[i];
        complete(warp, copy, lanes & copy->lanes & ~copy->handed_over, time);
        copy->handed_over |= lanes;
        if (!warp->grid->launch->program->waits_for_copies)
            copy->lanes &= ~lanes;
    }
    drop_completed(warp);
    for (uint32_t group = lanes; lanes; group = lanes &= ~group) {
        ptx_mbarrier *barrier = ptx_mbarrier_at(warp, in, &group, 0, 0);
        if (!barrier)
            return;
        hand_over(warp, barrier, warp->handed_over);
        for (int left = in->flags & COUNTS ? __builtin_popcount(group) : 0; left; left--)
            ptx_mbarrier_advance(warp, barrier, 1, 0);
    }
}

/* One lane's. To shared memory it completes at an mbarrier; to global memory, here and now. */
static bool copy_in_bulk(ptx_warp *warp, const ptx_instruction *in, uint32_t lane)
{
    const uint32_t bytes = (uint32_t)ptx_read(warp, in, 2)[lane];
    const bool to_shared = in->space == PTX_SHARED;
    ptx_view copies = 0;
    const uint32_t time = ptx_order_complete_copies(warp->order, &copies);
    for (uint32_t done = 0; done < bytes; done += BULK_PIECE) {
        ptx_request from, to;
        ptx_request_start(&from, warp, in, PTX_LOAD, 1U << lane, BULK_PIECE, 1, 1);
        ptx_request_start(&to, warp, in, to_shared ? PTX_ASYNC_COPY : PTX_STORE, 1U << lane,
                          BULK_PIECE, 0, 0);
        from.space = in->mode;
        from.addresses[lane] += done;
        to.addresses[lane] += done;
        if (!ptx_access(warp, in, &from))
            return false;
        memcpy(to.stored[lane], from.data[lane], BULK_PIECE);
        if (!ptx_access(warp, in, &to))
            return false;
        if (to_shared)
            ptx_shadow_complete(warp->order, lane, to.areas[lane], to.addresses[lane], BULK_PIECE,
                                time);
    }
    ptx_mbarrier *barrier =
        to_shared ? ptx_mbarrier_at(warp, in, &(uint32_t){1U << lane}, 3, 2) : NULL;
    if (barrier) {
        hand_over(warp, barrier, copies);
        ptx_order_arrive(warp->order, 1U << lane, true, &barrier->arriving);
        ptx_mbarrier_advance(warp, barrier, 0, (int32_t)(bytes & 0xFFFFF));
    }
    return barrier || !to_shared;
}

static void run_bulk(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    PTX_EACH_LANE (lane, lanes)
        if (!copy_in_bulk(warp, in, lane))
            return;
}

static void decode_bulk(ptx_decoding *d)
{
    if (ptx_take_one(d, "commit_group wait_group prefetch") >= 0) {
        d->in.run = ptx_run_nothing;
        d->modifier_count = 0;
        return;
    }
    const int source = ptx_take_one(d, "global shared::cta");
    const int completion = ptx_take_one(d, "bulk_group mbarrier::complete_tx::bytes");
    ptx_take_access(d);
    d->in.run = run_bulk;
    d->in.mode = source ? PTX_SHARED : PTX_GLOBAL;
    d->unsupported |= source < 0 || d->in.space != (completion ? PTX_SHARED : PTX_GLOBAL);
    ptx_bind(d, completion ? "aasa?s" : "aas?s");
}

static void decode_copy(ptx_decoding *d)
{
    ptx_instruction *in = &d->in;
    const ptx_term *size = ptx_term_of(d, 2, 0), *fourth = ptx_term_of(d, 3, 0);
    const bool policy = ptx_take_access(d);
    ptx_take(d, "global");
    ptx_bind(d, "aas?ss");
    in->run = run_copy;
    in->mode = (uint32_t)size->literal.bits;
    if (d->statement->operand_count > 3U + policy)
        in->flags = fourth->predicate ? IGNORE_SOURCE : SOURCE_SIZE;
    d->malformed |= size->kind != PTX_LITERAL || in->space != PTX_SHARED ||
                    (in->mode != 4 && in->mode != 8 && in->mode != 16);
}

static void decode_cp(ptx_decoding *d)
{
    static ptx_handler *const handlers[] = {run_commit, run_wait_group, run_wait_all};
    d->unsupported |= !ptx_take(d, "async");
    if (ptx_take(d, "bulk")) {
        decode_bulk(d);
        return;
    }
    const int step = ptx_take_one(d, "commit_group wait_group wait_all");
    if (step >= 0) {
        d->in.run = handlers[step];
        d->unit->program->waits_for_copies |= step > 0;
        ptx_bind(d, "?s");
    } else if (ptx_take(d, "mbarrier") && ptx_take(d, "arrive")) {
        d->in.run = run_arrive;
        d->in.flags = ptx_take(d, "noinc") ? COUNTS : 0;
        ptx_bind(d, "a");
    } else {
        decode_copy(d);
    }
}

const ptx_opcode ptx_async_copy_opcodes[] = {
    {"cp", NULL, NULL, NULL, decode_cp, 0},
    {0},
};
