/* Clusters run one after another, and within one each warp runs until it must wait: as far out of
 * step as CUDA allows. Only when those that run wait for a flag does another start beside them. */
#include "harness/backend/ptx/executor/barriers.h"

#include "harness/support/memory.h"

#include <stdlib.h>

enum {
    RECURSION_BYTES = 8 << 10,
    MAX_BLOCKS = 1 << 26,
    /* A wait is hopeless after this many rounds and instructions in which nothing changed. */
    STALLED_ROUNDS = 4096,
    STALLED_INSTRUCTIONS = 1 << 21,
    /* Enough to judge a launch's size by, or to find the other side of a hazard. */
    SAMPLE_INSTRUCTIONS = 1 << 17,
};

typedef struct {
    ptx_grid grid;
    ptx_device *device;
    ptx_cluster **clusters; /* the first `running` run, and the rest are spare */
    size_t cluster_count, running;
    kp_tour tour;
    bool *started;
    uint64_t started_count, lowest_unstarted;

    uint64_t first_instruction, progress, last_progress_at, hazard_at;
    uint32_t idle_rounds, waiting_rounds;
} scheduler;

/* A GPU starts blocks in order, and a block that waits may count on that. */
static void admit(scheduler *s, bool in_order)
{
    uint64_t index = 0;
    do
        index = in_order ? s->lowest_unstarted++ : kp_tour_next(&s->tour);
    while (s->started[index]);
    s->started[index] = true;
    s->started_count++;
    s->idle_rounds = s->waiting_rounds = 0;
    if (s->running == s->cluster_count) {
        s->clusters = kp_grow(s->clusters, s->cluster_count, sizeof(ptx_cluster *));
        s->clusters[s->cluster_count++] = ptx_cluster_new(&s->grid);
    }
    ptx_cluster_start(s->clusters[s->running++], index);
}

bool ptx_fit_together(const ptx_launch *launch, uint64_t blocks)
{
    enum { MULTIPROCESSORS = 132 };
    return blocks <= MULTIPROCESSORS * 32 &&
           blocks * ptx_volume(launch->block) <= MULTIPROCESSORS * 2048;
}

static bool can_admit(const scheduler *s)
{
    const uint64_t blocks = (s->running + 1) * ptx_volume(s->grid.launch->cluster);
    return s->started_count < s->tour.count && ptx_fit_together(s->grid.launch, blocks);
}

/* Gives each warp a turn. Returns one that waits for a flag, if any does. */
static const ptx_warp *run_cluster(scheduler *s, ptx_cluster *cluster)
{
    const uint32_t per_block = cluster->blocks->warp_count;
    kp_tour tour = kp_tour_start(&s->device->schedule, (uint64_t)cluster->block_count * per_block);
    const ptx_warp *spinner = NULL;
    bool any_ran = false;
    for (uint64_t i = 0; i < tour.count; i++) {
        const uint32_t number = (uint32_t)kp_tour_next(&tour);
        ptx_warp *warp = &cluster->blocks[number / per_block].warps[number % per_block];
        warp->spinning = 0;
        if (!(warp->live & ~warp->blocked & ~warp->gathering))
            continue;
        any_ran = true;
        ptx_run_warp(warp);
        spinner = warp->spinning ? warp : spinner;
    }
    if (!any_ran)
        ptx_report_deadlock(cluster);
    return spinner;
}

static void refuse_size(ptx_device *device, double instructions)
{
    ptx_add_finding(&device->checker.findings, PTX_CANNOT_RUN,
                    "the case is too large for ptx: a launch takes about %.2g warp instructions, "
                    "and the limit, which grows with --timeout, is %.2g",
                    instructions, (double)device->instruction_limit);
}

static void retire(scheduler *s, size_t position)
{
    ptx_cluster *done = s->clusters[position];
    s->clusters[position] = s->clusters[--s->running];
    s->clusters[s->running] = done;
    s->waiting_rounds = 0;

    const uint64_t spent = s->device->warp_instructions - s->first_instruction;
    const double whole = (double)s->first_instruction +
                         (double)spent * (double)s->tour.count / (double)s->started_count;
    if (spent > SAMPLE_INSTRUCTIONS && s->started_count < s->tour.count &&
        whole > (double)s->device->instruction_limit)
        refuse_size(s->device, whole);
}

static void handle_spin_wait(scheduler *s, const ptx_warp *spinner)
{
    ptx_device *device = s->device;
    if (s->progress != s->grid.progress) {
        s->progress = s->grid.progress;
        s->last_progress_at = device->warp_instructions;
        s->idle_rounds = 0;
    }
    s->idle_rounds++;
    s->waiting_rounds++;
    device->nanoseconds_slept += 1000ULL * s->idle_rounds;
    if ((s->idle_rounds > 2 || s->waiting_rounds > STALLED_ROUNDS) && can_admit(s)) {
        admit(s, true);
    } else if (s->idle_rounds > STALLED_ROUNDS &&
               device->warp_instructions - s->last_progress_at > STALLED_INSTRUCTIONS) {
        const uint32_t lane = ptx_first_lane(spinner->spinning);
        ptx_fault(spinner, &s->grid.launch->program->code[spinner->pc[lane]], lane,
                  "a barrier or flag cannot complete",
                  "waits for ever, as no thread that can run changes what it polls,");
    }
}

/* Behind a hazard the values are arbitrary, and a loop may never end. */
static bool is_over(scheduler *s)
{
    ptx_findings *findings = &s->device->checker.findings;
    if (!ptx_found_hazard(findings))
        s->hazard_at = s->device->warp_instructions;
    findings->stopped |= s->device->warp_instructions - s->hazard_at > SAMPLE_INSTRUCTIONS;
    return findings->stopped || (!s->running && s->started_count == s->tour.count);
}

static void run_grid(scheduler *s)
{
    while (!is_over(s)) {
        if (!s->running)
            admit(s, false);
        const ptx_warp *spinner = NULL;
        for (size_t i = s->running; i-- > 0;) {
            const ptx_warp *waiting = run_cluster(s, s->clusters[i]);
            spinner = waiting ? waiting : spinner;
            if (!s->clusters[i]->live_blocks)
                retire(s, i);
        }
        if (spinner)
            handle_spin_wait(s, spinner);
    }
}

void ptx_run_launch(const ptx_launch *launch)
{
    ptx_device *device = launch->device;
    const ptx_program *program = launch->program;
    const uint64_t blocks = ptx_volume(launch->grid);
    if (blocks > MAX_BLOCKS || device->checker.block_count > 16U * MAX_BLOCKS) {
        ptx_add_finding(&device->checker.findings, PTX_CANNOT_RUN,
                        "the case is too large for ptx: a launch has %llu blocks",
                        (unsigned long long)blocks);
        return;
    }
    scheduler s = {
        .grid = {launch,
                 {(uintptr_t)program->params, program->param_bytes, program->params,
                  "the kernel's parameters", .read_only = true},
                 program->local_bytes + (program->calls_functions ? RECURSION_BYTES : 0)},
        .device = device,
        .tour = kp_tour_start(&device->schedule, blocks / ptx_volume(launch->cluster)),
        .started = kp_alloc(blocks, sizeof(bool)),
        .first_instruction = device->warp_instructions,
        .hazard_at = device->warp_instructions,
    };
    run_grid(&s);
    for (size_t i = 0; i < s.cluster_count; i++)
        ptx_cluster_free(s.clusters[i]);
    free(s.clusters);
    free(s.started);
}
