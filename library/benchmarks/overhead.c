/* library_overhead: the host time that the library adds to a launch, for each operation. That is
 * the time to check the arguments and choose. Without a GPU it chooses as for an H100. */
#include "harness/support/clock.h"
#include "harness/support/statistics.h"
#include "library/derived.h"
#include "library/gpu.h"

#include <stdio.h>
#ifdef KP_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { ROUNDS = 15, CALLS = 2000 };

static double nanoseconds(const char *op, const kp_any_args *args, size_t size, const kp_call *call)
{
    double rounds[ROUNDS];
    kp_choice choice;
    for (size_t round = 0; round < ROUNDS; round++) {
        const double start = kp_now();
        for (size_t i = 0; i < CALLS; i++)
            kp_library_choose(op, args, size, call, sizeof *call, &choice, sizeof choice);
        rounds[round] = (kp_now() - start) * 1e9 / CALLS;
    }
    return kp_estimate_median(rounds, ROUNDS).median;
}

static void measure(const kp_op *op, const kp_gpu_model *gpu)
{
    const char *name = op->about.name;
    const size_t size = op->about.args_size;
    const kp_call call = {.gpu = gpu, .prepared = op->ragged};
    kp_any_args args;
    kp_choice choice;
    kp_library_defaults(name, &args, size);
    kp_mark_prepared(op, &args, size, true); /* nothing is launched */
    if (kp_library_choose(name, &args, size, &call, sizeof call, &choice, sizeof choice))
        printf("%s\n", kp_last_error());
    else
        printf("%-28s %-16s %5.0f ns\n", name, choice.variant,
               nanoseconds(name, &args, size, &call));
}

int main(void)
{
    static const kp_gpu_model h100 = {"NVIDIA H100 80GB HBM3",
                                      {sizeof(kp_device), 90, 132, 50 << 20, 227 << 10}};
#ifdef KP_HAVE_CUDA
    /* A caller has a context, for its tensors. Without one, CUDA is slow to name the GPU. */
    cudaFree(NULL);
#endif
    const kp_gpu_model *current = NULL;
    const bool present = kp_current_gpu(&current) == KP_OK;
    printf("Choosing %s %s\n", present ? "on" : "as for", present ? current->name : h100.name);
    for (size_t i = 0; i < kp_linked_catalog()->count; i++)
        measure(&kp_linked_catalog()->ops[i], present ? NULL : &h100);
    return 0;
}
