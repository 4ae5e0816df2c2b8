#include "harness/tensors/sources.h"

#include "harness/support/buffer.h"
#include "harness/support/digest.h"
#include "harness/support/utf8.h"

#include <stdlib.h>

int kp_named_tensor(const kp_op *op, const char *pair, const char **path, kp_error *error)
{
    char *name = NULL;
    *path = kp_split_pair(pair, "TENSOR=FILE", &name, error);
    const int tensor = *path ? kp_find_tensor(op, name, error) : -1;
    free(name);
    return tensor;
}

static bool open_source(kp_source *source, const kp_op *op, kp_error *error)
{
    if (!kp_map_file(&source->file, source->path, error))
        return false;
    const kp_mapping *file = &source->file;
    source->is_npy = !op->about.load || kp_is_npy(file->bytes, file->length) ||
                     kp_ends_with(source->path, ".npy");
    return !source->is_npy ||
           kp_npy_parse_header(file->bytes, file->length, &source->header, error) ||
           kp_fail(error, error->code, "%s %s", source->path, error->message);
}

bool kp_sources_open(kp_sources *sources, const kp_op *op, const kp_strings *pairs, kp_error *error)
{
    *sources = (kp_sources){0};
    for (size_t i = 0; i < pairs->count; i++) {
        const char *path = NULL;
        const int tensor = kp_named_tensor(op, pairs->items[i], &path, error);
        if (tensor < 0)
            return false;
        if (sources->of[tensor].path)
            return kp_fail(error, KP_EXIT_USAGE, "%s is given twice", op->tensors[tensor].name);
        sources->of[tensor].path = path;
        if (!open_source(&sources->of[tensor], op, error))
            return false;
    }
    return true;
}

void kp_sources_close(kp_sources *sources)
{
    for (size_t i = 0; i < KP_MAX_TENSORS; i++)
        kp_unmap_file(&sources->of[i].file);
}

bool kp_shape_fits(const kp_shape *file, const kp_shape *wanted)
{
    if (wanted->rank == 0 || kp_shape_count(file) != kp_shape_count(wanted))
        return false;
    /* A flat array of the right length fits too, but no size is ever deduced from one. */
    if (file->rank < wanted->rank)
        return file->rank == 1;
    for (int back = 1; back < wanted->rank; back++)
        if (file->dims[file->rank - back] != wanted->dims[wanted->rank - back])
            return false;
    return true;
}

void kp_set_shape_error(kp_error *error, const kp_source *source, const char *tensor,
                        const kp_shape *wanted)
{
    char *has = kp_shape_text(&source->header.shape);
    char *needs = kp_shape_text(wanted);
    if (wanted->rank)
        kp_set_error(error, KP_EXIT_USAGE, "%s has the shape %s, and %s needs one like %s",
                     source->path, has, tensor, needs);
    else
        kp_set_error(error, KP_EXIT_USAGE, "%s is given, but these parameters have no %s",
                     source->path, tensor);
    free(has);
    free(needs);
}

bool kp_source_read(const kp_source *source, kp_dtype dtype, void *data, kp_error *error)
{
    return kp_npy_convert(&source->header, source->file.bytes, dtype, data, error) ||
           kp_fail(error, error->code, "%s %s", source->path, error->message);
}

void kp_sources_note_conversions(const kp_sources *sources, const kp_op *op,
                                 const kp_values *values)
{
    void *args = kp_args_new(op, values);
    for (size_t i = 0; i < op->tensor_count; i++) {
        const kp_source *source = &sources->of[i];
        const kp_dtype dtype = kp_tensor_dtype(op, args, i);
        if (source->is_npy && !kp_npy_has_type(&source->header, dtype))
            kp_say("%s holds %s: converted to %s for %s", source->path,
                   kp_npy_type_name(&source->header).text, kp_dtype_name(dtype),
                   op->tensors[i].name);
    }
    free(args);
}

cJSON *kp_sources_json(const kp_sources *sources, const kp_op *op)
{
    cJSON *inputs = NULL;
    for (size_t i = 0; i < op->tensor_count; i++) {
        const kp_source *source = &sources->of[i];
        if (!source->path)
            continue;
        inputs = inputs ? inputs : cJSON_CreateObject();
        cJSON *input = kp_json_child(inputs, op->tensors[i].name);
        char *name = kp_printable_copy(kp_base_name(source->path));
        cJSON_AddStringToObject(input, "name", name);
        free(name);
        cJSON_AddStringToObject(
            input, "digest",
            kp_digest_hex(kp_digest(source->file.bytes, source->file.length)).text);
    }
    return inputs;
}
