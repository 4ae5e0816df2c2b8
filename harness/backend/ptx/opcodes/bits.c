/* Logic, shifts and bit fields. */
#include "harness/backend/ptx/opcodes/lanewise.h"

enum { CLAMP = 1 };

static uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

static uint64_t shift_right(ptx_width w, uint64_t a, uint32_t by)
{
    const uint64_t fill = a & w.sign ? UINT64_MAX : 0;
    return by >= 64 ? fill : ((ptx_extend(w, a) ^ fill) >> by) ^ fill;
}

static unsigned bit_length(uint64_t a)
{
    return a ? 64 - (unsigned)__builtin_clzll(a) : 0;
}

static uint64_t reverse(ptx_width w, uint64_t a)
{
    a = __builtin_bswap64(a);
    a = (a & 0x0F0F0F0F0F0F0F0F) << 4 | (a >> 4 & 0x0F0F0F0F0F0F0F0F);
    a = (a & 0x3333333333333333) << 2 | (a >> 2 & 0x3333333333333333);
    a = (a & 0x5555555555555555) << 1 | (a >> 1 & 0x5555555555555555);
    return a >> (64 - w.bits);
}

static uint32_t find_top_bit(ptx_width w, uint64_t a, bool as_shift)
{
    const unsigned length = bit_length((a & w.sign ? ~a : a) & w.mask);
    return length && as_shift ? w.bits - length : length - 1;
}

static uint32_t find_nth_set(uint32_t mask, uint32_t base, int32_t offset)
{
    if (!offset)
        return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    for (int64_t left = offset < 0 ? -(int64_t)offset : offset; base < 32;
         base += offset < 0 ? -1U : 1U)
        if (mask >> base & 1 && --left == 0)
            return base;
    return UINT32_MAX;
}

static uint64_t extract_field(ptx_width w, uint64_t a, uint32_t start, uint32_t length)
{
    const uint64_t field = shift_right(w, a, start) & low_bits(length);
    return w.sign && length && length < 64 && field >> (length - 1) ? field | ~low_bits(length)
                                                                    : field;
}

static uint64_t insert_field(uint64_t a, uint64_t b, uint32_t start, uint32_t length)
{
    return start >= 64 ? b : (b & ~(low_bits(length) << start)) | (a & low_bits(length)) << start;
}

static unsigned amount(const ptx_instruction *in, uint64_t by)
{
    return in->flags & CLAMP && (uint32_t)by > 31 ? 32 : by & 31;
}

static uint64_t joined(uint64_t low, uint64_t high)
{
    return high << 32 | (uint32_t)low;
}

static uint64_t look_up(uint64_t a, uint64_t b, uint64_t c, uint64_t table)
{
    uint64_t result = 0;
    for (int i = 0; i < 8; i++)
        result |= (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c) & -(table >> i & 1);
    return result;
}

/* Each mode of prmt is four ordinary selectors, of which c picks one. */
static uint64_t permute(uint32_t mode, uint64_t bytes, uint64_t c)
{
    static const uint16_t selectors[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
    const uint64_t selector = mode ? selectors[mode - 1][c & 3] : c;
    uint64_t result = 0;
    for (int i = 0; i < 4; i++) {
        const uint64_t byte = bytes >> 8 * (selector >> 4 * i & 7) & 0xFF;
        result |= (selector >> 4 * i & 8 ? (byte >> 7) * 0xFF : byte) << 8 * i;
    }
    return result;
}

PTX_LANEWISE(ptx_run_xor, a ^ b);
static PTX_LANEWISE(run_and, (a & b));
static PTX_LANEWISE(run_or, a | b);
static PTX_LANEWISE(run_not, a ^ w.mask);
static PTX_LANEWISE(run_cnot, !(a & w.mask));
static PTX_LANEWISE(run_lop3, look_up(a, b, c, d));
static PTX_LANEWISE(run_shl, (uint32_t)b >= 64 ? 0 : a << (b & 63));
static PTX_LANEWISE(run_shr, shift_right(w, a, (uint32_t)b));
static PTX_LANEWISE(run_funnel_left, joined(a, b) << amount(in, c) >> 32);
static PTX_LANEWISE(run_funnel_right, joined(a, b) >> amount(in, c));
static PTX_LANEWISE(run_popc, __builtin_popcountll((a & w.mask)));
static PTX_LANEWISE(run_clz, w.bits - bit_length(a & w.mask));
static PTX_LANEWISE(run_brev, reverse(w, a));
static PTX_LANEWISE(run_bfind, find_top_bit(w, a, in->flags));
static PTX_LANEWISE(run_fns, find_nth_set((uint32_t)a, (uint32_t)b, (int32_t)c));
static PTX_LANEWISE(run_bfe, extract_field(w, a, b & 0xFF, c & 0xFF));
static PTX_LANEWISE(run_bfi, insert_field(a, b, c & 0xFF, d & 0xFF));
static PTX_LANEWISE(run_bmsk, low_bits(amount(in, b)) << amount(in, a));
static PTX_LANEWISE(run_szext, extract_field(w, a, 0, amount(in, b)));
static PTX_LANEWISE(run_prmt, permute(in->mode, joined(a, b), c));

static void decode_clamp(ptx_decoding *d)
{
    d->in.flags = ptx_take_one(d, "wrap clamp") == 1 ? CLAMP : 0;
}

static void decode_funnel(ptx_decoding *d)
{
    decode_clamp(d);
    d->in.run = ptx_take_one(d, "l r") ? run_funnel_right : run_funnel_left;
}

static void decode_bfind(ptx_decoding *d)
{
    d->in.flags = ptx_take(d, "shiftamt");
}

static void decode_prmt(ptx_decoding *d)
{
    d->in.mode = (uint32_t)(ptx_take_one(d, "f4e b4e rc8 ecl ecr rc16") + 1);
}

const ptx_opcode ptx_bits_opcodes[] = {
    {"and", "bp", "dss", run_and, NULL, 0},
    {"or", "bp", "dss", run_or, NULL, 0},
    {"xor", "bp", "dss", ptx_run_xor, NULL, 0},
    {"not", "bp", "ds", run_not, NULL, 0},
    {"cnot", "b", "ds", run_cnot, NULL, 0},
    {"lop3", "b", "dssss", run_lop3, NULL, 0},
    {"shl", "b", "dss", run_shl, NULL, 0},
    {"shr", "bus", "dss", run_shr, NULL, 0},
    {"shf", "b", "dsss", NULL, decode_funnel, 0},
    {"popc", "b", "ds", run_popc, NULL, 0},
    {"clz", "b", "ds", run_clz, NULL, 0},
    {"brev", "b", "ds", run_brev, NULL, 0},
    {"bfind", "us", "ds", run_bfind, decode_bfind, 0},
    {"fns", "b", "dsss", run_fns, NULL, 0},
    {"bfe", "us", "dsss", run_bfe, NULL, 0},
    {"bfi", "b", "dssss", run_bfi, NULL, 0},
    {"bmsk", "b", "dss", run_bmsk, decode_clamp, 0},
    {"szext", "us", "dss", run_szext, decode_clamp, 0},
    {"prmt", "b", "dsss", run_prmt, decode_prmt, 0},
    {0},
};
