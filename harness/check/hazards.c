#include "harness/check/hazards.h"

#include <stdio.h>

void kp_trial_watch(const kp_trial *trial)
{
    const kp_buffers *buffers = &trial->fixture->buffers;
    const kp_op *op = buffers->instance->op;
    if (!buffers->backend->interpreter)
        return;
    kp_region regions[KP_MAX_TENSORS + 1] = {
        {"its workspace", buffers->workspace, trial->workspace_bytes, false}};
    size_t count = 1;
    for (size_t t = 0; t < op->tensor_count; t++) {
        const kp_host_tensor *tensor = &buffers->instance->tensors[t];
        if (buffers->placed[t])
            regions[count++] = (kp_region){op->tensors[t].name, buffers->placed[t], tensor->bytes,
                                           !tensor->written};
    }
    buffers->backend->interpreter->watch(trial->build, regions, count);
}

/* As many as fit whole. */
static kp_error joined(const kp_strings *texts)
{
    kp_error all = {0};
    size_t length = 0;
    for (size_t i = 0; i < texts->count; i++) {
        const size_t room = sizeof all.message - length;
        if (i && strlen(texts->items[i]) + sizeof ". Also: " > room)
            break;
        snprintf(all.message + length, room, "%s%s", i ? ". Also: " : "", texts->items[i]);
        length = strlen(all.message);
    }
    return all;
}

bool kp_trial_judge_hazards(kp_trial *trial)
{
    kp_buffers *buffers = &trial->fixture->buffers;
    if (!buffers->backend->interpreter)
        return true;
    kp_hazard_report found = {0};
    buffers->backend->interpreter->report(&found);
    if (found.notes.count)
        trial->note = joined(&found.notes);
    trial->loose_bits |= found.approximate;
    trial->hazard = found.hazards.count > 0;
    const bool clean = !trial->hazard && !found.obstacles.count;
    if (!clean) {
        kp_buffers_upload(buffers);
        kp_trial_end(trial, trial->hazard ? KP_FAIL : KP_SKIP, "%s",
                     joined(trial->hazard ? &found.hazards : &found.obstacles).message);
    }
    kp_strings_free(&found.hazards);
    kp_strings_free(&found.obstacles);
    kp_strings_free(&found.notes);
    return clean;
}
