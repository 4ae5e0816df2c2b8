/* The descriptions of permuto_forward and permuto_backward. */
#include "kernels/permuto/permuto.h"
#include "kernels/hashgrid/describe.h"
#include "kernels/hashgrid/pcg32.h"

typedef kp_permuto_args args_t;

static const kp_param params[] = {
    KP_SIZE(args_t, n, 1 << 20, 0, KP_MAX_COUNT, "points"),
    KP_INTEGER(args_t, dims, 3, 1, KP_PERMUTO_MAX_DIMS, "coordinates of a point"),
    KP_INTEGER(args_t, levels, 16, 1, KP_PERMUTO_MAX_LEVELS, "lattices of rising scale"),
    KP_INTEGER(args_t, features, 2, 1, KP_ENCODING_MAX_FEATURES, "values an entry: 1, 2, 4 or 8"),
    KP_INTEGER(args_t, log2_size, 19, 0, 30, "every level has 2 to this many entries"),
    KP_REAL(args_t, base_scale, 16, 0x1p-10, 0x1p24, "the scale of level 0"),
    KP_REAL(args_t, growth, 2, 1, 1024, "the ratio of each level's scale to the last one's"),
    KP_INTEGER(args_t, shift_seed, 1337, 0, UINT32_MAX, "pcg32's seed for the levels' shifts"),
    KP_ENCODING_PARAMS(args_t),
    KP_END,
};

enum { POSITIONS, TABLE, ENCODED, GRAD_TABLE, GRAD_POSITIONS };

#define INPUTS                                       \
    KP_INPUT(args_t, positions, KP_F32, "[n,dims]"), \
        KP_INPUT(args_t, table, KP_STORAGE, "[levels x 2^log2_size,features]")

static const kp_tensor forward_tensors[] = {
    INPUTS,
    KP_OUTPUT(args_t, encoded, KP_STORAGE, "[levels x features, n], or its transpose"),
    KP_END,
};

static const kp_tensor backward_tensors[] = {
    INPUTS,
    KP_INPUT(args_t, grad_encoded, KP_STORAGE, "[levels x features, n], or its transpose"),
    KP_OUTPUT(args_t, grad_table, KP_STORAGE, "as table"),
    KP_OUTPUT(args_t, grad_positions, KP_F32, "[n,dims]"),
    KP_END,
};

#define SMALL "levels=2 log2_size=8 growth=1.5 "

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, SMALL "n=1000 dtype=*"),
    KP_CASE("defaults", KP_STANDARD, "dtype=f32,f16"),
    KP_CASE("nerf", KP_STANDARD, "growth=1.3819 dtype=f16"),
    KP_CASE("sizes", KP_SWEEP,
            "n=2^10,2^12,2^14,2^15,2^16,2^17,2^18,2^19,2^22 growth=1.3819 dtype=f16"),
    KP_CASE("dims", KP_SWEEP, "n=2^18 dims=2,4,5,6,7,8,12 growth=1.3819 dtype=f16"),
    KP_CASE("rays", KP_SWEEP, "growth=1.3819 dtype=f32,f16 points=rays"),
    KP_CASE("tiny", KP_EDGE, SMALL "n=0,1,2,33"),
    KP_CASE("tiles", KP_EDGE, SMALL "n=tiles dtype=f32,f16"),
    KP_CASE("dims", KP_EDGE, SMALL "n=67 dims=1,2,4,5,6,7,8,9,24"),
    KP_CASE("faces", KP_EDGE, SMALL "n=257 dims=2,3,5 points=faces"),
    KP_CASE("features", KP_EDGE, SMALL "n=67 features=1,4,8 dtype=f32,f16"),
    KP_CASE("point_major", KP_EDGE, SMALL "n=67 features=1,2,8 layout=aos dtype=bf16"),
    KP_CASE("points", KP_EDGE, SMALL "n=131 points=outside,wild dtype=f32,f16"),
    KP_CASE("crowded", KP_EDGE | KP_REGIME, SMALL "n=2001 base_scale=2 points=rays,clump"),
    KP_CASE("two_entries", KP_EDGE, SMALL "n=67 levels=1 log2_size=1"),
    KP_CASE("one_block", KP_EDGE, SMALL "n=67 levels=3 log2_size=4 layout=* dtype=f32,bf16"),
    KP_CASE("sparse_level", KP_EDGE,
            "n=2051 levels=2 log2_size=12 base_scale=2 growth=16 dtype=f32,f16"),
    KP_CASE("many_levels", KP_EDGE, "n=33 levels=32 log2_size=5 growth=1.1"),
    KP_CASE("fine", KP_EDGE | KP_REGIME, "n=257 levels=1 log2_size=12 base_scale=2^12,2^19,2^21"),
    KP_CASE("misaligned", KP_EDGE, SMALL "n=131 dtype=f32,f16", .misaligned = true),
    KP_CASE("wide", KP_BIG_EDGE, "n=100003 levels=4 log2_size=16 dims=2,5 features=1,8"),
    KP_END,
};

