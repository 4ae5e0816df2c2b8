/* atom and red. */
#include "harness/backend/ptx/opcodes/access.h"
#include "harness/backend/ptx/opcodes/formats.h"

/* An f32 add flushes subnormal numbers in global memory, and not in shared. */
static uint64_t combine_reals(const ptx_instruction *in, uint64_t old, uint64_t b, bool global)
{
    const ptx_type *type = in->type;
    uint64_t result = 0;
    if (type == &ptx_f64)
        return ptx_f64_bits(ptx_f64_of(old) + ptx_f64_of(b));
    if (type == &ptx_f32 && !global)
        return ptx_f32_bits(ptx_f32_of(old) + ptx_f32_of(b));
    if (type == &ptx_f32)
        return ptx_f32_bits((float)ptx_flush(type, ptx_flush(type, ptx_value_of(type, old)) +
                                                       ptx_flush(type, ptx_value_of(type, b))));
    for (unsigned shift = 0; shift < type->bits * type->packed; shift += type->bits) {
        const double x = ptx_value_of(type, old >> shift), y = ptx_value_of(type, b >> shift);
        const double value = in->mode == PTX_ATOMIC_ADD
                                 ? ptx_sticky_sum(x, y)
                                 : ptx_extreme(x, y, in->mode == PTX_ATOMIC_MAX, 0);
        result |= ptx_round(type, value, PTX_NEAREST, false) << shift;
    }
    return result;
}

static uint64_t combine_integers(const ptx_instruction *in, uint64_t old, uint64_t b, uint64_t c)
{
    const ptx_width w = ptx_width_of(in->type);
    b &= w.mask;
    switch (in->mode) {
    case PTX_ATOMIC_ADD:
        return (old + b) & w.mask;
    case PTX_ATOMIC_MIN:
        return ptx_rank(w, b) < ptx_rank(w, old) ? b : old;
    case PTX_ATOMIC_MAX:
        return ptx_rank(w, b) > ptx_rank(w, old) ? b : old;
    case PTX_ATOMIC_AND:
        return old & b;
    case PTX_ATOMIC_OR:
        return old | b;
    case PTX_ATOMIC_XOR:
        return old ^ b;
    case PTX_ATOMIC_INC:
        return old >= b ? 0 : old + 1;
    case PTX_ATOMIC_DEC:
        return old == 0 || old > b ? b : old - 1;
    case PTX_ATOMIC_EXCH:
        return b;
    default:
        return old == b ? c & w.mask : old;
    }
}

static void run_atomic(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const unsigned size = ptx_type_bytes(in->type);
    const unsigned address = in->result_count;
    ptx_request request;
    ptx_request_start(&request, warp, in, PTX_UPDATE, lanes, size * in->vector, address, 0);
    if (in->mode == PTX_ATOMIC_EXCH && !in->used)
        request.needed = 0;
    if (!ptx_access(warp, in, &request))
        return;
    PTX_EACH_LANE (lane, lanes) {
        const bool global = request.areas[lane] && request.areas[lane]->kind < PTX_SHARED_VARIABLE;
        for (unsigned i = 0; i < in->vector; i++) {
            unsigned char *data = request.data[lane] + i * size;
            const uint64_t old = ptx_load_bits(data, size);
            const uint64_t b = ptx_read(warp, in, address + 1 + i)[lane];
            const uint64_t value =
                in->type->kind == 'f'
                    ? combine_reals(in, old, b, global)
                    : combine_integers(in, old, b, ptx_read(warp, in, address + 2)[lane]);
            ptx_store_bits(data, size, value);
            warp->grid->progress += value != old;
            if (in->result_count)
                ptx_result(warp, in, i)[lane] = old;
            if (in->semantics.observes)
                ptx_note_poll(warp, request.addresses[lane], old);
        }
    }
}

static void decode_atomic(ptx_decoding *d)
{
    ptx_instruction *in = &d->in;
    const bool returns = ptx_opcode_is(in, "atom");
    const int operation = ptx_take_one(d, "add min max and or xor inc dec exch cas");
    in->mode = (uint32_t)operation;
    ptx_take(d, "noftz");
    ptx_take_semantics(d);
    ptx_take_access(d);
    in->semantics.strong = true;
    in->semantics.observes = returns;
    ptx_bind(d, !returns ? "aS?s" : operation == PTX_ATOMIC_CAS ? "DaSs" : "DaS?s");
    d->malformed |= operation < 0 || d->widths[returns + 1] != in->vector ||
                    (returns && d->widths[0] != in->vector);
}

const ptx_opcode ptx_atomic_opcodes[] = {
    {"atom", "busfh", NULL, run_atomic, decode_atomic, 0},
    {"red", "busfh", NULL, run_atomic, decode_atomic, 0},
    {0},
};
