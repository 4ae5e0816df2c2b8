/* The vocabulary that operations, variants and their callers share. */
#ifndef KERNPROOF_TYPES_H
#define KERNPROOF_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero is success, a positive value is a cudaError_t, and a negative value is one of these. */
typedef int32_t kp_status;
enum {
    KP_OK = 0,
    KP_UNSUPPORTED = -1,     /* no code path takes these arguments */
    KP_BAD_LAUNCH = -2,      /* the grid is larger than CUDA allows */
    KP_EMULATION_ERROR = -3, /* the emulator stopped a kernel, and holds the reason */
};

typedef enum {
    KP_F32 = 0,
    KP_F16 = 1,
    KP_BF16 = 2,
    KP_F64 = 3,
    KP_U8 = 4,
    KP_I32 = 5,
    KP_U32 = 6,
    KP_I64 = 7,
    KP_U64 = 8,
    KP_E4M3 = 9, /* fp8 without infinities, as in CUDA and PyTorch's float8_e4m3fn */
    KP_E5M2 = 10,
    KP_I8 = 11,
    KP_I16 = 12,
    KP_BOOL = 13, /* a byte that is 0 or 1 */
    /* In tensor descriptors only: */
    KP_STORAGE = 64, /* the operation's `dtype` parameter */
    KP_COMPUTE = 65, /* f64 under dtype=f64, else f32 */
    /* In a variant's `computes_in` only: */
    KP_TF32 = 66,
} kp_dtype;

typedef struct {
    uint32_t struct_size;
    int32_t sm; /* compute capability: 90 is 9.0 */
    int32_t multiprocessors;
    int64_t l2_bytes;
    int64_t shared_bytes; /* the most that one block may ask for */
} kp_device;

/* The same type as cudaStream_t. */
typedef struct CUstream_st *kp_stream;

/* What a variant gets beside its arguments. */
typedef struct {
    uint32_t struct_size;
    kp_stream stream; /* all work goes here */
    void *workspace;  /* 256-byte aligned; its contents are arbitrary at every launch */
    size_t workspace_bytes;
    const int32_t *knobs; /* one value for each knob that the variant declares, in order */
    const kp_device *device;
    struct kp_emulator *emulator; /* null on a GPU */
} kp_context;

#endif
