/* Sorts results files by what they ran on, since figures from two GPUs are never one series. */
#ifndef HARNESS_REPORT_MACHINES_H
#define HARNESS_REPORT_MACHINES_H

#include "harness/report/outline.h"

typedef struct {
    size_t index;
    const char *name;         /* the GPU's, or the back end's */
    bool audit;               /* audits are kept apart from the same GPU's runs */
    const kp_results **files; /* oldest first */
    size_t file_count;
    kp_results latest;  /* the rows of the newest commit, each from the newest file that has it */
    kp_outline outline; /* of `latest` */
} kp_machine;

typedef struct {
    kp_machine *items;
    size_t count;
} kp_machines;

/* The files must outlive `machines`, which is safe to free after a failure too. */
bool kp_machines_of(const kp_results *files, size_t count, kp_machines *machines, kp_error *error);
void kp_machines_free(kp_machines *machines);

/* A row, with the key that it has in its machine's newest file. */
typedef struct {
    const kp_row *row;
    size_t file, position;
    char *case_key;
} kp_keyed_row;

/* The rows of the machine's files, sorted by case, then variant, then file. */
kp_keyed_row *kp_keyed_rows(const kp_machine *machine, size_t *count);
bool kp_same_row(const kp_keyed_row *a, const kp_keyed_row *b);
void kp_keyed_rows_free(kp_keyed_row *rows, size_t count);

/* "" where the file names none. */
const char *kp_commit_of(const kp_results *file);

#endif
