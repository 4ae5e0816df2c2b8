/* Comparison and selection. */
#include "harness/backend/ptx/opcodes/formats.h"
#include "harness/backend/ptx/opcodes/lanewise.h"

/* A comparison's mode is the set of the relations for which it is true. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
/* How it is combined with a third source, in the flags above those of real arithmetic. */
enum { COMBINE_SHIFT = 8, AND = 1, OR, XOR };

static unsigned integer_relation(ptx_width w, uint64_t a, uint64_t b)
{
    return 1U << ((ptx_rank(w, a) >= ptx_rank(w, b)) + (ptx_rank(w, a) > ptx_rank(w, b)));
}

static unsigned real_relation(double a, double b)
{
    return 1U << ((a >= b) + (a > b) + 3 * isunordered(a, b));
}

static double source_value(const ptx_instruction *in, uint64_t bits)
{
    const double value = ptx_value_of(in->source_type, bits);
    return in->flags & PTX_FTZ ? ptx_flush(in->source_type, value) : value;
}

static bool holds(const ptx_instruction *in, uint64_t a, uint64_t b)
{
    return in->mode &
           (in->source_type->kind == 'f' ? real_relation(source_value(in, a), source_value(in, b))
                                         : integer_relation(ptx_width_of(in->source_type), a, b));
}

static bool combine(const ptx_instruction *in, bool value, uint64_t with)
{
    switch (in->flags >> COMBINE_SHIFT) {
    case AND:
        return value && with & 1;
    case OR:
        return value || with & 1;
    case XOR:
        return value != (with & 1);
    default:
        return value;
    }
}

static uint64_t set_value(const ptx_instruction *in, uint64_t a, uint64_t b, uint64_t c)
{
    const bool pair = in->source_type->packed > 1;
    const uint64_t truth = in->type->kind == 'f' ? ptx_round(in->type, 1, PTX_NEAREST, false)
                                                 : UINT32_MAX >> (pair ? 16 : 0);
    return (combine(in, holds(in, a, b), c) ? truth : 0) |
           (pair && combine(in, holds(in, a >> 16, b >> 16), c) ? truth << 16 : 0);
}

/* The mode is a position in decode_testp's list. */
static bool has_property(const ptx_instruction *in, uint64_t a)
{
    const double x = ptx_value_of(in->type, a);
    const bool subnormal = x != 0 && ptx_flush(in->type, x) == 0;
    const bool properties[] = {
        isfinite(x), isinf(x), !isnan(x), isnan(x), isfinite(x) && !subnormal, subnormal};
    return properties[in->mode];
}

static PTX_LANEWISE(run_setp_integer, (in->mode & integer_relation(w, a, b)) != 0);
static PTX_LANEWISE(run_setp_f32,
                    (in->mode & real_relation((double)ptx_f32_of(a), (double)ptx_f32_of(b))) != 0);
static PTX_LANEWISE(run_set, set_value(in, a, b, c));
static PTX_LANEWISE(run_selp, b ^ ((a ^ b) & -(c & 1)));
static PTX_LANEWISE(run_slct, holds(in, c, 0) ? a : b);
static PTX_LANEWISE(run_testp, has_property(in, a));

/* The second result is the upper elements' for a pair, and else the opposite of the first. */
static void run_setp(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    PTX_EACH_LANE (lane, lanes) {
        const uint64_t a = ptx_read(warp, in, 2)[lane], b = ptx_read(warp, in, 3)[lane];
        const uint64_t c = ptx_read(warp, in, 4)[lane];
        const bool first = holds(in, a, b);
        const bool second = in->type->packed > 1 ? holds(in, a >> 16, b >> 16) : !first;
        ptx_result(warp, in, 0)[lane] = combine(in, first, c);
        ptx_result(warp, in, 1)[lane] = combine(in, second, c);
    }
}

static void decode_comparison(ptx_decoding *d)
{
    /* In the order of their sets of relations; then the names for unsigned types. */
    const int signed_name = ptx_take_one(d, "lt eq le gt ne ge num nan ltu equ leu gtu neu geu");
    const int unsigned_name = ptx_take_one(d, "lo - ls hi - hs");
    d->in.mode = (uint32_t)((signed_name > unsigned_name ? signed_name : unsigned_name) + 1);
    d->malformed |= !d->in.mode;
    d->in.source_type = d->types[d->type_count - 1];
    d->in.flags = (uint32_t)(ptx_take_one(d, "and or xor") + 1) << COMBINE_SHIFT |
                  (ptx_take(d, "ftz") ? PTX_FTZ : 0);
}

static void decode_setp(ptx_decoding *d)
{
    decode_comparison(d);
    const bool simple = !d->in.flags && d->statement->operands[0].count == 1 &&
                        (d->in.type->kind != 'f' || d->in.type == &ptx_f32);
    if (simple)
        d->in.run = d->in.type == &ptx_f32 ? run_setp_f32 : run_setp_integer;
    ptx_bind(d, simple ? "dss" : "pss?s");
}

static void decode_slct(ptx_decoding *d)
{
    d->in.source_type = d->types[d->type_count - 1];
    d->in.flags = ptx_take(d, "ftz") ? PTX_FTZ : 0;
}

static void decode_testp(ptx_decoding *d)
{
    const int property = ptx_take_one(d, "finite infinite number notanumber normal subnormal");
    d->malformed |= property < 0;
    d->in.mode = (uint32_t)property;
}

const ptx_opcode ptx_compare_opcodes[] = {
    {"setp", "busfh", NULL, run_setp, decode_setp, 0},
    {"set", "busfh", "dss?s", run_set, decode_comparison, 0},
    {"selp", "busf", "dsss", run_selp, NULL, 0},
    {"slct", "busf", "dsss", run_slct, decode_slct, GREATER | EQUAL},
    {"testp", "f", "ds", run_testp, decode_testp, 0},
    {0},
};
