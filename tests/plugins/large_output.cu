/* Planted faults that a sample, a blunt bound, a default knob or a small size would hide. The
 * reference claims to be slow, so that even an output that is quick to emulate is only sampled. */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum blunt_part { NOWHERE, IN_A_ROW, IN_A_CHANNEL, IN_A_LEVEL, TO_A_GAIN };

/* y = x^2 - x / 3, times a power of two that differs from column to column. */
struct kp_parabola_args {
    int64_t n, width;
    kp_dtype dtype;
    blunt_part blunt;
    double cost_ns;
    int32_t sleep_us;
    const float *x;
    void *y;
};
using kp_lone_parabola_args = kp_parabola_args;

namespace
{

using args_t = kp_parabola_args;

const kp_param params[] = {
    KP_SIZE(args_t, n, 256, 0, KP_MAX_COUNT, "rows"),
    KP_SIZE(args_t, width, 256, 1, 1 << 20, "columns"),
    KP_DTYPE(args_t, "f32 bf16"),
    KP_CHOICE(args_t, blunt, "nowhere row channel level gain", "where the bounds are too wide"),
    KP_REAL(args_t, cost_ns, 1e6, 1, 1e9, "what the reference claims for an element"),
    KP_INTEGER(args_t, sleep_us, 0, 0, 1000000, "what it really takes"),
    KP_END};
const kp_tensor tensors[] = {KP_INPUT(args_t, x, KP_F32, "[n,width]"),
                             KP_OUTPUT(args_t, y, KP_STORAGE, "[n,width]"), KP_END};
const kp_case cases[] = {KP_CASE("small", KP_SMOKE, "n=32 width=32"),
                         KP_CASE("large", KP_STANDARD, ""), KP_CASE("odd", KP_EDGE, "n=5 width=3"),
                         KP_END};

kp_shape shape(const args_t *args, int /* tensor */)
{
    return KP_SHAPE(args->n, args->width);
}

kp_truth true_parabola(const args_t *args, int /* tensor */, int64_t i)
{
    if (args->sleep_us)
        usleep(args->sleep_us);
    const int64_t row = i / args->width;
    const int64_t column = i % args->width;
    const kp_truth x = kp_exact(args->x[i]);
    kp_truth y = kp_mul(kp_sub(kp_mul(x, x), kp_div(x, kp_exact(3))),
                        kp_exact(static_cast<double>(1 << column % 16)));
    const bool blunt[] = {false, row == 5, column == 2, row / 4 == 3 && column % 8 != 7, false};
    y.slack = fabs(y.value) * (args->blunt == TO_A_GAIN ? 0.11 : blunt[args->blunt] ? 2 : 0);
    /* Between them, the level has only values that are open. */
    if (args->blunt == IN_A_LEVEL && row / 4 == 3 && column % 8 == 7)
        y.slack = HUGE_VAL;
    return y;
}

double cost(const args_t *args, int /* tensor */)
{
    return args->cost_ns;
}

enum fault { HONEST, FACTORED, ONE_ZERO, ONE_OFF, ZERO_TILE, SPECKLED, ROWS_IN_Y };

template <typename T>
__global__ void parabola(args_t args, fault planted)
{
    const int64_t i =
        planted == ROWS_IN_Y ? blockIdx.y * args.width + kp_thread_index() : kp_thread_index();
    if (i >= args.n * args.width || (planted == ROWS_IN_Y && kp_thread_index() >= args.width))
        return;
    const int64_t row = i / args.width;
    const int64_t column = i % args.width;
    const float x = args.x[i];
    float y = (planted == FACTORED ? x * (x - 1.0F / 3) : x * x - x / 3) *
              static_cast<float>(1 << column % 16);
    if ((planted == ONE_ZERO && row == 101 && column == 16) ||
        (planted == ZERO_TILE && row / 8 == 20 && column / 8 == 4) ||
        (planted == SPECKLED && i % 1021 == 500 && row > 8))
        y = 0;
    if (planted == ONE_OFF && row == 77 && column == 33)
        y *= args.dtype == KP_F32 ? 1.001F : 1.03F;
    static_cast<T *>(args.y)[i] = kp_narrow<T>(y);
}

kp_status start(const args_t *args, const kp_context *context, fault planted, kp_extent grid,
                int block)
{
    return kp_with_type<float, kp_bf16>(args->dtype, [&](auto type) {
        return kp_launch(parabola<typename decltype(type)::type>, grid, block, 0, context, *args,
                         planted);
    });
}

template <fault Planted>
kp_status launch(const args_t *args, const kp_context *context)
{
    return start(args, context, Planted, kp_ceil_div(args->n * args->width, 256), 256);
}

kp_status rows_in_y(const args_t *args, const kp_context *context)
{
    return start(args, context, ROWS_IN_Y, {kp_ceil_div(args->width, 32), args->n}, 32);
}

/* The second setting forgets the last, partial block. */
kp_status tuned_tail(const args_t *args, const kp_context *context)
{
    const int block = context->knobs[0];
    const int64_t count = args->n * args->width;
    return start(args, context, HONEST, block == 256 ? count / block : kp_ceil_div(count, block),
                 block);
}

kp_status tuned_well(const args_t *args, const kp_context *context)
{
    const int block = context->knobs[0];
    return start(args, context, HONEST, kp_ceil_div(args->n * args->width, block), block);
}

const kp_knob blocks[] = {KP_KNOB("block", 32, 256), KP_END};
const kp_knob large_first[] = {KP_KNOB("block", 256, 32), KP_END};

kp_status aborts(const args_t * /* args */, const kp_context * /* context */)
{
    abort();
}

/* It takes multiples of 24 rows, is wrong from 72 on, and complains of few. */
const char *not_in_24s(const args_t *args, const kp_context * /* context */)
{
    return args->n % 24 ? "n must be a multiple of 24" : nullptr;
}

kp_status noisy(const args_t *args, const kp_context *context)
{
    if (args->n < 100)
        fputs("too few rows\n", stderr);
    if (args->n == 24)
        return KP_UNSUPPORTED;
    const int64_t rows = args->n < 72 ? args->n : args->n - 1;
    return start(args, context, HONEST, rows * args->width, 1);
}

} // namespace

