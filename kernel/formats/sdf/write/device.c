/* Sensors and rotors. */
#include <string.h>

#include "kernel/formats/sdf/write/writer.h"

static void write_noises(struct writer *writer, const struct file_sensor *sensor, const char *first,
                         const char *second)
{
    static const char *const axes[] = {"x", "y", "z"};
    for (size_t i = 0; i < 2; i++) {
        if (sensor->noise[i] == 0)
            continue;
        write_open(writer, i ? second : first, NULL);
        for (size_t axis = 0; axis < COUNT_OF(axes); axis++) {
            write_open(writer, axes[axis], NULL);
            write_open(writer, "noise", "type", "gaussian", NULL);
            write_number(writer, "stddev", sensor->noise[i]);
            write_close(writer);
            write_close(writer);
        }
        write_close(writer);
    }
}

static void write_imu(struct writer *writer, const struct file_sensor *sensor)
{
    write_noises(writer, sensor, "linear_acceleration", "angular_velocity");
}

static void write_force_torque(struct writer *writer, const struct file_sensor *sensor)
{
    write_leaf(writer, "frame", "sensor", NULL);
    write_noises(writer, sensor, "force", "torque");
}

static void write_contact(struct writer *writer, const struct file_sensor *sensor)
{
    (void)sensor;
    write_leaf(writer, "collision", "collision_0", NULL);
}

static void write_pair(struct writer *writer, const char *element, const char *first, double a,
                       const char *second, double b)
{
    write_open(writer, element, NULL);
    write_number(writer, first, a);
    write_number(writer, second, b);
    write_close(writer);
}

static void write_camera(struct writer *writer, const struct file_sensor *sensor)
{
    const yoke_optics_info *optics = &sensor->optics;
    write_number(writer, "horizontal_fov", optics->fov);
    write_pair(writer, "image", "width", (double)optics->width, "height", (double)optics->height);
    write_pair(writer, "clip", "near", optics->min_range, "far", optics->max_range);
}

static void open_sweep(struct writer *writer, const char *element, size_t count, double lower,
                       double upper)
{
    write_open(writer, element, NULL);
    write_number(writer, "samples", (double)count);
    write_number(writer, "min_angle", lower);
    write_number(writer, "max_angle", upper);
}

static void write_lidar(struct writer *writer, const struct file_sensor *sensor)
{
    const yoke_optics_info *optics = &sensor->optics;
    write_open(writer, "scan", NULL);
    open_sweep(writer, "horizontal", optics->width, -optics->fov / 2, optics->fov / 2);
    write_close(writer);
    open_sweep(writer, "vertical", optics->height, optics->elevations[0],
               optics->elevations[optics->height - 1]);
    write_numbers(writer, "yoke:elevations", optics->elevations, optics->height);
    write_close(writer);
    write_close(writer);
    write_pair(writer, "range", "min", optics->min_range, "max", optics->max_range);
    if (optics->noise > 0) {
        write_open(writer, "noise", NULL);
        write_leaf(writer, "type", "gaussian", NULL);
        write_number(writer, "stddev", optics->noise);
        write_close(writer);
    }
}

static const struct kind {
    const char *type, *name, *element;
    void (*write)(struct writer *writer, const struct file_sensor *sensor);
    bool holds_noise, has_optics;
} KINDS[] = {
    {"imu", "imu", "imu", write_imu, true, false},
    {"force_torque", "force_torque", "force_torque", write_force_torque, true, false},
    {"contact", "contact", "contact", write_contact, false, false},
    {"gps", "navsat", "navsat", NULL, false, false},
    {"camera", "rgbd_camera", "camera", write_camera, false, true},
    {"lidar", "gpu_lidar", "lidar", write_lidar, false, true},
};

static const struct kind *kind_of(const struct file_sensor *sensor)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (!strcmp(KINDS[i].type, sensor->type))
            return &KINDS[i];
    return NULL;
}

void write_sensors(struct writer *writer, const struct model *model, size_t link, bool on_joint)
{
    struct table taken = {0};
    for (size_t i = 0; i < model->sensor_count; i++) {
        const struct file_sensor *sensor = &model->sensors[i];
        const struct kind *kind = kind_of(sensor);
        bool is_force = kind && kind->write == write_force_torque;
        if (sensor->link != link || on_joint != (is_force || model->links[link].twin))
            continue;
        if (!kind || (!kind->holds_noise && (sensor->noise[0] > 0 || sensor->noise[1] > 0)))
            report_warning(writer->report, NOWHERE, "SDF cannot hold %s%s sensor '%s' of '%s'",
                           kind ? "the noise of " : "", sensor->type, sensor->name, model->name);
        if (!kind)
            continue;
        const char *name = write_claim_name(writer, &taken, sensor->name);
        struct pose frame =
            on_joint ? model->joints[model->links[link].joint].in_child : POSE_IDENTITY;
        write_open(writer, "sensor", "name", name, "type", kind->name, "yoke:name",
                   write_original(sensor->name, name), NULL);
        write_pose(writer, "pose", pose_compose(pose_inverse(frame), sensor->pose));
        if (kind->has_optics)
            write_number(writer, "update_rate", 1 / sensor->optics.period);
        write_open(writer, kind->element, "yoke:gimbal", sensor->optics.gimbal ? "true" : NULL,
                   NULL);
        if (kind->write)
            kind->write(writer, sensor);
        write_close(writer);
        write_close(writer);
    }
}

void write_rotors(struct writer *writer, const struct written_model *own)
{
    const struct model *model = own->model;
    for (size_t i = 0; i < model->rotor_count; i++) {
        const struct rotor *rotor = &model->rotors[i];
        size_t joint = model->axes[rotor->axis].joint;
        const char *link = own->links[model->joints[joint].child];
        if (!own->joints[joint] || !link || model->joints[joint].axis_count != 1) {
            report_warning(writer->report, NOWHERE, "SDF cannot hold the rotor on '%s' of '%s'",
                           model->axes[rotor->axis].name, model->name);
            continue;
        }
        write_open(writer, "plugin", "filename", "gz-sim-multicopter-motor-model-system", "name",
                   "gz::sim::systems::MulticopterMotorModel", NULL);
        write_leaf(writer, "jointName", own->joints[joint], NULL);
        write_leaf(writer, "linkName", link, NULL);
        write_leaf(writer, "turningDirection", rotor->sense > 0 ? "ccw" : "cw", NULL);
        write_leaf(writer, "motorType", "velocity", NULL);
        write_leaf(writer, "commandSubTopic", "command/motor_speed", NULL);
        write_number(writer, "motorNumber", (double)i);
        write_number(writer, "motorConstant", rotor->thrust);
        write_number(writer, "momentConstant", rotor->torque_ratio);
        write_number(writer, "rotorDragCoefficient", rotor->drag);
        write_number(writer, "rollingMomentCoefficient", 0);
        write_number(writer, "timeConstantUp", rotor->rise_time);
        write_number(writer, "timeConstantDown", rotor->fall_time);
        write_number(writer, "maxRotVelocity", fmin(rotor->max_speed, 1e15));
        write_number(writer, "rotorVelocitySlowdownSim", rotor->slowdown);
        write_close(writer);
    }
}
