/* CUDA as people write it, for the row-sum example: <<<>>>, CUB, and a read-back in mid-launch. */
#include "examples/rowsum/rowsum.cu"

#include <cub/block/block_reduce.cuh>

__global__ void block_per_row(const float *matrix, float *sums, int64_t cols)
{
    using reduce = cub::BlockReduce<float, 128>;
    __shared__ reduce::TempStorage storage;
    float sum = 0;
    for (int64_t col = threadIdx.x; col < cols; col += 128)
        sum += matrix[blockIdx.x * cols + col];
    sum = reduce(storage).Sum(sum);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

static kp_status with_cub(const kp_rowsum_args *args, const kp_context *context)
{
    if (args->rows)
        block_per_row<<<args->rows, 128, 0, context->stream>>>(args->matrix, args->sums,
                                                               args->cols);
    return cudaGetLastError();
}

static kp_status reads_back(const kp_rowsum_args *args, const kp_context *context)
{
    float first = 0;
    if (args->rows && args->cols)
        cudaMemcpyAsync(&first, args->matrix, sizeof first, cudaMemcpyDeviceToHost,
                        context->stream);
    cudaStreamSynchronize(context->stream);
    return with_cub(args, context);
}

KP_VARIANT(rowsum, .name = "cub", .launch = with_cub);
KP_VARIANT(rowsum, .name = "reads_back", .synchronises = true, .launch = reads_back);
KP_VARIANT(rowsum, .name = "undeclared", .launch = reads_back);
