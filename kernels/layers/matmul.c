/* The description of matmul. */
#include "kernels/layers/fill.h"

enum { A, B, C };

static const kp_param params[] = {
    KP_SIZE(kp_matmul_args, m, 4096, 0, INT32_MAX, "rows of a and c"),
    KP_SIZE(kp_matmul_args, n, 4096, 0, INT32_MAX, "columns of b and c"),
    KP_SIZE(kp_matmul_args, k, 4096, 0, INT32_MAX, "terms in each sum"),
    KP_DTYPE(kp_matmul_args, "f32 f16 bf16 e4m3 e5m2"),
    KP_TENSOR_DTYPE(kp_matmul_args, b_dtype, "dtype f32 f16 bf16 e4m3 e5m2", "storage type of b"),
    KP_TENSOR_DTYPE(kp_matmul_args, out_dtype, "dtype f32 f16 bf16", "storage type of c"),
    KP_REAL(kp_matmul_args, alpha, 1, -1e30, 1e30, "factor of the product"),
    KP_REAL(kp_matmul_args, beta, 0, -1e30, 1e30, "factor of what c held"),
    KP_LAYERS_FILL(kp_matmul_args, "a b"),
    KP_END,
};

static const kp_tensor tensors[] = {
    KP_INPUT(kp_matmul_args, a, KP_STORAGE, "[m,k]"),
    KP_INPUT(kp_matmul_args, b, KP_STORAGE, "[k,n]", .dtype_from = "b_dtype"),
    KP_OUTPUT(kp_matmul_args, c, KP_STORAGE, "[m,n]; read too, unless beta is 0",
              .dtype_from = "out_dtype"),
    KP_END,
};

/* The small sizes are multiples of the usual tiles, so that a kernel which takes no others runs. */
static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "m=128 n=128 k=64 dtype=f32,f16,bf16"),
    KP_CASE("small", KP_SMOKE, "m=32 n=48 k=64 dtype=e4m3,e5m2 out_dtype=bf16"),
    KP_CASE("square", KP_STANDARD, "m=4096 n=4096 k=4096 dtype=f32,f16,bf16"),
    KP_CASE("square", KP_SWEEP, "m=4096 n=4096 k=4096 dtype=e4m3 out_dtype=bf16"),
    KP_CASE("prefill", KP_SWEEP, "m=2048 n=14336 k=4096 dtype=bf16"),
    KP_CASE("decode", KP_SWEEP, "m=16 n=4096 k=14336 dtype=bf16"),
    KP_CASE("ragged", KP_EDGE, "m=33 n=17 k=45 dtype=f32,f16,bf16"),
    KP_CASE("oblong", KP_EDGE, "m=16 n=48 k=80 dtype=f32,f16,bf16 alpha=-0.75 beta=0,0.5"),
    KP_CASE("vectors", KP_EDGE, "m=1,5 n=1,3 k=1,7"),
    KP_CASE("deep", KP_EDGE, "m=16 n=16 k=4096 dtype=f32,f16,bf16"),
    KP_CASE("fills", KP_EDGE | KP_REGIME,
            "m=16 n=16 k=256 dtype=f32,f16,bf16 fill=positive,outliers"),
    KP_CASE("tiles", KP_EDGE, "m=tiles n=19 k=9"),
    KP_CASE("tiles", KP_EDGE, "m=3 n=tiles k=9"),
    KP_CASE("tiles", KP_EDGE, "m=3 n=5 k=tiles"),
    KP_CASE("misaligned", KP_EDGE, "m=16 n=16 k=16 dtype=f32,bf16", .misaligned = true),
    KP_END,
};

static kp_shape shape(const kp_matmul_args *args, int tensor)
{
    if (tensor != C)
        return tensor == A ? KP_SHAPE(args->m, args->k) : KP_SHAPE(args->k, args->n);
    kp_shape product = KP_SHAPE(args->m, args->n);
    product.updated = args->beta != 0;
    return product;
}

static double generate(const kp_matmul_args *args, int tensor, int64_t index, uint64_t seed)
{
    return kp_layers_value(tensor == C ? KP_LAYERS_NORMAL : args->fill, index, seed);
}

static void work(const kp_matmul_args *args, kp_work *least)
{
    least->fp32 = least->matrix = (double)args->m * (double)args->n * (double)args->k;
}

KP_OPERATION(matmul, .summary = "Multiply two matrices: c = alpha a b + beta c",
             .header = "kernels/layers/layers.h", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape, .generate = generate, .work = work);
