/* The descriptions of activation_forward, activation_backward and activation_backward_output. */
#include "kernels/activation/fill.h"

typedef kp_activation_args args_type;

enum { GRAD_Y = 1 }; /* its place among both backward passes' tensors */

#define INVERTIBLE "relu none leaky_relu exp sigmoid squareplus softplus tanh"
#define PARAMS(functions, input)                                                         \
    {                                                                                    \
        KP_SIZE(args_type, n, 1 << 26, 0, KP_MAX_COUNT, "values"),                       \
            KP_CHOICE(args_type, fn, functions, "activation"),                           \
            KP_DTYPE(args_type, "f32 f16 bf16"), KP_FILL_PARAM(args_type, input), KP_END \
    }

static const kp_param input_params[] = PARAMS(INVERTIBLE " sine", "x");
static const kp_param output_params[] = PARAMS(INVERTIBLE, "y");

static const kp_tensor forward_tensors[] = {
    KP_INPUT(args_type, x, KP_STORAGE, "[n]"),
    KP_OUTPUT(args_type, y, KP_STORAGE, "[n]"),
    KP_END,
};

static const kp_tensor backward_tensors[] = {
    KP_INPUT(args_type, x, KP_STORAGE, "[n]: the forward pass's input"),
    KP_INPUT(args_type, grad_y, KP_STORAGE, "[n]"),
    KP_OUTPUT(args_type, grad_x, KP_STORAGE, "[n]"),
    KP_END,
};

static const kp_tensor backward_output_tensors[] = {
    KP_INPUT(args_type, y, KP_STORAGE, "[n]: the forward pass's output"),
    KP_INPUT(args_type, grad_y, KP_STORAGE, "[n]"),
    KP_OUTPUT(args_type, grad_x, KP_STORAGE, "[n]"),
    KP_END,
};

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "n=1003 fn=* dtype=*"),
    KP_CASE("stream", KP_STANDARD, "n=2^26 fn=* dtype=f32,f16"),
    KP_CASE("stream", KP_SWEEP, "n=2^26 fn=* dtype=bf16"),
    KP_CASE("sizes", KP_SWEEP, "n=2^14,2^18,2^20,2^22,2^24 fn=softplus dtype=f32,f16"),
    KP_FILL_CASES("n=515 fn=*"),
    KP_CASE("special", KP_EDGE, "n=67 fn=* dtype=f16,bf16 fill=special"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,7,8,9 dtype=f32,f16"),
    KP_CASE("tiles", KP_EDGE, "n=tiles dtype=f32,bf16"),
    KP_CASE("misaligned", KP_EDGE, "n=1,1031 fn=exp dtype=*", .misaligned = true),
    KP_END,
};

static kp_shape shape(const args_type *args, int tensor)
{
    (void)tensor;
    return KP_SHAPE(args->n);
}

static double generate(const args_type *args, int tensor, int64_t index, uint64_t seed)
{
    if (tensor == GRAD_Y)
        return kp_uniform(seed, index, -1, 1);
    return kp_filled_value(args->fill, index, seed);
}

/* Outputs lie in the function's range, but under `huge`, `bits` and `special`. */
static double generate_output(const args_type *args, int tensor, int64_t index, uint64_t seed)
{
    if (tensor == GRAD_Y || args->fill >= KP_FILL_HUGE)
        return generate(args, tensor, index, seed);
    switch (args->fn) {
    case KP_ACTIVATION_SIGMOID:
        return kp_filled_fraction(args->fill, index, seed);
    case KP_ACTIVATION_TANH:
        return 2 * kp_filled_fraction(args->fill, index, seed) - 1;
    case KP_ACTIVATION_EXP:
    case KP_ACTIVATION_SQUAREPLUS:
    case KP_ACTIVATION_SOFTPLUS:
        if (args->fill == KP_FILL_NEGATIVE)
            return kp_filled_fraction(args->fill, index, seed);
        return fabs(generate(args, tensor, index, seed));
    default:
        return generate(args, tensor, index, seed);
    }
}

/* The identity's slope needs no argument. */
static void backward_work(const args_type *args, kp_work *work)
{
    if (args->fn == KP_ACTIVATION_NONE)
        work->bytes -= (double)args->n * (double)kp_dtype_size(args->dtype);
}

#define SHARED                                                                   \
    .header = "kernels/activation/activation.h", .cases = cases, .shape = shape, \
    .one_argument = true

KP_OPERATION(activation_forward, .summary = "Apply an activation function to each value", SHARED,
             .params = input_params, .tensors = forward_tensors, .generate = generate);

KP_OPERATION(activation_backward, .summary = "Multiply gradients by an activation's slope at x",
             SHARED, .params = input_params, .tensors = backward_tensors, .generate = generate,
             .work = backward_work);

KP_OPERATION(activation_backward_output,
             .summary = "Multiply gradients by an activation's slope, found from its output",
             SHARED, .params = output_params, .tensors = backward_output_tensors,
             .generate = generate_output, .work = backward_work);
