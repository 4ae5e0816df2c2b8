/* Planted faults in how a kernel is launched and how it runs. `with_no_fault` sorts last, to show
 * that the run goes on after each of the others. */
#include "tests/plugins/dot.h"

namespace
{

constexpr uint64_t HANG_NANOSECONDS = 4000000000;

/* `nudge` moves every result by about one rounding, which is within its bound. */
__global__ void dot(kp_dot_args args, float gain, bool nudge)
{
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    float sum = 0;
    for (int k = 0; k < WIDTH; k++)
        sum += args.x[i * WIDTH + k] * args.w[k];
    static_cast<float *>(args.y)[i] = __uint_as_float(__float_as_uint(gain * sum) ^ nudge);
}

__global__ void hang()
{
    for (const uint64_t start = kp_nanoseconds(); kp_nanoseconds() - start < HANG_NANOSECONDS;)
        continue;
}

__global__ void write_to(volatile float *address)
{
    *address = 1;
}

kp_status run(const kp_dot_args *args, const kp_context *context, float gain = 1,
              bool nudge = false)
{
    return kp_launch(dot, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, *args, gain, nudge);
}

kp_status honest(const kp_dot_args *args, const kp_context *context)
{
    return run(args, context);
}

/* Right for its first `Good` launches. A check takes three; the rest are timed. */
template <int Good>
kp_status tires(const kp_dot_args *args, const kp_context *context)
{
    static int launches;
    return run(args, context, launches++ < Good ? 1 : 0.5F);
}

/* It leaves the last answer lying there, as a kernel that caches would. */
kp_status skips_work(const kp_dot_args *args, const kp_context *context)
{
    static int launches;
    return launches++ < 4 ? run(args, context) : KP_OK;
}

kp_status wavers(const kp_dot_args *args, const kp_context *context)
{
    static int launches;
    return run(args, context, 1, launches++ % 2 != 0);
}

template <bool Default>
kp_status elsewhere(const kp_dot_args *args, const kp_context *context)
{
    static kp_stream own;
#ifdef __CUDACC__
    if (!Default && !own)
        KP_TRY(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
#else
    own = Default ? nullptr : reinterpret_cast<kp_stream>(&own);
#endif
    kp_context other = *context;
    other.stream = own;
    return run(args, &other);
}

kp_status hangs(const kp_dot_args * /* args */, const kp_context *context)
{
    return kp_launch(hang, 1, 1, 0, context);
}

kp_status faults(const kp_dot_args * /* args */, const kp_context *context)
{
    return kp_launch(write_to, 1, 1, 0, context, reinterpret_cast<float *>(64));
}

kp_status aborts(const kp_dot_args * /* args */, const kp_context * /* context */)
{
    __builtin_abort();
}

kp_status oversized(const kp_dot_args *args, const kp_context *context)
{
    return kp_launch(dot, 1, 2048, 0, context, *args, 1.0F, false);
}

/* One of its settings is wrong. */
const kp_knob knobs[] = {KP_KNOB("gain", 1, 2), KP_END};

kp_status knobbed(const kp_dot_args *args, const kp_context *context)
{
    return run(args, context, static_cast<float>(context->knobs[0]));
}

} // namespace

KP_VARIANT(dot, .name = "first_only", .launch = tires<1>);
KP_VARIANT(dot, .name = "timed_wrong", .launch = tires<3>);
KP_VARIANT(dot, .name = "timed_skips", .launch = skips_work);
KP_VARIANT(dot, .name = "wavers", .deterministic = true, .launch = wavers);
KP_VARIANT(dot, .name = "wavers_openly", .launch = wavers);
KP_VARIANT(dot, .name = "own_stream", .launch = elsewhere<false>);
KP_VARIANT(dot, .name = "default_stream", .launch = elsewhere<true>);
KP_VARIANT(dot, .name = "hangs", .launch = hangs);
KP_VARIANT(dot, .name = "faults", .launch = faults);
KP_VARIANT(dot, .name = "aborts", .launch = aborts);
KP_VARIANT(dot, .name = "oversized", .launch = oversized);
KP_VARIANT(dot, .name = "knobbed", .knobs = knobs, .launch = knobbed);
KP_VARIANT(dot, .name = "with_no_fault", .deterministic = true, .launch = honest);
