/* yoke.Frame. Making a NumPy array would be a large part of a small robot's step, so arrays are
 * used again: a copy once nobody else holds it, and the view of a slot when the ring comes round.
 */
#include "shm/python/binding.h"

#include <structmember.h>

/* A loop's variable still holds the last array while the next is fetched, so there are two. */
enum { SPARE_ARRAYS = 2 };

struct cached_signal {
    yoke_signal signal;
    size_t size;     /* in bytes */
    PyObject *views; /* by address */
    struct spare {
        PyObject *array;
        void *values;
    } spares[SPARE_ARRAYS];
};

/* How every NumPy array begins. Each extension that uses NumPy has this compiled in. */
struct array_head {
    PyObject ob_base;
    void *values;
    int dimensions;
    Py_ssize_t *shape;
};

PyObject *frame_new(struct connection *connection, const yoke_frame *frame, int result,
                    bool is_held)
{
    struct frame *self = PyObject_New(struct frame, binding.frame_type);
    if (!self)
        return NULL;
    Py_INCREF((PyObject *)connection);
    *self = (struct frame){self->ob_base, connection, Py_NewRef(connection->mapping),
                           .frame = *frame, .reset = result == YOKE_RESET};
    is_held |= frame_find_rows(self);
    if (connection->backed_up)
        Py_CLEAR(connection->backed_up->values);
    connection->backed_up = NULL;
    if (!is_held && (self->values = slot_copy(self, false)))
        connection->backed_up = self;
    else if (!is_held && PyErr_Occurred())
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void frame_free(PyObject *self)
{
    struct frame *frame = (void *)self;
    if (frame->connection && frame->connection->backed_up == frame)
        frame->connection->backed_up = NULL;
    Py_XDECREF((PyObject *)frame->connection);
    Py_XDECREF(frame->mapping);
    Py_XDECREF(frame->values);
    Py_XDECREF(frame->places);
    instance_free(self);
}

static void free_cached_signal(PyObject *capsule)
{
    struct cached_signal *cached = PyCapsule_GetPointer(capsule, NULL);
    Py_XDECREF(cached->views);
    for (size_t i = 0; i < SPARE_ARRAYS; i++)
        Py_XDECREF(cached->spares[i].array);
    free(cached);
}

/* Returns a capsule of a cached_signal. */
static PyObject *cache_signal(const struct frame *frame, PyObject *path)
{
    struct connection *connection = frame->connection;
    const char *text;
    yoke_signal signal;
    if (!connection_is_usable(connection) || !PyArg_Parse(path, "s:a signal's path", &text))
        return NULL;
    int result = yoke_find(connection->client, text, &signal);
    if (result == YOKE_ERROR_NOT_FOUND &&
        frame->frame.generation != yoke_world(connection->client)->generation) {
        char message[400];
        snprintf(message, sizeof message,
                 "the world has changed since this frame, and now has no signal '%.200s'; to read "
                 "what is removed later, keep frame.copy() or frame[path]",
                 text);
        return raise_as(result, message);
    }
    if (result < 0)
        return raise_result(result);
    struct cached_signal *cached = malloc(sizeof *cached);
    PyObject *capsule = cached ? PyCapsule_New(cached, NULL, free_cached_signal) : PyErr_NoMemory();
    if (!capsule) {
        free(cached);
        return NULL;
    }
    *cached = (struct cached_signal){signal, .size = yoke_size(connection->client, signal) *
                                                     sizeof(double)};
    if (!(cached->views = PyDict_New()) || PyDict_SetItem(connection->signals, path, capsule) < 0)
        Py_CLEAR(capsule);
    return capsule;
}

/* In the slot. With copies, no signal ever leaves the frames. */
static size_t offset_of(const struct frame *frame, const struct cached_signal *cached)
{
    return (uintptr_t)yoke_values(&frame->frame, cached->signal) - (uintptr_t)frame->frame.slot;
}

static PyObject *view_of(const struct frame *frame, struct cached_signal *cached)
{
    if (!yoke_intact(&frame->frame))
        return raise_overwritten(&frame->frame);
    const double *values = yoke_values(&frame->frame, cached->signal);
    /* Whole addresses would collide in the dictionary, since slots are aligned. All the copies
     * begin where the first does, so theirs is negated. */
    PyObject *key = PyLong_FromSsize_t((Py_ssize_t)((uintptr_t)values / sizeof(double)) *
                                       (frame->rows ? -1 : 1));
    if (!key)
        return NULL;
    PyObject *view = Py_XNewRef(PyDict_GetItemWithError(cached->views, key));
    if (!view) {
        view =
            frame->rows
                ? rows_view(frame, offset_of(frame, cached), cached->size / sizeof(double))
                : PyObject_CallFunction(binding.frombuffer, "N",
                                        window_new(frame->connection, values, cached->size, false));
        if (view && PyDict_SetItem(cached->views, key, view) < 0)
            Py_CLEAR(view);
    }
    Py_DECREF(key);
    return view;
}

/* A slice of the array holds it too. Its last holder may have given it another shape. */
static bool is_free(const struct spare *spare, size_t size)
{
    const struct array_head *head = (void *)spare->array;
    return head && Py_REFCNT(spare->array) == 1 && head->dimensions == 1 &&
           (size_t)head->shape[0] == size / sizeof(double);
}

/* Returns a read-only array that nobody else holds, and where to fill it. */
static struct spare take_spare(struct cached_signal *cached)
{
    struct spare *spares = cached->spares;
    for (size_t i = 0; i < SPARE_ARRAYS; i++)
        if (is_free(&spares[i], cached->size))
            return (struct spare){Py_NewRef(spares[i].array), spares[i].values};
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)cached->size);
    if (!bytes)
        return (struct spare){0};
    struct spare made = {PyObject_CallFunctionObjArgs(binding.frombuffer, bytes, NULL),
                         PyBytes_AsString(bytes)};
    Py_DECREF(bytes);
    PyObject *oldest = spares[SPARE_ARRAYS - 1].array;
    memmove(spares + 1, spares, (SPARE_ARRAYS - 1) * sizeof *spares);
    spares[0] = (struct spare){Py_XNewRef(made.array), made.values};
    Py_XDECREF(oldest);
    return made;
}

