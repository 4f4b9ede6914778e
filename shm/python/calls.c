/* connection.call(NAME, ...) is yoke_NAME(client, ...), by one table of signatures. */
#include "shm/python/binding.h"

#include "shm/base/arena.h"

enum { MOST_ARGUMENTS = 5 };

/* A signature has a letter for each argument:
 *   s a text    z one or None    i a whole number    d a number    f a frame    u a subscription
 *   b a buffer or None, whose size the caller has checked    w one to be filled
 *   o a tuple of pairs of a path and a buffer                > no argument: a draft comes back */
struct argument {
    const char *text;
    uint64_t whole;
    double number;
    void *pointer;
    size_t bytes;
    Py_buffer buffer;
    yoke_override *overrides;
    yoke_frame frame;
    PyObject *slot; /* of a frame that has values of its own */
};

#define S(n) a[n].text
#define I(n) a[n].whole
#define D(n) a[n].number
#define P(n) a[n].pointer
#define IN(n) (yoke_reference) I(n)
#define ALL(n, type) P(n), a[n].bytes / sizeof(type)
#define FROM_FRAME "fsibw", P(0), S(1), IN(2), P(3), P(4)

_Static_assert(sizeof(yoke_contact) == 128, "CONTACT in physics.py has this size");

/* Each has its name, its signature, and what follows the client in the call. */
#define CALLS(X)                                                                                   \
    X(announce, "s", S(0))                                                                         \
    X(claim, "s>", S(0), (double **)&P(1), &a[1].bytes)                                            \
    X(reset, "bo", P(0), ALL(1, yoke_override))                                                    \
    X(reset_copies, "bibo", P(0), I(1), P(2), ALL(3, yoke_override))                               \
    X(spread, "i", I(0))                                                                           \
    X(choose_copy, "i", I(0))                                                                      \
    X(advance, "i", I(0))                                                                          \
    X(rewind, "d", D(0))                                                                           \
    X(seek, "d", D(0))                                                                             \
    X(seek_position, "d", D(0))                                                                    \
    X(get_pose, FROM_FRAME)                                                                        \
    X(get_twist, FROM_FRAME)                                                                       \
    X(get_acceleration, FROM_FRAME)                                                                \
    X(get_wrench, FROM_FRAME)                                                                      \
    X(get_point, "fsbw", P(0), S(1), P(2), P(3))                                                   \
    X(get_coordinates, "fsiw", P(0), S(1), IN(2), ALL(3, double))                                  \
    X(get_velocities, "fsiw", P(0), S(1), IN(2), ALL(3, double))                                   \
    X(get_joint_wrench, "fsiiw", P(0), S(1), (yoke_side)I(2), IN(3), P(4))                         \
    X(watch, "s", S(0))                                                                            \
    X(set, "o", ALL(0, yoke_override))                                                             \
    X(get, "sw", S(0), ALL(1, double))                                                             \
    X(set_coordinates, "sib", S(0), IN(1), ALL(2, double))                                         \
    X(set_velocities, "sib", S(0), IN(1), ALL(2, double))                                          \
    X(set_pose, "sibi", S(0), IN(1), P(2), (yoke_method)I(3))                                      \
    X(set_twist, "sibi", S(0), IN(1), P(2), (yoke_method)I(3))                                     \
    X(set_acceleration, "sib", S(0), IN(1), P(2))                                                  \
    X(assemble, "s", S(0))                                                                         \
    X(set_joint_position, "sid", S(0), I(1), D(2))                                                 \
    X(set_joint_velocity, "sid", S(0), I(1), D(2))                                                 \
    X(move_joints, "odd", ALL(0, yoke_override), D(1), D(2), NULL)                                 \
    X(add_wrench, "sibbd", S(0), IN(1), P(2), P(3), D(4))                                          \
    X(set_wrench, "sibbd", S(0), IN(1), P(2), P(3), D(4))                                          \
    X(add_effort, "sidd", S(0), I(1), D(2), D(3))                                                  \
    X(contacts, "w", ALL(0, yoke_contact))                                                         \
    X(create, "ss", S(0), S(1))                                                                    \
    X(remove, "s", S(0))                                                                           \
    X(add_link, "sss", S(0), S(1), S(2))                                                           \
    X(add_shape, "ss", S(0), S(1))                                                                 \
    X(add_joint, "sss", S(0), S(1), S(2))                                                          \
    X(break_joint, "s", S(0))                                                                      \
    X(load, "z", S(0))                                                                             \
    X(save_with, "si", S(0), (unsigned)I(1))                                                       \
    X(snapshot_with, "si", S(0), (unsigned)I(1))                                                   \
    X(restore_with, "si", S(0), (unsigned)I(1))

