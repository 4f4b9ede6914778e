/* Turns libyoke's errors into exceptions, and waits without holding up other threads or Ctrl-C. */
#include "shm/python/binding.h"

#include <math.h>

#include "shm/base/clock.h"
#include "shm/base/number.h"

/* A signal that comes just before a sleep, or to another thread, does not end that sleep. So waits
 * are cut into slices of this length. */
#define SIGNAL_CHECK_SECONDS 0.1

struct binding binding;

PyObject *raise_as(int result, const char *message)
{
    /* libyoke may have cut a long message in the middle of a character. */
    PyObject *text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    PyObject *code = text ? PyLong_FromLong(result) : NULL;
    PyObject *class = code ? PyObject_GetItem(binding.errors, code) : NULL;
    if (class)
        PyErr_SetObject(class, text);
    Py_XDECREF(class);
    Py_XDECREF(code);
    Py_XDECREF(text);
    return NULL;
}

PyObject *raise_result(int result)
{
    return raise_as(result, yoke_error());
}

PyObject *connection_raise(const struct connection *connection, int result)
{
    if (!connection->on_end || (result != YOKE_ERROR_STOPPED && result != YOKE_ERROR_DEAD))
        return raise_result(result);
    PyObject *nothing = PyObject_CallFunctionObjArgs(
        connection->on_end, result == YOKE_ERROR_DEAD ? Py_True : Py_False, NULL);
    if (!nothing)
        return NULL;
    Py_DECREF(nothing);
    return raise_result(result);
}

void instance_free(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

bool connection_is_usable(const struct connection *connection)
{
    if (!connection->client)
        raise_as(YOKE_ERROR_INVALID, "this client is closed, or belongs to the parent process");
    else if (connection->busy)
        raise_as(YOKE_ERROR_BUSY, "another thread is in a call of this client; attach one each");
    return connection->client && !connection->busy;
}

/* Set in connection_wait, which runs signal handlers itself, while the client is free for them. */
static _Thread_local bool waits_in_slices;

bool signal_handler_raised(void *Py_UNUSED(context))
{
    if (waits_in_slices)
        return false;
    PyGILState_STATE state = PyGILState_Ensure();
    bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyGILState_Release(state);
    return raised;
}

static bool warn_if_suspended(const struct connection *connection)
{
    const yoke_status_info *status = yoke_status(connection->client);
    if (status->state != YOKE_SUSPENDED)
        return false;
    Py_XDECREF(PyObject_CallMethod(binding.logger, "warning", "si",
                                   "waiting for the kernel (pid %d), which is suspended",
                                   status->pid));
    return true;
}

/* A script that forgot a claim would otherwise hang at its first step without a word. */
static bool warn_if_not_starting(const struct connection *connection, int64_t waited_ns)
{
    if (connection->options.role != YOKE_CONTROLLER || waited_ns < 2 * SECOND)
        return false;
    const yoke_status_info *status = yoke_status(connection->client);
    if (status->state != YOKE_WAITING || status->steps || !status->waiting_count)
        return false;
    Py_XDECREF(PyObject_CallMethod(binding.logger, "warning", "ss",
                                   "time has not started: it is waiting for %s",
                                   status->waiting_for[0]));
    return true;
}

int connection_wait(struct connection *connection, double timeout,
                    int (*attempt)(void *context, double timeout), void *context)
{
    int64_t deadline_ns = timeout < 0 ? NEVER : clock_after(timeout);
    int64_t first_slice_ns = 0; /* the clock is not read unless the call has to wait */
    bool has_warned = false;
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
            char message[1024]; /* libyoke's has the last slice's length, and then any cause */
            const char *cause = strstr(yoke_error(), "; ");
            snprintf(message, sizeof message, "no answer within %s s%s", NUMBER(timeout),
                     cause ? cause : "");
            raise_as(result, message);
        } else if (result != YOKE_ERROR_TIMEOUT && result != YOKE_ERROR_INTERRUPTED) {
            connection_raise(connection, result);
        } else if (left > 0 && !has_warned && !PyErr_Occurred()) {
            first_slice_ns = first_slice_ns ? first_slice_ns : clock_now();
            has_warned = warn_if_suspended(connection) ||
                         warn_if_not_starting(connection, clock_now() - first_slice_ns);
        }
        if (PyErr_Occurred() || PyErr_CheckSignals() < 0)
            return result;
    }
    return YOKE_ERROR_INVALID;
}
