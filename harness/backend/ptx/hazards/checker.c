#include "harness/backend/ptx/hazards/checker.h"

#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

bool ptx_launch_is_over(const ptx_checker *checker, const ptx_launch_record *earlier, bool waited)
{
    const ptx_launch_record *running = ptx_running_launch(checker);
    if (earlier->stream == running->stream)
        return earlier->sequence < (waited ? running->sequence : running->overlaps_from);
    return earlier->sequence <= checker->complete.of[earlier->stream];
}

void ptx_checker_begin_launch(ptx_checker *checker, ptx_launch_record launch,
                              const ptx_stream_clock *complete)
{
    launch.first_block = checker->block_count;
    launch.start = ++checker->clock;
    launch.overlaps_from = launch.sequence;
    for (size_t i = 0; launch.programmatic && i < checker->launch_count; i++) {
        const ptx_launch_record *earlier = &checker->launches[i];
        if (earlier->stream == launch.stream && earlier->sequence + 1 == launch.sequence)
            launch.overlaps_from =
                earlier->triggers_early ? earlier->overlaps_from : earlier->sequence;
    }
    checker->block_count += (uint32_t)ptx_volume(launch.grid);
    checker->complete = *complete;
    checker->launches = kp_grow(checker->launches, checker->launch_count, sizeof launch);
    checker->launches[checker->launch_count++] = launch;
    for (int waited = 0; waited < 2; waited++) {
        const ptx_launch_record *first = checker->launches;
        while (ptx_launch_is_over(checker, first, waited))
            first++;
        checker->over_before[waited] = first->start;
    }
}

const ptx_launch_record *ptx_launch_of(const ptx_checker *checker, uint32_t block)
{
    const ptx_launch_record *launch = ptx_running_launch(checker);
    while (launch->first_block > (block & ~PTX_COPY_ENGINE))
        launch--;
    return launch;
}

static ptx_release *entry_for(const ptx_checker *checker, const void *address)
{
    size_t at = (uintptr_t)address * 0x9E3779B97F4A7C15ULL >> 32;
    for (;; at++) {
        ptx_release *entry = &checker->releases[at & (checker->release_capacity - 1)];
        if (!entry->address || entry->address == address)
            return entry;
    }
}

static void grow_releases(ptx_checker *checker)
{
    ptx_release *old = checker->releases;
    const size_t count = checker->release_capacity;
    checker->release_capacity = count ? 2 * count : 64;
    checker->releases = kp_alloc(checker->release_capacity, sizeof *old);
    for (size_t i = 0; i < count; i++)
        if (old[i].address)
            *entry_for(checker, old[i].address) = old[i];
    free(old);
}

ptx_release *ptx_find_release(ptx_checker *checker, const void *address, bool create)
{
    if (create && 2 * checker->release_count >= checker->release_capacity)
        grow_releases(checker);
    ptx_release *entry = checker->releases ? entry_for(checker, address) : NULL;
    if (entry && create && !entry->address) {
        entry->address = address;
        checker->release_count++;
    }
    return entry && entry->address ? entry : NULL;
}

void ptx_checker_free(ptx_checker *checker)
{
    ptx_findings_free(&checker->findings);
    ptx_history_free(&checker->history);
    free(checker->launches);
    free(checker->releases);
    memset(checker, 0, sizeof *checker);
}
