/* <joint>. */
#include <string.h>

#include "kernel/formats/sdf/sdf.h"
#include "kernel/model/mounting.h"
#include "shm/base/text.h"

static const struct joint_type {
    const char *name;
    size_t axis_count;
    bool has_range;
    struct {
        const char *element, *suffix;
        bool slides;
    } axes[3];
} TYPES[] = {
    {.name = "fixed"},
    {"revolute", 1, true, {{"axis", NULL, false}}},
    {"continuous", 1, false, {{"axis", NULL, false}}},
    {"prismatic", 1, true, {{"axis", NULL, true}}},
    {"screw", 2, true, {{"axis", NULL, false}, {NULL, "slide", true}}},
    {"universal", 2, true, {{"axis", "axis", false}, {"axis2", "axis2", false}}},
    {"revolute2", 2, true, {{"axis", "axis", false}, {"axis2", "axis2", false}}},
    {"gearbox", 2, false, {{"axis", "axis", false}, {"axis2", "axis2", false}}},
    {"ball", 3, false, {{"axis", "x", false}, {"axis", "y", false}, {"axis", "z", false}}},
};

static int read_direction(struct sdf *sdf, struct frame *joint, const struct xml *element,
                          struct vec3 *direction)
{
    const struct xml *xyz = xml_child(element, "xyz");
    const char *name = xml_attribute(xyz, "expressed_in");
    double given[3] = {0, 0, 1};
    bool in_model = element && joint->version < 5;
    if (xml_numbers(xyz, NULL, given, 3, sdf->report) < 0 ||
        sdf_switch(sdf, element, "use_parent_model_frame", &in_model) < 0)
        return -1;
    double length = vec3_norm(vec3_load(given));
    if (length < 1e-12)
        return report_error(sdf->report, xyz->place,
                            "<xyz> is zero; a joint that moves needs a direction");
    /* libsdformat obeys <use_parent_model_frame> only before 1.7. */
    struct frame *frame = in_model && joint->version < 7 ? joint->owner : joint;
    if (element && in_model && joint->version >= 7)
        loader_warn_once(sdf->loader, element->place,
                         "<use_parent_model_frame> means nothing since SDF 1.7; write "
                         "<xyz expressed_in=\"__model__\">");
    if (name && *name)
        frame = sdf_find_frame(sdf, joint->owner, name, xyz->place);
    struct pose pose;
    if (!frame || sdf_frame_in(sdf, frame, joint, &pose) < 0)
        return -1;
    *direction = quat_rotate(pose.rotation, vec3_scale(vec3_load(given), 1 / length));
    return 0;
}

static int read_range(struct sdf *sdf, const struct sdf_joint *joint, size_t number,
                      struct axis *axis)
{
    const struct xml *limit = xml_child(joint->elements[number], "limit");
    return axis_read_range(sdf->loader, limit, false, joint->frame->label, axis);
}

static int read_axis(struct sdf *sdf, struct sdf_joint *joint, size_t number, bool has_range)
{
    const struct xml *element = joint->elements[number];
    struct axis *axis = &joint->axes[number];
    size_t left = joint->joint.axis_count - number;
    if (joint->joint.ball && left <= 3) {
        axis->direction = vec3_basis(3 - left);
        axis->slides = false;
    } else if (read_direction(sdf, joint->frame, element, &axis->direction) < 0 ||
               (has_range && read_range(sdf, joint, number, axis) < 0)) {
        return -1;
    }
    if (axis_read_dynamics(element, false, axis, sdf->report) < 0 ||
        gazebo_read_saved_drive(sdf->loader, xml_child(element, "yoke:drive"), axis) < 0 ||
        gazebo_read_saved_wiring(sdf->loader, xml_child(element, "yoke:wiring"), axis) < 0 ||
        sdf_amount(sdf, element, "dynamics/yoke:armature", &axis->armature) < 0 ||
        sdf_amount(sdf, element, "dynamics/spring_stiffness", &axis->stiffness) < 0)
        return -1;
    return sdf_number(sdf, element, "dynamics/spring_reference", &axis->spring_reference);
}

static int read_axes(struct sdf *sdf, struct sdf_joint *joint, const struct joint_type *type)
{
    const struct xml *element = joint->frame->element;
    joint->joint.type = type->name;
    joint->joint.axis_count = type->axis_count;
    joint->joint.ball = !strcmp(type->name, "ball");
    joint->screw = !strcmp(type->name, "screw");
    for (size_t i = 0; i < type->axis_count; i++) {
        const char *name = type->axes[i].element;
        joint->elements[i] = name ? xml_child(element, name) : NULL;
        joint->axes[i] = axis_default(type->axes[i].suffix, type->axes[i].slides, vec3_basis(2));
        if (read_axis(sdf, joint, i, type->has_range) < 0)
            return -1;
    }
    if (joint->screw)
        joint->axes[1].direction = joint->axes[0].direction;
    struct axis range = axis_default(NULL, false, vec3_basis(2));
    if (joint->joint.ball && read_range(sdf, joint, 0, &range) < 0)
        return -1;
    if (isfinite(range.lower) || isfinite(range.upper))
        loader_warn_once(sdf->loader, element->place, "the range of a ball joint is not simulated");
    return 0;
}

