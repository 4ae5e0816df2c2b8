/* Planted faults in what a kernel computes, and where it puts it. `honest` is the control. */
#include "tests/plugins/dot.h"

namespace
{

enum fault {
    HONEST,
    NOTHING,
    ZEROS,
    ONE_NAN,
    ONE_OFF,
    GAIN,
    HALF_MATH,
    TF32_MATH,
    TRUNCATED,
    ADDS,
    SKIPS_LAST,
    WHOLE_TILES,
    EVERY_32ND,
    PAST_END,
    BEFORE_START,
    CHANGES_INPUT,
    ZEROES_INPUT,
    STALE_WORKSPACE,
    HIDES_WORKSPACE,
    PAST_WORKSPACE,
    NO_BARRIER,
};

__device__ float lower_precision(fault planted, float value)
{
    if (planted == HALF_MATH)
        return kp_widen(kp_narrow<kp_f16>(value));
    return planted == TF32_MATH ? __uint_as_float((__float_as_uint(value) + 0x1000U) & ~0x1FFFU)
                                : value;
}

__device__ float spoil(fault planted, float sum, float scale, int64_t i, int64_t n,
                       const float *workspace)
{
    switch (planted) {
    case ZEROS:
        return 0;
    case ONE_NAN:
        return i == n / 2 + 1 ? NAN : sum;
    case ONE_OFF:
        return i == n / 3 ? sum + 1e-4F * scale : sum;
    case GAIN:
        return sum * 1.001F;
    case EVERY_32ND:
        return i % 32 == 31 ? sum + 1 : sum;
    case TRUNCATED:
        return __uint_as_float(__float_as_uint(sum) & 0xFFFF0000U);
    case STALE_WORKSPACE:
        return sum + workspace[i];
    case HIDES_WORKSPACE: /* fmaxf drops a NaN, so that poison alone would not show */
        return sum + fmaxf(workspace[i], 0);
    default:
        return sum;
    }
}

template <typename T>
__global__ void dot(kp_dot_args args, fault planted, float *workspace)
{
    KP_SHARED(w, float[WIDTH]);
    /* The loading warp is late, so that a GPU too shows the race. */
    for (const uint64_t start = kp_nanoseconds();
         planted == NO_BARRIER && threadIdx.x < WIDTH && kp_nanoseconds() - start < 2000;)
        continue;
    if (threadIdx.x < WIDTH)
        w[threadIdx.x] = args.w[threadIdx.x];
    if (planted == NO_BARRIER)
        __syncwarp();
    else
        __syncthreads();

    const int64_t i = kp_thread_index();
    if (i >= args.n || planted == NOTHING || (planted == SKIPS_LAST && i == args.n - 1))
        return;
    float sum = 0;
    float scale = 0;
    for (int k = 0; k < WIDTH; k++) {
        const float term =
            lower_precision(planted, args.x[i * WIDTH + k]) * lower_precision(planted, w[k]);
        sum += term;
        scale += fabsf(term);
    }
    T *y = static_cast<T *>(args.y);
    y[i] = kp_narrow<T>(spoil(planted, sum, scale, i, args.n, workspace) +
                        (planted == ADDS ? kp_widen(y[i]) : 0));

    float *x = const_cast<float *>(args.x);
    if (planted == ZEROES_INPUT)
        x[i * WIDTH] = 0;
    if (i != 0)
        return;
    if (planted == CHANGES_INPUT)
        x[3] = __uint_as_float(__float_as_uint(x[3]) ^ 1U);
    if (planted == PAST_END || planted == BEFORE_START)
        y[planted == PAST_END ? args.n : -1] = y[0];
    if (planted == PAST_WORKSPACE)
        workspace[args.n] = 0;
}

size_t workspace(const kp_dot_args *args, const kp_context * /* context */)
{
    return args->n * sizeof(float);
}

template <fault Planted>
kp_status launch(const kp_dot_args *args, const kp_context *context)
{
    const int64_t blocks = Planted == WHOLE_TILES ? args->n / BLOCK : kp_ceil_div(args->n, BLOCK);
    return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        return kp_launch(dot<typename decltype(type)::type>, blocks, BLOCK, 0, context, *args,
                         Planted, static_cast<float *>(context->workspace));
    });
}

bool is_small(const kp_dot_args *args)
{
    return args->n < 500;
}

const kp_defect when_small[] = {KP_DEFECT("small", "it is wrong under 500 rows", is_small), KP_END};

} // namespace

#define PLANT(variant, planted)                                             \
    KP_VARIANT(dot, .name = variant, .tile = BLOCK, .workspace = workspace, \
               .launch = launch<planted>)
PLANT("honest", HONEST);
PLANT("nothing", NOTHING);
PLANT("zeros", ZEROS);
PLANT("one_nan", ONE_NAN);
PLANT("one_off", ONE_OFF);
PLANT("gain", GAIN);
PLANT("half_math", HALF_MATH);
PLANT("tf32_math", TF32_MATH);
PLANT("truncated", TRUNCATED);
PLANT("adds", ADDS);
PLANT("skips_last", SKIPS_LAST);
PLANT("whole_tiles", WHOLE_TILES);
PLANT("every_32nd", EVERY_32ND);
PLANT("past_end", PAST_END);
PLANT("before_start", BEFORE_START);
PLANT("changes_input", CHANGES_INPUT);
PLANT("zeroes_input", ZEROES_INPUT);
PLANT("stale_workspace", STALE_WORKSPACE);
PLANT("hides_workspace", HIDES_WORKSPACE);
PLANT("past_workspace", PAST_WORKSPACE);
PLANT("no_barrier", NO_BARRIER);

/* What may and may not be excused. */
#define EXCUSED(variant, planted)                                                   \
    KP_VARIANT(dot, .name = variant, .defects = when_small, .workspace = workspace, \
               .launch = launch<planted>)
EXCUSED("naive_right", HONEST);
EXCUSED("naive_gain", GAIN);
EXCUSED("naive_past_end", PAST_END);
EXCUSED("naive_nothing", NOTHING);
KP_VARIANT(dot, .name = "declared", .approximate = 2e-3, .workspace = workspace,
           .launch = launch<GAIN>);
KP_VARIANT(dot, .name = "understated", .approximate = 5e-4, .workspace = workspace,
           .launch = launch<GAIN>);
KP_VARIANT(dot, .name = "declared_nan", .approximate = 0.5, .workspace = workspace,
           .launch = launch<ONE_NAN>);
KP_VARIANT(dot, .name = "future_gpu", .min_sm = 990, .workspace = workspace,
           .launch = launch<HONEST>);
