/* What a run of launches was found to do wrong, and the words for threads and source lines. */
#ifndef HARNESS_BACKEND_PTX_HAZARDS_FINDINGS_H
#define HARNESS_BACKEND_PTX_HAZARDS_FINDINGS_H

#include "harness/backend/ptx/decoder/program.h"
#include "harness/support/text.h"

/* By precedence. A race comes first, as it is often the cause of the others. */
typedef enum {
    PTX_RACE,
    PTX_UNWRITTEN,
    PTX_FAULT,      /* the launch cannot go on */
    PTX_CANNOT_RUN, /* nor can it here, but through no fault of the kernel's */
    PTX_NOTE,
    PTX_FINDING_KINDS,
} ptx_finding_kind;

enum { PTX_MAX_FINDINGS = 8 };

/* Start it zeroed. */
typedef struct {
    kp_strings of[PTX_FINDING_KINDS];
    uint64_t keys[PTX_FINDING_KINDS][PTX_MAX_FINDINGS];
    bool stopped;
} ptx_findings;

typedef struct {
    uint32_t x, y, z;
} ptx_dims;

typedef struct {
    char text[256];
} ptx_phrase;

/* Whether to add a finding about these instructions, either of which may be null: there is room,
 * and none of its kind is about the same source lines. If so, the caller must add it. */
bool ptx_finding_is_new(ptx_findings *findings, ptx_finding_kind kind, const ptx_instruction *a,
                        const ptx_instruction *b);
void ptx_add_finding(ptx_findings *findings, ptx_finding_kind kind, const char *format, ...)
    KP_PRINTF(3);
void ptx_findings_free(ptx_findings *findings);

static inline bool ptx_found_hazard(const ptx_findings *findings)
{
    return findings->of[PTX_RACE].count || findings->of[PTX_UNWRITTEN].count ||
           findings->of[PTX_FAULT].count;
}

/* "mine.cu:42", or "helper.h:7 (inlined at mine.cu:42)". */
ptx_phrase ptx_place_text(const ptx_instruction *in);
/* "thread 33 of block (1,2,0)". */
ptx_phrase ptx_thread_text(ptx_dims grid, ptx_dims block, uint64_t block_index, uint32_t thread);

static inline uint64_t ptx_volume(ptx_dims dims)
{
    return (uint64_t)dims.x * dims.y * dims.z;
}

static inline ptx_dims ptx_position(uint64_t index, ptx_dims extent)
{
    return (ptx_dims){(uint32_t)(index % extent.x), (uint32_t)(index / extent.x % extent.y),
                      (uint32_t)(index / extent.x / extent.y)};
}

#endif
