#include "kernels/grid/workloads.h"

#include "kernels/grid/sizes.h"
#include "kernproof/random.h"

#include <string.h>

/* Lengths are in bohr. */
static const double STEP = 0.2;

typedef struct {
    uint64_t seed;
    int64_t draws;
} dice;

static double roll(dice *d, double low, double high)
{
    return kp_uniform(d->seed, d->draws++, low, high);
}

static double roll_scale(dice *d, double low, double high)
{
    return kp_log_uniform(d->seed, d->draws++, low, high);
}

static double roll_below(dice *d, double count)
{
    return floor(roll(d, 0, count));
}

/* Cells. */

static bool is_patch(const kp_grid_args *args)
{
    return args->lattice == KP_GRID_PATCH || args->lattice == KP_GRID_SKEW_PATCH;
}

static void invert(kp_grid_cell *cell)
{
    double(*h)[3] = cell->dh;
    double determinant = 0;
    for (int e = 0; e < 3; e++)
        for (int c = 0; c < 3; c++)
            cell->dh_inv[c][e] = h[(e + 1) % 3][(c + 1) % 3] * h[(e + 2) % 3][(c + 2) % 3] -
                                 h[(e + 1) % 3][(c + 2) % 3] * h[(e + 2) % 3][(c + 1) % 3];
    for (int c = 0; c < 3; c++)
        determinant += h[0][c] * cell->dh_inv[c][0];
    for (int e = 0; e < 3; e++)
        for (int c = 0; c < 3; c++)
            cell->dh_inv[c][e] /= determinant;
}

