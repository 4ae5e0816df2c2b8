/* A softmax in plain CUDA, with a race that a GPU forgives nearly always. See docs/ptx.md.
 *   kernproof check --plugin softmax.cu --op softmax --variant mine
 * finds it, and passes with --plugin-flags -DMENDED. */
#include "kernels/activation/activation.h"
#include "kernproof/device.h"

constexpr int WARPS = 4, THREADS = 32 * WARPS;

__global__ void softmax(const float *x, float *y, int width)
{
    __shared__ float partial[WARPS];
    x += size_t{blockIdx.x} * width;
    y += size_t{blockIdx.x} * width;

    float top = -INFINITY;
    for (int i = threadIdx.x; i < width; i += THREADS)
        top = fmaxf(top, x[i]);
    for (int by = 16; by > 0; by /= 2)
        top = fmaxf(top, __shfl_xor_sync(~0U, top, by));
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = top;
    __syncthreads();
    for (int i = 0; i < WARPS; i++)
        top = fmaxf(top, partial[i]);
#ifdef MENDED
    __syncthreads();
#endif

    float sum = 0;
    for (int i = threadIdx.x; i < width; i += THREADS)
        sum += expf(x[i] - top);
    for (int by = 16; by > 0; by /= 2)
        sum += __shfl_xor_sync(~0U, sum, by);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    sum = 0;
    for (int i = 0; i < WARPS; i++)
        sum += partial[i];

    for (int i = threadIdx.x; i < width; i += THREADS)
        y[i] = expf(x[i] - top) / sum;
}

static const char *refuses(const kp_softmax_args *args, const kp_context *)
{
    return args->dtype == KP_F32 ? nullptr : "it takes only f32";
}

static kp_status launch(const kp_softmax_args *args, const kp_context *context)
{
    if (args->n > 0)
        softmax<<<args->n, THREADS, 0, context->stream>>>(
            static_cast<const float *>(args->x), static_cast<float *>(args->y), args->width);
    return cudaGetLastError();
}

KP_VARIANT(softmax, .name = "mine", .refuses = refuses, .launch = launch);
