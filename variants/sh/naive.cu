/* sh/naive: the baselines, with a run-time degree and one element an access. The forward and the
 * stored backward pass follow torch-ngp; the recomputing one follows tiny-cuda-nn.
 * Idea:     forward, a thread stores a direction's expanded polynomials one by one. From a stored
 *           Jacobian, a thread adds each term of one component to a zeroed output. Recomputing, a
 *           thread adds each derivative to three sums.
 * Accepts:  tensors under 2^31 elements. The forward pass takes layout=aos alone.
 * Rounding: monomials cancel near the poles. In 16 bits, torch-ngp's passes round powers and
 *           partial sums to the storage type, which is their known defect.
 * Weakness: under layout=aos, neighbouring lanes touch addresses a row apart. tiny-cuda-nn's
 *           constants are doubles, so each term is converted to fp64 and back.
 */
#include "variants/sh/common/dispatch.h"
#include "variants/sh/common/expanded.h"

namespace
{

constexpr int NGP_BLOCK = 256;
constexpr int TCNN_BLOCK = 128;

template <typename T>
__global__ void forward(const kp_compute<T> *__restrict__ dirs, T *values, T *jacobian, uint32_t n,
                        int degree, float sign)
{
    const uint32_t i = blockIdx.x * NGP_BLOCK + threadIdx.x;
    if (i >= n)
        return;
    const uint32_t harmonics = degree * degree;
    const auto powers = sh_raise<kp_compute<T>, T>(dirs + 3 * i, sign);
    sh_store_each<SH_VALUE>(powers, degree, values + i * harmonics, 1);
    if (!jacobian)
        return;
    T *const slopes = jacobian + 3 * i * harmonics;
    sh_store_each<SH_BY_X>(powers, degree, slopes, 1);
    sh_store_each<SH_BY_Y>(powers, degree, slopes + harmonics, 1);
    sh_store_each<SH_BY_Z>(powers, degree, slopes + 2 * harmonics, 1);
}

template <typename T, kp_sh_layout Layout>
__global__ void backward_stored(const T *__restrict__ jacobian, const T *__restrict__ grad_values,
                                kp_compute<T> *grad_dirs, uint32_t n, int harmonics)
{
    const uint32_t component = blockIdx.x * NGP_BLOCK + threadIdx.x;
    const uint32_t i = component / 3;
    if (i >= n)
        return;
    const int stride = Layout == KP_SH_AOS ? 1 : n;
    const T *weights = grad_values + (Layout == KP_SH_AOS ? i * harmonics : i);
    const T *slopes = jacobian + (Layout == KP_SH_AOS ? component * harmonics
                                                      : component % 3 * harmonics * n + i);
    for (int k = 0; k < harmonics; k++) {
        const T term = kp_narrow<T>(kp_widen(weights[k * stride]) * kp_widen(slopes[k * stride]));
        grad_dirs[component] = kp_widen(kp_narrow<T>(grad_dirs[component] + kp_widen(term)));
    }
}

template <sh_part Axis, typename T, typename R>
__device__ __forceinline__ void add_term(R &sum, const T &weight, const sh_powers<double> &powers,
                                         int l, int m)
{
    if (!sh_vanishes(Axis, l, m))
        sum = static_cast<R>(sum + kp_widen(weight) * sh_expanded<Axis>(powers, l, m));
}

/* Element k of direction i is at i * row_stride + k * stride. */
template <typename T, typename R = kp_compute<T>>
__global__ void backward(const R *__restrict__ dirs, const T *grad_values, R *grad_dirs, uint32_t n,
                         int degree, float sign, uint32_t row_stride, uint32_t stride)
{
    const uint32_t i = blockIdx.x * TCNN_BLOCK + threadIdx.x;
    if (i >= n)
        return;
    /* The sign is applied outside the sums, so that it costs them nothing. */
    const R mirrored[3] = {sign * dirs[3 * i], sign * dirs[3 * i + 1], dirs[3 * i + 2]};
    const auto powers = sh_raise<double, R>(mirrored, 1);
    R sums[3] = {};
    sh_each_harmonic(degree, [&](int l, int m) {
        const T &weight = grad_values[i * row_stride + sh_index(l, m) * stride];
        add_term<SH_BY_X>(sums[0], weight, powers, l, m);
        add_term<SH_BY_Y>(sums[1], weight, powers, l, m);
        add_term<SH_BY_Z>(sums[2], weight, powers, l, m);
    });
    for (int axis = 0; axis < 3; axis++)
        grad_dirs[3 * i + axis] = axis == 2 ? sums[axis] : sign * sums[axis];
}

const char *forward_refuses(const kp_sh_forward_args *args, const kp_context *)
{
    if (args->layout != KP_SH_AOS)
        return "it writes layout=aos only";
    return sh_refuse_wide_index(args->n,
                                (args->with_jacobian ? 3 : 1) * args->degree * args->degree);
}

const char *stored_refuses(const kp_sh_backward_stored_args *args, const kp_context *)
{
    return sh_refuse_wide_index(args->n, 3 * args->degree * args->degree);
}

const char *backward_refuses(const kp_sh_backward_args *args, const kp_context *)
{
    return sh_refuse_wide_index(args->n, args->degree * args->degree);
}

kp_status launch_forward(const kp_sh_forward_args *args, const kp_context *context)
{
    return sh_with_type(args->dtype, [&](auto element) {
        using T = decltype(element);
        return kp_launch(forward<T>, kp_ceil_div(args->n, NGP_BLOCK), NGP_BLOCK, 0, context,
                         static_cast<const kp_compute<T> *>(args->dirs),
                         static_cast<T *>(args->values),
                         static_cast<T *>(args->with_jacobian ? args->jacobian : nullptr),
                         static_cast<uint32_t>(args->n), args->degree, sh_sign(args->phase));
    });
}

kp_status launch_stored(const kp_sh_backward_stored_args *args, const kp_context *context)
{
    return sh_with_type(args->dtype, [&](auto element) {
        using T = decltype(element);
        KP_TRY(kp_zero(args->grad_dirs, 3 * args->n * sizeof(kp_compute<T>), context));
        return kp_launch(args->layout == KP_SH_AOS ? backward_stored<T, KP_SH_AOS>
                                                   : backward_stored<T, KP_SH_SOA>,
                         kp_ceil_div(3 * args->n, NGP_BLOCK), NGP_BLOCK, 0, context,
                         static_cast<const T *>(args->jacobian),
                         static_cast<const T *>(args->grad_values),
                         static_cast<kp_compute<T> *>(args->grad_dirs),
                         static_cast<uint32_t>(args->n), args->degree * args->degree);
    });
}

kp_status launch_backward(const kp_sh_backward_args *args, const kp_context *context)
{
    const auto n = static_cast<uint32_t>(args->n);
    const uint32_t harmonics = args->degree * args->degree;
    const bool aos = args->layout == KP_SH_AOS;
    return sh_with_type(args->dtype, [&](auto element) {
        using T = decltype(element);
        return kp_launch(backward<T>, kp_ceil_div(n, TCNN_BLOCK), TCNN_BLOCK, 0, context,
                         static_cast<const kp_compute<T> *>(args->dirs),
                         static_cast<const T *>(args->grad_values),
                         static_cast<kp_compute<T> *>(args->grad_dirs), n, args->degree,
                         sh_sign(args->phase), aos ? harmonics : 1, aos ? 1 : n);
    });
}

bool is_16_bit(kp_dtype dtype)
{
    return dtype == KP_F16 || dtype == KP_BF16;
}

/* The first two bands need no power. */
bool rounds_powers(const kp_sh_forward_args *args)
{
    return is_16_bit(args->dtype) && args->degree > 2;
}

bool rounds_sums(const kp_sh_backward_stored_args *args)
{
    return is_16_bit(args->dtype);
}

const kp_defect forward_defects[] = {
    KP_PARAMETER_DEFECT("rounded_powers",
                        "powers of x, y and z are rounded to the 16-bit storage type",
                        rounds_powers),
    KP_END};
const kp_defect stored_defects[] = {
    KP_PARAMETER_DEFECT("rounded_sum",
                        "terms and partial sums are rounded to the 16-bit storage type",
                        rounds_sums),
    KP_END};

} // namespace

KP_VARIANT(sh_forward, .name = "naive", .summary = "a thread stores a row, an element at a time",
           .tile = NGP_BLOCK, .deterministic = true, .defects = forward_defects,
           .refuses = forward_refuses, .launch = launch_forward, .baseline = true);
KP_VARIANT(sh_backward_stored, .name = "naive",
           .summary = "a thread a component, added to a zeroed output", .tile = NGP_BLOCK,
           .deterministic = true, .defects = stored_defects, .refuses = stored_refuses,
           .launch = launch_stored, .baseline = true);
KP_VARIANT(sh_backward, .name = "naive", .summary = "a thread a direction, each term in fp64",
           .tile = TCNN_BLOCK, .deterministic = true, .refuses = backward_refuses,
           .launch = launch_backward, .baseline = true);
