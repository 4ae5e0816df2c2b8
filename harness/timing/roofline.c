#include "harness/timing/roofline.h"

#include "harness/results/impossible.h"
#include "harness/support/memory.h"

typedef struct {
    const char *name;
    double seconds; /* NaN where the rate was not measured */
} resource;

/* Tensor cores run beside the other units, and take 8-bit operands at twice the rate of f16. */
static resource on_tensor_cores(double products, kp_dtype operands, const cJSON *limits)
{
    const bool fp8 = kp_traits(operands) && kp_dtype_size(operands) == 1;
    const char *name = operands == KP_F64          ? "tensor_fp64"
                       : operands == KP_BF16       ? "tensor_bf16"
                       : operands == KP_F16 || fp8 ? "tensor_f16"
                                                   : "tensor_tf32";
    const double rate = kp_json_number(limits, kp_brief_format("%s_per_s", name).text);
    return (resource){fp8 ? "tensor_fp8" : name, products / (fp8 ? 2 * rate : rate)};
}

/* Multiply-adds count at the tensor cores' rate where the operation offers them and the operands
 * fit, or the variant declares a precision. Else they do if the row's own time shows that it used
 * them. */
static void place_products(resource *plain, resource *tensor, double all, double median_us,
                           const kp_work *work, kp_operands operands, const cJSON *limits)
{
    const bool narrow = operands.dtype != KP_F32;
    const bool offered = work->matrix > 0;
    const bool beaten = 1e6 * plain->seconds > 1.1 * median_us;
    if (!operands.declared && offered + narrow + beaten < 2)
        return;
    const double products = offered ? fmin(work->matrix, all) : all;
    const resource cores = on_tensor_cores(products, operands.dtype, limits);
    /* A GPU without fp64 tensor cores has only the plain rate. */
    if (all == 0 || (operands.dtype == KP_F64 && isnan(cores.seconds)))
        return;
    *tensor = cores;
    plain->seconds *= 1 - products / all;
}

void kp_add_roofline(cJSON *time, double median_us, const kp_work *work, kp_operands operands,
                     const cJSON *environment)
{
    enum { BANDWIDTH, FP32, FP64, TENSOR };
    const cJSON *limits = kp_json_get(environment, "limits");
    resource resources[] = {
        [BANDWIDTH] = {"bandwidth", work->bytes / (kp_peak_gb_s(environment) * 1e9)},
        [FP32] = {"fp32", work->fp32 / kp_json_number(limits, "fp32_per_s")},
        [FP64] = {"fp64", work->fp64 / kp_json_number(limits, "fp64_per_s")},
        [TENSOR] = {"", 0},
        {"exp", work->exps / kp_json_number(limits, "exp_per_s")},
        {"gathers", work->gathers / kp_json_number(limits, "gathers_per_s")},
        {"atomics", work->atomics / kp_json_number(limits, "atomics_per_s")},
    };
    const bool wide = operands.dtype == KP_F64;
    place_products(&resources[wide ? FP64 : FP32], &resources[TENSOR],
                   wide ? work->fp64 : work->fp32, median_us, work, operands, limits);
    size_t computing = FP32;
    for (size_t i = FP32; i < KP_COUNT(resources); i++)
        if (resources[i].seconds > resources[computing].seconds)
            computing = i;
    const size_t slowest =
        resources[computing].seconds > resources[BANDWIDTH].seconds ? computing : BANDWIDTH;

    const double roofline_us = 1e6 * resources[slowest].seconds;
    const bool fits_l2 = work->bytes <= kp_json_number(environment, "l2_bytes");
    kp_json_set_figure(time, "floor_us", roofline_us);
    cJSON_AddStringToObject(time, "limit", resources[slowest].name);
    /* What fits in L2 need never reach DRAM while it is timed. */
    if (slowest != BANDWIDTH || !fits_l2)
        kp_json_set_figure(time, "share", roofline_us / median_us);
    if (slowest == BANDWIDTH && resources[computing].seconds > 0)
        kp_json_set_figure(time, "compute_us", 1e6 * resources[computing].seconds);
    kp_json_set_figure(time, "gb_s", work->bytes / median_us / 1e3);
    cJSON_AddBoolToObject(time, "fits_l2", fits_l2);
}
