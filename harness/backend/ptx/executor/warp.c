/* Which lanes of a warp run next, and the loop that runs them. */
#include "harness/backend/ptx/costs/requests.h"
#include "harness/backend/ptx/executor/barriers.h"

#include <stdarg.h>
#include <stdio.h>

enum { TIME_SLICE = 1 << 16 };

ptx_phrase ptx_lane_text(const ptx_warp *warp, uint32_t lane)
{
    const ptx_launch *launch = warp->grid->launch;
    return ptx_thread_text(launch->grid, launch->block, warp->block->index,
                           warp->index * PTX_LANES + lane);
}

void ptx_fault(const ptx_warp *warp, const ptx_instruction *in, uint32_t lane, const char *problem,
               const char *does, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, does);
    vsnprintf(text, sizeof text, does, arguments);
    va_end(arguments);
    kp_make_printable(text);
    ptx_add_finding(ptx_findings_of(warp), PTX_FAULT, "%s: %s %s at %s", problem,
                    ptx_lane_text(warp, lane).text, text, ptx_place_text(in).text);
}

static void park(ptx_warp *warp, uint32_t lanes, uint32_t pc)
{
    if (lanes == PTX_ALL_LANES)
        for (int lane = 0; lane < PTX_LANES; lane++)
            warp->pc[lane] = pc;
    else
        PTX_EACH_LANE (lane, lanes)
            warp->pc[lane] = pc;
}

/* Collective instructions. */

static const ptx_instruction *instruction_at(const ptx_warp *warp, uint32_t lane)
{
    return &warp->grid->launch->program->code[warp->pc[lane]];
}

static uint32_t mask_of(const ptx_warp *warp, const ptx_instruction *in, uint32_t lane)
{
    return (uint32_t)ptx_read(warp, in, in->slot_count - 1U)[lane];
}

static bool all_present(const ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const uint64_t *masks = ptx_read(warp, in, in->slot_count - 1U);
    uint32_t wanted = (uint32_t)masks[ptx_first_lane(lanes)];
    uint32_t named = wanted;
    PTX_EACH_LANE (lane, in->slots[in->slot_count - 1] >= 0 ? lanes : 0) {
        wanted |= (uint32_t)masks[lane];
        named = (named & ~(1U << lane)) | ((uint32_t)masks[lane] & 1U << lane);
    }
    if (lanes & ~named)
        ptx_fault(warp, in, ptx_first_lane(lanes & ~named), "a warp operation has a wrong mask",
                  "is not in its own mask, 0x%08x,",
                  mask_of(warp, in, ptx_first_lane(lanes & ~named)));
    return !(wanted & warp->live & ~lanes);
}

/* Lanes may meet in like instructions on different paths. Each brings its own operands. */
static void run_from_different_paths(ptx_warp *warp, uint32_t lanes)
{
    ptx_instruction joint = *instruction_at(warp, ptx_first_lane(lanes));
    for (unsigned s = 0; s < joint.slot_count; s++) {
        PTX_EACH_LANE (lane, lanes)
            warp->registers[s][lane] = ptx_read(warp, instruction_at(warp, lane), s)[lane];
        joint.slots[s] = (ptx_slot)s;
    }
    joint.run(warp, &joint, lanes);
    for (unsigned s = 0; s < joint.result_count; s++)
        PTX_EACH_LANE (lane, lanes)
            ptx_result(warp, instruction_at(warp, lane), s)[lane] = warp->registers[s][lane];
}

static bool can_meet(const ptx_instruction *a, const ptx_instruction *b)
{
    return a == b ||
           (a->run == b->run && a->mode == b->mode && a->slot_count == b->slot_count &&
            a->slot_count <= PTX_SCRATCH_REGISTERS && a->space == PTX_GENERIC && !a->vector);
}

static void complete_gatherings(ptx_warp *warp)
{
    for (uint32_t open = warp->gathering; open;) {
        const uint32_t first = ptx_first_lane(open);
        const ptx_instruction *in = instruction_at(warp, first);
        const uint32_t wanted = mask_of(warp, in, first) & warp->live;
        uint32_t present = 0;
        bool one_path = true;
        PTX_EACH_LANE (lane, wanted & warp->gathering) {
            const ptx_instruction *other = instruction_at(warp, lane);
            if (other == in ||
                (can_meet(in, other) && (mask_of(warp, other, lane) & warp->live) == wanted))
                present |= 1U << lane;
            one_path &= other == in;
        }
        open &= ~present & (open - 1);
        if (present != wanted || !present)
            continue;
        if (one_path)
            in->run(warp, in, present);
        else
            run_from_different_paths(warp, present);
        warp->gathering &= ~present;
        PTX_EACH_LANE (lane, present)
            warp->pc[lane]++;
    }
}

