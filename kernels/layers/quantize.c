/* The description of quantize. */
#include "kernels/layers/fill.h"

enum { X, VALUES, SCALE };

static const kp_param params[] = {
    KP_SIZE(kp_quantize_args, n, 16384, 0, KP_MAX_COUNT, "rows"),
    KP_SIZE(kp_quantize_args, width, 4096, 1, 1 << 24, "values in a row"),
    KP_DTYPE(kp_quantize_args, "f32 f16 bf16"),
    KP_TENSOR_DTYPE(kp_quantize_args, out_dtype, "e4m3 e5m2 i8", "storage type of values"),
    KP_LAYERS_FILL(kp_quantize_args, "x"),
    KP_END,
};

static const kp_tensor tensors[] = {
    KP_INPUT(kp_quantize_args, x, KP_STORAGE, "[n,width]"),
    KP_OUTPUT(kp_quantize_args, values, KP_STORAGE, "[n,width]: x / scale",
              .dtype_from = "out_dtype"),
    KP_OUTPUT(kp_quantize_args, scale, KP_F32, "[n]: the greatest |x| over 448, 57344 or 127"),
    KP_END,
};

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "n=16 width=256 dtype=* out_dtype=*"),
    KP_CASE("model", KP_STANDARD, "n=16384 width=4096 dtype=bf16 out_dtype=e4m3,i8"),
    KP_CASE("blocks", KP_SWEEP, "n=2^19 width=128 dtype=bf16"),
    KP_CASE("widths", KP_EDGE, "n=5 width=1,13,1025,4096 dtype=f32,bf16 out_dtype=e4m3,i8"),
    KP_CASE("fills", KP_EDGE | KP_REGIME,
            "n=4 width=512 fill=outliers,ties,zeros dtype=f32,bf16 out_dtype=*"),
    KP_CASE("tiles", KP_EDGE, "n=2 width=tiles"),
    KP_CASE("misaligned", KP_EDGE, "n=3 width=64 dtype=f32,bf16", .misaligned = true),
    KP_END,
};

static kp_shape shape(const kp_quantize_args *args, int tensor)
{
    return tensor == SCALE ? KP_SHAPE(args->n) : KP_SHAPE(args->n, args->width);
}

static double generate(const kp_quantize_args *args, int tensor, int64_t index, uint64_t seed)
{
    (void)tensor;
    return kp_layers_value(args->fill, index, seed);
}

KP_OPERATION(quantize, .summary = "Scale each row into fp8 or i8, symmetrically",
             .header = "kernels/layers/layers.h", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape, .generate = generate);
