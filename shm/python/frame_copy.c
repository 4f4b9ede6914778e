/* Private copies of a frame's slot, as bytes objects, which outlast the ring. */
#include "shm/python/binding.h"

#include "shm/client/client.h"

PyObject *raise_overwritten(const yoke_frame *frame)
{
    char message[200];
    snprintf(message, sizeof message,
             "the frame of step %llu has been overwritten by a later one; to read it afterwards, "
             "keep frame.copy() or frame[path]",
             (unsigned long long)frame->step);
    return raise_as(YOKE_ERROR_NOT_FOUND, message);
}

static size_t slot_size(const yoke_frame *frame)
{
    return ((const yoke_client *)frame->client)->row_bytes;
}

/* Where the signal's values begin in the frame's slot, in bytes; 0 if that frame lacks them. */
static size_t offset_in_slot(const yoke_frame *frame, yoke_signal signal)
{
    size_t offset = (uintptr_t)yoke_values(frame, signal) - (uintptr_t)frame->slot;
    return offset < slot_size(frame) ? offset : 0;
}

static bool add_place(PyObject *places, const yoke_signal_info *info, size_t offset)
{
    PyObject *place = Py_BuildValue("nn", (Py_ssize_t)info->size, (Py_ssize_t)offset);
    bool added = place && PyDict_SetItemString(places, info->path, place) == 0;
    Py_XDECREF(place);
    return added;
}

/* A slot has room for objects that may be created later, so only the part in use is copied. */
static bool survey(struct connection *connection, const yoke_frame *frame, bool with_places)
{
    struct frame_layout *layout = &connection->layout;
    if (layout->size && layout->generation == frame->generation && (layout->places || !with_places))
        return true;
    int result = yoke_refresh(connection->client);
    if (result < 0)
        return raise_result(result);
    PyObject *places = with_places ? PyDict_New() : NULL;
    size_t size = sizeof(struct frame_slot);
    const yoke_signal_info *info;
    for (size_t i = 0; !PyErr_Occurred() && (info = yoke_signal_at(connection->client, i)); i++) {
        size_t offset = offset_in_slot(frame, info->signal);
        size_t end = offset + info->size * sizeof(double);
        if (offset && (!places || add_place(places, info, offset)) && end > size)
            size = end;
    }
    if (PyErr_Occurred()) {
        Py_XDECREF(places);
        return false;
    }
    Py_XDECREF(layout->places);
    *layout = (struct frame_layout){frame->generation, size, places};
    return true;
}

PyObject *slot_copy(const struct frame *frame, bool with_places)
{
    struct connection *connection = frame->connection;
    if (!connection_is_usable(connection) || !survey(connection, &frame->frame, with_places))
        return NULL;
    if (frame->values)
        return Py_NewRef(frame->values);
    size_t size = frame->rows ? frame->rows * frame->row_bytes : connection->layout.size;
    PyObject *bytes = PyBytes_FromStringAndSize(frame->frame.slot, (Py_ssize_t)size);
    if (bytes && !yoke_intact(&frame->frame))
        Py_CLEAR(bytes);
    return bytes;
}

const void *slot_copy_values(const struct frame *frame, yoke_signal signal, size_t size)
{
    size_t offset = offset_in_slot(&frame->frame, signal);
    if (!offset || offset + size > (size_t)PyBytes_Size(frame->values))
        return region_item(frame->frame.client, REGION_NANS, 0);
    return PyBytes_AsString(frame->values) + offset;
}

PyObject *slot_copy_widen(const struct frame *frame)
{
    size_t size = slot_size(&frame->frame);
    size_t used = (size_t)PyBytes_Size(frame->values);
    PyObject *slot = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (slot) /* a double with all bits set is a NaN */
        memset(mempcpy(PyBytes_AsString(slot), PyBytes_AsString(frame->values), used), 0xff,
               size - used);
    return slot;
}