static const char *prepare(args_t *args)
{
    if (kp_check_features(args->features))
        return kp_check_features(args->features);
    if (args->levels * args->dims > KP_PERMUTO_MAX_AXES)
        return "levels times dims must be at most 384";
    args->entries = (int64_t)args->levels << args->log2_size;
    if (args->entries * args->features >= UINT32_MAX)
        return "the table would pass 2^32 values: lower levels or log2_size";

    for (int32_t d = args->dims - 1; d >= 0; d--)
        args->factors[d] = KP_HASH_BASE * (d + 1 < args->dims ? args->factors[d + 1] : 1);
    kp_pcg32 generator = kp_pcg32_seeded((uint64_t)args->shift_seed, KP_PCG32_DEFAULT_STREAM);
    for (int32_t l = 0; l < args->levels; l++) {
        const float scale = (float)args->base_scale * exp2f((float)l * log2f((float)args->growth));
        if (!(scale <= 0x1p24F))
            return "the finest level's scale passes 2^24: lower base_scale, growth or levels";
        for (int32_t d = 0; d < args->dims; d++) {
            args->scales[l * args->dims + d] = scale / sqrtf((float)((d + 1) * (d + 2)));
            args->shifts[l * args->dims + d] =
                fmaf(10, kp_pcg32_float(kp_pcg32_next(&generator)), -5);
        }
    }
    return NULL;
}

static kp_shape shape(const args_t *args, int tensor)
{
    if (tensor == ENCODED)
        return KP_ENCODED_SHAPE(args);
    return tensor == TABLE || tensor == GRAD_TABLE ? KP_SHAPE(args->entries, args->features)
                                                   : KP_SHAPE(args->n, args->dims);
}

/* Where every coordinate scales to a multiple of dims + 1, the point is a vertex of the lattice;
 * where the first few do, it lies on a face. */
static double generate(const args_t *args, int tensor, int64_t index, uint64_t seed)
{
    if (tensor != POSITIONS)
        return kp_uniform(seed, index, -1, 1);
    const int64_t axis = index % (args->levels * args->dims);
    const double step = (args->dims + 1) / (double)args->scales[axis];
    const double shift = (double)args->shifts[axis];
    const double face = step * rint((kp_uniform(~seed, index, 0, 1) + shift) / step) - shift;
    return kp_generated_position(args->points, args->dims, index, seed, face);
}

/* A rearranged copy of the table can put a whole simplex in one request. */
static double least_sectors(const args_t *args, int32_t level, size_t value_bytes)
{
    const double vertices = kp_permuto_vertices(args, level, 0);
    return kp_least_sectors((double)args->n, args->dims + 1, vertices,
                            fmin(vertices, ldexp(1, args->log2_size)),
                            (double)value_bytes * args->features);
}

static void forward_work(const args_t *args, kp_work *work)
{
    const double size = ldexp(1, args->log2_size);
    const size_t value_bytes = kp_dtype_size(args->dtype);
    for (int32_t l = 0; l < args->levels; l++) {
        const double met = fmin((double)args->n, kp_permuto_vertices(args, l, 0));
        work->bytes -= (double)value_bytes * args->features * size * exp(-met / size);
        work->gathers += least_sectors(args, l, value_bytes);
    }
}

static void backward_work(const args_t *args, kp_work *work)
{
    forward_work(args, work);
    for (int32_t l = 0; l < args->levels; l++)
        work->atomics += least_sectors(args, l, sizeof(float));
}

KP_OPERATION(permuto_forward, .summary = "Interpolate a multiresolution permutohedral lattice",
             .header = "kernels/permuto/permuto.h", .params = params, .tensors = forward_tensors,
             .cases = cases, .shape = shape, .generate = generate, .prepare = prepare,
             .work = forward_work);

KP_OPERATION(permuto_backward, .summary = "The lattice's gradients to its table and the positions",
             .header = "kernels/permuto/permuto.h", .params = params, .tensors = backward_tensors,
             .cases = cases, .shape = shape, .generate = generate, .prepare = prepare,
             .work = backward_work);
