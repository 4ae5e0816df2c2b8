/* The simplex that holds a point, found in registers. With the coordinates sorted by rank, each
 * weight is the difference of two neighbours, and each vertex's hash follows from the last one's by
 * an addition. */
#ifndef VARIANTS_PERMUTO_COMMON_SIMPLEX_H
#define VARIANTS_PERMUTO_COMMON_SIMPLEX_H

#include "variants/permuto/common/lattice.h"

namespace
{

template <int D>
struct simplex {
    static constexpr int V = WIDTH<D>;
    static constexpr int VERTICES = CAPACITY<D> + 1;

    const dims_of<D> dims;
    const float per_span;
    int rank[VERTICES];
    float weights[VERTICES];
    uint32_t vector_ids[VERTICES];

    __device__ __forceinline__ simplex(const lattice_args &args, int level, const float *x)
        : dims(args), per_span(1 / static_cast<float>(dims + 1))
    {
        float residuals[VERTICES];
        elevate<D>(args, level, x, residuals);
        uint32_t hash = locate_origin(args, residuals);

        float sorted[VERTICES] = {};
        uint32_t factors[VERTICES] = {};
        uint32_t all_factors = 0;
        repeat<D>(dims + 1, [&](int j) {
            all_factors += factor(args, j);
            repeat<D>(dims + 1, [&](int place) {
                sorted[place] = rank[j] == place ? residuals[j] : sorted[place];
                factors[place] = rank[j] == place ? factor(args, j) : factors[place];
            });
        });

        /* A vertex is the last one with every coordinate raised by 1, less dims + 1 on one. */
#pragma unroll
        for (uint32_t &vector_id : vector_ids)
            vector_id = NO_VECTOR;
        repeat<D>(dims + 1, [&](int k) {
            weights[k] = (sorted[dims - k] - sorted[k ? dims + 1 - k : 0]) * per_span + (k ? 0 : 1);
            vector_ids[k] = (hash & ((1U << args.log2_size) - 1)) * (args.features / V);
            hash += all_factors - (dims + 1) * factors[dims - k];
        });
    }

    /* The hash leaves out the last coordinate. */
    __device__ __forceinline__ uint32_t factor(const lattice_args &args, int j) const
    {
        return j < dims ? args.factors[j] : 0;
    }

    /* Takes the vertex of remainder 0 from the elevated point, ranks what is left from the greatest
     * down, and returns that vertex's hash. */
    __device__ __forceinline__ uint32_t locate_origin(const lattice_args &args, float *residuals)
    {
        const auto span = static_cast<float>(dims + 1);
        uint32_t hash = 0;
        uint32_t excess = 0;
        repeat<D>(dims + 1, [&](int j) {
            const float whole = rintf(residuals[j] * per_span);
            residuals[j] = fmaf(-span, whole, residuals[j]);
            excess += __float2int_rn(whole);
            hash += __float2int_rn(whole) * factor(args, j);
        });
        repeat<D>(dims + 1, [&](int j) {
            uint32_t place = excess;
            repeat<D>(dims + 1, [&](int other) {
                place += other < j ? !(residuals[other] < residuals[j])
                                   : residuals[j] < residuals[other];
            });
            rank[j] = static_cast<int>(place);
        });
        repeat<D>(dims + 1, [&](int j) {
            const int wrap = (rank[j] < 0) - (rank[j] > dims);
            rank[j] += wrap * (dims + 1);
            residuals[j] -= static_cast<float>(wrap) * span;
            hash += wrap * factor(args, j);
        });
        return hash * (dims + 1);
    }

    /* Adds the gradient to the position, given the gradient to each weight. */
    __device__ __forceinline__ void add_position_gradient(const lattice_args &args, int level,
                                                          const float *dots, float *gradient) const
    {
        float elevated[VERTICES] = {};
        repeat<D>(dims + 1, [&](int place) {
            const float step = (dots[dims - place] - dots[place ? dims + 1 - place : 0]) * per_span;
            repeat<D>(dims + 1,
                      [&](int j) { elevated[j] = rank[j] == place ? step : elevated[j]; });
        });
        elevate_transposed<D>(args, level, elevated,
                              [&](int d, float term) { gradient[d] += term; });
    }
};

} // namespace

#endif
