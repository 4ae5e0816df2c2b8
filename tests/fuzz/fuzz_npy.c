/* A .npy or .safetensors file: its header, and its conversion to every type. */
#include "core/params.h"
#include "harness/tensors/npy.h"
#include "harness/tensors/safetensors.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kp_array array;
    kp_error error = {0};
    const bool described = kp_is_safetensors(data, size)
                               ? kp_safetensors_describe(data, size, "x", &array, &error)
                               : kp_npy_describe(data, size, &array, &error);
    if (!fuzz_checked(described, &error))
        return 0;
    for (kp_dtype dtype = KP_F32; kp_traits(dtype); dtype++) {
        const kp_array read = kp_array_for(&array, dtype);
        void *converted = malloc((size_t)kp_shape_count(&array.shape) * kp_dtype_size(dtype));
        fuzz_checked(kp_array_convert(&read, data, dtype, converted, &error), &error);
        free(converted);
    }
    return 0;
}
