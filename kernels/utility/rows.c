/* The descriptions of shuffle and rollover, which move whole rows. */
#include "kernels/utility/fill.h"

static const kp_param shuffle_params[] = {
    KP_SIZE(kp_shuffle_args, n, 1 << 20, 0, KP_SHUFFLE_STEP - 1, "rows"),
    KP_SIZE(kp_shuffle_args, width, 64, 0, 1 << 20, "values in a row"),
    KP_DTYPE(kp_shuffle_args, "f32 f16 bf16"),
    KP_INTEGER(kp_shuffle_args, seed, 1337, 0, UINT32_MAX, "rotates the order"),
    KP_END,
};

static const kp_tensor shuffle_tensors[] = {
    KP_INPUT(kp_shuffle_args, x, KP_STORAGE, "[n,width]"),
    KP_OUTPUT(kp_shuffle_args, y, KP_STORAGE, "[n,width]", .exact = true),
    KP_END,
};

static const kp_case shuffle_cases[] = {
    KP_CASE("small", KP_SMOKE, "n=301 width=16 dtype=*"),
    KP_CASE("wide", KP_STANDARD, "n=2^20 width=64"),
    KP_CASE("narrow", KP_STANDARD, "n=2^23 width=3"),
    KP_CASE("widths", KP_SWEEP, "n=2^23 width=4,7,16,32 dtype=f32,f16"),
    KP_CASE("sizes", KP_SWEEP, "n=2^6,2^10,2^12,2^14,2^16,2^18 width=64"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,2 width=0,1,4"),
    KP_CASE("widths", KP_EDGE, "n=37 width=2,3,4,6,8,63,64,255,257,4104 dtype=f16"),
    KP_CASE("tiles", KP_EDGE, "n=tiles width=1"),
    KP_CASE("long", KP_EDGE, "n=4096,10007,30030 width=1,4,6,24 dtype=f16"),
    KP_CASE("thin", KP_EDGE, "n=3003,6845 width=3"),
    KP_CASE("last_seed", KP_EDGE | KP_REGIME, "n=3,64,1000 width=2 seed=4294967295"),
    KP_CASE("misaligned", KP_EDGE, "n=67,3001 width=8 dtype=f32,bf16", .misaligned = true),
    KP_END,
};

static kp_shape shuffle_shape(const kp_shuffle_args *args, int tensor)
{
    (void)tensor;
    return KP_SHAPE(args->n, args->width);
}

KP_OPERATION(shuffle, .summary = "Permute rows by a linear congruence",
             .header = "kernels/utility/utility.h", .params = shuffle_params,
             .tensors = shuffle_tensors, .cases = shuffle_cases, .shape = shuffle_shape);

enum { FILLED, ROWS };

static const kp_param rollover_params[] = {
    KP_SIZE(kp_rollover_args, n, 1 << 25, 0, UINT32_MAX, "rows"),
    KP_SIZE(kp_rollover_args, width, 4, 0, 1 << 20, "values in a row"),
    KP_DTYPE(kp_rollover_args, "f32 f16 bf16"),
    KP_INTEGER(kp_rollover_args, rescale, 0, 0, 1, "1: repeats are multiplied by filled / n"),
    KP_VALUES_PARAM(kp_rollover_args, "rows"),
    KP_REAL(kp_rollover_args, share, 0.6, 0, 2, "generated filled over n", .feeds = "filled"),
    KP_END,
};

static const kp_tensor rollover_tensors[] = {
    KP_INPUT(kp_rollover_args, filled, KP_U32, "[1]: the rows that hold data"),
    KP_OUTPUT(kp_rollover_args, rows, KP_STORAGE, "[n,width]; updated"),
    KP_END,
};

static const kp_case rollover_cases[] = {
    KP_CASE("small", KP_SMOKE, "n=1001 dtype=* rescale=*"),
    KP_CASE("stream", KP_STANDARD, "n=2^25 rescale=1"),
    KP_CASE("shares", KP_SWEEP, "n=2^24 width=7,8 dtype=f32,f16 share=0.001,0.2,0.6,0.9"),
    KP_CASE("sizes", KP_SWEEP, "n=2^10,2^14,2^18,2^20,2^22 rescale=1"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,2,3 width=0,1,4"),
    KP_CASE("shares", KP_EDGE, "n=1400 width=7,8 rescale=1 share=0,0.001,0.2,0.5,0.999,1,2"),
    KP_CASE("bits", KP_EDGE | KP_REGIME, "n=1400 rescale=* fill=bits"),
    KP_CASE("repeats", KP_EDGE, "n=3001 width=1,7 dtype=f16 share=0.0004,0.003,0.101,0.3"),
    KP_CASE("long", KP_EDGE, "n=60001 width=7 share=0.002,0.48"),
    KP_CASE("tiles", KP_EDGE, "n=tiles width=1 share=0.5"),
    KP_CASE("misaligned", KP_EDGE, "n=1400 width=8 dtype=f32,bf16", .misaligned = true),
    KP_END,
};

static kp_shape rollover_shape(const kp_rollover_args *args, int tensor)
{
    kp_shape shape = tensor == FILLED ? KP_SHAPE(1) : KP_SHAPE(args->n, args->width);
    shape.updated = tensor == ROWS;
    return shape;
}

static double generated_filled(const kp_rollover_args *args)
{
    return fmin(floor(args->share * (double)args->n), UINT32_MAX);
}

static double rollover_input(const kp_rollover_args *args, int tensor, int64_t index, uint64_t seed)
{
    return tensor == FILLED ? generated_filled(args) : kp_utility_value(args->fill, index, seed);
}

/* The empty rows are written, and those that they repeat are read once. */
static void rollover_work(const kp_rollover_args *args, kp_work *work)
{
    const double filled = args->filled ? *args->filled : generated_filled(args);
    const double empty = filled > 0 ? fmax((double)args->n - filled, 0) : 0;
    work->bytes = sizeof *args->filled + (empty + fmin(filled, empty)) * (double)args->width *
                                             (double)kp_dtype_size(args->dtype);
}

KP_OPERATION(rollover, .summary = "Fill the rest of a batch with repeats of its first rows",
             .header = "kernels/utility/utility.h", .params = rollover_params,
             .tensors = rollover_tensors, .cases = rollover_cases, .shape = rollover_shape,
             .generate = rollover_input, .work = rollover_work);
