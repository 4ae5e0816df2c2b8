/* The sizes and offsets of a grid's levels. Every step rounds as tiny-cuda-nn's does, since one
 * more vertex on a level would move all the entries after it. */
#include "kernels/hashgrid/levels.h"

#include "kernels/hashgrid/describe.h"

static void set_factors(kp_hashgrid_args *args)
{
    static const uint32_t primes[] = {KP_HASH_PRIMES};
    const int32_t last = (int32_t)(sizeof primes / sizeof *primes) - 1;
    uint32_t power = 1;
    for (int32_t d = args->dims - 1; d >= 0; d--) {
        power *= KP_HASH_BASE;
        args->factors[d] = args->hash == KP_HASH_BASE_CONVERT     ? power
                           : args->hash == KP_HASH_REVERSED_PRIME ? primes[last - d]
                                                                  : primes[d];
    }
    if (args->hash == KP_HASH_COHERENT_PRIME)
        args->factors[0] = 1;
}

static double level_size(const kp_hashgrid_args *args, double vertices)
{
    const double padded = 8 * ceil(fmin(vertices, INT32_MAX) / 8);
    if (args->grid == KP_GRID_DENSE)
        return padded;
    return fmin(padded, args->grid == KP_GRID_HASH ? ldexp(1, args->log2_size)
                                                   : pow(args->base_resolution, args->dims));
}

/* A tiled level drops the axes whose 32-bit stride has passed its size. */
static int32_t counted_axes(const kp_hashgrid_level *level, int32_t dims)
{
    int32_t axes = 0;
    for (uint32_t stride = 1; axes < dims && stride <= level->size; stride *= level->resolution)
        axes++;
    return axes;
}

const char *kp_hashgrid_lay_out(kp_hashgrid_args *args)
{
    if (kp_check_features(args->features))
        return kp_check_features(args->features);
    set_factors(args);
    args->entries = 0;
    const float log2_growth = log2f((float)args->growth);
    for (int32_t l = 0; l < args->levels; l++) {
        kp_hashgrid_level *level = &args->level[l];
        level->scale = exp2f((float)l * log2_growth) * (float)args->base_resolution - 1;
        if (!(level->scale < 0x1p31F))
            return "the finest level's resolution passes 2^31: lower growth or levels";
        level->resolution = (uint32_t)ceilf(level->scale) + 1;
        const double vertices = pow(level->resolution, args->dims);
        level->size = (uint32_t)level_size(args, vertices);
        level->offset = (uint32_t)args->entries;
        level->reciprocal = UINT32_MAX / level->size;
        const bool hashed = args->grid == KP_GRID_HASH && vertices > level->size;
        level->axes = hashed ? 0 : counted_axes(level, args->dims);
        args->entries += level->size;
        if (args->entries * args->features >= UINT32_MAX)
            return "the table would pass 2^32 values: lower growth, levels or log2_size";
    }
    return NULL;
}
