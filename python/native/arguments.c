/* What the harness passes to a callback, as Python objects. Tensors go by DLPack, and stay the
 * harness's own. */
#include "python/native/native.h"

#include "harness/backend/backend.h"
#include "harness/catalog/args.h"
#include "harness/support/memory.h"

/* A DLManagedTensor, and the shape that it points to. */
typedef struct lent_tensor {
    kp_dl_tensor tensor;
    void *manager;
    void (*deleter)(void *self);
    kp_shape shape;
} lent_tensor;

/* Whoever takes the tensor renames the capsule, and calls the deleter in the end. */
static void drop_unused(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, KP_PY_DLTENSOR))
        free(PyCapsule_GetPointer(capsule, KP_PY_DLTENSOR));
}

static PyObject *lend(const void *data, kp_dl_device device, kp_dtype dtype, kp_shape shape)
{
    lent_tensor *lent = kp_alloc(1, sizeof *lent);
    *lent = (lent_tensor){
        {(void *)data, device, shape.rank, kp_dl_dtype_of(dtype), lent->shape.dims, NULL, 0},
        NULL,
        free,
        shape};
    PyObject *capsule = PyCapsule_New(lent, KP_PY_DLTENSOR, drop_unused);
    if (!capsule)
        free(lent);
    return capsule;
}

int kp_py_address(PyObject *number, void *address)
{
    const void *pointer = PyLong_AsVoidPtr(number);
    memcpy(address, (const void *)&pointer, sizeof pointer);
    return !PyErr_Occurred();
}

int kp_py_tensor(PyObject *capsule, void *tensor)
{
    *(const kp_dl_tensor **)tensor =
        capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, KP_PY_DLTENSOR);
    return !PyErr_Occurred();
}

static PyObject *param_value(const kp_param *param, double value)
{
    if (param->choices)
        return PyUnicode_FromString(kp_param_text(param, value).text);
    return param->type == KP_PARAM_REAL ? PyFloat_FromDouble(value) : PyLong_FromDouble(value);
}

PyObject *kp_py_params(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name = NULL;
    const void *args = NULL;
    const kp_op *op =
        PyArg_ParseTuple(arguments, "sO&", &name, kp_py_address, &args) ? kp_py_op(name) : NULL;
    PyObject *params = op ? PyDict_New() : NULL;
    for (size_t p = 0; params && p < op->param_count; p++) {
        const kp_param *param = &op->params[p];
        PyObject *value = param_value(param, kp_args_get(param, args));
        if (!value || PyDict_SetItemString(params, param->name, value) < 0)
            Py_CLEAR(params);
        Py_XDECREF(value);
    }
    return params;
}

PyObject *kp_py_tensors(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name = NULL;
    const void *args = NULL;
    int gpu = -1;
    const kp_op *op = PyArg_ParseTuple(arguments, "sO&i", &name, kp_py_address, &args, &gpu)
                          ? kp_py_op(name)
                          : NULL;
    const kp_dl_device device = {gpu < 0 ? KP_DL_CPU : KP_DL_CUDA, gpu < 0 ? 0 : gpu};
    PyObject *tensors = op ? PyList_New((Py_ssize_t)op->tensor_count) : NULL;
    for (size_t t = 0; tensors && t < op->tensor_count; t++) {
        const kp_shape shape = op->about.shape(args, (int)t);
        const void *data = kp_args_pointer(op, args, t);
        PyObject *tensor = shape.rank && (data || kp_shape_count(&shape) == 0)
                               ? lend(data, device, kp_tensor_dtype(op, args, t), shape)
                               : Py_NewRef(Py_None);
        PyObject *pair =
            tensor ? Py_BuildValue("NN", tensor, PyBool_FromLong(shape.updated)) : NULL;
        if (!pair || PyList_SetItem(tensors, (Py_ssize_t)t, pair) < 0)
            Py_CLEAR(tensors);
    }
    return tensors;
}

PyObject *kp_py_context(PyObject *module, PyObject *arguments)
{
    (void)module;
    const kp_context *context = NULL;
    unsigned char knob_count = 0;
    if (!PyArg_ParseTuple(arguments, "O&b", kp_py_address, &context, &knob_count))
        return NULL;
    PyObject *knobs = PyList_New(knob_count);
    for (int i = 0; knobs && i < knob_count; i++)
        PyList_SetItem(knobs, i, PyLong_FromLong(context->knobs[i]));
    return Py_BuildValue("NN", PyLong_FromVoidPtr(context->stream), knobs);
}

PyObject *kp_py_indices(PyObject *module, PyObject *arguments)
{
    (void)module;
    const int64_t *indices = NULL;
    long long count = 0;
    if (!PyArg_ParseTuple(arguments, "O&L", kp_py_address, &indices, &count))
        return NULL;
    return lend(indices, (kp_dl_device){KP_DL_CPU, 0}, KP_I64, KP_SHAPE(count));
}

PyObject *kp_py_on_gpu(PyObject *module, PyObject *arguments)
{
    (void)module, (void)arguments;
    const kp_backend *backend = kp_opened_backend();
    return PyBool_FromLong(backend && backend->gpu);
}
