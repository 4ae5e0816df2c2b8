/* ptx_speed FILE.ptx: how fast one core runs each kernel of speed.cu, with every check on. */
#include "harness/support/files.h"
#include "harness/support/memory.h"
#include "tests/ptx/support.h"

#include <stdio.h>
#include <time.h>

enum { BLOCKS = 4096, THREADS = 256 };

static bool measure(const ptx_module *module, const ptx_function *kernel, kp_error *error)
{
    ptx_device device = new_device();
    void *arrays[3];
    for (size_t a = 0; a < KP_COUNT(arrays); a++) {
        float *values = arrays[a] = ptx_device_allocate(&device, sizeof(float) * BLOCKS * THREADS,
                                                        PTX_ALLOCATION, "an array");
        for (int i = 0; i < BLOCKS * THREADS; i++)
            values[i] = (float)(i % 97) / 97;
    }
    const clock_t start = clock();
    bool ok = run_kernel(&device, module, kernel, BLOCKS, THREADS, arrays, KP_COUNT(arrays), error);
    const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    ok = ok && found_nothing(&device, error);
    if (ok)
        printf("%-16.*s %6.0f million thread-instructions a second\n", PTX_SPELL(kernel->name),
               (double)device.thread_instructions / seconds / 1e6);
    free_device(&device);
    return ok;
}

int main(int argc, char **argv)
{
    char *text = NULL;
    size_t length = 0;
    ptx_module module = {0};
    kp_error error;
    bool ok = (argc == 2 || kp_fail(&error, KP_EXIT_USAGE, "usage: ptx_speed FILE.ptx")) &&
              kp_read_file(argv[1], 1 << 26, &text, &length, &error) &&
              ptx_module_read(&module, text, &error);
    for (size_t i = 0; ok && i < module.function_count; i++)
        ok = !module.functions[i].kernel || measure(&module, &module.functions[i], &error);
    if (!ok)
        kp_say("%s", error.message);
    ptx_module_free(&module);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
