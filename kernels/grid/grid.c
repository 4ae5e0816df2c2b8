/* The descriptions of cab_to_cxyz, cxyz_to_cab, collocate and integrate. */
#include "kernels/grid/load.h"
#include "kernels/grid/prepare.h"
#include "kernels/grid/sizes.h"
#include "kernels/grid/workloads.h"

#include <string.h>

enum {
    TASK_COLUMNS = sizeof(kp_grid_task) / sizeof(double),
    CELL_ROWS = sizeof(kp_grid_cell) / sizeof(double[3]),
};
enum { INPUT = KP_GRID_LAYOUT + 1, OUTPUT, FORCES, VIRIAL, WEIGHTS };

/* Parameters. */

#define BATCH_PARAMS                                                                  \
    KP_SIZE(kp_grid_args, n, 100000, 0, KP_GRID_MAX_TASKS, "tasks"),                  \
        KP_INTEGER(kp_grid_args, func, KP_GRID_DENSITY, KP_GRID_DENSITY, KP_GRID_TAU, \
                   "100: the density; 200: the kinetic energy density"),              \
        KP_INTEGER(kp_grid_args, copies, 1, 1, KP_GRID_MAX_TASKS,                     \
                   "copies of the task in a .task file", .feeds = "tasks"),           \
        KP_CHOICE(kp_grid_args, workload, "water mixed wide tiny aligned far sharp",  \
                  "generated tasks", .feeds = "tasks"),                               \
        KP_INTEGER(kp_grid_args, la, 2, 0, KP_GRID_MAX_MOMENTUM,                      \
                   "the greatest generated la_max, but for water", .feeds = "tasks"), \
        KP_INTEGER(kp_grid_args, lb, 2, 0, KP_GRID_MAX_MOMENTUM,                      \
                   "the greatest generated lb_max, but for water", .feeds = "tasks")

#define CELL_PARAMS                                                                         \
    KP_INTEGER(kp_grid_args, orthorhombic, 1, 0, 1,                                         \
               "1: on a diagonal cell, tasks without a mask follow the orthorhombic rule"), \
        KP_CHOICE(kp_grid_args, lattice, "cubic box triclinic rotated patch skew_patch",    \
                  "generated cell", .feeds = "tasks"),                                      \
        KP_SIZE(kp_grid_args, points, 120, 1, KP_GRID_MAX_SIDE,                             \
                "points along axis 0; a .task file sets it")

static const kp_param transform_params[] = {BATCH_PARAMS, KP_END};
static const kp_param collocate_params[] = {BATCH_PARAMS, CELL_PARAMS, KP_END};
static const kp_param integrate_params[] = {
    BATCH_PARAMS,
    CELL_PARAMS,
    /* Spelt out, as a tensor has the member of this name. */
    {.struct_size = sizeof(kp_param),
     .type = KP_PARAM_INTEGER,
     .name = "forces",
     .offset = offsetof(kp_grid_args, with_forces),
     .bytes = sizeof(int32_t),
     .max = 1,
     .help = "1: also the forces and the virial"},
    KP_END,
};

/* Tensors. */

#define BATCH_TENSORS                                                                         \
    KP_INPUT(kp_grid_args, tasks, KP_F64,                                                     \
             "[n,15]: ra, rab, zeta, zetb, rscale, radius, la_max, la_min, lb_max, lb_min, "  \
             "border_mask; or a CP2K .task file",                                             \
             .structure = true),                                                              \
        KP_INPUT(kp_grid_args, offsets, KP_I64, "[n+1]: where each task's pair block begins", \
                 .structure = true)
#define CXYZ_OFFSETS                                                                           \
    KP_INPUT(kp_grid_args, cxyz_offsets, KP_I64, "[n+1]: where each task's polynomial begins", \
             .structure = true)
#define CELL                                                                           \
    KP_INPUT(kp_grid_args, cell, KP_F64,                                               \
             "[10,3]: dh, dh_inv, npts_global, npts_local, shift_local, border_width", \
             .structure = true)
#define PAIR_BLOCKS "a block of [nc(lb_max),nc(la_max)] for each task"
#define POLYNOMIALS "nc(degree) coefficients for each task"

static const kp_tensor cab_to_cxyz_tensors[] = {
    BATCH_TENSORS,
    CXYZ_OFFSETS,
    KP_INPUT(kp_grid_args, cab, KP_F64, PAIR_BLOCKS),
    KP_OUTPUT(kp_grid_args, cxyz, KP_F64, POLYNOMIALS),
    KP_END,
};

