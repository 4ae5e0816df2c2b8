/* ptx_record_opcodes FILE: prints FILE, which is like opcodes.txt, with the answers of this
 * machine's GPU. Where the interpreter gives other values, it shows the first few on stderr. */
#include "tests/ptx/snippets.h"

#include <dlfcn.h>

enum { SHOWN = 4, EXIT_NO_GPU = 77 };

static void *driver;

/* Every argument of the driver's functions is an integer or a pointer. */
static void call(const char *name, const uintptr_t a[11])
{
    int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                    uintptr_t, uintptr_t, uintptr_t, uintptr_t) = dlsym(driver, name);
    const int status = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
    if (status) {
        kp_say("%s gives error %d", name, status);
        exit(strcmp(name, "cuInit") == 0 ? EXIT_NO_GPU : EXIT_FAILURE);
    }
}

#define CALL(name, ...) call(#name, (const uintptr_t[11]){__VA_ARGS__})
#define AT(object) ((uintptr_t)(&(object)))

static void show_differences(const snippet *s, const uint32_t *in, const uint32_t *gpu)
{
    static uint32_t cpu[OUT_BYTES / 4];
    kp_error error;
    size_t count = 0;
    if (!interpret(s, cpu, &error))
        kp_say("%s: %s", s->code, error.message);
    for (size_t i = 0;
         !answers_agree(answer_of(s, gpu).text, answer_of(s, cpu).text) && i < KP_COUNT(cpu); i++) {
        const uint32_t *x = &in[i / OUT_WORDS * IN_WORDS];
        if (cpu[i] != gpu[i] && count++ < SHOWN)
            fprintf(
                stderr,
                "  thread %zu, A %08x%08x, B %08x%08x, C %08x%08x: word %zu is %08x, not %08x\n",
                i / OUT_WORDS, x[1], x[0], x[3], x[2], x[5], x[4], i % OUT_WORDS, cpu[i], gpu[i]);
    }
    if (count)
        kp_say("%zu words differ in %s", count, s->code);
}

int main(int argc, char **argv)
{
    static uint64_t inputs[IN_BYTES / 8];
    static uint32_t outputs[OUT_BYTES / 4];
    kp_strings lines = read_snippets(argc == 2 ? argv[1] : "");
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver || !lines.count) {
        kp_say(lines.count ? "there is no NVIDIA driver" : "usage: ptx_record_opcodes FILE");
        exit(lines.count ? EXIT_NO_GPU : EXIT_FAILURE);
    }
    char *text = kp_format(SNIPPET_HEADER);
    for (size_t i = 0; i < lines.count; i++)
        if (parse_snippet(lines.items[i]).code)
            append_kernel(&text, i, parse_snippet(lines.items[i]).code);

    uintptr_t context = 0, module = 0, kernel = 0, in = 0, out = 0;
    void *parameters[] = {&in, &out};
    CALL(cuInit, 0);
    CALL(cuDevicePrimaryCtxRetain, AT(context), 0);
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoadData, AT(module), AT(*text));
    CALL(cuMemAlloc_v2, AT(in), IN_BYTES);
    CALL(cuMemAlloc_v2, AT(out), OUT_BYTES);
    for (size_t i = 0; i < lines.count; i++) {
        const snippet s = parse_snippet(lines.items[i]);
        const kp_brief name = kp_brief_format("k%zu", i);
        if (!s.code) {
            puts(lines.items[i]);
            continue;
        }
        fill_inputs(&s, inputs);
        CALL(cuModuleGetFunction, AT(kernel), module, AT(name.text));
        CALL(cuMemcpyHtoD_v2, in, AT(inputs), IN_BYTES);
        CALL(cuLaunchKernel, kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, 0, AT(parameters));
        CALL(cuMemcpyDtoH_v2, AT(outputs), out, OUT_BYTES);
        printf("%s %s %s\n", answer_of(&s, outputs).text, s.inputs, s.code);
        show_differences(&s, (const uint32_t *)inputs, outputs);
    }
    free(text);
    kp_strings_free(&lines);
    return EXIT_SUCCESS;
}
