#include "harness/tensors/array.h"

#include "core/params.h"
#include "harness/support/buffer.h"

kp_brief kp_array_type_name(const kp_array *array)
{
    if (array->kind == 'b')
        return kp_brief_format("bool");
    if (array->kind == 'f' && !kp_traits(array->floats)->npy)
        return kp_brief_format("%s", kp_dtype_name(array->floats));
    const char *kind = array->kind == 'f' ? "float" : array->kind == 'i' ? "int" : "uint";
    return kp_brief_format("%s%zu", kind, 8 * array->element_bytes);
}

kp_array kp_array_for(const kp_array *array, kp_dtype dtype)
{
    kp_array read = *array;
    if (!kp_traits(dtype)->npy && strchr("iu", array->kind) &&
        array->element_bytes == kp_dtype_size(dtype)) {
        read.kind = 'f';
        read.floats = dtype;
    }
    return read;
}

static bool holds(const kp_array *array, kp_dtype dtype)
{
    if (kp_dtype_is_float(dtype))
        return array->kind == 'f' && array->floats == dtype;
    return array->kind == kp_traits(dtype)->npy[0] && array->element_bytes == kp_dtype_size(dtype);
}

bool kp_array_has_type(const kp_array *array, kp_dtype dtype)
{
    return holds(array, dtype) || (!kp_traits(dtype)->npy && holds(array, KP_F32));
}

/* Where a Fortran-ordered file keeps row-major element `index`. */
static int64_t column_major(const kp_shape *shape, int64_t index)
{
    int64_t place = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        place = place * shape->dims[axis] + index % shape->dims[axis];
        index /= shape->dims[axis];
    }
    return place;
}

/* Room for an element of any type. */
typedef union {
    uint64_t bits;
    uint16_t half;
    float single;
    double wide;
} any_element;

/* A long double holds every value of every type exactly. */
static long double element(const kp_array *array, const unsigned char *file, int64_t index)
{
    const size_t size = array->element_bytes;
    const unsigned unused = (unsigned)(64 - 8 * size);
    const int64_t place = array->fortran_order ? column_major(&array->shape, index) : index;
    any_element word = {0};
    memcpy(&word, file + array->data_offset + (size_t)place * size, size);
    if (array->big_endian)
        word.bits = __builtin_bswap64(word.bits) >> unused;
    if (array->kind == 'i')
        return (long double)((int64_t)(word.bits << unused) >> unused);
    return array->kind == 'f' ? (long double)kp_read(&word, array->floats, 0)
                              : (long double)word.bits;
}

bool kp_array_convert(const kp_array *array, const unsigned char *file, kp_dtype dtype, void *data,
                      kp_error *error)
{
    const int64_t count = (int64_t)kp_shape_count(&array->shape);
    const size_t size = kp_dtype_size(dtype);
    if (holds(array, dtype) && !array->big_endian && !array->fortran_order) {
        memcpy(data, file + array->data_offset, (size_t)count * size);
        return true;
    }
    const bool is_signed = kp_traits(dtype)->is_signed;
    const long double end = dtype == KP_BOOL ? 2 : ldexpl(1, 8 * (int)size - is_signed);
    for (int64_t i = 0; i < count; i++) {
        const long double value = element(array, file, i);
        if (kp_dtype_is_float(dtype))
            kp_write(data, dtype, i, (double)value);
        else if (value == floorl(value) && value >= (is_signed ? -end : 0) && value < end)
            kp_write_bits(data, size, i, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
        else
            return kp_fail(error, KP_EXIT_USAGE, "holds %Lg at element %lld, which is no %s", value,
                           (long long)i, kp_dtype_name(dtype));
    }
    return true;
}

int64_t kp_array_rounded(const kp_array *array, const unsigned char *file, kp_dtype dtype)
{
    const bool may_round = kp_dtype_is_float(dtype) && !holds(array, dtype);
    const int64_t count = may_round ? (int64_t)kp_shape_count(&array->shape) : 0;
    int64_t rounded = 0;
    for (int64_t i = 0; i < count; i++) {
        const long double value = element(array, file, i);
        any_element word = {0};
        kp_write(&word, dtype, 0, (double)value);
        rounded += !isnan(value) && (long double)kp_read(&word, dtype, 0) != value;
    }
    return rounded;
}