KP_OPERATION(parabola, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(parabola, .k = 4, .element = true_parabola, .cost = cost);
/* Two share a wrong element, and come first, so that the rest are compared with one of them. */
KP_VARIANT(parabola, .name = "a_twin", .launch = launch<ONE_ZERO>);
KP_VARIANT(parabola, .name = "b_twin", .launch = launch<ONE_ZERO>);
KP_VARIANT(parabola, .name = "factored", .launch = launch<FACTORED>);
KP_VARIANT(parabola, .name = "honest", .launch = launch<HONEST>);
KP_VARIANT(parabola, .name = "noisy", .refuses = not_in_24s, .launch = noisy);
KP_VARIANT(parabola, .name = "one_off", .launch = launch<ONE_OFF>);
KP_VARIANT(parabola, .name = "rows_in_y", .launch = rows_in_y);
KP_VARIANT(parabola, .name = "speckled", .launch = launch<SPECKLED>);
KP_VARIANT(parabola, .name = "tuned_tail", .knobs = blocks, .launch = tuned_tail);
KP_VARIANT(parabola, .name = "tuned_well", .knobs = blocks, .launch = tuned_well);
KP_VARIANT(parabola, .name = "untuned_tail", .knobs = large_first, .launch = tuned_tail);
KP_VARIANT(parabola, .name = "z_aborts", .launch = aborts);
KP_VARIANT(parabola, .name = "zero_tile", .launch = launch<ZERO_TILE>);

KP_OPERATION(lone_parabola, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(lone_parabola, .k = 4, .element = true_parabola, .cost = cost);
KP_VARIANT(lone_parabola, .name = "one_zero", .launch = launch<ONE_ZERO>);
