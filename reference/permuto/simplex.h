/* The lattice vertices that an honest fp32 kernel may weigh for a point.
 *
 * With e the elevated point and r = (e - v) / (dims + 1), a vertex v has the weight
 * max(0, 1 - (max r - min r)): a tent. Rounding e moves every tent by at most `doubt`, so a vertex
 * just outside the true simplex may get a small weight too. */
#ifndef REFERENCE_PERMUTO_SIMPLEX_H
#define REFERENCE_PERMUTO_SIMPLEX_H

#include "kernels/permuto/permuto.h"
#include "kernproof/truth.h"

enum { KP_MOST_VERTICES = 256 };

typedef struct {
    uint32_t entry; /* counted from the level's first */
    double weight;
    int32_t highest, lowest; /* the coordinates at which r is greatest and least */
} kp_true_vertex;

typedef struct {
    double elevated[KP_PERMUTO_MAX_DIMS + 1];
    double doubt; /* infinite if the position is not finite, or a key may overflow 32 bits */
    /* Rounding is too coarse to list the vertices: any entry of the level may be weighed. */
    bool lost;
    /* The simplex's own dims + 1, by remainder, and then its neighbours, whose weights are zero. */
    int32_t count;
    kp_true_vertex vertices[KP_MOST_VERTICES];
} kp_true_simplex;

void kp_true_simplex_of(kp_true_simplex *simplex, const kp_permuto_args *args, int32_t level,
                        int64_t point);

#endif
