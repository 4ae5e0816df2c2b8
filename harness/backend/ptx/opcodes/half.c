/* Arithmetic in f16 and bf16, alone or in pairs. */
#include "harness/backend/ptx/opcodes/formats.h"
#include "harness/backend/ptx/opcodes/lanewise.h"

enum { ADD, SUB, MUL, FMA, NEG, ABS, MIN, MAX, EX2, TANH };

static double evaluate(const ptx_instruction *in, double x, double y, double z)
{
    switch (in->mode) {
    case ADD:
        return ptx_sticky_sum(x, y);
    case SUB:
        return ptx_sticky_sum(x, -y);
    case MUL:
        return x * y;
    case FMA:
        return ptx_sticky_sum(x * y, z);
    case NEG:
        return -x;
    case ABS:
        return fabs(x);
    case EX2:
        return exp2(x);
    case TANH:
        return tanh(x);
    default:
        return ptx_extreme(x, y, in->mode == MAX, in->flags);
    }
}

static uint64_t element(const ptx_instruction *in, const uint64_t *bits, int shift)
{
    const ptx_type *type = in->type;
    double sources[3] = {0};
    for (int i = 0; i < 3 && i + 1 < in->slot_count; i++) {
        sources[i] = ptx_value_of(type, bits[i] >> shift);
        if (in->flags & PTX_FTZ)
            sources[i] = ptx_flush(type, sources[i]);
    }
    double value = evaluate(in, sources[0], sources[1], sources[2]);
    if (in->flags & PTX_SAT)
        value = ptx_saturate(value);
    if (in->flags & PTX_RELU && value <= 0)
        value = 0;
    const bool truncates = in->mode == EX2 && type->exponent == 5 && value < 65536;
    const uint64_t result = ptx_round(type, value, truncates ? PTX_TO_ZERO : PTX_NEAREST, false);
    const bool subnormal = (result & 0x7FFF) >> type->fraction == 0;
    return (in->flags & PTX_FTZ && subnormal ? result & 0x8000 : result) << shift;
}

static void run_half(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    PTX_EACH_LANE (lane, lanes) {
        const uint64_t bits[] = {ptx_read(warp, in, 1)[lane], ptx_read(warp, in, 2)[lane],
                                 ptx_read(warp, in, 3)[lane]};
        ptx_result(warp, in, 0)[lane] =
            element(in, bits, 0) | (in->type->packed > 1 ? element(in, bits, 16) : 0);
    }
}

static void decode_half(ptx_decoding *d)
{
    ptx_take_real_flags(d);
    d->unit->program->approximates |= ptx_take(d, "approx");
    if (!ptx_take(d, "rn") && d->in.mode <= MUL)
        d->in.flags |= PTX_MAY_FUSE;
}

void ptx_make_half_fma(ptx_instruction *in)
{
    in->mode = FMA;
}

const ptx_opcode ptx_half_opcodes[] = {
    {"add", "h", "dss", run_half, decode_half, ADD},
    {"sub", "h", "dss", run_half, decode_half, SUB},
    {"mul", "h", "dss", run_half, decode_half, MUL},
    {"fma", "h", "dsss", run_half, decode_half, FMA},
    {"neg", "h", "ds", run_half, decode_half, NEG},
    {"abs", "h", "ds", run_half, decode_half, ABS},
    {"min", "h", "dss", run_half, decode_half, MIN},
    {"max", "h", "dss", run_half, decode_half, MAX},
    {"ex2", "h", "ds", run_half, decode_half, EX2},
    {"tanh", "h", "ds", run_half, decode_half, TANH},
    {0},
};
