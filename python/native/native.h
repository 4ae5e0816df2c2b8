/* The functions of kernproof._native. _native.pyi says what each takes and gives. */
#ifndef PYTHON_NATIVE_NATIVE_H
#define PYTHON_NATIVE_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "core/params.h"
#include "kernproof/dl_tensor.h"

/* The name of a capsule that holds a DLManagedTensor, which begins with its DLTensor. */
#define KP_PY_DLTENSOR "dltensor"

/* descriptors.c */
PyObject *kp_py_describe(PyObject *module, PyObject *arguments);
PyObject *kp_py_register(PyObject *module, PyObject *arguments);
PyObject *kp_py_lay_out(PyObject *module, PyObject *arguments);
PyObject *kp_py_prepared(PyObject *module, PyObject *arguments);
PyObject *kp_py_serial(PyObject *module, PyObject *address);
/* What has been registered. */
const kp_plugin_entry *kp_py_entry(void);
/* A built-in or a registered operation; or null, with ValueError raised. */
const kp_op *kp_py_op(const char *name);

/* arguments.c */
PyObject *kp_py_params(PyObject *module, PyObject *arguments);
PyObject *kp_py_tensors(PyObject *module, PyObject *arguments);
PyObject *kp_py_context(PyObject *module, PyObject *arguments);
PyObject *kp_py_indices(PyObject *module, PyObject *arguments);
PyObject *kp_py_on_gpu(PyObject *module, PyObject *arguments);
/* For the format O&: an address, from an int. */
int kp_py_address(PyObject *number, void *address);
/* For the format O&: a const kp_dl_tensor *, from a capsule; null from None. */
int kp_py_tensor(PyObject *capsule, void *tensor);

/* plans.c */
PyObject *kp_py_plan(PyObject *module, PyObject *arguments);
PyObject *kp_py_choose(PyObject *module, PyObject *arguments);
PyObject *kp_py_launch(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *kp_py_load_picks(PyObject *module, PyObject *path);

/* truths.c */
PyObject *kp_py_answer(PyObject *module, PyObject *arguments);
PyObject *kp_py_sums(PyObject *module, PyObject *arguments);

#endif
