/* The harness's own kernels, for its C code. Each queues its work on the context's stream. */
#ifndef HARNESS_BACKEND_CUDA_KERNELS_H
#define HARNESS_BACKEND_CUDA_KERNELS_H

#include "harness/backend/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

/* tools.cu */

/* `found` is device memory that starts zeroed. */
kp_status kp_launch_scan(const kp_context *context, const void *data, kp_dtype dtype, int64_t count,
                         uint8_t poison, kp_scan *found);
kp_status kp_launch_gather(const kp_context *context, void *to, const void *from,
                           size_t element_bytes, const int64_t *indices, int64_t count);
kp_status kp_launch_poison_shared(const kp_context *context, uint8_t poison);
/* Leaves no line of L2 persisting. `data` is as large as L2, and a multiple of 32 KiB. */
kp_status kp_launch_evict_persisting(const kp_context *context, void *data, size_t bytes);

/* In host memory that the GPU can reach. */
typedef struct {
    volatile int released, gave_up;
} kp_blocking_flags;

kp_status kp_launch_blocking_kernel(const kp_context *context, kp_blocking_flags *flags,
                                    uint64_t nanoseconds);

/* difference.cu */

kp_status kp_launch_rank_differences(const kp_context *context,
                                     const struct kp_difference_search *search);

/* probes.cu */

typedef enum {
    KP_PROBE_EMPTY,
    KP_PROBE_WRITE,
    KP_PROBE_READ,
    KP_PROBE_COPY,
    KP_PROBE_FP32,
    KP_PROBE_FP64,
    KP_PROBE_EXP,
    KP_PROBE_GATHERS,
    KP_PROBE_ATOMICS,
    KP_PROBE_TF32, /* from here on, of the tensor cores */
    KP_PROBE_F16,
    KP_PROBE_BF16,
    KP_PROBE_FP64_MATRIX,
    KP_PROBE_COUNT,
} kp_probe;

/* Works on `data`, whose size is a multiple of 64 KiB, and says how many bytes or operations. */
kp_status kp_launch_probe(const kp_context *context, kp_probe probe, void *data, size_t bytes,
                          double *amount);

/* tensor_probes.cu */

/* The amount is 0 where this GPU's peak cannot be measured. */
kp_status kp_launch_tensor_probe(const kp_context *context, kp_probe probe, void *data,
                                 double *amount);

#ifdef __cplusplus
}
#endif

#endif
