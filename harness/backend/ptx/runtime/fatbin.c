#include "harness/backend/ptx/runtime/fatbin.h"

#include "harness/support/memory.h"

#include <lz4.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes; /* of the entries that follow */
} container;

typedef struct {
    uint32_t magic, version;
    const container *data;
} fatbin_wrapper;

typedef struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t compressed_bytes, options_offset;
    uint16_t minor, major;
    uint32_t target, name_offset, name_bytes;
    uint64_t flags, reserved, expanded_bytes;
} entry;

enum { KIND_PTX = 1, LZ4_FLAG = 0x2000, ZSTD_FLAG = 0x8000 };

static char *expand(const entry *header, const char *data)
{
    const size_t length =
        header->flags & (LZ4_FLAG | ZSTD_FLAG) ? header->expanded_bytes : header->bytes;
    char *text = kp_alloc(length + 1, 1);
    size_t got = length;
    if (header->flags & ZSTD_FLAG)
        got = ZSTD_decompress(text, length, data, header->compressed_bytes);
    else if (header->flags & LZ4_FLAG)
        got = (size_t)LZ4_decompress_safe(data, text, (int)header->compressed_bytes, (int)length);
    else
        memcpy(text, data, length);
    if (got <= length)
        return text;
    free(text);
    return NULL;
}

static char *options_of(const entry *header, const char *start)
{
    struct {
        uint32_t offset, bytes;
    } text;
    if (!header->options_offset || header->options_offset + sizeof text > header->header_bytes)
        return NULL;
    memcpy(&text, start + header->options_offset, sizeof text);
    return (uint64_t)text.offset + text.bytes <= header->header_bytes
               ? kp_allocated(strndup(start + text.offset, text.bytes))
               : NULL;
}

/* The newest that is not too new, or else the oldest. */
static int64_t distance(uint32_t target, int sm)
{
    return (int64_t)target <= sm ? sm - (int64_t)target : target;
}

char *ptx_from_fatbin(const void *wrapper, int sm, char **options)
{
    *options = NULL;
    const container *all = ((const fatbin_wrapper *)wrapper)->data;
    if (all->magic != 0xBA55ED50)
        return NULL;
    const char *next = (const char *)all + all->header_bytes;
    const char *best_data = NULL;
    entry best = {0};
    for (const char *end = next + all->bytes; next < end;) {
        entry header;
        memcpy(&header, next, sizeof header);
        if (header.kind == KIND_PTX &&
            (!best_data || distance(header.target, sm) <= distance(best.target, sm))) {
            best = header;
            best_data = next + header.header_bytes;
        }
        next += header.header_bytes + header.bytes;
    }
    if (!best_data)
        return NULL;
    *options = options_of(&best, best_data - best.header_bytes);
    return expand(&best, best_data);
}
