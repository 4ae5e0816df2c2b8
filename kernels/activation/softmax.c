/* The description of softmax. */
#include "kernels/activation/fill.h"

static const kp_param params[] = {
    KP_SIZE(kp_softmax_args, n, 1 << 22, 0, KP_MAX_COUNT, "rows"),
    KP_SIZE(kp_softmax_args, width, 16, 0, 1 << 20, "values in a row"),
    KP_DTYPE(kp_softmax_args, "f32 f16 bf16"),
    KP_FILL_PARAM(kp_softmax_args, "x"),
    KP_REAL(kp_softmax_args, masked, 0, 0, 1, "the share of x that is minus infinity",
            .feeds = "x"),
    KP_END,
};

static const kp_tensor tensors[] = {
    KP_INPUT(kp_softmax_args, x, KP_STORAGE, "[n,width]"),
    KP_OUTPUT(kp_softmax_args, y, KP_STORAGE, "[n,width]"),
    KP_END,
};

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "n=131 width=16 dtype=*"),
    KP_CASE("odd", KP_SMOKE, "n=3 width=10,4099 dtype=*"),
    KP_CASE("narrow", KP_STANDARD, "n=2^22 width=16 dtype=f32,f16"),
    KP_CASE("narrow", KP_SWEEP, "n=2^22 width=3,10,15,17,33 dtype=*"),
    KP_CASE("sizes", KP_SWEEP, "n=2^8,2^12,2^16,2^19 width=16 dtype=f16"),
    KP_CASE("wide", KP_STANDARD, "n=2^16 width=1024 dtype=f16"),
    KP_CASE("wide", KP_SWEEP, "n=2^16 width=128,1024,4096 dtype=*"),
    /* The winner changes with a row's alignment, so odd widths stand beside each aligned one. */
    KP_CASE("ragged", KP_SWEEP, "n=2^16 width=127,129,511,1023,1025 dtype=*"),
    KP_CASE("vocabulary", KP_SWEEP, "n=4096 width=32768 dtype=bf16"),
    KP_CASE("vocabulary", KP_SWEEP, "n=8192 width=50257 dtype=f32"),
    KP_CASE("vocabulary", KP_SWEEP, "n=2048 width=128256,151936 dtype=bf16"),
    KP_CASE("few_rows", KP_SWEEP, "n=64,256 width=131072 dtype=*"),
    KP_FILL_CASES("n=67 width=2,24"),
    KP_CASE("masked", KP_EDGE | KP_REGIME, "n=9 width=2,64,1028 masked=0.6"),
    KP_CASE("long", KP_EDGE, "n=2 width=4099 fill=* masked=0,0.999"),
    KP_CASE("long", KP_EDGE, "n=3 width=4097,8192,20001 dtype=f32,f16"),
    KP_CASE("longest", KP_EDGE, "n=2 width=200003 dtype=f32,bf16"),
    KP_CASE("all_masked", KP_EDGE, "n=2 width=10,4099 masked=1"),
    KP_CASE("tiny", KP_EDGE, "n=0,1 width=0,1,4,4097"),
    KP_CASE("widths", KP_EDGE,
            "n=9 width=3,8,31,33,128,129,136,256,257,512,520,1024,1032,2048,2056 dtype=f32,f16"),
    KP_CASE("ragged", KP_EDGE, "n=9 width=5,7,9,13,15,17,18,35,513,543,545 dtype=f32,f16"),
    KP_CASE("ragged", KP_EDGE, "n=901 width=3,10,33 dtype=f32,f16"),
    KP_CASE("tiles", KP_EDGE, "n=tiles width=3,4"),
    KP_CASE("misaligned", KP_EDGE, "n=5 width=1,10,16,264,4104 dtype=f32,bf16", .misaligned = true),
    KP_END,
};

static kp_shape shape(const kp_softmax_args *args, int tensor)
{
    (void)tensor;
    return KP_SHAPE(args->n, args->width);
}

static double generate(const kp_softmax_args *args, int tensor, int64_t index, uint64_t seed)
{
    (void)tensor;
    if (args->masked > 0 && kp_uniform(~seed, index, 0, 1) < (double)args->masked)
        return -HUGE_VAL;
    return kp_filled_value(args->fill, index, seed);
}

static void work(const kp_softmax_args *args, kp_work *least)
{
    least->exps = (double)args->n * (double)args->width;
}

KP_OPERATION(softmax, .summary = "Turn each row into its exponentials over their sum",
             .header = "kernels/activation/activation.h", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape, .generate = generate, .work = work);
