/* Describes the device of a <sensor>, or of a <yoke:device>, which can be of any type. */
#include <string.h>

#include "kernel/formats/common/tree.h"
#include "kernel/formats/gazebo/flight.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

enum { MOST_SENSORS = 1024 };

#define PLAIN_NOISE "type=gaussian|gaussian_quantized|none stddev mean "
#define NOISE PLAIN_NOISE "bias_mean bias_stddev precision "
#define NO_DRIFT "dynamic_bias_stddev=0 dynamic_bias_correlation_time"
#define IMAGE_NOISE PLAIN_NOISE "precision bias_mean=0 bias_stddev=0 " NO_DRIFT
#define LIDAR "scan range noise visibility_mask=4294967295"

/* What is in a sensor's block. */
static const struct schema_rule RULES[] = {
    {NULL, "imu", NULL, "orientation_reference_frame angular_velocity linear_acceleration noise",
     "enable_orientation"},
    {"imu", "orientation_reference_frame", .children = "localization custom_rpy grav_dir_x"},
    {NULL, "custom_rpy", .attributes = "parent_frame"},
    {NULL, "grav_dir_x", .attributes = "parent_frame"},
    {"imu", "noise", .children = "type=gaussian|none rate accel"},
    {"noise", "rate", .children = NOISE},
    {"noise", "accel", .children = NOISE},
    {"imu", "angular_velocity", .children = "x y z"},
    {"imu", "linear_acceleration", .children = "x y z"},
    {NULL, "x", .children = "noise"},
    {NULL, "y", .children = "noise"},
    {NULL, "z", .children = "noise"},

    {NULL, "force_torque", .children = "frame measure_direction force torque"},
    {"force_torque", "force", .children = "x y z"},
    {"force_torque", "torque", .children = "x y z"},

    {NULL, "contact", .children = "collision*"},

    {NULL, "navsat", .children = "position_sensing velocity_sensing"},
    {NULL, "gps", .children = "position_sensing velocity_sensing"},
    {NULL, "position_sensing", .children = "horizontal vertical"},
    {NULL, "velocity_sensing", .children = "horizontal vertical"},

    {NULL, "air_pressure", .children = "pressure reference_altitude=0"},
    {NULL, "air_speed", .children = "pressure"},
    {NULL, "pressure", .children = "noise"},
    {NULL, "magnetometer", .children = "x y z"},
    {NULL, "sonar", .children = "min max radius=0 geometry=cone"},

    {NULL, "camera", "yoke:gimbal",
     "pose horizontal_fov image clip depth_camera noise distortion lens triggered=false|0 "
     "visibility_mask=4294967295 segmentation_type=instance|panoptic",
     "save box_type"},
    {"camera", "pose", .attributes = "degrees rotation_format"},
    {"camera", "image",
     .children = "width height format=R8G8B8|B8G8R8|RGB_INT8|BGR_INT8|R_FLOAT32"},
    {NULL, "clip", .children = "near far"},
    {"camera", "depth_camera", NULL, "clip", "output"},
    {"camera", "noise", "type", .children = IMAGE_NOISE},
    {"camera", "distortion", .children = "k1 k2 k3 p1 p2 center"},
    /* The rest of a <lens> is for a wide-angle camera only. */
    {"camera", "lens", NULL, "intrinsics projection",
     "type scale_to_hfov custom_function cutoff_angle env_texture_size"},
    {"lens", "intrinsics", .children = "fx fy cx cy s"},
    {"lens", "projection", .children = "p_fx p_fy p_cx p_cy tx=0 ty=0"},

    {NULL, "lidar", "yoke:gimbal", .children = LIDAR},
    {NULL, "ray", "yoke:gimbal", .children = LIDAR},
    {"lidar", "noise", "type", .children = IMAGE_NOISE},
    {"ray", "noise", "type", .children = IMAGE_NOISE},
    {NULL, "scan", .children = "horizontal vertical"},
    {"scan", "horizontal", .children = "samples resolution min_angle max_angle"},
    {"scan", "vertical", .children = "samples resolution min_angle max_angle yoke:elevations"},
    {NULL, "range", .children = "min max resolution"},

    {NULL, "horizontal", .children = "noise"},
    {NULL, "vertical", .children = "noise"},
    {NULL, "noise", "type", .children = NOISE "dynamic_bias_stddev dynamic_bias_correlation_time"},
    {NULL, "pose", .attributes = "relative_to frame degrees rotation_format"},
};

