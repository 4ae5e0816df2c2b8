/* The descriptions of sh_forward, sh_backward_stored and sh_backward. */
#include "kernels/sh/sh.h"
#include "kernels/sh/inputs.h"
#include "kernproof/operation.h"

#define COMMON_PARAMS(Args, phase_help)                                                 \
    KP_SIZE(Args, n, 1 << 22, 0, KP_MAX_COUNT, "directions"),                           \
        KP_INTEGER(Args, degree, 4, 1, KP_SH_MAX_DEGREE, "bands; K = degree^2 values"), \
        KP_CHOICE(Args, layout, "aos soa", "values are [n,K] or [K,n]"),                \
        KP_CHOICE(Args, phase, "cs none", phase_help), KP_DTYPE(Args, "f32 f16 bf16 f64")
#define PHASE_HELP "with or without the Condon-Shortley sign, (-1)^m"
#define FILL_PARAM(Args)                                                             \
    KP_CHOICE(Args, fill, "unit poles nodes scaled special", "generated directions", \
              .feeds = "dirs")

/* The cases that the three operations share. `also` is added to those that check indexing. */
#define COMMON_CASES(also)                                                           \
    KP_CASE("sizes", KP_STANDARD, "n=2^14,2^17,2^20"),                               \
        KP_CASE("sizes", KP_SWEEP, "n=2^10,2^12,2^16,2^18,2^19,2^21,2^23,2^24"),     \
        KP_CASE("degrees", KP_SWEEP, "n=2^22 degree=1,2,3,5,6,7 layout=*"),          \
        KP_CASE("degrees", KP_EDGE, "n=47,48 degree=* layout=* dtype=*" also),       \
        KP_CASE("degrees", KP_REGIME, "n=2000 degree=* layout=* dtype=*"),           \
        KP_CASE("tiny", KP_EDGE, "n=0,1,2 layout=* dtype=f32,f16" also),             \
        KP_CASE("tiles", KP_EDGE, "n=tiles degree=2,3 layout=* dtype=f32,f16" also), \
        KP_CASE("misaligned", KP_EDGE, "n=72 degree=3,8 layout=* dtype=*" also,      \
                .misaligned = true)

/* Just over 2^31 elements of values, and of a Jacobian. */
#define WIDE_VALUES KP_CASE("wide_index", KP_BIG_EDGE, "n=33554448 degree=8 layout=* dtype=bf16")
#define WIDE_JACOBIAN(also) \
    KP_CASE("wide_index", KP_BIG_EDGE, "n=11184816 degree=8 layout=* dtype=bf16" also)

#define DIRECTION_CASES(also)                                                                  \
    KP_CASE("small", KP_SMOKE, "n=336 degree=4,8 layout=* dtype=*" also),                      \
        KP_CASE("small", KP_SMOKE, "n=333 phase=none layout=* dtype=*"),                       \
        KP_CASE("unit", KP_STANDARD, "n=2^22 degree=4,8 layout=* dtype=f32,f16,bf16"),         \
        KP_CASE("unit", KP_SWEEP, "n=2^22 degree=4,8 layout=* dtype=f64"),                     \
        KP_CASE("poles", KP_EDGE, "n=96 degree=8 layout=* dtype=f32,f64 fill=poles" also),     \
        KP_CASE("nodes", KP_EDGE, "n=96 degree=8 layout=* dtype=f32,f64 fill=nodes" also),     \
        KP_CASE("scaled", KP_EDGE, "n=96 degree=8 layout=* dtype=* fill=scaled" also),         \
        KP_CASE("special", KP_EDGE, "n=512 degree=2,4 phase=none layout=* fill=special" also), \
        KP_CASE("poles", KP_REGIME, "n=2000 degree=4,8 layout=* dtype=* fill=poles"),          \
        KP_CASE("nodes", KP_REGIME, "n=2000 degree=4,8 layout=* dtype=* fill=nodes"),          \
        KP_CASE("scaled", KP_REGIME, "n=2000 degree=4,8 layout=* dtype=* fill=scaled"),        \
        KP_CASE("special", KP_REGIME, "n=512 degree=4,8 layout=* dtype=* fill=special")

static kp_shape values_shape(int64_t n, int degree, kp_sh_layout layout)
{
    return layout == KP_SH_AOS ? KP_SHAPE(n, degree * degree) : KP_SHAPE(degree * degree, n);
}

