/* A place where kernels run. A process opens one, once.
 *
 * Work is queued in order. A fault is kept and reported by `finish`, so the other calls return
 * nothing; after one, the process can run no more kernels.
 */
#ifndef HARNESS_BACKEND_BACKEND_H
#define HARNESS_BACKEND_BACKEND_H

#include "core/registry.h"
#include "harness/support/json.h"

/* A back end is a line here, and a folder of its name that defines kp_NAME_backend. */
#define KP_BACKENDS(X)  \
    X(KP_CUDA, cuda)    \
    X(KP_EMULATED, emu) \
    X(KP_PTX, ptx)

#define KP_BACKEND_ID(id, name) id,
typedef enum { KP_BACKENDS(KP_BACKEND_ID) KP_BACKEND_COUNT } kp_backend_id;

/* "|cuda|emu|ptx" */
#define KP_BACKEND_NAME(id, name) "|" #name
#define KP_BACKEND_NAMES KP_BACKENDS(KP_BACKEND_NAME)

/* The order in which the emulator runs blocks, warps and lanes. */
typedef enum { KP_FORWARD, KP_REVERSE, KP_SHUFFLED } kp_order;

enum { KP_SCAN_PLACES = 128, KP_MAX_SAMPLES = 16 };

typedef struct {
    unsigned long long count;
    unsigned long long noted;   /* may pass KP_SCAN_PLACES */
    int64_t at[KP_SCAN_PLACES]; /* some of them, in no order */
} kp_places;

/* What one pass over a tensor finds, without a copy to the host. */
typedef struct {
    unsigned long long digest;
    kp_places poisoned;  /* elements that hold the poison byte throughout */
    kp_places nonfinite; /* the other NaNs and infinities */
} kp_scan;

#define KP_OTHER_STREAM \
    "it works on another stream, out of the timer's sight: launch and copy on context->stream"

struct kp_difference_search;

typedef kp_status (*kp_launcher)(void *closure);

/* The harness's own stream, and the two default streams. */
typedef enum {
    KP_OWN_STREAM,
    KP_LEGACY_STREAM,
    KP_PER_THREAD_STREAM,
    KP_STREAM_KINDS,
} kp_stream_kind;

/* Long enough to queue a batch; short enough to lose under a profiler or CUDA_LAUNCH_BLOCKING. */
#define KP_BLOCK_SECONDS 0.25

/* One sample. */
typedef struct {
    double us;      /* on the context's stream */
    double late_us; /* for which other streams ran on after that; 0 if too short to tell */
} kp_span;

/* What only a GPU can do. */
typedef struct {
    /* Makes this the context's stream, on which the harness's own work is queued too. */
    void (*use_stream)(kp_stream_kind kind);
    /* Queues the blocking kernel, which stalls the stream until `release`, or for this long. */
    void (*block_stream)(double seconds);
    /* Lets go and waits. False if the blocking kernel had given up by then. */
    bool (*release)(void);
    /* While the harness's own stream is blocked: whether work is queued on the legacy stream. */
    bool (*legacy_stream_is_used)(void);
    /* Persisting and evict_last lines go too. */
    void (*flush_l2)(void);
    /* Or a kernel that reads it too early would find the last launch's right values there. */
    void (*poison_shared)(uint8_t poison);
    /* Under `fenced`, no stream starts later work before the sample has begun. */
    void (*start_sample)(int sample, bool fenced);
    void (*end_sample)(int sample);
    kp_span (*span)(int sample);
    bool (*throttled)(void);
    /* Captures a launch's work on the stream without running it. Returns a JSON array of its
     * kernels, or null if the launch cannot be captured. */
    cJSON *(*capture)(kp_launcher launch, void *closure);
    /* Measures rates into the JSON object. It overwrites the arena. */
    void (*measure_limits)(cJSON *limits);
    void (*push_range)(const char *name);
    void (*pop_range)(void);
} kp_gpu;

/* Memory that a variant is given. */
typedef struct {
    const char *name;
    void *data;
    size_t bytes;
    bool read_only;
} kp_region;

