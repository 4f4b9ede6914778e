/* Copies libyoke's structs into dictionaries, by one table of members for each. */
#include "shm/python/binding.h"

#include "shm/base/arena.h"

typedef const struct member *record_table(void);

/* `code` is the member's type: one of Py_BuildValue's letters, or b a bool, z a size or
 * YOKE_NO_LINK, h a signal (given as its path), m a control mode, r a pointer to a struct, w bytes
 * in the segment. */
struct member {
    const char *name;
    size_t offset;
    char code;
    size_t size;          /* of one item */
    size_t count;         /* of items that lie in the struct; 0 for a single one */
    size_t count_offset;  /* for a pointer to items: where the struct has their count */
    record_table *record; /* for r */
};

/* clang-format off */
#define CODE(x) _Generic((x), const char *: 's', double: 'd', float: 'f', bool: 'b', int: 'i',     \
                              unsigned: 'I', size_t: 'z', yoke_signal: 'h')
/* clang-format on */
#define OF(m) (((T *)0)->m)
#define AT(m) .name = #m, .offset = offsetof(T, m)
#define ONE(m) {AT(m), CODE(OF(m))}
#define ARRAY(m) {AT(m), CODE(*OF(m)), sizeof *OF(m), COUNT_OF(OF(m))}
#define LIST(m, n) {AT(m), CODE(*OF(m)), sizeof *OF(m), 0, offsetof(T, n)}
#define VIEW(m, n, bytes) {AT(m), 'w', bytes, 0, offsetof(T, n)}

/* A table is a function, so that each has a T of its own. */
#define RECORD(name, type, ...)                                                                    \
    static const struct member *name(void)                                                         \
    {                                                                                              \
        typedef type T;                                                                            \
        static const struct member members[] = {__VA_ARGS__, {0}};                                 \
        return members;                                                                            \
    }                                                                                              \
    static record_table name

RECORD(WORLD, yoke_world_info, ONE(name), ONE(engine), ONE(file), ONE(mode), ONE(step_size),
       ONE(history), ONE(generation), ONE(capabilities), ONE(has_origin), ARRAY(origin),
       LIST(files, file_count), LIST(arguments, argument_count), ONE(heading));
RECORD(OBJECT, yoke_object_info, ONE(name), ONE(mass), ONE(first_link), ONE(link_count),
       ONE(first_joint), ONE(joint_count), ONE(root_link), ONE(base), ONE(parent), ONE(id));
RECORD(LINK, yoke_link_info, ONE(name), ONE(object), ONE(pose), ONE(twist), ONE(parent), ONE(mass),
       ARRAY(center), ARRAY(inertia));
RECORD(JOINT, yoke_joint_info, ONE(name), ONE(type), ONE(parent_link), ONE(child_link),
       ONE(first_axis), ONE(axis_count), ARRAY(pose), ARRAY(direction), ONE(broken), ONE(leader));
RECORD(OPTICS, yoke_optics_info, ONE(period), ONE(width), ONE(height), ONE(fov), ONE(min_range),
       ONE(max_range), ONE(noise), LIST(elevations, height), ONE(gimbal), ONE(bias),
       ONE(resolution), ONE(heading), ONE(segmentation), ONE(depth_only), ONE(on_demand),
       ONE(tracks), ONE(fx), ONE(fy), ONE(cx), ONE(cy), ONE(skew), ARRAY(distortion),
       ONE(min_depth), ONE(max_depth), ONE(color_noise), ONE(color_bias), ONE(color_resolution),
       ONE(instant));
RECORD(SENSOR, yoke_sensor_info, ONE(name), ONE(type), ONE(object), ONE(link), ARRAY(pose),
       ONE(first_signal), ONE(signal_count), {AT(optics), 'r', .record = OPTICS}, ONE(period),
       ONE(delay), ONE(ros_names));
RECORD(SIGNAL, yoke_signal_info, ONE(path), ONE(size), ONE(offset));
RECORD(ELEMENT, yoke_element_info, ONE(label), ONE(unit), ONE(lower), ONE(upper), {AT(mode), 'm'},
       ONE(variance), {AT(sets), 'm'}, ONE(scale), ONE(scaled_unit));
