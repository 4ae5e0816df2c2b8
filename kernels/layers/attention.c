/* The description of attention. */
#include "kernels/layers/fill.h"

enum { Q, K, V, OUT };

static const kp_param params[] = {
    KP_SIZE(kp_attention_args, heads, 32, 0, 1 << 24, "query heads of the whole batch"),
    KP_SIZE(kp_attention_args, queries, 2048, 0, 1 << 24, "rows of q and out in a head"),
    KP_SIZE(kp_attention_args, keys, 2048, 1, 1 << 24, "rows of k and v in a head"),
    KP_SIZE(kp_attention_args, dim, 128, 1, 1024, "values in a row"),
    KP_DTYPE(kp_attention_args, "f32 f16 bf16"),
    KP_INTEGER(kp_attention_args, causal, 0, 0, 2,
               "1: query i sees keys 0 to i; 2: the last query sees the last key"),
    KP_INTEGER(kp_attention_args, group, 1, 1, 128, "query heads that share a head of k and v"),
    KP_REAL(kp_attention_args, scale, 0, 0, 1e30, "factor of the scores; 0 is 1/sqrt(dim)"),
    KP_LAYERS_FILL(kp_attention_args, "q k v"),
    KP_END,
};

static const kp_tensor tensors[] = {
    KP_INPUT(kp_attention_args, q, KP_STORAGE, "[heads,queries,dim]"),
    KP_INPUT(kp_attention_args, k, KP_STORAGE, "[heads/group,keys,dim]"),
    KP_INPUT(kp_attention_args, v, KP_STORAGE, "[heads/group,keys,dim]"),
    KP_OUTPUT(kp_attention_args, out, KP_STORAGE, "[heads,queries,dim]"),
    KP_END,
};

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "heads=1 queries=64 keys=64 dim=64 dtype=* causal=0,1"),
    KP_CASE("prefill", KP_STANDARD,
            "heads=32 queries=2048 keys=2048 dim=128 dtype=bf16 causal=0,1"),
    KP_CASE("prefill", KP_SWEEP, "heads=96 queries=1024 keys=1024 dim=64 dtype=f32,f16 causal=1"),
    KP_CASE("decode", KP_SWEEP, "heads=512 queries=1 keys=8192 dim=128 group=4 dtype=bf16"),
    KP_CASE("ragged", KP_EDGE, "heads=3 queries=17 keys=17 dim=64 dtype=f32,bf16 causal=0,1"),
    KP_CASE("oblong", KP_EDGE, "heads=2 queries=5 keys=37 dim=24 causal=*"),
    KP_CASE("oblong", KP_EDGE, "heads=1 queries=9 keys=1,4 dim=1,128 causal=1"),
    KP_CASE("grouped", KP_EDGE, "heads=4 queries=3 keys=16 dim=64 group=2 dtype=f32,bf16"),
    KP_CASE("long", KP_EDGE, "heads=1 queries=2 keys=2048 dim=64 dtype=*"),
    /* Scores past 88, whose exponentials overflow unless the greatest is subtracted. */
    KP_CASE("peaked", KP_EDGE | KP_REGIME, "heads=1 queries=16 keys=16 dim=64 scale=8"),
    KP_CASE("tiles", KP_EDGE, "heads=1 queries=2 keys=tiles dim=16"),
    KP_CASE("misaligned", KP_EDGE, "heads=1 queries=4 keys=8 dim=64 dtype=f32,bf16",
            .misaligned = true),
    KP_END,
};

static const char *prepare(kp_attention_args *args)
{
    if (args->heads % args->group)
        return "heads must be a multiple of group";
    if (args->causal == KP_CAUSAL_BOTTOM_RIGHT && args->keys < args->queries)
        return "causal=2 needs at least as many keys as queries";
    if (args->scale == 0)
        args->scale = (float)(1 / sqrt((double)args->dim));
    return NULL;
}

static kp_shape shape(const kp_attention_args *args, int tensor)
{
    if (tensor == K || tensor == V)
        return KP_SHAPE(args->heads / args->group, args->keys, args->dim);
    return KP_SHAPE(args->heads, args->queries, args->dim);
}

static double generate(const kp_attention_args *args, int tensor, int64_t index, uint64_t seed)
{
    (void)tensor;
    return kp_layers_value(args->fill, index, seed);
}

static void work(const kp_attention_args *args, kp_work *least)
{
    const double keys = (double)args->keys;
    const double diagonal = fmin((double)args->queries, keys);
    double pairs = (double)args->queries * keys;
    if (args->causal == KP_CAUSAL_TOP_LEFT)
        pairs -= diagonal * (keys - diagonal);
    if (args->causal)
        pairs -= diagonal * (diagonal - 1) / 2;
    least->exps = (double)args->heads * pairs;
    least->fp32 = least->matrix = 2 * least->exps * (double)args->dim;
}

KP_OPERATION(attention, .summary = "Scaled dot-product attention, causal or not",
             .header = "kernels/layers/layers.h", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape, .generate = generate, .prepare = prepare,
             .work = work);
