/* Chooses a variant for each GPU, operation and size, and writes the choices down.
 * docs/picking.md gives the rules and the file's format. */
#ifndef HARNESS_PICK_PICK_H
#define HARNESS_PICK_PICK_H

#include "harness/results/results.h"

#include <stdio.h>

#define KP_PICKS_FORMAT "kernproof-picks"
enum { KP_PICKS_VERSION = 1 };

typedef struct {
    kp_strings ops;    /* globs; none means every operation */
    kp_strings across; /* options whose value is chosen too */
    bool deterministic;
    double max_error, max_workspace; /* infinite where there is no limit */
} kp_constraints;

/* The caller deletes *picks, a picks file. Its "picks" may be empty. */
bool kp_make_picks(const kp_results *files, size_t count, const kp_constraints *constraints,
                   cJSON **picks, kp_error *error);

/* "n=4096 degree=4", from an object's members. The caller frees it; null without memory. */
char *kp_words_of(const cJSON *object);
/* Adds them to *text, which is null or allocated. */
void kp_append_words(char **text, const cJSON *object);
/* The sizes and options that a pick was measured at. The caller frees it; null without memory. */
char *kp_pick_settings(const cJSON *pick);

void kp_print_picks(FILE *stream, const cJSON *picks);
bool kp_write_picks_header(const char *path, const cJSON *picks, kp_error *error);

#endif
