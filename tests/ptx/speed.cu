/* The kernels of ptx_speed. Each runs in 4,096 blocks of 256 threads, on three arrays of a float
 * for each thread. */
#include <cuda_fp16.h>
#include <mma.h>

#define KERNEL(name) extern "C" __global__ void name(const float *a, const float *b, float *c)
#define OWN (blockIdx.x * 256 + threadIdx.x)

KERNEL(copy)
{
    c[OWN] = a[OWN];
}

KERNEL(histogram)
{
    __shared__ float bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[OWN * 2654435761U >> 24], a[OWN]);
    __syncthreads();
    atomicAdd(&c[threadIdx.x], bins[threadIdx.x]);
}

KERNEL(warp_softmax)
{
    float top = a[OWN];
    for (int by = 16; by; by /= 2)
        top = fmaxf(top, __shfl_xor_sync(~0U, top, by));
    const float term = expf(a[OWN] - top);
    float sum = term;
    for (int by = 16; by; by /= 2)
        sum += __shfl_xor_sync(~0U, sum, by);
    c[OWN] = term / sum;
}

KERNEL(tiled_product)
{
    __shared__ float left[16][16], right[16][16];
    const unsigned row = threadIdx.x / 16, column = threadIdx.x % 16;
    float sum = 0;
    for (int step = 0; step < 4; step++) {
        left[row][column] = a[(blockIdx.x ^ step) * 256 + threadIdx.x];
        right[row][column] = b[step * 256 + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            sum += left[row][k] * right[k][column];
        __syncthreads();
    }
    c[OWN] = sum;
}

KERNEL(half_polynomial)
{
    const __half2 x = __floats2half2_rn(a[OWN], b[OWN]);
    __half2 value = x;
    for (int i = 0; i < 8; i++)
        value = __hfma2(value, x, x);
    c[OWN] = __low2float(value) + __high2float(value);
}

KERNEL(tensor_product)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> left;
    fragment<matrix_b, 16, 16, 16, __half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sums;
    if (threadIdx.x >= 32)
        return;
    fill_fragment(sums, 0);
    load_matrix_sync(left, reinterpret_cast<const __half *>(a + blockIdx.x * 256), 16);
    load_matrix_sync(right, reinterpret_cast<const __half *>(b + blockIdx.x * 256), 16);
    mma_sync(sums, left, right, sums);
    store_matrix_sync(c + blockIdx.x * 256, sums, 16, mem_row_major);
}
