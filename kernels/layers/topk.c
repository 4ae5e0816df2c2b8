/* The description of topk. */
#include "kernels/layers/fill.h"

static const kp_param params[] = {
    KP_SIZE(kp_topk_args, n, 256, 0, KP_MAX_COUNT, "rows"),
    KP_SIZE(kp_topk_args, width, 128256, 1, INT32_MAX, "values in a row"),
    KP_SIZE(kp_topk_args, k, 1, 1, 4096, "values to keep of a row"),
    KP_DTYPE(kp_topk_args, "f32 f16 bf16"),
    KP_INTEGER(kp_topk_args, sorted, 1, 0, 1, "1: the greatest first; 0: in any order"),
    KP_LAYERS_FILL(kp_topk_args, "x"),
    KP_END,
};

static const kp_tensor tensors[] = {
    KP_INPUT(kp_topk_args, x, KP_STORAGE, "[n,width]"),
    KP_OUTPUT(kp_topk_args, values, KP_STORAGE, "[n,k]", .exact = true),
    KP_OUTPUT(kp_topk_args, indices, KP_I32, "[n,k]: any of tied values, but none twice"),
    KP_END,
};

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "n=8 width=256 k=1,8 dtype=*"),
    KP_CASE("vocabulary", KP_STANDARD, "n=256 width=128256 k=50 dtype=bf16"),
    KP_CASE("vocabulary", KP_SWEEP, "n=256 width=128256 k=1 dtype=f32"),
    KP_CASE("experts", KP_SWEEP, "n=16384 width=256 k=8 dtype=f32"),
    KP_CASE("ties", KP_EDGE | KP_REGIME, "n=5 width=40,300 k=1,8 fill=ties,zeros sorted=*"),
    KP_CASE("widths", KP_EDGE, "n=3 width=9,33,1025 k=1,5 dtype=f32,bf16"),
    /* These keep negative values too. */
    KP_CASE("whole", KP_EDGE, "n=16 width=1 k=1"),
    KP_CASE("whole", KP_EDGE, "n=3 width=8 k=8 dtype=*"),
    KP_CASE("tiles", KP_EDGE, "n=2 width=tiles k=1"),
    KP_CASE("misaligned", KP_EDGE, "n=3 width=64 k=4 dtype=f32,bf16", .misaligned = true),
    KP_END,
};

static const char *prepare(kp_topk_args *args)
{
    return args->k > args->width ? "k is greater than width" : NULL;
}

static kp_shape shape(const kp_topk_args *args, int tensor)
{
    return KP_SHAPE(args->n, tensor == 0 ? args->width : args->k);
}

static double generate(const kp_topk_args *args, int tensor, int64_t index, uint64_t seed)
{
    (void)tensor;
    return kp_layers_value(args->fill, index, seed);
}

KP_OPERATION(topk, .summary = "The k greatest values of each row, and their indices",
             .header = "kernels/layers/layers.h", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape, .generate = generate, .prepare = prepare);
