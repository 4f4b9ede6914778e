/* Describes the sensors and cameras of a compiled MJCF file as devices, which show the numbers that
 * the engine reads out of MuJoCo. */
#include <string.h>

#include "kernel/formats/mjcf/reader.h"

/* A camera that has no resolution gets that of MuJoCo's own offscreen images. */
enum { USUAL_WIDTH = 640, USUAL_HEIGHT = 480 };

/* The kinds of sensor that Yoke has too. They also give their value as this quantity of its own. */
static const struct {
    const char *type, *quantity;
    double sign;
} COUNTERPARTS[mjSENS_USER + 1] = {
    [mjSENS_TOUCH] = {"contact", "force", 1},
    [mjSENS_ACCELEROMETER] = {"imu", "acceleration", 1},
    [mjSENS_GYRO] = {"imu", "angular_velocity", 1},
    [mjSENS_FORCE] = {"force_torque", "force", -1},
    [mjSENS_TORQUE] = {"force_torque", "torque", -1},
};

/* Of those whose elements all have one. The second is for a joint that slides. */
static const char *const UNITS[mjSENS_USER + 1][2] = {
    [mjSENS_TOUCH] = {"N"},
    [mjSENS_ACCELEROMETER] = {"m/s^2"},
    [mjSENS_VELOCIMETER] = {"m/s"},
    [mjSENS_GYRO] = {"rad/s"},
    [mjSENS_FORCE] = {"N"},
    [mjSENS_TORQUE] = {"Nm"},
    [mjSENS_JOINTPOS] = {"rad", "m"},
    [mjSENS_JOINTVEL] = {"rad/s", "m/s"},
    [mjSENS_JOINTACTFRC] = {"Nm", "N"},
    [mjSENS_BALLANGVEL] = {"rad/s"},
    [mjSENS_JOINTLIMITPOS] = {"rad", "m"},
    [mjSENS_JOINTLIMITVEL] = {"rad/s", "m/s"},
    [mjSENS_JOINTLIMITFRC] = {"Nm", "N"},
    [mjSENS_FRAMEPOS] = {"m"},
    [mjSENS_FRAMELINVEL] = {"m/s"},
    [mjSENS_FRAMEANGVEL] = {"rad/s"},
    [mjSENS_FRAMELINACC] = {"m/s^2"},
    [mjSENS_FRAMEANGACC] = {"rad/s^2"},
    [mjSENS_SUBTREECOM] = {"m"},
    [mjSENS_SUBTREELINVEL] = {"m/s"},
    [mjSENS_GEOMDIST] = {"m"},
    [mjSENS_GEOMFROMTO] = {"m"},
    [mjSENS_E_POTENTIAL] = {"J"},
    [mjSENS_E_KINETIC] = {"J"},
    [mjSENS_CLOCK] = {"s"},
};

static struct native_reading value_of(const struct describer *describer, size_t sensor)
{
    const mjModel *m = describer->compiled;
    int type = m->sensor_type[sensor];
    bool slides = UNITS[type][1] && m->jnt_type[m->sensor_objid[sensor]] == mjJNT_SLIDE;
    const char *unit =
        type == mjSENS_RANGEFINDER && m->sensor_dim[sensor] == 1 ? "m" : UNITS[type][slides];
    return (struct native_reading){"value",
                                   describer->native->inner_state_size +
                                       (size_t)m->sensor_adr[sensor],
                                   (size_t)m->sensor_dim[sensor],
                                   1,
                                   unit ? unit : "",
                                   m->sensor_datatype[sensor] == mjDATATYPE_QUATERNION};
}

static void add_reading(const struct describer *describer, struct device_description *device,
                        struct native_reading reading)
{
    *ARENA_APPEND(describer->arena, device->readings, device->reading_count) = reading;
}

static struct device_description *add_device(const struct describer *describer, const char *type,
                                             int name, size_t link, struct pose pose)
{
    struct model *model = describer->model;
    struct device_description *device =
        ARENA_APPEND(describer->arena, model->devices, model->device_count);
    *device = (struct device_description){
        type, name_at(describer, name), model->place, link, NONE, .pose = pose};
    return device;
}

/* The sensors at one site that have the same counterpart share it, and it goes by the first one's
 * name. `counterparts` has the index of its device, by site and type. */
