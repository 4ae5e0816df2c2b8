/* A 64-bit digest that tells data apart; it is no defence against an adversary.
 */
#ifndef HARNESS_SUPPORT_DIGEST_H
#define HARNESS_SUPPORT_DIGEST_H

#include "harness/support/text.h"

uint64_t kp_digest(const void *data, size_t bytes);
uint64_t kp_digest_text(const char *text);
kp_brief kp_digest_hex(uint64_t digest);

#endif
