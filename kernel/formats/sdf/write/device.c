/* Writes devices: with SDF's or Gazebo's own tag where there is one, and else as <yoke:device>. A
 * description here has every key of its type but the optional ones. */
#include <string.h>

#include "kernel/devices/device.h"
#include "kernel/formats/common/schema.h"
#include "kernel/formats/gazebo/plugins.h"
#include "kernel/formats/sdf/write/writer.h"

/* SDF has no word for infinity, and takes this much as no limit. */
#define NO_LIMIT 1e15

/* 0 if it lacks the key. */
static double number_of(const struct device_description *device, const char *key, size_t index)
{
    struct numbers numbers = description_get(device, key);
    return index < numbers.count ? clamp(numbers.values[index], -NO_LIMIT, NO_LIMIT) : 0;
}

static void write_noise(struct writer *writer, const char *quantity,
                        const struct device_description *sensor, const char *key)
{
    struct numbers deviations = description_get(sensor, key);
    for (size_t i = 0; i < 3 && deviations.count; i++) {
        const char *path = arena_format(&writer->scratch, "%s/%c/noise", quantity, "xyz"[i]);
        write_open(writer, path, "type", "gaussian", NULL);
        write_number(writer, "stddev", deviations.values[i % deviations.count]);
        write_close(writer);
    }
}

static void write_imu(struct writer *writer, const struct device_description *imu)
{
    write_noise(writer, "linear_acceleration", imu, "noise.acceleration");
    write_noise(writer, "angular_velocity", imu, "noise.angular_velocity");
}

static void write_force_torque(struct writer *writer, const struct device_description *sensor)
{
    write_leaf(writer, "frame", "sensor", NULL);
    write_noise(writer, "force", sensor, "noise.force");
    write_noise(writer, "torque", sensor, "noise.torque");
}

static void write_contact(struct writer *writer, const struct device_description *sensor)
{
    struct numbers shapes = description_get(sensor, "shapes");
    size_t count = shapes.count ? shapes.count : writer->link->collision_count;
    for (size_t i = 0; i < count; i++)
        write_leaf(writer, "collision",
                   arena_format(&writer->scratch, "collision_%zu",
                                shapes.count ? (size_t)shapes.values[i] : i),
                   NULL);
}

static void write_camera(struct writer *writer, const struct device_description *camera)
{
    write_number(writer, "horizontal_fov", number_of(camera, "fov", 0));
    write_number(writer, "image/width", number_of(camera, "width", 0));
    write_number(writer, "image/height", number_of(camera, "height", 0));
    write_number(writer, "clip/near", number_of(camera, "range", 0));
    write_number(writer, "clip/far", number_of(camera, "range", 1));
}

static void write_lidar(struct writer *writer, const struct device_description *lidar)
{
    struct numbers rings = description_get(lidar, "elevations");
    double fov = number_of(lidar, "fov", 0), noise = number_of(lidar, "noise.range", 0);
    write_number(writer, "scan/horizontal/samples", number_of(lidar, "columns", 0));
    write_number(writer, "scan/horizontal/min_angle", -fov / 2);
    write_number(writer, "scan/horizontal/max_angle", fov / 2);
    write_number(writer, "scan/vertical/samples", (double)rings.count);
    write_number(writer, "scan/vertical/min_angle", rings.values[0]);
    write_number(writer, "scan/vertical/max_angle", rings.values[rings.count - 1]);
    write_numbers(writer, "scan/vertical/yoke:elevations", rings.values, rings.count);
    write_number(writer, "range/min", number_of(lidar, "range", 0));
    write_number(writer, "range/max", number_of(lidar, "range", 1));
    if (noise > 0) {
        write_leaf(writer, "noise/type", "gaussian", NULL);
        write_number(writer, "noise/stddev", noise);
    }
}

/* The types that SDF has a <sensor> for. */
static const struct tag {
    const char *type, *sdf_type, *element;
    void (*write)(struct writer *writer, const struct device_description *sensor);
    const char *keys; /* that `write` says in full, between spaces */
} TAGS[] = {
    {"imu", "imu", "imu", write_imu, ""},
    {"force_torque", "force_torque", "force_torque", write_force_torque, ""},
    {"contact", "contact", "contact", write_contact, ""},
    {"gps", "navsat", "navsat", NULL, ""},
    {"barometer", "air_pressure", "air_pressure", NULL, ""},
    {"airspeed", "air_speed", "air_speed", NULL, ""},
    {"magnetometer", "magnetometer", "magnetometer", NULL, ""},
    {"camera", "rgbd_camera", "camera", write_camera, "rate gimbal width height fov range"},
    {"lidar", "gpu_lidar", "lidar", write_lidar,
     "rate gimbal preset elevations columns fov range noise.range"},
};

static bool names_joints(const struct device_description *device, const char *name)
{
    const struct device_key *key = device_type_named(device->type)->keys;
    while (key && key->name && strcmp(key->name, name) != 0)
        key++;
    return key && key->form == KEY_JOINTS;
}

