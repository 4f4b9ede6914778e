/* The actions of `yoke ctl` on links and joints. */
#include <math.h>
#include <string.h>

#include "shm/base/json.h"
#include "shm/base/number.h"
#include "shm/base/spatial.h"
#include "shm/base/text.h"
#include "tools/cli/ctl.h"

static const char *const POSE_LABELS[] = {"x", "y", "z", "qw", "qx", "qy", "qz"};
static const char *const TWIST_LABELS[] = {"vx", "vy", "vz", "wx", "wy", "wz"};
static const char *const WRENCH_LABELS[] = {"fx", "fy", "fz", "tx", "ty", "tz"};

void ctl_print_values(const struct request *request, const char *const *labels,
                      const double *values, size_t count)
{
    struct json json = {.out = stdout};
    char text[NUMBER_BYTES];
    if (!request->json) {
        for (size_t i = 0; i < count; i++)
            printf("%s%s", i ? " " : "", number_format(text, values[i]));
        putchar('\n');
        return;
    }
    json_begin_object(&json, NULL);
    if (labels)
        json_texts(&json, "labels", labels, count);
    json_numbers(&json, "values", values, count);
    json_end_object(&json);
    json_end_line(&json);
}

const char *const *ctl_labels(const struct request *request, yoke_signal signal)
{
    size_t count = yoke_size(request->client, signal);
    const char **labels = ARENA_NEW(&request->cli->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = yoke_label(request->client, signal, i);
    return labels;
}

const char *ctl_object_of(const struct request *request)
{
    return arena_format(&request->cli->arena, "%.*s", (int)strcspn(request->subject, "/"),
                        request->subject);
}

/* What was read from one frame. */
struct reading {
    double *values;
    size_t count;
    const char *const *labels;
};

/* Returns a yoke_result. It may replace the arrays of the reading. */
typedef int frame_reader(const struct request *request, const yoke_frame *frame,
                         struct reading *reading);

static int print_newest(const struct request *request, frame_reader *read,
                        const char *const *labels, size_t count)
{
    struct reading reading = {ARENA_NEW(&request->cli->arena, double, count), count, labels};
    yoke_frame frame;
    int result;
    do {
        if ((result = yoke_latest(request->client, &frame)) < 0)
            return result;
        result = read(request, &frame, &reading);
    } while (!*request->cli->report.error && !yoke_intact(&frame));
    if (result < 0)
        return result;
    ctl_print_values(request, reading.labels, reading.values, reading.count);
    return YOKE_OK;
}

/* Prints a quantity that only watched objects have, and watches the object if need be. The caller
 * has checked the name, so that a misspelt one changes nothing. */
static int print_watched(const struct request *request, frame_reader *read,
                         const char *const *labels)
{
    int result = print_newest(request, read, labels, 6);
    if (result == YOKE_OK || (result = yoke_watch(request->client, ctl_object_of(request))) != 0)
        return result;
    return print_newest(request, read, labels, 6);
}

static int print_watched_link(const struct request *request, frame_reader *read,
                              const char *const *labels)
{
    yoke_frame frame;
    double pose[7];
    int result = yoke_latest(request->client, &frame);
    if (result >= 0)
        result =
            yoke_get_pose(request->client, &frame, request->subject, YOKE_IN_WORLD, NULL, pose);
    return result < 0 ? result : print_watched(request, read, labels);
}

#define LINK_READER(name, getter)                                                                  \
    static int name(const struct request *request, const yoke_frame *frame,                        \
                    struct reading *reading)                                                       \
    {                                                                                              \
        return getter(request->client, frame, request->subject, request->reference,                \
                      request->point, reading->values);                                            \
    }

LINK_READER(read_pose, yoke_get_pose)
LINK_READER(read_twist, yoke_get_twist)
LINK_READER(read_acceleration, yoke_get_acceleration)
LINK_READER(read_wrench, yoke_get_wrench)

int ctl_get_pose(const struct request *request)
{
    return print_newest(request, read_pose, POSE_LABELS, 7);
}

int ctl_get_twist(const struct request *request)
{
    return print_newest(request, read_twist, TWIST_LABELS, 6);
}

int ctl_get_acceleration(const struct request *request)
{
    return print_watched_link(request, read_acceleration, NULL);
}

int ctl_get_wrench(const struct request *request)
{
    return print_watched_link(request, read_wrench, WRENCH_LABELS);
}

static int read_point(const struct request *request, const yoke_frame *frame,
                      struct reading *reading)
{
    return yoke_get_point(request->client, frame, request->subject, request->values,
                          reading->values);
}

int ctl_get_point(const struct request *request)
{
    return print_newest(request, read_point, POSE_LABELS, 3);
}

/* The values that were given, and `rest` in place of an angular part that was not. */
static double *padded(const struct request *request, double rest)
{
    double *values = ARENA_NEW(&request->cli->arena, double, 7);
    for (size_t i = 0; i < 7; i++)
        values[i] = i < request->value_count ? request->values[i] : rest;
    return values;
}

int ctl_set_pose(const struct request *request)
{
    double *pose = padded(request, NAN);
    if (request->value_count == 6)
        quat_store(pose + 3, quat_from_rpy(vec3_load(request->values + 3)));
    return yoke_set_pose(request->client, request->subject, request->reference, pose,
                         request->method);
}

int ctl_set_twist(const struct request *request)
{
    return yoke_set_twist(request->client, request->subject, request->reference,
                          padded(request, NAN), request->method);
}

int ctl_set_acceleration(const struct request *request)
{
    return yoke_set_acceleration(request->client, request->subject, request->reference,
                                 padded(request, 0));
}

int ctl_set_wrench(const struct request *request)
{
    return yoke_set_wrench(request->client, request->subject, request->reference, request->point,
                           padded(request, NAN), request->duration);
}

int ctl_push(const struct request *request)
{
    return yoke_add_wrench(request->client, request->subject, request->reference, request->point,
                           padded(request, 0), request->duration);
}

static int read_generalised(const struct request *request, const yoke_frame *frame,
                            struct reading *reading)
{
    for (;;) {
        int count =
            request->api.get_generalised(request->client, frame, request->subject,
                                         request->reference, reading->values, reading->count);
        if (count < 0 || (size_t)count == reading->count)
            return count;
        reading->count = (size_t)count;
        reading->values = ARENA_NEW(&request->cli->arena, double, reading->count);
    }
}

int ctl_get_generalised(const struct request *request)
{
    return print_newest(request, read_generalised, NULL, 0);
}

int ctl_set_generalised(const struct request *request)
{
    return request->api.set_generalised(request->client, request->subject, request->reference,
                                        request->values, request->value_count);
}

static int read_signal(const struct request *request, const yoke_frame *frame,
                       struct reading *reading)
{
    struct arena *arena = &request->cli->arena;
    yoke_signal signal;
    char *path = arena_text(arena, request->subject);
    const char *label = text_cut_label(path);
    int result = yoke_find(request->client, path, &signal);
    if (result < 0 || (label && (result = yoke_index(request->client, signal, label)) < 0))
        return result;
    reading->count = yoke_size(request->client, signal);
    reading->values = arena_copy(arena, yoke_values(frame, signal), reading->count, sizeof(double));
    reading->labels = ctl_labels(request, signal);
    if (label)
        *reading = (struct reading){reading->values + result, 1, reading->labels + result};
    return YOKE_OK;
}

int ctl_get_signal(const struct request *request)
{
    return print_newest(request, read_signal, NULL, 0);
}

const yoke_joint_info *ctl_find_joint(const struct request *request)
{
    struct hint hint = {.wrong = request->subject};
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(request->client, i)); i++) {
        for (size_t j = 0; j < object->joint_count; j++) {
            const yoke_joint_info *joint = yoke_joint_at(request->client, object->first_joint + j);
            const char *path =
                arena_format(&request->cli->arena, "%s/%s", object->name, joint->name);
            if (!strcmp(path, request->subject))
                return joint;
            hint_offer(&hint, path);
        }
    }
    cli_keep(request->cli, "there is no joint '%s'; %s", request->subject, hint_text(&hint));
    return NULL;
}

