/* A CP2K .task file, through collocate's `load` as far as the tensors' shapes. */
#include "harness/tensors/instance.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Integrate would also allocate the grid, which a few bytes can make 2 GiB. */
    const kp_op *op = kp_find_op(fuzz_catalog(), "collocate", NULL);
    const kp_values values = kp_default_values(op);
    kp_sources sources = {0};
    sources.of[kp_find_tensor(op, "tasks", NULL)].path = fuzz_file(data, size);
    kp_instance instance;
    kp_error error = {0};
    fuzz_checked(kp_instance_shape(&instance, op, &values, &sources, 1, &error), &error);
    kp_instance_free(&instance);
    return 0;
}
