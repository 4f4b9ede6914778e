/* Subscribing to cameras and lidars. */
#include "shm/python/binding.h"

struct request {
    yoke_client *client;
    const char *sensor;
    int every, newest;
    yoke_subscription *subscription;
    const yoke_frame *frame;
    yoke_capture capture;
};

static int try_subscribing(void *context, double Py_UNUSED(timeout))
{
    struct request *request = context;
    return yoke_subscribe(request->client, request->sensor,
                          request->every ? YOKE_EVERY : YOKE_NEWEST, &request->subscription);
}

PyObject *connection_subscribe(PyObject *self, PyObject *arguments)
{
    struct connection *connection = (void *)self;
    struct request request = {.client = connection->client};
    if (!PyArg_ParseTuple(arguments, "sp", &request.sensor, &request.every) ||
        connection_wait(connection, connection->options.timeout, try_subscribing, &request) < 0)
        return NULL;
    return PyCapsule_New(request.subscription, "subscription", NULL);
}

static int try_capturing(void *context, double timeout)
{
    struct request *request = context;
    if (request->frame)
        return yoke_capture_for(request->subscription, request->frame, timeout, &request->capture);
    return request->newest ? yoke_capture_latest(request->subscription, &request->capture)
                           : yoke_capture_next(request->subscription, timeout, &request->capture);
}

/* `held` is a tuple of the yoke_capture's bytes and the mapping that they point into. */
static PyObject *is_intact(PyObject *held, PyObject *Py_UNUSED(none))
{
    yoke_capture capture;
    memcpy(&capture, PyBytes_AsString(PyTuple_GetItem(held, 0)), sizeof capture);
    return PyBool_FromLong(yoke_capture_intact(&capture));
}

/* Returns the capture's members, and a function that says whether it is intact. */
PyObject *connection_capture(PyObject *self, PyObject *arguments)
{
    static PyMethodDef intact = {"intact", is_intact, METH_NOARGS, NULL};
    struct connection *connection = (void *)self;
    struct request request = {0};
    PyObject *subscription, *frame;
    double timeout;
    if (!PyArg_ParseTuple(arguments, "OpOd", &subscription, &request.newest, &frame, &timeout) ||
        !(request.subscription = PyCapsule_GetPointer(subscription, "subscription")))
        return NULL;
    if (frame != Py_None) {
        if (Py_TYPE(frame) != binding.frame_type)
            return PyErr_Format(PyExc_TypeError, "expected a yoke.Frame");
        if (!((struct frame *)frame)->connection)
            return raise_as(YOKE_ERROR_INVALID,
                            "expected a frame that a client of this process gave");
        request.frame = &((struct frame *)frame)->frame;
    }
    if (connection_wait(connection, timeout, try_capturing, &request) < 0)
        return NULL;
    PyObject *held = Py_BuildValue(
        "NO", PyBytes_FromStringAndSize((char *)&request.capture, sizeof request.capture),
        connection->mapping);
    PyObject *members = held ? capture_describe(connection, &request.capture) : NULL;
    PyObject *answer =
        members ? Py_BuildValue("NN", members, PyCFunction_New(&intact, held)) : NULL;
    Py_XDECREF(held);
    return answer;
}
