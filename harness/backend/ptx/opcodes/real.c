/* Arithmetic in f32 and f64. An approximate instruction gives the nearest value, which is within
 * its documented error but need not be the GPU's. */
#include "harness/backend/ptx/opcodes/formats.h"
#include "harness/backend/ptx/opcodes/lanewise.h"

#include <fenv.h>
#include <float.h>

static inline float flushed(float value)
{
    return fabsf(value) < FLT_MIN ? copysignf(0, value) : value;
}

static void load_f32(const ptx_warp *warp, const ptx_instruction *in, unsigned slot,
                     float *restrict values)
{
    const uint64_t *row = ptx_read(warp, in, slot);
    for (int lane = 0; lane < PTX_LANES; lane++)
        values[lane] = ptx_f32_of(row[lane]);
    for (int lane = 0; in->flags & PTX_FTZ && lane < PTX_LANES; lane++)
        values[lane] = flushed(values[lane]);
}

static void store_f32(const ptx_warp *warp, const ptx_instruction *in, uint32_t lanes,
                      float *values)
{
    ptx_row results;
    for (int lane = 0; in->flags & PTX_FTZ && lane < PTX_LANES; lane++)
        values[lane] = flushed(values[lane]);
    for (int lane = 0; in->flags & PTX_SAT && lane < PTX_LANES; lane++)
        values[lane] = (float)ptx_saturate((double)values[lane]);
    for (int lane = 0; lane < PTX_LANES; lane++)
        results[lane] = ptx_f32_bits(values[lane]);
    ptx_write(warp, in, 0, lanes, results);
}

/* In f64 a NaN among the sources passes through, and a new one has its sign set. */
static uint64_t f64_result(double value, bool divides, unsigned count, uint64_t a, uint64_t b,
                           uint64_t c)
{
    const uint64_t quiet = 1ULL << 51;
    if (!isnan(value))
        return ptx_f64_bits(value);
    if (count > 1 && isnan(ptx_f64_of(b)) && !(divides && isnan(ptx_f64_of(a))))
        return b | quiet;
    if (count > 2 && isnan(ptx_f64_of(c)))
        return c | quiet;
    return isnan(ptx_f64_of(a)) ? a | quiet : 0xFFF8000000000000;
}

/* Defines run_NAME_f32 and run_NAME_f64 from expressions in the sources x, y and z. */
#define REAL(name, count, narrow, wide)                                                         \
    static void run_##name##_f32(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)     \
    {                                                                                           \
        float sources[3][PTX_LANES], results[PTX_LANES];                                        \
        for (unsigned i = 0; i < (count); i++)                                                  \
            load_f32(warp, in, i + 1, sources[i]);                                              \
        for (int lane = 0; lane < PTX_LANES; lane++) {                                          \
            const float x = sources[0][lane], y = sources[(count) > 1][lane];                   \
            const float z = sources[(count)-1][lane];                                           \
            (void)y, (void)z;                                                                   \
            results[lane] = (float)(narrow);                                                    \
        }                                                                                       \
        store_f32(warp, in, lanes, results);                                                    \
    }                                                                                           \
    static inline double name##_f64(const ptx_instruction *in, double x, double y, double z)    \
    {                                                                                           \
        (void)in, (void)y, (void)z;                                                             \
        return wide;                                                                            \
    }                                                                                           \
    static PTX_LANEWISE(run_##name##_f64,                                                       \
                        f64_result(name##_f64(in, ptx_f64_of(a), ptx_f64_of(b), ptx_f64_of(c)), \
                                   in->mode == REAL_div, count, a, b, c));

#define OPERATIONS(X)                                                                   \
    X(add, 2, x + y, x + y)                                                             \
    X(sub, 2, x - y, x - y)                                                             \
    X(mul, 2, (x * y), (x * y))                                                         \
    X(fma, 3, fmaf(x, y, z), fma(x, y, z))                                              \
    X(div, 2, x / y, x / y)                                                             \
    X(rough_div, 2, (fabsf(y) < FLT_MIN ? x / y : x * flushed(1 / y)), x / y)           \
    X(rcp, 1, 1 / x, 1 / x)                                                             \
    X(sqrt, 1, sqrtf(x), sqrt(x))                                                       \
    X(rsqrt, 1, 1 / sqrt((double)x), 1 / sqrt(x))                                       \
    X(neg, 1, -x, -x)                                                                   \
    X(abs, 1, fabsf(x), fabs(x))                                                        \
    X(min, 2, ptx_extreme(x, y, false, in->flags), ptx_extreme(x, y, false, in->flags)) \
    X(max, 2, ptx_extreme(x, y, true, in->flags), ptx_extreme(x, y, true, in->flags))   \
    X(ex2, 1, exp2((double)x), exp2(x))                                                 \
    X(lg2, 1, log2((double)x), log2(x))                                                 \
    X(sin, 1, sin((double)x), sin(x))                                                   \
    X(cos, 1, cos((double)x), cos(x))                                                   \
    X(tanh, 1, tanh((double)x), tanh(x))

