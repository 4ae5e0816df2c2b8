#include "library/operations.h"

#include <pthread.h>

static _Alignas(16) unsigned char pool[1 << 20];
static kp_catalog catalog = {.pool = pool, .pool_bytes = sizeof pool};

/* Only a faulty build fails here. Half a catalog would serve calls with the wrong variants. */
static void register_linked(void)
{
    kp_error error;
    if (kp_register(&catalog, &kp_plugin_entry_point, &error))
        return;
    kp_say("libkernproof cannot register its operations, and refuses every call: %s",
           error.message);
    catalog.count = 0;
}

const kp_catalog *kp_linked_catalog(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_linked);
    return &catalog;
}

bool kp_can_dispatch(const kp_impl *impl)
{
    for (size_t i = 0; i < impl->defect_count; i++)
        if (!impl->defects[i].by_parameters)
            return false;
    return !impl->about.synchronises && !impl->about.computes_in && !impl->about.accumulates_in;
}
