/* The extension yoke._native, on which the package in yoke/ is built. It may use libyoke and
 * shm/base/. Each file calls only those that are listed before it below; then come connection.c and
 * module.c. It keeps to Python's stable ABI and needs no NumPy headers, so one build serves every
 * Python from 3.11 on and every NumPy. */
#ifndef YOKE_PYTHON_BINDING_H
#define YOKE_PYTHON_BINDING_H

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shm/yoke.h"

/* Where the signals lie in the frames of one generation. */
struct frame_layout {
    uint64_t generation;
    size_t size;      /* bytes of a slot that are in use; 0 until it is known */
    PyObject *places; /* by path, the count of values and their offset in bytes; or NULL */
};

struct connection {
    PyObject ob_base;
    yoke_client *client; /* NULL once detached */
    PyObject *mapping;   /* whoever holds this keeps the segment mapped */
    PyObject *signals;   /* a cache by path, valid for frames of `generation`; see frame.c */
    uint64_t generation;
    struct frame_layout layout;
    struct frame *backed_up; /* the frame that it gave last, if that has `values`; not owned */
    PyObject *on_end;        /* NULL, or what to call before raising that the kernel has gone */
    yoke_options options;
    bool busy; /* a thread is inside libyoke, without the GIL */
};

struct frame {
    PyObject ob_base;
    struct connection *connection; /* NULL in a copy that was unpickled */
    PyObject *mapping;             /* so that intact() also works after detaching; NULL in a copy */
    PyObject *values;              /* NULL, or a private copy of the slot */
    PyObject *places;              /* as in frame_layout; only in a copy */
    yoke_frame frame;
    bool reset;
    size_t rows, row_bytes; /* 0 rows unless it shows all the copies */
};

/* Set once, on import. */
extern struct binding {
    PyTypeObject *connection_type, *frame_type, *window_type;
    PyObject *errors;               /* exception classes by yoke_result */
    PyObject *frombuffer, *ndarray; /* NumPy's */
    PyObject *logger;
} binding;

extern PyType_Spec connection_spec, frame_spec, window_spec;

/* ISO C has no conversion from a function to the void * that a type's slot holds. */
#define SLOT(name, function) {name, __extension__(void *)(function)}

/* binding.c. Both return NULL; the first takes its message from libyoke. */
PyObject *raise_result(int result);
PyObject *raise_as(int result, const char *message);

/* Raises what a call of this client returned, or the reason that its `on_end` raises. */
PyObject *connection_raise(const struct connection *connection, int result);
void instance_free(PyObject *self);

/* Raises unless this thread may call libyoke now. */
bool connection_is_usable(const struct connection *connection);

/* For yoke_options.cancelled: runs pending signal handlers. True if one raised an exception. */
bool signal_handler_raised(void *context);

/* Calls `attempt` without the GIL, and again after a signal or a slice's time-out. Returns its
 * yoke_result, with an exception set if that is negative. */
int connection_wait(struct connection *connection, double timeout,
                    int (*attempt)(void *context, double timeout), void *context);

/* mapping.c. mapping_detach is yoke_detach, but leaves the memory to the mapping's holders. */
PyObject *mapping_new(const yoke_client *client);
void mapping_detach(yoke_client *client);

/* A buffer of bytes in the segment that holds the mapping, or None for NULL. */
PyObject *window_new(const struct connection *connection, const void *start, size_t size,
                     bool writable);

/* frame_copy.c. slot_copy brings connection->layout up to date, and returns bytes for `values`. If
 * the slot has been used again, it returns NULL with no exception. */
PyObject *slot_copy(const struct frame *frame, bool with_places);
PyObject *raise_overwritten(const yoke_frame *frame);

/* Of a frame that has `values`: a signal of `size` bytes in them; and bytes of a whole slot. */
const void *slot_copy_values(const struct frame *frame, yoke_signal signal, size_t size);
PyObject *slot_copy_widen(const struct frame *frame);

/* frame_rows.c. An array with a row for each copy, of `count` numbers at `offset` in the slot; or
 * for a count of SIZE_MAX, of one item of the dtype. The view lies in the segment. */
PyObject *rows_view(const struct frame *frame, size_t offset, size_t count);
PyObject *rows_copy(const struct frame *frame, size_t offset, size_t count, const char *dtype);
PyObject *frame_of(PyObject *self, PyObject *number);
extern PyGetSetDef frame_columns[];

/* Sets the frame's rows. True if they lie in a slot that the kernel holds for this client. */
bool frame_find_rows(struct frame *frame);

/* frame.c. `result` is that of the call that gave the frame. Unless the kernel holds its slot for
 * this client, it is backed up until the next, so that the newest can always be read. */
PyObject *frame_new(struct connection *connection, const yoke_frame *frame, int result,
                    bool is_held);

/* records.c, calls.c and captures.c. All but the first are methods of a connection. */
PyObject *capture_describe(const struct connection *connection, const yoke_capture *capture);
PyObject *connection_describe(PyObject *self, PyObject *arguments);
PyObject *connection_call(PyObject *self, PyObject *arguments);
PyObject *connection_subscribe(PyObject *self, PyObject *arguments);
PyObject *connection_capture(PyObject *self, PyObject *arguments);

#endif