/* Reads the joint's element of the signal OBJECT/joints/`second_name`. */
static int read_axis(const struct request *request, const yoke_frame *frame,
                     struct reading *reading)
{
    const yoke_joint_info *joint = ctl_find_joint(request);
    if (!joint)
        return YOKE_ERROR_NOT_FOUND;
    if (request->axis >= joint->axis_count)
        return cli_fail(request->cli, YOKE_ERROR_INVALID,
                        "the joint '%s' has no axis %zu; it has %zu, counted from 0",
                        request->subject, (size_t)request->axis, joint->axis_count);
    struct request whole = *request;
    size_t element = joint->first_axis + request->axis;
    whole.subject = arena_format(&request->cli->arena, "%s/joints/%s", ctl_object_of(request),
                                 request->second_name);
    int result = read_signal(&whole, frame, reading);
    if (result == YOKE_OK && element < reading->count)
        *reading = (struct reading){reading->values + element, 1, reading->labels + element};
    return result;
}

static int print_axis(const struct request *request, const char *quantity)
{
    struct request of_signal = *request;
    of_signal.second_name = quantity;
    return print_newest(&of_signal, read_axis, NULL, 0);
}

int ctl_get_position(const struct request *request)
{
    return print_axis(request, "position");
}

int ctl_get_velocity(const struct request *request)
{
    return print_axis(request, "velocity");
}

int ctl_get_effort(const struct request *request)
{
    return print_axis(request, "effort");
}

int ctl_set_axis(const struct request *request)
{
    return request->api.set_axis(request->client, request->subject, request->axis,
                                 request->values[0]);
}

int ctl_add_effort(const struct request *request)
{
    return yoke_add_effort(request->client, request->subject, request->axis, request->values[0],
                           request->duration);
}

static int read_joint_wrench(const struct request *request, const yoke_frame *frame,
                             struct reading *reading)
{
    return yoke_get_joint_wrench(request->client, frame, request->subject, request->side,
                                 request->reference, reading->values);
}

int ctl_get_joint_wrench(const struct request *request)
{
    if (!ctl_find_joint(request))
        return YOKE_ERROR_NOT_FOUND;
    return print_watched(request, read_joint_wrench, WRENCH_LABELS);
}
