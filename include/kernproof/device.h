/* The one header that a .cu file needs. nvcc builds the file for a GPU, and the host compiler
 * builds the same file for the emulator, provided that it
 *
 *   - launches with kp_launch(kernel, grid, block, shared_bytes, context, arguments...),
 *   - declares shared memory with KP_SHARED(name, type) or KP_SHARED_DYNAMIC(name, element),
 *   - keeps inline PTX to the helpers in device/, each of which has a CPU version, and
 *   - gives its functions and types internal linkage (an unnamed namespace), or the linker would
 *     merge the two builds of a template into one.
 */
#ifndef KERNPROOF_DEVICE_H
#define KERNPROOF_DEVICE_H

#include "kernproof/variant.h"

/* What this pass compiles for: 90 is sm_90, and 0 the host or the emulator. */
#ifdef __CUDA_ARCH__
#define KP_DEVICE_SM (__CUDA_ARCH__ / 10)
#else
#define KP_DEVICE_SM 0
#endif

#ifdef __CUDACC__
#include "kernproof/device/cuda.h"
#else
#include "kernproof/device/emu.h"
#endif

#include "kernproof/device/dispatch.h"
#include "kernproof/device/memory.h"
#include "kernproof/device/numbers.h"
#include "kernproof/device/prefetch.h"

#endif
