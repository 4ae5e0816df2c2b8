/* How an operation is computed: the descriptor of one variant. */
#ifndef KERNPROOF_VARIANT_H
#define KERNPROOF_VARIANT_H

#include "kernproof/plugin.h"

/* A way in which a baseline is wrong because its source is. It excuses wrong values, and only
 * where it applies. A plugin's are ignored on a built-in operation. */
typedef struct {
    uint32_t struct_size;
    const char *name;
    const char *description;
    bool (*applies)(const void *args); /* sees host pointers */
    bool by_parameters; /* `applies` reads no tensor, so the library can steer clear of it */
} kp_defect;

#define KP_DEFECT_(defect_name, text, test, reads_no_tensor)                                  \
    {                                                                                         \
        sizeof(kp_defect), defect_name, text, (bool (*)(const void *))(test), reads_no_tensor \
    }

/* (name, description, test). The test takes the operation's own argument struct. */
#define KP_DEFECT(defect_name, text, test) KP_DEFECT_(defect_name, text, test, false)
#define KP_PARAMETER_DEFECT(defect_name, text, test) KP_DEFECT_(defect_name, text, test, true)

#define KP_MAX_KNOBS 8
#define KP_MAX_KNOB_VALUES 16

/* A launch setting that changes speed but not meaning. */
typedef struct {
    uint32_t struct_size;
    const char *name;
    int32_t values[KP_MAX_KNOB_VALUES]; /* positive; the first is the default */
} kp_knob;

#define KP_KNOB(knob_name, ...)     \
    {                               \
        sizeof(kp_knob), knob_name, \
        {                           \
            __VA_ARGS__             \
        }                           \
    }

#define KP_VARIANT_FIELDS(Args)                                                                    \
    uint32_t struct_size;                                                                          \
    kp_kind kind;                                                                                  \
    const char *op;                                                                                \
    size_t args_size;                                                                              \
    const char *source;                                                                            \
    const char *name;                                                                              \
    const char *summary;                                                                           \
    const char *improves_on;                                                                       \
    int64_t tile;       /* sizes around its multiples are checked */                               \
    int32_t min_sm;     /* the oldest GPU that it runs on: 90 is sm_90 */                          \
    bool deterministic; /* the same bits at every launch; the harness holds it to that */          \
    bool synchronises;  /* it waits for the GPU or allocates; the harness finds that out anyway */ \
    double approximate; /* a plugin's own limit on its relative L2 error */                        \
    const kp_knob *knobs;                                                                          \
    const kp_defect *defects;                                                                      \
    /* Optional: null if it takes these parameters, else the reason. Tensors are null. */          \
    const char *(*refuses)(const Args *args, const kp_context *context);                           \
    /* Optional: bytes of workspace. Tensors are null. */                                          \
    size_t (*workspace)(const Args *args, const kp_context *context);                              \
    /* Queues all the work on context->stream. It never allocates, waits or prints. */             \
    kp_status (*launch)(const Args *args, const kp_context *context);                              \
    /* Speed-ups are measured against it, and it may have defects. Where a plugin sets this for    \
     * none of an operation's variants, those whose names begin with "naive" have it. */           \
    bool baseline;                                                                                 \
    /* KP_TF32, KP_F16 or KP_BF16: operands and intermediate values may be rounded to it. */       \
    kp_dtype computes_in;                                                                          \
    /* KP_F16: so may the partial results of sums. Each element's bound follows from both. */      \
    kp_dtype accumulates_in;

typedef struct {
    KP_VARIANT_FIELDS(void)
} kp_variant;

#ifdef __CUDACC__
#define KP_KIND_VARIANT KP_KIND_CUDA_VARIANT
#else
#define KP_KIND_VARIANT KP_KIND_EMU_VARIANT
#endif

#define KP_VARIANT_(id, op_name, ...)                                                        \
    KP_REGISTER(id, KP_VARIANT_FIELDS(kp_##op_name##_args), KP_KIND_VARIANT, .op = #op_name, \
                .args_size = sizeof(kp_##op_name##_args), .source = __FILE__, __VA_ARGS__)

/* Give the fields in the order above, from `name` on. */
#define KP_VARIANT(op_name, ...) KP_VARIANT_(KP_PASTE(variant_, __COUNTER__), op_name, __VA_ARGS__)

#endif
