/* What the utility kernels do to single values. */
#ifndef VARIANTS_UTILITY_COMMON_VALUES_H
#define VARIANTS_UTILITY_COMMON_VALUES_H

#include "kernels/utility/utility.h"
#include "kernproof/device.h"

namespace
{

/* Calls `body` with a value of the storage type. */
template <typename Body>
kp_status with_storage(kp_dtype dtype, Body body)
{
    return kp_with_type<float, kp_f16, kp_bf16>(
        dtype, [&](auto type) { return body(typename decltype(type)::type{}); });
}

struct unchanged {
    __device__ float operator()(float x) const
    {
        return x;
    }
};

struct sum {
    __device__ float operator()(float a, float b) const
    {
        return a + b;
    }
};

struct product {
    __device__ float operator()(float a, float b) const
    {
        return a * b;
    }
};

struct scaled {
    float factor;

    __device__ float operator()(float x) const
    {
        return x * factor;
    }
};

/* Both of these call map(function, out, inputs...). */
template <typename Map>
kp_status cast_by(const kp_cast_args *args, Map map)
{
    return with_storage(args->dtype, [&](auto zero) {
        using T = decltype(zero);
        if (args->direction == KP_CAST_NARROW)
            return map(unchanged{}, static_cast<T *>(args->y), args->x_f32);
        return map(unchanged{}, args->y_f32, static_cast<const T *>(args->x));
    });
}

template <typename Map>
kp_status combine_by(const kp_combine_args *args, Map map)
{
    return with_storage(args->dtype, [&](auto zero) {
        using T = decltype(zero);
        T *y = static_cast<T *>(args->y);
        const T *before = y;
        const T *a = static_cast<const T *>(args->a);
        const T *b = static_cast<const T *>(args->b);
        if (args->fn == KP_COMBINE_SCALE)
            return map(scaled{args->factor}, y, before);
        if (args->fn == KP_COMBINE_MULTIPLY)
            return map(product{}, y, a, b);
        return map(sum{}, y, a, args->fn == KP_COMBINE_ADD ? b : before);
    });
}

/* One channel of the colour that shows a feature. */
__device__ __forceinline__ float colour_channel(float feature, uint32_t channel)
{
    const float part = channel == 0 ? -feature : feature;
    if (channel < 2)
        return part > 0 ? part : 0;
    return channel == 2 ? 0 : 1;
}

} // namespace

#endif
