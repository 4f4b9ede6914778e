/* Axes that follow others: in screws, by <mimic> and through gearboxes. */
#include <string.h>

#include "kernel/formats/sdf/sdf.h"

static int couple_screw(struct sdf *sdf, struct model *model, const struct sdf_joint *joint)
{
    const struct xml *modern = xml_child(joint->frame->element, "screw_thread_pitch");
    const struct xml *old = xml_child(joint->frame->element, "thread_pitch");
    /* <thread_pitch> is in radians for each metre, and left-handed. <screw_thread_pitch> is in
     * metres for each turn. */
    bool is_old = !modern && (old || joint->frame->version < 10);
    double pitch = 1;
    if (xml_numbers(is_old ? old : modern, NULL, &pitch, 1, sdf->report) < 0)
        return -1;
    if (is_old && old && pitch == 0)
        return report_error(sdf->report, old->place,
                            "<thread_pitch> is 0; for a joint that only slides, use prismatic");
    struct axis *slide = &model->axes[sdf_axis_index(model, joint, 1)];
    slide->leader = sdf_axis_index(model, joint, 0);
    slide->multiplier = is_old ? -1 / pitch : pitch / (2 * M_PI);
    return 0;
}

static bool can_couple(const struct model *model, const struct sdf_joint *joint, size_t number)
{
    size_t count = joint->joint.axis_count;
    return joint->role != JOINT_LEFT_OUT && joint->frame->index < model->joint_count &&
           number + (joint->joint.ball ? 3 : 0) < count;
}

/* "axis", "axis2" and, in a saved world, "axis3" and so on. */
static size_t axis_number(const char *name)
{
    if (!name || !strcmp(name, "axis"))
        return 0;
    bool numbered = strlen(name) == 5 && !strncmp(name, "axis", 4) && name[4] >= '2';
    return numbered ? (size_t)(name[4] - '1') : MOST_JOINT_AXES;
}

static int couple_mimic(struct sdf *sdf, struct frame *outermost, struct model *model,
                        const struct sdf_joint *joint, size_t number)
{
    const struct xml *mimic = xml_child(joint->elements[number], "mimic");
    if (!mimic)
        return 0;
    const char *name = xml_require(mimic, "joint", sdf->report);
    if (!name)
        return -1;
    const struct frame *leader = sdf_look_up(sdf, joint->frame->owner, FRAME_JOINT, name);
    if (!leader && sdf_find_frame(sdf, joint->frame->owner, name, mimic->place))
        report_keep(sdf->report, mimic->place, "'%.255s' is no joint; name one to mimic", name);
    if (!leader)
        return -1;
    size_t leader_axis = axis_number(xml_attribute(mimic, "axis"));
    if (leader->joint->outermost != outermost || !can_couple(model, leader->joint, leader_axis) ||
        !can_couple(model, joint, number)) {
        loader_warn_once(
            sdf->loader, mimic->place,
            "<mimic> of '%s' by '%s' is not simulated; it needs two axes of one model, "
            "neither on a ball",
            leader->label, joint->frame->label);
        return 0;
    }
    struct axis *axis = &model->axes[sdf_axis_index(model, joint, number)];
    double reference = 0;
    if (sdf_number(sdf, mimic, "multiplier", &axis->multiplier) < 0 ||
        sdf_number(sdf, mimic, "offset", &axis->offset) < 0 ||
        sdf_number(sdf, mimic, "reference", &reference) < 0)
        return -1;
    axis->leader = sdf_axis_index(model, leader->joint, leader_axis);
    axis->offset -= axis->multiplier * reference;
    return 0;
}

/* The revolute axis that carries a gear. `sense` is 1 if a positive position turns the gear
 * positively about the gearbox's axis, relative to the reference body; else -1. */
struct shaft {
    size_t axis;
    double sense;
};

