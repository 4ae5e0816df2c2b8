/* A results file by operation, with a short name for each case. */
#ifndef HARNESS_SUMMARY_OUTLINE_H
#define HARNESS_SUMMARY_OUTLINE_H

#include "harness/plot/chart.h"
#include "harness/results/results.h"

typedef struct {
    const char *name, *summary;
    const char *family; /* its own name, where the file gives none */
    bool has_plugin;
    const cJSON *params; /* as the file declares them; or null */
    const kp_case_rows **cases;
    size_t case_count;
    const kp_row **rows;
    size_t row_count;
    size_t verdicts[KP_VERDICT_COUNT];
    bool timed;          /* is any row? */
    kp_strings variants; /* in the order of their colours */
    cJSON *usual;        /* the settings that a case's name leaves out */
} kp_outline_op;

typedef struct {
    kp_outline_op *ops; /* those with a plugin's rows first, then each family together */
    size_t count;
} kp_outline;

kp_outline kp_outline_of(const kp_results *results);
void kp_outline_free(kp_outline *outline);
/* Null if there is none. */
kp_outline_op *kp_outline_find(const kp_outline *outline, const char *name);
/* Gives the variant a colour, if it has none and any is left. */
void kp_outline_add_variant(kp_outline_op *op, const char *variant);

/* "degree=8 dtype=f16": what sets the row's case apart from the operation's others, less the
 * parameter `omitted`, which may be null. The caller frees this, and each of the next two. */
char *kp_own_settings(const kp_outline_op *op, const kp_row *row, const char *omitted);
/* The case's name, then those settings. */
char *kp_case_label(const kp_outline_op *op, const kp_row *row, const char *omitted);
char *kp_usual_settings(const kp_outline_op *op);

/* Adds "degree=8", "n=2^22" or, for a dtype, "f16" to *text, which is allocated. */
void kp_append_setting(char **text, const char *name, const cJSON *value);

/* "" for an operation that has none. */
const char *kp_row_dtype(const kp_row *row);
bool kp_param_has_role(const kp_outline_op *op, const char *param, const char *role);
/* `param` is a member of a row's parameters. */
bool kp_param_is_default(const kp_outline_op *op, const cJSON *param);
uint32_t kp_variant_colour(const kp_outline_op *op, const char *variant);

#endif