RECORD(GROUP, yoke_group_info, ONE(name), ONE(control), LIST(elements, count), ONE(required));
RECORD(SHAPE, yoke_shape_info, ONE(link), ONE(type), ONE(visual), ARRAY(pose), ARRAY(size),
       ARRAY(color), VIEW(vertices, vertex_count, 3 * sizeof(float)),
       VIEW(triangles, triangle_count, 3 * sizeof(uint32_t)),
       VIEW(texture_points, vertex_count, 2 * sizeof(float)), VIEW(texture, texture_bytes, 1),
       ONE(texture_size));
RECORD(REGION, yoke_region_info, ONE(name), ONE(writer), ONE(offset), ONE(count), ONE(stride));
RECORD(PARTICIPANT, yoke_participant_info, ONE(name), ONE(address), ONE(pid), ONE(ticket),
       ONE(role), ONE(period), ONE(awaited), ONE(misses), ONE(refused), LIST(claims, claim_count),
       ONE(drops), ONE(compute_median), ONE(compute_p99), ONE(wait_median), ONE(wait_p99));
RECORD(STATUS, yoke_status_info, ONE(state), ONE(fault), ONE(pid), {AT(seed), 'K'},
       ONE(real_time_factor), ONE(steps), ONE(overruns), ONE(lateness_median), ONE(lateness_p99),
       ONE(lateness_max), LIST(waiting_for, waiting_count),
       {AT(participants), 'r', sizeof(void *), 0, offsetof(T, participant_count), PARTICIPANT},
       ONE(pending_steps));
RECORD(MARK, yoke_mark, ONE(kind), ONE(position), ONE(time), ONE(text));
RECORD(TIMELINE, yoke_timeline_info, ONE(unavailable), ONE(begin), ONE(end), ONE(dense_from),
       ONE(position), ONE(epoch), ONE(offset), ONE(seeking), ONE(is_replay), ONE(at_end),
       ONE(awaits_viewer), {AT(marks), 'r', sizeof(void *), 0, offsetof(T, mark_count), MARK});

struct sized_capture {
    yoke_capture capture;
    size_t pixels;
};
#define PIXELS(m, bytes) {AT(m), 'w', bytes, 0, offsetof(struct sized_capture, pixels)}
RECORD(CAPTURE, yoke_capture, ONE(number), ONE(epoch), ONE(step), ONE(time), ARRAY(pose),
       ONE(width), ONE(height), VIEW(parts, copies, sizeof(yoke_capture_part)), PIXELS(rgb, 3),
       PIXELS(depth, sizeof(float)), PIXELS(segments, sizeof(yoke_segment)),
       VIEW(points, point_count, sizeof(yoke_point)));

static PyObject *record_copy(const struct connection *connection, record_table *members,
                             const void *record);

static PyObject *text_or_none(const char *text)
{
    return text ? PyUnicode_DecodeFSDefault(text) : Py_NewRef(Py_None);
}

static const char *path_of(const yoke_client *client, const yoke_signal *signal)
{
    const yoke_signal_info *info;
    for (size_t i = 0; (info = yoke_signal_at(client, i)); i++)
        if (!memcmp(&info->signal, signal, sizeof *signal))
            return info->path;
    return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): records nest only as deep as the tables above. */
static PyObject *item_copy(const struct connection *connection, const struct member *member,
                           const void *at)
{
    switch (member->code) {
    case 's':
        return text_or_none(*(const char *const *)at);
    case 'h':
        return text_or_none(path_of(connection->client, at));
    case 'm':
        return text_or_none(yoke_control_mode_name(*(const yoke_control_mode *)at));
    case 'd':
        return PyFloat_FromDouble(*(const double *)at);
    case 'f':
        return PyFloat_FromDouble(*(const float *)at);
    case 'b':
        return PyBool_FromLong(*(const bool *)at);
    case 'i':
        return PyLong_FromLong(*(const int *)at);
    case 'I':
        return PyLong_FromUnsignedLong(*(const unsigned *)at);
    case 'r':
        return record_copy(connection, member->record, *(const void *const *)at);
    default:
        if (member->code == 'z' && *(const size_t *)at == YOKE_NO_LINK)
            return Py_NewRef(Py_None);
        return PyLong_FromSize_t(*(const size_t *)at);
    }
}

