/* <sensor>. */
#include <string.h>

#include "kernel/formats/common/loader.h"
#include "kernel/formats/sdf/sdf.h"
#include "shm/base/text.h"

enum { MOST_SENSORS = 1024, MOST_SAMPLES = 16384, MOST_RINGS = 1024, LONGEST_NAME = 255 };

enum { SENSOR_LEFT_OUT = 1 };

struct reading {
    struct sdf *sdf;
    struct part *holder;
    struct model *model;
    const struct xml *element;
    struct file_sensor sensor;
};

static int read_number(struct reading *reading, const struct xml *parent, const char *name,
                       double *value)
{
    return xml_numbers(xml_child(parent, name), NULL, value, 1, reading->sdf->report);
}

static int read_count(struct reading *reading, const struct xml *parent, const char *name, int most,
                      size_t *count)
{
    double value = (double)*count;
    if (read_number(reading, parent, name, &value) < 0)
        return -1;
    if (value < 1 || value > most || value != floor(value))
        return report_error(reading->sdf->report, xml_child(parent, name)->place,
                            "<%s> is '%.100s'; expected a whole number from 1 to %d", name,
                            xml_child(parent, name)->text, most);
    *count = (size_t)value;
    return 0;
}

/* Keeps the largest standard deviation. */
static int read_noise(struct reading *reading, const struct xml *noise, double *deviation)
{
    const char *type = xml_attribute(noise, "type");
    double value = 0;
    if (xml_amount(xml_child(noise, "stddev"), NULL, &value, reading->sdf->report) < 0)
        return -1;
    if (!type || strcmp(type, "none") != 0)
        *deviation = fmax(*deviation, value);
    return 0;
}

/* Two quantities, each with a <noise> for x, y and z. */
static int read_noises(struct reading *reading, const struct xml *settings, const char *first,
                       const char *second)
{
    for (int i = 0; i < 6; i++) {
        const struct xml *axis =
            xml_child(xml_child(settings, i < 3 ? first : second), (char[]){"xyz"[i % 3], '\0'});
        if (read_noise(reading, xml_child(axis, "noise"), &reading->sensor.noise[i / 3]) < 0)
            return -1;
    }
    return 0;
}

static int read_imu(struct reading *reading)
{
    const struct xml *imu = xml_child(reading->element, "imu"), *old = xml_child(imu, "noise");
    if (read_noise(reading, xml_child(old, "accel"), &reading->sensor.noise[0]) < 0 ||
        read_noise(reading, xml_child(old, "rate"), &reading->sensor.noise[1]) < 0)
        return -1;
    return read_noises(reading, imu, "linear_acceleration", "angular_velocity");
}

static bool says(const struct xml *parent, const char *name, const char *text)
{
    return xml_child(parent, name) && !strcmp(xml_child(parent, name)->text, text);
}

static int read_force_torque(struct reading *reading)
{
    const struct xml *settings = xml_child(reading->element, "force_torque");
    const struct joint *joint = &reading->model->joints[reading->holder->index];
    bool reversed = reading->holder->joint->reversed;
    bool in_parent = says(settings, "frame", "parent") != reversed;
    struct pose *pose = &reading->sensor.pose;
    if (!says(settings, "frame", "sensor")) {
        struct pose parent = pose_compose(joint->in_child, pose_inverse(joint->in_parent));
        *pose =
            (struct pose){joint->in_child.position, in_parent ? parent.rotation : QUAT_IDENTITY};
        if (in_parent && joint->axis_count)
            loader_warn_once(reading->sdf->loader, reading->element->place,
                             "the axes of sensor '%s' turn with link '%s'", reading->sensor.name,
                             reading->holder->joint->child->label);
    }
    if (says(settings, "measure_direction", "parent_to_child") != reversed)
        loader_warn_once(reading->sdf->loader, reading->element->place,
                         "sensor '%s' reads with the opposite sign: what link '%s' exerts",
                         reading->sensor.name, reading->holder->joint->child->label);
    return read_noises(reading, settings, "force", "torque");
}

