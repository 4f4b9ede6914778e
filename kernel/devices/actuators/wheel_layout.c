/* Measures a drive in its model: where each wheel is, how large, and which way round it turns. */
#include "kernel/devices/actuators/wheel_drive.h"

/* Joints that are nearer than this to the centre line, in metres, are on neither side. */
#define ON_CENTRE 1e-4

struct layout {
    struct wheel_drive *drive;
    const struct device *device;
    const struct model *model;
    struct pose *poses; /* of each link in the device's link, at the start */
    struct report *report;
};

static const struct joint *joint_of(const struct model *model, const struct drive_joint *joint)
{
    return &model->joints[model->axes[joint->axis].joint];
}

/* In the device's link. */
static struct vec3 direction_of(const struct layout *layout, const struct drive_joint *own)
{
    const struct joint *joint = joint_of(layout->model, own);
    return quat_rotate(pose_compose(layout->poses[joint->child], joint->in_child).rotation,
                       layout->model->axes[own->axis].direction);
}

/* How far a wheel's shape reaches from its axle; 0 for one that cannot roll. */
static double radius_of(const struct shape *shape, const struct joint *joint, struct vec3 axle)
{
    if (shape->type != YOKE_MESH)
        return shape->type == YOKE_BOX || shape->type == YOKE_PLANE ? 0 : shape->size.x / 2;
    struct pose in_joint = pose_compose(pose_inverse(joint->in_child), shape->pose);
    double radius = 0;
    for (size_t i = 0; i < shape->mesh->vertex_count; i++) {
        struct vec3 vertex = pose_apply(in_joint, mesh_vertex(shape->mesh, i));
        radius = fmax(radius, vec3_norm(vec3_flatten(vertex, axle)));
    }
    return radius;
}

/* The wheel's largest shape is its tyre. NULL if it has none. */
static const struct shape *find_tyre(const struct model *model, const struct drive_joint *wheel,
                                     double *radius)
{
    const struct joint *joint = joint_of(model, wheel);
    const struct link *link = &model->links[joint->child];
    const struct shape *tyre = NULL;
    *radius = 0;
    for (size_t i = 0; i < link->collision_count; i++) {
        double own = radius_of(&link->collisions[i], joint, model->axes[wheel->axis].direction);
        if (own > *radius)
            *radius = own, tyre = &link->collisions[i];
    }
    return tyre;
}

static int refuse(const struct layout *layout, size_t axis, const char *problem)
{
    return report_error(layout->report, layout->device->place, "the joint '%s' of the drive %s",
                        layout->model->axes[axis].name, problem);
}

static int list_joints(const struct layout *layout, struct arena *arena)
{
    struct wheel_drive *drive = layout->drive;
    drive->wheel_count = drive->wheel_axes.count;
    drive->joint_count = drive->wheel_count + drive->steering_axes.count;
    drive->joints = ARENA_NEW(arena, struct drive_joint, drive->joint_count);
    bool *is_listed = ARENA_NEW(arena, bool, layout->model->axis_count);
    for (size_t i = 0; i < drive->joint_count; i++) {
        bool is_wheel = i < drive->wheel_count;
        size_t index = drive->joints[i].axis =
            (size_t)(is_wheel ? drive->wheel_axes.values[i]
                              : drive->steering_axes.values[i - drive->wheel_count]);
        const struct axis *axis = &layout->model->axes[index];
        if (axis->slides || axis->leader != NONE ||
            layout->model->joints[axis->joint].axis_count != 1)
            return refuse(layout, index, "cannot be turned; name a revolute one that mimics none");
        if (is_listed[index])
            return refuse(layout, index, "is listed twice; take one out");
        is_listed[index] = true;
    }
    return 0;
}

/* Forward is the link's x axis. In a link that faces sideways, it is the way in which the first
 * wheel rolls at a positive speed. */
static struct quat find_heading(const struct layout *layout)
{
    struct vec3 axle = direction_of(layout, layout->drive->joints);
    return fabs(axle.y) > 0.5 ? QUAT_IDENTITY : quat_about(vec3_basis(2), atan2(-axle.x, axle.y));
}

static bool hangs_from_steering(const struct layout *layout, size_t link)
{
    const struct wheel_drive *drive = layout->drive;
    for (; link != NONE; link = model_parent(layout->model, link))
        for (size_t i = drive->wheel_count; i < drive->joint_count; i++)
            if (joint_of(layout->model, &drive->joints[i])->child == link)
                return true;
    return false;
}

