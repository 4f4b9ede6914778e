/* A yoke_client as a Python object: claiming, stepping, waiting and detaching. */
#include "shm/python/binding.h"

#include <math.h>

#include "shm/base/clock.h"
#include "shm/base/number.h"

/* A signal that comes just before a sleep, or to another thread, does not end that sleep. */
#define SIGNAL_CHECK_SECONDS 0.1

bool connection_is_usable(const struct connection *connection)
{
    if (!connection->client)
        raise_as(YOKE_ERROR_INVALID, "this client is closed, or belongs to the parent process");
    else if (connection->busy)
        raise_as(YOKE_ERROR_BUSY, "another thread is in a call of this client; attach one each");
    return connection->client && !connection->busy;
}

/* Between the slices of connection_wait, handlers run with the client free for them to use. */
static _Thread_local bool waits_in_slices;

bool connection_hears_signal(void *Py_UNUSED(context))
{
    if (waits_in_slices)
        return false;
    PyGILState_STATE state = PyGILState_Ensure();
    bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyGILState_Release(state);
    return raised;
}

int connection_wait(struct connection *connection, double timeout,
                    int (*attempt)(void *context, double timeout), void *context)
{
    int64_t deadline_ns = timeout < 0 ? NEVER : clock_after(timeout);
    for (double left = timeout < 0 ? INFINITY : timeout; connection_is_usable(connection);) {
        connection->busy = waits_in_slices = true;
        PyThreadState *thread = PyEval_SaveThread();
        int result = attempt(context, fmin(left, SIGNAL_CHECK_SECONDS));
        PyEval_RestoreThread(thread);
        connection->busy = waits_in_slices = false;
        if (result >= 0)
            return result;
        left = fmax(0, (double)(deadline_ns - clock_now()) / 1e9);
        if (result == YOKE_ERROR_TIMEOUT && left == 0) {
            char message[128];
            snprintf(message, sizeof message, "no answer within %s s", NUMBER(timeout));
            raise_as(result, message);
        } else if (result != YOKE_ERROR_TIMEOUT && result != YOKE_ERROR_INTERRUPTED) {
            raise_result(result);
        }
        if (PyErr_Occurred() || PyErr_CheckSignals() < 0)
            return result;
    }
    return YOKE_ERROR_INVALID;
}

struct turn {
    const struct connection *connection;
    bool committed;
    yoke_frame frame;
};

static int try_waiting(void *context, double timeout)
{
    struct turn *turn = context;
    return yoke_wait(turn->connection->client, timeout, &turn->frame);
}

/* yoke_step in its two halves, since only the second takes a time-out. */
static int try_stepping(void *context, double timeout)
{
    struct turn *turn = context;
    yoke_role role = turn->connection->options.role;
    if (role == YOKE_WRITER) /* its frame must come after its commit, which only this ensures */
        return yoke_step(turn->connection->client, &turn->frame);
    if (role == YOKE_CONTROLLER && !turn->committed) {
        int result = yoke_commit(turn->connection->client);
        /* An earlier commit may still stand, and a stopped kernel may have answered it. */
        if (result < 0 && result != YOKE_ERROR_BUSY)
            return yoke_step(turn->connection->client, &turn->frame);
        turn->committed = true;
    }
    return try_waiting(turn, timeout);
}

static int try_latest(void *context, double Py_UNUSED(timeout))
{
    struct turn *turn = context;
    return yoke_latest(turn->connection->client, &turn->frame);
}

static PyObject *get_frame(PyObject *self, double timeout, int (*attempt)(void *, double))
{
    struct connection *connection = (void *)self;
    struct turn turn = {.connection = connection};
    int result = connection_wait(connection, timeout, attempt, &turn);
    return result < 0 ? NULL : frame_new(connection, &turn.frame, result);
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
    return result < 0 ? raise_result(result) : frame_new(connection, &frame, result);
}

static PyObject *detach(PyObject *self, PyObject *arguments)
{
    struct connection *connection = (void *)self;
    int forked; /* then the thread that was in a call is not in this process */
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

static void connection_free(PyObject *self)
{
    struct connection *connection = (void *)self;
    if (connection->client)
        mapping_detach(connection->client);
    Py_XDECREF(connection->signals);
    Py_XDECREF(connection->mapping);
    instance_free(self);
}

static PyMethodDef methods[] = {
    {"step", step, METH_NOARGS,
     "Commits all drafts as one, and waits for the first due frame computed with them."},
    {"latest", latest, METH_NOARGS, NULL},
    {"wait", wait_for_frame, METH_VARARGS, NULL},
    {"recall", recall, METH_VARARGS, NULL},
    {"detach", detach, METH_VARARGS, NULL},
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
