/* What the files of the extension yoke._native share. It keeps to Python's stable ABI and needs no
 * NumPy headers, so one build serves every Python from 3.11 on and every NumPy. */
#ifndef YOKE_PYTHON_BINDING_H
#define YOKE_PYTHON_BINDING_H

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shm/yoke.h"

struct connection {
    PyObject ob_base;
    yoke_client *client; /* NULL once detached */
    PyObject *mapping;   /* whoever holds this keeps the segment mapped */
    PyObject *signals;   /* what frames of `generation` have been asked for, by path */
    uint64_t generation;
    yoke_options options;
    bool busy; /* a thread is inside libyoke, without the GIL */
};

struct frame {
    PyObject ob_base;
    struct connection *connection;
    PyObject *mapping; /* its slot can be asked whether it is intact, also after detaching */
    yoke_frame frame;
    bool reset;
};

/* Set once, on import. */
extern struct binding {
    PyTypeObject *connection_type, *frame_type, *window_type;
    PyObject *errors;     /* exception classes by yoke_result */
    PyObject *frombuffer; /* NumPy's */
} binding;

extern PyType_Spec connection_spec, frame_spec, window_spec;

/* ISO C has no conversion from a function to the void * that a type's slot holds. */
#define SLOT(name, function) {name, __extension__(void *)(function)}

/* module.c. Both return NULL; the first takes its message from libyoke. */
PyObject *raise_result(int result);
PyObject *raise_as(int result, const char *message);
void instance_free(PyObject *self);

/* connection.c. Raises unless this thread may call libyoke now. */
bool connection_is_usable(const struct connection *connection);

/* For yoke_options.cancelled: runs the handlers of signals that have ended no sleep, and leaves set
 * what one raises. */
bool connection_hears_signal(void *context);

/* Repeats `attempt` without the GIL until it ends otherwise than by a signal or its own short
 * time-out. Returns its yoke_result, with an exception set if that is negative. */
int connection_wait(struct connection *connection, double timeout,
                    int (*attempt)(void *context, double timeout), void *context);

/* frame.c. `result` is that of the call that gave the frame. */
PyObject *frame_new(struct connection *connection, const yoke_frame *frame, int result);

/* mapping.c. mapping_detach is yoke_detach, but leaves the memory to the mapping's holders. */
PyObject *mapping_new(const yoke_client *client);
void mapping_detach(yoke_client *client);

/* A buffer of bytes in the segment that holds the mapping, or None for NULL. */
PyObject *window_new(const struct connection *connection, const void *start, size_t size,
                     bool writable);

/* calls.c, records.c and captures.c: methods of a connection. */
PyObject *connection_call(PyObject *self, PyObject *arguments);
PyObject *connection_describe(PyObject *self, PyObject *arguments);
PyObject *connection_subscribe(PyObject *self, PyObject *arguments);
PyObject *connection_capture(PyObject *self, PyObject *arguments);

/* records.c */
PyObject *capture_describe(const struct connection *connection, const yoke_capture *capture);

#endif