/* Names of topics and frames, and what an <include> leaves on the elements that it changes. */
static const struct schema SCHEMA = {
    RULES, COUNT_OF(RULES), "*topic *frame_id xacro:* action element_id", true, GAZEBO_LIGHTING};

/* Gazebo too reads only the block that goes with a sensor's type. */
static const char BLOCKS[] = "air_pressure air_speed altimeter camera contact force_torque gps imu "
                             "lidar logical_camera magnetometer navsat ray rfid rfidtag sonar "
                             "transceiver";

static void check_sensor(const struct reading *reading)
{
    char passed[256] = "always_on visualize enable_metrics plugin yoke:settings ";
    text_append(passed, sizeof passed, "%s", BLOCKS);
    const struct schema_rule rules[] = {{NULL, reading->element->name,
                                         "type axis yoke:name yoke:rank yoke:ros",
                                         "pose update_rate", passed},
                                        RULES[COUNT_OF(RULES) - 1]};
    schema_check(reading->loader,
                 &(struct schema){rules, COUNT_OF(rules), SCHEMA.passed, .reads_text = true},
                 reading->element);
}

/* `old` is the one <noise> for all axes that SDF had before 1.6, or NULL. */
static int read_noise_of_axes(const struct reading *reading, const char *quantity, const char *tag,
                              const struct xml *old)
{
    const struct xml *axes = xml_child(reading->block, tag);
    const struct xml *noises[] = {xml_child(axes, "x/noise"), xml_child(axes, "y/noise"),
                                  xml_child(axes, "z/noise")};
    for (size_t i = 0; i < COUNT_OF(noises); i++)
        noises[i] = noises[i] ? noises[i] : old;
    return read_noise(reading, quantity, noises, COUNT_OF(noises));
}

/* The frame in which an IMU gives its attitude. Those named after the compass follow the heading.
 */
static int read_reference(const struct reading *reading)
{
    enum { CUSTOM, ENU, NED, NWU, GRAV_UP, GRAV_DOWN };
    static const char *const words[] = {"CUSTOM",  "ENU",       "NED", "NWU",
                                        "GRAV_UP", "GRAV_DOWN", NULL};
    const struct xml *reference = xml_child(reading->block, "orientation_reference_frame");
    int choice = reading_choice(reading, "orientation_reference_frame/localization", words);
    if (!reference || choice < 0)
        return choice;
    const char *tag = choice == CUSTOM ? "custom_rpy" : "grav_dir_x";
    const char *frame = xml_attribute(xml_child(reference, tag), "parent_frame");
    bool by_compass = choice > CUSTOM && choice < GRAV_UP;
    bool in_world = by_compass || (frame && !strcmp(frame, "world"));
    bool at_start = !frame || !*frame || !strcmp(frame, "local");
    double rpy[3] = {choice == NED || choice == GRAV_DOWN ? M_PI : 0, 0,
                     choice == NED || choice == NWU ? M_PI / 2 : 0};
    double forward[3] = {1, 0, 0};
    if (reading_numbers(reading, reference, tag, choice == CUSTOM ? rpy : forward, 3) < 0)
        return -1;
    if (!in_world && (!at_start || choice != CUSTOM)) {
        loader_warn_once(reading->loader, reference->place,
                         "a <%s> in this frame is not simulated; taking it in the world's", tag);
        in_world = true;
    }
    if (choice >= GRAV_UP)
        rpy[2] = atan2(forward[1], forward[0]);
    warn_of_degrees(reading->loader, xml_child(reference, "custom_rpy"), rpy, 3);
    reading_set(reading, "reference", &(double){by_compass ? 2 : !in_world},
                1); /* enu, start, world */
    reading_set(reading, "reference_rpy", rpy, 3);
    return 0;
}