static kp_shape jacobian_shape(int64_t n, int degree, kp_sh_layout layout)
{
    return layout == KP_SH_AOS ? KP_SHAPE(n, 3, degree * degree) : KP_SHAPE(3, degree * degree, n);
}

static double direction_bytes(int64_t n, kp_dtype dtype)
{
    return 3 * (double)n * (double)kp_dtype_size(kp_compute_dtype(dtype));
}

/* sh_forward. */

enum { FORWARD_DIRS, FORWARD_VALUES, FORWARD_JACOBIAN };

static const kp_param forward_params[] = {
    COMMON_PARAMS(kp_sh_forward_args, PHASE_HELP),
    /* Spelt out, because the tensor has taken the member of this name. */
    {.struct_size = sizeof(kp_param),
     .type = KP_PARAM_INTEGER,
     .name = "jacobian",
     .offset = offsetof(kp_sh_forward_args, with_jacobian),
     .bytes = sizeof(int32_t),
     .max = 1,
     .help = "1: also write the derivatives in x, y and z"},
    FILL_PARAM(kp_sh_forward_args),
    KP_END,
};

static const kp_tensor forward_tensors[] = {
    KP_INPUT(kp_sh_forward_args, dirs, KP_COMPUTE, "[n,3]: x, y, z, used as they are"),
    KP_OUTPUT(kp_sh_forward_args, values, KP_STORAGE, "[n,K] or [K,n]"),
    KP_OUTPUT(kp_sh_forward_args, jacobian, KP_STORAGE, "[n,3,K] or [3,K,n], under jacobian=1"),
    KP_END,
};

static const kp_case forward_cases[] = {
    DIRECTION_CASES(" jacobian=0,1"),
    KP_CASE("small", KP_SMOKE, "n=333 degree=3 phase=none layout=* jacobian=1"),
    KP_CASE("unit", KP_STANDARD, "n=2^22 degree=4,8 jacobian=1"),
    KP_CASE("unit", KP_STANDARD, "n=2^22 phase=none"),
    KP_CASE("unit", KP_SWEEP, "n=2^22 degree=4,8 layout=soa jacobian=1"),
    KP_CASE("tiles", KP_EDGE, "n=tiles phase=none"),
    KP_CASE("prefetched", KP_EDGE, "n=33007,33008 degree=2 layout=*"),
    KP_CASE("overlap", KP_EDGE, "n=225,226,241,242,249,250 degree=3 layout=soa dtype=f32,f16"),
    KP_CASE("jacobian", KP_REGIME, "n=2000 degree=4,8 layout=* dtype=* jacobian=1"),
    COMMON_CASES(" jacobian=0,1"),
    WIDE_VALUES,
    WIDE_JACOBIAN(" jacobian=1"),
    KP_END,
};

static kp_shape forward_shape(const kp_sh_forward_args *args, int tensor)
{
    if (tensor == FORWARD_DIRS)
        return KP_SHAPE(args->n, 3);
    if (tensor == FORWARD_VALUES)
        return values_shape(args->n, args->degree, args->layout);
    return args->with_jacobian ? jacobian_shape(args->n, args->degree, args->layout) : KP_ABSENT;
}

static double forward_generate(const kp_sh_forward_args *args, int tensor, int64_t index,
                               uint64_t seed)
{
    (void)tensor;
    return kp_sh_generate_direction(args->fill, index, seed);
}

/* The first band is a constant, which needs no direction. */
static void forward_work(const kp_sh_forward_args *args, kp_work *work)
{
    if (args->degree == 1)
        work->bytes -= direction_bytes(args->n, args->dtype);
}

KP_OPERATION(sh_forward, .summary = "Real spherical harmonics of directions, and their Jacobian",
             .header = "kernels/sh/sh.h", .params = forward_params, .tensors = forward_tensors,
             .cases = forward_cases, .shape = forward_shape, .generate = forward_generate,
             .work = forward_work);

/* sh_backward_stored. */

enum { STORED_JACOBIAN, STORED_GRAD_VALUES, STORED_GRAD_DIRS };

static const kp_param stored_params[] = {
    COMMON_PARAMS(kp_sh_backward_stored_args, "no effect: the Jacobian carries its signs"),
    KP_CHOICE(kp_sh_backward_stored_args, terms, "uniform scaled cancelling special",
              "generated factors", .feeds = "jacobian grad_values"),
    KP_END,
};

