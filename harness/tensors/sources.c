#include "harness/tensors/sources.h"

#include "harness/support/buffer.h"
#include "harness/support/digest.h"
#include "harness/support/utf8.h"
#include "harness/tensors/npz.h"
#include "harness/tensors/safetensors.h"

#include <stdlib.h>

int kp_named_tensor(const kp_op *op, const char *pair, const char **path, kp_error *error)
{
    char *name = NULL;
    *path = kp_split_pair(pair, "TENSOR=FILE", &name, error);
    const int tensor = *path ? kp_find_tensor(op, name, error) : -1;
    free(name);
    return tensor;
}

/* The member of the tensor's name, else the only one. */
static bool choose_member(kp_source *source, const kp_strings *members, const char *tensor,
                          kp_error *error)
{
    enum { SHOWN = 12 };
    const ptrdiff_t named = members->count == 1 ? 0 : kp_strings_find(members, tensor);
    if (named >= 0) {
        source->member = kp_format("%s", members->items[named]);
        return true;
    }
    if (members->count == 0)
        return kp_fail(error, KP_EXIT_USAGE, "holds no array");
    const kp_strings first = {members->items, members->count < SHOWN ? members->count : SHOWN};
    char *names = kp_strings_join(&first, ", ");
    kp_set_error(error, KP_EXIT_USAGE,
                 "has no member %s: save it under that name. It holds %zu: %s%s", tensor,
                 members->count, names, members->count > SHOWN ? ", ..." : "");
    free(names);
    return false;
}

static bool describe(kp_source *source, const char *tensor, kp_error *error)
{
    const unsigned char *bytes = source->file.bytes;
    const size_t length = source->file.length;
    if (!source->zipped && !kp_is_safetensors(bytes, length))
        return kp_npy_describe(bytes, length, &source->header, error);
    kp_strings members = {0};
    const bool chosen = (source->zipped ? kp_npz_list(source->path, &members, error)
                                        : kp_safetensors_list(bytes, length, &members, error)) &&
                        choose_member(source, &members, tensor, error);
    kp_strings_free(&members);
    return chosen &&
           (source->zipped
                ? kp_npz_describe(source->path, source->member, &source->header, error)
                : kp_safetensors_describe(bytes, length, source->member, &source->header, error));
}

/* Before any of it is read. Floats are held in four bytes at least. */
static bool fits_host(const kp_array *array, kp_error *error)
{
    const double bytes = kp_shape_count(&array->shape) * (array->kind == 'f' ? 4 : 1);
    return bytes <= (double)kp_host_capacity() ||
           kp_fail(error, KP_EXIT_MACHINE, "needs at least %s, and the host has room for %s",
                   kp_bytes_text(bytes).text, kp_bytes_text((double)kp_host_capacity()).text);
}

static bool open_source(kp_source *source, const kp_op *op, const char *tensor, kp_error *error)
{
    if (!kp_map_file(&source->file, source->path, error))
        return false;
    const kp_mapping *file = &source->file;
    source->zipped = kp_is_npz(file->bytes, file->length);
    source->is_array = !op->about.load || source->zipped || kp_is_npy(file->bytes, file->length) ||
                       kp_is_safetensors(file->bytes, file->length) ||
                       kp_ends_with(source->path, ".npy");
    return !source->is_array ||
           (describe(source, tensor, error) && fits_host(&source->header, error)) ||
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
        if (!open_source(&sources->of[tensor], op, op->tensors[tensor].name, error))
            return false;
    }
    return true;
}

void kp_sources_close(kp_sources *sources)
{
    for (size_t i = 0; i < KP_MAX_TENSORS; i++) {
        kp_unmap_file(&sources->of[i].file);
        free(sources->of[i].member);
        sources->of[i].member = NULL;
    }
}

bool kp_shape_fits(const kp_shape *file, const kp_shape *wanted)
{
    if (wanted->rank == 0 || kp_shape_count(file) != kp_shape_count(wanted))
        return false;
    if (file->rank == 1)
        return true;
    for (int back = 1; back < wanted->rank && back <= file->rank; back++)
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

bool kp_source_read(const kp_source *source, kp_dtype stored, kp_dtype wanted, void *data,
                    kp_error *error)
{
    const kp_array array = kp_array_for(&source->header, stored);
    unsigned char *inflated =
        source->zipped ? kp_npz_extract(source->path, source->member, error) : NULL;
    const unsigned char *bytes = source->zipped ? inflated : source->file.bytes;
    const bool ok = bytes && kp_array_convert(&array, bytes, wanted, data, error);
    free(inflated);
    return ok || kp_fail(error, error->code, "%s %s", source->path, error->message);
}

int64_t kp_source_rounded(const kp_source *source, kp_dtype dtype)
{
    const kp_array array = kp_array_for(&source->header, dtype);
    kp_error unused;
    unsigned char *inflated =
        source->zipped ? kp_npz_extract(source->path, source->member, &unused) : NULL;
    const unsigned char *bytes = source->zipped ? inflated : source->file.bytes;
    const int64_t rounded = bytes ? kp_array_rounded(&array, bytes, dtype) : 0;
    free(inflated);
    return rounded;
}

void kp_sources_note_conversions(const kp_sources *sources, const kp_op *op,
                                 const kp_values *values)
{
    void *args = kp_args_new(op, values);
    for (size_t i = 0; i < op->tensor_count; i++) {
        const kp_source *source = &sources->of[i];
        const kp_dtype dtype = kp_tensor_dtype(op, args, i);
        if (!source->is_array || kp_array_has_type(&source->header, dtype))
            continue;
        const bool bits = kp_array_for(&source->header, dtype).kind != source->header.kind;
        kp_say("%s holds %s: %s %s for %s", source->path, kp_array_type_name(&source->header).text,
               bits ? "read as the bits of" : "converted to", kp_dtype_name(dtype),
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
