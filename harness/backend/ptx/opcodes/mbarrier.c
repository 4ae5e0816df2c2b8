/* mbarrier. Its state is kept beside the cluster; its eight bytes only show where it is used. */
#include "harness/backend/ptx/opcodes/access.h"
#include "harness/support/memory.h"

enum { EXPECTS = 1, DROPS = 2 };
enum { COUNT_MASK = (1 << 20) - 1 };

static ptx_mbarrier *find(const ptx_cluster *cluster, const void *data)
{
    for (size_t i = 0; i < cluster->mbarrier_count; i++)
        if (cluster->mbarriers[i].data == data)
            return &cluster->mbarriers[i];
    return NULL;
}

ptx_mbarrier *ptx_mbarrier_at(ptx_warp *warp, const ptx_instruction *in, uint32_t *lanes,
                              unsigned slot, unsigned nth)
{
    const uint32_t first = ptx_first_lane(*lanes);
    ptx_request request;
    ptx_request_start(&request, warp, in, PTX_UPDATE, 1U << first, 8, slot, nth);
    request.semantics = (ptx_semantics){.strong = true, .scope = PTX_GPU};
    request.needed = 0;
    PTX_EACH_LANE (lane, *lanes)
        if ((uint32_t)request.addresses[lane] != (uint32_t)request.addresses[first])
            *lanes &= ~(1U << lane);
    if (!ptx_access(warp, in, &request))
        return NULL;
    ptx_mbarrier *barrier = find(warp->block->cluster, request.data[first]);
    if (!barrier)
        ptx_fault(warp, in, first, "a barrier cannot complete",
                  "uses an mbarrier that is not initialised");
    return barrier;
}

void ptx_mbarrier_advance(ptx_warp *warp, ptx_mbarrier *barrier, int32_t arrivals, int32_t bytes)
{
    barrier->pending -= arrivals;
    barrier->pending_bytes -= bytes;
    warp->grid->progress++;
    if (barrier->pending || barrier->pending_bytes)
        return;
    barrier->phase++;
    barrier->pending = barrier->expected;
    barrier->completed = barrier->arriving;
}

static int32_t count_in(const ptx_warp *warp, const ptx_instruction *in, unsigned slot,
                        uint32_t lane)
{
    return (int32_t)(ptx_read(warp, in, slot)[lane] & COUNT_MASK);
}

static void run_init(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    ptx_cluster *cluster = warp->block->cluster;
    ptx_request request;
    ptx_request_start(&request, warp, in, PTX_STORE, lanes, 8, 0, 0);
    memset(request.stored, 0, sizeof request.stored);
    if (!ptx_access(warp, in, &request))
        return;
    PTX_EACH_LANE (lane, lanes) {
        ptx_mbarrier *barrier = find(cluster, request.data[lane]);
        if (!barrier) {
            cluster->mbarriers =
                kp_grow(cluster->mbarriers, cluster->mbarrier_count, sizeof *barrier);
            barrier = &cluster->mbarriers[cluster->mbarrier_count++];
        }
        const int32_t count = count_in(warp, in, 1, lane);
        *barrier = (ptx_mbarrier){request.data[lane], .expected = count, .pending = count};
    }
}

/* The state that it returns is the phase, and above it the arrivals that were pending. */
static void arrive(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes, ptx_mbarrier *barrier)
{
    ptx_order_arrive(warp->order, lanes, in->semantics.releases, &barrier->arriving);
    PTX_EACH_LANE (lane, lanes) {
        const int32_t given = count_in(warp, in, 2, lane);
        const int32_t count = in->flags & EXPECTS || !given ? 1 : given;
        if (count > barrier->pending) {
            ptx_fault(warp, in, lane, "a barrier cannot complete",
                      "arrives at an mbarrier that expects no more");
            return;
        }
        ptx_result(warp, in, 0)[lane] = (uint64_t)barrier->pending << 32 | barrier->phase;
        barrier->expected -= in->flags & DROPS ? count : 0;
        ptx_mbarrier_advance(warp, barrier, count, in->flags & EXPECTS ? -given : 0);
    }
}

static void test(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes, ptx_mbarrier *barrier)
{
    uint32_t passed = 0;
    PTX_EACH_LANE (lane, lanes) {
        const uint64_t over = (ptx_read(warp, in, 2)[lane] ^ barrier->phase) & 1;
        ptx_result(warp, in, 0)[lane] = over;
        passed |= (uint32_t)over << lane;
    }
    if (passed && in->semantics.acquires)
        ptx_order_leave(warp->order, passed, &barrier->completed);
    if (passed != lanes)
        ptx_note_poll(warp, (uintptr_t)barrier->data, barrier->phase);
}

enum { INIT, INVALIDATE, EXPECT, COMPLETE, ARRIVE, ARRIVE_DROP, TEST, TRY, PENDING_COUNT };

static void run_mbarrier(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    for (uint32_t group = lanes; lanes; group = lanes &= ~group) {
        ptx_mbarrier *barrier = ptx_mbarrier_at(warp, in, &group, in->result_count, 0);
        if (!barrier)
            return;
        if (in->mode >= TEST)
            test(warp, in, group, barrier);
        else if (in->mode >= ARRIVE)
            arrive(warp, in, group, barrier);
        else if (in->mode == INVALIDATE)
            barrier->data = NULL;
        else
            PTX_EACH_LANE (lane, group)
                ptx_mbarrier_advance(warp, barrier, 0,
                                     count_in(warp, in, 1, lane) * (in->mode == EXPECT ? -1 : 1));
    }
}

static PTX_LANEWISE(run_pending_count, a >> 32);

static void decode_mbarrier(ptx_decoding *d)
{
    static const char *const operands[] = {"as",   "a",   "as",    "as", "da?s",
                                           "da?s", "das", "das?s", "ds"};
    ptx_instruction *in = &d->in;
    const int mode = ptx_take_one(
        d, "init inval expect_tx complete_tx arrive arrive_drop test_wait try_wait pending_count");
    if (mode < 0) {
        d->unsupported = true;
        return;
    }
    in->mode = (uint32_t)mode;
    in->flags = (ptx_take(d, "expect_tx") ? EXPECTS : 0) | (mode == ARRIVE_DROP ? DROPS : 0);
    ptx_take_one(d, "noComplete parity");
    const bool relaxed = ptx_take(d, "relaxed");
    ptx_take_semantics(d);
    in->semantics =
        (ptx_semantics){.releases = !relaxed && mode != INIT, .acquires = !relaxed && mode != INIT};
    if (mode == INIT || mode == PENDING_COUNT)
        in->run = mode == INIT ? run_init : run_pending_count;
    ptx_bind(d, operands[mode]);
}

const ptx_opcode ptx_mbarrier_opcodes[] = {
    {"mbarrier", NULL, NULL, run_mbarrier, decode_mbarrier, 0},
    {0},
};
