#include "harness/results/precision.h"

#include <string.h>

kp_brief kp_precision_text(const kp_row *row)
{
    const char *operands = kp_json_text(row->json, "computes_in", "");
    const char *sums = kp_json_text(row->json, "accumulates_in", "");
    return kp_brief_format("%s%.8s%s%s%.8s", *operands ? "computes in " : "", operands,
                           *operands && *sums ? ", " : "", *sums ? "accumulates in " : "", sums);
}

bool kp_declares_lower(const kp_row *row, const kp_row *other)
{
    const char *own = kp_json_text(row->json, "computes_in", "");
    const char *others = kp_json_text(other->json, "computes_in", "");
    /* f16 has the narrowest range, and bf16 the fewest digits: only tf32 is safer than another. */
    const bool safer = !*own || strcmp(own, others) == 0 || (strcmp(own, "tf32") == 0 && *others);
    return !safer || (kp_json_get(row->json, "accumulates_in") &&
                      !kp_json_get(other->json, "accumulates_in"));
}
