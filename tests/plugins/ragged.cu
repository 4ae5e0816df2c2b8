/* An operation on a ragged tensor: each segment's running sums, added to `totals` at its end. It
 * uses `structure`, `prepare`, `load` and an updated output. A file has a segment on each line. */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

#include <stdio.h>
#include <stdlib.h>

struct kp_segments_args {
    int64_t n;
    const int64_t *offsets;
    const float *values;
    float *running, *totals;
    int64_t count; /* derived: of all values */
};

namespace
{

const kp_param params[] = {KP_SIZE(kp_segments_args, n, 100, 0, 1 << 20, "segments"), KP_END};

enum { OFFSETS, VALUES, RUNNING, TOTALS };
const kp_tensor tensors[] = {
    KP_INPUT(kp_segments_args, offsets, KP_I64, "[n+1]", .structure = true),
    KP_INPUT(kp_segments_args, values, KP_F32, "[offsets[n]]"),
    KP_OUTPUT(kp_segments_args, running, KP_F32, "[offsets[n]]"),
    KP_OUTPUT(kp_segments_args, totals, KP_F32, "[n], added to"),
    KP_END,
};

const kp_case cases[] = {KP_CASE("small", KP_SMOKE, "n=100"), KP_CASE("few", KP_EDGE, "n=0,1,2"),
                         KP_END};

kp_shape shape(const kp_segments_args *args, int tensor)
{
    kp_shape found = KP_SHAPE(tensor == OFFSETS  ? args->n + 1
                              : tensor == TOTALS ? args->n
                                                 : args->count);
    found.updated = tensor == TOTALS;
    return found;
}

/* Segment i starts within 5 of 5 i, so that lengths run from 0 to 10. */
double generate(const kp_segments_args * /* args */, int tensor, int64_t i, uint64_t seed)
{
    if (tensor != OFFSETS)
        return kp_uniform(seed, i, -1, 1);
    return i == 0 ? 0 : static_cast<double>(5 * i - kp_random_below(seed, i, 6));
}

const char *prepare(kp_segments_args *args)
{
    for (int64_t i = 0; i <= args->n; i++)
        if (i == 0 ? args->offsets[0] != 0 : args->offsets[i] < args->offsets[i - 1])
            return "offsets must start at 0 and never fall";
    args->count = args->offsets[args->n];
    return nullptr;
}

/* Counts while the pointers are null, and stores once they are not. */
const char *scan(kp_segments_args *args, kp_loader *loader, int64_t *offsets, float *values)
{
    args->n = args->count = 0;
    for (const char *at = loader->text; *(at += strspn(at, " \r"));) {
        if (*at == '\n') {
            at++;
            args->n++;
            if (offsets)
                offsets[args->n] = args->count;
            continue;
        }
        char *end = nullptr;
        const float value = strtof(at, &end);
        if (end == at) {
            snprintf(loader->message, sizeof loader->message, "line %lld has no number",
                     static_cast<long long>(args->n) + 1);
            return loader->message;
        }
        if (values)
            values[args->count] = value;
        args->count++;
        at = end;
    }
    return nullptr;
}

const char *load(kp_segments_args *args, int /* tensor */, kp_loader *loader)
{
    if (const char *fault = scan(args, loader, nullptr, nullptr))
        return fault;
    auto *offsets = static_cast<int64_t *>(loader->tensor(loader, OFFSETS, args->n + 1));
    auto *values = static_cast<float *>(loader->tensor(loader, VALUES, args->count));
    if (!offsets || !values)
        return "no room";
    offsets[0] = 0;
    return scan(args, loader, offsets, values);
}

kp_truth truth(const kp_segments_args *args, int tensor, int64_t index)
{
    int64_t segment = tensor == TOTALS ? index : 0;
    while (tensor == RUNNING && args->offsets[segment + 1] <= index)
        segment++;
    kp_sum sum = kp_sum_start();
    if (tensor == TOTALS)
        kp_sum_add(&sum, kp_exact(args->totals[index]));
    const int64_t end = tensor == TOTALS ? args->offsets[segment + 1] : index + 1;
    for (int64_t i = args->offsets[segment]; i < end; i++)
        kp_sum_add(&sum, kp_exact(args->values[i]));
    return kp_sum_total(&sum);
}

__global__ void sums(kp_segments_args args, bool adds)
{
    const int64_t segment = kp_thread_index();
    if (segment >= args.n)
        return;
    float sum = 0;
    for (int64_t i = args.offsets[segment]; i < args.offsets[segment + 1]; i++)
        args.running[i] = sum += args.values[i];
    args.totals[segment] = sum + (adds ? args.totals[segment] : 0);
}

template <bool Adds>
kp_status launch(const kp_segments_args *args, const kp_context *context)
{
    return kp_launch(sums, kp_ceil_div(args->n, 64), 64, 0, context, *args, Adds);
}

} // namespace

KP_OPERATION(segments, .params = params, .tensors = tensors, .cases = cases, .shape = shape,
             .generate = generate, .prepare = prepare, .load = load);
KP_REFERENCE(segments, .k = 2, .element = truth);
KP_VARIANT(segments, .name = "naive", .deterministic = true, .launch = launch<true>);
KP_VARIANT(segments, .name = "overwrites", .launch = launch<false>);
