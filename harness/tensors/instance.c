#include "harness/tensors/instance.h"

#include "harness/support/buffer.h"
#include "harness/support/digest.h"

#include <stdlib.h>

static const size_t MAX_LOADED_BYTES = (size_t)1 << 30;
enum { CHUNK = 1 << 13, PARALLEL_FROM = 1 << 15 };

static bool is_short(kp_dtype dtype)
{
    return kp_dtype_is_float(dtype) && kp_dtype_size(dtype) < sizeof(float);
}

/* Values are made in a wide type, so that every dtype of a case rounds the same numbers. */
static kp_dtype wide_type(kp_dtype dtype)
{
    return is_short(dtype) ? KP_F32 : dtype;
}

static void *wide_data(const kp_host_tensor *tensor)
{
    return tensor->unrounded ? tensor->unrounded : tensor->data;
}

static bool too_large(const kp_instance *instance, double bytes, kp_error *error)
{
    return kp_fail(error, KP_EXIT_MACHINE,
                   "%s at this size needs at least %s, and the host has room for %s",
                   instance->op->about.name, kp_bytes_text(bytes).text,
                   kp_bytes_text((double)kp_host_capacity()).text);
}

static bool allocate(kp_instance *instance, size_t t, int64_t count, kp_error *error)
{
    kp_host_tensor *tensor = &instance->tensors[t];
    free(tensor->data);
    free(tensor->unrounded);
    *tensor = (kp_host_tensor){.shape = tensor->shape, .read = true, .written = tensor->written};
    tensor->dtype = kp_tensor_dtype(instance->op, instance->args, t);
    const double bytes = (double)count * (double)kp_dtype_size(wide_type(tensor->dtype));
    if (count < 0 || bytes > (double)kp_host_capacity())
        return too_large(instance, bytes, error);
    tensor->count = count;
    tensor->bytes = (size_t)count * kp_dtype_size(tensor->dtype);
    tensor->data = kp_buffer(tensor->bytes);
    if (is_short(tensor->dtype))
        tensor->unrounded = kp_buffer((size_t)bytes);
    return (tensor->data && (tensor->unrounded || !is_short(tensor->dtype))) ||
           too_large(instance, bytes, error);
}

static void round_range(const kp_host_tensor *tensor, int64_t first, int64_t end)
{
    const float *wide = tensor->unrounded;
    uint16_t *halves = tensor->data;
    if (tensor->dtype == KP_F16)
        for (int64_t i = first; i < end; i++)
            halves[i] = kp_f16_from_float(wide[i]);
    else if (tensor->dtype == KP_BF16)
        for (int64_t i = first; i < end; i++)
            halves[i] = kp_bf16_from_float(wide[i]);
    else
        for (int64_t i = first; i < end; i++)
            kp_write(tensor->data, tensor->dtype, i, (double)wide[i]);
}

static int64_t chunk_end(const kp_host_tensor *tensor, int64_t first)
{
    return first + CHUNK < tensor->count ? first + CHUNK : tensor->count;
}

/* Rounds a tensor whose wide values are complete, and shows it to the operation. */
static void round_and_point(kp_instance *instance, size_t t)
{
    const kp_host_tensor *tensor = &instance->tensors[t];
    if (tensor->unrounded) {
#pragma omp parallel for if (tensor->count > PARALLEL_FROM)
        for (int64_t first = 0; first < tensor->count; first += CHUNK)
            round_range(tensor, first, chunk_end(tensor, first));
    }
    kp_args_point(instance->op, instance->args, t, tensor->data);
}

static void *wide_args(const kp_instance *instance)
{
    const kp_op *op = instance->op;
    void *args = kp_args_copy(op, instance->args);
    for (size_t t = 0; t < op->tensor_count; t++) {
        if (op->tensors[t].dtype != KP_STORAGE || !is_short(kp_tensor_dtype(op, instance->args, t)))
            continue;
        /* A further type of outputs alone may be part of the contract, as a quantiser's is. */
        const kp_param *param = kp_tensor_dtype_param(op, t);
        if (param != kp_dtype_param(op) && op->tensors[t].output && !instance->tensors[t].read)
            continue;
        kp_args_set(param, args, KP_F32);
        kp_args_point(op, args, t, instance->tensors[t].unrounded);
    }
    return args;
}

static uint64_t seed_of(const kp_instance *instance, size_t t)
{
    return kp_random_bits(instance->seed ^ kp_digest_text(instance->op->tensors[t].name), 0);
}

static double uniform(const void *args, int tensor, int64_t index, uint64_t seed)
{
    (void)args;
    (void)tensor;
    return kp_uniform(seed, index, -1, 1);
}

