/* libkernproof for other languages: any operation by name, on DLPack tensors that are checked. No
 * argument struct is needed. A failure leaves its cause in kp_last_error. */
#ifndef KERNPROOF_DLPACK_H
#define KERNPROOF_DLPACK_H

#include "kernproof/dl_tensor.h"
#include "kernproof/library.h"

/* An operation under one setting of its parameters. Any number of threads may use it at once. */
typedef struct kp_dl_plan kp_dl_plan;

/* What a plan expects of one tensor. It grows only at its end. */
typedef struct {
    const char *name;
    bool output;
    bool updated; /* an output that is also read */
    kp_dtype dtype;
    int32_t ndim; /* 0: it is absent under these parameters, and its pointer is ignored */
    const int64_t *shape;
} kp_dl_slot;

#ifdef __cplusplus
extern "C" {
#endif

/* `settings` are words such as "n=1000 degree=4 dtype=f16"; the other parameters keep their
 * defaults. `host` is null but for a ragged operation: then it has a place for each tensor, and
 * those of the structure, such as offsets, hold a copy on the CPU. */
KP_API kp_status kp_dl_plan_create(const char *op, const char *settings,
                                   const kp_dl_tensor *const *host, kp_dl_plan **plan);
KP_API void kp_dl_plan_free(kp_dl_plan *plan);

/* In the operation's order. Null past the last. It lasts as long as the plan. */
KP_API const kp_dl_slot *kp_dl_plan_slot(const kp_dl_plan *plan, size_t position);

/* As kp_library_choose: the variant, and the workspace that it needs. */
KP_API kp_status kp_dl_choose(const kp_dl_plan *plan, const kp_call *call, size_t call_size,
                              kp_choice *choice, size_t choice_size);

/* As kp_library_launch. Each tensor must have its slot's dtype and shape, be row-major, and lie on
 * the current GPU, or on the CPU under `emulate`. Otherwise it returns KP_BAD_ARGUMENTS. */
KP_API kp_status kp_dl_launch(const kp_dl_plan *plan, const kp_dl_tensor *const *tensors,
                              size_t count, const kp_call *call, size_t call_size);

#ifdef __cplusplus
}
#endif

#endif
