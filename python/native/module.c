/* The module, and the way into the program. */
#include "python/native/native.h"

#include "harness/cli/program.h"
#include "harness/support/host.h"
#include "harness/support/memory.h"
#include "harness/support/text.h"
#include "harness/support/version.h"

static const char *(*load)(void);

static const kp_plugin_entry *descriptors(kp_error *error)
{
    const char *failure = load();
    if (failure)
        kp_set_error(error, KP_EXIT_USAGE, "%s", failure);
    return failure ? NULL : kp_py_entry();
}

/* For the format O&: a list of bytes. */
static int strings(PyObject *list, void *result)
{
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        const char *text = PyBytes_AsString(PyList_GetItem(list, i));
        if (!text)
            return 0;
        kp_strings_add(result, text);
    }
    return !PyErr_Occurred();
}

static PyObject *run_program(PyObject *module, PyObject *arguments)
{
    (void)module;
    kp_strings argv = {0};
    kp_strings worker = {0};
    PyObject *result = NULL;
    if (PyArg_ParseTuple(arguments, "O&O&yyO&O&O&O&", strings, &argv, strings, &worker,
                         &kp_host.prefix, &kp_host.script, kp_py_address, &load, kp_py_address,
                         &kp_host.collect, kp_py_address, &kp_host.reference_failure, kp_py_address,
                         &kp_host.many_rows_refusal)) {
        kp_host.script = *kp_host.script ? kp_host.script : NULL;
        kp_host.worker = worker.items;
        kp_host.descriptors = descriptors;
        PyThreadState *thread = PyEval_SaveThread();
        const int code = kp_main((int)argv.count, argv.items);
        PyEval_RestoreThread(thread);
        result = PyLong_FromLong(code);
    }
    kp_host = (kp_host_hooks){0};
    kp_strings_free(&argv);
    kp_strings_free(&worker);
    return result;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {
        {"main", run_program, METH_VARARGS, NULL},
        {"describe", kp_py_describe, METH_VARARGS, NULL},
        {"register", kp_py_register, METH_VARARGS, NULL},
        {"lay_out", kp_py_lay_out, METH_VARARGS, NULL},
        {"prepared", kp_py_prepared, METH_VARARGS, NULL},
        {"serial", kp_py_serial, METH_O, NULL},
        {"params", kp_py_params, METH_VARARGS, NULL},
        {"tensors", kp_py_tensors, METH_VARARGS, NULL},
        {"context", kp_py_context, METH_VARARGS, NULL},
        {"indices", kp_py_indices, METH_VARARGS, NULL},
        {"answer", kp_py_answer, METH_VARARGS, NULL},
        {"on_gpu", kp_py_on_gpu, METH_NOARGS, NULL},
        {"sums", kp_py_sums, METH_VARARGS, NULL},
        {"plan", kp_py_plan, METH_VARARGS, NULL},
        {"choose", kp_py_choose, METH_VARARGS, NULL},
        {"launch", (PyCFunction)(void (*)(void))kp_py_launch, METH_FASTCALL, NULL},
        {"load_picks", kp_py_load_picks, METH_O, NULL},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "kernproof._native",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", kp_version) < 0)
        Py_CLEAR(module);
    return module;
}
