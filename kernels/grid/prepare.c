#include "kernels/grid/prepare.h"

#include "kernels/grid/box.h"
#include "kernproof/random.h"

#include <stdio.h>
#include <string.h>

static const kp_grid_fault NO_FAULT = {NULL, NULL};
static const double INVERSE_TOLERANCE = 1e-9;
/* Far past any use; they keep every power and product of a task finite. */
static const double MAX_LENGTH = 1e9, MAX_EXPONENT = 1e15;

static bool is_whole(double value, double least, double greatest)
{
    return value >= least && value <= greatest && value == floor(value);
}

static kp_grid_fault check_steps(const kp_grid_cell *cell)
{
    for (int e = 0; e < 3; e++)
        for (int c = 0; c < 3; c++)
            if (!(fabs(cell->dh[e][c]) <= MAX_LENGTH))
                return (kp_grid_fault){"dh", "must be at most 1e9 in size"};
    for (int e = 0; e < 3; e++)
        for (int f = 0; f < 3; f++) {
            double product = 0;
            for (int c = 0; c < 3; c++)
                product += cell->dh[e][c] * cell->dh_inv[c][f];
            if (!(fabs(product - (e == f)) <= INVERSE_TOLERANCE))
                return (kp_grid_fault){"dh_inv", "is not the inverse of dh, to 1e-9"};
        }
    return NO_FAULT;
}

static kp_grid_fault check_sizes(const kp_grid_cell *cell)
{
    const double *local = cell->npts_local;
    for (int e = 0; e < 3; e++) {
        if (!is_whole(cell->npts_global[e], 1, KP_GRID_MAX_POINTS))
            return (kp_grid_fault){"npts_global", "must be whole numbers from 1 to 2^28"};
        if (!is_whole(local[e], 1, KP_GRID_MAX_POINTS))
            return (kp_grid_fault){"npts_local", "must be whole numbers from 1 to 2^28"};
        if (!is_whole(cell->shift_local[e], -KP_GRID_MAX_POINTS, KP_GRID_MAX_POINTS))
            return (kp_grid_fault){"shift_local", "must be whole numbers from -2^28 to 2^28"};
        if (!is_whole(cell->border_width[e], 0, local[e]))
            return (kp_grid_fault){"border_width", "must be whole numbers from 0 to npts_local"};
    }
    if (local[0] * local[1] * local[2] > KP_GRID_MAX_POINTS)
        return (kp_grid_fault){"npts_local", "makes a grid of more than 2^28 points"};
    return NO_FAULT;
}

kp_grid_fault kp_grid_read_cell(const kp_grid_cell *cell, bool orthorhombic, kp_grid_frame *frame)
{
    kp_grid_fault fault = check_steps(cell);
    if (!fault.cause)
        fault = check_sizes(cell);
    if (fault.cause)
        return fault;
    memcpy(frame->dh, cell->dh, sizeof frame->dh);
    memcpy(frame->dh_inv, cell->dh_inv, sizeof frame->dh_inv);
    frame->diagonal = true;
    for (int e = 0; e < 3; e++) {
        frame->period[e] = (int32_t)cell->npts_global[e];
        frame->points[e] = (int32_t)cell->npts_local[e];
        frame->shift[e] = (int32_t)cell->shift_local[e];
        frame->border[e] = (int32_t)cell->border_width[e];
        for (int c = 0; c < 3; c++)
            if (c == e ? cell->dh[e][c] <= 0 : cell->dh[e][c] != 0)
                frame->diagonal = false;
    }
    frame->orthorhombic = orthorhombic && frame->diagonal;
    return NO_FAULT;
}

static kp_grid_fault check_fields(const kp_grid_task *task)
{
    if (!is_whole(task->border_mask, 0, 63))
        return (kp_grid_fault){"border_mask", "must be a whole number from 0 to 63"};
    if (!is_whole(task->la_max, 0, KP_GRID_MAX_MOMENTUM))
        return (kp_grid_fault){"la_max", "must be a whole number from 0 to 9"};
    if (!is_whole(task->la_min, 0, task->la_max))
        return (kp_grid_fault){"la_min", "must be a whole number from 0 to la_max"};
    if (!is_whole(task->lb_max, 0, KP_GRID_MAX_MOMENTUM))
        return (kp_grid_fault){"lb_max", "must be a whole number from 0 to 9"};
    if (!is_whole(task->lb_min, 0, task->lb_max))
        return (kp_grid_fault){"lb_min", "must be a whole number from 0 to lb_max"};
    if (!(task->zeta >= 1 / MAX_EXPONENT && task->zeta <= MAX_EXPONENT))
        return (kp_grid_fault){"zeta", "must be from 1e-15 to 1e15"};
    if (!(task->zetb >= 0 && task->zetb <= MAX_EXPONENT))
        return (kp_grid_fault){"zetb", "must be from 0 to 1e15"};
    if (!isfinite(task->rscale))
        return (kp_grid_fault){"rscale", "must be finite"};
    for (int c = 0; c < 3; c++) {
        if (!(fabs(task->ra[c]) <= MAX_LENGTH))
            return (kp_grid_fault){"ra", "must be at most 1e9 in size"};
        if (!(fabs(task->rab[c]) <= MAX_LENGTH))
            return (kp_grid_fault){"rab", "must be at most 1e9 in size"};
    }
    if (!(task->radius >= 0))
        return (kp_grid_fault){"radius", "must be 0 or more"};
    return NO_FAULT;
}

