/* Makes descriptors from the JSON that host.py writes. Their callbacks are addresses in it, of
 * closures that ctypes made. They point into that JSON, and both last as long as the process. */
#include "python/native/native.h"

#include "harness/catalog/catalog.h"
#include "harness/catalog/describe.h"
#include "harness/support/memory.h"

typedef struct {
    bool uniform;
    double first, second; /* the ends of the range, or the mean and the deviation */
    bool whole;
} distribution;

/* The argument struct of every operation that is written in Python. */
typedef struct {
    int64_t params[KP_MAX_PARAMS]; /* each holds its own type, from its first byte */
    void *tensors[KP_MAX_TENSORS];
    /* Set by `prepare`, through kp_py_lay_out and kp_py_prepared. */
    kp_shape shapes[KP_MAX_TENSORS];
    distribution inputs[KP_MAX_TENSORS];
    double matmul;   /* multiply-adds */
    uint64_t serial; /* differs between any two sets of inputs */
    int64_t prepared_for[KP_MAX_PARAMS];
    const char *(*prepare)(void *args);
} hosted_args;

static const void **listed;
static size_t listed_count;
static kp_catalog known;

/* The harness may change a size in prepared arguments, to see which axes follow it. */
static kp_shape shape(const void *args, int tensor)
{
    hosted_args copy = *(const hosted_args *)args;
    if (copy.prepare && memcmp(copy.params, copy.prepared_for, sizeof copy.params) != 0)
        copy.prepare(&copy);
    return copy.shapes[tensor];
}

static void work(const void *args, kp_work *least)
{
    least->fp32 = least->matrix = ((const hosted_args *)args)->matmul;
}

static double generate(const void *args, int tensor, int64_t index, uint64_t seed)
{
    const distribution *input = &((const hosted_args *)args)->inputs[tensor];
    double value = 0;
    if (input->uniform) {
        value = kp_uniform(seed, index, input->first, input->second);
    } else {
        const double radius = sqrt(-2 * log(1 - kp_uniform(seed, index, 0, 1)));
        value = input->first + input->second * radius * cos(kp_uniform(~seed, index, 0, 2 * M_PI));
    }
    return input->whole ? floor(value) : value;
}

/* The reference computes whole outputs, so one more element costs next to nothing. */
static double cost(const void *args, int tensor)
{
    (void)args, (void)tensor;
    return 1;
}

PyObject *kp_py_lay_out(PyObject *module, PyObject *arguments)
{
    (void)module;
    hosted_args *args = NULL;
    unsigned char t = 0;
    kp_shape made = {0};
    int64_t *dims = made.dims;
    distribution input = {0};
    int uniform = 0;
    int whole = 0;
    if (!PyArg_ParseTuple(arguments, "O&bi(LLLLLL)(pdd)p", kp_py_address, &args, &t, &made.rank,
                          dims, dims + 1, dims + 2, dims + 3, dims + 4, dims + 5, &uniform,
                          &input.first, &input.second, &whole))
        return NULL;
    input.uniform = uniform;
    input.whole = whole;
    args->shapes[t] = made;
    args->inputs[t] = input;
    Py_RETURN_NONE;
}

PyObject *kp_py_prepared(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name = NULL;
    hosted_args *args = NULL;
    double matmul = 0;
    const kp_op *op = PyArg_ParseTuple(arguments, "sO&d", &name, kp_py_address, &args, &matmul)
                          ? kp_py_op(name)
                          : NULL;
    if (!op)
        return NULL;
    static uint64_t serial;
    args->serial = ++serial;
    args->matmul = matmul;
    args->prepare = op->about.prepare;
    memcpy(args->prepared_for, args->params, sizeof args->params);
    Py_RETURN_NONE;
}

PyObject *kp_py_serial(PyObject *module, PyObject *address)
{
    (void)module;
    const hosted_args *args = PyLong_AsVoidPtr(address);
    return args ? PyLong_FromUnsignedLongLong(args->serial) : NULL;
}

static const char *text(const cJSON *json, const char *key)
{
    return kp_json_text(json, key, NULL);
}

