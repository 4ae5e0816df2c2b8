#include "reference/hashgrid/cell.h"

#include "reference/hashgrid/draws.h"

/* Takes in a vertex's coordinate along axis d. */
static uint64_t mix(kp_hashgrid_hash hash, int32_t dims, uint64_t mixed, int32_t d,
                    uint32_t coordinate)
{
    static const uint32_t primes[7] = {KP_HASH_PRIMES};
    if (hash == KP_HASH_RNG)
        return mixed ^ (uint64_t)coordinate << d * (64 / dims);
    if (hash == KP_HASH_BASE_CONVERT)
        return (mixed + coordinate) * KP_HASH_BASE;
    if (hash == KP_HASH_COHERENT_PRIME && d == 0)
        return coordinate;
    return mixed ^ (uint64_t)coordinate * primes[hash == KP_HASH_REVERSED_PRIME ? 6 - d : d];
}

/* Corners that differ only along later axes share the work of the earlier ones. */
void kp_true_hashes(kp_hashgrid_hash hash, int32_t dims, const uint32_t *origin, uint32_t *hashes)
{
    uint64_t mixed[KP_MOST_CORNERS] = {0};
    for (int32_t d = 0; d < dims; d++)
        for (int k = 0; k < 1 << d; k++) {
            mixed[k | 1 << d] = mix(hash, dims, mixed[k], d, origin[d] + 1);
            mixed[k] = mix(hash, dims, mixed[k], d, origin[d]);
        }
    for (int k = 0; k < 1 << dims; k++)
        hashes[k] =
            hash == KP_HASH_RNG ? kp_true_pcg32(KP_HASH_SEED, mixed[k]) : (uint32_t)mixed[k];
}

/* Axes whose stride is past the level's size do not count. */
static void dense_indices(const kp_hashgrid_level *level, int32_t dims, const uint32_t *origin,
                          uint32_t *indices)
{
    uint32_t stride = 1;
    indices[0] = 0;
    for (int32_t d = 0; d < dims; d++) {
        for (int k = 0; k < 1 << d; k++) {
            indices[k] += origin[d] * stride;
            indices[k | 1 << d] = indices[k] + stride;
        }
        stride *= level->resolution;
        stride = stride > level->size ? 0 : stride;
    }
}

void kp_true_entries(const kp_hashgrid_args *args, const kp_hashgrid_level *level,
                     const uint32_t *origin, uint32_t *entries)
{
    double vertices = 1;
    for (int32_t d = 0; d < args->dims; d++)
        vertices *= level->resolution;
    if (args->grid == KP_GRID_HASH && vertices > level->size)
        kp_true_hashes(args->hash, args->dims, origin, entries);
    else
        dense_indices(level, args->dims, origin, entries);
    const uint32_t size = level->size;
    for (int k = 0; k < 1 << args->dims; k++)
        entries[k] = size & (size - 1) ? entries[k] % size : entries[k] & (size - 1);
}

void kp_true_locate(kp_true_cell *cell, const kp_hashgrid_args *args, int32_t level, float scale,
                    int64_t point)
{
    cell->args = args;
    cell->level = &args->level[level];
    cell->scale = scale;
    cell->corners = args->interpolation == KP_INTERPOLATE_NEAREST ? 1 : 1 << args->dims;
    cell->finite = true;
    cell->weighed = false;
    uint32_t origin[KP_HASHGRID_MAX_DIMS];
    for (int32_t d = 0; d < args->dims; d++) {
        /* The contract rounds here, so that the cell is known exactly on every level. */
        const double p = (double)fmaf(scale, args->positions[point * args->dims + d], 0.5F);
        const double whole = floor(p);
        const double held = whole < INT32_MIN ? INT32_MIN : whole > INT32_MAX ? INT32_MAX : whole;
        origin[d] = isnan(p) ? 0 : (uint32_t)(int32_t)held;
        cell->fraction[d] = p - whole;
        cell->finite = cell->finite && isfinite(p);
    }
    kp_true_entries(args, cell->level, origin, cell->entries);
}

/* The far side of an axis has the factor u(t), and the near side 1 - u(t). */
static void weigh_axis(kp_true_cell *cell, int32_t axis)
{
    const kp_truth one = kp_exact(1);
    const kp_truth s = kp_exact((double)cell->scale);
    const kp_truth t = kp_rounded(cell->fraction[axis]);
    kp_truth u[3] = {kp_exact(0), kp_exact(0), kp_exact(0)};
    if (cell->args->interpolation == KP_INTERPOLATE_LINEAR) {
        u[0] = t;
        u[1] = s;
    } else if (cell->args->interpolation == KP_INTERPOLATE_SMOOTHSTEP) {
        u[0] = kp_mul(kp_mul(t, t), kp_sub(kp_exact(3), kp_add(t, t)));
        u[1] = kp_mul(s, kp_mul(kp_mul(kp_exact(6), t), kp_sub(one, t)));
        u[2] = kp_mul(kp_mul(s, s), kp_sub(kp_exact(6), kp_mul(kp_exact(12), t)));
    }
    for (int order = 0; order < 3; order++) {
        kp_truth *sides = cell->factors[axis][order];
        sides[0] = sides[1] = u[order];
        sides[0].value = -u[order].value;
    }
    cell->factors[axis][0][0] = kp_sub(one, u[0]);
}

static kp_truth product(const kp_true_cell *cell, int corner, int axis, int other_axis)
{
    kp_truth weight = cell->factors[0][(axis == 0) + (other_axis == 0)][corner & 1];
    for (int32_t d = 1; d < cell->args->dims; d++)
        weight = kp_mul(weight, cell->factors[d][(axis == d) + (other_axis == d)][corner >> d & 1]);
    return weight;
}

kp_truth kp_true_weight(kp_true_cell *cell, int corner, int axis, const float *direction)
{
    for (int32_t d = 0; !cell->weighed && d < cell->args->dims; d++)
        weigh_axis(cell, d);
    cell->weighed = true;
    if (!direction)
        return product(cell, corner, axis, KP_NO_AXIS);
    kp_truth sum = kp_exact(0);
    for (int32_t d = 0; d < cell->args->dims; d++)
        sum = kp_add(sum, kp_mul(kp_exact((double)direction[d]), product(cell, corner, axis, d)));
    return sum;
}
