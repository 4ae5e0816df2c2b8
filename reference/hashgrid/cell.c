#include "reference/hashgrid/cell.h"

#include "reference/hashgrid/draws.h"

uint32_t kp_true_hash(kp_hashgrid_hash hash, int32_t dims, const uint32_t *vertex)
{
    static const uint32_t primes[7] = {KP_HASH_PRIMES};
    uint32_t mixed = 0;
    uint64_t steps = 0;
    for (int32_t d = 0; d < dims; d++) {
        if (hash == KP_HASH_RNG)
            steps ^= (uint64_t)vertex[d] << d * (64 / dims);
        else if (hash == KP_HASH_BASE_CONVERT)
            mixed = (mixed + vertex[d]) * KP_HASH_BASE;
        else if (hash == KP_HASH_COHERENT_PRIME && d == 0)
            mixed = vertex[d];
        else
            mixed ^= vertex[d] * primes[hash == KP_HASH_REVERSED_PRIME ? 6 - d : d];
    }
    return hash == KP_HASH_RNG ? kp_true_pcg32(KP_HASH_SEED, steps) : mixed;
}

uint32_t kp_true_entry(const kp_hashgrid_args *args, const kp_hashgrid_level *level,
                       const uint32_t *vertex)
{
    double vertices = 1;
    for (int32_t d = 0; d < args->dims; d++)
        vertices *= level->resolution;
    if (args->grid == KP_GRID_HASH && vertices > level->size)
        return kp_true_hash(args->hash, args->dims, vertex) % level->size;

    uint32_t index = 0;
    uint32_t stride = 1;
    for (int32_t d = 0; d < args->dims; d++) {
        index += vertex[d] * stride;
        stride *= level->resolution;
        if (stride > level->size)
            break;
    }
    return index % level->size;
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
    for (int32_t d = 0; d < args->dims; d++) {
        /* The contract rounds here, so that the cell is known exactly on every level. */
        const double p = (double)fmaf(scale, args->positions[point * args->dims + d], 0.5F);
        const double whole = floor(p);
        const double held = whole < INT32_MIN ? INT32_MIN : whole > INT32_MAX ? INT32_MAX : whole;
        cell->origin[d] = isnan(p) ? 0 : (uint32_t)(int32_t)held;
        cell->fraction[d] = p - whole;
        cell->finite = cell->finite && isfinite(p);
    }
}

uint32_t kp_true_corner_entry(const kp_true_cell *cell, int corner)
{
    uint32_t vertex[KP_HASHGRID_MAX_DIMS];
    for (int32_t d = 0; d < cell->args->dims; d++)
        vertex[d] = cell->origin[d] + (uint32_t)(corner >> d & 1);
    return kp_true_entry(cell->args, cell->level, vertex);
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
