#include "harness/backend/ptx/costs/requests.h"

enum { SECTOR_BYTES = 32, BANK_BYTES = 4, BANKS = 32, LINE_BYTES = 128, REMEMBERED = 1024 };
enum { RESIDENT_WARPS = 132 * 64 }; /* on an H200 */

/* Writes the lanes' values in rising order, each once, and returns how many there are. Most
 * requests are in that order already. */
static uint32_t distinct(const uint64_t values[PTX_LANES], uint32_t lanes, uint64_t *sorted)
{
    uint32_t count = 0;
    PTX_EACH_LANE (lane, lanes) {
        uint32_t at = count;
        while (at > 0 && sorted[at - 1] > values[lane])
            at--;
        if (at > 0 && sorted[at - 1] == values[lane])
            continue;
        for (uint32_t i = count++; i > at; i--)
            sorted[i] = sorted[i - 1];
        sorted[at] = values[lane];
    }
    return count;
}

/* The host's allocator places a __device__ variable, and a GPU starts it on a sector. */
static uint64_t origin_of(const ptx_area *area)
{
    return area && area->kind == PTX_VARIABLE ? area->start : 0;
}

static bool is_constant(const ptx_warp *warp, const ptx_area *area)
{
    return area == &warp->grid->params || (area->kind == PTX_VARIABLE && area->read_only);
}