static PyObject *member_copy(const struct connection *connection, const struct member *member,
                             const char *record)
{
    const void *at = record + member->offset;
    if (!member->size)
        return item_copy(connection, member, at);
    const char *items = member->count ? at : *(const char *const *)at;
    size_t count = member->count;
    if (!count && items)
        count = *(const size_t *)(const void *)(record + member->count_offset);
    if (member->code == 'w')
        return window_new(connection, items, count * member->size, false);
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *item = item_copy(connection, member, items + i * member->size);
        if (!item || PyTuple_SetItem(tuple, (Py_ssize_t)i, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *record_copy(const struct connection *connection, record_table *members,
                             const void *record)
{
    PyObject *copy = record ? PyDict_New() : Py_NewRef(Py_None);
    for (const struct member *member = members(); record && copy && member->name; member++) {
        PyObject *value = member_copy(connection, member, record);
        if (!value || PyDict_SetItemString(copy, member->name, value) < 0)
            Py_CLEAR(copy);
        Py_XDECREF(value);
    }
    return copy;
}
/* NOLINTEND(misc-no-recursion) */

/* Turns the garbage collector off: a finaliser could close the client in the middle of the copy. */
static PyObject *guarded_copy(const struct connection *connection, record_table *members,
                              const void *record)
{
    int was_collecting = PyGC_Disable();
    PyObject *copy = record_copy(connection, members, record);
    if (was_collecting)
        PyGC_Enable();
    return copy;
}

PyObject *capture_describe(const struct connection *connection, const yoke_capture *capture)
{
    struct sized_capture sized = {*capture, capture->width * capture->height};
    if (capture->copies) /* all rows, each of its full length */
        sized.capture.point_count = sized.pixels *= capture->copies;
    return guarded_copy(connection, CAPTURE, &sized);
}

#define DEVICE SENSOR

#define TABLES(X)                                                                                  \
    X(WORLD, index ? NULL : yoke_world(client))                                                    \
    X(STATUS, index ? NULL : yoke_status(client))                                                  \
    X(TIMELINE, index ? NULL : yoke_timeline(client))                                              \
    X(OBJECT, yoke_object_at(client, index))                                                       \
    X(LINK, yoke_link_at(client, index))                                                           \
    X(JOINT, yoke_joint_at(client, index))                                                         \
    X(SENSOR, yoke_sensor_at(client, index))                                                       \
    X(DEVICE, yoke_device_at(client, index))                                                       \
    X(SIGNAL, yoke_signal_at(client, index))                                                       \
    X(ELEMENT, yoke_element_at(client, signal, index))                                             \
    X(GROUP, yoke_group_at(client, index))                                                         \
    X(SHAPE, yoke_shape_at(client, index))                                                         \
    X(REGION, yoke_region_at(client, index))

/* One row of a table, or None past the last. The first brings the directory up to date. */
PyObject *connection_describe(PyObject *self, PyObject *arguments)
{
    struct connection *connection = (void *)self;
    const char *table, *path;
    unsigned index;
    if (!PyArg_ParseTuple(arguments, "sIz", &table, &index, &path) ||
        !connection_is_usable(connection))
        return NULL;
    yoke_client *client = connection->client;
    yoke_signal signal = {0};
    int result = index ? YOKE_OK : yoke_refresh(client);
    if (result < 0 || (path && (result = yoke_find(client, path, &signal)) < 0))
        return raise_result(result);
#define X(members, row)                                                                            \
    if (!strcmp(table, #members))                                                                  \
        return guarded_copy(connection, members, row);
    TABLES(X)
#undef X
    return PyErr_Format(PyExc_ValueError, "libyoke has no table '%s'", table);
}
