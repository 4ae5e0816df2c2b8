/* libkernproof runs each operation with the variant that was measured fastest on this GPU. For an
 * operation NAME, whose argument struct is in kernels/FAMILY/, there are:
 *
 *   kp_NAME_args kp_NAME_defaults(void);
 *   kp_status kp_NAME(const kp_NAME_args *args, const kp_call *call);
 *   kp_status kp_NAME_workspace(const kp_NAME_args *args, const kp_call *call, size_t *bytes);
 *   kp_status kp_NAME_choice(const kp_NAME_args *args, const kp_call *call, kp_choice *choice);
 *   kp_status kp_NAME_prepare(kp_NAME_args *args);
 *
 * They may be called from any thread. On a GPU they allocate nothing and wait for nothing, so a
 * launch can be captured in a CUDA graph. Structs grow only at their end, and the typed functions
 * pass on the sizes that the caller was built with.
 */
#ifndef KERNPROOF_LIBRARY_H
#define KERNPROOF_LIBRARY_H

#include "kernproof/types.h"

#define KP_API __attribute__((visibility("default")))

/* Further values of kp_status. */
enum {
    KP_BAD_ARGUMENTS =
        -16, /* a parameter out of range, a null tensor, a missing or stale `prepare` */
    KP_BAD_WORKSPACE = -17, /* too small, or not aligned to 256 bytes */
    KP_NO_GPU = -18,
    KP_BAD_PICKS = -19,
};

typedef struct {
    const char *name; /* as in cudaDeviceProp */
    kp_device device;
} kp_gpu_model;

/* How to run. All zero, or a null pointer, means the current GPU's default stream. */
typedef struct {
    kp_stream stream;
    void *workspace; /* its contents need not last between calls */
    size_t workspace_bytes;
    const kp_gpu_model *gpu; /* choose as for this GPU, and not for the current one */
    bool deterministic;      /* only variants that repeat bit for bit */
    bool prepared;           /* the arguments have been through kp_NAME_prepare */
    bool emulate;            /* run on the CPU, on host pointers: slow, and for tests */
} kp_call;

/* The same as in a header that `kernproof pick` writes. */
#ifndef KP_PICK_DEFINED
#define KP_PICK_DEFINED
typedef struct {
    const char *gpu;
    int32_t sm, multiprocessors;
    const char *op;
    const char *settings; /* where it was measured: "n=4096 degree=4" */
    int64_t from, to;     /* the values of the first size that it is for */
    const char *variant;
    const char *knobs; /* "block=256 items=2" */
    double median_us;
} kp_pick;
#endif

#define KP_CHOICE_KNOBS 8

/* What a call would run. Its pointers last as long as the process. */
typedef struct {
    const char *variant;
    const kp_pick *pick; /* the measurement behind the choice; null if there is none */
    size_t workspace_bytes;
    bool deterministic;
    int32_t knob_count;
    int32_t knob_values[KP_CHOICE_KNOBS];
    const char *knob_names[KP_CHOICE_KNOBS];
} kp_choice;

#ifdef __cplusplus
extern "C" {
#endif

/* Why this thread's last failed call failed. */
KP_API const char *kp_last_error(void);

KP_API const char *kp_library_version(void);

/* What the typed functions call. Bindings for other languages can call them too. */
KP_API kp_status kp_library_defaults(const char *op, void *args, size_t args_size);
KP_API kp_status kp_library_prepare(const char *op, void *args, size_t args_size);
KP_API kp_status kp_library_choose(const char *op, const void *args, size_t args_size,
                                   const kp_call *call, size_t call_size, kp_choice *choice,
                                   size_t choice_size);
KP_API kp_status kp_library_launch(const char *op, const void *args, size_t args_size,
                                   const kp_call *call, size_t call_size);
KP_API kp_status kp_library_use_picks(const kp_pick *picks, size_t count, size_t pick_size);

/* In libkernproof_picks: kp_use_picks, from a file that `kernproof pick` wrote. On failure the
 * picks stay as they were, and `message`, which may be null, says why. */
KP_API kp_status kp_load_picks(const char *path, char *message, size_t message_size);

/* Puts a copy of these picks ahead of the built-in ones, in place of any earlier; a count of 0
 * leaves the built-in ones alone in charge. Other threads may be calling meanwhile, so the copy is
 * never freed. It fails if no pick names a variant that the library can use. */
static inline kp_status kp_use_picks(const kp_pick *picks, size_t count)
{
    return kp_library_use_picks(picks, count, sizeof *picks);
}

#ifdef __cplusplus
}
#endif

#define KP_DEFINE_FUNCTIONS(op)                                                                  \
    static inline kp_##op##_args kp_##op##_defaults(void)                                        \
    {                                                                                            \
        kp_##op##_args args;                                                                     \
        kp_library_defaults(#op, &args, sizeof args);                                            \
        return args;                                                                             \
    }                                                                                            \
    static inline kp_status kp_##op##_prepare(kp_##op##_args *args)                              \
    {                                                                                            \
        return kp_library_prepare(#op, args, sizeof *args);                                      \
    }                                                                                            \
    static inline kp_status kp_##op##_choice(const kp_##op##_args *args, const kp_call *call,    \
                                             kp_choice *choice)                                  \
    {                                                                                            \
        return kp_library_choose(#op, args, sizeof *args, call, sizeof *call, choice,            \
                                 sizeof *choice);                                                \
    }                                                                                            \
    static inline kp_status kp_##op##_workspace(const kp_##op##_args *args, const kp_call *call, \
                                                size_t *bytes)                                   \
    {                                                                                            \
        kp_choice choice;                                                                        \
        const kp_status status = kp_##op##_choice(args, call, bytes ? &choice : NULL);           \
        if (bytes)                                                                               \
            *bytes = choice.workspace_bytes;                                                     \
        return status;                                                                           \
    }                                                                                            \
    static inline kp_status kp_##op(const kp_##op##_args *args, const kp_call *call)             \
    {                                                                                            \
        return kp_library_launch(#op, args, sizeof *args, call, sizeof *call);                   \
    }

/* The library's own files do without the typed functions, which are generated from them. */
#ifndef KP_NO_TYPED_FUNCTIONS
#include "kernproof/functions.h"
#endif

#endif
