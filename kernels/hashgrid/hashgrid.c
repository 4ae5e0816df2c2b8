/* The descriptions of the four hash-grid operations. */
#include "kernels/hashgrid/hashgrid.h"
#include "kernels/hashgrid/describe.h"
#include "kernels/hashgrid/levels.h"

typedef kp_hashgrid_args args_t;

static const kp_param params[] = {
    KP_SIZE(args_t, n, 1 << 20, 0, KP_MAX_COUNT, "points"),
    KP_INTEGER(args_t, dims, 3, 2, KP_HASHGRID_MAX_DIMS, "coordinates of a point"),
    KP_INTEGER(args_t, levels, 16, 1, KP_HASHGRID_MAX_LEVELS, "grids of rising resolution"),
    KP_INTEGER(args_t, features, 2, 1, KP_ENCODING_MAX_FEATURES, "values an entry: 1, 2, 4 or 8"),
    KP_INTEGER(args_t, log2_size, 19, 0, 30, "a hash level has at most 2 to this many entries"),
    KP_INTEGER(args_t, base_resolution, 16, 1, 1 << 24, "vertices along an axis of level 0"),
    KP_REAL(args_t, growth, 2, 1, 1024, "the ratio of each level's resolution to the last one's"),
    KP_CHOICE(args_t, grid, "hash dense tiled", "how a level's vertices share entries"),
    KP_CHOICE(args_t, hash, "coherent_prime prime reversed_prime base_convert rng",
              "the function from a vertex to its entry"),
    KP_CHOICE(args_t, interpolation, "linear smoothstep nearest",
              "the weights of a cell's corners"),
    KP_ENCODING_PARAMS(args_t),
    KP_INTEGER(args_t, exp2_ulps, 0, 0, KP_HASHGRID_MAX_ULPS,
               "the error allowed a kernel that computes the scales itself; CUDA's exp2f has 2"),
    KP_END,
};

#define ENCODED_SHAPE "[levels x features, n], or its transpose"
#define POSITIONS KP_INPUT(args_t, positions, KP_F32, "[n,dims], meant to lie in [0,1]")
#define TABLE KP_INPUT(args_t, table, KP_STORAGE, "[entries,features]")
#define GRAD_ENCODED KP_INPUT(args_t, grad_encoded, KP_STORAGE, ENCODED_SHAPE)
#define GRAD_TABLE KP_OUTPUT(args_t, grad_table, KP_STORAGE, "[entries,features]")
#define GRAD_POSITIONS KP_OUTPUT(args_t, grad_positions, KP_F32, "[n,dims]")

static const kp_tensor forward_tensors[] = {
    POSITIONS, TABLE, KP_OUTPUT(args_t, encoded, KP_STORAGE, ENCODED_SHAPE), KP_END};
static const kp_tensor backward_tensors[] = {POSITIONS, GRAD_ENCODED, GRAD_TABLE, KP_END};
static const kp_tensor backward_input_tensors[] = {POSITIONS, TABLE, GRAD_ENCODED, GRAD_POSITIONS,
                                                   KP_END};
static const kp_tensor double_backward_tensors[] = {
    POSITIONS,
    TABLE,
    GRAD_ENCODED,
    KP_INPUT(args_t, grad_grad_positions, KP_F32, "[n,dims]: what arrives at the first gradient"),
    KP_OUTPUT(args_t, grad_grad_encoded, KP_STORAGE, ENCODED_SHAPE),
    GRAD_TABLE,
    GRAD_POSITIONS,
    KP_END,
};

/* Two dense levels and two hashed ones, in three dimensions. */
#define SMALL "levels=4 log2_size=8 base_resolution=3 growth=1.7 "
#define NERF "growth=1.3819 "

