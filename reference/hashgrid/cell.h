/* The cell that holds a point: its corners' entries and weights, with the weights' derivatives. */
#ifndef REFERENCE_HASHGRID_CELL_H
#define REFERENCE_HASHGRID_CELL_H

#include "kernels/hashgrid/hashgrid.h"
#include "kernproof/truth.h"

enum { KP_NO_AXIS = -1, KP_MOST_CORNERS = 1 << KP_HASHGRID_MAX_DIMS };

typedef struct {
    const kp_hashgrid_args *args;
    const kp_hashgrid_level *level;
    float scale;
    int corners; /* bit d of a corner's number is its side along axis d */
    bool finite;
    uint32_t entries[KP_MOST_CORNERS];
    double fraction[KP_HASHGRID_MAX_DIMS];
    bool weighed;                                 /* `factors` is filled */
    kp_truth factors[KP_HASHGRID_MAX_DIMS][3][2]; /* by axis, order of derivative, and side */
} kp_true_cell;

/* Each fills a value for every corner of the cell at `origin`. Entries count from the level's
 * first.
 */
void kp_true_hashes(kp_hashgrid_hash hash, int32_t dims, const uint32_t *origin, uint32_t *hashes);
void kp_true_entries(const kp_hashgrid_args *args, const kp_hashgrid_level *level,
                     const uint32_t *origin, uint32_t *entries);

void kp_true_locate(kp_true_cell *cell, const kp_hashgrid_args *args, int32_t level, float scale,
                    int64_t point);

/* A corner's weight, differentiated along `axis` unless that is KP_NO_AXIS, and along `direction`
 * unless that is null. */
kp_truth kp_true_weight(kp_true_cell *cell, int corner, int axis, const float *direction);

#endif