/* An access is aligned to its size, so it lies in one sector. */
static void count_global(uint8_t *counts, const ptx_tally *tally, const ptx_request *request,
                         uint32_t lanes)
{
    const bool reads = request->kind == PTX_LOAD;
    uint64_t addresses[PTX_LANES];
    const uint32_t count = distinct(request->addresses, lanes, addresses);
    const uint64_t origin = origin_of(request->areas[ptx_first_lane(lanes)]);
    uint32_t sectors = 1;
    for (uint32_t i = 1; i < count; i++)
        sectors +=
            (addresses[i] - origin) / SECTOR_BYTES != (addresses[i - 1] - origin) / SECTOR_BYTES;
    uint32_t fewest = (count * request->bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
    if (request->kind == PTX_UPDATE) {
        counts[KP_ATOMICS] = (uint8_t)__builtin_popcount(lanes);
        counts[KP_SCATTERED_ATOMIC_SECTORS] = (uint8_t)(sectors - fewest);
        return;
    }
    if (tally->in_bulk)
        sectors = fewest = (request->addresses[ptx_first_lane(lanes)] - origin) % SECTOR_BYTES == 0;
    else
        counts[reads ? KP_READ_REQUESTS : KP_WRITE_REQUESTS] = 1;
    counts[reads ? KP_READ_SECTORS : KP_WRITTEN_SECTORS] = (uint8_t)sectors;
    counts[reads ? KP_FEWEST_READ_SECTORS : KP_FEWEST_WRITTEN_SECTORS] = (uint8_t)fewest;
}

static bool agree_in_pairs(const ptx_request *request, uint32_t lanes, uint32_t apart)
{
    PTX_EACH_LANE (lane, lanes)
        if (lanes >> (lane ^ apart) & 1 &&
            request->addresses[lane] != request->addresses[lane ^ apart])
            return false;
    return true;
}

/* The banks serve 128 bytes a pass: a whole warp's words, half a warp's 8 bytes, or a quarter's 16.
 * Twice as many lanes load together if they ask for the same in pairs. */
static uint32_t bank_conflicts(const ptx_request *request, uint32_t lanes, uint32_t bytes)
{
    const uint32_t width = bytes > BANK_BYTES ? bytes : BANK_BYTES;
    const uint32_t places = BANKS * BANK_BYTES / width;
    const bool paired = places < PTX_LANES && request->kind == PTX_LOAD &&
                        (agree_in_pairs(request, lanes, 1) || agree_in_pairs(request, lanes, 2));
    const uint32_t together = paired ? 2 * places : places;
    uint64_t words[PTX_LANES];
    for (uint32_t lane = 0; lane < PTX_LANES; lane++)
        words[lane] = request->addresses[lane] >> __builtin_ctz(width);

    uint32_t conflicts = 0;
    for (uint32_t first = 0; first < PTX_LANES; first += together) {
        const uint32_t group = lanes & PTX_ALL_LANES >> (PTX_LANES - together) << first;
        uint64_t wanted[PTX_LANES];
        uint8_t queued[BANKS] = {0};
        uint32_t passes = 1;
        for (uint32_t i = distinct(words, group, wanted); i-- > 0;) {
            const uint32_t depth = ++queued[wanted[i] & (places - 1)];
            passes = depth > passes ? depth : passes;
        }
        conflicts += passes - 1;
    }
    return conflicts;
}

/* The width of the access that ptxas makes of this one and its neighbours. It joins those that it
 * can prove aligned, which are nearly those that are aligned in every lane. */
static uint32_t joined_bytes(const ptx_tally *tally, const ptx_request *request, uint32_t lanes)
{
    if (!tally->run)
        return request->bytes;
    const uint64_t first = request->addresses[ptx_first_lane(lanes)];
    uint64_t differences = 0;
    PTX_EACH_LANE (lane, lanes)
        differences |= request->addresses[lane] ^ first;
    for (uint32_t bytes = 16; bytes > request->bytes; bytes /= 2) {
        const uint32_t whole = ((1U << bytes) - 1) << (PTX_RUN_MIDDLE - first % bytes);
        if (differences % bytes == 0 && (tally->run & whole) == whole)
            return bytes;
    }
    return request->bytes;
}

static void count_shared(uint8_t *counts, const ptx_tally *tally, const ptx_request *request,
                         uint32_t lanes)
{
    if (request->kind == PTX_UPDATE) {
        counts[KP_SHARED_ATOMICS] = (uint8_t)__builtin_popcount(lanes);
        counts[KP_ATOMIC_BANK_CONFLICTS] = (uint8_t)bank_conflicts(request, lanes, request->bytes);
        return;
    }
    const uint32_t bytes = joined_bytes(tally, request, lanes);
    if (request->addresses[ptx_first_lane(lanes)] % bytes != 0)
        return; /* the first of the joined accesses counts for all */
    counts[KP_SHARED_REQUESTS] = 1;
    counts[KP_BANK_CONFLICTS] = (uint8_t)bank_conflicts(request, lanes, bytes);
}

static void count_afresh(uint8_t *counts, const ptx_tally *tally, const ptx_warp *warp,
                         const ptx_request *request)
{
    uint32_t global = 0;
    uint32_t shared = 0;
    PTX_EACH_LANE (lane, request->lanes) {
        const ptx_area *area = request->areas[lane];
        if (!area)
            counts[KP_LOCAL_REQUESTS] = 1;
        else if (area->kind >= PTX_SHARED_VARIABLE)
            shared |= 1U << lane;
        else if (!is_constant(warp, area))
            global |= 1U << lane;
    }
    if (global)
        count_global(counts, tally, request, global);
    if (shared && !tally->in_bulk)
        count_shared(counts, tally, request, shared);
}

/* All that a request's counts depend on. An instruction repeats a few of these over and over. */
typedef struct {
    uint32_t lanes, bytes, run;
    uint8_t kind, memory, in_bulk;
    uint8_t phase;             /* of the first address, in its line */
    uint64_t steps[PTX_LANES]; /* from the first address */
} pattern;

void ptx_count_request(ptx_tally *tally, ptx_warp *warp, const ptx_request *request)
{
    static struct {
        pattern pattern;
        uint8_t counts[KP_INSTRUCTIONS];
    } remembered[REMEMBERED];
    if (!request->lanes)
        return;
    const ptx_area *area = request->areas[ptx_first_lane(request->lanes)];
    if (area && is_constant(warp, area)) {
        /* The constant cache serves one address at a time. */
        uint64_t addresses[PTX_LANES];
        tally->of[KP_CONSTANT_REPLAYS] +=
            distinct(request->addresses, request->lanes, addresses) - 1;
        return;
    }
    warp->has_worked |= area != NULL;
    if (tally->is_free || (tally->in_bulk && request->kind == PTX_UPDATE))
        return;
    const uint64_t first = request->addresses[ptx_first_lane(request->lanes)];
    pattern seen = {request->lanes,
                    request->bytes,
                    tally->run,
                    (uint8_t)request->kind,
                    area ? (uint8_t)area->kind : UINT8_MAX,
                    tally->in_bulk,
                    (uint8_t)((first - origin_of(area)) % LINE_BYTES),
                    {0}};
    if (request->lanes == PTX_ALL_LANES)
        for (uint32_t lane = 0; lane < PTX_LANES; lane++)
            seen.steps[lane] = request->addresses[lane] - first;
    else
        PTX_EACH_LANE (lane, request->lanes)
            seen.steps[lane] = request->addresses[lane] - first;

    const size_t at =
        ((uintptr_t)tally / sizeof *tally * 37 + seen.phase / 4 + seen.kind) % REMEMBERED;
    uint8_t *counts = remembered[at].counts;
    if (memcmp(&remembered[at].pattern, &seen, sizeof seen) != 0) {
        remembered[at].pattern = seen;
        count_afresh(memset(counts, 0, sizeof remembered[at].counts), tally, warp, request);
    }
    for (kp_count kind = 0; kind < KP_INSTRUCTIONS; kind++)
        tally->of[kind] += counts[kind];
}

void ptx_count_exit(ptx_warp_tally *tally, const ptx_warp *warp)
{
    if (warp->has_worked)
        tally->working++;
    else if (tally->idle++ < RESIDENT_WARPS)
        tally->idle_instructions += warp->instructions;
}
