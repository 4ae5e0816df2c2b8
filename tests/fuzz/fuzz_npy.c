/* A .npy file: its header, and its conversion to every type. */
#include "harness/catalog/args.h"
#include "harness/tensors/npy.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kp_npy_header header;
    kp_error error = {0};
    if (!fuzz_checked(kp_npy_parse_header(data, size, &header, &error), &error))
        return 0;
    for (kp_dtype dtype = KP_F32; dtype <= KP_U64; dtype++) {
        void *converted = malloc((size_t)kp_shape_count(&header.shape) * kp_dtype_size(dtype));
        fuzz_checked(kp_npy_convert(&header, data, dtype, converted, &error), &error);
        free(converted);
    }
    return 0;
}