kp_grid_fault kp_grid_check_task(const kp_grid_task *task, const kp_grid_frame *frame)
{
    const kp_grid_fault fault = check_fields(task);
    if (fault.cause || !frame)
        return fault;
    double centre[3];
    kp_grid_centre(task, centre);
    for (int e = 0; e < 3; e++) {
        if (!(fabs(kp_grid_steps(frame, centre, e)) <= KP_GRID_MAX_STEPS))
            return (kp_grid_fault){"ra", "puts the centre over 2^30 grid steps from the origin"};
        if (!(task->radius * kp_grid_density(frame, e) <= KP_GRID_MAX_REACH))
            return (kp_grid_fault){"radius", "reaches more than 512 grid steps"};
    }
    const kp_grid_box box = kp_grid_box_of(frame, task);
    for (int e = 0; box.stepped && e < 3; e++) {
        const kp_grid_span *span = &box.along[e];
        if (span->count && frame->points[e] != frame->period[e] &&
            span->stored + span->count > span->high + 1)
            return (kp_grid_fault){"radius",
                                   "takes the task out of the local grid, which under the "
                                   "orthorhombic rule must hold all of it"};
    }
    return NO_FAULT;
}

/* The ball's volume in grid cells, less the share that the windows drop. */
static double kept_images(const kp_grid_frame *frame, const kp_grid_task *task)
{
    const kp_grid_box box = kp_grid_box_of(frame, task);
    const double(*h)[3] = frame->dh;
    double cell = 0;
    double kept = 4 * M_PI / 3 * box.radius2 * sqrt(box.radius2);
    for (int e = 0; e < 3; e++) {
        const kp_grid_span *span = &box.along[e];
        const int f = (e + 1) % 3;
        const int g = (e + 2) % 3;
        cell += h[0][e] * (h[1][f] * h[2][g] - h[1][g] * h[2][f]);
        kept *= span->count > 0 ? fmax(0, span->high - span->low + 1) / frame->period[e] : 0;
    }
    return kept / fabs(cell);
}

static int32_t greater(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static void count_task(kp_grid_args *args, const kp_grid_task *task)
{
    kp_grid_totals *totals = &args->totals;
    const int degree = kp_grid_degree(args, task);
    totals->pairs += kp_grid_pairs(task);
    totals->coefficients += kp_grid_triples(degree);
    totals->la_max = greater(totals->la_max, (int32_t)task->la_max);
    totals->lb_max = greater(totals->lb_max, (int32_t)task->lb_max);
    totals->degree = greater(totals->degree, degree);
    totals->of_degree[degree]++;
    totals->active_pairs +=
        (kp_grid_triples((int)task->la_max) - kp_grid_triples((int)task->la_min - 1)) *
        (kp_grid_triples((int)task->lb_max) - kp_grid_triples((int)task->lb_min - 1));
    if (!args->cell)
        return;
    const double images = kept_images(&args->frame, task);
    const double points = fmin(images, (double)kp_grid_size(&args->frame));
    totals->images += images;
    totals->points += points;
    totals->products += points * (degree + 1);
}

static const char *describe(const char *tensor, int64_t row, kp_grid_fault fault)
{
    static _Thread_local char message[256];
    if (row < 0)
        snprintf(message, sizeof message, "in %s, %s %s", tensor, fault.field, fault.cause);
    else
        snprintf(message, sizeof message, "in row %lld of %s, %s %s", (long long)row, tensor,
                 fault.field, fault.cause);
    return message;
}

static const char *check_offsets(const kp_grid_args *args, int64_t t)
{
    static const kp_grid_fault pairs = {
        "the value", "must be the sum of nc(la_max) * nc(lb_max) over the tasks before it"};
    static const kp_grid_fault coefficients = {
        "the value", "must be the sum of nc(degree) over the tasks before it"};
    if (args->offsets[t] != args->totals.pairs)
        return describe("offsets", t, pairs);
    if (args->cxyz_offsets && args->cxyz_offsets[t] != args->totals.coefficients)
        return describe("cxyz_offsets", t, coefficients);
    return NULL;
}

const char *kp_grid_prepare(kp_grid_args *args)
{
    if (args->func != KP_GRID_DENSITY && args->func != KP_GRID_TAU)
        return "func must be 100 or 200";
    if (args->copies > 1 && !args->from_file)
        return "copies repeats the task of --in tasks=FILE.task; other batches are sized by n";
    if (args->cell) {
        const kp_grid_fault fault = kp_grid_read_cell(args->cell, args->orthorhombic, &args->frame);
        if (fault.cause)
            return describe("cell", -1, fault);
        args->points = kp_grid_side(&args->frame);
    }
    args->totals = (kp_grid_totals){0};
    for (int64_t t = 0; t < args->n; t++) {
        const kp_grid_fault fault =
            kp_grid_check_task(&args->tasks[t], args->cell ? &args->frame : NULL);
        const char *refusal = fault.cause ? describe("tasks", t, fault) : check_offsets(args, t);
        if (refusal)
            return refusal;
        count_task(args, &args->tasks[t]);
    }
    return check_offsets(args, args->n);
}

uint32_t kp_grid_checksum(const kp_grid_args *args)
{
    const int64_t params[] = {args->n, args->func, args->orthorhombic, args->with_forces};
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof params / sizeof *params; i++)
        sum = kp_random_bits(sum, params[i]);
    const size_t end = offsetof(kp_grid_args, totals.images) + sizeof args->totals.images;
    for (size_t at = offsetof(kp_grid_args, frame); at < end; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)args + at, sizeof word);
        sum = (sum ^ sum >> 32 ^ word) * 0x9E3779B97F4A7C15ULL;
    }
    return (uint32_t)(sum >> 32);
}

uint32_t kp_grid_checksum_with_cell(const kp_grid_args *args)
{
    return args->frame.period[0] ? kp_grid_checksum(args) : ~kp_grid_checksum(args);
}
