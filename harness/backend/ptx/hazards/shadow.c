#include "harness/backend/ptx/hazards/shadow.h"

#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 256, LARGEST_PIECE = 16 };
static const size_t MAX_SHADOW_BYTES = (size_t)2 << 30;

/* A site is an instruction's index, a warp and these. */
enum { STRONG = 1, FAR = 2, VOLATILE = 4, IN_FLIGHT = 8, WARP_SHIFT = 4, INDEX_SHIFT = 9 };
enum { WARP_BITS = 31 << WARP_SHIFT };

/* Some lanes' accesses. The lanes of a weak write all stored the same value. */
typedef struct {
    uint32_t time, block, lanes, site;
} record;

/* The first of each pair is the later. */
typedef struct {
    record writes[2], reads[2];
} cell;

struct ptx_shadow_page {
    cell *cells;
    uint32_t shift; /* a cell stands for 1 << shift bytes */
};

/* One lane at one cell. */
typedef struct {
    const ptx_probe *probe;
    const ptx_area *area;
    uint64_t address, start; /* of the cell, and of the access */
    uint32_t lane, over_before;
    record own;
} visit;

static uint64_t page_of(const ptx_area *area, uint64_t address)
{
    return address / PAGE_BYTES - area->start / PAGE_BYTES;
}

void ptx_shadow_free(ptx_area *area)
{
    for (uint64_t i = 0; area->shadow && i <= page_of(area, area->start + area->size); i++)
        free(area->shadow[i].cells);
    free(area->shadow);
    area->shadow = NULL;
}

static void refine(ptx_checker *checker, const ptx_area *area, ptx_shadow_page *page,
                   uint32_t shift)
{
    const size_t count = PAGE_BYTES >> shift;
    cell *cells = kp_alloc(count, sizeof *cells);
    for (size_t i = 0; page->cells && i < count; i++)
        cells[i] = page->cells[i >> (page->shift - shift)];
    if (area->kind < PTX_SHARED_VARIABLE)
        checker->shadow_bytes +=
            (count - (page->cells ? (size_t)PAGE_BYTES >> page->shift : 0)) * sizeof *cells;
    free(page->cells);
    *page = (ptx_shadow_page){cells, shift};
    if (checker->shadow_bytes > MAX_SHADOW_BYTES)
        ptx_add_finding(&checker->findings, PTX_CANNOT_RUN,
                        "the case is too large for ptx: it needs over %s of shadow memory",
                        kp_bytes_text((double)MAX_SHADOW_BYTES).text);
}

static uint32_t warp_of(const record *r)
{
    return (r->site & WARP_BITS) >> WARP_SHIFT;
}

static bool same_warp(const record *a, const record *b)
{
    return a->block == b->block && !((a->site ^ b->site) & WARP_BITS);
}

/* Reports. */

typedef struct {
    ptx_phrase thread, place;
    const ptx_instruction *in;
} accessor;

static const ptx_instruction *instruction_of(const ptx_checker *checker, const record *r)
{
    return &ptx_launch_of(checker, r->block)->program->code[r->site >> INDEX_SHIFT];
}

static accessor accessor_of(const ptx_checker *checker, const record *r, uint32_t lanes)
{
    const ptx_launch_record *launch = ptx_launch_of(checker, r->block);
    const ptx_instruction *in = instruction_of(checker, r);
    const uint32_t thread = warp_of(r) * PTX_LANES + (uint32_t)__builtin_ctz(lanes);
    const uint32_t block = (r->block & ~PTX_COPY_ENGINE) - launch->first_block;
    return (accessor){ptx_thread_text(launch->grid, launch->block, block, thread),
                      ptx_place_text(in), in};
}

static const char *verb(bool writes, const record *r)
{
    if (!(r->site & STRONG) || r->site & VOLATILE)
        return writes ? "writes" : "reads";
    return writes ? "atomically writes" : "atomically reads";
}

