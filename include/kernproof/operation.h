/* What an operation is: parameters, tensors, cases and inputs. The harness fills the operation's
 * argument struct, `kp_NAME_args`, through this description.
 *
 * A case is set up in this order: its parameters; its `structure` inputs; `prepare`; the other
 * inputs, as declared. Every callback here sees host pointers, null for tensors not yet filled.
 */
#ifndef KERNPROOF_OPERATION_H
#define KERNPROOF_OPERATION_H

#include "kernproof/plugin.h"
#include "kernproof/random.h"
#include "kernproof/storage.h"

/* Parameters. */

typedef enum {
    KP_PARAM_SIZE = 1,    /* an int64_t or int32_t that sets how much work there is */
    KP_PARAM_INTEGER = 2, /* an int64_t or int32_t */
    KP_PARAM_REAL = 3,    /* a double or float */
    KP_PARAM_CHOICE = 4,  /* an enum: the position of a word in `choices` */
    KP_PARAM_DTYPE = 5,   /* a kp_dtype named in `choices` */
} kp_param_type;

typedef struct {
    uint32_t struct_size;
    kp_param_type type;
    const char *name;
    size_t offset, bytes;
    double initial, min, max;
    const char *choices; /* words apart by spaces; the first is the default */
    const char *help;
    const char *feeds; /* set where only the generator reads it: the inputs that it shapes */
} kp_param;

#define KP_PARAM_(Args, member, param_type)                               \
    .struct_size = sizeof(kp_param), .type = param_type, .name = #member, \
    .offset = offsetof(Args, member), .bytes = sizeof(((Args *)0)->member)
#define KP_NUMBER_(Args, member, type, first, low, high, ...)                            \
    {                                                                                    \
        KP_PARAM_(Args, member, type), .initial = (double)(first), .min = (double)(low), \
                                       .max = (double)(high), .help = __VA_ARGS__        \
    }

/* (Args, member, default, least, greatest, "help" [, .feeds = "tensor"]) */
#define KP_SIZE(Args, member, ...) KP_NUMBER_(Args, member, KP_PARAM_SIZE, __VA_ARGS__)
#define KP_INTEGER(Args, member, ...) KP_NUMBER_(Args, member, KP_PARAM_INTEGER, __VA_ARGS__)
#define KP_REAL(Args, member, ...) KP_NUMBER_(Args, member, KP_PARAM_REAL, __VA_ARGS__)
/* (Args, member, "first second", "help" [, .feeds = "tensor"]) */
#define KP_CHOICE(Args, member, words, ...)                                             \
    {                                                                                   \
        KP_PARAM_(Args, member, KP_PARAM_CHOICE), .choices = words, .help = __VA_ARGS__ \
    }
#define KP_DTYPE(Args, words)                                                            \
    {                                                                                    \
        KP_PARAM_(Args, dtype, KP_PARAM_DTYPE), .choices = words, .help = "storage type" \
    }

/* A further type, for the tensors that name it in `.dtype_from`: (Args, member, "bf16 f32",
 * "help"). The word `dtype` among its choices stands for that parameter's value, which callbacks
 * then see. */
#define KP_TENSOR_DTYPE(Args, member, words, text)                              \
    {                                                                           \
        KP_PARAM_(Args, member, KP_PARAM_DTYPE), .choices = words, .help = text \
    }

/* The customary greatest count: products with small factors cannot overflow. */
#define KP_MAX_COUNT (INT64_C(1) << 40)

/* Tensors. All are row-major. Callbacks name one by its position in the operation's table. */

