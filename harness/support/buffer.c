#include "harness/support/buffer.h"

#include "harness/support/files.h"

#include <malloc.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, CACHE_LINE = 64 };

size_t kp_address_space(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

void kp_fit_threads_to_address_space(void)
{
    /* Each has a stack of 8 MiB, and would have a heap of 64 MiB. */
    const size_t most = kp_address_space() >> 26;
    if ((size_t)omp_get_max_threads() * 8 > most)
        mallopt(M_ARENA_MAX, 1);
    if ((size_t)omp_get_max_threads() > most)
        omp_set_num_threads(most ? (int)most : 1);
}

size_t kp_host_capacity(void)
{
    static size_t capacity;
    if (capacity)
        return capacity;
    capacity = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    char *text = NULL;
    size_t length = 0;
    kp_error ignored;
    if (kp_read_file("/sys/fs/cgroup/memory.max", 1 << 16, &text, &length, &ignored)) {
        const size_t limit = strtoull(text, NULL, 10);
        if (limit && limit < capacity)
            capacity = limit;
        free(text);
    }
    if (kp_address_space() < capacity)
        capacity = kp_address_space();
    capacity -= capacity / 8;
    return capacity;
}

void *kp_buffer(size_t bytes)
{
    if (bytes > kp_host_capacity())
        return NULL;
    /* Page faults cost more than generating the values does. So freed memory stays on the heap
     * for the next case, and large buffers ask for huge pages. */
    const bool large = bytes >= 4 * (size_t)HUGE_PAGE;
    if (large) {
        mallopt(M_MMAP_MAX, 0);
        mallopt(M_TRIM_THRESHOLD, -1);
    }
    void *data = NULL;
    if (posix_memalign(&data, large ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1) != 0)
        return NULL;
    if (large)
        madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}
