#include "reference/hashgrid/scales.h"

static void add_scale(kp_allowed_scales *scales, float scale)
{
    for (int i = 0; i < scales->count; i++)
        if (scales->of[i] == scale)
            return;
    scales->of[scales->count++] = scale;
}

kp_allowed_scales kp_scales_allowed(const kp_hashgrid_args *args, int32_t level)
{
    kp_allowed_scales scales = {1, {args->level[level].scale}};
    if (args->exp2_ulps == 0)
        return scales;
    const float exponent = (float)level * log2f((float)args->growth);
    const float base = (float)args->base_resolution;
    const int32_t ulps = exponent == floorf(exponent) ? 0 : args->exp2_ulps;
    float power = exp2f(exponent);
    for (int32_t i = 0; i < ulps; i++)
        power = nextafterf(power, 0);
    for (int32_t i = -ulps; i <= ulps; i++) {
        add_scale(&scales, power * base - 1);
        add_scale(&scales, fmaf(power, base, -1));
        power = nextafterf(power, INFINITY);
    }
    return scales;
}

kp_truth kp_admitting(kp_truth truth, kp_truth other)
{
    const bool same = truth.value == other.value || (isnan(truth.value) && isnan(other.value));
    const double gap = same ? 0 : fabs(other.value - truth.value);
    truth.scale = fmax(truth.scale, other.scale);
    truth.drift = fmax(truth.drift, other.drift);
    truth.slack = isnan(gap) ? HUGE_VAL : fmax(truth.slack, gap + other.slack);
    return truth;
}