static int find_shaft(struct sdf *sdf, const struct model *model, const struct sdf_joint *gearbox,
                      size_t frame, size_t number, struct shaft *shaft)
{
    struct frame *gear = number == 0 ? gearbox->parent : gearbox->child;
    *shaft = (struct shaft){NONE, 0};
    if (!gear->outermost || gear->outermost->index == NONE ||
        gear->outermost != gearbox->child->outermost)
        return 0;
    size_t ends[2] = {model_body_of(model, gear->index), model_body_of(model, frame)};
    for (int i = 0; i < 2; i++) {
        size_t index = model->links[ends[i]].joint;
        const struct joint *joint = index == NONE ? NULL : &model->joints[index];
        if (!joint || joint->axis_count != 1 || model->axes[joint->first_axis].slides ||
            model_body_of(model, joint->parent) != ends[1 - i])
            continue;
        struct pose pose;
        if (sdf_frame_in(sdf, gear->outermost->frames_by_link[ends[i]], gearbox->frame, &pose) < 0)
            return -1;
        struct vec3 along = quat_rotate(pose_compose(pose, joint->in_child).rotation,
                                        model->axes[joint->first_axis].direction);
        double alignment = vec3_dot(along, gearbox->axes[number].direction);
        if (fabs(alignment) > 0.99)
            *shaft = (struct shaft){joint->first_axis, copysign(1, i ? -alignment : alignment)};
    }
    return 0;
}

static int couple_gearbox(struct sdf *sdf, struct frame *outermost, struct model *model,
                          const struct sdf_joint *gearbox)
{
    const struct xml *element = gearbox->frame->element;
    struct frame *frame = sdf_joint_link(sdf, gearbox->frame, "gearbox_reference_body");
    struct shaft first = {NONE, 0}, second = first;
    double ratio = 1;
    if (!frame || sdf_number(sdf, element, "gearbox_ratio", &ratio) < 0)
        return -1;
    bool on_world = frame == sdf->world && model->base == BASE_FIXED;
    size_t link = on_world ? model->order[0] : frame->index;
    if ((on_world || frame->outermost == outermost) && gearbox->child->outermost == outermost &&
        (find_shaft(sdf, model, gearbox, link, 0, &first) < 0 ||
         find_shaft(sdf, model, gearbox, link, 1, &second) < 0))
        return -1;
    double multiplier = -ratio * first.sense * second.sense;
    bool found = first.axis != NONE && second.axis != NONE && first.axis != second.axis;
    if (found && model->axes[second.axis].leader == NONE) {
        model->axes[second.axis].leader = first.axis;
        model->axes[second.axis].multiplier = multiplier;
    } else if (found && model->axes[first.axis].leader == NONE && ratio != 0) {
        model->axes[first.axis].leader = second.axis;
        model->axes[first.axis].multiplier = 1 / multiplier;
    } else {
        loader_warn_once(sdf->loader, element->place,
                         "gearbox '%s' is not simulated; each gear must turn about its axis on a "
                         "revolute joint of the reference body, and one must be free to follow",
                         gearbox->frame->label);
    }
    return 0;
}

int sdf_couple_axes(struct sdf *sdf, struct frame *outermost, struct model *model)
{
    for (size_t i = 0; i < outermost->joint_count; i++) {
        const struct sdf_joint *joint = outermost->joints[i];
        if (joint->role == JOINT_LEFT_OUT)
            continue;
        if (joint->screw && couple_screw(sdf, model, joint) < 0)
            return -1;
        for (size_t number = 0; number < joint->joint.axis_count; number++)
            if (couple_mimic(sdf, outermost, model, joint, number) < 0)
                return -1;
    }
    for (size_t i = 0; i < outermost->joint_count; i++)
        if (!strcmp(outermost->joints[i]->joint.type, "gearbox") &&
            couple_gearbox(sdf, outermost, model, outermost->joints[i]) < 0)
            return -1;
    return 0;
}
