#include "harness/check/suspects.h"

#include "harness/backend/difference.h"
#include "harness/support/memory.h"

#include <float.h>
#include <stdlib.h>

/* A segment has about this many sampled elements, so suspects cost a small part of the sample. */
enum { SAMPLED_PER_SEGMENT = 128, LEAST_SEGMENTS = 8 };
enum { MOST_SEGMENTS = KP_SUSPECTS_SCRATCH_BYTES / sizeof(kp_segment) };

/* The bounds of a segment lie above both a least absolute and a least relative bound, which meet
 * at the second epsilon. The third is a typical magnitude. */
static kp_segment segment_of(const kp_expected *sample, int64_t first, int64_t end)
{
    double absolute = DBL_MAX;
    double relative = 1;
    double exponents = 0;
    double count = 0;
    for (int64_t i = first; i < end && !sample->tolerance.exact; i++) {
        const double size = fabs(sample->truths[i].value);
        const double bound = kp_bound(&sample->tolerance, &sample->truths[i]);
        if (!(size > 0 && isfinite(size) && bound > 0 && isfinite(bound)))
            continue;
        absolute = fmin(absolute, bound);
        relative = fmin(relative, bound / size);
        exponents += ilogb(size);
        count++;
    }
    return (kp_segment){.epsilons = {DBL_MIN, count > 0 ? absolute / relative : 1,
                                     count > 0 ? exp2(exponents / count) : 1, 0x1p256}};
}

static kp_difference_search describe_search(const kp_host_tensor *tensor, const kp_expected *sample)
{
    const kp_dtype_traits *traits = kp_traits(tensor->dtype);
    const int64_t wanted = (int64_t)fmin(
        fmax((double)sample->count / SAMPLED_PER_SEGMENT, LEAST_SEGMENTS), MOST_SEGMENTS);
    const int64_t length = (int64_t)fmin(ceil((double)tensor->count / (double)wanted), UINT32_MAX);
    return (kp_difference_search){.element_bytes = traits->size,
                                  .exponent_bits = traits->exponent_bits,
                                  .mantissa_bits = traits->mantissa_bits,
                                  .count = tensor->count,
                                  .segment_length = length,
                                  .segment_count = (tensor->count + length - 1) / length};
}

kp_expected kp_find_suspects(const kp_buffers *buffers, const kp_expected *sample,
                             const void *other, void *scratch)
{
    const kp_backend *backend = buffers->backend;
    kp_difference_search search =
        describe_search(&buffers->instance->tensors[sample->tensor], sample);
    search.a = buffers->placed[sample->tensor];
    search.b = other;
    search.segments = scratch;

    const size_t count = (size_t)search.segment_count;
    kp_segment *segments = kp_alloc(count, sizeof *segments);
    for (int64_t s = 0, end = 0; s < search.segment_count; s++) {
        const int64_t first = end;
        while (end < sample->count && sample->indices[end] < (s + 1) * search.segment_length)
            end++;
        segments[s] = segment_of(sample, first, end);
    }
    backend->upload(scratch, segments, count * sizeof *segments);
    backend->rank_differences(&search);
    backend->download(segments, scratch, count * sizeof *segments);

    kp_expected suspects = {.tensor = sample->tensor,
                            .tolerance = sample->tolerance,
                            .indices = kp_alloc(count * KP_MEASURES, sizeof(int64_t))};
    for (int64_t s = 0; s < search.segment_count; s++)
        for (int m = 0; m < KP_MEASURES; m++)
            if (segments[s].keys[m])
                suspects.indices[suspects.count++] =
                    s * search.segment_length + kp_key_offset(segments[s].keys[m]);
    free(segments);
    return suspects;
}