#define CHECKED_CASES                                                                              \
    KP_CASE("small", KP_SMOKE, SMALL "n=1000 dtype=*"),                                            \
        KP_CASE("tiny", KP_EDGE, SMALL "n=0,1,2,33"),                                              \
        KP_CASE("tiles", KP_EDGE, SMALL "n=tiles levels=2"),                                       \
        KP_CASE("shapes", KP_EDGE, SMALL "n=67 dims=* features=1,2,4,8 interpolation=smoothstep"), \
        KP_CASE("features", KP_EDGE, SMALL "n=67 features=1,8 dtype=f16,bf16"),                    \
        KP_CASE("point_major", KP_EDGE, SMALL "n=67 features=1,2,8 layout=aos dtype=f16"),         \
        KP_CASE("hashes", KP_EDGE, SMALL "n=33 dims=2,4 log2_size=5 hash=* points=outside"),       \
        KP_CASE("grids", KP_EDGE, SMALL "n=67 grid=dense,tiled points=faces,outside"),             \
        KP_CASE("points", KP_EDGE, SMALL "n=131 points=faces,outside,wild interpolation=*"),       \
        KP_CASE("crowded", KP_EDGE | KP_REGIME, SMALL "n=2001 levels=2 points=rays,clump"),        \
        KP_CASE("reused", KP_EDGE,                                                                 \
                SMALL "n=801 levels=2 dims=2,4 features=1,2 dtype=f16 points=faces"),              \
        KP_CASE("reused", KP_EDGE, SMALL "n=801 levels=2 features=4 dtype=bf16"),                  \
        KP_CASE("reused", KP_EDGE, SMALL "n=801 levels=2 points=outside"),                         \
        KP_CASE("one_level", KP_EDGE, SMALL "n=67 levels=1 base_resolution=1,16 log2_size=1,12"),  \
        KP_CASE("many_levels", KP_EDGE, "n=33 levels=128 log2_size=5 growth=1.05"),                \
        KP_CASE("past_2_32", KP_EDGE,                                                              \
                "n=67 levels=3 log2_size=10 base_resolution=1626 growth=30"),                      \
        KP_CASE("wrapped_stride", KP_EDGE, "n=67 levels=1 log2_size=16 base_resolution=65536"),    \
        KP_CASE("misaligned", KP_EDGE, SMALL "n=131 features=2,8 dtype=f32,f16",                   \
                .misaligned = true),                                                               \
        KP_CASE("defaults", KP_BIG_EDGE, "n=100003"),                                              \
        KP_CASE("wide", KP_BIG_EDGE, NERF "n=100003 levels=6 log2_size=15 dims=2,4 features=1,8"), \
        KP_CASE("sizes", KP_SWEEP,                                                                 \
                NERF "n=2^10,2^12,2^14,2^15,2^16,2^17,2^18,2^19,2^22 dtype=f16"),                  \
        KP_CASE("tables", KP_SWEEP, NERF "log2_size=14,22 dtype=f16"),                             \
        KP_CASE("widths", KP_SWEEP, NERF "features=1,4,8 dtype=f16")

static const kp_case training_cases[] = {
    KP_CASE("nerf", KP_STANDARD, NERF "dtype=*"),
    KP_CASE("rays", KP_STANDARD, NERF "dtype=f32,f16 points=rays"),
    KP_CASE("nerf_aos", KP_STANDARD, NERF "dtype=f16 layout=aos"),
    CHECKED_CASES,
    KP_CASE("slices", KP_EDGE,
            "n=9001 levels=3 log2_size=11 base_resolution=7 growth=2.4 dtype=f32,f16 layout=aos"),
    KP_CASE("misaligned_aos", KP_EDGE, SMALL "n=131 dtype=f32,bf16 layout=aos", .misaligned = true),
    KP_CASE("ragged", KP_BIG_EDGE, NERF "n=300007 dtype=f32,f16 points=uniform,outside"),
    /* Around the sizes at which sorting the points starts to pay. */
    KP_CASE("crossover", KP_SWEEP, NERF "n=2^14,2^15,2^16,2^17,2^18 dtype=f32,bf16"),
    KP_CASE("crossover", KP_SWEEP, NERF "n=2^14,2^15,2^16,2^17 dtype=f16 layout=aos"),
    KP_CASE("crossover", KP_SWEEP, NERF "n=2^14,2^16,2^18 log2_size=14,22 dtype=f16"),
    KP_END,
};

