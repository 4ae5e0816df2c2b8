/* Products of two Cartesian Gaussians on a periodic grid, as in CP2K, all in fp64. The contract is
 * in docs/operations/gaussian-grid.md. */
#ifndef KERNELS_GRID_H
#define KERNELS_GRID_H

#include "kernproof/types.h"

enum {
    KP_GRID_DENSITY = 100, /* the values of `func` */
    KP_GRID_TAU = 200,
    KP_GRID_MAX_MOMENTUM = 9,
    KP_GRID_MAX_DEGREE = 2 * KP_GRID_MAX_MOMENTUM + 4, /* with func 200 and forces */
    KP_GRID_MAX_REACH = 512, /* grid steps from a centre to the edge of its point set */
    KP_GRID_MAX_TASKS = 1 << 27,
    KP_GRID_MAX_POINTS = 1 << 28, /* of the stored grid, and of one period along an axis */
    KP_GRID_MAX_STEPS = 1 << 30,  /* from the origin to a centre */
    KP_GRID_MAX_SIDE = 640,       /* of the parameter `points` */
    KP_GRID_NEGLIGIBLE = 300,     /* a point may be dropped where p |r - P|^2 exceeds this */
};

/* One row of `tasks`. The last five are whole numbers. */
typedef struct {
    double ra[3], rab[3];
    double zeta, zetb, rscale, radius;
    double la_max, la_min, lb_max, lb_min, border_mask;
} kp_grid_task;

/* The rows of `cell`. The last four hold whole numbers. */
typedef struct {
    double dh[3][3], dh_inv[3][3];
    double npts_global[3], npts_local[3], shift_local[3], border_width[3];
} kp_grid_cell;

/* The cell as kernels use it. */
typedef struct {
    double dh[3][3], dh_inv[3][3];
    int32_t period[3], points[3], shift[3], border[3];
    bool diagonal;     /* each step lies along its own Cartesian axis, in the positive sense */
    bool orthorhombic; /* diagonal, and flagged so */
} kp_grid_frame;

/* What `prepare` learns of the tasks. A degree is that of a task's polynomial. */
typedef struct {
    int64_t pairs, coefficients; /* elements of all pair blocks, and of all polynomials */
    int32_t la_max, lb_max, degree;
    int64_t of_degree[KP_GRID_MAX_DEGREE + 1];
    double active_pairs;
    double points;   /* about how many stored points the tasks touch, each counted once a task */
    double products; /* the same, with each point weighted by its task's degree + 1 */
    double images;   /* about how many points the tasks' sets hold, before they are wrapped */
} kp_grid_totals;

/* What generated inputs hold. */
typedef enum {
    KP_GRID_WATER,   /* pairs of shells in a box of water-like molecules */
    KP_GRID_MIXED,   /* random centres, and every pair of momenta up to `la` and `lb` in turn */
    KP_GRID_WIDE,    /* mixed, with radii wider than the cell */
    KP_GRID_TINY,    /* mixed, with radii about the least that holds a point; the first is 0 */
    KP_GRID_ALIGNED, /* mixed, with centres on grid points and radii of whole steps */
    KP_GRID_FAR,     /* mixed, with centres thousands of cells away */
    KP_GRID_SHARP,   /* mixed, with Gaussians that underflow well inside their radii */
} kp_grid_workload;

typedef enum {
    KP_GRID_CUBIC,
    KP_GRID_BOX, /* orthorhombic, with three different steps and sizes */
    KP_GRID_TRICLINIC,
    KP_GRID_ROTATED,    /* a cube turned by 45 degrees */
    KP_GRID_PATCH,      /* part of a box, with border masks */
    KP_GRID_SKEW_PATCH, /* the same of a triclinic cell */
} kp_grid_lattice;

/* The four operations take one struct, and leave the tensors that they do not have null. */
typedef struct {
    int64_t n;
    int32_t func;
    int32_t orthorhombic;
    int32_t with_forces; /* the parameter `forces` */
    int64_t copies;
    kp_grid_workload workload;
    kp_grid_lattice lattice;
    int32_t points, la, lb;

    const kp_grid_task *tasks;   /* [n, 15] */
    const int64_t *offsets;      /* [n + 1]: each task's block in pab, hab and cab */
    const int64_t *cxyz_offsets; /* [n + 1] */
    const kp_grid_cell *cell;    /* [10, 3] */
    const double *pab;           /* blocks of [nc(lb_max), nc(la_max)], as are cab and hab */
    double *cab, *cxyz;
    double *grid; /* [n2, n1, n0] */
    double *hab;
    double *forces; /* [n, 2, 3] */
    double *virial; /* [3, 3] */

    bool from_file;    /* set by `load` */
    uint32_t checksum; /* the library's; it lies in what was padding to earlier callers */
    kp_grid_frame frame;
    kp_grid_totals totals;
} kp_grid_args;

typedef kp_grid_args kp_cab_to_cxyz_args, kp_cxyz_to_cab_args, kp_collocate_args, kp_integrate_args;

#endif
