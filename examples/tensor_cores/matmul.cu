/* cuBLAS in fp32, TF32 and f16, and a wmma kernel, as variants of the built-in matmul. Each
 * declares what it computes in, and is held to the bound that follows:
 *
 *     kernproof run --plugin examples/tensor_cores/matmul.cu --plugin-flags -lcublas --op matmul
 *
 * With -DSTRICTER among the flags, each of the narrow ones claims the next finer precision, and
 * fails.
 */
#include "kernels/layers/layers.h"
#include "kernproof/device.h"

#include <cublas_v2.h>
#include <mma.h>

#ifdef STRICTER
#define CLAIM(truth, stricter) stricter
#else
#define CLAIM(truth, stricter) truth
#endif

namespace
{

/* cuBLAS. */

constexpr size_t WORKSPACE_BYTES = 32 << 20; /* or it would allocate as it launches */

size_t workspace(const kp_matmul_args *, const kp_context *)
{
    return WORKSPACE_BYTES;
}

cudaDataType data_type(kp_dtype dtype)
{
    return dtype == KP_F16 ? CUDA_R_16F : dtype == KP_BF16 ? CUDA_R_16BF : CUDA_R_32F;
}

template <kp_dtype... Types>
const char *takes(const kp_matmul_args *args, const kp_context *)
{
    const bool known = ((args->dtype == Types) || ...) && args->b_dtype == args->dtype &&
                       args->out_dtype == args->dtype;
    return known ? nullptr : "it is for other types";
}

template <cublasComputeType_t Compute, typename Scalar = float>
kp_status gemm(const kp_matmul_args *args, const kp_context *context)
{
    static cublasHandle_t handle;
    if (!handle && cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS)
        return cudaErrorInitializationError;
    cublasSetStream(handle, context->stream);
    cublasSetWorkspace(handle, context->workspace, WORKSPACE_BYTES);
    /* By default a split sum of 16-bit products is merged in 16 bits. */
    cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);

    /* cuBLAS is column-major, so it computes c's transpose from those of b and a. */
    const Scalar alpha = args->alpha;
    const Scalar beta = args->beta;
    const cudaDataType type = data_type(args->dtype);
    const int m = static_cast<int>(args->m);
    const int n = static_cast<int>(args->n);
    const int k = static_cast<int>(args->k);
    const cublasStatus_t status =
        cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &alpha, args->b, type, n, args->a,
                     type, k, &beta, args->c, type, n, Compute, CUBLAS_GEMM_DEFAULT);
    if (status == CUBLAS_STATUS_SUCCESS)
        return KP_OK;
    return status == CUBLAS_STATUS_NOT_SUPPORTED ? cudaErrorNotSupported : cudaErrorUnknown;
}

/* wmma, with sums in f16: a warp computes a 16 x 16 tile. */

constexpr int TILE = 16;

__global__ void multiply_tiles(const half *a, const half *b, half *c, unsigned n, unsigned k)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, TILE, TILE, TILE, half, row_major> left;
    fragment<matrix_b, TILE, TILE, TILE, half, row_major> right;
    fragment<accumulator, TILE, TILE, TILE, half> sums;
    const size_t row = size_t{blockIdx.x} / (n / TILE) * TILE;
    const size_t column = size_t{blockIdx.x} % (n / TILE) * TILE;
    fill_fragment(sums, __float2half(0));
    for (size_t i = 0; i < k; i += TILE) {
        load_matrix_sync(left, a + row * k + i, k);
        load_matrix_sync(right, b + i * n + column, n);
        mma_sync(sums, left, right, sums);
    }
    store_matrix_sync(c + row * n + column, sums, n, mem_row_major);
}

const char *takes_tiles(const kp_matmul_args *args, const kp_context *context)
{
    if (args->m % TILE || args->n % TILE || args->k % TILE || args->alpha != 1 || args->beta != 0)
        return "it takes whole tiles, without alpha and beta";
    return takes<KP_F16>(args, context);
}

kp_status launch_tiles(const kp_matmul_args *args, const kp_context *context)
{
    return kp_launch(multiply_tiles, args->m / TILE * (args->n / TILE), 32, 0, context,
                     static_cast<const half *>(args->a), static_cast<const half *>(args->b),
                     static_cast<half *>(args->c), static_cast<unsigned>(args->n),
                     static_cast<unsigned>(args->k));
}

} // namespace

/* Products of 16-bit inputs are exact in fp32, so tensor cores need no declaration here. */
KP_VARIANT(matmul, .name = "cublas", .refuses = takes<KP_F32, KP_F16, KP_BF16>,
           .workspace = workspace, .launch = gemm<CUBLAS_COMPUTE_32F>, .baseline = true);
KP_VARIANT(matmul, .name = "cublas_tf32", .min_sm = 80, .refuses = takes<KP_F32>,
           .workspace = workspace, .launch = gemm<CUBLAS_COMPUTE_32F_FAST_TF32>,
           .computes_in = CLAIM(KP_TF32, KP_F32));
KP_VARIANT(matmul, .name = "cublas_f16", .refuses = takes<KP_F16>, .workspace = workspace,
           .launch = gemm<CUBLAS_COMPUTE_16F, half>, .computes_in = KP_F16,
           .accumulates_in = CLAIM(KP_F16, KP_F32));
KP_VARIANT(matmul, .name = "wmma", .refuses = takes_tiles, .launch = launch_tiles,
           .computes_in = KP_F16, .accumulates_in = CLAIM(KP_F16, KP_F32));
