#include "library/cpu.h"

#include "harness/backend/emu/scheduler.h"
#include "library/failure.h"

#include <pthread.h>

const kp_gpu_model *kp_emulated_gpu(void)
{
    static const kp_gpu_model gpu = {"emu", {KP_EMU_DEVICE}};
    return &gpu;
}

kp_status kp_launch_on_cpu(const kp_variant *variant, const void *args, kp_context *context)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    context->stream = kp_scheduler_stream();
    context->emulator = &kp_the_emulator;
    kp_scheduler_set_order(KP_FORWARD, 0);
    kp_status status = variant->launch(args, context);
    if (*kp_scheduler_fault())
        status = kp_refuse(KP_EMULATION_ERROR, "%s/%s: %s", variant->op, variant->name,
                           kp_scheduler_fault());
    else if (status != KP_OK)
        kp_note_failure("%s/%s: its launch returned %d", variant->op, variant->name, status);
    pthread_mutex_unlock(&lock);
    return status;
}
