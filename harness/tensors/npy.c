#include "harness/tensors/npy.h"

#include "core/params.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 16 };

static bool begins(const unsigned char *bytes, size_t length, const char *magic)
{
    return length >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

bool kp_is_npy(const unsigned char *bytes, size_t length)
{
    return begins(bytes, length, "\x93NUMPY");
}

static bool refuse_other_format(const unsigned char *bytes, size_t length, kp_error *error)
{
    static const char from_torch[] = "numpy.save('x.npy', torch.load(FILE).float().cpu().numpy())";
    const size_t start = length < 256 ? length : 256;
    if (length == 0)
        return kp_fail(error, KP_EXIT_USAGE, "is empty");
    if (begins(bytes, length, "PK") && memmem(bytes, start, ".pkl", 4))
        return kp_fail(error, KP_EXIT_USAGE, "is a PyTorch file: convert it with %s", from_torch);
    if (begins(bytes, length, "\x80"))
        return kp_fail(error, KP_EXIT_USAGE,
                       "is a pickle: load it in Python, and write the array with numpy.save");
    return kp_fail(error, KP_EXIT_USAGE,
                   "is no .npy, .npz or .safetensors file: write it with numpy.save");
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* The header is a Python dictionary. Returns where this key's value starts, or "". */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *found = strstr(dictionary, key);
    if (!found || !found[strlen(key)])
        return "";
    found = skip_spaces(found + strlen(key) + 1);
    return *found == ':' ? skip_spaces(found + 1) : "";
}

static bool parse_type(const char *text, kp_array *array, kp_error *error)
{
    if (*text == '[')
        return kp_fail(error, KP_EXIT_USAGE, "holds records: save one field as a plain array");
    if ((*text != '\'' && *text != '"') || !text[1] || !strchr("<>|=", text[1]) || !text[2])
        return kp_fail(error, KP_EXIT_USAGE, "has a damaged header: no element type");
    if (text[2] == 'O')
        return kp_fail(error, KP_EXIT_USAGE,
                       "holds pickled objects: save a plain array of numbers");
    char *end = NULL;
    const unsigned long size = strtoul(text + 3, &end, 10);
    array->big_endian = text[1] == '>';
    /* ml_dtypes saves bfloat16 as V2, float8_e5m2 as f1, and its other 8-bit types as V1. */
    const bool opaque = text[2] == 'V' && size <= 2;
    array->kind = (char)(!opaque ? text[2] : size == 2 ? 'f' : 'u');
    array->element_bytes = size;
    array->floats = size == 8   ? KP_F64
                    : size == 4 ? KP_F32
                    : size == 1 ? KP_E5M2
                    : opaque    ? KP_BF16
                                : KP_F16;
    const bool sized = size == 1 || size == 2 || size == 4 || size == 8;
    if (*end != *text || !sized || !strchr("fiub", array->kind))
        return kp_fail(error, KP_EXIT_USAGE,
                       "holds elements of type %.*s: save it as float32, float64 or integers",
                       (int)strcspn(text + 1, "'\""), text + 1);
    return true;
}

static bool parse_shape(const char *text, kp_shape *shape, kp_error *error)
{
    *shape = (kp_shape){0};
    if (*text != '(')
        return kp_fail(error, KP_EXIT_USAGE, "has a damaged header: no shape");
    for (text = skip_spaces(text + 1); *text != ')';) {
        char *end = NULL;
        const long long extent = strtoll(text, &end, 10);
        if (!isdigit((unsigned char)*text) || extent > KP_MAX_COUNT)
            return kp_fail(error, KP_EXIT_USAGE, "has a damaged header: its shape is impossible");
        if (shape->rank == KP_MAX_RANK)
            return kp_fail(error, KP_EXIT_USAGE, "has more than %d dimensions: reshape it",
                           KP_MAX_RANK);
        shape->dims[shape->rank++] = extent;
        text = skip_spaces(end + (*end == 'L')); /* as Python 2 wrote them */
        text = skip_spaces(text + (*text == ','));
    }
    if (shape->rank == 0)
        *shape = KP_SHAPE(1);
    return true;
}

static bool parse_dictionary(const char *text, kp_array *array, kp_error *error)
{
    const char *order = value_of(text, "fortran_order");
    array->fortran_order = kp_starts_with(order, "True");
    if (!parse_type(value_of(text, "descr"), array, error))
        return false;
    if (!array->fortran_order && !kp_starts_with(order, "False"))
        return kp_fail(error, KP_EXIT_USAGE, "has a damaged header: no fortran_order");
    return parse_shape(value_of(text, "shape"), &array->shape, error);
}

bool kp_npy_describe(const unsigned char *bytes, size_t length, kp_array *array, kp_error *error)
{
    if (!kp_is_npy(bytes, length))
        return refuse_other_format(bytes, length, error);
    if (length < MAGIC_BYTES + 6)
        return kp_fail(error, KP_EXIT_USAGE, "is cut short in its header");
    const unsigned version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return kp_fail(error, KP_EXIT_USAGE, "is .npy version %u, and 1 to 3 are known", version);

    const size_t length_bytes = version == 1 ? 2 : 4;
    const size_t start = MAGIC_BYTES + 2 + length_bytes;
    size_t text_bytes = 0;
    for (size_t i = 0; i < length_bytes; i++)
        text_bytes |= (size_t)bytes[MAGIC_BYTES + 2 + i] << 8 * i;
    if (text_bytes > length - start)
        return kp_fail(error, KP_EXIT_USAGE, "is cut short in its header");
    if (text_bytes > MAX_HEADER_BYTES)
        return kp_fail(error, KP_EXIT_USAGE, "has a header of over %d bytes", MAX_HEADER_BYTES);

    *array = (kp_array){.data_offset = start + text_bytes};
    char *text = kp_allocated(strndup((const char *)bytes + start, text_bytes));
    const bool parsed = parse_dictionary(text, array, error);
    free(text);
    if (!parsed)
        return false;

    const double needed = kp_shape_count(&array->shape) * (double)array->element_bytes;
    const double present = (double)(length - array->data_offset);
    if (present != needed)
        return kp_fail(
            error, KP_EXIT_USAGE, "%s: its shape needs %.15g bytes of data, and it has %.15g",
            present < needed ? "is cut short" : "holds more than one array", needed, present);
    return true;
}

static void write_header(FILE *stream, const kp_shape *shape, kp_dtype dtype)
{
    enum { PREAMBLE = 10, ALIGNMENT = 64 };
    const char *code = kp_traits(dtype)->npy ? kp_traits(dtype)->npy : kp_traits(KP_F32)->npy;
    char *text = kp_format("{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                           code[1] == '1' ? '|' : '<', code);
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
    if (kp_traits(dtype)->npy) {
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