typedef struct {
    uint32_t struct_size;
    bool output;
    const char *name;
    size_t offset; /* of its pointer in the argument struct */
    kp_dtype dtype;
    const char *help;
    bool structure; /* an input that `prepare` reads, such as a ragged tensor's int64 offsets */
    bool exact;     /* a floating-point output that must match exactly, as integers do */
    bool image;     /* an output of [height, width, ...], for which audits draw an error map */
    /* Under KP_STORAGE or KP_COMPUTE: the parameter that gives its type, if not the first. */
    const char *dtype_from;
    /* An integer output whose reference gives a real value: it is held to the bound, and rounded
     * to nearest with saturation. So is any integer output whose type a parameter gives. */
    bool rounded;
} kp_tensor;

#define KP_TENSOR_(Args, member, is_output, type, ...)                          \
    {                                                                           \
        .struct_size = sizeof(kp_tensor), .output = is_output, .name = #member, \
        .offset = offsetof(Args, member), .dtype = type, .help = __VA_ARGS__    \
    }
/* (Args, member, dtype, "help" [, .exact = true]) */
#define KP_INPUT(Args, member, ...) KP_TENSOR_(Args, member, false, __VA_ARGS__)
#define KP_OUTPUT(Args, member, ...) KP_TENSOR_(Args, member, true, __VA_ARGS__)

#define KP_MAX_RANK 6

/* Passed by value, so its layout is fixed. */
typedef struct {
    int32_t rank; /* 0: the tensor is absent under these parameters */
    bool updated; /* an output that is also read: it starts with generated values */
    int64_t dims[KP_MAX_RANK];
} kp_shape;

static inline kp_shape kp_shape_of(int32_t rank, int64_t d0, int64_t d1, int64_t d2, int64_t d3)
{
    const kp_shape shape = {rank, false, {d0, d1, d2, d3, 0, 0}};
    return shape;
}

static inline kp_shape kp_shape_of6(int32_t rank, int64_t d0, int64_t d1, int64_t d2, int64_t d3,
                                    int64_t d4, int64_t d5)
{
    const kp_shape shape = {rank, false, {d0, d1, d2, d3, d4, d5}};
    return shape;
}

/* With a seventh extent, `seventh` is not the placeholder, and pasting makes a name that is none.
 */
