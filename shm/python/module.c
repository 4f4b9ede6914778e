/* The module yoke._native: its types, and the functions that open a connection. */
#include "shm/python/binding.h"

/* Takes the client, whatever the outcome. */
static PyObject *wrap(int result, yoke_client *client, yoke_options options)
{
    if (result < 0)
        return raise_result(result);
    PyObject *self = PyType_GenericAlloc(binding.connection_type, 0);
    struct connection *connection = (void *)self;
    if (!self || !(connection->signals = PyDict_New()) ||
        !(connection->mapping = mapping_new(client))) {
        yoke_detach(client);
        Py_XDECREF(self);
        return NULL;
    }
    connection->client = client;
    connection->options = options;
    return self;
}

/* This does not wait for the simulation to appear. simulation.py does, so that Ctrl-C works. */
static PyObject *attach(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    yoke_options options = yoke_default_options();
    const char *name;
    int role;
    if (!PyArg_ParseTuple(arguments, "zsiddI", &name, &options.name, &role, &options.period,
                          &options.timeout, &options.ticket))
        return NULL;
    options.role = (yoke_role)role;
    options.attach_timeout = 0;
    options.interruptible = true;
    options.cancelled = signal_handler_raised;
    yoke_client *client;
    PyThreadState *thread = PyEval_SaveThread();
    int result = yoke_attach(name, &options, &client);
    PyEval_RestoreThread(thread);
    if (result == YOKE_ERROR_INTERRUPTED && (PyErr_Occurred() || PyErr_CheckSignals() < 0))
        return NULL;
    return wrap(result, client, options);
}

static PyObject *inspect(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name, *file;
    if (!PyArg_ParseTuple(arguments, "zz", &name, &file))
        return NULL;
    yoke_client *client;
    PyThreadState *thread = PyEval_SaveThread();
    int result = file ? yoke_open_file(file, &client) : yoke_open(name, &client);
    PyEval_RestoreThread(thread);
    return wrap(result, client, yoke_default_options());
}

static void add_name(const char *name, void *names)
{
    PyObject *text = PyErr_Occurred() ? NULL : PyUnicode_DecodeFSDefault(name);
    if (text)
        PyList_Append(names, text);
    Py_XDECREF(text);
}

static PyObject *simulations(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    PyObject *names = PyList_New(0);
    int result = names ? yoke_list(add_name, names) : YOKE_OK;
    if (result < 0)
        raise_result(result);
    if (PyErr_Occurred())
        Py_CLEAR(names);
    return names;
}

static PyObject *import_from(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

/* The C library goes on with the remaining handlers when one of them calls exit. */
static void exit_with_failure(int status, void *process)
{
    if (status == 0 && *(pid_t *)process == getpid())
        exit(EXIT_FAILURE);
}

/* Python ignores what finalizers raise, and has no way to change its exit status from one. */
static PyObject *fail_at_exit(PyObject *module, PyObject *unused)
{
    static pid_t process;
    (void)module, (void)unused;
    if (!process)
        on_exit(exit_with_failure, &process);
    process = getpid();
    Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {
        {"attach", attach, METH_VARARGS, NULL},
        {"inspect", inspect, METH_VARARGS, NULL},
        {"fail_at_exit", fail_at_exit, METH_NOARGS, NULL},
        {"simulations", simulations, METH_NOARGS,
         "Lists the names of the simulations on this machine, live or dead."},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "yoke._native", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && (binding.errors = import_from("yoke.errors", "BY_RESULT")) &&
        (binding.frombuffer = import_from("numpy", "frombuffer")) &&
        (binding.ndarray = import_from("numpy", "ndarray")) &&
        (binding.logger = import_from("yoke.errors", "log")) &&
        add_type(module, &connection_spec, &binding.connection_type) &&
        add_type(module, &frame_spec, &binding.frame_type) &&
        add_type(module, &window_spec, &binding.window_type) &&
        PyModule_AddStringConstant(module, "VERSION", yoke_version()) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
