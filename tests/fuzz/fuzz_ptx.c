/* PTX: a module is read, and each of its kernels decoded. */
#include "harness/backend/ptx/decoder/program.h"
#include "harness/support/memory.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ptx_module module;
    kp_error error = {0};
    char *text = memcpy(kp_alloc(size + 1, 1), data, size);
    const bool read = fuzz_checked(ptx_module_read(&module, text, &error), &error);
    for (size_t i = 0; read && i < module.function_count; i++) {
        ptx_program program;
        kp_error refusal = {0};
        fuzz_checked(ptx_decode(&program, &module, &module.functions[i], &refusal), &refusal);
        ptx_program_free(&program);
    }
    ptx_module_free(&module);
    return 0;
}