static int check_optics(struct reading *reading, double usual_rate, double widest)
{
    yoke_optics_info *optics = &reading->sensor.optics;
    double rate = 0;
    if (read_number(reading, reading->element, "update_rate", &rate) < 0)
        return -1;
    optics->period = 1 / (rate > 1e-9 ? rate : usual_rate);
    bool has_range = optics->min_range >= 0 && optics->max_range > optics->min_range;
    bool has_view = optics->fov <= widest && (optics->fov > 0 || optics->elevations);
    if (has_range && has_view)
        return 0;
    loader_warn_once(reading->sdf->loader, reading->element->place,
                     "sensor '%s' has %s; leaving it out", reading->sensor.name,
                     has_range ? "an impossible field of view" : "an empty range");
    return SENSOR_LEFT_OUT;
}

static int read_camera(struct reading *reading)
{
    const struct xml *camera = xml_child(reading->element, "camera");
    const struct xml *image = xml_child(camera, "image"), *clip = xml_child(camera, "clip");
    yoke_optics_info *optics = &reading->sensor.optics;
    *optics = (yoke_optics_info){
        .width = 320, .height = 240, .fov = 1.047, .min_range = 0.1, .max_range = 100};
    struct pose offset;
    if (sdf_read_pose(reading->sdf, xml_child(camera, "pose"), &offset) < 0 ||
        read_count(reading, image, "width", MOST_SAMPLES, &optics->width) < 0 ||
        read_count(reading, image, "height", MOST_SAMPLES, &optics->height) < 0 ||
        read_number(reading, camera, "horizontal_fov", &optics->fov) < 0 ||
        read_number(reading, clip, "near", &optics->min_range) < 0 ||
        read_number(reading, clip, "far", &optics->max_range) < 0 ||
        xml_bool(camera, "yoke:gimbal", &optics->gimbal, reading->sdf->report) < 0)
        return -1;
    reading->sensor.pose = pose_compose(reading->sensor.pose, offset);
    return check_optics(reading, 30, 3.14);
}

static int read_sweep(struct reading *reading, const struct xml *sweep, int most, size_t *count,
                      double angles[2])
{
    if (read_count(reading, sweep, "samples", most, count) < 0 ||
        read_number(reading, sweep, "min_angle", &angles[0]) < 0 ||
        read_number(reading, sweep, "max_angle", &angles[1]) < 0)
        return -1;
    double lower = fmin(angles[0], angles[1]);
    angles[1] = fmax(angles[0], angles[1]);
    angles[0] = lower;
    return 0;
}

static int read_lidar(struct reading *reading)
{
    const struct xml *lidar = xml_child(reading->element, "lidar");
    lidar = lidar ? lidar : xml_child(reading->element, "ray");
    const struct xml *scan = xml_child(lidar, "scan"), *range = xml_child(lidar, "range");
    const struct xml *vertical = xml_child(scan, "vertical");
    yoke_optics_info *optics = &reading->sensor.optics;
    *optics = (yoke_optics_info){.width = 640, .height = 1};
    double across[2] = {0}, up[2] = {0};
    if (read_sweep(reading, xml_child(scan, "horizontal"), MOST_SAMPLES, &optics->width, across) <
            0 ||
        read_sweep(reading, vertical, MOST_RINGS, &optics->height, up) < 0 ||
        read_number(reading, range, "min", &optics->min_range) < 0 ||
        read_number(reading, range, "max", &optics->max_range) < 0 ||
        read_noise(reading, xml_child(lidar, "noise"), &optics->noise) < 0 ||
        xml_bool(lidar, "yoke:gimbal", &optics->gimbal, reading->sdf->report) < 0)
        return -1;
    double *elevations = ARENA_NEW(reading->sdf->loader->arena, double, optics->height);
    for (size_t i = 0; i < optics->height; i++)
        elevations[i] =
            i ? up[0] + (up[1] - up[0]) * (double)i / (double)(optics->height - 1) : up[0];
    if (xml_numbers(xml_child(vertical, "yoke:elevations"), NULL, elevations, optics->height,
                    reading->sdf->report) < 0)
        return -1;
    optics->elevations = elevations;
    /* A whole turn is often written short by one ray, and needs no centring. */
    double span = across[1] - across[0];
    bool whole = span * (1 + 1.5 / (double)optics->width) >= 2 * M_PI && optics->width > 8;
    optics->fov = whole ? 2 * M_PI : fmin(span, 2 * M_PI);
    struct quat turn = quat_about((struct vec3){0, 0, 1}, whole ? 0 : (across[0] + across[1]) / 2);
    reading->sensor.pose.rotation = quat_multiply(reading->sensor.pose.rotation, turn);
    return check_optics(reading, 10, 2 * M_PI);
}