/* Reads <yoke:axes>, in which a saved world holds a joint that SDF has no type for. */
static int read_listed_axes(struct sdf *sdf, struct sdf_joint *joint, const struct xml *list)
{
    size_t count = 0;
    if (!xml_require(list, "type", sdf->report) ||
        xml_bool(list, "ball", &joint->joint.ball, sdf->report) < 0)
        return -1;
    for (const struct xml *child = list->first_child; child; child = child->next, count++) {
        if (count >= MOST_JOINT_AXES)
            continue;
        joint->elements[count] = child;
        joint->axes[count] = axis_default(xml_attribute(child, "name"), false, vec3_basis(2));
        if (xml_bool(child, "slides", &joint->axes[count].slides, sdf->report) < 0)
            return -1;
    }
    if (count > MOST_JOINT_AXES || (joint->joint.ball && count < 3))
        return report_error(sdf->report, list->place,
                            "<%s> lists %zu axes; give at most %d, and 3 or more for a ball",
                            list->name, count, MOST_JOINT_AXES);
    char *type = arena_format(sdf->loader->arena, "%.31s", xml_attribute(list, "type"));
    text_make_printable(type);
    joint->joint.type = type;
    joint->joint.axis_count = count;
    joint->screw = false;
    for (size_t i = 0; i < count; i++)
        if (read_axis(sdf, joint, i, true) < 0)
            return -1;
    return 0;
}

void sdf_reverse_joint(struct sdf_joint *joint)
{
    const struct sdf_joint before = *joint;
    joint->parent = before.child;
    joint->child = before.parent;
    joint->joint.in_parent = before.joint.in_child;
    joint->joint.in_child = before.joint.in_parent;
    joint->reversed = !before.reversed;
    for (size_t i = 0; !joint->joint.ball && i < joint->joint.axis_count; i++)
        joint->axes[i].direction = vec3_scale(joint->axes[i].direction, -1);
}

size_t sdf_axis_index(const struct model *model, const struct sdf_joint *joint, size_t number)
{
    bool backwards = joint->reversed && !joint->joint.ball && !joint->screw;
    return model->joints[joint->frame->index].first_axis +
           (backwards ? joint->joint.axis_count - 1 - number : number);
}

/* The link that stands for the world lies at the model's frame, so it moves when the model is
 * placed. */
static int read_frames(struct sdf *sdf, struct sdf_joint *joint, struct frame *outermost)
{
    struct frame *parent = joint->parent == sdf->world ? outermost : joint->parent;
    struct frame *child = joint->child == sdf->world ? outermost : joint->child;
    const struct xml *in_parent = xml_child(joint->frame->element, "yoke:pose_in_parent");
    if (sdf_frame_in(sdf, joint->frame, child, &joint->joint.in_child) < 0)
        return -1;
    return in_parent ? gazebo_read_pose(sdf->loader, in_parent, &joint->joint.in_parent)
                     : sdf_frame_in(sdf, joint->frame, parent, &joint->joint.in_parent);
}

/* A saved world marks the joint by which one model is mounted on another. */
static bool is_mounting(const struct sdf_joint *joint)
{
    const char *mark = xml_attribute(joint->frame->element, "yoke:base");
    return mark && !strcmp(mark, "mounted") && joint->parent->kind != FRAME_WORLD;
}

int sdf_mount_model(struct sdf *sdf, struct world *world, const struct sdf_joint *joint)
{
    if (!is_mounting(joint))
        return 0;
    size_t parent = joint->parent->outermost->index, child = joint->child->outermost->index;
    struct model *model = &world->models[child];
    if (model->base != BASE_FREE || model->mounting.parent || joint->joint.axis_count ||
        joint->child->index != model->order[0] || world_is_or_bears(world, child, parent))
        return report_error(sdf->report, joint->frame->element->place,
                            "'%s' is marked as a mounting, but is not the one fixed joint that "
                            "holds a free model's base to another model; take out yoke:base",
                            joint->frame->label);
    model->mounting = (struct model_mounting){
        world->models[parent].name, joint->parent->index,
        pose_compose(joint->joint.in_parent, pose_inverse(joint->joint.in_child))};
    return 0;
}

int sdf_read_joint(struct sdf *sdf, struct frame *frame)
{
    const struct xml *element = frame->element, *list = xml_child(element, "yoke:axes");
    struct sdf_joint *joint = frame->joint = ARENA_NEW(&sdf->scratch, struct sdf_joint, 1);
    const struct joint_type *type =
        xml_type(element, TYPES, COUNT_OF(TYPES), sizeof *TYPES, sdf->report);
    joint->frame = frame;
    if (!type || !(joint->parent = sdf_joint_link(sdf, frame, "parent")) ||
        !(joint->child = sdf_joint_link(sdf, frame, "child")))
        return -1;
    if (joint->parent == joint->child)
        return report_error(sdf->report, element->place,
                            "joint '%s' joins '%s' to itself; name two different links",
                            frame->label, joint->child->label);
    struct frame *outermost = joint->outermost =
        joint->parent == sdf->world ? joint->child->outermost : joint->parent->outermost;
    if (read_axes(sdf, joint, type) < 0 || (list && read_listed_axes(sdf, joint, list) < 0) ||
        read_frames(sdf, joint, outermost) < 0 ||
        sdf_amount(sdf, element, "yoke:break_force", &joint->joint.break_force) < 0 ||
        sdf_amount(sdf, element, "yoke:break_torque", &joint->joint.break_torque) < 0)
        return -1;
    if (joint->child == sdf->world)
        sdf_reverse_joint(joint);
    if (!strcmp(type->name, "gearbox") || is_mounting(joint))
        joint->role = JOINT_LEFT_OUT;
    else if (joint->child->outermost != outermost)
        joint->role = JOINT_CLOSES_LOOP;
    *ARENA_APPEND(&sdf->scratch, outermost->joints, outermost->joint_count) = joint;
    return 0;
}
