/* Describes the devices on a link or a joint: <sensor>, and <yoke:device> for any other type. */
#include <string.h>

#include "kernel/formats/common/schema.h"
#include "kernel/formats/sdf/sdf.h"
#include "shm/base/text.h"

enum { MOST_SENSORS = 1024, MOST_RINGS = 1024 };

enum { SENSOR_LEFT_OUT = 1 };

struct reading {
    struct sdf *sdf;
    struct frame *holder;
    struct model *model;
    const struct xml *element;
    struct device_description sensor;
};

static void set(struct reading *reading, const char *key, const double *values, size_t count)
{
    description_set(&reading->sensor, key, (struct numbers){values, count}, reading->element->place,
                    reading->sdf->loader->arena);
}

/* Keeps the largest standard deviation. */
static int read_noise(struct reading *reading, const struct xml *noise, double *deviation)
{
    double value = 0;
    if (sdf_amount(reading->sdf, noise, "stddev", &value) < 0)
        return -1;
    if (!xml_attribute_is(noise, "type", "none"))
        *deviation = fmax(*deviation, value);
    return 0;
}

/* The largest of that in `old` and those of the quantity's x, y and z. */
static int read_noises(struct reading *reading, const char *key, const struct xml *quantity,
                       const struct xml *old)
{
    const struct xml *noises[] = {old, xml_child(quantity, "x/noise"),
                                  xml_child(quantity, "y/noise"), xml_child(quantity, "z/noise")};
    double deviation = 0;
    for (size_t i = 0; i < COUNT_OF(noises); i++)
        if (read_noise(reading, noises[i], &deviation) < 0)
            return -1;
    set(reading, key, &deviation, 1);
    return 0;
}

static int read_imu(struct reading *reading)
{
    const struct xml *imu = xml_child(reading->element, "imu"), *old = xml_child(imu, "noise");
    if (read_noises(reading, "noise.acceleration", xml_child(imu, "linear_acceleration"),
                    xml_child(old, "accel")) < 0)
        return -1;
    return read_noises(reading, "noise.angular_velocity", xml_child(imu, "angular_velocity"),
                       xml_child(old, "rate"));
}

static int read_force_torque(struct reading *reading)
{
    const struct xml *settings = xml_child(reading->element, "force_torque");
    const struct joint *joint = &reading->model->joints[reading->holder->index];
    bool reversed = reading->holder->joint->reversed;
    const char *frame = xml_text(settings, "frame", "");
    bool in_parent = (strcmp(frame, "parent") == 0) != reversed;
    struct pose *pose = &reading->sensor.pose;
    if (strcmp(frame, "sensor") != 0) {
        struct pose parent = pose_compose(joint->in_child, pose_inverse(joint->in_parent));
        *pose =
            (struct pose){joint->in_child.position, in_parent ? parent.rotation : QUAT_IDENTITY};
        if (in_parent && joint->axis_count)
            loader_warn_once(reading->sdf->loader, reading->element->place,
                             "the axes of sensor '%s' turn with link '%s'", reading->sensor.name,
                             reading->holder->joint->child->label);
    }
    if ((strcmp(xml_text(settings, "measure_direction", ""), "parent_to_child") == 0) != reversed)
        loader_warn_once(reading->sdf->loader, reading->element->place,
                         "sensor '%s' reads with the opposite sign: what link '%s' exerts",
                         reading->sensor.name, reading->holder->joint->child->label);
    if (read_noises(reading, "noise.force", xml_child(settings, "force"), NULL) < 0)
        return -1;
    return read_noises(reading, "noise.torque", xml_child(settings, "torque"), NULL);
}

/* What cameras and lidars share. `range` is the nearest and the farthest. */
static int read_optics(struct reading *reading, const struct xml *settings, double fov,
                       bool fov_is_possible, const double *range, double usual_rate)
{
    double rate = 0;
    bool gimbal = false, has_range = range[0] >= 0 && range[1] > range[0];
    if (sdf_number(reading->sdf, reading->element, "update_rate", &rate) < 0 ||
        xml_bool(settings, "yoke:gimbal", &gimbal, reading->sdf->report) < 0)
        return -1;
    set(reading, "rate", rate > 1e-9 ? &rate : &usual_rate, 1);
    set(reading, "fov", &fov, 1);
    set(reading, "range", range, 2);
    set(reading, "gimbal", &(double){gimbal}, 1);
    if (has_range && fov_is_possible)
        return 0;
    loader_warn_once(reading->sdf->loader, reading->element->place,
                     "sensor '%s' has %s; leaving it out", reading->sensor.name,
                     has_range ? "an impossible field of view" : "an empty range");
    return SENSOR_LEFT_OUT;
}