/* Those that do not fit that pattern give the whole call. */
#define OTHER_CALLS(X)                                                                             \
    X(commit, "", yoke_commit(client))                                                             \
    X(descriptor, "", yoke_descriptor(client))                                                     \
    X(copies, "", (int)yoke_copies(client))                                                        \
    X(copy_fault, "iw", snprintf(P(1), a[1].bytes, "%s", yoke_copy_fault(client, I(0))))           \
    X(pause, "", yoke_pause(client))                                                               \
    X(resume, "", yoke_resume(client))                                                             \
    X(stop, "", yoke_stop(client))                                                                 \
    X(count_drops, "i", (yoke_count_drops(client, I(0)), YOKE_OK))                                 \
    X(unsubscribe, "u", (yoke_unsubscribe(P(0)), YOKE_OK))                                         \
    X(capture_descriptor, "u", yoke_capture_descriptor(P(0)))

#define DEFINE_OTHER(name, signature, call)                                                        \
    static int call_##name(yoke_client *client, struct argument *a)                                \
    {                                                                                              \
        (void)client, (void)a;                                                                     \
        return call;                                                                               \
    }
#define DEFINE_SPLIT(name, signature, ...)                                                         \
    DEFINE_OTHER(name, signature, yoke_##name(client, __VA_ARGS__))
#define DEFINE(...) DEFINE_SPLIT(__VA_ARGS__)
CALLS(DEFINE)
OTHER_CALLS(DEFINE_OTHER)

#define ROW_SPLIT(name, signature, ...) {#name, signature, call_##name},
#define ROW(...) ROW_SPLIT(__VA_ARGS__)
static const struct call {
    const char *name, *signature;
    int (*function)(yoke_client *client, struct argument *a);
} TABLE[] = {CALLS(ROW) OTHER_CALLS(ROW)};

/* Paths and values are immutable, so they stay in place for as long as the tuple lives. */
static bool read_overrides(PyObject *pairs, struct argument *argument)
{
    Py_ssize_t count = PyTuple_Size(pairs);
    if (count < 0)
        return false;
    yoke_override *overrides = PyMem_Calloc((size_t)count + 1, sizeof *overrides);
    if (!overrides)
        return PyErr_NoMemory();
    argument->pointer = argument->overrides = overrides;
    argument->bytes = (size_t)count * sizeof *overrides;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *values;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "sS", &overrides[i].path, &values))
            return false;
        overrides[i].values = (const void *)PyBytes_AsString(values);
        overrides[i].count = (size_t)PyBytes_Size(values) / sizeof(double);
    }
    return true;
}

static bool read_frame(const struct frame *frame, struct argument *argument)
{
    argument->frame = frame->frame;
    argument->pointer = &argument->frame;
    if (!connection_is_usable(frame->connection))
        return false;
    if (frame->rows)
        return raise_as(YOKE_ERROR_INVALID, "this frame shows all the copies; give frame.of(k)");
    if (!frame->values || yoke_intact(&frame->frame))
        return true;
    if (!(argument->slot = slot_copy_widen(frame)))
        return false;
    argument->frame.slot = PyBytes_AsString(argument->slot);
    return true;
}

