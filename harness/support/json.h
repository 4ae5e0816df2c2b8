/* Conveniences over cJSON. The getters take a null object, and fall back where the key is missing
 * or has another type. */
#ifndef HARNESS_SUPPORT_JSON_H
#define HARNESS_SUPPORT_JSON_H

#include "harness/support/text.h"

#include <cjson/cJSON.h>

cJSON *kp_json_get(const cJSON *object, const char *key);
const char *kp_json_text(const cJSON *object, const char *key, const char *fallback);
double kp_json_number(const cJSON *object, const char *key); /* NaN if there is none */
int64_t kp_json_integer(const cJSON *object, const char *key, int64_t fallback);
bool kp_json_flag(const cJSON *object, const char *key);
void kp_json_strings(const cJSON *object, const char *key, kp_strings *list);

/* Adds or replaces. The object takes `item`, which is returned. */
cJSON *kp_json_set(cJSON *object, const char *key, cJSON *item);
/* The object at `key`, which is added if it is missing. */
cJSON *kp_json_child(cJSON *object, const char *key);
/* Copies the members of `from` that `to` lacks. */
void kp_json_add_absent(cJSON *to, const cJSON *from);
cJSON *kp_json_from_strings(const kp_strings *list);

/* A measured figure, to 6 significant digits; null if it is not finite. */
cJSON *kp_json_figure(double value);
void kp_json_set_figure(cJSON *object, const char *key, double value);

/* A string, number or boolean as a person would write it. The caller frees the result. */
char *kp_json_scalar_text(const cJSON *item);

/* The caller deletes *root. A syntax error is reported with its line. */
bool kp_json_read(const char *path, cJSON **root, kp_error *error);
/* Refuses a file whose "version" is missing, or past `newest`. */
bool kp_json_check_version(const cJSON *root, const char *name, int newest, kp_error *error);
/* Each member of the root object, and each element of an array there, gets a line of its own, so
 * that files are small and still diff well. */
bool kp_json_write(const char *path, const cJSON *root, kp_error *error);

#endif
