/* Picks, resolved against the operations and variants that are linked in, and the search for the
 * one nearest to a call. */
#ifndef LIBRARY_TABLE_H
#define LIBRARY_TABLE_H

#include "kernproof/library.h"
#include "library/operations.h"

/* Where a call or a pick lies: a coordinate for each parameter that is not a generator's. */
typedef struct {
    float at[KP_MAX_PARAMS];
    float mismatch[KP_MAX_PARAMS]; /* the cost of differing at all */
    size_t count;
    int64_t size;     /* the first size, along which ranges run */
    uint32_t options; /* a hash of them */
} kp_place;

typedef struct {
    const kp_pick *pick;
    const kp_op *op;
    int variant; /* its position in `op` */
    uint32_t options;
    size_t run; /* how many entries, from this one on, have its operation and GPU */
    int64_t from, to;
    int32_t knobs[KP_MAX_KNOBS];
    float at[KP_MAX_PARAMS];
} kp_entry;

typedef struct {
    const kp_entry *entries; /* by operation, then GPU, then `options` */
    size_t starts[KP_MAX_OPS + 1];
} kp_pick_table;

/* Fills `entries`, which has room for `count`, and returns how many it used. A pick is left out if
 * it names what the library lacks; a knob value that the variant no longer offers gives way to the
 * default. The picks must outlive the table. */
size_t kp_table_bind(kp_pick_table *table, kp_entry *entries, const kp_pick *picks, size_t count);

void kp_place_of(const kp_op *op, const void *args, kp_place *place);

/* Null if there is none. It leaves out the operation's variants that are `tried`. */
const kp_entry *kp_table_nearest(const kp_pick_table *table, const kp_op *op,
                                 const kp_gpu_model *gpu, const kp_place *place, const bool *tried);

/* Reads the value that `text` begins with, and returns its end; or null. A number has a decimal
 * point, whatever the caller's locale. */
const char *kp_read_setting(const kp_param *param, const char *text, double *value);

#endif