static bool read_argument(PyObject *self, char letter, PyObject *given, struct argument *argument)
{
    switch (letter) {
    case 's':
    case 'z':
        return PyArg_Parse(given, letter == 'z' ? "z" : "s", &argument->text);
    case 'i':
        argument->whole = PyLong_AsUnsignedLongLong(given);
        return !PyErr_Occurred();
    case 'd':
        return PyArg_Parse(given, "d", &argument->number);
    case 'f':
        if (Py_TYPE(given) != binding.frame_type ||
            (PyObject *)((struct frame *)given)->connection != self)
            return raise_as(YOKE_ERROR_INVALID, "expected a frame that this client gave");
        return read_frame((void *)given, argument);
    case 'u':
        return (argument->pointer = PyCapsule_GetPointer(given, "subscription"));
    case 'o':
        return read_overrides(given, argument);
    default:
        if (given != Py_None && !PyArg_Parse(given, letter == 'w' ? "w*" : "y*", &argument->buffer))
            return false;
        argument->pointer = argument->buffer.buf;
        argument->bytes = (size_t)argument->buffer.len;
        return true;
    }
}

/* A command that was interrupted may have been applied, so it is not given again. */
static PyObject *perform(struct connection *connection, const struct call *call, struct argument *a)
{
    if (!connection_is_usable(connection))
        return NULL;
    connection->busy = true;
    PyThreadState *thread = PyEval_SaveThread();
    int result = call->function(connection->client, a);
    PyEval_RestoreThread(thread);
    connection->busy = false;
    if (result == YOKE_ERROR_INTERRUPTED && (PyErr_Occurred() || PyErr_CheckSignals() < 0))
        return NULL;
    if (result < 0)
        return connection_raise(connection, result);
    const char *warning =
        call->function == call_snapshot_with ? yoke_snapshot_warning(connection->client) : "";
    if (*warning && PyErr_WarnEx(PyExc_RuntimeWarning, warning, 3) < 0)
        return NULL;
    size_t copies = yoke_copies(connection->client);
    size_t rows = copies && yoke_chosen_copy(connection->client) == YOKE_ALL_COPIES ? copies : 1;
    if (strchr(call->signature, '>'))
        return window_new(connection, P(1), a[1].bytes * rows * sizeof(double), true);
    return PyLong_FromLong(result);
}

PyObject *connection_call(PyObject *self, PyObject *arguments)
{
    const char *name;
    PyObject *given;
    if (!PyArg_ParseTuple(arguments, "sO!", &name, &PyTuple_Type, &given))
        return NULL;
    const struct call *call = TABLE;
    while (call < TABLE + COUNT_OF(TABLE) && strcmp(call->name, name) != 0)
        call++;
    if (call == TABLE + COUNT_OF(TABLE) ||
        strcspn(call->signature, ">") != (size_t)PyTuple_Size(given))
        return PyErr_Format(PyExc_TypeError, "libyoke has no '%s' with these arguments", name);
    struct argument a[MOST_ARGUMENTS] = {0};
    bool read = true;
    for (Py_ssize_t i = 0; read && i < PyTuple_Size(given); i++)
        read = read_argument(self, call->signature[i], PyTuple_GetItem(given, i), &a[i]);
    PyObject *answer = read ? perform((void *)self, call, a) : NULL;
    if (read && call->signature[0] == 'f' && !yoke_intact(&a[0].frame)) {
        /* The slot was overwritten, perhaps just now. The frame may have values of its own. */
        const struct frame *frame = (void *)PyTuple_GetItem(given, 0);
        Py_CLEAR(answer);
        PyErr_Clear();
        if (!frame->values)
            raise_overwritten(&frame->frame);
        else if (read_frame(frame, &a[0]))
            answer = perform((void *)self, call, a);
    }
    for (size_t i = 0; i < COUNT_OF(a); i++) {
        PyBuffer_Release(&a[i].buffer);
        PyMem_Free(a[i].overrides);
        Py_XDECREF(a[i].slot);
    }
    return answer;
}