typedef struct {
    kp_strings hazards;   /* each fails the row */
    kp_strings obstacles; /* why it cannot run here */
    kp_strings notes;
    bool approximate; /* a kernel had an instruction whose bits need not be a GPU's */
} kp_hazard_report;

/* What only a back end that sees every access can do. */
typedef struct {
    /* The build of the variant that runs here. If there is none, it sets *refusal. */
    const kp_variant *(*adopt)(const kp_impl *impl, const char **refusal);
    /* A launch that would not end well within it is an obstacle. */
    void (*set_timeout)(double seconds);
    /* Call the first before the variant's launch, and the second after it. */
    void (*watch)(const kp_variant *variant, const kp_region *regions, size_t count);
    void (*report)(kp_hazard_report *found);
    /* The launches between these two are counted. The caller owns the row's "costs". */
    void (*start_counting)(void);
    cJSON *(*finish_counting)(void);
} kp_interpreter;

typedef struct {
    kp_backend_id id;
    kp_device device;
    kp_context context; /* without workspace or knobs */
    size_t capacity;    /* bytes that tensors may take */
    size_t guard_bytes;
    const kp_gpu *gpu;                 /* null on the CPU */
    const kp_interpreter *interpreter; /* null but on ptx */

    /* The arena, at least this large, or null. It moves only when it must grow. */
    void *(*arena)(size_t bytes);
    /* Exact allocations, which a sanitizer can watch. */
    void *(*allocate)(size_t bytes);
    void (*release)(void *data);

    void (*upload)(void *to, const void *from, size_t bytes);
    void (*download)(void *to, const void *from, size_t bytes);
    void (*copy)(void *to, const void *from, size_t bytes);
    void (*fill)(void *data, uint8_t byte, size_t bytes);
    /* Downloads the elements at `indices`. */
    void (*gather)(void *to, const void *from, size_t element_bytes, const int64_t *indices,
                   int64_t count);
    void (*scan)(const void *data, kp_dtype dtype, int64_t count, uint8_t poison, kp_scan *scan);
    /* Fills the keys of a search that difference.h describes. */
    void (*rank_differences)(const struct kp_difference_search *search);
    void (*set_order)(kp_order order, uint64_t seed); /* null on a GPU */
    /* Waits for every stream. Returns the fault, or null. */
    const char *(*finish)(void);
    /* What went wrong in a launch that returned this status; null if it knows of nothing. */
    const char *(*explain)(kp_status status);
} kp_backend;

/* What says whether a case fits, also to a process that has not opened the back end. */
typedef struct {
    size_t capacity, guard_bytes;
    bool on_gpu;
} kp_memory_limits;

static inline kp_memory_limits kp_memory_limits_of(const kp_backend *backend)
{
    return (kp_memory_limits){backend->capacity, backend->guard_bytes, backend->gpu != NULL};
}

/* What is known of a back end before it is opened. */
typedef struct {
    kp_build build; /* the build of a variant that it runs */
    bool on_gpu;    /* so it can time kernels, and takes large cases */
    /* As kp_backend_open. */
    const kp_backend *(*open)(int device, cJSON *environment, bool *absent, kp_error *error);
} kp_backend_type;

#define KP_BACKEND_DECLARATION(id, name) extern const kp_backend_type kp_##name##_backend;
KP_BACKENDS(KP_BACKEND_DECLARATION)

const kp_backend_type *kp_backend_type_of(kp_backend_id id);
const char *kp_backend_name(kp_backend_id id);
/* KP_BACKEND_COUNT if there is none of that name. */
kp_backend_id kp_backend_named(const char *name);

/* Adds what describes the device to `environment`, which may be null. On failure *absent tells a
 * machine without a GPU from one whose GPU is unusable. */
const kp_backend *kp_backend_open(kp_backend_id id, int device, cJSON *environment, bool *absent,
                                  kp_error *error);
/* This process's, or null. */
const kp_backend *kp_opened_backend(void);

/* Nested NVTX ranges, where there is a GPU. */
void kp_range_push(const kp_backend *backend, const char *name);
void kp_range_pop(const kp_backend *backend);

#endif
