/* Operations whose variants compute nothing, and note how they were launched. */
#ifndef TESTS_LIBRARY_TOYS_H
#define TESTS_LIBRARY_TOYS_H

#include "kernproof/library.h"
#include "kernproof/operation.h"
#include "kernproof/variant.h"

typedef enum { ROWS, COLUMNS } toy_layout;

typedef struct {
    int64_t n, width;
    kp_dtype dtype;
    toy_layout layout;
    int32_t fill;
    int64_t cells; /* derived */
    float *out;
    int32_t degree; /* added later, with a default that is not zero */
    int32_t unused;
} kp_toy_args;

typedef struct {
    int64_t n;
    int64_t total; /* derived */
    const int64_t *offsets;
    uint32_t checksum;
} kp_ragged_args;

KP_DEFINE_FUNCTIONS(toy)
KP_DEFINE_FUNCTIONS(ragged)

static struct {
    kp_toy_args args;
    int64_t total;
    int32_t block;
    void *workspace;
} launched;
static int preparations;

static kp_shape toy_shape(const kp_toy_args *args, int tensor)
{
    (void)tensor;
    return KP_SHAPE(args->n, args->width);
}

static const char *toy_prepare(kp_toy_args *args)
{
    preparations++;
    args->cells = args->n * args->width;
    return args->width == 13 ? "13 is unlucky" : NULL;
}

static const kp_param toy_params[] = {
    KP_SIZE(kp_toy_args, n, 1000, 0, KP_MAX_COUNT, ""),
    KP_SIZE(kp_toy_args, width, 8, 1, 4096, ""),
    KP_DTYPE(kp_toy_args, "bf16 f16 f32"),
    KP_CHOICE(kp_toy_args, layout, "rows columns", ""),
    KP_INTEGER(kp_toy_args, fill, 1, 1, 2, "", .feeds = "out"),
    KP_INTEGER(kp_toy_args, degree, 4, 1, 8, ""),
    KP_END,
};
static const kp_tensor toy_tensors[] = {KP_OUTPUT(kp_toy_args, out, KP_F32, ""), KP_END};
KP_OPERATION(toy, .params = toy_params, .tensors = toy_tensors, .shape = toy_shape,
             .prepare = toy_prepare);

static kp_status note(const kp_toy_args *args, const kp_context *context)
{
    launched.args = *args;
    launched.block = context->knobs[0];
    launched.workspace = context->workspace;
    return KP_OK;
}

static const char *not_degree_8(const kp_toy_args *args, const kp_context *context)
{
    (void)context;
    return args->degree == 8 ? "degree 8 is too much" : NULL;
}

static const char *rows_only(const kp_toy_args *args, const kp_context *context)
{
    if (context->knobs[0] == 1024 && args->width > 100)
        return "the block is too large";
    return args->layout == ROWS ? not_degree_8(args, context) : "rows only";
}

static size_t a_block_a_cell(const kp_toy_args *args, const kp_context *context)
{
    return (size_t)(args->cells * context->knobs[0]);
}

static bool past_degree_1(const kp_toy_args *args)
{
    return args->degree > 1;
}

static const kp_knob knobs[] = {KP_KNOB("block", 128, 256, 1024), KP_END};
static const kp_defect defects[] = {KP_DEFECT("wrong", "", NULL), KP_END};
KP_VARIANT(toy, .name = "naive", .deterministic = true, .defects = defects, .launch = note);
static const kp_defect avoidable[] = {KP_PARAMETER_DEFECT("high", "", past_degree_1), KP_END};
KP_VARIANT(toy, .name = "naive_low", .defects = avoidable, .launch = note);
KP_VARIANT(toy, .name = "plain", .improves_on = "naive", .deterministic = true,
           .refuses = not_degree_8, .launch = note);
KP_VARIANT(toy, .name = "newest", .improves_on = "tiled", .min_sm = 100, .refuses = not_degree_8,
           .launch = note);
KP_VARIANT(toy, .name = "tiled", .improves_on = "plain", .knobs = knobs, .refuses = rows_only,
           .workspace = a_block_a_cell, .launch = note);

static kp_shape ragged_shape(const kp_ragged_args *args, int tensor)
{
    (void)tensor;
    return KP_SHAPE(args->n + 1);
}

static const char *ragged_prepare(kp_ragged_args *args)
{
    args->total = args->offsets[args->n];
    return args->total < 0 ? "an offset is negative" : NULL;
}

static uint32_t ragged_checksum(const kp_ragged_args *args)
{
    return (uint32_t)kp_random_bits((uint64_t)args->n, args->total);
}

static kp_status note_total(const kp_ragged_args *args, const kp_context *context)
{
    (void)context;
    launched.total = args->total;
    return KP_OK;
}

static const kp_param ragged_params[] = {KP_SIZE(kp_ragged_args, n, 2, 0, 9, ""), KP_END};
static const kp_tensor ragged_tensors[] = {
    KP_INPUT(kp_ragged_args, offsets, KP_I64, "", .structure = true), KP_END};
KP_OPERATION(ragged, .params = ragged_params, .tensors = ragged_tensors, .shape = ragged_shape,
             .prepare = ragged_prepare, .checksum = ragged_checksum,
             .checksum_offset = offsetof(kp_ragged_args, checksum));
KP_VARIANT(ragged, .name = "only", .launch = note_total);

#endif