static int read_camera(struct reading *reading)
{
    const struct xml *camera = xml_child(reading->element, "camera");
    double width = 320, height = 240, fov = 1.047, range[2] = {0.1, 100};
    struct pose offset;
    if (sdf_read_pose(reading->sdf, xml_child(camera, "pose"), &offset) < 0 ||
        sdf_number(reading->sdf, camera, "image/width", &width) < 0 ||
        sdf_number(reading->sdf, camera, "image/height", &height) < 0 ||
        sdf_number(reading->sdf, camera, "horizontal_fov", &fov) < 0 ||
        sdf_number(reading->sdf, camera, "clip/near", &range[0]) < 0 ||
        sdf_number(reading->sdf, camera, "clip/far", &range[1]) < 0)
        return -1;
    reading->sensor.pose = pose_compose(reading->sensor.pose, offset);
    set(reading, "width", &width, 1);
    set(reading, "height", &height, 1);
    return read_optics(reading, camera, fov, fov > 0 && fov <= 3.14, range, 30);
}

struct sweep {
    double samples, lower, upper;
};

static int read_sweep(struct reading *reading, const struct xml *element, struct sweep *sweep)
{
    double first = 0, last = 0;
    if (sdf_number(reading->sdf, element, "samples", &sweep->samples) < 0 ||
        sdf_number(reading->sdf, element, "min_angle", &first) < 0 ||
        sdf_number(reading->sdf, element, "max_angle", &last) < 0)
        return -1;
    sweep->lower = fmin(first, last), sweep->upper = fmax(first, last);
    return 0;
}

static int read_elevations(struct reading *reading, const struct xml *vertical)
{
    struct sweep up = {.samples = 1};
    double angles[MOST_RINGS];
    if (read_sweep(reading, vertical, &up) < 0)
        return -1;
    if (up.samples < 1 || up.samples > MOST_RINGS || up.samples != floor(up.samples))
        return report_error(reading->sdf->report, xml_child(vertical, "samples")->place,
                            "<samples> is '%.100s'; expected a whole number from 1 to %d",
                            xml_child(vertical, "samples")->text, MOST_RINGS);
    size_t count = (size_t)up.samples;
    for (size_t i = 0; i < count; i++)
        angles[i] = i ? up.lower + (up.upper - up.lower) * (double)i / (up.samples - 1) : up.lower;
    if (sdf_numbers(reading->sdf, vertical, "yoke:elevations", angles, count) < 0)
        return -1;
    set(reading, "elevations", angles, count);
    return 0;
}

static int read_lidar(struct reading *reading)
{
    const struct xml *lidar = xml_child(reading->element, "lidar");
    lidar = lidar ? lidar : xml_child(reading->element, "ray");
    struct sweep across = {.samples = 640};
    double range[2] = {0}, noise = 0;
    if (read_sweep(reading, xml_child(lidar, "scan/horizontal"), &across) < 0 ||
        read_elevations(reading, xml_child(lidar, "scan/vertical")) < 0 ||
        sdf_number(reading->sdf, lidar, "range/min", &range[0]) < 0 ||
        sdf_number(reading->sdf, lidar, "range/max", &range[1]) < 0 ||
        read_noise(reading, xml_child(lidar, "noise"), &noise) < 0)
        return -1;
    set(reading, "columns", &across.samples, 1);
    set(reading, "noise", &noise, 1);
    /* A whole turn is often written short by one ray, and needs no centring. */
    double span = across.upper - across.lower;
    bool whole = across.samples > 8 && span * (1 + 1.5 / across.samples) >= 2 * M_PI;
    struct quat turn =
        quat_about((struct vec3){0, 0, 1}, whole ? 0 : (across.lower + across.upper) / 2);
    reading->sensor.pose.rotation = quat_multiply(reading->sensor.pose.rotation, turn);
    return read_optics(reading, lidar, whole ? 2 * M_PI : fmin(span, 2 * M_PI), true, range, 10);
}

/* Each child of <yoke:settings> is a key of the device, with its numbers. */
static int read_settings(struct reading *reading)
{
    const struct xml *settings = xml_child(reading->element, "yoke:settings");
    for (const struct xml *key = xml_first(settings); key; key = key->next) {
        size_t count = words_split(&reading->sdf->scratch, key->text).count;
        double *numbers = ARENA_NEW(&reading->sdf->scratch, double, count);
        if (xml_numbers(key, NULL, numbers, count, reading->sdf->report) < 0)
            return -1;
        set(reading, arena_text(reading->sdf->loader->arena, key->name), numbers, count);
    }
    return 0;
}

