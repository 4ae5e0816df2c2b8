/* Copies from global to shared memory that pass through no register (cp.async, from sm_80 on). On
 * older GPUs and on the emulator they are done at once.
 *
 * A thread starts copies, commits them as a group, and later waits for the group. Other threads may
 * read what was copied only after that wait and a barrier.
 */
#ifndef KERNPROOF_DEVICE_ASYNC_COPY_H
#define KERNPROOF_DEVICE_ASYNC_COPY_H

#include "kernproof/device.h"

namespace
{

/* Copies 16 aligned bytes, past L1, if the condition holds. */
__device__ __forceinline__ void kp_copy_async(void *shared, const void *global,
                                              bool condition = true)
{
#if KP_DEVICE_SM >= 80
    asm volatile("{\n"
                 ".reg .pred p;\n"
                 "setp.ne.u32 p, %2, 0;\n"
                 "@p cp.async.cg.shared.global [%0], [%1], 16;\n"
                 "}"
                 :
                 : "r"(static_cast<unsigned>(__cvta_generic_to_shared(shared))), "l"(global),
                   "r"(static_cast<unsigned>(condition))
                 : "memory");
#else
    if (condition)
        kp_store(static_cast<unsigned *>(shared),
                 kp_load<4>(static_cast<const unsigned *>(global)));
#endif
}

/* Copies 4 bytes, through L1. */
__device__ __forceinline__ void kp_copy_word_async(unsigned *shared, const unsigned *global)
{
#if KP_DEVICE_SM >= 80
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
                 :
                 : "r"(static_cast<unsigned>(__cvta_generic_to_shared(shared))), "l"(global)
                 : "memory");
#else
    *shared = *global;
#endif
}

__device__ __forceinline__ void kp_commit_copies()
{
#if KP_DEVICE_SM >= 80
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/* Waits for all of this thread's groups but the latest `Pending`. */
template <int Pending>
__device__ __forceinline__ void kp_wait_for_copies()
{
#if KP_DEVICE_SM >= 80
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

} // namespace

#endif