static void set_callback(void *function, const cJSON *json, const char *key)
{
    const uintptr_t address = (uintptr_t)kp_json_integer(json, key, 0);
    memcpy(function, &address, sizeof address);
}

/* A table of the array's items, with its KP_END. */
static void *table(const cJSON *array, size_t size, void (*fill)(void *, const cJSON *, size_t))
{
    char *items = kp_alloc((size_t)cJSON_GetArraySize(array) + 1, size);
    size_t i = 0;
    for (const cJSON *json = array ? array->child : NULL; json; json = json->next, i++)
        fill(items + i * size, json, i);
    return items;
}

static void fill_param(void *item, const cJSON *json, size_t i)
{
    const char *role = kp_json_text(json, "type", "");
    const char *choices = text(json, "choices");
    *(kp_param *)item = (kp_param){
        .struct_size = sizeof(kp_param),
        .type = strcmp(role, "size") == 0      ? KP_PARAM_SIZE
                : strcmp(role, "integer") == 0 ? KP_PARAM_INTEGER
                : strcmp(role, "real") == 0    ? KP_PARAM_REAL
                                               : KP_PARAM_DTYPE,
        .name = text(json, "name"),
        .offset = offsetof(hosted_args, params) + i * sizeof(int64_t),
        .bytes = choices ? sizeof(int32_t) : sizeof(int64_t),
        .initial = kp_json_number(json, "default"),
        .min = kp_json_number(json, "min"),
        .max = kp_json_number(json, "max"),
        .choices = choices,
        .help = text(json, "help"),
        .feeds = text(json, "feeds"),
    };
}

static void fill_tensor(void *item, const cJSON *json, size_t i)
{
    const char *dtype = text(json, "dtype");
    const bool fixed = kp_traits((kp_dtype)kp_dtype_named(dtype)) != NULL;
    *(kp_tensor *)item = (kp_tensor){
        .struct_size = sizeof(kp_tensor),
        .output = kp_json_flag(json, "output"),
        .name = text(json, "name"),
        .offset = offsetof(hosted_args, tensors) + i * sizeof(void *),
        .dtype = fixed ? (kp_dtype)kp_dtype_named(dtype) : KP_STORAGE,
        .dtype_from = fixed ? NULL : dtype,
        .help = text(json, "help"),
    };
}

static void fill_case(void *item, const cJSON *json, size_t i)
{
    (void)i;
    const char *use = kp_json_text(json, "use", "");
    *(kp_case *)item = (kp_case){
        .struct_size = sizeof(kp_case),
        .name = text(json, "name"),
        .uses = strcmp(use, "smoke") == 0  ? KP_SMOKE
                : strcmp(use, "edge") == 0 ? KP_EDGE
                                           : KP_STANDARD,
        .settings = text(json, "settings"),
        .misaligned = kp_json_flag(json, "misaligned"),
    };
}

static void fill_knob(void *item, const cJSON *json, size_t i)
{
    (void)i;
    kp_knob *knob = item;
    *knob = (kp_knob){.struct_size = sizeof *knob, .name = json->string};
    size_t count = 0;
    for (const cJSON *value = json->child; value && count < KP_MAX_KNOB_VALUES; value = value->next)
        knob->values[count++] = value->valueint;
}

static void list(const void *descriptor, size_t size)
{
    listed = kp_grow((void *)listed, listed_count, sizeof *listed);
    listed[listed_count++] = memcpy(kp_alloc(1, size), descriptor, size);
}

static void list_operation(const cJSON *json)
{
    kp_operation op = {
        .struct_size = sizeof op,
        .kind = KP_KIND_OPERATION,
        .name = text(json, "name"),
        .args_size = sizeof(hosted_args),
        .summary = text(json, "summary"),
        .params = table(kp_json_get(json, "params"), sizeof(kp_param), fill_param),
        .tensors = table(kp_json_get(json, "tensors"), sizeof(kp_tensor), fill_tensor),
        .cases = table(kp_json_get(json, "cases"), sizeof(kp_case), fill_case),
        .shape = shape,
        .generate = generate,
        .work = work,
    };
    set_callback((void *)&op.prepare, json, "prepare");
    list(&op, sizeof op);

    kp_reference reference = {.struct_size = sizeof reference,
                              .kind = KP_KIND_REFERENCE,
                              .op = op.name,
                              .k = kp_json_number(json, "k"),
                              .cost = cost};
    set_callback((void *)&reference.elements, json, "elements");
    list(&reference, sizeof reference);
}