/* Of a <yoke:device>, whose `axis` counts those of its joint. */
static int read_axis(struct reading *reading)
{
    const struct frame *holder = reading->holder;
    double number = -1;
    if (xml_amount(reading->element, "axis", &number, reading->sdf->report) < 0)
        return -1;
    if (number < 0)
        return 0;
    if (holder->kind != FRAME_JOINT ||
        number >= (double)reading->model->joints[holder->index].axis_count)
        return report_error(
            reading->sdf->report, reading->element->place,
            "device '%s' is on an axis that its %s lacks; move it to a joint that has it",
            reading->sensor.name, holder->element->name);
    reading->sensor.axis = sdf_axis_index(reading->model, holder->joint, (size_t)number);
    return 0;
}

static const struct kind {
    const char *names, *type; /* SDF's, between spaces; Yoke's */
    int (*read)(struct reading *reading);
} KINDS[] = {
    {"imu", "imu", read_imu},
    {"force_torque", "force_torque", read_force_torque},
    {"contact", "contact", NULL},
    {"navsat gps", "gps", NULL},
    {"camera depth depth_camera rgbd rgbd_camera", "camera", read_camera},
    {"lidar gpu_lidar ray gpu_ray", "lidar", read_lidar},
};

static bool is_taken(const struct model *model, const char *name)
{
    for (size_t i = 0; i < model->device_count; i++)
        if (!strcmp(model->devices[i].name, name) && strcmp(model->devices[i].type, "rotor") != 0)
            return true;
    return false;
}

/* SDF's names are unique only within a link or joint. */
static int name_sensor(struct reading *reading)
{
    struct sdf *sdf = reading->sdf;
    const struct frame *holder = reading->holder;
    if (!xml_require(reading->element, "name", sdf->report))
        return -1;
    const char *original = xml_attribute(reading->element, "yoke:name");
    const char *own = original ? original : xml_attribute(reading->element, "name");
    const char *scope =
        holder->outermost ? holder->owner->prefix + strlen(holder->outermost->prefix) : "";
    char *name = arena_format(sdf->loader->arena, "%s%.*s", scope, MOST_NAME_BYTES, own);
    text_make_printable(name);
    if (is_taken(reading->model, name))
        name = arena_format(sdf->loader->arena, "%s::%s", holder->label, name + strlen(scope));
    if (is_taken(reading->model, name))
        return report_error(sdf->report, reading->element->place,
                            "there is already a sensor '%s'; rename one of them", name);
    reading->sensor.name = name;
    return 0;
}

static int read_sensor(struct reading *reading)
{
    struct sdf *sdf = reading->sdf;
    struct model *model = reading->model;
    const struct xml *element = reading->element;
    const char *type = xml_require(element, "type", sdf->report);
    if (!type)
        return -1;
    const struct kind *kind = KINDS;
    while (kind < KINDS + COUNT_OF(KINDS) && !schema_lists(kind->names, type))
        kind++;
    struct kind any = {type, arena_text(sdf->loader->arena, type), read_axis};
    kind = xml_is(element, "yoke:device") ? &any : kind;
    bool on_joint = reading->holder->kind == FRAME_JOINT;
    if (kind == KINDS + COUNT_OF(KINDS) || !model ||
        (kind->read == read_force_torque && !on_joint)) {
        loader_warn_once(sdf->loader, element->place,
                         "a sensor of type '%.100s' on this %s is not simulated", type,
                         reading->holder->element->name);
        return 0;
    }
    if (model->device_count >= MOST_SENSORS)
        return report_error(sdf->report, element->place,
                            "there are too many sensors; the limit is %d", MOST_SENSORS);
    struct device_description *sensor = &reading->sensor;
    *sensor = (struct device_description){
        .axis = NONE, .type = kind->type, .place = element->place, .link = reading->holder->index};
    if (name_sensor(reading) < 0 ||
        sdf_read_mount(sdf, reading->holder, element, &sensor->pose) < 0)
        return -1;
    if (on_joint) {
        const struct joint *joint = &model->joints[reading->holder->index];
        sensor->link = joint->child;
        sensor->pose = pose_compose(joint->in_child, sensor->pose);
    }
    int status = kind->read ? kind->read(reading) : 0;
    if (status == 0 && (status = read_settings(reading)) == 0)
        *ARENA_APPEND(sdf->loader->arena, model->devices, model->device_count) = *sensor;
    return status;
}

int sdf_read_sensors(struct sdf *sdf, struct frame *frame)
{
    if (frame->kind != FRAME_LINK && frame->kind != FRAME_JOINT)
        return 0;
    struct reading reading = {.sdf = sdf, .holder = frame, .model = sdf_model_of(sdf, frame)};
    for (reading.element = frame->element->first_child; reading.element;
         reading.element = reading.element->next)
        if ((xml_is(reading.element, "sensor") || xml_is(reading.element, "yoke:device")) &&
            read_sensor(&reading) < 0)
            return -1;
    return 0;
}
