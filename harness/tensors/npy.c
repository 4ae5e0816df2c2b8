#include "harness/tensors/npy.h"

#include "harness/catalog/args.h"
#include "harness/support/buffer.h"

#include <stdlib.h>

static kp_dtype travels_as(kp_dtype dtype)
{
    return kp_traits(dtype)->npy ? dtype : KP_F32;
}

static char kind_of(kp_dtype dtype)
{
    return kp_traits(travels_as(dtype))->npy[0];
}

kp_brief kp_npy_type_name(const kp_npy_header *header)
{
    if (header->kind == 'b')
        return kp_brief_format("bool");
    const char *kind = header->kind == 'f' ? "float" : header->kind == 'i' ? "int" : "uint";
    return kp_brief_format("%s%zu", kind, 8 * header->element_bytes);
}

bool kp_npy_has_type(const kp_npy_header *header, kp_dtype dtype)
{
    return header->kind == kind_of(dtype) &&
           header->element_bytes == kp_dtype_size(travels_as(dtype));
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

/* A long double holds every value of every type exactly. */
static long double element(const kp_npy_header *header, const unsigned char *file, int64_t index)
{
    const size_t size = header->element_bytes;
    const unsigned unused = (unsigned)(64 - 8 * size);
    const int64_t place = header->fortran_order ? column_major(&header->shape, index) : index;
    union {
        uint64_t bits;
        double wide;
    } word = {0};
    memcpy(&word.bits, file + header->data_offset + (size_t)place * size, size);
    if (header->big_endian)
        word.bits = __builtin_bswap64(word.bits) >> unused;
    if (header->kind == 'i')
        return (long double)((int64_t)(word.bits << unused) >> unused);
    if (header->kind != 'f')
        return (long double)word.bits;
    if (size == 2)
        return (long double)kp_f16_to_float((uint16_t)word.bits);
    return size == 4 ? (long double)kp_float_from_bits((uint32_t)word.bits)
                     : (long double)word.wide;
}

bool kp_npy_convert(const kp_npy_header *header, const unsigned char *file, kp_dtype dtype,
                    void *data, kp_error *error)
{
    const int64_t count = (int64_t)kp_shape_count(&header->shape);
    const size_t size = kp_dtype_size(dtype);
    if (travels_as(dtype) == dtype && kp_npy_has_type(header, dtype) && !header->big_endian &&
        !header->fortran_order) {
        memcpy(data, file + header->data_offset, (size_t)count * size);
        return true;
    }
    const bool is_signed = kp_traits(dtype)->is_signed;
    const long double end = ldexpl(1, 8 * (int)size - is_signed);
    for (int64_t i = 0; i < count; i++) {
        const long double value = element(header, file, i);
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

static void write_header(FILE *stream, const kp_shape *shape, kp_dtype dtype)
{
    enum { PREAMBLE = 10, ALIGNMENT = 64 };
    const size_t size = kp_dtype_size(travels_as(dtype));
    char *text = kp_format("{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                           size == 1 ? '|' : '<', kind_of(dtype), size);
    for (int axis = 0; axis < shape->rank; axis++)
        kp_append(&text, "%s%lld", axis ? ", " : "", (long long)shape->dims[axis]);
    kp_append(&text, "%s), }", shape->rank == 1 ? "," : "");
    const int length =
        ((int)strlen(text) + PREAMBLE + ALIGNMENT) / ALIGNMENT * ALIGNMENT - PREAMBLE;
    fprintf(stream, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length % 256, length / 256, length - 1, text);
    free(text);
}

static void write_elements(FILE *stream, kp_dtype dtype, const void *data, int64_t count)
{
    if (travels_as(dtype) == dtype) {
        fwrite(data, kp_dtype_size(dtype), (size_t)count, stream);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const float value = (float)kp_read(data, dtype, i);
        fwrite_unlocked(&value, sizeof value, 1, stream);
    }
}

bool kp_npy_write(const char *path, const kp_shape *shape, kp_dtype dtype, const void *data,
                  kp_error *error)
{
    kp_output output;
    if (!kp_output_open(&output, path, error))
        return false;
    write_header(output.stream, shape, dtype);
    write_elements(output.stream, dtype, data, (int64_t)kp_shape_count(shape));
    return kp_output_commit(&output, error);
}
