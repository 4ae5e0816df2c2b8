#include "harness/support/utf8.h"

#include "harness/support/text.h"

#include <string.h>

size_t kp_printable_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return bytes[0] >= ' ' && bytes[0] <= '~';
    const size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0U) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    const uint32_t least = length == 2 ? 0xA0 : length == 3 ? 0x800 : 0x10000;
    const bool barred = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
    return code >= least && code <= 0x10FFFF && !barred ? length : 0;
}

void kp_replace_unprintable(char *text, const char *kept)
{
    while (*text) {
        const size_t length = kp_printable_length(text);
        if (!length && !strchr(kept, *text))
            *text = '?';
        text += length ? length : 1;
    }
}

char *kp_printable_copy(const char *text)
{
    char *copy = kp_format("%s", text);
    kp_replace_unprintable(copy, "");
    return copy;
}
