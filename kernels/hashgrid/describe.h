/* What the descriptions of the two encodings share: parameters, generated positions, least work. */
#ifndef KERNELS_HASHGRID_DESCRIBE_H
#define KERNELS_HASHGRID_DESCRIBE_H

#include "kernels/hashgrid/encoding.h"
#include "kernproof/operation.h"

#define KP_ENCODING_PARAMS(Args)                                                                \
    KP_CHOICE(Args, layout, "soa aos", "encoded is [levels x features, n], or its transpose"),  \
        KP_DTYPE(Args, "f32 f16 bf16"),                                                         \
        KP_CHOICE(Args, points, "uniform rays faces outside clump wild", "generated positions", \
                  .feeds = "positions")

#define KP_ENCODED_SHAPE(args)                                                                  \
    ((args)->layout == KP_ENCODING_SOA ? KP_SHAPE((args)->levels * (args)->features, (args)->n) \
                                       : KP_SHAPE((args)->n, (args)->levels * (args)->features))

static inline const char *kp_check_features(int32_t features)
{
    return features & (features - 1) ? "features must be 1, 2, 4 or 8" : NULL;
}

/* Element `index` of positions [n, dims]. On `face`, this coordinate lies between two cells. */
static inline double kp_generated_position(kp_encoding_points points, int32_t dims, int64_t index,
                                           uint64_t seed, double face)
{
    enum { SAMPLES = 64 };
    static const double wild[] = {(double)NAN, HUGE_VAL, -HUGE_VAL, 3e38, -1e20, 1e9, -4e5, 1e-42};
    const int64_t point = index / dims;
    const int64_t axis = index % dims;
    const uint64_t other_seed = kp_random_bits(seed, -1);
    const int64_t pick = kp_random_below(other_seed, index, 64);
    const double uniform = kp_uniform(seed, index, 0, 1);
    switch (points) {
    case KP_POINTS_RAYS: {
        const double from = kp_uniform(seed, point / SAMPLES * dims + axis, 0, 1);
        const double to = kp_uniform(other_seed, point / SAMPLES * dims + axis, 0, 1);
        return from + (to - from) * ((double)(point % SAMPLES) + 0.5) / SAMPLES;
    }
    case KP_POINTS_FACES:
        if (pick < 16)
            return (double)(pick % 2);
        return pick < 56 ? face * (1 + (double)(pick % 5 - 2) * 0x1p-24) : uniform;
    case KP_POINTS_OUTSIDE:
        return 7 * uniform - 3;
    case KP_POINTS_CLUMP:
        return kp_uniform(other_seed, axis, 0, 1) + 1e-6 * uniform;
    case KP_POINTS_WILD:
        return pick < 8 ? wild[pick] : uniform;
    default:
        return uniform;
    }
}

/* The fewest 32-byte sectors that must cross between L2 and the multiprocessors for one level, when
 * `visits` runs of `run` entries fall evenly on its `vertices`. It grants a kernel the best order
 * of points, in which a sector of vertices is met once, and a share of the table kept on chip. */
static inline double kp_least_sectors(double visits, double run, double vertices, double entries,
                                      double entry_bytes)
{
    const double on_chip_bytes = 256 * 1024;
    const double runs = vertices / run;
    const double met = -runs * expm1(-visits / runs);
    return met * ceil(entry_bytes / 32) * fmax(0, 1 - on_chip_bytes / (entries * entry_bytes));
}

#endif