static int read_imu(struct reading *reading)
{
    const struct xml *old = xml_child(reading->block, "noise");
    old = strcmp(xml_text(old, "type", ""), "none") ? old : NULL;
    if (read_reference(reading) < 0 ||
        read_noise_of_axes(reading, "acceleration", "linear_acceleration",
                           xml_child(old, "accel")) < 0)
        return -1;
    return read_noise_of_axes(reading, "angular_velocity", "angular_velocity",
                              xml_child(old, "rate"));
}

/* SDF takes the torque about the joint's origin, unless it asks for the sensor's frame. */
static int read_force_torque(struct reading *reading)
{
    enum { CHILD, PARENT, SENSOR };
    static const char *const frames[] = {"child", "parent", "sensor", NULL};
    static const char *const directions[] = {"child_to_parent", "parent_to_child", NULL};
    const struct joint *joint = &reading->part.model->joints[reading->part.joint];
    int frame = reading_choice(reading, "frame", frames);
    int direction = reading_choice(reading, "measure_direction", directions);
    if (frame < 0 || direction < 0)
        return -1;
    bool in_parent = frame != SENSOR && (frame == PARENT) != reading->part.reversed;
    if (frame != SENSOR)
        reading->device->pose = (struct pose){joint->in_child.position, QUAT_IDENTITY};
    reading_set(reading, "frame", &(double){in_parent ? 2 : 0}, 1);
    reading_set(reading, "direction", &(double){direction == reading->part.reversed ? 1 : -1}, 1);
    if (read_noise_of_axes(reading, "force", "force", NULL) < 0)
        return -1;
    return read_noise_of_axes(reading, "torque", "torque", NULL);
}

/* It measures its velocity, as Gazebo's does, unless it is from a saved world; that says so itself.
 */
static int read_gps(struct reading *reading)
{
    static const char *const tags[][2] = {{"position_sensing", "fix"},
                                          {"velocity_sensing", "velocity"}};
    if (xml_child(reading->block, "velocity_sensing") ||
        !xml_attribute(reading->element, "yoke:rank"))
        reading_set(reading, "velocity", &(double){1}, 1);
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        const struct xml *sensing = xml_child(reading->block, tags[i][0]);
        const struct xml *level = xml_child(sensing, "horizontal/noise");
        const struct xml *noises[] = {level, level, xml_child(sensing, "vertical/noise")};
        if (read_noise(reading, tags[i][1], noises, COUNT_OF(noises)) < 0)
            return -1;
    }
    return 0;
}

/* A contact sensor feels only the collisions that it names. */
static int read_contact(struct reading *reading)
{
    const struct tag_holder *holder = reading->holder;
    const struct link *link = &reading->part.model->links[reading->part.link];
    const struct xml *first = holder->names_shape ? xml_child(reading->block, "collision") : NULL;
    double *shapes = NULL;
    size_t count = 0;
    for (size_t i = 0; first && i < link->collision_count; i++) {
        const struct xml *name = first;
        while (name && !holder->names_shape(holder, name->text, i))
            name = xml_next(name);
        if (name)
            *ARENA_APPEND(reading->loader->arena, shapes, count) = (double)i;
    }
    if (first && count == 0 && link->collision_count > 0)
        loader_warn_once(reading->loader, first->place,
                         "sensor '%s' names no <collision> of its link; letting it feel them all",
                         reading->device->name);
    if (count > 0 && count < link->collision_count)
        reading_set(reading, "shapes", shapes, count);
    return 0;
}

/* Of a <yoke:device>, whose `axis` counts those of its joint. */
static int read_axis(struct reading *reading)
{
    const struct model_part *part = &reading->part;
    const struct joint *joint = part->joint == NONE ? NULL : &part->model->joints[part->joint];
    double number = -1;
    if (xml_amount(reading->element, "axis", &number, reading->report) < 0)
        return -1;
    if (number < 0)
        return 0;
    if (!joint || number >= (double)joint->axis_count)
        return report_error(reading->report, reading->element->place,
                            "this device is on an axis that its %s lacks; move it to a joint that "
                            "has it",
                            joint ? "joint" : "link");
    reading->device->axis =
        joint->first_axis +
        (part->axes_reversed ? joint->axis_count - 1 - (size_t)number : (size_t)number);
    return 0;
}