static const char *missing_order(const visit *v, const record *other, uint32_t lanes)
{
    const ptx_warp_order *warp = v->probe->warp;
    ptx_checker *checker = warp->block->checker;
    const ptx_launch_record *launch = ptx_launch_of(checker, other->block);
    if (launch != ptx_running_launch(checker))
        return launch->stream == ptx_running_launch(checker)->stream
                   ? "in an earlier kernel, which this one has not yet waited for"
                   : "in a kernel on another stream, with no event between";
    if (other->site & v->own.site & STRONG)
        return "and the scope of one leaves out the other";
    if (!ptx_view_lacks(&checker->history, warp->lanes[v->lane].seen, other->block, warp_of(other),
                        lanes, other->time))
        return "and the reader has no fence after it sees the flag";
    if (same_warp(other, &v->own))
        return "with no __syncwarp between";
    return other->block == v->own.block ? "with no barrier between" : "and nothing orders the two";
}

static void report(const visit *v, const record *other, uint32_t lanes, bool other_writes,
                   const char *harmless)
{
    ptx_checker *checker = v->probe->warp->block->checker;
    ptx_findings *findings = &checker->findings;
    const ptx_finding_kind kind = harmless ? PTX_NOTE : PTX_RACE;
    const ptx_instruction *earlier = instruction_of(checker, other);
    if ((harmless && v->probe->in->place.in_library && earlier->place.in_library) ||
        !ptx_finding_is_new(findings, kind, v->probe->in, earlier))
        return;
    const accessor a = accessor_of(checker, &v->own, v->own.lanes);
    const accessor b = accessor_of(checker, other, lanes);
    const char *does = verb(v->probe->kind != PTX_LOAD, &v->own);
    const unsigned long long byte = v->address - v->area->start;
    if (harmless)
        ptx_add_finding(findings, kind, "%s at %s and %s at %s %s byte %llu of %s", b.thread.text,
                        b.place.text, a.thread.text, a.place.text, harmless, byte, v->area->name);
    else if (other->site & IN_FLIGHT || other->block & PTX_COPY_ENGINE)
        ptx_add_finding(findings, kind,
                        "an async copy is not awaited: %s copies to byte %llu of %s at %s, and %s "
                        "%s it at %s",
                        b.thread.text, byte, v->area->name, b.place.text, a.thread.text, does,
                        a.place.text);
    else
        ptx_add_finding(findings, kind,
                        "race in %s memory: %s %s byte %llu of %s at %s, and %s %s it at %s, %s",
                        v->area->kind < PTX_SHARED_VARIABLE ? "global" : "shared", a.thread.text,
                        does, byte, v->area->name, a.place.text, b.thread.text,
                        verb(other_writes, other), b.place.text, missing_order(v, other, lanes));
}

static void report_unwritten(const visit *v, bool may_be_padding)
{
    ptx_checker *checker = v->probe->warp->block->checker;
    const ptx_finding_kind kind = may_be_padding ? PTX_NOTE : PTX_UNWRITTEN;
    if (!ptx_finding_is_new(&checker->findings, kind, v->probe->in, NULL))
        return;
    const accessor reader = accessor_of(checker, &v->own, v->own.lanes);
    ptx_add_finding(
        &checker->findings, kind, "%s: %s reads byte %llu of %s at %s",
        may_be_padding
            ? "unwritten shared memory is copied, which is sound for padding or bit-fields"
            : "shared memory is read but was never written",
        reader.thread.text, (unsigned long long)(v->address - v->area->start), v->area->name,
        reader.place.text);
}

/* Checks. */

/* The cheap test: whether the times alone put all of the record before this access. */
static inline bool plainly_over(const visit *v, const record *r)
{
    if (r->time < v->over_before)
        return true;
    if (r->block != v->own.block || r->site & IN_FLIGHT)
        return false;
    const ptx_warp_order *warp = v->probe->warp;
    return r->time < warp->block->synced ||
           (same_warp(r, &v->own) && (r->time < warp->synced || !(r->lanes & ~v->own.lanes)));
}

