/* Between the stand-in for the CUDA runtime and the harness.
 *
 * The stand-in is linked into each plugin in place of libcudart. It is compiled with the plugin, so
 * that CUDA's structs are those of the plugin's own toolkit, and the harness needs none.
 */
#ifndef HARNESS_BACKEND_PTX_STANDIN_HOST_H
#define HARNESS_BACKEND_PTX_STANDIN_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The stand-in exports a `const ptx_host *` of this name, which the harness sets. */
#define PTX_HOST_SYMBOL "kp_ptx_host"

typedef struct {
    const void *fatbin;
    const char *name;
} ptx_symbol;

typedef struct {
    ptx_symbol kernel;
    void **arguments;
    uint32_t grid[3], block[3], cluster[3]; /* zeros for no cluster */
    size_t shared_bytes;
    int allowed_shared_bytes; /* negative unless it has been set */
    void *stream;
    bool cooperative, programmatic;
} ptx_launch_call;

typedef struct {
    uint32_t target, max_threads, shared_bytes, local_bytes;
} ptx_kernel_facts;

typedef enum { PTX_UNKNOWN_MEMORY, PTX_HOST_MEMORY, PTX_DEVICE_MEMORY } ptx_memory_kind;

/* `caller` is a return address in the plugin, for messages. */
typedef struct {
    int sm, multiprocessors, l2_bytes, shared_bytes;
    size_t memory_bytes;

    /* False for a configuration that a GPU refuses. */
    bool (*launch)(const ptx_launch_call *call);
    ptx_kernel_facts (*describe)(ptx_symbol kernel);
    void *(*variable)(ptx_symbol variable, size_t *bytes);

    void *(*allocate)(size_t bytes, ptx_memory_kind kind);
    bool (*release)(void *data);
    /* Lets kernels use the plugin's own memory; with no bytes, no longer. */
    void (*pin)(void *data, size_t bytes);
    ptx_memory_kind (*kind_of)(const void *data);
    /* Whether a copy or a fill may touch these bytes. */
    bool (*may_touch)(const void *data, size_t bytes, bool on_device, const void *caller);

    void *(*create_stream)(bool blocking);
    void (*destroy_stream)(void *stream);
    void (*enqueue)(void *stream); /* any work but a launch */
    void *(*create_event)(void);   /* release it with free */
    void (*record)(void *event, void *stream);
    void (*wait)(void *stream, void *event);
    /* The host waits for an event; or if that is null, for every stream. */
    void (*synchronize)(void *event);

    /* It has called a function that the stand-in lacks. */
    void (*lacks)(const char *function, const void *caller);

    /* Whether it waits for the legacy default stream. */
    bool (*stream_blocks)(void *stream);
} ptx_host;

#endif