/* Its position is still measured from the link's origin. */
static int place_joint(const struct layout *layout, struct drive_joint *own, bool is_wheel)
{
    const struct joint *joint = joint_of(layout->model, own);
    struct quat heading = layout->drive->frame.rotation;
    struct vec3 direction = quat_unrotate(heading, direction_of(layout, own));
    double along = is_wheel ? direction.y : direction.z;
    if (fabs(along) < 0.5)
        return refuse(layout, own->axis,
                      is_wheel ? "does not roll the base forwards; list only wheels with parallel "
                                 "axles, and give a 'link' whose z axis points up"
                               : "does not steer; name one whose axis is upright");
    own->sign = copysign(1, along);
    const struct shape *tyre = is_wheel ? find_tyre(layout->model, own, &own->radius) : NULL;
    /* A mesh's origin can be anywhere. */
    struct pose centre = tyre && tyre->type != YOKE_MESH ? tyre->pose : joint->in_child;
    struct vec3 at =
        quat_unrotate(heading, pose_apply(layout->poses[joint->child], centre.position));
    own->x = at.x, own->y = at.y;
    own->is_steered = hangs_from_steering(layout, joint->child);
    own->radius = layout->drive->wheel_radius > 0 ? layout->drive->wheel_radius : own->radius;
    if (is_wheel && own->radius == 0)
        return refuse(layout, own->axis, "has no round shape to measure; give a 'wheel_radius'");
    return 0;
}

static int find_origin(const struct layout *layout)
{
    struct wheel_drive *drive = layout->drive;
    struct vec3 sum = {0};
    double fixed = 0;
    for (size_t i = 0; i < drive->wheel_count; i++) {
        sum.x += drive->joints[i].is_steered ? 0 : drive->joints[i].x;
        sum.y += drive->joints[i].y;
        fixed += !drive->joints[i].is_steered;
    }
    if (fixed == 0 && drive->wheelbase == 0)
        return report_error(layout->report, layout->device->place,
                            "all the wheels of the drive are steered; give its 'wheelbase'");
    struct vec3 origin = {fixed > 0 ? sum.x / fixed
                                    : drive->joints[drive->wheel_count].x - drive->wheelbase,
                          sum.y / (double)drive->wheel_count, 0};
    drive->frame.position = quat_rotate(drive->frame.rotation, origin);
    for (size_t i = 0; i < drive->joint_count; i++)
        drive->joints[i].x -= origin.x, drive->joints[i].y -= origin.y;
    return 0;
}

/* A length that the keys give takes the place of the measured one, on the same side. */
static double given_or(double given, double measured)
{
    return given > 0 && fabs(measured) > ON_CENTRE ? copysign(given, measured) : measured;
}

/* As the tyre's direction of friction says, or else as on the usual base, on which the rollers
 * that touch the ground form a diamond. */
static double find_slant(const struct layout *layout, const struct drive_joint *wheel)
{
    double radius;
    const struct shape *tyre = find_tyre(layout->model, wheel, &radius);
    if (!tyre || !tyre->traction.in_link)
        return -copysign(1, wheel->x * wheel->y);
    struct vec3 grip = quat_unrotate(
        layout->drive->frame.rotation,
        quat_rotate(layout->poses[tyre->traction.link].rotation, tyre->traction.direction));
    if (shape_friction2(tyre) > tyre->friction)
        grip = vec3_cross(vec3_basis(2), grip);
    return fabs(grip.x) > 0.1 ? grip.y / grip.x : 0;
}

/* Odometry finds the twist that fits the wheels' speeds best, by least squares. */
static int invert_wheels(const struct layout *layout)
{
    struct wheel_drive *drive = layout->drive;
    bool is_mecanum = layout->device->type == &mecanum_device;
    struct tensor sum = {.yy = !is_mecanum};
    for (struct drive_joint *w = drive->joints; w < drive->joints + drive->wheel_count; w++) {
        w->x = given_or(drive->wheelbase / 2, w->x);
        w->slant = is_mecanum ? find_slant(layout, w) : 0;
        struct vec3 row = wheel_row(w);
        sum.xx += 1, sum.xy += row.y, sum.xz += row.z;
        sum.yy += row.y * row.y, sum.yz += row.y * row.z, sum.zz += row.z * row.z;
    }
    double volume =
        vec3_dot(tensor_apply(sum, vec3_basis(0)),
                 vec3_cross(tensor_apply(sum, vec3_basis(1)), tensor_apply(sum, vec3_basis(2))));
    if (!(volume > ON_CENTRE * ON_CENTRE))
        return report_error(layout->report, layout->device->place,
                            "these wheels cannot turn the base; list %s",
                            is_mecanum ? "one at each corner" : "those of both sides");
    drive->inverse = tensor_inverse(sum);
    return 0;
}

/* On a path of curvature k, a joint at (x, y) steers by atan(k x / (1 - k y)). The inner one
 * reaches its stop first. */