/* The lanes of a record that is not plainly over whose accesses do not happen before this one. */
static uint32_t unordered(const visit *v, const record *r, bool r_writes)
{
    const ptx_warp_order *warp = v->probe->warp;
    ptx_checker *checker = warp->block->checker;
    uint32_t lanes = r->lanes;
    if (r->site & IN_FLIGHT)
        return lanes;
    if (same_warp(r, &v->own)) {
        /* A load is over before a later shuffle or vote of its warp. */
        if (!r_writes && r->time < warp->met)
            return 0;
        lanes &= ~v->own.lanes;
        PTX_EACH_LANE (other, r->time < warp->paired ? lanes : 0)
            lanes &= ~((uint32_t)(r->time < warp->pairs[v->lane][other]) << other);
    } else if (r->time < ptx_running_launch(checker)->start &&
               ptx_launch_is_over(checker, ptx_launch_of(checker, r->block), warp->waited)) {
        return 0;
    }
    const ptx_knowledge *own = &warp->lanes[v->lane];
    const ptx_semantics *semantics = &v->probe->semantics;
    const bool may_be_stale =
        v->probe->kind == PTX_LOAD && !semantics->strong && !semantics->uncached;
    if (lanes && own->known)
        lanes = ptx_view_lacks(&checker->history, own->known, r->block, warp_of(r), lanes, r->time);
    if (lanes && own->seen && !may_be_stale)
        lanes = ptx_view_lacks(&checker->history, own->seen, r->block, warp_of(r), lanes, r->time);
    return lanes;
}

static bool both_strong(const visit *v, const record *r)
{
    const uint32_t both = r->site & v->own.site;
    return both & STRONG &&
           (both & FAR || r->block == v->own.block || v->area->kind >= PTX_SHARED_VARIABLE);
}

/* Whether one is an atomic, and the other a load that only decides if such an atomic is needed. */
static bool one_guards_other(const visit *v, const record *r)
{
    const ptx_instruction *own = v->probe->in;
    if (!own->guards && !own->guarded_as)
        return false;
    const ptx_instruction *other = instruction_of(v->probe->warp->block->checker, r);
    return own->guards & other->guarded_as || other->guards & own->guarded_as;
}

/* In global memory, a volatile store that follows a fence is a flag, and may be polled. */
static bool relies_on_volatile(const visit *v, const record *r, bool r_writes)
{
    if (!(r->site & v->own.site & VOLATILE))
        return false;
    if (v->area->kind >= PTX_SHARED_VARIABLE || !r_writes)
        return v->area->kind == PTX_SHARED_VARIABLE;
    const ptx_release *release = ptx_find_release(
        v->probe->warp->block->checker, v->area->data + (v->start - v->area->start), false);
    return !release || !(release->far || (release->near && r->block == v->own.block));
}

static void check_against(const visit *v, const record *r, bool r_writes)
{
    const bool strong = both_strong(v, r);
    if (strong && !relies_on_volatile(v, r, r_writes))
        return;
    const uint32_t lanes = unordered(v, r, r_writes);
    /* Of several stores of one value, a reader needs only one. */
    if (!lanes || one_guards_other(v, r) ||
        (r_writes && v->probe->kind == PTX_LOAD && !(r->site & STRONG) && lanes != r->lanes))
        return;
    report(v, r, lanes, r_writes, strong ? "rely on volatile alone to order their use of" : NULL);
}

static inline void check_pair(const visit *v, const record pair[2], bool writes)
{
    for (int i = 0; i < 2; i++)
        if (!plainly_over(v, &pair[i]))
            check_against(v, &pair[i], writes);
}

/* Of three accesses that are not ordered, it keeps two that a later one cannot both follow. */
static inline void remember(const visit *v, record pair[2])
{
    if (pair[0].site == v->own.site && pair[0].time == v->own.time &&
        pair[0].block == v->own.block) {
        pair[0].lanes |= v->own.lanes;
        return;
    }
    if (!plainly_over(v, &pair[0]) &&
        (plainly_over(v, &pair[1]) || (same_warp(&pair[1], &v->own) && !same_warp(pair, &v->own))))
        pair[1] = pair[0];
    pair[0] = v->own;
}

/* The strong writes whose value a thread has read are before all that it does next. */
static void forget_observed(const visit *v, cell *c)
{
    for (int i = 0; i < 2; i++)
        if (both_strong(v, &c->writes[i]))
            c->writes[i].lanes = 0;
}

static bool repeats_a_store(const visit *v, cell *c, const unsigned char *stored, size_t bytes)
{
    record *last = &c->writes[0];
    if (plainly_over(v, last) || both_strong(v, last) ||
        memcmp(stored, v->area->data + (v->address - v->area->start), bytes) != 0)
        return false;
    const uint32_t lanes = unordered(v, last, true);
    if (!lanes)
        return false;
    report(v, last, lanes, true, "store the same value to");
    if (same_warp(last, &v->own) && last->time == v->own.time)
        last->lanes |= v->own.lanes;
    else
        *last = v->own;
    return true;
}