static const kp_tensor cxyz_to_cab_tensors[] = {
    BATCH_TENSORS,
    CXYZ_OFFSETS,
    KP_INPUT(kp_grid_args, cxyz, KP_F64, POLYNOMIALS),
    KP_OUTPUT(kp_grid_args, cab, KP_F64, PAIR_BLOCKS),
    KP_END,
};

static const kp_tensor collocate_tensors[] = {
    BATCH_TENSORS,
    CELL,
    KP_INPUT(kp_grid_args, pab, KP_F64, PAIR_BLOCKS),
    KP_OUTPUT(kp_grid_args, grid, KP_F64, "[n2,n1,n0]"),
    KP_END,
};

static const kp_tensor integrate_tensors[] = {
    BATCH_TENSORS,
    CELL,
    KP_INPUT(kp_grid_args, grid, KP_F64, "[n2,n1,n0]: the potential"),
    KP_OUTPUT(kp_grid_args, hab, KP_F64, PAIR_BLOCKS),
    KP_OUTPUT(kp_grid_args, forces, KP_F64, "[n,2,3]: on A, then on B; with forces=1"),
    KP_OUTPUT(kp_grid_args, virial, KP_F64, "[3,3], summed over the tasks; with forces=1"),
    KP_INPUT(kp_grid_args, pab, KP_F64, PAIR_BLOCKS "; with forces=1"),
    KP_END,
};

/* Cases. */

