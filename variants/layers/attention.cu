/* attention/plain: a warp serves one query, with an online softmax.
 * Idea:     each lane keeps every 32nd value of the query and of the output. A key's score is
 * summed by shuffles, and the output is rescaled whenever the greatest score grows. Accepts:  any
 * shape and type. Rounding: fp32 throughout. Weakness: no tiles and no tensor cores. It is there to
 * be compared with.
 */
#include "kernels/layers/layers.h"
#include "kernproof/device/any_type.h"

namespace
{

template <int PerLane>
__global__ void attend(kp_attention_args args)
{
    const int64_t row = blockIdx.x;
    const int64_t first_key = row / args.queries / args.group * args.keys;
    const int64_t shift = args.causal == KP_CAUSAL_BOTTOM_RIGHT ? args.keys - args.queries : 0;
    const int64_t keys = args.causal ? min(args.keys, row % args.queries + shift + 1) : args.keys;
    const auto load = [&](const void *tensor, int64_t at, int i) {
        const int64_t d = threadIdx.x + 32 * i;
        return d < args.dim ? kp_load_any(tensor, args.dtype, at * args.dim + d) : 0;
    };

    float query[PerLane];
    float out[PerLane] = {};
    for (int i = 0; i < PerLane; i++)
        query[i] = load(args.q, row, i);
    float greatest = -INFINITY;
    float total = 0;
    for (int64_t key = first_key; key < first_key + keys; key++) {
        float dot = 0;
        for (int i = 0; i < PerLane; i++)
            dot += query[i] * load(args.k, key, i);
        const float score = kp_warp_sum(dot) * args.scale;
        const float kept = score > greatest ? expf(greatest - score) : 1;
        greatest = fmaxf(greatest, score);
        const float weight = expf(score - greatest);
        total = total * kept + weight;
        for (int i = 0; i < PerLane; i++)
            out[i] = out[i] * kept + weight * load(args.v, key, i);
    }
    for (int i = 0; i < PerLane; i++)
        if (threadIdx.x + 32 * i < args.dim)
            kp_store_any(args.out, args.dtype, row * args.dim + threadIdx.x + 32 * i,
                         out[i] / total);
}

kp_status launch(const kp_attention_args *args, const kp_context *context)
{
    return kp_launch(args->dim <= 128 ? attend<4> : attend<32>, args->heads * args->queries, 32, 0,
                     context, *args);
}

} // namespace

KP_VARIANT(attention, .name = "plain", .summary = "A warp a query, with an online softmax",
           .tile = 32, .deterministic = true, .launch = launch, .baseline = true);
