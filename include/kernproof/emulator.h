/* The contract between a kernel built for the CPU and the harness's emulator. Kernels do not use it
 * directly: device/emu.h turns it into CUDA's own vocabulary. */
#ifndef KERNPROOF_EMULATOR_H
#define KERNPROOF_EMULATOR_H

#include "kernproof/types.h"

typedef struct {
    uint32_t x, y, z;
} kp_index3;

typedef struct kp_emulator {
    uint32_t struct_size;
    /* Of the CUDA thread that is running. */
    kp_index3 thread, block, block_dim, grid_dim;
    uint32_t lane;

    /* Runs `body` once for every thread of the grid, and returns when all are done. */
    kp_status (*launch)(kp_stream stream, kp_index3 grid, kp_index3 block, size_t shared_bytes,
                        void (*body)(void *closure), void *closure);
    /* Fails unless work on this stream would be timed. */
    kp_status (*use_stream)(kp_stream stream);

    /* The rest is for running threads. */

    /* Waits for the block's remaining threads at source line `line`; returns how many threads
     * voted. */
    uint32_t (*barrier)(int line, bool vote);
    /* Waits for the lanes in `mask`, and returns the 32 lanes' values. `arrived` leaves out the
     * lanes that have exited. */
    const uint64_t *(*exchange)(uint32_t mask, uint64_t value, uint32_t *arrived);
    /* The block's shared variable for `site`; for a null site, its dynamic shared memory. */
    void *(*shared)(const void *site, size_t bytes);
    /* Stops the launch. It does not return. */
    void (*fault)(const char *reason);
} kp_emulator;

#endif
