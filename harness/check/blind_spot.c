#include "harness/check/blind_spot.h"

#include "harness/support/memory.h"

#include <stdlib.h>

/* A few elements may all cancel by chance. So a part counts if this many of its elements say so;
 * or if all of them do, and it is one of few. */
enum { ENOUGH_IN_A_SLICE = 16, ENOUGH_IN_A_RUN = 32, FEW_SLICES = 64 };

typedef enum {
    ZERO_IS_RIGHT, /* or the value is open */
    ZERO_PASSES,
    ZERO_FAILS,
} outcome;

static outcome try_zero(const kp_tolerance *tolerance, const kp_truth *truth)
{
    if (kp_excess(tolerance, truth, 0) > 1)
        return ZERO_FAILS;
    return truth->slack != HUGE_VAL && kp_is_significant(tolerance, truth->value) ? ZERO_PASSES
                                                                                  : ZERO_IS_RIGHT;
}

static kp_brief slice_name(int rank, int axis, int64_t slice)
{
    static const char others[] = ",:,:,:,:,:,:";
    return kp_brief_format("[%.*s%lld%.*s]", 2 * axis, &others[1], (long long)slice,
                           2 * (rank - 1 - axis), others);
}

static kp_brief blind_slice(const kp_expected *expected, const uint8_t *outcomes,
                            const kp_host_tensor *tensor, int axis)
{
    const int64_t slices = tensor->shape.dims[axis];
    if (slices > expected->count || slices == tensor->count)
        return (kp_brief){0};
    int64_t stride = 1;
    for (int inner = axis + 1; inner < tensor->shape.rank; inner++)
        stride *= tensor->shape.dims[inner];

    int32_t(*counts)[ZERO_FAILS + 1] = kp_alloc((size_t)slices, sizeof *counts);
    for (int64_t i = 0; i < expected->count; i++)
        counts[expected->indices[i] / stride % slices][outcomes[i]]++;
    const int enough =
        slices <= FEW_SLICES && expected->count == tensor->count ? 2 : ENOUGH_IN_A_SLICE;
    int64_t slice = 0;
    while (slice < slices && (counts[slice][ZERO_FAILS] || counts[slice][ZERO_PASSES] < enough))
        slice++;
    free(counts);
    return slice < slices ? slice_name(tensor->shape.rank, axis, slice) : (kp_brief){0};
}

static kp_brief blind_run(const kp_expected *expected, const uint8_t *outcomes)
{
    int64_t first = 0;
    int64_t last = 0;
    int64_t length = 0;
    for (int64_t i = 0; i < expected->count; i++) {
        if (outcomes[i] == ZERO_FAILS && length >= ENOUGH_IN_A_RUN)
            break;
        if (outcomes[i] == ZERO_FAILS)
            length = 0;
        if (outcomes[i] == ZERO_PASSES) {
            last = expected->indices[i];
            first = length++ ? first : last;
        }
    }
    return length >= ENOUGH_IN_A_RUN
               ? kp_brief_format("[%lld..%lld]", (long long)first, (long long)last)
               : (kp_brief){0};
}

kp_brief kp_blind_spot(const kp_expected *expected, const kp_host_tensor *tensor)
{
    kp_brief spot = {0};
    if (expected->tolerance.exact)
        return spot;
    uint8_t *outcomes = kp_alloc((size_t)expected->count, sizeof *outcomes);
    int64_t passing = 0;
#pragma omp parallel for reduction(+ : passing) if (expected->count > 1 << 16)
    for (int64_t i = 0; i < expected->count; i++) {
        outcomes[i] = (uint8_t)try_zero(&expected->tolerance, &expected->truths[i]);
        passing += outcomes[i] == ZERO_PASSES;
    }
    for (int axis = 0; passing && axis < tensor->shape.rank && !*spot.text; axis++)
        spot = blind_slice(expected, outcomes, tensor, axis);
    if (passing && !*spot.text)
        spot = blind_run(expected, outcomes);
    free(outcomes);
    return spot;
}

kp_brief kp_blind_spot_under(kp_precision precision, const kp_expected *sample,
                             const kp_host_tensor *tensor)
{
    kp_expected declared = *sample;
    declared.tolerance.precision = precision;
    return precision.computes_in || precision.accumulates_in ? kp_blind_spot(&declared, tensor)
                                                             : sample->blind_spot;
}
