#include "harness/support/buffer.h"

#include "harness/support/files.h"
#include "harness/support/text.h"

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

/* Empty if it cannot be read. */
static kp_strings lines_of(const char *path)
{
    kp_strings lines = {0};
    char *text = NULL;
    size_t length = 0;
    if (kp_read_file(path, 1 << 16, &text, &length, &(kp_error){0}))
        kp_strings_split(&lines, text, "\n");
    free(text);
    return lines;
}

/* Each group above has a limit of its own. It leaves `group` empty. */
static size_t least_limit(const char *mount, char *group, const char *name, size_t least)
{
    char *path = kp_format("%s%s/%s", mount, group, name);
    kp_strings lines = lines_of(path);
    const size_t limit = lines.count ? strtoull(lines.items[0], NULL, 10) : 0; /* "max" is 0 */
    kp_strings_free(&lines);
    free(path);
    least = limit && limit < least ? limit : least;
    char *slash = strrchr(group, '/');
    if (!slash)
        return least;
    *slash = '\0';
    return least_limit(mount, group, name, least);
}

size_t kp_cgroup_limit(const char *membership, const char *mount)
{
    size_t least = SIZE_MAX;
    char *v1_mount = kp_format("%s/memory", mount);
    kp_strings lines = lines_of(membership);
    for (size_t i = 0; i < lines.count; i++) {
        char *line = lines.items[i];
        char *v1 = strstr(line, ":memory:");
        if (kp_starts_with(line, "0::"))
            least = least_limit(mount, line + strlen("0::"), "memory.max", least);
        else if (v1)
            least = least_limit(v1_mount, v1 + strlen(":memory:"), "memory.limit_in_bytes", least);
    }
    kp_strings_free(&lines);
    free(v1_mount);
    return least;
}

size_t kp_host_capacity(void)
{
    static size_t capacity;
    if (capacity)
        return capacity;
    capacity = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const size_t limit = kp_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    if (limit < capacity)
        capacity = limit;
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