static int limit_curvature(const struct layout *layout)
{
    struct wheel_drive *drive = layout->drive;
    drive->most_curvature = INFINITY;
    for (size_t i = drive->wheel_count; i < drive->joint_count; i++) {
        struct drive_joint *joint = &drive->joints[i];
        const struct axis *axis = &layout->model->axes[joint->axis];
        joint->x = given_or(drive->wheelbase, joint->x);
        joint->y = given_or(drive->kingpin_width / 2, joint->y);
        if (fabs(joint->x) < ON_CENTRE)
            return refuse(layout, joint->axis, "is on the fixed axle; name one that steers");
        double stop = tan(clamp(fmin(axis->upper, -axis->lower), 0, 1.5));
        drive->most_curvature =
            fmin(drive->most_curvature, fmin(tan(drive->steering_limit) / fabs(joint->x),
                                             stop / (fabs(joint->x) + stop * fabs(joint->y))));
    }
    return 0;
}

int wheel_drive_measure(struct device *device, const struct device_setup *setup)
{
    struct wheel_drive *drive = device->parameters;
    const struct model *model = setup->model;
    bool is_car = device->type == &ackermann_device;
    if (!drive->wheel_axes.count || (is_car && !drive->steering_axes.count))
        return report_error(setup->report, device->place,
                            "the drive has no '%s'; list the joints, as in [left, right]",
                            drive->wheel_axes.count ? "steering" : "wheels");
    struct layout layout = {drive, device, model,
                            ARENA_NEW(setup->arena, struct pose, model->link_count), setup->report};
    model_link_poses(model, layout.poses);
    struct pose back = pose_inverse(layout.poses[device->link]);
    for (size_t i = 0; i < model->link_count; i++)
        layout.poses[i] = pose_compose(back, layout.poses[i]);
    if (list_joints(&layout, setup->arena) < 0)
        return -1;
    drive->frame.rotation = find_heading(&layout);
    for (size_t i = 0; i < drive->joint_count; i++)
        if (place_joint(&layout, &drive->joints[i], i < drive->wheel_count) < 0)
            return -1;
    if (find_origin(&layout) < 0)
        return -1;
    for (size_t i = 0; i < drive->wheel_count; i++)
        drive->joints[i].y = given_or(drive->wheel_separation / 2, drive->joints[i].y);
    return is_car ? limit_curvature(&layout) : invert_wheels(&layout);
}

/* A wheel that has links of its own is taken to have real rollers. */
void wheel_drive_fit_rollers(const struct device *device, struct model *model)
{
    const struct wheel_drive *drive = device->parameters;
    for (size_t i = 0; device->type == &mecanum_device && i < drive->wheel_count; i++) {
        const struct drive_joint *wheel = &drive->joints[i];
        size_t link = joint_of(model, wheel)->child;
        bool is_plain = !model->native;
        for (size_t k = 0; k < model->joint_count; k++)
            is_plain &= model->joints[k].parent != link || !model->joints[k].axis_count;
        for (size_t k = 0; is_plain && k < model->links[link].collision_count; k++) {
            struct shape *shape = &model->links[link].collisions[k];
            if (shape->traction.in_link)
                continue;
            shape_set_friction2(shape, 0);
            shape->traction.in_link = true;
            shape->traction.link = device->link;
            shape->traction.direction =
                quat_rotate(drive->frame.rotation, vec3_unit((struct vec3){1, wheel->slant, 0}));
        }
    }
}

/* A caster is often modelled as a ball that is fixed to the base, and must then slide. With
 * friction like the tyres', its drag makes them slip, so the base turns far less than its odometry
 * says. */
void wheel_drive_warn_of_casters(const struct device *device, const struct model *model,
                                 struct arena *arena, struct report *report)
{
    const double sticky = 0.5,
                 near = 0.02; /* a coefficient of friction; a part of a tyre's radius */
    const struct drive_joint *wheel = ((const struct wheel_drive *)device->parameters)->joints;
    double radius;
    if (device->type != &differential_device || model->native || !find_tyre(model, wheel, &radius))
        return;
    struct pose *poses = ARENA_NEW(arena, struct pose, model->link_count);
    model_link_poses(model, poses);
    struct pose back = pose_inverse(poses[device->link]);
    const struct joint *axle = joint_of(model, wheel);
    double floor =
        pose_apply(back, pose_apply(poses[axle->child], axle->in_child.position)).z - radius;
    for (size_t i = 0; i < model->link_count; i++) {
        const struct link *link = &model->links[i];
        if (model_body_of(model, i) != model_body_of(model, device->link))
            continue;
        for (size_t k = 0; k < link->collision_count; k++) {
            const struct shape *ball = &link->collisions[k];
            double bottom =
                pose_apply(back, pose_apply(poses[i], ball->pose.position)).z - ball->size.x / 2;
            if (ball->type != YOKE_SPHERE || ball->friction < sticky ||
                bottom > floor + near * radius)
                continue;
            report_warning(
                report, link->place,
                "the ball of '%s' is fixed and has a friction of %g, so it drags and the "
                "wheels may slip; if it is a caster, give it a friction of 0",
                link->name, ball->friction);
            break;
        }
    }
}
