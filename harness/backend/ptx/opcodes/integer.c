/* Integer arithmetic. */
#include "harness/backend/ptx/opcodes/lanewise.h"

__extension__ typedef unsigned __int128 uint128;

enum { CARRY_IN = 1, CARRY_OUT = 2, RELU = 4 };
enum { ADD, SUBTRACT, MULTIPLY_LOW, MULTIPLY_HIGH, MINIMUM, MAXIMUM };

static uint64_t high_product(ptx_width w, uint64_t a, uint64_t b)
{
    if (w.bits < 64)
        return ptx_extend(w, a) * ptx_extend(w, b) >> w.bits;
    return (uint64_t)((uint128)a * b >> 64) - (a & w.sign ? b : 0) - (b & w.sign ? a : 0);
}

static uint64_t magnitude(ptx_width w, uint64_t a)
{
    return (a & w.sign ? -a : a) & w.mask;
}

static uint64_t quotient(ptx_width w, uint64_t a, uint64_t b)
{
    if (!(b & w.mask))
        return UINT64_MAX;
    const uint64_t size = magnitude(w, a) / magnitude(w, b);
    return (a ^ b) & w.sign ? -size : size;
}

static uint64_t least(ptx_width w, uint64_t a, uint64_t b)
{
    return ptx_rank(w, a) < ptx_rank(w, b) ? a : b;
}

static uint64_t greatest(ptx_width w, uint64_t a, uint64_t b)
{
    return ptx_rank(w, a) > ptx_rank(w, b) ? a : b;
}

static uint64_t product24(ptx_width w, uint64_t a, uint64_t b)
{
    const ptx_width narrow = {0xFFFFFF, w.sign >> 8, 24};
    return ptx_extend(narrow, a) * ptx_extend(narrow, b);
}

/* The forms of add, min and max for one or two elements. */
static uint64_t elementwise(const ptx_instruction *in, ptx_width w, uint64_t a, uint64_t b)
{
    uint64_t result = 0;
    for (unsigned shift = 0; shift < w.bits * in->type->packed; shift += w.bits) {
        const uint64_t x = a >> shift, y = b >> shift;
        const uint64_t value =
            in->mode == ADD ? x + y : (in->mode == MINIMUM ? least : greatest)(w, x, y);
        result |= (in->flags & RELU && value & w.sign ? 0 : value & w.mask) << shift;
    }
    return result;
}

/* dp4a and dp2a. The mode is the elements of a; the flags, b's first byte. */
static uint64_t dot_product(const ptx_instruction *in, uint64_t a, uint64_t b, uint64_t c)
{
    const unsigned bits = 32 / in->mode;
    const ptx_width of_a = {(1ULL << bits) - 1, in->type->kind == 's' ? 1U << (bits - 1) : 0, bits};
    const ptx_width of_b = {0xFF, in->source_type->kind == 's' ? 0x80 : 0, 8};
    for (unsigned i = 0; i < in->mode; i++)
        c += ptx_extend(of_a, a >> i * bits) * ptx_extend(of_b, b >> 8 * (i + in->flags));
    return c;
}

/* vabsdiff4, the one video instruction that is native and that CUDA's intrinsics use. */
static uint64_t byte_distances(const ptx_instruction *in, uint64_t a, uint64_t b, uint64_t c)
{
    const ptx_width w = {0xFF, in->source_type->kind == 's' ? 0x80 : 0, 8};
    uint64_t result = in->flags ? c : 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        result += ((greatest(w, a >> shift, b >> shift) - least(w, a >> shift, b >> shift)) & 0xFF)
                  << (in->flags ? 0 : shift);
    return result;
}

PTX_LANEWISE(ptx_run_add, a + b);
static PTX_LANEWISE(run_sub, a - b);
static PTX_LANEWISE(run_neg, -a);
static PTX_LANEWISE(run_abs, magnitude(w, a));
static PTX_LANEWISE(run_min, least(w, a, b));
static PTX_LANEWISE(run_max, greatest(w, a, b));
static PTX_LANEWISE(run_mad_low, (a * b) + c);
static PTX_LANEWISE(run_mad_high, high_product(w, a, b) + c);
static PTX_LANEWISE(run_mad_wide, (ptx_extend(w, a) * ptx_extend(w, b)) + c);
static PTX_LANEWISE(run_mad24, (product24(w, a, b) >> in->flags) + c);
static PTX_LANEWISE(run_div, quotient(w, a, b));
static PTX_LANEWISE(run_rem, (b & w.mask) ? a - quotient(w, a, b) * b : UINT64_MAX);
static PTX_LANEWISE(run_sad, greatest(w, a, b) - least(w, a, b) + c);
static PTX_LANEWISE(run_elementwise, elementwise(in, w, a, b));
static PTX_LANEWISE(run_dot, dot_product(in, a, b, c));
static PTX_LANEWISE(run_byte_distances, byte_distances(in, a, b, c));
static PTX_LANEWISE(run_saturating,
                    ptx_clamp(w, (int64_t)(in->mode == ADD ? ptx_extend(w, a) + ptx_extend(w, b)
                                                           : ptx_extend(w, a) - ptx_extend(w, b))));

