/* The descriptions of trim and extract_dimension, which pick columns. */
#include "kernels/utility/utility.h"
#include "kernproof/operation.h"

enum { INPUT, OUTPUT, OUTPUT_F32 };

/* Memory is read in sectors of 32 bytes. This is what that spares of n rows. */
static double unread_bytes(int64_t n, int64_t width, int64_t used, kp_dtype dtype)
{
    const double size = (double)kp_dtype_size(dtype);
    return (double)n * fmax((double)width * size - 32 * ceil((double)used * size / 32), 0);
}

static const kp_param trim_params[] = {
    KP_SIZE(kp_trim_args, n, 1 << 23, 0, KP_MAX_COUNT, "rows"),
    KP_SIZE(kp_trim_args, width, 16, 0, 1 << 20, "values in a row of x"),
    KP_INTEGER(kp_trim_args, dims, 3, 0, 1 << 20, "values that are kept"),
    KP_DTYPE(kp_trim_args, "f32 f16 bf16"),
    KP_INTEGER(kp_trim_args, cast, 0, 0, 1, "1: the output is fp32"),
    KP_END,
};

static const kp_tensor trim_tensors[] = {
    KP_INPUT(kp_trim_args, x, KP_STORAGE, "[n,width]"),
    KP_OUTPUT(kp_trim_args, y, KP_STORAGE, "[n,dims], under cast=0", .exact = true),
    KP_OUTPUT(kp_trim_args, y_f32, KP_F32, "[n,dims], under cast=1", .exact = true),
    KP_END,
};

static const kp_case trim_cases[] = {
    KP_CASE("small", KP_SMOKE, "n=1001 dtype=* cast=*"),
    KP_CASE("padded", KP_STANDARD, "n=2^23 dtype=f16 cast=1"),
    KP_CASE("dims", KP_SWEEP, "n=2^23 dims=3,4,12,15 dtype=f32,f16"),
    KP_CASE("sizes", KP_SWEEP, "n=2^10,2^14,2^18,2^20,2^22 dtype=f16 cast=1"),
    KP_CASE("tiny", KP_EDGE, "n=0,1 dims=0,1,16"),
    KP_CASE("dims", KP_EDGE, "n=301 width=16,18 dims=2,4,8,15 dtype=f16 cast=*"),
    KP_CASE("long", KP_EDGE, "n=5 width=4104 dims=257,4100"),
    KP_CASE("tiles", KP_EDGE, "n=tiles width=2 dims=1"),
    KP_CASE("misaligned", KP_EDGE, "n=67 dims=8 dtype=f32,bf16 cast=*", .misaligned = true),
    KP_END,
};

static kp_shape trim_shape(const kp_trim_args *args, int tensor)
{
    if (tensor == INPUT)
        return KP_SHAPE(args->n, args->width);
    return tensor == (args->cast ? OUTPUT_F32 : OUTPUT) ? KP_SHAPE(args->n, args->dims) : KP_ABSENT;
}

static const char *trim_prepare(kp_trim_args *args)
{
    return args->dims <= args->width ? NULL : "dims must not exceed width";
}

static void trim_work(const kp_trim_args *args, kp_work *work)
{
    work->bytes -= unread_bytes(args->n, args->width, args->dims, args->dtype);
}

KP_OPERATION(trim, .summary = "Drop the padding at the end of each row",
             .header = "kernels/utility/utility.h", .params = trim_params, .tensors = trim_tensors,
             .cases = trim_cases, .shape = trim_shape, .prepare = trim_prepare, .work = trim_work);

typedef kp_extract_dimension_args extract_args;

static const kp_param extract_params[] = {
    KP_SIZE(extract_args, n, 1 << 24, 0, KP_MAX_COUNT, "points"),
    KP_SIZE(extract_args, fan_in, 4, 1, 1 << 20, "features of a point"),
    KP_INTEGER(extract_args, fan_out, 4, 1, 1 << 20, "1: the feature itself; else a colour"),
    KP_INTEGER(extract_args, dim, 0, 0, (1 << 20) - 1, "the feature"),
    KP_CHOICE(extract_args, layout, "soa aos", "of encoded"),
    KP_DTYPE(extract_args, "f32 f16 bf16"),
    KP_END,
};

static const kp_tensor extract_tensors[] = {
    KP_INPUT(extract_args, encoded, KP_STORAGE, "[fan_in,n] or [n,fan_in]"),
    KP_OUTPUT(extract_args, y, KP_F32, "[n,fan_out]", .exact = true),
    KP_END,
};

static const kp_case extract_cases[] = {
    KP_CASE("small", KP_SMOKE, "n=1001 dim=2 layout=* dtype=*"),
    KP_CASE("image", KP_STANDARD, "n=2^24 dim=2 dtype=f16"),
    KP_CASE("fans", KP_SWEEP, "n=2^25 fan_out=1,3,4 dim=2 layout=* dtype=f16"),
    KP_CASE("sizes", KP_SWEEP, "n=2^10,2^14,2^18,2^20,2^22 dim=2 dtype=f16"),
    KP_CASE("tiny", KP_EDGE, "n=0,1 fan_in=1 fan_out=1,4"),
    KP_CASE("fans", KP_EDGE, "n=301 fan_in=5 fan_out=1,2,3,5,8 dim=4 layout=*"),
    KP_CASE("tiles", KP_EDGE, "n=tiles fan_out=1 layout=aos"),
    KP_CASE("far_feature", KP_EDGE | KP_REGIME, "n=2 fan_in=2^17 fan_out=20000 dim=131071"),
    KP_CASE("misaligned", KP_EDGE, "n=67 fan_out=1,4 dtype=f16", .misaligned = true),
    KP_END,
};

static kp_shape extract_shape(const extract_args *args, int tensor)
{
    if (tensor == OUTPUT)
        return KP_SHAPE(args->n, args->fan_out);
    return args->layout == KP_ENCODED_AOS ? KP_SHAPE(args->n, args->fan_in)
                                          : KP_SHAPE(args->fan_in, args->n);
}

static const char *extract_prepare(extract_args *args)
{
    return args->dim < args->fan_in ? NULL : "dim must be less than fan_in";
}

static void extract_work(const extract_args *args, kp_work *work)
{
    work->bytes -= args->layout == KP_ENCODED_AOS
                       ? unread_bytes(args->n, args->fan_in, 1, args->dtype)
                       : unread_bytes(1, args->n * args->fan_in, args->n, args->dtype);
}

KP_OPERATION(extract_dimension, .summary = "Show one feature of an encoding as values or colours",
             .header = "kernels/utility/utility.h", .params = extract_params,
             .tensors = extract_tensors, .cases = extract_cases, .shape = extract_shape,
             .prepare = extract_prepare, .work = extract_work);
