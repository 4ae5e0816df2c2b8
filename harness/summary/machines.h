/* Sorts results files by what they ran on, since figures from two GPUs are never one series. */
#ifndef HARNESS_SUMMARY_MACHINES_H
#define HARNESS_SUMMARY_MACHINES_H

#include "harness/summary/outline.h"

typedef struct {
    size_t index;
    const char *name;         /* the GPU's, or the back end's */
    bool audit;               /* audits are kept apart from the same GPU's runs */
    const kp_results **files; /* oldest first */
    size_t file_count;
    kp_results latest;  /* the rows of the newest commit, each from the newest file that ran it */
    kp_outline outline; /* of `latest` */
} kp_machine;

typedef struct {
    kp_machine *items;
    size_t count;
} kp_machines;

/* The files must outlive `machines`, which is safe to free after a failure too. */
bool kp_machines_of(const kp_results *files, size_t count, kp_machines *machines, kp_error *error);
void kp_machines_free(kp_machines *machines);

bool kp_machine_is_timed(const kp_machine *machine);
/* The fastest passing variant of the case that `row`, from any file, belongs to; or null. */
const kp_row *kp_fastest_like(const kp_machine *machine, const kp_row *row);

/* A row, with the key that it has in its machine's newest file. */
typedef struct {
    const kp_row *row;
    size_t file, position;
    char *case_key;
} kp_filed_row;

/* The rows of the machine's files, sorted by case, then variant, then file. */
kp_filed_row *kp_filed_rows(const kp_machine *machine, size_t *count);
bool kp_same_row(const kp_filed_row *a, const kp_filed_row *b);
void kp_filed_rows_free(kp_filed_row *rows, size_t count);

/* "" where the file names none. */
const char *kp_commit_of(const kp_results *file);

#endif