/* To simulate another type of <sensor>, add its row here and the rules of its block above. */
static const struct sensor_type {
    const char *names;  /* Gazebo's, classic and new */
    const char *device; /* Yoke's type */
    const char *blocks; /* the names of the child that has its settings */
    int (*read)(struct reading *reading);
    double usual_rate; /* where the file gives none; 0 is every step */
    bool needs_joint;
} TYPES[] = {
    {"imu", "imu", "imu", .read = read_imu},
    {"force_torque", "force_torque", "force_torque", read_force_torque, .needs_joint = true},
    {"contact", "contact", "contact", .read = read_contact},
    {"navsat gps", "gps", "navsat gps", .read = read_gps},
    {"air_pressure", "barometer", "air_pressure", .read = read_pressure_sensor},
    {"air_speed", "airspeed", "air_speed", .read = read_pressure_sensor},
    {"magnetometer", "magnetometer", "magnetometer", .read = read_magnetometer},
    {"sonar rangefinder", "rangefinder", "sonar lidar ray", .read = read_rangefinder},
    {"camera multicamera depth depth_camera rgbd rgbd_camera segmentation segmentation_camera",
     "camera", "camera", read_camera, .usual_rate = 30},
    {"lidar gpu_lidar ray gpu_ray", "lidar", "lidar ray", read_lidar, .usual_rate = 10},
};

/* Each child of <yoke:settings> is a key of the device, with its numbers or its <joint>s. */
static int read_settings(const struct reading *reading)
{
    struct arena *arena = reading->loader->arena;
    const struct xml *settings = xml_child(reading->element, "yoke:settings");
    for (const struct xml *key = xml_first(settings); key; key = key->next) {
        if (xml_child(key, "joint")) {
            reading_set_joints(reading, arena_text(arena, key->name), key, "joint");
            continue;
        }
        size_t count = words_split(arena, key->text).count;
        double *numbers = ARENA_NEW(arena, double, count);
        if (xml_numbers(key, NULL, numbers, count, reading->report) < 0)
            return -1;
        reading_set(reading, arena_text(arena, key->name), numbers, count);
    }
    return 0;
}

/* These have the name of the axis or the control that they act on. */
#define NAMED_AFTER_OTHERS "rotor control_filter"

static bool is_taken(const struct reading *reading, const char *name)
{
    const struct model *model = reading->part.model;
    if (schema_lists(NAMED_AFTER_OTHERS, reading->device->type))
        return false;
    for (size_t i = 0; i < model->device_count; i++)
        if (!strcmp(model->devices[i].name, name) &&
            !schema_lists(NAMED_AFTER_OTHERS, model->devices[i].type))
            return true;
    return false;
}

/* SDF lists sensors link by link, so a saved world also says in which order they were. */
static void insert_by_rank(struct model *model, struct device_description device, const char *rank,
                           struct arena *arena)
{
    uint64_t number;
    device.rank = rank && number_parse_whole(rank, &number) ? (size_t)number : 0;
    size_t at = device.rank ? 0 : model->device_count;
    while (at < model->device_count && model->devices[at].rank <= device.rank)
        at++;
    *ARENA_APPEND(arena, model->devices, model->device_count) = device;
    memmove(model->devices + at + 1, model->devices + at,
            (model->device_count - 1 - at) * sizeof device);
    model->devices[at] = device;
}

/* Gazebo's names are unique only within a link or joint. */
int add_device(const struct reading *reading, const char *name)
{
    struct arena *arena = reading->loader->arena;
    struct model *model = reading->part.model;
    const struct tag_holder *holder = reading->holder;
    if (model->device_count >= MOST_SENSORS)
        return report_error(reading->report, reading->element->place,
                            "there are too many sensors; the limit is %d", MOST_SENSORS);
    char *unique =
        arena_format(arena, "%s%.*s", reading->device->axis == NONE ? holder->prefix : "",
                     MOST_NAME_BYTES, name);
    if (is_taken(reading, unique))
        unique = arena_format(arena, "%s::%.*s", holder->name, MOST_NAME_BYTES, name);
    text_make_printable(unique);
    if (is_taken(reading, unique))
        return report_error(reading->report, reading->element->place,
                            "there is already a sensor '%s'; rename one of them", unique);
    reading->device->name = unique;
    insert_by_rank(model, *reading->device, xml_attribute(reading->element, "yoke:rank"), arena);
    return 0;
}

