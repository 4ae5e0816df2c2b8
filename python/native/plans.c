/* kernproof/dlpack.h, for kernproof.torch. A launch is on every model's hot path. */
#include "python/native/native.h"

#include "kernproof/dlpack.h"

static const char PLAN[] = "kp_dl_plan";

static PyObject *raise_error(kp_status status)
{
    PyErr_SetString(status == KP_BAD_ARGUMENTS ? PyExc_ValueError : PyExc_RuntimeError,
                    kp_last_error());
    return NULL;
}

static void free_plan(PyObject *capsule)
{
    kp_dl_plan_free(PyCapsule_GetPointer(capsule, PLAN));
}

static PyObject *slots_of(const kp_dl_plan *plan)
{
    PyObject *slots = PyList_New(0);
    const kp_dl_slot *slot = NULL;
    for (size_t t = 0; slots && (slot = kp_dl_plan_slot(plan, t)); t++) {
        PyObject *shape = PyTuple_New(slot->ndim);
        for (int32_t axis = 0; shape && axis < slot->ndim; axis++)
            PyTuple_SetItem(shape, axis, PyLong_FromLongLong(slot->shape[axis]));
        PyObject *item = Py_BuildValue("ssN", slot->name, kp_dtype_name(slot->dtype), shape);
        if (!item || PyList_Append(slots, item) < 0)
            Py_CLEAR(slots);
        Py_XDECREF(item);
    }
    return slots;
}

PyObject *kp_py_plan(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *op = NULL;
    const char *settings = NULL;
    if (!PyArg_ParseTuple(arguments, "ss", &op, &settings))
        return NULL;
    kp_dl_plan *plan = NULL;
    const kp_status status = kp_dl_plan_create(op, settings, NULL, &plan);
    if (status != KP_OK)
        return raise_error(status);
    return Py_BuildValue("NN", PyCapsule_New(plan, PLAN, free_plan), slots_of(plan));
}

PyObject *kp_py_choose(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule = NULL;
    int emulate = 0;
    int deterministic = 0;
    if (!PyArg_ParseTuple(arguments, "Opp", &capsule, &emulate, &deterministic))
        return NULL;
    const kp_dl_plan *plan = PyCapsule_GetPointer(capsule, PLAN);
    if (!plan)
        return NULL;
    const kp_call call = {.emulate = emulate, .deterministic = deterministic};
    kp_choice choice;
    const kp_status status = kp_dl_choose(plan, &call, sizeof call, &choice, sizeof choice);
    return status == KP_OK ? Py_BuildValue("sn", choice.variant, (Py_ssize_t)choice.workspace_bytes)
                           : raise_error(status);
}

PyObject *kp_py_launch(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    enum { PLAN_AT, STREAM_AT, DETERMINISTIC_AT, WORKSPACE_AT, EXPORT_AT, TENSORS_AT, ARGUMENTS };
    const Py_ssize_t given = count == ARGUMENTS ? PyList_Size(arguments[TENSORS_AT]) : -1;
    if (given < 0 || given > KP_MAX_TENSORS)
        return PyErr_Format(PyExc_ValueError, "no operation takes %zd tensors", given);
    const kp_dl_plan *plan = PyCapsule_GetPointer(arguments[PLAN_AT], PLAN);
    const kp_dl_tensor *workspace = NULL;
    const bool emulate = arguments[STREAM_AT] == Py_None;
    kp_call call = {.stream = emulate ? NULL : PyLong_AsVoidPtr(arguments[STREAM_AT]),
                    .deterministic = arguments[DETERMINISTIC_AT] == Py_True,
                    .emulate = emulate};
    bool ok = kp_py_tensor(arguments[WORKSPACE_AT], (void *)&workspace);
    if (workspace) {
        call.workspace = workspace->data;
        call.workspace_bytes = (size_t)workspace->shape[0];
    }
    PyObject *capsules[KP_MAX_TENSORS] = {NULL};
    const kp_dl_tensor *tensors[KP_MAX_TENSORS] = {NULL};
    for (Py_ssize_t t = 0; ok && t < given; t++) {
        PyObject *tensor = PyList_GetItem(arguments[TENSORS_AT], t);
        if (tensor == Py_None)
            continue;
        capsules[t] = PyObject_CallFunctionObjArgs(arguments[EXPORT_AT], tensor, NULL);
        ok = capsules[t] && kp_py_tensor(capsules[t], (void *)&tensors[t]);
    }
    const kp_status status =
        ok ? kp_dl_launch(plan, tensors, (size_t)given, &call, sizeof call) : KP_OK;
    for (Py_ssize_t t = 0; t < given; t++)
        Py_XDECREF(capsules[t]);
    if (status != KP_OK)
        return raise_error(status);
    return ok ? Py_NewRef(Py_None) : NULL;
}

PyObject *kp_py_load_picks(PyObject *module, PyObject *path)
{
    (void)module;
    const char *text = PyBytes_AsString(path);
    char message[1024];
    if (!text)
        return NULL;
    if (kp_load_picks(text, message, sizeof message) != KP_OK)
        return PyErr_Format(PyExc_ValueError, "%s", message);
    Py_RETURN_NONE;
}