kp_grid_cell kp_grid_generate_cell(const kp_grid_args *args)
{
    static const double cube[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    static const double box[3][3] = {{1.07, 0, 0}, {0, 0.91, 0}, {0, 0, 1.23}};
    static const double skew[3][3] = {{1, 0.06, -0.11}, {-0.45, 0.9, 0.08}, {0.27, -0.21, 1.05}};
    static const double turned[3][3] = {
        {M_SQRT1_2, M_SQRT1_2, 0}, {-M_SQRT1_2, M_SQRT1_2, 0}, {0, 0, 1}};
    static const double(*const shapes[])[3] = {
        [KP_GRID_CUBIC] = cube,     [KP_GRID_BOX] = box,   [KP_GRID_TRICLINIC] = skew,
        [KP_GRID_ROTATED] = turned, [KP_GRID_PATCH] = box, [KP_GRID_SKEW_PATCH] = skew};
    const bool equal_sides = args->lattice == KP_GRID_CUBIC || args->lattice == KP_GRID_ROTATED;

    kp_grid_cell cell = {0};
    for (int e = 0; e < 3; e++) {
        for (int c = 0; c < 3; c++)
            cell.dh[e][c] = STEP * shapes[args->lattice][e][c];
        cell.npts_local[e] = cell.npts_global[e] = args->points + (equal_sides ? 0 : e);
        if (is_patch(args)) {
            cell.npts_global[e] += 2 * e;
            cell.shift_local[e] = e == 1 ? -3 : 2 * e;
            cell.border_width[e] = e + 1;
        }
    }
    invert(&cell);
    return cell;
}

static void move_by_steps(double position[3], const double dh[3][3], const double steps[3])
{
    for (int e = 0; e < 3; e++)
        for (int c = 0; c < 3; c++)
            position[c] += steps[e] * dh[e][c];
}

static void place_anywhere(double position[3], const kp_grid_cell *cell, dice *d)
{
    double steps[3];
    for (int e = 0; e < 3; e++)
        steps[e] = roll(d, 0, cell->npts_global[e]);
    memset(position, 0, 3 * sizeof *position);
    move_by_steps(position, cell->dh, steps);
}

/* Momenta repeat with the task's index and need no seed, so that any offset is quick to find. */

typedef struct {
    bool oxygen;
    int l_min, l_max;
    double softest, hardest; /* the exponents that a multigrid would send to a grid of this step */
} shell;

static const shell shells[] = {
    {true, 0, 1, 1.0, 10.0}, {true, 0, 0, 1.0, 10.0}, {true, 2, 2, 1.0, 2.5},
    {false, 0, 0, 0.6, 6.0}, {false, 1, 1, 0.7, 1.5},
};
enum { SHELLS = sizeof shells / sizeof *shells };

static int64_t momentum_period(const kp_grid_args *args)
{
    return args->workload == KP_GRID_WATER ? SHELLS * SHELLS : (args->la + 1) * (args->lb + 1);
}

static kp_grid_task with_momenta(const kp_grid_args *args, int64_t index)
{
    const int turn = (int)(index % momentum_period(args));
    const int a = args->workload == KP_GRID_WATER ? shells[turn % SHELLS].l_max
                                                  : args->la - turn % (args->la + 1);
    const int b = args->workload == KP_GRID_WATER ? shells[turn / SHELLS].l_max
                                                  : args->lb - turn / (args->la + 1);
    return (kp_grid_task){.la_max = a, .lb_max = b};
}

int64_t kp_grid_generate_offset(const kp_grid_args *args, int64_t index, bool polynomial)
{
    const int64_t period = momentum_period(args);
    int64_t offset = 0;
    for (int64_t turn = 0; turn < period; turn++) {
        const kp_grid_task task = with_momenta(args, turn);
        const int size =
            polynomial ? kp_grid_triples(kp_grid_degree(args, &task)) : kp_grid_pairs(&task);
        offset += size * (index / period + (turn < index % period));
    }
    return offset;
}

/* Water. */

static void add_bond(double position[3], double length, dice *d)
{
    const double height = roll(d, -1, 1);
    const double angle = roll(d, 0, 2 * M_PI);
    position[0] += length * sqrt(1 - height * height) * cos(angle);
    position[1] += length * sqrt(1 - height * height) * sin(angle);
    position[2] += length * height;
}

/* Atom 0 is the oxygen, 1 and 2 its hydrogens, and 3 a hydrogen of a neighbouring molecule. */
static void place_atom(double position[3], const kp_grid_cell *cell, uint64_t molecule, int atom)
{
    static const double distances[] = {0, 1.81, 1.81, 3.4};
    dice d = {molecule, 0};
    place_anywhere(position, cell, &d);
    d.draws += 2 * atom;
    add_bond(position, distances[atom], &d);
}

static void make_water(kp_grid_task *task, const kp_grid_cell *cell, int64_t index, uint64_t seed,
                       dice *d)
{
    static const double MOLECULE_VOLUME = 202, LOG_THRESHOLD = 23; /* a density of 1e-10 */
    const shell *a = &shells[index % SHELLS];
    const shell *b = &shells[index / SHELLS % SHELLS];
    const double *sides = cell->npts_global;
    const double molecules = ceil(sides[0] * sides[1] * sides[2] * pow(STEP, 3) / MOLECULE_VOLUME);
    const uint64_t molecule = kp_random_bits(~seed, (int64_t)roll_below(d, molecules));
    place_atom(task->ra, cell, molecule, a->oxygen ? 0 : 1 + (int)roll_below(d, 2));
    place_atom(task->rab, cell, molecule, b->oxygen ? 0 : 1 + (int)roll_below(d, 3));
    double distance2 = 0;
    for (int c = 0; c < 3; c++) {
        task->rab[c] -= task->ra[c];
        distance2 += task->rab[c] * task->rab[c];
    }
    task->la_min = a->l_min;
    task->lb_min = b->l_min;
    task->zeta = roll_scale(d, a->softest, a->hardest);
    task->zetb = roll_scale(d, b->softest, b->hardest);
    task->rscale = distance2 > 0 ? 2 : 1;
    const double p = task->zeta + task->zetb;
    task->radius = sqrt(fmax(1, LOG_THRESHOLD - task->zeta * task->zetb / p * distance2) / p);
}

/* The workloads for checking. Their Gaussians are still large at the radius, so that one point too
 * many or too few shows. */

static double radius_in_steps(const kp_grid_args *args, int64_t index, dice *d)
{
    switch (args->workload) {
    case KP_GRID_WIDE:
        return roll(d, 0.6, 1.5) * args->points;
    case KP_GRID_TINY:
        return index ? roll(d, 0.3, 1) : 0;
    case KP_GRID_ALIGNED:
        return 1 + roll_below(d, 5);
    default:
        return roll(d, 1.5, 5.5);
    }
}

static void make_mixed(kp_grid_task *task, const kp_grid_args *args, const kp_grid_cell *cell,
                       int64_t index, dice *d)
{
    task->la_min = roll_below(d, task->la_max + 1);
    task->lb_min = roll_below(d, task->lb_max + 1);
    task->rscale = roll(d, 0.5, 2) * (index % 3 == 2 ? -1 : 1);
    task->radius = STEP * radius_in_steps(args, index, d);
    const double depth =
        args->workload == KP_GRID_SHARP ? roll_scale(d, 100, 20000) : roll(d, 3, 12);
    const double p = depth / pow(fmax(task->radius, STEP), 2);
    task->zetb = index % 7 == 6 ? 0 : p * roll(d, 0.1, 0.9);
    task->zeta = p - task->zetb;

    double steps[3];
    for (int e = 0; e < 3; e++) {
        steps[e] = roll(d, 0, cell->npts_global[e]);
        if (args->workload == KP_GRID_FAR)
            steps[e] *= roll(d, -5000, 5000);
        if (args->workload == KP_GRID_ALIGNED)
            steps[e] = floor(2 * steps[e] - cell->npts_global[e]);
        else if (index % 5 != 4)
            task->rab[e] = roll(d, -2, 2) / sqrt(p);
    }
    move_by_steps(task->ra, cell->dh, steps);
}

/* A task without a mask must fit into the patch, so it is small and lies in the middle. */
static void fit_into_patch(kp_grid_task *task, const kp_grid_cell *cell)
{
    double middle[3];
    for (int e = 0; e < 3; e++) {
        middle[e] = cell->shift_local[e] + floor(cell->npts_local[e] / 2) - 0.4;
        task->ra[e] = -task->zetb / (task->zeta + task->zetb) * task->rab[e];
    }
    move_by_steps(task->ra, cell->dh, middle);
    task->radius = fmin(task->radius, 1.5 * STEP);
}

kp_grid_task kp_grid_generate_task(const kp_grid_args *args, int64_t index, uint64_t seed)
{
    const kp_grid_cell cell = kp_grid_generate_cell(args);
    kp_grid_task task = with_momenta(args, index);
    dice d = {kp_random_bits(seed, index), 0};
    if (args->workload == KP_GRID_WATER)
        make_water(&task, &cell, index, seed, &d);
    else
        make_mixed(&task, args, &cell, index, &d);
    if (is_patch(args) && index % 8 == 7 && args->points >= 6)
        fit_into_patch(&task, &cell);
    else if (is_patch(args))
        task.border_mask = 1 + roll_below(&d, 63);
    return task;
}

kp_grid_task kp_grid_move_task(const kp_grid_task *task, const kp_grid_frame *frame, uint64_t seed)
{
    const bool must_fit = frame->orthorhombic && task->border_mask == 0;
    kp_grid_task moved = *task;
    dice d = {seed, 0};
    double steps[3];
    for (int e = 0; e < 3; e++)
        steps[e] =
            must_fit && frame->points[e] != frame->period[e] ? 0 : roll_below(&d, frame->period[e]);
    move_by_steps(moved.ra, frame->dh, steps);
    return moved;
}