static int read_mount(const struct reading *reading)
{
    const struct tag_holder *holder = reading->holder;
    struct pose *pose = &reading->device->pose;
    if ((holder->read_mount
             ? holder->read_mount(holder, reading->element, pose)
             : gazebo_read_pose(reading->loader, xml_child(reading->element, "pose"), pose)) < 0)
        return -1;
    if (reading->part.joint != NONE)
        *pose = pose_compose(reading->part.model->joints[reading->part.joint].in_child, *pose);
    return 0;
}

static int read_device(struct reading reading, const struct sensor_type *type, const char *name)
{
    struct device_description device = {type->device, name, reading.element->place,
                                        reading.part.link, .axis = NONE};
    reading.device = &device;
    double rate = 0;
    if (read_mount(&reading) < 0 ||
        reading_numbers(&reading, reading.element, "update_rate", &rate, 1) < 0)
        return -1;
    if (rate > 1e-9)
        reading_set(&reading, "rate", &rate, 1);
    if (reading.block)
        schema_check(reading.loader, &SCHEMA, reading.block);
    int status = type->read ? type->read(&reading) : 0;
    if (status != 0)
        return status == LEFT_OUT ? 0 : -1;
    read_sensor_names(&reading);
    if (xml_is(reading.element, "sensor") && read_sensor_plugins(&reading) < 0)
        return -1;
    if (type->usual_rate > 0 && !description_get(&device, "rate").count)
        reading_set(&reading, "rate", &type->usual_rate, 1);
    if (xml_attribute(reading.element, "yoke:ros"))
        device.ros_names =
            arena_text(reading.loader->arena, xml_attribute(reading.element, "yoke:ros"));
    return read_settings(&reading) < 0 ? -1 : add_device(&reading, name);
}

/* Gazebo Classic's stereo camera has a <camera> for each eye. */
static int read_cameras(struct reading reading, const struct sensor_type *type, const char *name)
{
    for (; reading.block; reading.block = xml_next(reading.block)) {
        const char *eye = xml_require(reading.block, "name", reading.report);
        if (!eye ||
            read_device(reading, type, arena_format(reading.loader->arena, "%s_%s", name, eye)) < 0)
            return -1;
    }
    return 0;
}

int gazebo_read_sensor(const struct tag_holder *holder, const struct xml *element)
{
    struct loader *loader = holder->loader;
    const char *given = xml_require(element, "type", loader->report);
    if (!given)
        return -1;
    const struct sensor_type *type = NULL,
                             any = {given, arena_text(loader->arena, given), .read = read_axis};
    const char *meant = true_sensor_type(loader, element, given);
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        type = schema_lists(TYPES[i].names, meant) ? &TYPES[i] : type;
    type = xml_is(element, "yoke:device") ? &any : type;
    const struct model_part *part = &holder->part;
    if (!type || !part->model || part->link == NONE || (type->needs_joint && part->joint == NONE)) {
        loader_warn_once(loader, element->place, "a sensor of type '%.100s' %s", given,
                         !type               ? "is not simulated"
                         : type->needs_joint ? "can read nothing here; put it on a joint"
                                             : "can read nothing here; put it on a link");
        return 0;
    }
    const char *name = xml_require(element, "name", loader->report);
    const char *original = xml_attribute(element, "yoke:name");
    struct reading reading = {
        holder, loader, loader->report, element, child_among(element, type->blocks), .part = *part};
    if (!name)
        return -1;
    check_sensor(&reading);
    if (reading.block && !strcmp(given, "multicamera"))
        return read_cameras(reading, type, name);
    if (xml_next(reading.block))
        loader_warn_once(loader, xml_next(reading.block)->place,
                         "<sensor> has another <%s>; using the first", reading.block->name);
    return read_device(reading, type, original ? original : name);
}
