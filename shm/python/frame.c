/* yoke.Frame. Making a NumPy array would be a large part of a small robot's step, so the array for
 * each signal and frame slot is cached, and returned again when the ring comes round. */
#include "shm/python/binding.h"

#include <structmember.h>

struct cached_signal {
    yoke_signal signal;
    size_t size;
    PyObject *views; /* by address */
};

PyObject *frame_new(struct connection *connection, const yoke_frame *frame, int result)
{
    struct frame *self = PyObject_New(struct frame, binding.frame_type);
    if (!self)
        return NULL;
    Py_INCREF((PyObject *)connection);
    *self = (struct frame){self->ob_base, connection, Py_NewRef(connection->mapping), *frame,
                           result == YOKE_RESET};
    return (PyObject *)self;
}

static void frame_free(PyObject *self)
{
    Py_DECREF(((struct frame *)self)->connection);
    Py_DECREF(((struct frame *)self)->mapping);
    instance_free(self);
}

static void free_cached_signal(PyObject *capsule)
{
    struct cached_signal *cached = PyCapsule_GetPointer(capsule, NULL);
    Py_XDECREF(cached->views);
    free(cached);
}

/* Returns a capsule of a cached_signal. */
static PyObject *cache_signal(struct connection *connection, PyObject *path)
{
    const char *text;
    yoke_signal signal;
    if (!connection_is_usable(connection) || !PyArg_Parse(path, "s:a signal's path", &text))
        return NULL;
    int result = yoke_find(connection->client, text, &signal);
    if (result < 0)
        return raise_result(result);
    struct cached_signal *cached = malloc(sizeof *cached);
    PyObject *capsule = cached ? PyCapsule_New(cached, NULL, free_cached_signal) : PyErr_NoMemory();
    if (!capsule) {
        free(cached);
        return NULL;
    }
    *cached = (struct cached_signal){signal, yoke_size(connection->client, signal), NULL};
    if (!(cached->views = PyDict_New()) || PyDict_SetItem(connection->signals, path, capsule) < 0)
        Py_CLEAR(capsule);
    return capsule;
}

static PyObject *view_of(const struct frame *frame, const struct cached_signal *cached)
{
    if (!frame->connection->client && !connection_is_usable(frame->connection))
        return NULL;
    const double *values = yoke_values(&frame->frame, cached->signal);
    /* Whole addresses would collide in the dictionary, since slots are aligned. */
    PyObject *key = PyLong_FromSize_t((uintptr_t)values / sizeof(double));
    if (!key)
        return NULL;
    PyObject *view = Py_XNewRef(PyDict_GetItemWithError(cached->views, key));
    if (!view) {
        view = PyObject_CallFunction(
            binding.frombuffer, "N",
            window_new(frame->connection, values, cached->size * sizeof(double), false));
        if (view && PyDict_SetItem(cached->views, key, view) < 0)
            Py_CLEAR(view);
    }
    Py_DECREF(key);
    return view;
}

static PyObject *frame_signal(PyObject *self, PyObject *path)
{
    const struct frame *frame = (void *)self;
    struct connection *connection = frame->connection;
    if (connection->generation != frame->frame.generation) {
        connection->generation = frame->frame.generation;
        PyDict_Clear(connection->signals);
    }
    PyObject *capsule = Py_XNewRef(PyDict_GetItemWithError(connection->signals, path));
    if (!capsule && (PyErr_Occurred() || !(capsule = cache_signal(connection, path))))
        return NULL;
    PyObject *view = view_of(frame, PyCapsule_GetPointer(capsule, NULL));
    Py_DECREF(capsule);
    return view;
}

static PyObject *frame_is_intact(PyObject *self, PyObject *Py_UNUSED(none))
{
    return PyBool_FromLong(yoke_intact(&((struct frame *)self)->frame));
}

static PyObject *frame_repr(PyObject *self)
{
    const yoke_frame *frame = &((struct frame *)self)->frame;
    return PyUnicode_FromFormat("<yoke.Frame at step %llu of epoch %llu>",
                                (unsigned long long)frame->step, (unsigned long long)frame->epoch);
}

#define AT(member) offsetof(struct frame, member), READONLY
static PyMemberDef members[] = {
    {"step", T_ULONGLONG, AT(frame.step), "Steps since the last reset."},
    {"time", T_DOUBLE, AT(frame.time), "The step times the step size, in seconds."},
    {"number", T_ULONGLONG, AT(frame.number), "Counts frames from 1, through resets."},
    {"epoch", T_ULONGLONG, AT(frame.epoch), "Counts resets, restores and loads from 0."},
    {"generation", T_ULONGLONG, AT(frame.generation), "Changes when the directory does."},
    {"seed", T_ULONGLONG, AT(frame.seed), "Of the noise in it."},
    {"reset", T_BOOL, AT(reset), "True for the first frame after someone else's reset."},
    {0},
};

static PyMethodDef methods[] = {
    {"intact", frame_is_intact, METH_NOARGS,
     "True if all that was read from this frame so far was whole. Ask after reading."},
    {0},
};

PyType_Spec frame_spec = {
    .name = "yoke.Frame",
    .basicsize = sizeof(struct frame),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){
            {Py_tp_doc, "The whole world at one instant. frame[path] is a read-only view."},
            {Py_tp_members, members},
            {Py_tp_methods, methods},
            SLOT(Py_mp_subscript, frame_signal),
            SLOT(Py_tp_repr, frame_repr),
            SLOT(Py_tp_dealloc, frame_free),
            {0},
        },
};
