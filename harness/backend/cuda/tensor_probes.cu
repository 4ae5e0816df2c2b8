/* Kernels that saturate the tensor cores. Their operands are zeros, which draw the least power, so
 * that no library's rate is above these. On sm_90 only wgmma reaches the peak: this file is built
 * for sm_90a there. */
#include "harness/backend/cuda/kernels.h"
#include "kernproof/device.h"

#include <cuda_runtime.h>

namespace
{

constexpr int BLOCK = 256;
constexpr int STEPS = 2048;
constexpr int CHAINS = 4; /* independent accumulators of a warp that uses mma */

#define WGMMA(shape_and_types, transpose)                                                         \
    asm volatile("wgmma.mma_async.sync.aligned." shape_and_types                                  \
                 " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, "  \
                 "%17, %18, %19,"                                                                 \
                 " %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, {%32, %32, %32, " \
                 "%32}, %33, 1, 1, 1" transpose ";"                                               \
                 : EIGHT(sums), EIGHT(sums + 8), EIGHT(sums + 16), EIGHT(sums + 24)               \
                 : "r"(zero), "l"(b))
#define EIGHT(d)                                                                        \
    "+f"((d)[0]), "+f"((d)[1]), "+f"((d)[2]), "+f"((d)[3]), "+f"((d)[4]), "+f"((d)[5]), \
        "+f"((d)[6]), "+f"((d)[7])

#define MMA(shape, types)                                                           \
    asm volatile("mma.sync.aligned." shape ".row.col." types                        \
                 " {%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};" \
                 : "+f"(sums[4 * c]), "+f"(sums[4 * c + 1]), "+f"(sums[4 * c + 2]), \
                   "+f"(sums[4 * c + 3])                                            \
                 : "r"(zero))

/* Or ptxas would drop every chain but one. */
template <typename T, int Count>
__device__ void keep(const T (&sums)[Count], T *result)
{
    T total = 0;
    for (const T sum : sums)
        total += sum;
    if (total != 0)
        *result = total;
}

template <kp_probe Probe>
__global__ void multiply(float *result, unsigned zero)
{
    float sums[32];
    for (int i = 0; i < 32; i++)
        sums[i] =
            __uint_as_float(zero << i); /* unknown to the compiler, so that no two chains merge */
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
    /* 64 columns of 32 bytes, in 8 x 16-byte core matrices: 128 bytes apart along k, 256 along n.
     */
    __shared__ __align__(128) unsigned columns[64 * 8];
    for (unsigned i = threadIdx.x; i < 64 * 8; i += BLOCK)
        columns[i] = zero;
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    const uint64_t b = (__cvta_generic_to_shared(columns) & 0x3FFFF) >> 4 | 8 << 16 | 16ULL << 32;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll 16
    for (int step = 0; step < STEPS; step++) {
        if constexpr (Probe == KP_PROBE_TF32)
            WGMMA("m64n64k8.f32.tf32.tf32", "");
        else if constexpr (Probe == KP_PROBE_F16)
            WGMMA("m64n64k16.f32.f16.f16", ", 0");
        else
            WGMMA("m64n64k16.f32.bf16.bf16", ", 0");
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;"
                 : EIGHT(sums), EIGHT(sums + 8), EIGHT(sums + 16), EIGHT(sums + 24)
                 :
                 : "memory");
#elif defined(__CUDA_ARCH__)
    /* As much work as the other path: a warp's share of m64n64 is 8 of m16n8. */
    unsigned pairs[2 * CHAINS];
    for (int i = 0; i < 2 * CHAINS; i++)
        pairs[i] = zero << i;
    for (int step = 0; step < STEPS * 8 / CHAINS; step++)
#pragma unroll
        for (int c = 0; c < CHAINS; c++) {
            /* Sums in f16 run twice as fast as those in fp32 on GeForce cards. */
            if constexpr (Probe == KP_PROBE_F16)
                for (int half = 0; half < 2; half++)
                    asm volatile("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, "
                                 "%2}, {%2}, {%0, %1};"
                                 : "+r"(pairs[2 * c]), "+r"(pairs[2 * c + 1])
                                 : "r"(zero));
#if __CUDA_ARCH__ >= 800
            else if constexpr (Probe == KP_PROBE_TF32)
                MMA("m16n8k8", "f32.tf32.tf32.f32");
            else
                MMA("m16n8k16", "f32.bf16.bf16.f32");
#endif
        }
    for (int i = 0; i < 2 * CHAINS; i++)
        sums[i] += __uint_as_float(pairs[i]);
#endif
    keep(sums, result);
}

__global__ void multiply_fp64(double *result, double zero)
{
    double sums[4 * CHAINS];
    for (int i = 0; i < 4 * CHAINS; i++)
        sums[i] = zero * i;
    for (int step = 0; step < STEPS; step++)
#pragma unroll
        for (int c = 0; c < CHAINS; c++) {
#if __CUDA_ARCH__ >= 900
            asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, "
                         "%4}, {%4}, {%0, %1, %2, %3};"
                         : "+d"(sums[4 * c]), "+d"(sums[4 * c + 1]), "+d"(sums[4 * c + 2]),
                           "+d"(sums[4 * c + 3])
                         : "d"(zero));
#elif __CUDA_ARCH__ >= 800
            for (int half = 0; half < 4; half += 2)
                asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, "
                             "{%2}, {%0, %1};"
                             : "+d"(sums[4 * c + half]), "+d"(sums[4 * c + half + 1])
                             : "d"(zero));
#endif
        }
    keep(sums, result);
}

} // namespace

kp_status kp_launch_tensor_probe(const kp_context *context, kp_probe probe, void *data,
                                 double *amount)
{
    const int sm = context->device->sm;
    /* GeForce cards have no fast fp64; sm_100's peak takes instructions that this lacks. */
    const bool measurable = probe == KP_PROBE_FP64_MATRIX
                                ? sm == 80 || sm == 90
                                : (sm >= 80 || probe == KP_PROBE_F16) && sm / 20 != 5;
    const int64_t blocks = measurable ? 8 * context->device->multiprocessors : 0;
    const double steps = static_cast<double>(blocks) * (BLOCK / 32) * STEPS;
    if (probe == KP_PROBE_FP64_MATRIX) {
        *amount = steps * CHAINS * 16 * 8 * 4;
        return kp_launch(multiply_fp64, blocks, BLOCK, 0, context, static_cast<double *>(data),
                         0.0);
    }
    *amount = steps * 16 * 64 * (probe == KP_PROBE_TF32 ? 8 : 16);
    const auto kernel = probe == KP_PROBE_TF32  ? multiply<KP_PROBE_TF32>
                        : probe == KP_PROBE_F16 ? multiply<KP_PROBE_F16>
                                                : multiply<KP_PROBE_BF16>;
    return kp_launch(kernel, blocks, BLOCK, 0, context, static_cast<float *>(data), 0U);
}