static const kp_tensor stored_tensors[] = {
    KP_INPUT(kp_sh_backward_stored_args, jacobian, KP_STORAGE, "[n,3,K] or [3,K,n]"),
    KP_INPUT(kp_sh_backward_stored_args, grad_values, KP_STORAGE, "[n,K] or [K,n]"),
    KP_OUTPUT(kp_sh_backward_stored_args, grad_dirs, KP_COMPUTE, "[n,3]"),
    KP_END,
};

static const kp_case stored_cases[] = {
    KP_CASE("small", KP_SMOKE, "n=336 degree=4,8 layout=* dtype=*"),
    KP_CASE("small", KP_SMOKE, "n=333 degree=3 layout=* dtype=*"),
    KP_CASE("unit", KP_STANDARD, "n=2^22 degree=4,8"),
    KP_CASE("unit", KP_SWEEP, "n=2^22 degree=4,8 layout=* dtype=f16,bf16"),
    KP_CASE("unit", KP_SWEEP, "n=2^22 degree=4,8 layout=soa"),
    KP_CASE("scaled", KP_EDGE | KP_REGIME, "n=200 degree=4,8 layout=* dtype=* terms=scaled"),
    KP_CASE("cancelling", KP_EDGE | KP_REGIME,
            "n=200 degree=4,8 layout=* dtype=* terms=cancelling"),
    KP_CASE("special", KP_EDGE | KP_REGIME, "n=200 degree=4,7 layout=* dtype=* terms=special"),
    COMMON_CASES(""),
    WIDE_JACOBIAN(""),
    KP_END,
};

static kp_shape stored_shape(const kp_sh_backward_stored_args *args, int tensor)
{
    if (tensor == STORED_JACOBIAN)
        return jacobian_shape(args->n, args->degree, args->layout);
    if (tensor == STORED_GRAD_VALUES)
        return values_shape(args->n, args->degree, args->layout);
    return KP_SHAPE(args->n, 3);
}

static double stored_generate(const kp_sh_backward_stored_args *args, int tensor, int64_t index,
                              uint64_t seed)
{
    return kp_sh_generate_factor(args, tensor == STORED_JACOBIAN, index, seed);
}

KP_OPERATION(sh_backward_stored, .summary = "The gradient of directions, from a stored Jacobian",
             .header = "kernels/sh/sh.h", .params = stored_params, .tensors = stored_tensors,
             .cases = stored_cases, .shape = stored_shape, .generate = stored_generate);

/* sh_backward. */

enum { BACKWARD_DIRS, BACKWARD_GRAD_VALUES, BACKWARD_GRAD_DIRS };

static const kp_param backward_params[] = {
    COMMON_PARAMS(kp_sh_backward_args, PHASE_HELP),
    FILL_PARAM(kp_sh_backward_args),
    KP_END,
};

static const kp_tensor backward_tensors[] = {
    KP_INPUT(kp_sh_backward_args, dirs, KP_COMPUTE, "[n,3]: x, y, z, used as they are"),
    KP_INPUT(kp_sh_backward_args, grad_values, KP_STORAGE, "[n,K] or [K,n]"),
    KP_OUTPUT(kp_sh_backward_args, grad_dirs, KP_COMPUTE, "[n,3]"),
    KP_END,
};

static const kp_case backward_cases[] = {DIRECTION_CASES(""), COMMON_CASES(""), WIDE_VALUES,
                                         KP_END};

static kp_shape backward_shape(const kp_sh_backward_args *args, int tensor)
{
    return tensor == BACKWARD_GRAD_VALUES ? values_shape(args->n, args->degree, args->layout)
                                          : KP_SHAPE(args->n, 3);
}

static double backward_generate(const kp_sh_backward_args *args, int tensor, int64_t index,
                                uint64_t seed)
{
    return tensor == BACKWARD_DIRS ? kp_sh_generate_direction(args->fill, index, seed)
                                   : kp_uniform(seed, index, -1, 1);
}

/* The constant's gradient need not be read where it lies apart, nor directions up to the linear
 * band. */
static void backward_work(const kp_sh_backward_args *args, kp_work *work)
{
    if (args->layout == KP_SH_SOA || args->degree == 1)
        work->bytes -= (double)args->n * (double)kp_dtype_size(args->dtype);
    if (args->degree <= 2)
        work->bytes -= direction_bytes(args->n, args->dtype);
}

KP_OPERATION(sh_backward, .summary = "The gradient of directions, with the Jacobian recomputed",
             .header = "kernels/sh/sh.h", .params = backward_params, .tensors = backward_tensors,
             .cases = backward_cases, .shape = backward_shape, .generate = backward_generate,
             .work = backward_work);
