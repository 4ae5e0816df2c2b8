/* Dividing a workspace into arrays, each aligned to 256 bytes. */
#ifndef VARIANTS_SPLAT_COMMON_WORKSPACE_H
#define VARIANTS_SPLAT_COMMON_WORKSPACE_H

#include "kernproof/device.h"

namespace
{

/* Hands out parts of the workspace. With none, it only measures. */
struct workspace_cursor {
    void *base;
    size_t used;

    template <typename T>
    T *take(int64_t count)
    {
        const uintptr_t address = reinterpret_cast<uintptr_t>(base) + used;
        used += kp_ceil_div(count * static_cast<int64_t>(sizeof(T)), 256) * 256;
        return reinterpret_cast<T *>(address);
    }
};

} // namespace

#endif