#define KP_AT_MOST_SIX_EXTENTS_END 0
#define KP_SHAPE_RANK_(d0, d1, d2, d3, d4, d5, rank, ...) rank
#define KP_SHAPE_CHECK_(d0, d1, d2, d3, d4, d5, seventh, ...) KP_AT_MOST_SIX_EXTENTS_##seventh
#define KP_SHAPE_(rank, d0, d1, d2, d3, d4, d5, ...) kp_shape_of6(rank, d0, d1, d2, d3, d4, d5)
/* One to six extents. Those past the rank mean nothing. */
#define KP_SHAPE(...)                                                              \
    KP_SHAPE_(KP_SHAPE_RANK_(__VA_ARGS__, 6, 5, 4, 3, 2, 1, 0) +                   \
                  KP_SHAPE_CHECK_(__VA_ARGS__, END, END, END, END, END, END, END), \
              __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define KP_ABSENT kp_shape_of(0, 0, 0, 0, 0)

/* Cases. */

typedef enum {
    KP_SMOKE = 1,     /* small, ordinary input: `run --suite smoke`, `check` and `audit` */
    KP_STANDARD = 2,  /* a timing workload: `run --suite standard` and `full` */
    KP_SWEEP = 4,     /* further sizes: `run --suite full` */
    KP_EDGE = 8,      /* `check` */
    KP_BIG_EDGE = 16, /* too big to emulate: `check --suite standard` and `full` */
    KP_REGIME = 32,   /* an input regime for `audit` */
} kp_case_use;

typedef struct {
    uint32_t struct_size;
    const char *name;
    uint32_t uses; /* kp_case_use bits */
    /* As for --set, apart by spaces; lists multiply: "n=1000 degree=4,8 dtype=f32,f16". The value
     * `*` is every choice, or every integer in range. The value `tiles` is the sizes around each
     * variant's tile. */
    const char *settings;
    bool misaligned; /* pointers are aligned only to their element */
} kp_case;

/* ("name", uses, "settings" [, .misaligned = true]) */
#define KP_CASE(case_name, case_uses, ...)                                    \
    {                                                                         \
        .struct_size = sizeof(kp_case), .name = case_name, .uses = case_uses, \
        .settings = __VA_ARGS__                                               \
    }

/* The least that any implementation must do. The slowest of these over its measured rate is the
 * roofline time. The harness presets `bytes` to the size of all tensors, and the rest to zero. */
typedef struct {
    uint32_t struct_size;
    double bytes;
    double fp32, fp64; /* instructions: a fused multiply-add is one */
    double exps;
    double gathers; /* reads of a random 32-byte sector that L2 holds */
    double atomics; /* fp32 atomic additions, each to a random sector */
    double matrix;  /* how many of the fp32 or fp64 multiply-adds tensor cores could do */
} kp_work;

/* What `load` works with. */
typedef struct kp_loader {
    uint32_t struct_size;
    const char *path;
    const char *text; /* the whole file, with a zero byte after it */
    size_t length;
    uint64_t seed;
    /* Room for `count` elements of an input, which the harness owns; null if memory is short. Under
     * a 16-bit dtype a KP_STORAGE tensor is filled as f32. */
    void *(*tensor)(struct kp_loader *loader, int tensor, int64_t count);
    char message[256]; /* for a refusal that needs formatting */
} kp_loader;

/* Callbacks that return text return null for success, and else the cause. */
#define KP_OPERATION_FIELDS(Args)                                                                \
    uint32_t struct_size;                                                                        \
    kp_kind kind;                                                                                \
    const char *name;                                                                            \
    size_t args_size;                                                                            \
    const char *summary;                                                                         \
    const char *header; /* the file that declares the argument struct */                         \
    const kp_param *params;                                                                      \
    const kp_tensor *tensors;                                                                    \
    const kp_case *cases;                                                                        \
    /* From parameters and from what `prepare` derived, never from tensors. */                   \
    kp_shape (*shape)(const Args *args, int tensor);                                             \
    /* One element of an input, from any thread. The seed is the tensor's own. Optional: by      \
     * default floats are uniform in [-1, 1] and integers have random bits. */                   \
    double (*generate)(const Args *args, int tensor, int64_t index, uint64_t seed);              \
    /* Optional, untimed. Refuses bad arguments and stores derived values in them. */            \
    const char *(*prepare)(Args * args);                                                         \
    /* Optional. Reads a file given by --in that is no .npy: sets parameters, fills inputs. */   \
    const char *(*load)(Args * args, int tensor, kp_loader *loader);                             \
    void (*work)(const Args *args, kp_work *work); /* optional */                                \
    /* Each row of the first input that is present, 2 or 4 bytes, decides its own row of the     \
     * output: audits sweep every bit pattern. Further inputs are generated as usual. */         \
    bool one_argument;                                                                           \
    /* For the library, where `prepare` reads tensors: a digest of the parameters that `prepare` \
     * reads and of what it derives, and the offset of the uint32_t that keeps it. */            \
    uint32_t (*checksum)(const Args *args);                                                      \
    size_t checksum_offset;                                                                      \
    /* Optional, and asked before `generate`: an element's exact bits, as they are stored. A     \
     * double cannot carry a signalling NaN, or every 64-bit integer. False leaves it to         \
     * `generate`. */                                                                            \
    bool (*generate_bits)(const Args *args, int tensor, int64_t index, uint64_t seed,            \
                          uint64_t *bits);

typedef struct {
    KP_OPERATION_FIELDS(void)
} kp_operation;

/* In a .cu file, give the fields in the order above. */
#define KP_OPERATION(op, ...)                                                           \
    KP_REGISTER(operation_##op, KP_OPERATION_FIELDS(kp_##op##_args), KP_KIND_OPERATION, \
                .name = #op, .args_size = sizeof(kp_##op##_args), __VA_ARGS__)

#endif
