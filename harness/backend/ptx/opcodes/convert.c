/* cvt. */
#include "harness/backend/ptx/opcodes/formats.h"
#include "harness/backend/ptx/opcodes/lanewise.h"

/* The mode: it rounds to a whole number. */
enum { WHOLE = 1 };

static double source_value(const ptx_instruction *in, uint64_t bits)
{
    static double (*const to_whole[])(double) = {rint, trunc, floor, ceil};
    double value = ptx_value_of(in->source_type, bits);
    if (in->flags & PTX_FTZ && in->source_type == &ptx_f32)
        value = ptx_flush(&ptx_f32, value);
    return in->mode == WHOLE && in->rounding <= PTX_UP ? to_whole[in->rounding](value) : value;
}

static uint64_t saturate_integer(const ptx_instruction *in, ptx_width to, uint64_t a)
{
    const ptx_width from = ptx_width_of(in->source_type);
    const uint64_t most = to.sign ? to.sign - 1 : to.mask;
    if (!(a & from.sign))
        return (a & from.mask) < most ? a & from.mask : most;
    return ptx_extend(from, a) > -to.sign && to.sign ? ptx_extend(from, a) : -to.sign;
}

static uint64_t real_to_integer(const ptx_instruction *in, ptx_width w, uint64_t a)
{
    const double value = source_value(in, a);
    const uint64_t top = 1ULL << (w.bits - 1);
    if (isnan(value))
        return in->source_type == &ptx_f64 || w.bits == 64 ? ptx_extend(w, top) : 0;
    if (value >= (double)top * (w.sign ? 1 : 2))
        return w.sign ? w.sign - 1 : w.mask;
    if (value <= -(double)w.sign)
        return -w.sign;
    return value < 0 ? -(uint64_t)-value : (uint64_t)value;
}

static uint64_t integer_to_real(const ptx_instruction *in, uint64_t a)
{
    const ptx_width from = ptx_width_of(in->source_type);
    const bool negative = a & from.sign;
    uint64_t magnitude = (negative ? -a : a) & from.mask;
    if (in->flags & PTX_SAT)
        magnitude = magnitude && !negative;
    return ptx_round_parts(in->type, negative && magnitude, magnitude, 0, in->rounding, false);
}

/* To and from f64, a NaN keeps its sign and as much of its payload as fits. */
static uint64_t carry_nan(const ptx_type *to, const ptx_type *from, uint64_t a)
{
    const uint64_t payload =
        (a & ((1ULL << from->fraction) - 1)) << (52 - from->fraction) >> (52 - to->fraction);
    const uint64_t quiet = ((1ULL << (to->exponent + 1)) - 1) << (to->fraction - 1);
    return (a >> (from->bits - 1) & 1) << (to->bits - 1) | quiet | payload;
}

static uint64_t real_to_real(const ptx_instruction *in, uint64_t a)
{
    const ptx_type *to = in->type, *from = in->source_type;
    double value = source_value(in, a);
    if (in->flags & PTX_SAT)
        value = ptx_saturate(value);
    if (in->flags & PTX_RELU && value <= 0)
        value = 0;
    if (isnan(value) && (to == &ptx_f64 || from == &ptx_f64))
        return carry_nan(to, from, in->flags & PTX_FTZ && from == &ptx_f32 ? INT32_MAX : a);
    if (isnan(value) && in->rounding == PTX_NEAREST_AWAY)
        return a & 0xFFFFE000;
    const uint64_t bits = ptx_round(to, value, in->rounding, in->flags & PTX_SATFINITE);
    return in->flags & PTX_FTZ && to == &ptx_f32 && !(bits & 0x7F800000) ? bits & 0x80000000 : bits;
}

static uint64_t pack_integers(const ptx_instruction *in, ptx_width w, uint64_t a, uint64_t b,
                              uint64_t c)
{
    const unsigned bits = w.bits < 16 ? w.bits : 16;
    return ((c << bits | (saturate_integer(in, w, a) & w.mask)) << bits) |
           (saturate_integer(in, w, b) & w.mask);
}

static PTX_LANEWISE(run_resize, ptx_extend(w, ptx_extend(ptx_width_of(in->source_type), a)));
static PTX_LANEWISE(run_saturate, saturate_integer(in, w, a));
static PTX_LANEWISE(run_pack, pack_integers(in, w, a, b, c));
static PTX_LANEWISE(run_to_integer, real_to_integer(in, w, a));
static PTX_LANEWISE(run_from_integer, integer_to_real(in, a));
static PTX_LANEWISE(run_real, real_to_real(in, a));
static PTX_LANEWISE(run_widen_bf16, a << 16);
static PTX_LANEWISE(run_two_to_pair, real_to_real(in, a) << w.bits | real_to_real(in, b));
static PTX_LANEWISE(run_pair,
                    real_to_real(in, a >> in->source_type->bits) << w.bits | real_to_real(in, a));

static ptx_handler *real_handler(const ptx_instruction *in)
{
    const ptx_type *from = in->source_type;
    if (in->type->packed > 1)
        return from->packed > 1 ? run_pair : run_two_to_pair;
    const bool from_bf16 = from->bits == 16 && from->exponent == 8;
    return from_bf16 && in->type == &ptx_f32 && !in->flags ? run_widen_bf16 : run_real;
}

static void decode_cvt(ptx_decoding *d)
{
    ptx_instruction *in = &d->in;
    const int whole = ptx_take_one(d, "rni rzi rmi rpi");
    ptx_take_rounding(d);
    ptx_take_real_flags(d);
    if (ptx_take(d, "rna"))
        in->rounding = PTX_NEAREST_AWAY;
    if (whole >= 0) {
        in->mode = WHOLE;
        in->rounding = (ptx_rounding)whole;
    }
    in->source_type = d->types[1];
    if (d->type_count < 2) {
        d->unsupported = true;
    } else if (ptx_take(d, "pack")) {
        in->run = run_pack;
        ptx_bind(d, "dss?s");
        d->unsupported |= in->type->bits > 16;
    } else {
        if (in->type->kind == 'f')
            in->run = in->source_type->kind == 'f' ? real_handler(in) : run_from_integer;
        else if (in->source_type->kind == 'f')
            in->run = run_to_integer;
        else
            in->run = in->flags & PTX_SAT ? run_saturate : run_resize;
        ptx_bind(d, in->run == run_two_to_pair ? "dss" : "ds");
    }
}

const ptx_opcode ptx_convert_opcodes[] = {
    {"cvt", NULL, NULL, NULL, decode_cvt, 0},
    {0},
};
