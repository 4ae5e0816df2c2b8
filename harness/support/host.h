/* A process that runs the harness as a library, and brings operations and variants in a language of
 * its own: the Python package. It fills in kp_host before kp_main. The program leaves it zeroed. */
#ifndef HARNESS_SUPPORT_HOST_H
#define HARNESS_SUPPORT_HOST_H

#include "core/error.h"
#include "kernproof/plugin.h"

typedef struct {
    const char *script;  /* the file that a user runs in place of `kernproof`; or null */
    const char *prefix;  /* where include/ is installed */
    char *const *worker; /* the path and arguments of a process that enters kp_main as a worker */

    /* Its descriptors, or null with an error. A worker has opened its back end by then. */
    const kp_plugin_entry *(*descriptors)(kp_error *error);
    /* Queues the copies of outputs that the last launch made for itself, which are not timed.
     * Returns why a launch failed since the last call, or null. */
    const char *(*collect)(void);
    /* Why its reference has just failed, or null. */
    const char *(*reference_failure)(void);
    /* Why its code cannot take the case many_rows, in which `size` is large; or null. */
    const char *(*many_rows_refusal)(const char *op, const void *args, const char *size);
} kp_host_hooks;

extern kp_host_hooks kp_host;

#endif
