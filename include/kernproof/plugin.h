/* How descriptors reach the harness. KP_OPERATION, KP_REFERENCE and KP_VARIANT each put a pointer
 * into one linker section, and `kp_plugin_entry_point` gives that section's ends. The program's own
 * operations arrive the same way as a plugin's, and no code runs to register either.
 *
 * Every descriptor begins with its own size and grows only at its end; a field that an older
 * plugin lacks reads as zero, which means the old behaviour. Tables of descriptors end in KP_END
 * and are walked by that size.
 */
#ifndef KERNPROOF_PLUGIN_H
#define KERNPROOF_PLUGIN_H

#include "kernproof/types.h"

#ifndef KP_ABI
#define KP_ABI 1
#endif

typedef enum {
    KP_KIND_OPERATION = 1,
    KP_KIND_REFERENCE = 2,
    KP_KIND_CUDA_VARIANT = 3,
    KP_KIND_EMU_VARIANT = 4,
} kp_kind;

/* How every registered descriptor begins. */
typedef struct {
    uint32_t struct_size;
    kp_kind kind;
} kp_descriptor;

typedef struct {
    uint32_t struct_size;
    uint32_t abi;
    const void *const *begin; /* each points to a descriptor */
    const void *const *end;
    /* The cudaGetLastError of the plugin's own copy of the CUDA runtime; null if it has none. */
    int (*take_cuda_error)(void);
} kp_plugin_entry;

#ifdef __cplusplus
extern "C" {
#endif

extern const void *const __start_kp_descriptors[] __attribute__((weak, visibility("hidden")));
extern const void *const __stop_kp_descriptors[] __attribute__((weak, visibility("hidden")));

int kp_take_cuda_error(void) __attribute__((weak, visibility("hidden")));
#ifdef __CUDACC__
int kp_take_cuda_error(void)
{
    return cudaGetLastError();
}
#endif

/* Weak, so that any number of files may include this header and yield one entry point. */
extern const kp_plugin_entry kp_plugin_entry_point __attribute__((weak, visibility("default")));
const kp_plugin_entry kp_plugin_entry_point = {sizeof(kp_plugin_entry), KP_ABI,
                                               __start_kp_descriptors, __stop_kp_descriptors,
                                               kp_take_cuda_error};

#ifdef __cplusplus
}
#endif

// clang-format off
#ifdef __cplusplus
#define KP_END {}
#else
#define KP_END {0}
#endif
// clang-format on

#define KP_PASTE_(a, b) a##b
#define KP_PASTE(a, b) KP_PASTE_(a, b)

/* Defines a descriptor whose callbacks take the operation's own argument struct. It has the layout
 * of the plain descriptor, whose callbacks take `void *`. */
#define KP_REGISTER(id, fields, descriptor_kind, ...)                                         \
    typedef struct {                                                                          \
        fields                                                                                \
    } KP_PASTE(kp_type_, id);                                                                 \
    static const KP_PASTE(kp_type_, id) KP_PASTE(kp_descriptor_, id) = {                      \
        .struct_size = sizeof(KP_PASTE(kp_type_, id)), .kind = descriptor_kind, __VA_ARGS__}; \
    static const void *const KP_PASTE(kp_listed_, id)                                         \
        __attribute__((used, section("kp_descriptors"))) = &KP_PASTE(kp_descriptor_, id)

#endif