static inline void visit_cell(const visit *v, cell *c, const unsigned char *stored, size_t bytes)
{
    if (stored && repeats_a_store(v, c, stored, bytes))
        return;
    check_pair(v, c->writes, true);
    if (v->probe->semantics.observes)
        forget_observed(v, c);
    if (v->probe->kind == PTX_LOAD) {
        remember(v, c->reads);
        return;
    }
    check_pair(v, c->reads, false);
    if (!(v->own.site & STRONG)) {
        *c = (cell){.writes = {v->own}};
        return;
    }
    /* The next atomic does not race with this one, but may with the store before it. */
    if (!(c->writes[0].site & STRONG))
        c->writes[1] = c->writes[0];
    remember(v, c->writes);
}

ptx_probe ptx_probe_make(ptx_warp_order *warp, const ptx_instruction *in, ptx_access_kind kind,
                         ptx_semantics semantics, uint32_t needed)
{
    const ptx_program *program = ptx_running_launch(warp->block->checker)->program;
    const uint32_t site =
        (uint32_t)(in - program->code) << INDEX_SHIFT | warp->index << WARP_SHIFT |
        (semantics.strong ? STRONG : 0) | (semantics.scope != PTX_CTA ? FAR : 0) |
        (semantics.is_volatile ? VOLATILE : 0) | (kind == PTX_ASYNC_COPY ? IN_FLIGHT : 0);
    return (ptx_probe){warp, in, kind, semantics, site, needed};
}

void ptx_shadow_access(const ptx_probe *probe, uint32_t lane, ptx_area *area, uint64_t address,
                       uint32_t bytes, const unsigned char *stored)
{
    const ptx_warp_order *warp = probe->warp;
    const ptx_block_order *block = warp->block;
    if (!area->shadow)
        area->shadow = kp_alloc(page_of(area, area->start + area->size) + 1, sizeof *area->shadow);
    ptx_shadow_page *page = &area->shadow[page_of(area, address)];
    const uint32_t shift = (uint32_t)__builtin_ctzll(address | bytes | LARGEST_PIECE);
    if (!page->cells || shift < page->shift)
        refine(block->checker, area, page, shift);

    /* An earlier block's accesses to this shared memory were to other memory, in truth. */
    visit v = {probe,
               area,
               address,
               address,
               lane,
               area->kind >= PTX_SHARED_VARIABLE ? block->started
                                                 : block->checker->over_before[warp->waited],
               {warp->now, block->id, 1U << lane, probe->site}};
    const uint32_t step = 1U << page->shift;
    cell *c = &page->cells[address % PAGE_BYTES >> page->shift];
    for (uint32_t done = 0; done < bytes; done += step, v.address += step, c++) {
        if (area->kind == PTX_SHARED_VARIABLE && c->writes[0].time < block->started) {
            const uint32_t needed = probe->needed & ((1U << step) - 1) << done;
            if (needed)
                report_unwritten(&v, !(needed & ~probe->in->unneeded));
        }
        visit_cell(&v, c, stored ? stored + done : NULL, step);
    }
}

void ptx_shadow_complete(const ptx_warp_order *warp, uint32_t lane, const ptx_area *area,
                         uint64_t address, uint32_t bytes, uint32_t engine_time)
{
    if (!area->shadow)
        return;
    const ptx_shadow_page *page = &area->shadow[page_of(area, address)];
    cell *c = &page->cells[address % PAGE_BYTES >> page->shift];
    for (uint32_t done = 0; done < bytes; done += 1U << page->shift, c++) {
        record *copy = &c->writes[0];
        if (!(copy->site & IN_FLIGHT || copy->block & PTX_COPY_ENGINE) ||
            warp_of(copy) != warp->index || !(copy->lanes >> lane & 1))
            continue;
        copy->site &= ~(uint32_t)IN_FLIGHT;
        copy->block = warp->block->id | (engine_time ? PTX_COPY_ENGINE : 0);
        copy->time = engine_time ? engine_time : warp->now;
    }
}