static void generate_range(const kp_instance *instance, const void *args, size_t t, int64_t first,
                           int64_t end)
{
    const kp_op *op = instance->op;
    const uint64_t seed = seed_of(instance, t);
    const kp_dtype dtype = wide_type(instance->tensors[t].dtype);
    void *data = wide_data(&instance->tensors[t]);
    double (*const value)(const void *, int, int64_t, uint64_t) =
        op->about.generate ? op->about.generate : uniform;
    if (dtype == KP_F32)
        for (int64_t i = first; i < end; i++)
            ((float *)data)[i] = (float)value(args, (int)t, i, seed);
    else if (dtype == KP_F64 && op->tensors[t].dtype != KP_F64)
        for (int64_t i = first; i < end; i++)
            ((double *)data)[i] = (double)(float)value(args, (int)t, i, seed);
    else if (op->about.generate || kp_dtype_is_float(dtype))
        for (int64_t i = first; i < end; i++)
            kp_write(data, dtype, i, value(args, (int)t, i, seed));
    else
        for (int64_t i = first; i < end; i++)
            kp_write_bits(data, kp_dtype_size(dtype), i,
                          kp_random_bits(seed, i) & (dtype == KP_BOOL ? 1 : UINT64_MAX));
}

static void generate(const kp_instance *instance, size_t t)
{
    const kp_host_tensor *tensor = &instance->tensors[t];
    void *args = wide_args(instance);
#pragma omp parallel for schedule(dynamic) if (tensor->count > PARALLEL_FROM)
    for (int64_t first = 0; first < tensor->count; first += CHUNK)
        generate_range(instance, args, t, first, chunk_end(tensor, first));
    free(args);
}

/* After the rounding to 16 bits, which would change a NaN. */
static void generate_bits(const kp_instance *instance, size_t t)
{
    const kp_host_tensor *tensor = &instance->tensors[t];
    const uint64_t seed = seed_of(instance, t);
#pragma omp parallel for if (tensor->count > PARALLEL_FROM)
    for (int64_t i = 0; i < tensor->count; i++) {
        uint64_t bits = 0;
        if (!instance->op->about.generate_bits(instance->args, (int)t, i, seed, &bits))
            continue;
        kp_write_bits(tensor->data, kp_dtype_size(tensor->dtype), i, bits);
        if (tensor->unrounded)
            tensor->unrounded[i] = (float)kp_read(tensor->data, tensor->dtype, i);
    }
}

static bool fill(kp_instance *instance, size_t t, const kp_source *source, kp_error *error)
{
    kp_host_tensor *tensor = &instance->tensors[t];
    if (!tensor->read || (tensor->data && !source->is_array))
        return true;
    if (!allocate(instance, t, tensor->count, error))
        return false;
    if (!source->is_array)
        generate(instance, t);
    else if (!kp_source_read(source, tensor->dtype, wide_type(tensor->dtype), wide_data(tensor),
                             error))
        return false;
    round_and_point(instance, t);
    if (!source->is_array && instance->op->about.generate_bits)
        generate_bits(instance, t);
    return true;
}

static bool find_shape(kp_instance *instance, size_t t, const kp_source *source, kp_error *error)
{
    const kp_op *op = instance->op;
    const char *name = op->tensors[t].name;
    kp_host_tensor *tensor = &instance->tensors[t];
    tensor->shape = op->about.shape(instance->args, (int)t);
    tensor->dtype = kp_tensor_dtype(op, instance->args, t);
    tensor->written = tensor->shape.rank && op->tensors[t].output;
    tensor->read = tensor->shape.rank && (!tensor->written || tensor->shape.updated);

    const double count = kp_shape_count(&tensor->shape);
    if (!(count >= 0 && count < 0x1p53))
        return kp_fail(error, KP_EXIT_MACHINE, "%s at this size has %g elements", name, count);
    if (source->is_array && !kp_shape_fits(&source->header.shape, &tensor->shape)) {
        kp_set_shape_error(error, source, name, &tensor->shape);
        return false;
    }
    if (source->is_array && !tensor->read)
        return kp_fail(error, KP_EXIT_USAGE, "%s is an output of %s, not an input", name,
                       op->about.name);
    if (tensor->data && tensor->read && !source->is_array && tensor->count != (int64_t)count)
        return kp_fail(error, KP_EXIT_USAGE,
                       "the file gives %lld elements of %s, whose shape has %.0f",
                       (long long)tensor->count, name, count);
    tensor->count = (int64_t)count;
    tensor->bytes = (size_t)tensor->count * kp_dtype_size(tensor->dtype);
    return true;
}

typedef struct {
    kp_loader loader; /* first, so that the callback can find the rest */
    kp_instance *instance;
    kp_error error;
} loading;

