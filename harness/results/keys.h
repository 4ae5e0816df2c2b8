/* Rows by their key, across files that may declare different parameters, and by name. */
#ifndef HARNESS_RESULTS_KEYS_H
#define HARNESS_RESULTS_KEYS_H

#include "harness/results/results.h"

typedef struct {
    char *key;
    const kp_row *row;
} kp_keyed_row;

typedef struct {
    kp_keyed_row *sorted;
    size_t count;
    const cJSON *operations;
} kp_row_index;

/* Adds to `operations` the operations and parameters that `results` declares and it lacks. */
void kp_declare_operations(cJSON *operations, const kp_results *results);

/* Refuses a file that holds a row twice. Both arguments must outlive the index, which is safe to
 * free after a failure. */
bool kp_index_rows(kp_row_index *index, const kp_results *results, const cJSON *operations,
                   const char *name, kp_error *error);
/* The row with the same key as `row`, which may be of another file; or null. */
const kp_row *kp_find_row(const kp_row_index *index, const kp_row *row);
void kp_row_index_free(kp_row_index *index);

/* "sh_forward/staged/unit/n=4194304/degree=4". Rows with different keys have different names, in
 * printable UTF-8: any other byte, and a slash within a part, is written as %XX. The caller frees
 * the result. */
char *kp_row_name(const kp_row *row);

#endif