/* By name, as the axes may be numbered in another order when the file is read. */
static void write_joint_names(struct writer *writer, const struct model *model,
                              const struct device_setting *setting)
{
    const struct written_model *own = &writer->models[model - writer->world->models];
    const char *path = arena_format(&writer->scratch, "yoke:settings/%s/joint", setting->key);
    for (size_t i = 0; i < setting->numbers.count; i++)
        write_leaf(writer, path, own->joints[model->axes[(size_t)setting->numbers.values[i]].joint],
                   NULL);
}

/* All of them; or beside a <sensor>, those that it has not said. */
static void write_settings(struct writer *writer, const struct model *model,
                           const struct device_description *device, const struct tag *tag)
{
    for (size_t i = 0; i < device->setting_count; i++) {
        const struct device_setting *setting = &device->settings[i];
        if (tag && schema_lists(tag->keys, setting->key))
            continue;
        if (names_joints(device, setting->key)) {
            write_joint_names(writer, model, setting);
            continue;
        }
        double *numbers = ARENA_NEW(&writer->scratch, double, setting->numbers.count);
        for (size_t k = 0; k < setting->numbers.count; k++)
            numbers[k] = number_of(device, setting->key, k);
        const char *path = arena_format(&writer->scratch, "yoke:settings/%s", setting->key);
        write_numbers(writer, path, numbers, setting->numbers.count);
    }
}

static void write_device(struct writer *writer, const struct model *model,
                         const struct device_description *device, struct pose frame,
                         const char *name)
{
    const struct tag *tag = NULL;
    for (size_t i = 0; i < COUNT_OF(TAGS); i++)
        tag = strcmp(TAGS[i].type, device->type) ? tag : &TAGS[i];
    const char *axis =
        device->axis == NONE ? NULL : EXACT((double)axis_number(model, device->axis));
    write_open(writer, tag ? "sensor" : "yoke:device", "name", name, "type",
               tag ? tag->sdf_type : device->type, "yoke:name", write_original(device->name, name),
               "axis", axis, "yoke:rank", EXACT((double)(device - model->devices + 1)), "yoke:ros",
               device->ros_names, NULL);
    write_pose(writer, "pose", pose_compose(pose_inverse(frame), device->pose));
    if (tag) {
        if (number_of(device, "rate", 0) > 0)
            write_number(writer, "update_rate", number_of(device, "rate", 0));
        write_open(writer, tag->element, "yoke:gimbal",
                   number_of(device, "gimbal", 0) > 0 ? "true" : NULL, NULL);
        if (tag->write)
            tag->write(writer, device);
        write_close(writer);
    }
    write_settings(writer, model, device, tag);
    write_close(writer);
}

static bool is_rotor(const struct device_description *device)
{
    return !strcmp(device->type, "rotor");
}

void write_sensors(struct writer *writer, const struct model *model, size_t link, bool on_joint)
{
    struct table taken = {0};
    writer->link = &model->links[link];
    for (size_t i = 0; i < model->device_count; i++) {
        const struct device_description *device = &model->devices[i];
        if (device->link != link || is_rotor(device))
            continue;
        enum mount mount = device_type_named(device->type)->mount;
        if (on_joint ==
            (mount == MOUNT_JOINT_FRAME || mount == MOUNT_AXIS || model->links[link].twin))
            write_device(writer, model, device,
                         on_joint ? model->joints[model->links[link].joint].in_child
                                  : POSE_IDENTITY,
                         write_claim_name(writer, &taken, device->name));
    }
}

void write_rotors(struct writer *writer, const struct written_model *own)
{
    const struct model *model = own->model;
    for (size_t i = 0, number = 0; i < model->device_count; i++) {
        const struct device_description *device = &model->devices[i];
        if (device->axis == NONE)
            continue;
        size_t joint = model->axes[device->axis].joint;
        const char *link = own->links[model->joints[joint].child];
        if (!own->joints[joint] || (is_rotor(device) && !link)) {
            report_warning(writer->report, NOWHERE, "SDF cannot hold the %s on '%s' of '%s'",
                           device->type, model->axes[device->axis].name, model->name);
            continue;
        }
        if (!is_rotor(device))
            continue;
        write_open(writer, "plugin", "filename", "gz-sim-multicopter-motor-model-system", "name",
                   "gz::sim::systems::MulticopterMotorModel", NULL);
        write_leaf(writer, "jointName", own->joints[joint], NULL);
        write_leaf(writer, "linkName", link, NULL);
        write_leaf(writer, "turningDirection", number_of(device, "sense", 0) > 0 ? "ccw" : "cw",
                   NULL);
        write_leaf(writer, "motorType", "velocity", NULL);
        write_leaf(writer, "commandSubTopic", "command/motor_speed", NULL);
        const struct wiring *wiring = model->axes[device->axis].wiring;
        write_number(writer, "motorNumber",
                     wiring && wiring->motor >= 0 ? wiring->motor : (double)number);
        number++;
        write_number(writer, "rollingMomentCoefficient",
                     number_of(device, "sense", 0) * number_of(device, "rolling_moment", 0) + 0.0);
        if (number_of(device, "max_airspeed", 0) > 0)
            write_number(writer, "maxRelativeAirspeed", number_of(device, "max_airspeed", 0));
        for (const struct plugin_tag *tag = ROTOR_TAGS; tag->names; tag++)
            write_number(writer, tag->names, number_of(device, tag->key, 0));
        write_close(writer);
    }
}