static void *room_for(kp_loader *loader, int tensor, int64_t count)
{
    loading *state = (loading *)loader;
    if (!allocate(state->instance, (size_t)tensor, count, &state->error))
        return NULL;
    return wide_data(&state->instance->tensors[tensor]);
}

static bool load(kp_instance *instance, size_t t, const char *path, kp_error *error)
{
    char *text = NULL;
    size_t length = 0;
    if (!kp_read_text(path, MAX_LOADED_BYTES, &text, &length, error))
        return false;
    loading state = {
        {sizeof(kp_loader), path, text, length, instance->seed, room_for, ""}, instance, {0}};
    const char *refusal = instance->op->about.load(instance->args, (int)t, &state.loader);
    if (state.error.code)
        *error = state.error;
    else if (refusal)
        kp_set_error(error, KP_EXIT_USAGE, "%s: %s", path, refusal);
    free(text);
    if (refusal || state.error.code)
        return false;
    for (size_t i = 0; i < instance->op->tensor_count; i++)
        if (instance->tensors[i].data)
            round_and_point(instance, i);
    return true;
}

static bool start(kp_instance *instance, const kp_op *op, const kp_values *values,
                  const kp_sources *sources, uint64_t seed, kp_error *error)
{
    *instance = (kp_instance){.op = op, .seed = seed, .args = kp_args_new(op, values)};
    for (size_t t = 0; t < op->tensor_count; t++)
        if (sources->of[t].path && !sources->of[t].is_array &&
            !load(instance, t, sources->of[t].path, error))
            return false;
    return true;
}

bool kp_loaded_values(const kp_op *op, const kp_sources *sources, uint64_t seed, kp_values *values,
                      kp_error *error)
{
    kp_instance instance;
    const bool ok = start(&instance, op, values, sources, seed, error);
    *values = kp_args_values(op, instance.args);
    kp_instance_free(&instance);
    return ok;
}

bool kp_instance_shape(kp_instance *instance, const kp_op *op, const kp_values *values,
                       const kp_sources *sources, uint64_t seed, kp_error *error)
{
    if (!start(instance, op, values, sources, seed, error))
        return false;
    for (size_t t = 0; t < op->tensor_count; t++)
        if (op->tensors[t].structure && !(find_shape(instance, t, &sources->of[t], error) &&
                                          fill(instance, t, &sources->of[t], error)))
            return false;
    const char *refusal = op->about.prepare ? op->about.prepare(instance->args) : NULL;
    if (refusal)
        return kp_fail(error, KP_EXIT_USAGE, "%s: %s", op->about.name, refusal);

    for (size_t t = 0; t < op->tensor_count; t++)
        if (!op->tensors[t].structure && !find_shape(instance, t, &sources->of[t], error))
            return false;
    return kp_instance_fits_host(instance, 0, error);
}

bool kp_instance_fits_host(const kp_instance *instance, double output_bytes, kp_error *error)
{
    double bytes = output_bytes;
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &instance->tensors[t];
        if (tensor->read)
            bytes +=
                (double)tensor->bytes + (is_short(tensor->dtype) ? 4 * (double)tensor->count : 0);
    }
    return bytes <= (double)kp_host_capacity() || too_large(instance, bytes, error);
}

bool kp_instance_fill(kp_instance *instance, const kp_sources *sources, kp_error *error)
{
    bool rounded = false;
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        if (!instance->op->tensors[t].structure && !fill(instance, t, &sources->of[t], error))
            return false;
        rounded = rounded || instance->tensors[t].unrounded;
    }
    if (rounded)
        instance->unrounded_args = wide_args(instance);
    return true;
}

void kp_instance_free(kp_instance *instance)
{
    for (size_t t = 0; t < KP_MAX_TENSORS; t++) {
        free(instance->tensors[t].data);
        free(instance->tensors[t].unrounded);
    }
    free(instance->args);
    free(instance->unrounded_args);
    *instance = (kp_instance){0};
}

kp_work kp_instance_work(const kp_instance *instance)
{
    kp_work work = {.struct_size = sizeof work};
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &instance->tensors[t];
        work.bytes += (double)tensor->bytes * (tensor->read + tensor->written);
    }
    if (instance->op->about.work)
        instance->op->about.work(instance->args, &work);
    return work;
}

char *kp_element_name(const kp_instance *instance, size_t tensor, int64_t index)
{
    kp_shape position = instance->tensors[tensor].shape;
    for (int axis = position.rank - 1; axis >= 0; axis--) {
        const int64_t extent = position.dims[axis];
        position.dims[axis] = index % extent;
        index /= extent;
    }
    char *subscript = kp_shape_text(&position);
    char *name = kp_format("%s%s", instance->op->tensors[tensor].name, subscript);
    free(subscript);
    return name;
}
