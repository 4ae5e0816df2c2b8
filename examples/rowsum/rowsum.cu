/* A whole operation in one plugin: sums[r] is the sum of row r of a matrix.
 *
 *     kernproof run --plugin rowsum.cu --op rowsum
 */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

/* Variants and the reference get this struct, filled in. */
struct kp_rowsum_args {
    int64_t rows, cols;
    const float *matrix;
    float *sums;
};

namespace
{

/* What it is. */

const kp_param params[] = {
    KP_SIZE(kp_rowsum_args, rows, 65536, 0, 1 << 30, "rows"),
    KP_SIZE(kp_rowsum_args, cols, 1000, 0, 1 << 30, "values in a row"),
    KP_END,
};

enum { MATRIX, SUMS };
const kp_tensor tensors[] = {
    KP_INPUT(kp_rowsum_args, matrix, KP_F32, "[rows,cols]"),
    KP_OUTPUT(kp_rowsum_args, sums, KP_F32, "[rows]"),
    KP_END,
};

const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "rows=100 cols=333"),
    KP_CASE("large", KP_STANDARD, "rows=65536 cols=1000"),
    KP_CASE("edges", KP_EDGE, "rows=0,1,257 cols=0,1,31,32,33"),
    KP_END,
};

kp_shape shape(const kp_rowsum_args *args, int tensor)
{
    return tensor == MATRIX ? KP_SHAPE(args->rows, args->cols) : KP_SHAPE(args->rows);
}

/* What is right. The sum carries along how far honest fp32 may be from it. */

kp_truth true_sum(const kp_rowsum_args *args, int /* tensor */, int64_t row)
{
    kp_sum sum = kp_sum_start();
    for (int64_t col = 0; col < args->cols; col++)
        kp_sum_add(&sum, kp_exact(args->matrix[row * args->cols + col]));
    return kp_sum_total(&sum);
}

/* How it is computed. */

constexpr int BLOCK = 256;

__global__ void thread_per_row(kp_rowsum_args args)
{
    const int64_t row = kp_thread_index();
    if (row >= args.rows)
        return;
    float sum = 0;
    for (int64_t col = 0; col < args.cols; col++)
        sum += args.matrix[row * args.cols + col];
    args.sums[row] = sum;
}

/* Neighbouring lanes read neighbouring floats, then merge their sums with shuffles. */
__global__ void warp_per_row(kp_rowsum_args args)
{
    const int64_t row = kp_thread_index() / 32;
    if (row >= args.rows)
        return;
    float sum = 0;
    for (int64_t col = threadIdx.x % 32; col < args.cols; col += 32)
        sum += args.matrix[row * args.cols + col];
    sum = kp_warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        args.sums[row] = sum;
}

kp_status launch_threads(const kp_rowsum_args *args, const kp_context *context)
{
    return kp_launch(thread_per_row, kp_ceil_div(args->rows, BLOCK), BLOCK, 0, context, *args);
}

kp_status launch_warps(const kp_rowsum_args *args, const kp_context *context)
{
    return kp_launch(warp_per_row, kp_ceil_div(args->rows, BLOCK / 32), BLOCK, 0, context, *args);
}

} // namespace

KP_OPERATION(rowsum, .summary = "Sum each row of a matrix", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape);
/* K = 4: a tree adds a few roundings of every term to the drift of a serial sum. */
KP_REFERENCE(rowsum, .k = 4, .element = true_sum);
KP_VARIANT(rowsum, .name = "naive", .deterministic = true, .launch = launch_threads,
           .baseline = true);
KP_VARIANT(rowsum, .name = "warp_shuffle", .deterministic = true, .launch = launch_warps);
