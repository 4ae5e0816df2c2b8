#include "harness/backend/ptx/hazards/findings.h"

#include "harness/support/files.h"

#include <stdarg.h>

static uint64_t key_of(const ptx_instruction *in)
{
    if (!in)
        return 0;
    const uint64_t key =
        in->place.file ? (uint64_t)in->place.file->number << 32 | in->place.line : in->line;
    return (key * 0x9E3779B97F4A7C15ULL >> 7) * key;
}

bool ptx_finding_is_new(ptx_findings *findings, ptx_finding_kind kind, const ptx_instruction *a,
                        const ptx_instruction *b)
{
    const size_t count = findings->of[kind].count;
    const uint64_t key = key_of(a) + key_of(b);
    if (count >= PTX_MAX_FINDINGS)
        return false;
    for (size_t i = 0; i < count; i++)
        if (findings->keys[kind][i] == key)
            return false;
    findings->keys[kind][count] = key;
    return true;
}

void ptx_add_finding(ptx_findings *findings, ptx_finding_kind kind, const char *format, ...)
{
    char text[sizeof((kp_error *)NULL)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const bool stops = kind == PTX_FAULT || kind == PTX_CANNOT_RUN;
    if (findings->of[kind].count < PTX_MAX_FINDINGS && !(stops && findings->stopped))
        kp_strings_add_once(&findings->of[kind], text);
    findings->stopped |= stops;
}

void ptx_findings_free(ptx_findings *findings)
{
    for (int kind = 0; kind < PTX_FINDING_KINDS; kind++)
        kp_strings_free(&findings->of[kind]);
    *findings = (ptx_findings){0};
}

ptx_phrase ptx_place_text(const ptx_instruction *in)
{
    const ptx_place *place = &in->place;
    ptx_phrase phrase;
    if (!place->file)
        snprintf(phrase.text, sizeof phrase.text, "line %u of the PTX", in->line);
    else if (!place->outer_file || !place->outer_line || place->outer_file->library ||
             (place->outer_file == place->file && place->outer_line == place->line))
        snprintf(phrase.text, sizeof phrase.text, "%.100s:%u", kp_base_name(place->file->path),
                 place->line);
    else
        snprintf(phrase.text, sizeof phrase.text, "%.100s:%u (inlined at %.100s:%u)",
                 kp_base_name(place->file->path), place->line,
                 kp_base_name(place->outer_file->path), place->outer_line);
    return phrase;
}

static kp_brief index_text(uint64_t index, ptx_dims extent)
{
    const ptx_dims at = ptx_position(index, extent);
    return extent.y == 1 && extent.z == 1 ? kp_brief_format("%u", at.x)
                                          : kp_brief_format("(%u,%u,%u)", at.x, at.y, at.z);
}

ptx_phrase ptx_thread_text(ptx_dims grid, ptx_dims block, uint64_t block_index, uint32_t thread)
{
    ptx_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "thread %s of block %s",
             index_text(thread, block).text, index_text(block_index, grid).text);
    return phrase;
}
