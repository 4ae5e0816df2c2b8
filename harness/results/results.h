/* A results file, and a typed view of its rows. Tables, reports, picks and comparisons read this
 * and nothing else. docs/results-format.md describes the file. */
#ifndef HARNESS_RESULTS_RESULTS_H
#define HARNESS_RESULTS_RESULTS_H

#include "harness/support/json.h"

#define KP_RESULTS_FORMAT "kernproof-results"
enum { KP_RESULTS_VERSION = 1 };

typedef enum {
    KP_PASS,
    KP_FAIL,
    KP_CRASH,
    KP_TIMEOUT,
    KP_SKIP,
    KP_KNOWN_DEFECT,
    KP_APPROXIMATE,
    KP_VERDICT_COUNT,
} kp_verdict;

const char *kp_verdict_name(kp_verdict verdict);
/* A row's "verdict"; KP_VERDICT_COUNT if it has none that is known. */
kp_verdict kp_verdict_of(const cJSON *row);
/* A fail, crash or timeout: what makes a run exit 1. */
bool kp_verdict_is_bad(kp_verdict verdict);
/* One of those, or a known defect. */
bool kp_verdict_is_wrong(kp_verdict verdict);

/* "2 pass, 1 fail", or "none". The caller frees it. */
char *kp_verdicts_text(const size_t counts[KP_VERDICT_COUNT]);

/* Strings and JSON point into the file's own tree. A figure that the row lacks is NaN. */
typedef struct {
    const cJSON *json, *params;
    const char *op, *variant, *case_name;
    const char *cache;  /* "cold" or "warm" */
    const char *reason; /* "" where there is none */
    kp_verdict verdict;
    double worst, total_rel_l2;
    bool timed;
    bool impossible; /* its time is not believed: it is never the fastest, and has no speed-up */
    double median_us, low_us, high_us;
    double share;    /* of the roofline, 0 to 1 */
    double speed_up; /* over the case's baseline */
    char *case_key;  /* the same for the variants of one case */
} kp_row;

/* The variants of one case: `count` rows in a run. */
typedef struct {
    const kp_row *rows;
    size_t count;
    const kp_row *fastest;  /* of the timed rows that pass; or null */
    const kp_row *baseline; /* of the timed rows; or null */
} kp_case_rows;

typedef struct {
    cJSON *json;
    const cJSON *environment;
    bool complete;
    kp_row *rows; /* in the file's order, but with each case's rows together */
    size_t row_count;
    kp_case_rows *cases;
    size_t case_count;
    size_t verdicts[KP_VERDICT_COUNT]; /* how many rows have each */
} kp_results;

/* An incomplete file with no rows yet. */
cJSON *kp_results_document(void);

/* Checks `json` and builds the view; `name` is for messages. It takes `json` even on failure, and
 * leaves `results` safe to free. */
bool kp_results_adopt(kp_results *results, cJSON *json, const char *name, kp_error *error);
bool kp_results_load(kp_results *results, const char *path, kp_error *error);
void kp_results_free(kp_results *results);
/* Each of an allocated array, and the array. */
void kp_results_free_all(kp_results *files, size_t count);

/* How many rows have a bad verdict. */
size_t kp_bad_rows(const kp_results *results);
/* How many of them failed for a race or another hazard. */
size_t kp_hazard_rows(const kp_results *results);
/* "3 rows: 2 pass, 1 fail". The caller frees it. */
char *kp_verdict_counts(const kp_results *results);

/* What makes two rows the same case: operation, case, parameters, cache mode and input digests.
 * With the variant, it is the row's key. A parameter that the row lacks takes its default from
 * `operations`, a file's member of that name, which may be null. The caller frees the result. */
char *kp_case_key(const cJSON *row, const cJSON *operations);

/* "n=4194304 degree=4 dirs=rays.npy", from a row's parameters and inputs. The caller frees it. */
char *kp_settings_text(const cJSON *row);

#endif