#define MODE(name, ...) REAL_##name,
enum { OPERATIONS(MODE) };

OPERATIONS(REAL)

#define HANDLERS(name, ...) {run_##name##_f32, run_##name##_f64},
static ptx_handler *const BY_MODE[][2] = {OPERATIONS(HANDLERS)};

static ptx_handler *handler_of(const ptx_instruction *in)
{
    return BY_MODE[in->mode][in->type == &ptx_f64];
}

static void run_directed(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    fesetround(modes[in->rounding]);
    handler_of(in)(warp, in, lanes);
    fesetround(FE_TONEAREST);
}

/* rcp.approx.ftz.f64 and its rsqrt, which seed the library's functions, work on the upper words. */
static uint64_t rough_f64(const ptx_instruction *in, uint64_t a)
{
    const uint64_t upper = 0xFFFFFFFF00000000;
    const double x = ptx_flush(&ptx_f64, ptx_f64_of(a & upper));
    const double value = ptx_flush(&ptx_f64, 1 / (in->mode == REAL_rcp ? x : sqrt(x)));
    return (isnan(value) ? UINT64_MAX >> 1 : ptx_f64_bits(value)) & upper;
}

static PTX_LANEWISE(run_rough_f64, rough_f64(in, a));
static PTX_LANEWISE(run_copysign, (a & ~(w.mask >> 1)) | (b & w.mask >> 1));

static void decode_real(ptx_decoding *d)
{
    ptx_instruction *in = &d->in;
    const bool rounded = ptx_take_rounding(d);
    const int accuracy = ptx_take_one(d, "approx full");
    const bool approximate = accuracy == 0;
    d->unit->program->approximates |= accuracy >= 0;
    ptx_take_real_flags(d);
    if (!rounded && in->mode <= REAL_mul)
        in->flags |= PTX_MAY_FUSE;
    if (approximate && in->mode == REAL_div)
        in->mode = REAL_rough_div;
    in->run = in->rounding == PTX_NEAREST ? handler_of(in) : run_directed;
    if (approximate && in->type == &ptx_f64 && in->flags & PTX_FTZ)
        in->run = run_rough_f64;
    /* min and max have a third source on the newest GPUs. */
    d->unsupported |= in->mode != REAL_fma && d->statement->operand_count > 3;
}

void ptx_make_real_fma(ptx_instruction *in)
{
    in->mode = REAL_fma;
    in->run = handler_of(in);
}

const ptx_opcode ptx_real_opcodes[] = {
    {"add", "f", "dss", NULL, decode_real, REAL_add},
    {"sub", "f", "dss", NULL, decode_real, REAL_sub},
    {"mul", "f", "dss", NULL, decode_real, REAL_mul},
    {"fma", "f", "dsss", NULL, decode_real, REAL_fma},
    {"mad", "f", "dsss", NULL, decode_real, REAL_fma},
    {"div", "f", "dss", NULL, decode_real, REAL_div},
    {"rcp", "f", "ds", NULL, decode_real, REAL_rcp},
    {"sqrt", "f", "ds", NULL, decode_real, REAL_sqrt},
    {"rsqrt", "f", "ds", NULL, decode_real, REAL_rsqrt},
    {"neg", "f", "ds", NULL, decode_real, REAL_neg},
    {"abs", "f", "ds", NULL, decode_real, REAL_abs},
    {"min", "f", "dss", NULL, decode_real, REAL_min},
    {"max", "f", "dss", NULL, decode_real, REAL_max},
    {"ex2", "f", "ds", NULL, decode_real, REAL_ex2},
    {"lg2", "f", "ds", NULL, decode_real, REAL_lg2},
    {"sin", "f", "ds", NULL, decode_real, REAL_sin},
    {"cos", "f", "ds", NULL, decode_real, REAL_cos},
    {"tanh", "f", "ds", NULL, decode_real, REAL_tanh},
    {"copysign", "f", "dss", run_copysign, NULL, 0},
    {0},
};
