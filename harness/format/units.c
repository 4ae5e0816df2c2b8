#include "harness/format/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const kp_brief dash = {"–"};

kp_brief kp_show_error(double value)
{
    if (!isfinite(value) || value == 0)
        return value == 0 ? kp_brief_format("0") : dash;
    const kp_brief padded = kp_brief_format("%.1e", value);
    const int digits = (int)strcspn(padded.text, "e");
    return kp_brief_format("%.*se%ld", digits, padded.text,
                           strtol(padded.text + digits + 1, NULL, 10));
}

kp_brief kp_show_number(double value)
{
    if (fabs(value) >= 1e-3 && fabs(value) < 1e7)
        return kp_brief_format(fabs(value) < 100 ? "%.3g" : "%.0f", value);
    return kp_show_error(value);
}

kp_brief kp_show_count(double value)
{
    if (!(value >= 0 && value < 1e18))
        return kp_show_number(value);
    const kp_brief digits = kp_brief_format("%.0f", value);
    kp_brief grouped = {{0}};
    for (size_t i = 0, used = 0, length = strlen(digits.text); i < length; i++) {
        if (i && (length - i) % 3 == 0)
            grouped.text[used++] = ',';
        grouped.text[used++] = digits.text[i];
    }
    return grouped;
}

kp_brief kp_show_time(double us)
{
    if (!isfinite(us))
        return dash;
    if (us < 1e4)
        return kp_brief_format(us < 1000 ? "%.1f µs" : "%.0f µs", us);
    return us < 1e6 ? kp_brief_format("%.1f ms", us / 1e3) : kp_brief_format("%.4g s", us / 1e6);
}

kp_brief kp_show_share(double share)
{
    if (!isfinite(share))
        return dash;
    return kp_brief_format(fabs(share) < 0.1 ? "%.1f%%" : "%.0f%%", 100 * share);
}

kp_brief kp_show_factor(double factor)
{
    if (!isfinite(factor))
        return dash;
    return kp_brief_format("%.*f×", factor < 10 ? 2 : factor < 100 ? 1 : 0, factor);
}

const char *kp_verdict_words(kp_verdict verdict)
{
    return verdict == KP_KNOWN_DEFECT ? "wrong: known defect" : kp_verdict_name(verdict);
}