static void describe_sensor(const struct describer *describer, size_t sensor,
                            struct table *counterparts, struct arena *scratch)
{
    const mjModel *m = describer->compiled;
    struct model *model = describer->model;
    int kind = m->sensor_type[sensor];
    bool on_site = m->sensor_objtype[sensor] == mjOBJ_SITE;
    size_t site = (size_t)m->sensor_objid[sensor],
           body = on_site ? (size_t)m->site_bodyid[site] : 0;
    size_t link = describer->links[body];
    const char *type = body ? COUNTERPARTS[kind].type : NULL;
    if (link == 0 && (kind == mjSENS_FORCE || kind == mjSENS_TORQUE))
        type = NULL; /* Yoke's needs a joint */
    const char *key = arena_format(scratch, "%zu %s", site, type ? type : "");
    const size_t *shared = type ? table_get(counterparts, key) : NULL;
    size_t own = model->device_count;
    struct native_reading value = value_of(describer, sensor);
    add_reading(describer,
                add_device(describer, type && !shared ? type : NATIVE_SENSOR,
                           m->name_sensoradr[sensor], link,
                           on_site ? site_pose(m, site) : POSE_IDENTITY),
                value);
    if (!type)
        return;
    if (!shared)
        table_put(counterparts, key, ARENA_COPY(scratch, &own, 1), scratch);
    struct device_description *device = &model->devices[shared ? *shared : own];
    value.quantity = COUNTERPARTS[kind].quantity;
    value.sign = COUNTERPARTS[kind].sign;
    add_reading(describer, device, value);
    value.quantity = "touching";
    if (kind == mjSENS_TOUCH)
        add_reading(describer, device, value);
}

static void set(const struct describer *describer, struct device_description *device,
                const char *key, double value)
{
    description_set(device, key, (struct numbers){&value, 1}, device->place, describer->arena);
}

static void describe_lens(const struct describer *describer, size_t camera,
                          struct device_description *device)
{
    const mjModel *m = describer->compiled;
    const int *resolution = m->cam_resolution + 2 * camera;
    const float *size = m->cam_sensorsize + 2 * camera, *lens = m->cam_intrinsic + 4 * camera;
    bool sized = resolution[0] > 1 || resolution[1] > 1;
    double width = sized ? resolution[0] : USUAL_WIDTH,
           height = sized ? resolution[1] : USUAL_HEIGHT;
    set(describer, device, "width", width);
    set(describer, device, "height", height);
    if (size[0] > 0 && size[1] > 0) {
        set(describer, device, "fx", lens[0] / size[0] * width);
        set(describer, device, "fy", lens[1] / size[1] * height);
        set(describer, device, "cx", (width - 1) / 2 - lens[2] / size[0] * width);
        set(describer, device, "cy", (height - 1) / 2 - lens[3] / size[1] * height);
    } else {
        double fov = 2 * atan(tan(m->cam_fovy[camera] * M_PI / 360) * width / height);
        set(describer, device, "fov", clamp(fov, 1e-6, 3.14));
    }
    double distortion[DISTORTION_TERMS],
        range[] = {m->vis.map.znear * m->stat.extent, m->vis.map.zfar * m->stat.extent};
    for (size_t i = 0; i < DISTORTION_TERMS; i++)
        distortion[i] = m->cam_distortion[mjNDISTCOEF * camera + i];
    if (!mju_isZero(distortion, DISTORTION_TERMS))
        description_set(device, "distortion", (struct numbers){distortion, DISTORTION_TERMS},
                        device->place, describer->arena);
    if (range[0] < range[1])
        description_set(device, "range", (struct numbers){range, 2}, device->place,
                        describer->arena);
    set(describer, device, "segmentation", (m->cam_output[camera] & mjCAMOUT_SEG) != 0);
    set(describer, device, "on_demand", true);
}

/* MuJoCo places a camera that is not simply fixed to a link. */
static void describe_camera(const struct describer *describer, size_t camera)
{
    const mjModel *m = describer->compiled;
    struct mjcf_source *source = describer->source;
    size_t body = (size_t)m->cam_bodyid[camera];
    struct pose pose = {vec3_load(m->cam_pos + 3 * camera),
                        camera_rotation(quat_load(m->cam_quat + 4 * camera))};
    struct device_description *device =
        add_device(describer, "camera", m->name_camadr[camera], describer->links[body], pose);
    describe_lens(describer, camera, device);
    if (m->cam_mode[camera] == mjCAMLIGHT_FIXED && has_link(describer, body))
        return;
    size_t first = describer->native->inner_state_size + source->sensor_value_count +
                   POSE_NUMBERS * source->camera_count;
    add_reading(describer, device, (struct native_reading){"pose", first, POSE_NUMBERS, .sign = 1});
    *ARENA_APPEND(describer->arena, source->cameras, source->camera_count) = device->name;
}

void describe_sensors(const struct describer *describer)
{
    const mjModel *m = describer->compiled;
    struct mjcf_source *source = describer->source;
    struct arena scratch = {0};
    struct table counterparts = {0};
    source->sensor_value_count = (size_t)m->nsensordata;
    for (size_t i = 0; i < (size_t)m->nsensor; i++) {
        source->senses_forces |= m->sensor_needstage[i] == mjSTAGE_ACC;
        source->casts_rays |= m->sensor_type[i] == mjSENS_RANGEFINDER;
        source->has_tactile |= m->sensor_type[i] == mjSENS_TACTILE;
        if (m->sensor_dim[i] > 0)
            describe_sensor(describer, i, &counterparts, &scratch);
    }
    arena_free(&scratch);
    for (size_t i = 0; i < (size_t)m->ncam; i++)
        if (m->cam_projection[i] == mjPROJ_PERSPECTIVE)
            describe_camera(describer, i);
}
