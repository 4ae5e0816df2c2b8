#include "harness/support/digest.h"

#include "kernproof/random.h"

#include <inttypes.h>
#include <string.h>

uint64_t kp_digest(const void *data, size_t bytes)
{
    const unsigned char *from = data;
    uint64_t digest = bytes;
    uint64_t word = 0;
    size_t done = 0;
    for (; bytes - done >= sizeof word; done += sizeof word) {
        memcpy(&word, from + done, sizeof word);
        digest = kp_random_bits(digest ^ word, 0);
    }
    for (word = 0; done < bytes; done++)
        word = word << 8 | from[done];
    return kp_random_bits(digest ^ word, 0);
}

uint64_t kp_digest_text(const char *text)
{
    return kp_digest(text, strlen(text));
}

kp_brief kp_digest_hex(uint64_t digest)
{
    return kp_brief_format("%016" PRIx64, digest);
}