static PyObject *copy_of(const struct frame *frame, struct cached_signal *cached)
{
    if (frame->rows)
        return rows_copy(frame, offset_of(frame, cached), cached->size / sizeof(double), "d");
    struct spare spare = take_spare(cached);
    if (!spare.array || (!frame->connection->client && !connection_is_usable(frame->connection))) {
        Py_XDECREF(spare.array); /* making the array can run a finaliser that closes the client */
        return NULL;
    }
    memcpy(spare.values,
           frame->values ? slot_copy_values(frame, cached->signal, cached->size)
                         : yoke_values(&frame->frame, cached->signal),
           cached->size);
    if (frame->values || yoke_intact(&frame->frame))
        return spare.array;
    Py_DECREF(spare.array);
    return raise_overwritten(&frame->frame);
}

/* The values of a copy never change, so its arrays point into them. */
static PyObject *read_copy(const struct frame *frame, PyObject *path)
{
    PyObject *place = PyDict_GetItemWithError(frame->places, path);
    if (place && frame->rows)
        return rows_copy(frame, PyLong_AsSize_t(PyTuple_GetItem(place, 1)),
                         PyLong_AsSize_t(PyTuple_GetItem(place, 0)), "d");
    if (place)
        return PyObject_CallFunction(binding.frombuffer, "OsOO", frame->values, "d",
                                     PyTuple_GetItem(place, 0), PyTuple_GetItem(place, 1));
    const char *text;
    char message[256];
    if (PyErr_Occurred() || !PyArg_Parse(path, "s:a signal's path", &text))
        return NULL;
    snprintf(message, sizeof message, "there is no signal '%.200s' in this frame", text);
    return raise_as(YOKE_ERROR_NOT_FOUND, message);
}

static inline PyObject *read_signal(const struct frame *frame, PyObject *path,
                                    PyObject *(*read)(const struct frame *, struct cached_signal *))
{
    struct connection *connection = frame->connection;
    if (frame->places)
        return read_copy(frame, path);
    if (!connection->client)
        return yoke_intact(&frame->frame)
                   ? raise_as(YOKE_ERROR_INVALID, "this frame's client is closed; to read it "
                                                  "afterwards, keep frame.copy() or frame[path]")
                   : raise_overwritten(&frame->frame);
    if (connection->generation != frame->frame.generation) {
        connection->generation = frame->frame.generation;
        PyDict_Clear(connection->signals);
    }
    PyObject *capsule = Py_XNewRef(PyDict_GetItemWithError(connection->signals, path));
    if (!capsule && (PyErr_Occurred() || !(capsule = cache_signal(frame, path))))
        return NULL;
    PyObject *array = read(frame, PyCapsule_GetPointer(capsule, NULL));
    Py_DECREF(capsule);
    return array;
}

static PyObject *frame_signal(PyObject *self, PyObject *path)
{
    return read_signal((void *)self, path, copy_of);
}

static PyObject *frame_view(PyObject *self, PyObject *path)
{
    return read_signal((void *)self, path, view_of);
}