void ptx_exit_lanes(ptx_warp *warp, uint32_t lanes)
{
    warp->live &= ~lanes;
    warp->grid->progress++;
    if (!warp->live && warp->grid->launch->warps)
        ptx_count_exit(warp->grid->launch->warps, warp);
    if (!warp->live && --warp->block->live_warps == 0)
        warp->block->cluster->live_blocks--;
    complete_gatherings(warp);
    ptx_barriers_after_exit(warp);
}

/* The loop. */

static uint32_t guard_lanes(const ptx_warp *warp, const ptx_instruction *in)
{
    const uint64_t *predicate = warp->registers[in->guard];
    uint32_t lanes = 0;
#pragma GCC unroll 32
    for (int lane = 0; lane < PTX_LANES; lane++)
        lanes |= (uint32_t)(predicate[lane] & 1) << lane;
    return in->guard_negated ? ~lanes : lanes;
}

static bool poll_is_unchanged(ptx_warp *warp)
{
    uint64_t *earlier = warp->earlier_polls;
    const uint64_t polled = warp->polled;
    warp->polled = 0;
    for (int i = 0; i < PTX_REMEMBERED_POLLS; i++)
        if (earlier[i] == polled)
            return warp->grid->spun = true;
    memmove(earlier + 1, earlier, (PTX_REMEMBERED_POLLS - 1) * sizeof *earlier);
    earlier[0] = polled;
    return false;
}

/* Does what an instruction that is not plain does to `on`, of the running `lanes`. Returns the
 * lanes that still run, at *pc; the others are parked. */
static uint32_t steer(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes, uint32_t on,
                      uint32_t *pc)
{
    if (in->flow == PTX_COLLECTIVE && all_present(warp, in, on)) {
        in->run(warp, in, on);
        return lanes;
    }
    if ((in->flow == PTX_JUMP || in->flow == PTX_REPEAT) && on == lanes) {
        *pc = in->target;
        if (in->flow == PTX_JUMP || !warp->polled || !poll_is_unchanged(warp))
            return lanes;
        warp->spinning |= lanes;
    }
    park(warp, lanes, *pc);
    if (in->flow == PTX_JUMP) {
        park(warp, on, in->target);
    } else if (in->flow == PTX_COLLECTIVE) {
        park(warp, on, *pc - 1);
        warp->gathering |= on;
        complete_gatherings(warp);
    } else if (in->flow != PTX_REPEAT) {
        in->run(warp, in, on);
    }
    return 0;
}

/* Until they part, wait, or reach the next lanes at `limit`. */
static void run_lanes(ptx_warp *warp, uint32_t lanes, uint32_t pc, uint32_t limit, uint64_t until)
{
    ptx_device *device = warp->device;
    const ptx_instruction *code = warp->grid->launch->program->code;
    ptx_tally *tallies = warp->grid->launch->tallies;
    const uint64_t lane_count = (uint64_t)__builtin_popcount(lanes);
    do {
        if (tallies)
            tallies[pc].of[KP_INSTRUCTIONS]++;
        const ptx_instruction *in = &code[pc++];
        const uint32_t on = in->guarded ? lanes & guard_lanes(warp, in) : lanes;
        warp->instructions += !in->hidden;
        device->warp_instructions += !in->hidden;
        device->thread_instructions += in->hidden ? 0 : lane_count;
        if (!on)
            continue;
        if (in->flow == PTX_PLAIN)
            in->run(warp, in, on);
        else if (!steer(warp, in, lanes, on, &pc))
            return;
        else if (in->flow == PTX_REPEAT && device->warp_instructions > until)
            break;
    } while (pc < limit && !device->checker.findings.stopped);
    park(warp, lanes, pc);
}

/* Lanes in a call finish it before the others go on. */
static uint32_t deepest(const ptx_warp *warp, uint32_t lanes)
{
    uint32_t depth = 0;
    PTX_EACH_LANE (lane, lanes & warp->calling)
        if (warp->stacks[lane].depth > depth)
            depth = warp->stacks[lane].depth;
    PTX_EACH_LANE (lane, depth ? lanes : 0)
        lanes &= ~((uint32_t)(warp->stacks[lane].depth < depth) << lane);
    return lanes;
}

void ptx_run_warp(ptx_warp *warp)
{
    const uint64_t until = warp->device->warp_instructions + TIME_SLICE;
    while (!ptx_findings_of(warp)->stopped && warp->device->warp_instructions <= until) {
        const uint32_t ready = warp->live & ~(warp->blocked | warp->gathering | warp->spinning);
        uint32_t lowest = UINT32_MAX, next = UINT32_MAX, lanes = 0;
        PTX_EACH_LANE (lane, deepest(warp, ready)) {
            const uint32_t pc = warp->pc[lane];
            if (pc < lowest) {
                next = lowest;
                lowest = pc;
                lanes = 0;
            } else if (pc > lowest && pc < next) {
                next = pc;
            }
            lanes |= (uint32_t)(pc == lowest) << lane;
        }
        if (!lanes)
            return;
        run_lanes(warp, lanes, lowest, next, until);
    }
}
