/* Runs a CUDA grid on one CPU thread, with a fiber for each CUDA thread that must wait.
 *
 * Blocks run one after another. A warp runs until all its lanes stand at a barrier or have exited,
 * and only then the next: as far out of step as CUDA allows, so that a missing barrier shows.
 */
#ifndef HARNESS_BACKEND_EMU_SCHEDULER_H
#define HARNESS_BACKEND_EMU_SCHEDULER_H

#include "harness/backend/backend.h"
#include "kernproof/emulator.h"

enum { KP_EMU_SHARED_BYTES = 227 << 10 };

/* The members of a kp_device: an H100 but for its few multiprocessors, so that persistent grids
 * loop at small sizes. */
#define KP_EMU_DEVICE sizeof(kp_device), 90, 3, 50 << 20, KP_EMU_SHARED_BYTES

extern kp_emulator kp_the_emulator;

/* The only stream that launches may use. */
kp_stream kp_scheduler_stream(void);

/* Also forgets the last fault. */
void kp_scheduler_set_order(kp_order order, uint64_t seed);

/* Why a launch returned KP_EMULATION_ERROR, or "". */
const char *kp_scheduler_fault(void);

#endif
