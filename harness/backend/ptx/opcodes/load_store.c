/* ld, st, and the hints that move no data. */
#include "harness/backend/ptx/opcodes/access.h"

bool ptx_take_access(ptx_decoding *d)
{
    const bool policy = ptx_take(d, "L2::cache_hint");
    d->in.vector = (uint8_t)(1 << (ptx_take_one(d, "v2 v4 v8") + 1));
    d->in.semantics.uncached = ptx_take_one(d, "cg cv") >= 0;
    ptx_take_one(d, "ca cs lu wb wt");
    ptx_take_prefixed(d, "L1::");
    ptx_take_prefixed(d, "L2::");
    d->malformed |= d->in.type && ptx_type_bytes(d->in.type) * d->in.vector > PTX_MAX_ACCESS;
    return policy;
}

/* CUB reads past what it wrote on purpose, and drops the values. */
static uint32_t needed_bytes(const ptx_instruction *in, unsigned size)
{
    uint32_t needed = 0;
    for (unsigned i = 0; i < in->vector && !in->place.in_library; i++)
        needed |= (in->used >> i & 1U || in->vector == 1 ? (1U << size) - 1 : 0) << i * size;
    return needed;
}

static void run_load(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const unsigned size = ptx_type_bytes(in->type);
    const ptx_width w = {UINT64_MAX, ptx_width_of(in->type).sign, 64};
    ptx_request request;
    ptx_request_start(&request, warp, in, PTX_LOAD, lanes, size * in->vector, in->vector, 0);
    request.needed = needed_bytes(in, size);
    if (!ptx_access(warp, in, &request))
        return;
    for (unsigned i = 0; i < in->vector; i++) {
        uint64_t *result = ptx_result(warp, in, i);
        PTX_EACH_LANE (lane, lanes)
            result[lane] = ptx_extend(w, ptx_load_bits(request.data[lane] + i * size, size));
        PTX_EACH_LANE (lane, in->semantics.observes ? lanes : 0)
            ptx_note_poll(warp, request.addresses[lane], result[lane]);
    }
}

/* A kernel's parameter by name, which a GPU reads from its constant bank: no request is made. */
static void run_load_param(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const unsigned size = ptx_type_bytes(in->type);
    const ptx_width w = {UINT64_MAX, ptx_width_of(in->type).sign, 64};
    const unsigned char *data = (const unsigned char *)(uintptr_t)in->offsets[0];
    for (unsigned i = 0; i < in->vector; i++) {
        const uint64_t value = ptx_extend(w, ptx_load_bits(data + i * size, size));
        ptx_row values;
        for (int lane = 0; lane < PTX_LANES; lane++)
            values[lane] = value;
        ptx_write(warp, in, i, lanes, values);
    }
}

static void run_store(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const unsigned size = ptx_type_bytes(in->type);
    ptx_request request;
    ptx_request_start(&request, warp, in, PTX_STORE, lanes, size * in->vector, 0, 0);
    for (unsigned i = 0; i < in->vector; i++) {
        const uint64_t *values = ptx_read(warp, in, i + 1);
        PTX_EACH_LANE (lane, lanes)
            ptx_store_bits(request.stored[lane] + i * size, size, values[lane]);
    }
    ptx_access(warp, in, &request);
}

static void take_strength(ptx_decoding *d)
{
    ptx_semantics *semantics = &d->in.semantics;
    semantics->is_volatile = ptx_take(d, "volatile");
    semantics->strong = ptx_take_semantics(d) || semantics->is_volatile;
    ptx_take_one(d, "weak mmio");
}

static void decode_load(ptx_decoding *d)
{
    ptx_instruction *in = &d->in;
    const ptx_program *program = d->unit->program;
    take_strength(d);
    in->semantics.observes = in->semantics.strong;
    ptx_take(d, "nc");
    ptx_bind(d, ptx_take_access(d) ? "Das" : "Da");
    d->malformed |= d->widths[0] != in->vector;
    const uint64_t offset = in->offsets[0] - (uintptr_t)program->params;
    if (!d->malformed && in->space == PTX_PARAM && in->slots[in->vector] < 0 &&
        offset < program->param_bytes &&
        offset + ptx_type_bytes(in->type) * in->vector <= program->param_bytes)
        in->run = run_load_param;
}

static void decode_store(ptx_decoding *d)
{
    take_strength(d);
    ptx_bind(d, ptx_take_access(d) ? "aSs" : "aS");
    d->malformed |= d->widths[1] != d->in.vector;
}

static void decode_hint(ptx_decoding *d)
{
    d->modifier_count = 0;
}

void ptx_run_nothing(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    (void)warp, (void)in, (void)lanes;
}

const ptx_opcode ptx_load_store_opcodes[] = {
    {"ld", "busf", NULL, run_load, decode_load, 0},
    {"ldu", "busf", NULL, run_load, decode_load, 0},
    {"st", "busf", NULL, run_store, decode_store, 0},
    {"prefetch", NULL, NULL, ptx_run_nothing, decode_hint, 0},
    {"prefetchu", NULL, NULL, ptx_run_nothing, decode_hint, 0},
    {"createpolicy", NULL, NULL, ptx_run_nothing, decode_hint, 0},
    {"applypriority", NULL, NULL, ptx_run_nothing, decode_hint, 0},
    {"discard", NULL, NULL, ptx_run_nothing, decode_hint, 0},
    {"setmaxnreg", NULL, NULL, ptx_run_nothing, decode_hint, 0},
    {"pmevent", NULL, NULL, ptx_run_nothing, decode_hint, 0},
    {0},
};
