/* Host memory for tensors, and their elements' bits. */
#ifndef HARNESS_SUPPORT_BUFFER_H
#define HARNESS_SUPPORT_BUFFER_H

#include "kernproof/storage.h"

/* The limit of `ulimit -v`, in bytes. */
size_t kp_address_space(void);
/* On a node with many cores, threads could take all of that. Call it before any are started. */
void kp_fit_threads_to_address_space(void);

/* The least memory limit of the control groups, v1 or v2, that a file such as /proc/self/cgroup
 * names, and of those above them. SIZE_MAX if there is none. */
size_t kp_cgroup_limit(const char *membership, const char *mount);

/* Bytes that this process could hold, by the machine, its control group and its address space. */
size_t kp_host_capacity(void);

/* Uninitialised; null if there is no room. Release with free. */
void *kp_buffer(size_t bytes);

/* An element's bytes, as a little-endian integer. */
static inline uint64_t kp_read_bits(const void *data, size_t element_bytes, int64_t index)
{
    switch (element_bytes) {
    case 1:
        return ((const uint8_t *)data)[index];
    case 2:
        return ((const uint16_t *)data)[index];
    case 4:
        return ((const uint32_t *)data)[index];
    default:
        return ((const uint64_t *)data)[index];
    }
}

static inline void kp_write_bits(void *data, size_t element_bytes, int64_t index, uint64_t bits)
{
    memcpy((char *)data + (size_t)index * element_bytes, &bits, element_bytes);
}

#endif
