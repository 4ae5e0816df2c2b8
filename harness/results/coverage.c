#include "harness/results/coverage.h"

#include <math.h>

double kp_sampled_share(const kp_row *row)
{
    const cJSON *error = kp_json_get(row->json, "error");
    const double share = kp_json_number(error, "compared") / kp_json_number(error, "elements");
    return share < 1 && !kp_verdict_is_bad(row->verdict) ? fmin(share, 0.99) : (double)NAN;
}

char *kp_sample_text(const kp_row *row)
{
    const double share = kp_sampled_share(row);
    if (isnan(share))
        return NULL;
    const double peers = kp_json_number(kp_json_get(row->json, "error"), "peers");
    char *text = kp_format("%.2g%% sampled", 100 * share);
    if (peers > 0)
        kp_append(&text, ", the rest compared with %.0f other variant%s", peers,
                  peers == 1 ? "" : "s");
    return text;
}

char *kp_weakness_text(const kp_row *row)
{
    const cJSON *error = kp_json_get(row->json, "error");
    return kp_json_flag(error, "weak")
               ? kp_format("%s", kp_json_text(error, "weakness", "zeros would pass"))
               : NULL;
}
