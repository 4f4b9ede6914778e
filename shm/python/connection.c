/* A yoke_client as a Python object: stepping, waiting and detaching. */
#include "shm/python/binding.h"

struct request {
    const struct connection *connection;
    bool committed;
    yoke_frame frame;
};

static int try_waiting(void *context, double timeout)
{
    struct request *request = context;
    return yoke_wait(request->connection->client, timeout, &request->frame);
}

/* Calls yoke_commit and yoke_wait apart, since only the latter takes a time-out. */
static int try_stepping(void *context, double timeout)
{
    struct request *request = context;
    yoke_role role = request->connection->options.role;
    if (role == YOKE_WRITER) /* only yoke_step gives a writer a frame from after its commit */
        return yoke_step(request->connection->client, &request->frame);
    if (role == YOKE_CONTROLLER && !request->committed) {
        int result = yoke_commit(request->connection->client);
        /* An earlier commit may be pending, and answered before the kernel stopped. */
        if (result < 0 && result != YOKE_ERROR_BUSY)
            return yoke_step(request->connection->client, &request->frame);
        request->committed = true;
    }
    return try_waiting(request, timeout);
}

static int try_latest(void *context, double Py_UNUSED(timeout))
{
    struct request *request = context;
    return yoke_latest(request->connection->client, &request->frame);
}

/* Whether the kernel keeps the frames that steps and waits give, until the client's next. */
static bool frames_are_held(const struct connection *connection)
{
    yoke_role role = connection->options.role;
    return role == YOKE_CONTROLLER ||
           (role == YOKE_FOLLOWER && yoke_world(connection->client)->mode == YOKE_LOCKSTEP);
}

static PyObject *get_frame(PyObject *self, double timeout, int (*attempt)(void *, double))
{
    struct connection *connection = (void *)self;
    struct request request = {.connection = connection};
    for (int first = YOKE_OK;; attempt = try_latest) {
        int result = connection_wait(connection, timeout, attempt, &request);
        if (result < 0)
            return NULL;
        first = first == YOKE_RESET ? first : result;
        bool is_held = attempt != try_latest && frames_are_held(connection);
        PyObject *frame = frame_new(connection, &request.frame, first, is_held);
        if (!frame || is_held || connection->backed_up || yoke_intact(&request.frame) ||
            (connection->options.role == YOKE_FOLLOWER && attempt != try_latest))
            return frame;
        Py_DECREF(frame); /* it was overwritten before it was backed up, so there is a newer one */
    }
}

static PyObject *step(PyObject *self, PyObject *Py_UNUSED(none))
{
    return get_frame(self, ((struct connection *)self)->options.timeout, try_stepping);
}

static PyObject *latest(PyObject *self, PyObject *Py_UNUSED(none))
{
    return get_frame(self, ((struct connection *)self)->options.timeout, try_latest);
}

static PyObject *wait_for_frame(PyObject *self, PyObject *arguments)
{
    double timeout;
    return PyArg_ParseTuple(arguments, "d", &timeout) ? get_frame(self, timeout, try_waiting)
                                                      : NULL;
}

static PyObject *recall(PyObject *self, PyObject *arguments)
{
    struct connection *connection = (void *)self;
    unsigned long long number;
    if (!PyArg_ParseTuple(arguments, "K", &number) || !connection_is_usable(connection))
        return NULL;
    yoke_frame frame;
    int result = yoke_recall(connection->client, number, &frame);
    return result < 0 ? raise_result(result) : frame_new(connection, &frame, result, false);
}

static PyObject *detach(PyObject *self, PyObject *arguments)
{
    struct connection *connection = (void *)self;
    int forked; /* if so, the thread that made it `busy` is not in this process */
    if (!PyArg_ParseTuple(arguments, "p", &forked))
        return NULL;
    if (connection->client) {
        if (!forked && !connection_is_usable(connection))
            return NULL;
        mapping_detach(connection->client);
        connection->client = NULL;
        PyDict_Clear(connection->signals);
        Py_CLEAR(connection->mapping);
    }
    return Py_NewRef(Py_None);
}

static PyObject *set_on_end(PyObject *self, PyObject *function)
{
    struct connection *connection = (void *)self;
    Py_XDECREF(connection->on_end);
    connection->on_end = Py_NewRef(function);
    return Py_NewRef(Py_None);
}

static void connection_free(PyObject *self)
{
    struct connection *connection = (void *)self;
    if (connection->client)
        mapping_detach(connection->client);
    Py_XDECREF(connection->signals);
    Py_XDECREF(connection->layout.places);
    Py_XDECREF(connection->on_end);
    Py_XDECREF(connection->mapping);
    instance_free(self);
}

static PyMethodDef methods[] = {
    {"step", step, METH_NOARGS,
     "Commits all claimed controls, and returns the first frame that was computed with them."},
    {"latest", latest, METH_NOARGS, NULL},
    {"wait", wait_for_frame, METH_VARARGS, NULL},
    {"recall", recall, METH_VARARGS, NULL},
    {"detach", detach, METH_VARARGS, NULL},
    {"on_end", set_on_end, METH_O, NULL},
    {"call", connection_call, METH_VARARGS, NULL},
    {"describe", connection_describe, METH_VARARGS, NULL},
    {"subscribe", connection_subscribe, METH_VARARGS, NULL},
    {"capture", connection_capture, METH_VARARGS, NULL},
    {0},
};

PyType_Spec connection_spec = {
    .name = "yoke._native.Connection",
    .basicsize = sizeof(struct connection),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_methods, methods}, SLOT(Py_tp_dealloc, connection_free), {0}},
};
