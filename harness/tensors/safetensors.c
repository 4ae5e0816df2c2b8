#include "harness/tensors/safetensors.h"

#include "core/params.h"
#include "harness/support/json.h"

#include <stdlib.h>

enum { LENGTH_BYTES = 8, MAX_HEADER_BYTES = 100 * 1000 * 1000 /* the format's own limit */ };

static uint64_t header_length(const unsigned char *bytes)
{
    uint64_t length = 0;
    memcpy(&length, bytes, sizeof length);
    return length;
}

bool kp_is_safetensors(const unsigned char *bytes, size_t length)
{
    return length > LENGTH_BYTES && bytes[LENGTH_BYTES] == '{' &&
           header_length(bytes) <= MAX_HEADER_BYTES;
}

static cJSON *parse_header(const unsigned char *bytes, size_t length, kp_error *error)
{
    if (header_length(bytes) > length - LENGTH_BYTES) {
        kp_set_error(error, KP_EXIT_USAGE, "is cut short in its header");
        return NULL;
    }
    cJSON *header = cJSON_ParseWithLength((const char *)bytes + LENGTH_BYTES, header_length(bytes));
    if (!header)
        kp_set_error(error, KP_EXIT_USAGE, "has a damaged header: it is not JSON");
    return header;
}

bool kp_safetensors_list(const unsigned char *bytes, size_t length, kp_strings *members,
                         kp_error *error)
{
    cJSON *header = parse_header(bytes, length, error);
    const cJSON *member = NULL;
    cJSON_ArrayForEach (member, header)
        if (strcmp(member->string, "__metadata__") != 0)
            kp_strings_add(members, member->string);
    cJSON_Delete(header);
    return header != NULL;
}

/* The format's names are ours, but for fp8's prefix and for U16. */
static bool read_type(const char *name, kp_array *array)
{
    const bool u16 = strcmp(name, "U16") == 0;
    const kp_dtype dtype =
        (kp_dtype)kp_dtype_named(u16 ? "i16" : name + (kp_starts_with(name, "F8_") ? 3 : 0));
    const kp_dtype_traits *type = kp_traits(dtype);
    if (!type)
        return false;
    array->kind = (char)(u16 ? 'u' : type->npy ? type->npy[0] : 'f');
    array->element_bytes = type->size;
    array->floats = dtype;
    return true;
}

static bool is_count(const cJSON *item, double most)
{
    const double value = cJSON_GetNumberValue(item);
    return value >= 0 && value <= most && value == floor(value);
}

static bool read_member(const cJSON *member, double data_bytes, kp_array *array, kp_error *error)
{
    const char *type = kp_json_text(member, "dtype", "");
    if (!read_type(type, array))
        return kp_fail(error, KP_EXIT_USAGE, "holds elements of type \"%s\": save it as F32", type);
    const cJSON *extents = kp_json_get(member, "shape");
    if (!cJSON_IsArray(extents))
        return kp_fail(error, KP_EXIT_USAGE, "has a damaged header: no shape");
    const cJSON *extent = NULL;
    cJSON_ArrayForEach (extent, extents) {
        if (!is_count(extent, KP_MAX_COUNT))
            return kp_fail(error, KP_EXIT_USAGE, "has a damaged header: its shape is impossible");
        if (array->shape.rank == KP_MAX_RANK)
            return kp_fail(error, KP_EXIT_USAGE, "has more than %d dimensions: reshape it",
                           KP_MAX_RANK);
        array->shape.dims[array->shape.rank++] = (int64_t)extent->valuedouble;
    }
    if (array->shape.rank == 0)
        array->shape = KP_SHAPE(1);

    const cJSON *begin = cJSON_GetArrayItem(kp_json_get(member, "data_offsets"), 0);
    const double bytes = kp_shape_count(&array->shape) * (double)array->element_bytes;
    if (!is_count(begin, 0x1p53) || cJSON_GetNumberValue(begin->next) != begin->valuedouble + bytes)
        return kp_fail(error, KP_EXIT_USAGE,
                       "has a damaged header: its offsets do not fit its shape");
    array->data_offset += (size_t)begin->valuedouble;
    return begin->valuedouble + bytes <= data_bytes ||
           kp_fail(error, KP_EXIT_USAGE, "is cut short");
}

bool kp_safetensors_describe(const unsigned char *bytes, size_t length, const char *member,
                             kp_array *array, kp_error *error)
{
    cJSON *header = parse_header(bytes, length, error);
    *array = (kp_array){.data_offset = LENGTH_BYTES + header_length(bytes)};
    const bool ok = header && read_member(kp_json_get(header, member),
                                          (double)(length - array->data_offset), array, error);
    cJSON_Delete(header);
    return ok;
}
