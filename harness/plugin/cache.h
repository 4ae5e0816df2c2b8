/* Keeps compiled plugins, by a digest of all that went into them. */
#ifndef HARNESS_PLUGIN_CACHE_H
#define HARNESS_PLUGIN_CACHE_H

#include "harness/support/text.h"

/* Makes it if need be. The caller frees it; null on failure. */
char *kp_cache_folder(kp_error *error);

/* `rule` is the compiler's make rule. It leaves out the objects and archives that flags name.
 * `linked_source` may be null. */
uint64_t kp_cache_key(const kp_strings *command, const char *version, const char *rule,
                      const char *linked_source);

/* Whether the library is there, and undamaged. */
bool kp_cache_holds(const char *library);
/* Renames `built` to `library`. */
bool kp_cache_store(const char *built, const char *library);

#endif
