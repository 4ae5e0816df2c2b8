/* The launch settings that both tiled passes share. */
#ifndef VARIANTS_SPLAT_TILED_KNOBS_H
#define VARIANTS_SPLAT_TILED_KNOBS_H

#include "kernproof/device.h"

namespace
{

constexpr int MOST_THREADS = 256;

enum { WARPS_KNOB, JOBS_KNOB };
const kp_knob tiled_knobs[] = {
    KP_KNOB("warps", 4, 2, 8),       /* of a block */
    KP_KNOB("jobs", 32, 16, 48, 64), /* for each multiprocessor, that crowded tiles may add */
    KP_END,
};

inline int64_t job_budget(const kp_context *context)
{
    return int64_t{context->knobs[JOBS_KNOB]} * context->device->multiprocessors;
}

} // namespace

#endif