static PyObject *frame_copy(PyObject *self, PyObject *Py_UNUSED(none))
{
    const struct frame *frame = (void *)self;
    if (frame->places)
        return Py_NewRef(self);
    PyObject *values = slot_copy(frame, true);
    if (!values)
        return PyErr_Occurred() ? NULL : raise_overwritten(&frame->frame);
    struct frame *copy = PyObject_New(struct frame, binding.frame_type);
    if (!copy) {
        Py_DECREF(values);
        return NULL;
    }
    Py_INCREF((PyObject *)frame->connection);
    *copy = (struct frame){copy->ob_base,
                           frame->connection,
                           NULL,
                           values,
                           Py_NewRef(frame->connection->layout.places),
                           frame->frame,
                           frame->reset,
                           frame->rows,
                           frame->row_bytes};
    return (PyObject *)copy;
}

/* A frame is pickled as its copy, without its client. */
static PyObject *frame_reduce(PyObject *self, PyObject *Py_UNUSED(none))
{
    struct frame *copy = (void *)frame_copy(self, NULL);
    if (!copy)
        return NULL;
    const yoke_frame *head = &copy->frame;
    PyObject *reduced = Py_BuildValue(
        "N(OOKdKKKKinn)", PyObject_GetAttrString((PyObject *)binding.frame_type, "_unpickle"),
        copy->values, copy->places, head->step, head->time, head->number, head->epoch,
        head->generation, head->seed, (int)copy->reset, (Py_ssize_t)copy->rows,
        (Py_ssize_t)copy->row_bytes);
    Py_DECREF((PyObject *)copy);
    return reduced;
}

static PyObject *frame_unpickle(PyObject *Py_UNUSED(type), PyObject *arguments)
{
    PyObject *values, *places;
    yoke_frame head = {0};
    int reset;
    Py_ssize_t rows, row_bytes;
    if (!PyArg_ParseTuple(arguments, "SO!KdKKKKpnn", &values, &PyDict_Type, &places, &head.step,
                          &head.time, &head.number, &head.epoch, &head.generation, &head.seed,
                          &reset, &rows, &row_bytes))
        return NULL;
    struct frame *frame = PyObject_New(struct frame, binding.frame_type);
    if (frame)
        *frame = (struct frame){frame->ob_base,    NULL, NULL,  Py_NewRef(values),
                                Py_NewRef(places), head, reset, (size_t)rows,
                                (size_t)row_bytes};
    return (PyObject *)frame;
}

static PyObject *frame_is_intact(PyObject *self, PyObject *Py_UNUSED(none))
{
    const struct frame *frame = (void *)self;
    return PyBool_FromLong(frame->places || yoke_intact(&frame->frame));
}

static PyObject *frame_repr(PyObject *self)
{
    const yoke_frame *frame = &((struct frame *)self)->frame;
    return PyUnicode_FromFormat("<yoke.Frame at step %llu of epoch %llu>",
                                (unsigned long long)frame->step, (unsigned long long)frame->epoch);
}

#define AT(member) offsetof(struct frame, member), READONLY
static PyMemberDef members[] = {
    {"step", T_ULONGLONG, AT(frame.step), "The number of steps since the last reset."},
    {"time", T_DOUBLE, AT(frame.time), "The simulated time in seconds."},
    {"number", T_ULONGLONG, AT(frame.number), "Counts frames from 1, across resets."},
    {"epoch", T_ULONGLONG, AT(frame.epoch), "Counts resets, restores and loads from 0."},
    {"generation", T_ULONGLONG, AT(frame.generation), "Rises when objects or masses change."},
    {"seed", T_ULONGLONG, AT(frame.seed), "The seed of the sensors' noise."},
    {"reset", T_BOOL, AT(reset), "True for the first frame after someone else's reset."},
    {0},
};

static PyMethodDef methods[] = {
    {"copy", frame_copy, METH_NOARGS, "Returns a frame with its own values, which you can keep."},
    {"__copy__", frame_copy, METH_NOARGS, NULL},
    {"__deepcopy__", frame_copy, METH_O, NULL},
    {"__reduce__", frame_reduce, METH_NOARGS, NULL},
    {"_unpickle", frame_unpickle, METH_VARARGS | METH_CLASS, NULL},
    {"view", frame_view, METH_O,
     "Returns a signal in shared memory, without a copy. A later frame overwrites it."},
    {"of", frame_of, METH_O, "Returns the frame of one of the copies."},
    {"intact", frame_is_intact, METH_NOARGS,
     "Returns true if the frame has not been overwritten. Call it after reading a `view`."},
    {0},
};

PyType_Spec frame_spec = {
    .name = "yoke.Frame",
    .basicsize = sizeof(struct frame),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){
            {Py_tp_doc, "The whole world at one instant. `frame[path]` gives a signal as a "
                        "read-only array that you can keep."},
            {Py_tp_members, members},
            {Py_tp_methods, methods},
            {Py_tp_getset, frame_columns},
            SLOT(Py_mp_subscript, frame_signal),
            SLOT(Py_tp_repr, frame_repr),
            SLOT(Py_tp_dealloc, frame_free),
            {0},
        },
};
