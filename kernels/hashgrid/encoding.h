/* What the arguments of the hash grid and of the permutohedral lattice have in common. */
#ifndef KERNELS_HASHGRID_ENCODING_H
#define KERNELS_HASHGRID_ENCODING_H

#include "kernproof/types.h"

enum { KP_ENCODING_MAX_FEATURES = 8 };

typedef enum {
    KP_ENCODING_SOA, /* [levels * features, n] */
    KP_ENCODING_AOS, /* [n, levels * features] */
} kp_encoding_layout;

/* Where generated positions lie. */
typedef enum {
    KP_POINTS_UNIFORM, /* in the unit cube */
    KP_POINTS_RAYS,    /* 64 in a row along each of its chords */
    KP_POINTS_FACES,   /* at 0, at 1, and on or just beside the faces of cells */
    KP_POINTS_OUTSIDE, /* in [-3, 4] */
    KP_POINTS_CLUMP,   /* all in one cell */
    KP_POINTS_WILD,    /* some huge, infinite or NaN */
} kp_encoding_points;

/* Where one feature of a point lies in `encoded`, or in a gradient of its shape. */
#define KP_ENCODED_INDEX(args, point, level, feature)                     \
    ((args)->layout == KP_ENCODING_SOA                                    \
         ? ((level) * (args)->features + (feature)) * (args)->n + (point) \
         : ((point) * (args)->levels + (level)) * (args)->features + (feature))

#endif
