/* The kernels on which scripts/gate-trial measures the gate's rates.
 *
 * GATE_TRIAL_PLANT holds six numbers: the percent more work that each `planted` row does, for
 * trial_stream and then trial_compute, shortest first. The answers stay the same.
 */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

#include <stdlib.h>

/* y = 2 x, done `repeats` times over. */
typedef struct {
    int64_t n;
    int64_t repeats;
    int32_t plant; /* which of GATE_TRIAL_PLANT's numbers applies, from 1 */
    const float *x;
    float *y;
} kp_trial_stream_args, kp_trial_compute_args;

/* A histogram of random slots. */
typedef struct {
    int64_t entries, updates;
    const int32_t *slots;
    float *table;
} kp_trial_atomics_args;

namespace
{

using doubling = kp_trial_stream_args;
using histogram = kp_trial_atomics_args;
enum { INPUT, OUTPUT };
constexpr int BLOCK = 256, WIDTH = 4;

int64_t with_plant(int64_t work, int32_t plant)
{
    char *next = getenv("GATE_TRIAL_PLANT");
    double percent = 0;
    for (int i = 0; next && i < plant; i++)
        percent = strtod(next, &next);
    return work + llround(static_cast<double>(work) * fmax(0, percent) / 100);
}

/* Blocks past the last tile start over, and store the same values again. */
__global__ void stream(const float *x, float *y, int64_t n, unsigned tiles)
{
    const int64_t first = (int64_t{blockIdx.x % tiles} * blockDim.x + threadIdx.x) * WIDTH;
    if (first + WIDTH > n) {
        for (int64_t i = first; i < n; i++)
            y[i] = 2 * x[i];
        return;
    }
    auto values = kp_load<WIDTH>(x + first);
    for (float &value : values.at)
        value *= 2;
    kp_store(y + first, values);
}

kp_status launch_stream(const doubling *args, const kp_context *context)
{
    const int64_t tiles = kp_ceil_div(args->n, WIDTH * BLOCK);
    return kp_launch(stream, with_plant(tiles * args->repeats, args->plant), BLOCK, 0, context,
                     args->x, args->y, args->n, static_cast<unsigned>(tiles));
}

constexpr int STEPS_A_REPEAT = 16;

/* The compiler cannot know that each step multiplies by one and adds zero. */
__global__ void compute(const float *x, float *y, int64_t n, int repeats, float one, float zero)
{
    const int64_t i = kp_thread_index();
    if (i >= n)
        return;
    float value = x[i];
    for (int repeat = 0; repeat < repeats; repeat++)
#pragma unroll
        for (int step = 0; step < STEPS_A_REPEAT; step++)
            value = fmaf(value, one, zero);
    y[i] = 2 * value;
}

kp_status launch_compute(const doubling *args, const kp_context *context)
{
    return kp_launch(compute, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, args->x, args->y,
                     args->n, static_cast<int>(with_plant(args->repeats, args->plant)), 1.0F, 0.0F);
}

__global__ void count(const int32_t *slots, float *table, int64_t updates)
{
    const int64_t i = kp_thread_index();
    if (i < updates)
        atomicAdd(table + slots[i], 1.0F);
}

kp_status launch_atomics(const histogram *args, const kp_context *context)
{
    KP_TRY(kp_zero(args->table, static_cast<size_t>(args->entries) * sizeof(float), context));
    return kp_launch(count, kp_ceil_div(args->updates, BLOCK), BLOCK, 0, context, args->slots,
                     args->table, args->updates);
}

const kp_param doubling_params[] = {
    KP_SIZE(doubling, n, 1 << 24, 1, 1 << 28, "values"),
    KP_SIZE(doubling, repeats, 1, 1, 1 << 20, "times that the work is done"),
    KP_INTEGER(doubling, plant, 0, 0, 6, "which number of GATE_TRIAL_PLANT applies"),
    KP_END,
};

const kp_tensor doubling_tensors[] = {
    KP_INPUT(doubling, x, KP_F32, "[n]"),
    KP_OUTPUT(doubling, y, KP_F32, "[n]"),
    KP_END,
};

/* The planted rows take about 50 us, 500 us and 5 ms on an H100. */
const kp_case stream_cases[] = {
    KP_CASE("planted", KP_STANDARD, "n=18000000 repeats=1 plant=1"),
    KP_CASE("planted", KP_STANDARD, "n=18000000 repeats=10 plant=2"),
    KP_CASE("planted", KP_STANDARD, "n=18000000 repeats=104 plant=3"),
    KP_CASE("sizes", KP_STANDARD, "n=2^14,2^16,2^18,2^19,2^20,2^21,2^22,2^23 repeats=1,2,4,8,16"),
    KP_CASE("planted", KP_SMOKE, "n=1031 repeats=4 plant=1,2,3"),
    KP_CASE("sizes", KP_SMOKE, "n=100,2000"),
    KP_END,
};

const kp_case compute_cases[] = {
    KP_CASE("planted", KP_STANDARD, "n=270336 repeats=340 plant=4"),
    KP_CASE("planted", KP_STANDARD, "n=270336 repeats=3600 plant=5"),
    KP_CASE("planted", KP_STANDARD, "n=270336 repeats=36000 plant=6"),
    KP_CASE("sizes", KP_STANDARD, "n=2^14,2^16,270336,2^20 repeats=8,16,40,100,200,400,800,1600"),
    KP_CASE("planted", KP_SMOKE, "n=1031 repeats=4 plant=4,5,6"),
    KP_END,
};

kp_shape doubling_shape(const doubling *args, int)
{
    return KP_SHAPE(args->n);
}

kp_truth doubled(const doubling *args, int, int64_t index)
{
    return kp_rounded(2 * static_cast<double>(args->x[index]));
}

const kp_param histogram_params[] = {
    KP_SIZE(histogram, entries, 8000000, 1, 1 << 28, "floats in the table"),
    KP_SIZE(histogram, updates, 1 << 22, 1, 1 << 24, "atomic additions"),
    KP_END,
};

const kp_tensor histogram_tensors[] = {
    KP_INPUT(histogram, slots, KP_I32, "[updates]"),
    KP_OUTPUT(histogram, table, KP_F32, "[entries]", .exact = true),
    KP_END,
};

/* Tables of 24 to 48 MB, near the size of an H100's L2. */
const kp_case histogram_cases[] = {
    KP_CASE("sizes", KP_STANDARD, "entries=6e6,8e6,10e6,12e6 updates=2^20,2^22"),
    KP_CASE("sizes", KP_SMOKE, "entries=500 updates=3000"),
    KP_END,
};

kp_shape histogram_shape(const histogram *args, int tensor)
{
    return KP_SHAPE(tensor == INPUT ? args->updates : args->entries);
}

double random_slot(const histogram *args, int, int64_t index, uint64_t seed)
{
    return static_cast<double>(kp_random_below(seed, index, args->entries));
}

bool counted(const histogram *args, int, const int64_t *indices, int64_t wanted, kp_truth *truths)
{
    auto *counts = static_cast<int32_t *>(calloc(args->entries, sizeof(int32_t)));
    if (!counts)
        return false;
    for (int64_t i = 0; i < args->updates; i++)
        counts[args->slots[i]]++;
    for (int64_t i = 0; i < wanted; i++)
        truths[i] = kp_exact(counts[indices[i]]);
    free(counts);
    return true;
}

} // namespace

KP_OPERATION(trial_stream, .summary = "Double floats, at the speed of memory",
             .params = doubling_params, .tensors = doubling_tensors, .cases = stream_cases,
             .shape = doubling_shape);
KP_OPERATION(trial_compute, .summary = "Double floats, after a chain of multiply-adds",
             .params = doubling_params, .tensors = doubling_tensors, .cases = compute_cases,
             .shape = doubling_shape);
KP_OPERATION(trial_atomics, .summary = "Count random slots with atomics",
             .params = histogram_params, .tensors = histogram_tensors, .cases = histogram_cases,
             .shape = histogram_shape, .generate = random_slot);
KP_REFERENCE(trial_stream, .k = 1, .element = doubled);
KP_REFERENCE(trial_compute, .k = 1, .element = doubled);
KP_REFERENCE(trial_atomics, .elements = counted);

KP_VARIANT(trial_stream, .name = "plain", .deterministic = true, .launch = launch_stream);
KP_VARIANT(trial_compute, .name = "plain", .deterministic = true, .launch = launch_compute);
KP_VARIANT(trial_atomics, .name = "plain", .launch = launch_atomics);