static kp_dtype precision(const cJSON *json, const char *key)
{
    const char *name = kp_json_text(json, key, "f32");
    return strcmp(name, "tf32") == 0 ? KP_TF32 : (kp_dtype)kp_dtype_named(name);
}

static void list_variant(const cJSON *json)
{
    const kp_op *built_in = kp_op_named(&known, text(json, "op"));
    kp_variant variant = {
        .struct_size = sizeof variant,
        .kind = KP_KIND_CUDA_VARIANT,
        .op = text(json, "op"),
        .args_size = built_in ? built_in->about.args_size : sizeof(hosted_args),
        .name = text(json, "name"),
        .summary = text(json, "summary"),
        .improves_on = text(json, "improves_on"),
        .tile = kp_json_integer(json, "tile", 0),
        .min_sm = (int32_t)kp_json_integer(json, "min_sm", 0),
        .deterministic = kp_json_flag(json, "deterministic"),
        .synchronises = kp_json_flag(json, "synchronises"),
        .approximate = kp_json_number(json, "approximate"),
        .knobs = table(kp_json_get(json, "knobs"), sizeof(kp_knob), fill_knob),
        .baseline = kp_json_flag(json, "baseline"),
        .computes_in = precision(json, "computes_in"),
        .accumulates_in = precision(json, "accumulates_in"),
    };
    set_callback((void *)&variant.refuses, json, "refuses");
    set_callback((void *)&variant.launch, json, "launch");
    list(&variant, sizeof variant);
    variant.kind = KP_KIND_EMU_VARIANT;
    list(&variant, sizeof variant);
}

static bool open_known(kp_error *error)
{
    return known.pool || kp_catalog_add(&known, &kp_plugin_entry_point, "kernproof", error);
}

const kp_plugin_entry *kp_py_entry(void)
{
    static kp_plugin_entry entry;
    entry = (kp_plugin_entry){
        .struct_size = sizeof entry, .abi = KP_ABI, .begin = listed, .end = listed + listed_count};
    return &entry;
}

PyObject *kp_py_register(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *description = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &description))
        return NULL;
    static const cJSON *all;
    kp_error error = {.message = "the descriptors are not JSON, or came twice"};
    if (all || !(all = cJSON_Parse(description)) || !open_known(&error))
        return PyErr_Format(PyExc_ValueError, "%s", error.message);

    const cJSON *json = NULL;
    cJSON_ArrayForEach (json, kp_json_get(all, "operations"))
        list_operation(json);
    cJSON_ArrayForEach (json, kp_json_get(all, "variants"))
        list_variant(json);
    if (!kp_register(&known, kp_py_entry(), &error))
        return PyErr_Format(PyExc_ValueError, "%s", error.message);
    Py_RETURN_NONE;
}

const kp_op *kp_py_op(const char *name)
{
    kp_error error = {0};
    const kp_op *op = open_known(&error) ? kp_op_named(&known, name) : NULL;
    if (!op && !kp_find_op(&known, name, &error))
        PyErr_Format(PyExc_ValueError, "%s", error.message);
    return op;
}

PyObject *kp_py_describe(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name = NULL;
    const kp_op *op = PyArg_ParseTuple(arguments, "s", &name) ? kp_py_op(name) : NULL;
    if (!op)
        return NULL;
    cJSON *json = kp_describe_op(op);
    cJSON *param = kp_json_get(json, "params")->child;
    for (size_t p = 0; p < op->param_count; p++, param = param->next)
        cJSON_AddBoolToObject(param, "integer", op->params[p].type != KP_PARAM_REAL);
    char *printed = kp_allocated(cJSON_PrintUnformatted(json));
    PyObject *result = PyUnicode_FromString(printed);
    free(printed);
    cJSON_Delete(json);
    return result;
}
