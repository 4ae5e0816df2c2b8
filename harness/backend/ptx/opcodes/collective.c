/* What the lanes of a warp compute together. Each lane has a mask of its own, in the last slot. */
#include "harness/backend/ptx/opcodes/lanewise.h"

enum { UP, DOWN, BUTTERFLY, INDEX };
enum { ALL, ANY, UNIFORM, BALLOT };

static const uint64_t *masks_of(const ptx_warp *warp, const ptx_instruction *in)
{
    return ptx_read(warp, in, in->slot_count - 1U);
}

static void finish(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes, const ptx_row values)
{
    ptx_write(warp, in, 0, lanes, values);
    ptx_order_meet(warp->order, ptx_with_exited(warp, lanes));
}

/* Sound code may drop the value, so this is no hazard. */
static void note_absent_source(const ptx_warp *warp, const ptx_instruction *in, uint32_t lane,
                               int source)
{
    ptx_findings *findings = ptx_findings_of(warp);
    if (ptx_finding_is_new(findings, PTX_NOTE, in, NULL))
        ptx_add_finding(findings, PTX_NOTE,
                        "a shuffle's value is undefined, and must not be used: %s reads lane %d, "
                        "which %s, at %s",
                        ptx_lane_text(warp, lane).text, source,
                        warp->live >> source & 1 ? "is not in its mask" : "has exited or never ran",
                        ptx_place_text(in).text);
}

/* What a lane that takes no part yields is undefined. Here it is all ones: a NaN. */
static void run_shuffle(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const uint64_t *values = ptx_read(warp, in, 2), *distances = ptx_read(warp, in, 3);
    const uint64_t *controls = ptx_read(warp, in, 4), *masks = masks_of(warp, in);
    ptx_row results, in_range;
    for (int lane = 0; lane < PTX_LANES; lane++) {
        const int by = distances[lane] & 31, segment = controls[lane] >> 8 & 31;
        const int edge = (lane & segment) | ((int)(controls[lane] & 31) & ~segment);
        const int sources[] = {lane - by, lane + by, lane ^ by, (lane & segment) | (by & ~segment)};
        in_range[lane] = in->mode == UP ? sources[UP] >= edge : sources[in->mode] <= edge;
        const int source = in_range[lane] ? sources[in->mode] : lane;
        results[lane] = lanes >> source & 1 ? values[source] : UINT64_MAX;
        if (!((lanes & masks[lane]) >> source & 1) && lanes >> lane & 1)
            note_absent_source(warp, in, (uint32_t)lane, source);
    }
    ptx_write(warp, in, 1, lanes, in_range);
    finish(warp, in, lanes, results);
}

static void run_vote(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const uint64_t *votes = ptx_read(warp, in, 1), *masks = masks_of(warp, in);
    uint32_t ballot = 0;
    ptx_row results;
    for (int lane = 0; lane < PTX_LANES; lane++)
        ballot |= (uint32_t)(votes[lane] & 1) << lane;
    for (int lane = 0; lane < PTX_LANES; lane++) {
        const uint32_t voters = (uint32_t)masks[lane] & lanes, own = ballot & voters;
        const uint32_t outcomes[] = {own == voters, own != 0, own == voters || !own, own};
        results[lane] = outcomes[in->mode];
    }
    finish(warp, in, lanes, results);
}

static void run_match(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const uint64_t *values = ptx_read(warp, in, 2), *masks = masks_of(warp, in);
    const uint64_t bits = ptx_width_of(in->type).mask;
    ptx_row results = {0}, unanimous = {0};
    PTX_EACH_LANE (lane, lanes) {
        const uint32_t members = (uint32_t)masks[lane] & lanes;
        PTX_EACH_LANE (other, members)
            results[lane] |= (uint64_t)(((values[lane] ^ values[other]) & bits) == 0) << other;
        unanimous[lane] = results[lane] == members;
        if (in->mode == ALL && !unanimous[lane])
            results[lane] = 0;
    }
    ptx_write(warp, in, 1, lanes, unanimous);
    finish(warp, in, lanes, results);
}

static uint64_t reduce(const ptx_instruction *in, const uint64_t *values, uint32_t members)
{
    const ptx_width w = ptx_width_of(in->type);
    uint64_t total = values[ptx_first_lane(members)];
    PTX_EACH_LANE (lane, members & (members - 1)) {
        const uint64_t b = values[lane];
        const bool less = ptx_rank(w, b) < ptx_rank(w, total);
        const uint64_t outcomes[] = {total + b, less ? b : total, less ? total : b,
                                     total & b, total | b,        total ^ b};
        total = outcomes[in->mode];
    }
    return total;
}

static void run_redux(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    ptx_row results = {0};
    for (uint32_t rest = lanes, members = 0; rest; rest &= ~members) {
        members = ((uint32_t)masks_of(warp, in)[ptx_first_lane(rest)] & rest) | (rest & -rest);
        const uint64_t total = reduce(in, ptx_read(warp, in, 1), members);
        PTX_EACH_LANE (lane, members)
            results[lane] = total;
    }
    finish(warp, in, lanes, results);
}

static void run_elect(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    ptx_row leaders = {0}, elected = {0};
    PTX_EACH_LANE (lane, lanes) {
        leaders[lane] = ptx_first_lane(((uint32_t)masks_of(warp, in)[lane] & lanes) | 1U << lane);
        elected[lane] = leaders[lane] == lane;
    }
    ptx_write(warp, in, 1, lanes, elected);
    finish(warp, in, lanes, leaders);
}

static PTX_LANEWISE(run_activemask, lanes);

static void decode_collective(ptx_decoding *d, const char *modes)
{
    const int mode = modes ? ptx_take_one(d, modes) : 0;
    d->unsupported |= !ptx_take(d, "sync");
    d->malformed |= mode < 0;
    d->in.mode = (uint32_t)mode;
    d->in.flow = PTX_COLLECTIVE;
}

static void decode_shuffle(ptx_decoding *d)
{
    decode_collective(d, "up down bfly idx");
}

static void decode_vote(ptx_decoding *d)
{
    decode_collective(d, "all any uni ballot");
}

static void decode_redux(ptx_decoding *d)
{
    decode_collective(d, "add min max and or xor");
}

static void decode_elect(ptx_decoding *d)
{
    decode_collective(d, NULL);
}

const ptx_opcode ptx_collective_opcodes[] = {
    {"shfl", "b", "pssss", run_shuffle, decode_shuffle, 0},
    {"vote", "bp", "dss", run_vote, decode_vote, 0},
    {"match", "b", "pss", run_match, decode_vote, 0},
    {"redux", "bus", "dss", run_redux, decode_redux, 0},
    {"elect", NULL, "ps", run_elect, decode_elect, 0},
    {"activemask", "b", "d", run_activemask, NULL, 0},
    {0},
};