static const kp_case transform_cases[] = {
    KP_CASE("small", KP_SMOKE, "n=75 workload=mixed la=3 func=100,200"),
    KP_CASE("spd", KP_SMOKE, "n=75 workload=mixed"),
    KP_CASE("water", KP_STANDARD, "n=100000 func=100,200"),
    KP_CASE("high", KP_STANDARD, "n=10000 workload=mixed la=5 lb=5"),
    KP_CASE("sizes", KP_SWEEP, "n=100,1000,2500,5000,20000,500000"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,131 workload=mixed la=0 lb=0"),
    KP_CASE("molecules", KP_EDGE | KP_REGIME, "n=60"),
    KP_CASE("far", KP_EDGE | KP_REGIME, "n=18 workload=far"),
    KP_CASE("many", KP_EDGE, "n=1103 workload=mixed lb=2"),
    KP_CASE("many", KP_BIG_EDGE, "n=40003 func=100,200"),
    KP_CASE("degree_13", KP_EDGE, "n=2 workload=mixed la=4 lb=9"),
    KP_CASE("degree_18", KP_EDGE, "n=1 workload=mixed la=9 lb=9"),
    KP_CASE("degree_20", KP_BIG_EDGE, "n=3 workload=mixed la=9 lb=9 func=200"),
    KP_CASE("many_degrees", KP_BIG_EDGE, "n=40 workload=mixed la=3 lb=9"),
    KP_CASE("misaligned", KP_EDGE, "n=9 workload=mixed", .misaligned = true),
    KP_END,
};

/* `forces` is the setting with which most checks run, and `both` adds the other. */
#define GRID_CASES(forces, both)                                                                   \
    KP_CASE("small", KP_SMOKE, "n=24 workload=mixed la=3 points=14 lattice=box,triclinic"),        \
        KP_CASE("tau", KP_SMOKE, "n=6 workload=mixed lb=1 points=10 lattice=box func=200" forces), \
        KP_CASE("spd", KP_SMOKE, "n=40 workload=mixed points=14 lattice=box,triclinic"),           \
        KP_CASE("water", KP_STANDARD, "n=100000"),                                                 \
        KP_CASE("triclinic", KP_STANDARD, "n=100000 lattice=triclinic"),                           \
        KP_CASE("sizes", KP_STANDARD, "n=5000,500000"),                                            \
        KP_CASE("sizes", KP_SWEEP, "n=100,1000,20000"),                                            \
        KP_CASE("coarse", KP_SWEEP, "n=100,5000,100000 points=24"),                                \
        KP_CASE("water_tau", KP_SWEEP, "n=100000 func=200"),                                       \
        KP_CASE("none", KP_EDGE, "n=0 points=4" both),                                             \
        KP_CASE("molecules", KP_EDGE | KP_REGIME, "n=13 points=30"),                               \
        KP_CASE("rotated", KP_EDGE, "n=9 workload=mixed points=12 lattice=rotated" both),          \
        KP_CASE("ball", KP_EDGE, "n=9 workload=mixed points=12 lattice=box orthorhombic=0"),       \
        KP_CASE("patch", KP_EDGE, "n=18 workload=mixed points=9 lattice=patch,skew_patch" forces), \
        KP_CASE("wrapped", KP_EDGE,                                                                \
                "n=6 workload=wide lb=1 points=1,5 lattice=box,triclinic,patch"),                  \
        KP_CASE("long", KP_EDGE, "n=1 workload=wide la=1 lb=0 points=33 lattice=box"),             \
        KP_CASE("empty", KP_EDGE, "n=1,40 workload=tiny points=6 lattice=box,triclinic" both),     \
        KP_CASE("on_plane", KP_EDGE | KP_REGIME,                                                   \
                "n=18 workload=aligned points=11 lattice=cubic,rotated"),                          \
        KP_CASE("far", KP_EDGE | KP_REGIME, "n=9 workload=far points=10 lattice=box,triclinic"),   \
        KP_CASE("sharp", KP_EDGE | KP_REGIME,                                                      \
                "n=18 workload=sharp points=8 lattice=box,triclinic"),                             \
        KP_CASE("many", KP_EDGE, "n=300 workload=tiny la=1 lb=0 points=29" both),                  \
        KP_CASE("degree_13", KP_EDGE, "n=2 workload=mixed la=9 lb=4 points=8 lattice=triclinic"),  \
        KP_CASE("degree_18", KP_EDGE, "n=1 workload=mixed la=9 lb=9 points=8"),                    \
        KP_CASE("misaligned", KP_EDGE, "n=9 workload=mixed points=7" both, .misaligned = true),    \
        KP_CASE("long", KP_BIG_EDGE,                                                               \
                "n=4 workload=wide la=1 lb=1 points=60 lattice=box,triclinic,skew_patch"),         \
        KP_CASE("spd_long", KP_BIG_EDGE, "n=45 workload=wide points=22 lattice=box,triclinic"),    \
        KP_CASE("long_rows", KP_BIG_EDGE, "n=500 points=150 lattice=box,triclinic"),               \
        KP_CASE("many_degrees", KP_BIG_EDGE,                                                       \
                "n=40 workload=mixed la=9 lb=3 points=12 lattice=box,triclinic"),                  \
        KP_CASE("highest", KP_BIG_EDGE,                                                            \
                "n=2 workload=mixed la=9 lb=9 points=8 lattice=box,triclinic func=200" forces),    \
        KP_CASE("crowded", KP_BIG_EDGE, "n=20000 workload=mixed points=20,70 lattice=box,patch")

static const kp_case collocate_cases[] = {GRID_CASES("", ""), KP_END};
static const kp_case integrate_cases[] = {
    GRID_CASES(" forces=1", " forces=0,1"),
    KP_CASE("water_forces", KP_SWEEP, "n=5000 forces=1"),
    KP_END,
};

/* Shapes. */

static kp_shape pair_shape(const kp_grid_args *args)
{
    if (args->n == 1)
        return KP_SHAPE(kp_grid_triples(args->totals.lb_max), kp_grid_triples(args->totals.la_max));
    return KP_SHAPE(args->totals.pairs);
}

static kp_shape transform_shape(const kp_grid_args *args, int tensor, int pairs)
{
    if (tensor == KP_GRID_TASKS)
        return KP_SHAPE(args->n, TASK_COLUMNS);
    if (tensor < INPUT)
        return KP_SHAPE(args->n + 1);
    return tensor == pairs ? pair_shape(args) : KP_SHAPE(args->totals.coefficients);
}

static kp_shape grid_shape(const kp_grid_args *args, int tensor, int grid)
{
    const int32_t *points = args->frame.points;
    if (tensor == KP_GRID_LAYOUT)
        return KP_SHAPE(CELL_ROWS, 3);
    if (tensor == grid)
        return KP_SHAPE(points[2], points[1], points[0]);
    if (tensor >= FORCES && !args->with_forces)
        return KP_ABSENT;
    if (tensor == FORCES)
        return KP_SHAPE(args->n, 2, 3);
    return tensor == VIRIAL ? KP_SHAPE(3, 3) : transform_shape(args, tensor, tensor);
}

static kp_shape cab_to_cxyz_shape(const kp_grid_args *args, int tensor)
{
    return transform_shape(args, tensor, INPUT);
}

static kp_shape cxyz_to_cab_shape(const kp_grid_args *args, int tensor)
{
    return transform_shape(args, tensor, OUTPUT);
}

static kp_shape collocate_shape(const kp_grid_args *args, int tensor)
{
    return grid_shape(args, tensor, OUTPUT);
}

static kp_shape integrate_shape(const kp_grid_args *args, int tensor)
{
    return grid_shape(args, tensor, INPUT);
}

/* Inputs. */

static double element_of(const void *row, int64_t index)
{
    double value = 0;
    memcpy(&value, (const char *)row + (size_t)index * sizeof value, sizeof value);
    return value;
}

static double generate_batch(const kp_grid_args *args, int tensor, int64_t index, uint64_t seed)
{
    if (tensor >= INPUT)
        return kp_uniform(seed, index, -1, 1);
    if (tensor != KP_GRID_TASKS)
        return (double)kp_grid_generate_offset(args, index, tensor == KP_GRID_LAYOUT);
    const kp_grid_task task = kp_grid_generate_task(args, index / TASK_COLUMNS, seed);
    return element_of(&task, index % TASK_COLUMNS);
}

/* The transforms have no cell of their own: their tasks lie in a small cube. */
static double generate_transform(const kp_grid_args *args, int tensor, int64_t index, uint64_t seed)
{
    if (tensor != KP_GRID_TASKS)
        return generate_batch(args, tensor, index, seed);
    kp_grid_args in_cube = *args;
    in_cube.points = 40;
    return generate_batch(&in_cube, tensor, index, seed);
}

static double generate_on_grid(const kp_grid_args *args, int tensor, int64_t index, uint64_t seed)
{
    if (tensor != KP_GRID_LAYOUT)
        return generate_batch(args, tensor, index, seed);
    const kp_grid_cell cell = kp_grid_generate_cell(args);
    return element_of(&cell, index);
}

static const char *load_cab_to_cxyz(kp_grid_args *args, int tensor, kp_loader *loader)
{
    return kp_grid_load(args, tensor, loader, (kp_grid_inputs){.pab = INPUT});
}

static const char *load_cxyz_to_cab(kp_grid_args *args, int tensor, kp_loader *loader)
{
    return kp_grid_load(args, tensor, loader, (kp_grid_inputs){0});
}

static const char *load_collocate(kp_grid_args *args, int tensor, kp_loader *loader)
{
    return kp_grid_load(args, tensor, loader, (kp_grid_inputs){.has_cell = true, .pab = INPUT});
}

static const char *load_integrate(kp_grid_args *args, int tensor, kp_loader *loader)
{
    const kp_grid_inputs inputs = {
        .has_cell = true, .pab = args->with_forces ? WEIGHTS : 0, .grid = INPUT};
    return kp_grid_load(args, tensor, loader, inputs);
}

/* Each active pair takes a multiply-add. So does each power of the last axis to be contracted, at
 * each stored point of a task; images of one point could share theirs. Inactive pairs of an input
 * need not be read. */
static void least_work(const kp_grid_args *args, kp_work *work)
{
    work->fp64 = args->totals.active_pairs + args->totals.products;
}

static void least_work_from_pairs(const kp_grid_args *args, kp_work *work)
{
    least_work(args, work);
    work->bytes -= sizeof(double) * ((double)args->totals.pairs - args->totals.active_pairs);
}

KP_OPERATION(cab_to_cxyz, .summary = "Expand pairs of Gaussians as polynomials about their centre",
             .header = "kernels/grid/grid.h", .params = transform_params,
             .tensors = cab_to_cxyz_tensors, .cases = transform_cases, .shape = cab_to_cxyz_shape,
             .generate = generate_transform, .prepare = kp_grid_prepare, .load = load_cab_to_cxyz,
             .work = least_work_from_pairs, .checksum = kp_grid_checksum,
             .checksum_offset = offsetof(kp_grid_args, checksum));

KP_OPERATION(cxyz_to_cab, .summary = "Turn moments about a centre into integrals of Gaussian pairs",
             .header = "kernels/grid/grid.h", .params = transform_params,
             .tensors = cxyz_to_cab_tensors, .cases = transform_cases, .shape = cxyz_to_cab_shape,
             .generate = generate_transform, .prepare = kp_grid_prepare, .load = load_cxyz_to_cab,
             .work = least_work, .checksum = kp_grid_checksum,
             .checksum_offset = offsetof(kp_grid_args, checksum));

KP_OPERATION(collocate, .summary = "Sum products of Gaussians on a periodic grid",
             .header = "kernels/grid/grid.h", .params = collocate_params,
             .tensors = collocate_tensors, .cases = collocate_cases, .shape = collocate_shape,
             .generate = generate_on_grid, .prepare = kp_grid_prepare, .load = load_collocate,
             .work = least_work_from_pairs, .checksum = kp_grid_checksum_with_cell,
             .checksum_offset = offsetof(kp_grid_args, checksum));

KP_OPERATION(integrate, .summary = "Integrate a potential on a grid against products of Gaussians",
             .header = "kernels/grid/grid.h", .params = integrate_params,
             .tensors = integrate_tensors, .cases = integrate_cases, .shape = integrate_shape,
             .generate = generate_on_grid, .prepare = kp_grid_prepare, .load = load_integrate,
             .work = least_work, .checksum = kp_grid_checksum_with_cell,
             .checksum_offset = offsetof(kp_grid_args, checksum));
