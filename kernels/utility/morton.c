/* The descriptions of morton_encode and morton_decode. Generated inputs are random bits. */
#include "kernels/utility/utility.h"
#include "kernproof/operation.h"

#define PARAMS(Args)                                                                   \
    {                                                                                  \
        KP_SIZE(Args, n, 1 << 25, 0, KP_MAX_COUNT, "points"),                          \
            KP_INTEGER(Args, bits, 30, 30, 63, "30 or 63: the bits in a code"), KP_END \
    }

static const kp_param encode_params[] = PARAMS(kp_morton_encode_args);
static const kp_param decode_params[] = PARAMS(kp_morton_decode_args);

enum { CODES, CODES64, POINTS };

static const kp_tensor encode_tensors[] = {
    KP_OUTPUT(kp_morton_encode_args, codes, KP_U32, "[n], under bits=30"),
    KP_OUTPUT(kp_morton_encode_args, codes64, KP_U64, "[n], under bits=63"),
    KP_INPUT(kp_morton_encode_args, points, KP_I32, "[n,3]: the low 10 or 21 bits count"),
    KP_END,
};

static const kp_tensor decode_tensors[] = {
    KP_INPUT(kp_morton_decode_args, codes, KP_U32, "[n], under bits=30"),
    KP_INPUT(kp_morton_decode_args, codes64, KP_U64, "[n], under bits=63"),
    KP_OUTPUT(kp_morton_decode_args, points, KP_I32, "[n,3]"),
    KP_END,
};

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "n=3001 bits=30,63"),
    KP_CASE("stream", KP_STANDARD, "n=2^25 bits=30,63"),
    KP_CASE("sizes", KP_SWEEP, "n=2^10,2^14,2^18,2^20,2^22 bits=30"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,2,3,4,5 bits=30,63"),
    KP_CASE("tiles", KP_EDGE, "n=tiles bits=30,63"),
    KP_CASE("misaligned", KP_EDGE, "n=1,1031 bits=30,63", .misaligned = true),
    KP_END,
};

static kp_shape shape_of(int64_t n, int32_t bits, int tensor)
{
    if (tensor == POINTS)
        return KP_SHAPE(n, 3);
    return tensor == (bits == 30 ? CODES : CODES64) ? KP_SHAPE(n) : KP_ABSENT;
}

static kp_shape encode_shape(const kp_morton_encode_args *args, int tensor)
{
    return shape_of(args->n, args->bits, tensor);
}

static kp_shape decode_shape(const kp_morton_decode_args *args, int tensor)
{
    return shape_of(args->n, args->bits, tensor);
}

static const char *check_bits(int32_t bits)
{
    return bits == 30 || bits == 63 ? NULL : "bits must be 30 or 63";
}

static const char *prepare_encode(kp_morton_encode_args *args)
{
    return check_bits(args->bits);
}

static const char *prepare_decode(kp_morton_decode_args *args)
{
    return check_bits(args->bits);
}

KP_OPERATION(morton_encode, .summary = "Interleave the bits of three coordinates",
             .header = "kernels/utility/utility.h", .params = encode_params,
             .tensors = encode_tensors, .cases = cases, .shape = encode_shape,
             .prepare = prepare_encode);

KP_OPERATION(morton_decode, .summary = "Split Morton codes into their three coordinates",
             .header = "kernels/utility/utility.h", .params = decode_params,
             .tensors = decode_tensors, .cases = cases, .shape = decode_shape,
             .prepare = prepare_decode, .one_argument = true);