static const struct kind {
    const char *name, *type;
    int (*read)(struct reading *reading);
} KINDS[] = {
    {"imu", "imu", read_imu},
    {"force_torque", "force_torque", read_force_torque},
    {"contact", "contact", NULL},
    {"navsat", "gps", NULL},
    {"gps", "gps", NULL},
    {"camera", "camera", read_camera},
    {"depth", "camera", read_camera},
    {"depth_camera", "camera", read_camera},
    {"rgbd", "camera", read_camera},
    {"rgbd_camera", "camera", read_camera},
    {"lidar", "lidar", read_lidar},
    {"gpu_lidar", "lidar", read_lidar},
    {"ray", "lidar", read_lidar},
    {"gpu_ray", "lidar", read_lidar},
};

static bool is_taken(const struct model *model, const char *name)
{
    for (size_t i = 0; i < model->sensor_count; i++)
        if (!strcmp(model->sensors[i].name, name))
            return true;
    return false;
}

/* SDF's names are unique only within a link or joint. */
static int name_sensor(struct reading *reading)
{
    struct sdf *sdf = reading->sdf;
    const struct part *holder = reading->holder;
    if (xml_require(reading->element, "name", sdf->report) < 0)
        return -1;
    const char *original = xml_attribute(reading->element, "yoke:name");
    const char *own = original ? original : xml_attribute(reading->element, "name");
    const char *scope = holder->top ? holder->owner->prefix + strlen(holder->top->prefix) : "";
    char *name = arena_format(sdf->loader->arena, "%s%.*s", scope, LONGEST_NAME, own);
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
    if (xml_require(element, "type", sdf->report) < 0)
        return -1;
    const char *type = xml_attribute(element, "type");
    const struct kind *kind = KINDS;
    while (kind < KINDS + COUNT_OF(KINDS) && strcmp(kind->name, type) != 0)
        kind++;
    bool on_joint = reading->holder->kind == PART_JOINT;
    if (kind == KINDS + COUNT_OF(KINDS) || !model ||
        (kind->read == read_force_torque && !on_joint)) {
        loader_warn_once(sdf->loader, element->place,
                         "a sensor of type '%.100s' on this %s is not simulated", type,
                         reading->holder->element->name);
        return 0;
    }
    if (model->sensor_count == MOST_SENSORS)
        return report_error(sdf->report, element->place,
                            "there are too many sensors; the limit is %d", MOST_SENSORS);
    struct file_sensor *sensor = &reading->sensor;
    *sensor = (struct file_sensor){
        .type = kind->type, .place = element->place, .link = reading->holder->index};
    if (name_sensor(reading) < 0 ||
        sdf_read_mount(sdf, reading->holder, element, &sensor->pose) < 0)
        return -1;
    if (on_joint) {
        const struct joint *joint = &model->joints[reading->holder->index];
        sensor->link = joint->child;
        sensor->pose = pose_compose(joint->in_child, sensor->pose);
    }
    int status = kind->read ? kind->read(reading) : 0;
    if (status != 0)
        return status;
    if (model->sensor_count == 0)
        model->sensors = NULL;
    *ARENA_APPEND(sdf->loader->arena, model->sensors, model->sensor_count) = *sensor;
    return 0;
}

int sdf_read_sensors(struct sdf *sdf, struct part *part)
{
    if (part->kind != PART_LINK && part->kind != PART_JOINT)
        return 0;
    struct reading reading = {.sdf = sdf, .holder = part, .model = sdf_model_of(sdf, part)};
    for (reading.element = part->element->first_child; reading.element;
         reading.element = reading.element->next)
        if (xml_is(reading.element, "sensor") && read_sensor(&reading) < 0)
            return -1;
    return 0;
}
