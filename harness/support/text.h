/* Strings: formatting, lists, numbers as people type them, and near misses. */
#ifndef HARNESS_SUPPORT_TEXT_H
#define HARNESS_SUPPORT_TEXT_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

/* The caller frees the result. */
char *kp_format(const char *format, ...) KP_PRINTF(1) __attribute__((returns_nonnull));

/* Adds to *text, which is null or allocated. */
void kp_append(char **text, const char *format, ...) KP_PRINTF(2);

bool kp_starts_with(const char *text, const char *prefix);
bool kp_ends_with(const char *text, const char *suffix);
/* "s", unless there is one. */
const char *kp_plural(size_t count);
/* Splits KEY=VALUE. Returns the value, or null with an error that shows `form`. Free *key. */
const char *kp_split_pair(const char *pair, const char *form, char **key, kp_error *error);

/* Owns its strings. Start it zeroed. A null follows the last item, as exec wants. */
typedef struct {
    char **items;
    size_t count;
} kp_strings;

void kp_strings_add(kp_strings *list, const char *text);
/* The same, unless the list has it already. */
void kp_strings_add_once(kp_strings *list, const char *text);
/* Adds an allocated string, which the list then owns. */
void kp_strings_take(kp_strings *list, char *text);
/* Adds the non-empty pieces of `text` between any of the `separators`. */
void kp_strings_split(kp_strings *list, const char *text, const char *separators);
/* The position of `text`, or -1. */
ptrdiff_t kp_strings_find(const kp_strings *list, const char *text);
/* The caller frees the result. */
char *kp_strings_join(const kp_strings *list, const char *separator);
void kp_strings_free(kp_strings *list);

/* Reads a finite number: 1000, 1e6, 2^20, or 4M, where k, M and G are powers of 1024. */
bool kp_parse_number(const char *text, double *number);

/* Fails with exit code 2: `unknown WHAT "NAME": did you mean NEAREST?`, or lists the known ones. */
void kp_set_unknown(kp_error *error, const char *what, const char *name, const kp_strings *known);

/* Adds `word` to a command line, quoted for a POSIX shell where it needs to be. */
void kp_append_shell_word(char **command, const char *word);

/* A short string, returned by value for use within one expression. */
typedef struct {
    char text[48];
} kp_brief;

kp_brief kp_brief_format(const char *format, ...) KP_PRINTF(1);
kp_brief kp_bytes_text(double bytes); /* 1.5 GiB */

#endif
