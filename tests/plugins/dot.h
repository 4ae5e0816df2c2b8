/* The operation that faults are planted in: y[i] is the dot product of row i of x with w. */
#ifndef TESTS_PLUGINS_DOT_H
#define TESTS_PLUGINS_DOT_H

#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

struct kp_dot_args {
    int64_t n;
    kp_dtype dtype;
    const float *x, *w;
    void *y;
};

namespace
{

constexpr int WIDTH = 8;
constexpr int BLOCK = 64;

const kp_param params[] = {KP_SIZE(kp_dot_args, n, 1000, 0, KP_MAX_COUNT, "rows"),
                           KP_DTYPE(kp_dot_args, "f32 f16 bf16"), KP_END};

enum { X, W, Y };
const kp_tensor tensors[] = {KP_INPUT(kp_dot_args, x, KP_F32, "[n,8]"),
                             KP_INPUT(kp_dot_args, w, KP_F32, "[8]"),
                             KP_OUTPUT(kp_dot_args, y, KP_STORAGE, "[n]"), KP_END};

const kp_case cases[] = {KP_CASE("small", KP_SMOKE, "n=1000"), KP_CASE("tiles", KP_EDGE, "n=tiles"),
                         KP_END};

kp_shape shape(const kp_dot_args *args, int tensor)
{
    if (tensor == W)
        return KP_SHAPE(WIDTH);
    return tensor == X ? KP_SHAPE(args->n, WIDTH) : KP_SHAPE(args->n);
}

kp_truth true_dot(const kp_dot_args *args, int /* tensor */, int64_t i)
{
    kp_sum sum = kp_sum_start();
    for (int k = 0; k < WIDTH; k++)
        kp_sum_add(&sum, kp_mul(kp_exact(args->x[i * WIDTH + k]), kp_exact(args->w[k])));
    return kp_sum_total(&sum);
}

} // namespace

KP_OPERATION(dot, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(dot, .k = 4, .element = true_dot);

#endif
