/* What a frame has only with copies: arrays with a row for each, and the frame of one. */
#include "shm/python/binding.h"

#include "shm/client/client.h"

bool frame_find_rows(struct frame *frame)
{
    const yoke_client *client = frame->frame.client;
    frame->row_bytes = client->row_bytes;
    frame->rows = client->copy == YOKE_ALL_COPIES ? client->copies : 0;
    return frame->rows && client->active && !client->pending &&
           reference_number(LOAD(&client->slot->frame)) == frame->frame.number;
}

/* Takes the buffer over. */
static PyObject *rows_in(PyObject *buffer, const struct frame *frame, size_t offset, size_t count,
                         const char *dtype)
{
    Py_ssize_t rows = (Py_ssize_t)frame->rows, stride = (Py_ssize_t)frame->row_bytes;
    if (count == SIZE_MAX)
        return PyObject_CallFunction(binding.ndarray, "(n)sNn(n)", rows, dtype, buffer,
                                     (Py_ssize_t)offset, stride);
    return PyObject_CallFunction(binding.ndarray, "(nn)sNn(nn)", rows, (Py_ssize_t)count, dtype,
                                 buffer, (Py_ssize_t)offset, stride, (Py_ssize_t)sizeof(double));
}

static PyObject *slot_window(const struct frame *frame)
{
    if (!connection_is_usable(frame->connection))
        return NULL;
    return window_new(frame->connection, frame->frame.slot, frame->rows * frame->row_bytes, false);
}

PyObject *rows_view(const struct frame *frame, size_t offset, size_t count)
{
    return rows_in(slot_window(frame), frame, offset, count, "d");
}

PyObject *rows_copy(const struct frame *frame, size_t offset, size_t count, const char *dtype)
{
    bool has_values = frame->values;
    PyObject *buffer = has_values ? Py_NewRef(frame->values) : slot_window(frame);
    PyObject *view = rows_in(buffer, frame, offset, count, dtype);
    PyObject *array = view ? PyObject_CallMethod(view, "copy", NULL) : NULL;
    Py_XDECREF(view);
    if (!array || has_values || yoke_intact(&frame->frame))
        return array;
    Py_DECREF(array);
    return raise_overwritten(&frame->frame);
}

static bool check_has_rows(const struct frame *frame)
{
    if (!frame->rows)
        raise_as(YOKE_ERROR_INVALID, "this frame shows one world; launch with copies=N");
    return frame->rows;
}

struct column {
    ptrdiff_t offset; /* from the row's start, or if negative from its end */
    const char *dtype;
};

static PyObject *read_column(PyObject *self, void *closure)
{
    const struct frame *frame = (void *)self;
    const struct column *column = closure;
    size_t offset = (size_t)column->offset + (column->offset < 0 ? frame->row_bytes : 0);
    return check_has_rows(frame) ? rows_copy(frame, offset, SIZE_MAX, column->dtype) : NULL;
}

#define HEAD(member, dtype) (&(struct column){offsetof(struct frame_slot, member), dtype})
#define TAIL(member, dtype)                                                                        \
    (&(struct column){                                                                             \
        (ptrdiff_t)offsetof(struct row_tail, member) - (ptrdiff_t)sizeof(struct row_tail), dtype})

PyGetSetDef frame_columns[] = {
    {"steps", read_column, NULL, "Each copy's steps since its last reset.", HEAD(step, "i8")},
    {"times", read_column, NULL, "Each copy's own time, in seconds.", HEAD(time, "d")},
    {"seeds", read_column, NULL, "Each copy's seed.", HEAD(seed, "u8")},
    {"faulted", read_column, NULL, "For each copy, whether a fault has stopped it.",
     TAIL(faulted, "?")},
    {0},
};

/* Gives `one` a private copy of a row of the values that `frame` has. */
static void take_row(struct frame *one, const struct frame *frame, size_t copy)
{
    const char *bytes = PyBytes_AsString(frame->values) + copy * frame->row_bytes;
    const struct frame_slot *row = (const void *)bytes;
    one->frame.step = row->step;
    one->frame.time = row->time;
    one->frame.epoch = row->epoch;
    one->frame.seed = row->seed;
    one->frame.slot = (const char *)frame->frame.slot + copy * frame->row_bytes;
    one->values = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)frame->row_bytes);
}

PyObject *frame_of(PyObject *self, PyObject *number)
{
    const struct frame *frame = (void *)self;
    Py_ssize_t copy = PyNumber_AsSsize_t(number, NULL);
    if (PyErr_Occurred() || !check_has_rows(frame))
        return NULL;
    if (copy < 0 || (size_t)copy >= frame->rows) {
        char message[100];
        snprintf(message, sizeof message, "there is no copy %zd; expected 0 to %zu", copy,
                 frame->rows - 1);
        return raise_as(YOKE_ERROR_INVALID, message);
    }
    struct frame *one = PyObject_New(struct frame, binding.frame_type);
    if (!one)
        return NULL;
    Py_XINCREF((PyObject *)frame->connection);
    *one = (struct frame){one->ob_base,
                          frame->connection,
                          Py_XNewRef(frame->mapping),
                          NULL,
                          Py_XNewRef(frame->places),
                          frame->frame,
                          frame->reset,
                          .row_bytes = frame->row_bytes};
    if (frame->values)
        take_row(one, frame, (size_t)copy);
    else if (connection_is_usable(frame->connection) &&
             yoke_frame_of_copy(&frame->frame, (size_t)copy, &one->frame) < 0)
        raise_overwritten(&frame->frame);
    if (PyErr_Occurred())
        Py_CLEAR(one);
    return (PyObject *)one;
}