static void run_with_carry(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const ptx_width w = ptx_width_of(in->type);
    PTX_EACH_LANE (lane, lanes) {
        uint64_t a = ptx_read(warp, in, 1)[lane], b = ptx_read(warp, in, 2)[lane];
        if (in->mode >= MULTIPLY_LOW) {
            a = in->mode == MULTIPLY_LOW ? a * b : high_product(w, a, b);
            b = ptx_read(warp, in, 3)[lane];
        }
        const uint128 term =
            (uint128)(b & w.mask) + (in->flags & CARRY_IN && warp->carry >> lane & 1);
        const uint128 sum = in->mode == SUBTRACT ? (a & w.mask) - term : (a & w.mask) + term;
        ptx_result(warp, in, 0)[lane] = (uint64_t)sum;
        if (in->flags & CARRY_OUT)
            warp->carry = (warp->carry & ~(1U << lane)) | (uint32_t)(sum >> w.bits & 1) << lane;
    }
}

static void take_carry(ptx_decoding *d)
{
    d->in.flags = (d->in.opcode[3] == 'c' ? CARRY_IN : 0) | (ptx_take(d, "cc") ? CARRY_OUT : 0);
    if (d->in.flags)
        d->in.run = run_with_carry;
}

static void decode_add(ptx_decoding *d)
{
    take_carry(d);
    if (d->in.type->bits == 32 && ptx_take(d, "sat"))
        d->in.run = run_saturating;
}

static void decode_multiply(ptx_decoding *d)
{
    static ptx_handler *const handlers[] = {run_mad_low, run_mad_high, run_mad_wide};
    const int part = ptx_take_one(d, "lo hi wide");
    d->malformed |= part < 0;
    d->in.run = handlers[part < 0 ? 0 : part];
    d->in.mode = part ? MULTIPLY_HIGH : MULTIPLY_LOW;
    take_carry(d);
}

static void decode_multiply24(ptx_decoding *d)
{
    d->in.flags = ptx_take_one(d, "lo hi") == 1 ? 16 : 0;
}

static void decode_extreme(ptx_decoding *d)
{
    d->in.flags = ptx_take(d, "relu") ? RELU : 0;
    if (d->in.flags || d->in.type->packed > 1)
        d->in.run = run_elementwise;
}

static void decode_dot(ptx_decoding *d)
{
    d->in.source_type = d->types[1];
    d->in.flags = ptx_take_one(d, "lo hi") == 1 ? 2 : 0;
    d->malformed |= d->type_count != 2;
}

static void decode_byte_distances(ptx_decoding *d)
{
    d->in.source_type = d->types[1];
    d->in.flags = ptx_take(d, "add");
    d->unsupported |= d->type_count != 3 || d->types[1] != d->types[2];
}

const ptx_opcode ptx_integer_opcodes[] = {
    {"add", "us", "dss", ptx_run_add, decode_add, ADD},
    {"addc", "us", "dss", ptx_run_add, decode_add, ADD},
    {"add", "x", "dss", run_elementwise, NULL, ADD},
    {"sub", "us", "dss", run_sub, decode_add, SUBTRACT},
    {"subc", "us", "dss", run_sub, decode_add, SUBTRACT},
    {"mul", "us", "dss?s", NULL, decode_multiply, 0},
    {"mad", "us", "dsss", NULL, decode_multiply, 0},
    {"madc", "us", "dsss", NULL, decode_multiply, 0},
    {"mul24", "us", "dss?s", run_mad24, decode_multiply24, 0},
    {"mad24", "us", "dsss", run_mad24, decode_multiply24, 0},
    {"div", "us", "dss", run_div, NULL, 0},
    {"rem", "us", "dss", run_rem, NULL, 0},
    {"neg", "s", "ds", run_neg, NULL, 0},
    {"abs", "s", "ds", run_abs, NULL, 0},
    {"min", "usx", "dss", run_min, decode_extreme, MINIMUM},
    {"max", "usx", "dss", run_max, decode_extreme, MAXIMUM},
    {"sad", "us", "dsss", run_sad, NULL, 0},
    {"dp4a", "us", "dsss", run_dot, decode_dot, 4},
    {"dp2a", "us", "dsss", run_dot, decode_dot, 2},
    {"vabsdiff4", "us", "dsss", run_byte_distances, decode_byte_distances, 0},
    {0},
};