static const kp_case derivative_cases[] = {
    KP_CASE("nerf", KP_STANDARD, NERF "dtype=f32,f16"),
    KP_CASE("rays", KP_SWEEP, NERF "dtype=f32,f16 points=rays"),
    CHECKED_CASES,
    KP_END,
};

static kp_shape shape_of(const args_t *args, const kp_tensor *tensor)
{
    if (tensor->dtype == KP_F32)
        return KP_SHAPE(args->n, args->dims);
    if (tensor->offset == offsetof(args_t, table) || tensor->offset == offsetof(args_t, grad_table))
        return KP_SHAPE(args->entries, args->features);
    return KP_ENCODED_SHAPE(args);
}

static double generate(const args_t *args, int tensor, int64_t index, uint64_t seed)
{
    if (tensor != 0)
        return kp_uniform(seed, index, -1, 1);
    const kp_hashgrid_level *level = &args->level[index / args->dims % args->levels];
    const double cell = (double)kp_random_below(~seed, index, level->resolution);
    return kp_generated_position(args->points, args->dims, index, seed,
                                 (cell + 0.5) / fmax((double)level->scale, 1));
}

/* Neighbours along axis 0 share a sector on a level that is not hashed, and under the coherent
 * hash. */
static double least_sectors(const args_t *args)
{
    const double entry_bytes = (double)kp_dtype_size(args->dtype) * args->features;
    const bool nearest = args->interpolation == KP_INTERPOLATE_NEAREST;
    double sectors = 0;
    for (const kp_hashgrid_level *level = args->level; level < args->level + args->levels;
         level++) {
        const bool coherent = level->axes || args->hash == KP_HASH_COHERENT_PRIME;
        const double run = coherent ? fmax(1, 32 / entry_bytes) : 1;
        const double visits = nearest ? 1 : ldexp(1 + 1 / run, args->dims - 1);
        sectors += kp_least_sectors((double)args->n * visits, run,
                                    pow(level->resolution, args->dims), level->size, entry_bytes);
    }
    return sectors;
}

/* Few points leave most of the table unread. */
static void gather_work(const args_t *args, kp_work *work)
{
    const double entry_bytes = (double)kp_dtype_size(args->dtype) * args->features;
    const int corners = args->interpolation == KP_INTERPOLATE_NEAREST ? 1 : 1 << args->dims;
    for (int32_t l = 0; l < args->levels; l++) {
        const double size = args->level[l].size;
        work->bytes -= entry_bytes * size * exp(-(double)args->n * corners / size);
    }
    work->gathers = least_sectors(args);
}

/* A multiply-add for each feature of each corner. No atomic is charged: points can be grouped by
 * the part of the table that they touch, and that part summed on chip. */
static void scatter_work(const args_t *args, kp_work *work)
{
    if (args->interpolation != KP_INTERPOLATE_NEAREST)
        work->fp32 = ldexp((double)args->n * args->levels * args->features, args->dims);
}

static void second_order_work(const args_t *args, kp_work *work)
{
    gather_work(args, work);
    scatter_work(args, work);
}

#define DESCRIBE(pass, text, its_cases, its_work)                                             \
    static kp_shape pass##_shape(const args_t *args, int tensor)                              \
    {                                                                                         \
        return shape_of(args, &pass##_tensors[tensor]);                                       \
    }                                                                                         \
    KP_OPERATION(hashgrid_##pass, .summary = text, .header = "kernels/hashgrid/hashgrid.h",   \
                 .params = params, .tensors = pass##_tensors, .cases = its_cases,             \
                 .shape = pass##_shape, .generate = generate, .prepare = kp_hashgrid_lay_out, \
                 .work = its_work)

DESCRIBE(forward, "Interpolate a multiresolution hash grid at each point", training_cases,
         gather_work);
DESCRIBE(backward, "The hash grid's gradient to its table", training_cases, scatter_work);
DESCRIBE(backward_input, "The hash grid's gradient to the positions", derivative_cases,
         gather_work);
DESCRIBE(double_backward, "The gradients of the hash grid's gradient to the positions",
         derivative_cases, second_order_work);
