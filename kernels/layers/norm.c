/* The descriptions of layernorm and rmsnorm. */
#include "kernels/layers/fill.h"

enum { X, WEIGHT, Y, BIAS };

#define PARAMS                                                                 \
    KP_SIZE(kp_norm_args, n, 16384, 0, KP_MAX_COUNT, "rows"),                  \
        KP_SIZE(kp_norm_args, width, 4096, 1, 1 << 24, "values in a row"),     \
        KP_DTYPE(kp_norm_args, "f32 f16 bf16"),                                \
        KP_TENSOR_DTYPE(kp_norm_args, weight_dtype, "dtype f32 f16 bf16",      \
                        "storage type of weight"),                             \
        KP_REAL(kp_norm_args, epsilon, 1e-5, 0, 1e30, "added under the root"), \
        KP_LAYERS_FILL(kp_norm_args, "x"),                                     \
        KP_REAL(kp_norm_args, offset, 0, -1e4, 1e4, "added to generated values", .feeds = "x")

#define TENSORS                                                                              \
    KP_INPUT(kp_norm_args, x, KP_STORAGE, "[n,width]"),                                      \
        KP_INPUT(kp_norm_args, weight, KP_STORAGE, "[width]", .dtype_from = "weight_dtype"), \
        KP_OUTPUT(kp_norm_args, y, KP_STORAGE, "[n,width]")

/* No case has a bias, so that a kernel without one need refuse nothing. */
static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "n=32 width=256 dtype=*"),
    KP_CASE("model", KP_STANDARD, "n=16384 width=4096 dtype=f32,bf16"),
    KP_CASE("model", KP_SWEEP, "n=8192 width=768,8192 dtype=f32,bf16"),
    KP_CASE("decode", KP_SWEEP, "n=16 width=4096 dtype=bf16"),
    KP_CASE("widths", KP_EDGE, "n=3 width=1,13,33,768,1025,4096 dtype=f32,bf16"),
    KP_CASE("epsilon", KP_EDGE, "n=4 width=128 epsilon=0.5 dtype=*"),
    KP_CASE("shifted", KP_EDGE, "n=4 width=128 offset=1 dtype=*"),
    KP_CASE("shifted", KP_REGIME, "n=64 width=1024 offset=100"),
    KP_CASE("fills", KP_EDGE | KP_REGIME, "n=4 width=512 fill=outliers,zeros dtype=*"),
    KP_CASE("tiles", KP_EDGE, "n=2 width=tiles"),
    KP_CASE("misaligned", KP_EDGE, "n=3 width=64 dtype=f32,bf16", .misaligned = true),
    KP_END,
};

static const kp_param rmsnorm_params[] = {PARAMS, KP_END};
static const kp_tensor rmsnorm_tensors[] = {TENSORS, KP_END};

static const kp_param layernorm_params[] = {
    PARAMS, KP_INTEGER(kp_norm_args, biased, 0, 0, 1, "1: bias is added"), KP_END};
static const kp_tensor layernorm_tensors[] = {
    TENSORS,
    KP_INPUT(kp_norm_args, bias, KP_STORAGE, "[width], if biased", .dtype_from = "weight_dtype"),
    KP_END};

static kp_shape shape(const kp_norm_args *args, int tensor)
{
    if (tensor == X || tensor == Y)
        return KP_SHAPE(args->n, args->width);
    return tensor == WEIGHT || args->biased ? KP_SHAPE(args->width) : KP_ABSENT;
}

static double generate(const kp_norm_args *args, int tensor, int64_t index, uint64_t seed)
{
    if (tensor == X)
        return (double)args->offset + kp_layers_value(args->fill, index, seed);
    const double size = kp_uniform(seed, index, 0.5, 1.5);
    return kp_random_below(~seed, index, 4) ? size : -size;
}

KP_OPERATION(layernorm, .summary = "Give each row a mean of 0 and a variance of 1, then weight it",
             .header = "kernels/layers/layers.h", .params = layernorm_params,
             .tensors = layernorm_tensors, .cases = cases, .shape = shape, .generate = generate);

KP_OPERATION(rmsnorm, .summary = "Divide each row by its root mean square, then weight it",
             .header = "kernels/layers/layers.h", .params = rmsnorm_params,
             .tensors = rmsnorm_tensors, .cases = cases, .shape = shape, .generate = generate);
