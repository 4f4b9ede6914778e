/* <joint>. */
#include <string.h>

#include "kernel/formats/gazebo/gazebo.h"
#include "kernel/formats/sdf/write/writer.h"
#include "kernel/model/mounting.h"

const struct written_model *write_other_model(const struct writer *writer,
                                              const struct written_model *own,
                                              const struct weld *weld)
{
    if (!weld || !weld->other_model)
        return own;
    size_t index =
        world_find_model(writer->world, weld->other_model, strlen(weld->other_model), NULL);
    return index == NONE ? NULL : &writer->models[index];
}

bool write_is_in_world(const struct writer *writer, const struct written_model *own, size_t joint)
{
    const struct weld *weld = model_twin_weld(own->model, own->model->joints[joint].child);
    return write_other_model(writer, own, weld) != own;
}

static const char *scoped(struct writer *writer, const struct written_model *model, bool in_world,
                          const char *name)
{
    return in_world ? arena_format(&writer->scratch, "%s::%s", model->name, name) : name;
}

/* NULL for the axis that is named like its joint. */
static const char *suffix_of(const struct joint *joint, const struct axis *axis)
{
    size_t length = strlen(joint->name);
    if (strncmp(axis->name, joint->name, length) != 0)
        return axis->name;
    return axis->name[length] ? axis->name + length + (axis->name[length] == ':') : NULL;
}

static bool has_suffix(const struct joint *joint, const struct axis *axis, const char *suffix)
{
    return suffix_of(joint, axis) && !strcmp(suffix_of(joint, axis), suffix);
}

static bool same_dynamics(const struct axis *a, const struct axis *b)
{
    return a->damping == b->damping && a->friction == b->friction && a->armature == b->armature &&
           a->stiffness == b->stiffness && a->spring_reference == b->spring_reference &&
           a->max_effort == b->max_effort && a->max_velocity == b->max_velocity;
}

/* The nearest of SDF's types, and how many of its axes that describes. */
struct nearest {
    const char *type;
    size_t axis_count;
    bool exact; /* it reads back the same */
};

static struct nearest nearest_type(const struct joint *joint, const struct axis *axes)
{
    size_t count = joint->axis_count;
    if (count == 0)
        return (struct nearest){"fixed", 0, true};
    bool unlimited = isinf(axes->lower) && isinf(axes->upper) && !strcmp(joint->type, "continuous");
    if (count == 1)
        return (struct nearest){axes->slides ? "prismatic"
                                : unlimited  ? "continuous"
                                             : "revolute",
                                1, true};
    if (count == 3 && joint->ball)
        return (struct nearest){"ball", 1,
                                same_dynamics(axes, axes + 1) && same_dynamics(axes, axes + 2) &&
                                    has_suffix(joint, axes, "x")};
    if (count == 2 && !strcmp(joint->type, "screw") && axes[1].leader == joint->first_axis) {
        struct axis plain = {.max_effort = INFINITY, .max_velocity = INFINITY};
        return (struct nearest){"screw", 1, same_dynamics(axes + 1, &plain) && axes[1].offset == 0};
    }
    if (count == 2 && !axes[0].slides && !axes[1].slides)
        return (struct nearest){strcmp(joint->type, "revolute2") ? "universal" : "revolute2", 2,
                                has_suffix(joint, axes, "axis")};
    return (struct nearest){"fixed", 0, false};
}

static void write_mimic(struct writer *writer, const struct written_model *own,
                        const struct axis *axis)
{
    const struct model *model = own->model;
    size_t joint = model->axes[axis->leader].joint;
    size_t number = axis_number(model, axis->leader);
    bool from_world = write_is_in_world(writer, own, axis->joint);
    bool to_world = write_is_in_world(writer, own, joint);
    if (!own->joints[joint] || (to_world && !from_world)) {
        report_warning(writer->report, NOWHERE, "SDF cannot say that '%s' of '%s' follows '%s'",
                       axis->name, model->name, model->axes[axis->leader].name);
        return;
    }
    write_open(writer, "mimic", "joint",
               scoped(writer, own, from_world && !to_world, own->joints[joint]), "axis",
               number ? arena_format(&writer->scratch, "axis%zu", number + 1) : NULL, NULL);
    write_number(writer, "multiplier", axis->multiplier);
    write_number(writer, "offset", axis->offset);
    write_number(writer, "reference", 0);
    write_close(writer);
}

/* Gives the open element those of the struct's numbers that are finite, and closes it. */
static void write_attributes(struct writer *writer, const struct drive_attribute *attributes,
                             const void *numbers)
{
    for (const struct drive_attribute *each = attributes; each->name; each++) {
        double value = *(const double *)((const char *)numbers + each->offset);
        if (isfinite(value))
            xml_add_attribute(writer->xml, each->name, EXACT(value));
    }
    write_close(writer);
}

/* Fills and closes an element that is open. */
static void write_axis(struct writer *writer, const struct written_model *own,
                       const struct axis *axis)
{
    const struct {
        const char *path;
        double value, usual;
    } fields[] = {{"limit/lower", axis->lower, -INFINITY},
                  {"limit/upper", axis->upper, INFINITY},
                  {"limit/effort", axis->max_effort, INFINITY},
                  {"limit/velocity", axis->max_velocity, INFINITY},
                  {"dynamics/damping", axis->damping, 0},
                  {"dynamics/friction", axis->friction, 0},
                  {"dynamics/spring_reference", axis->spring_reference, 0},
                  {"dynamics/spring_stiffness", axis->stiffness, 0},
                  {"dynamics/yoke:armature", axis->armature, 0}};
    write_vector(writer, "xyz", axis->direction);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].value != fields[i].usual)
            write_number(writer, fields[i].path, fields[i].value);
    if (axis->leader != NONE)
        write_mimic(writer, own, axis);
    if (axis->drive && axis->drive->mode) {
        write_open(writer, "yoke:drive", "mode", yoke_control_mode_name(axis->drive->mode), NULL);
        write_attributes(writer, DRIVE_ATTRIBUTES, axis->drive);
    }
    /* A motor's number is in its plugin. */
    if (axis->wiring && (axis->wiring->output >= 0 || axis->wiring->servo >= 0)) {
        write_open(writer, "yoke:wiring", NULL);
        write_attributes(writer, WIRING_ATTRIBUTES, axis->wiring);
    }
    write_close(writer);
}

static void write_axes(struct writer *writer, const struct written_model *own,
                       const struct joint *joint, struct nearest nearest)
{
    const struct axis *axes = &own->model->axes[joint->first_axis];
    for (size_t i = 0; i < nearest.axis_count; i++) {
        write_open(writer, i ? "axis2" : "axis", NULL);
        write_axis(writer, own, &axes[i]);
    }
    if (!strcmp(nearest.type, "screw"))
        write_number(writer, "screw_thread_pitch", 2 * M_PI * axes[1].multiplier);
    if (nearest.exact)
        return;
    if (nearest.axis_count == 0)
        report_warning(writer->report, NOWHERE,
                       "SDF has no %s joint; other programs will take '%s' of '%s' to be fixed",
                       joint->type, joint->name, own->model->name);
    write_open(writer, "yoke:axes", "type", joint->type, "ball", joint->ball ? "true" : NULL, NULL);
    for (size_t i = 0; i < joint->axis_count; i++) {
        write_open(writer, "yoke:axis", "name", suffix_of(joint, &axes[i]), "slides",
                   axes[i].slides ? "true" : NULL, NULL);
        write_axis(writer, own, &axes[i]);
    }
    write_close(writer);
}

/* A loop that was closed during a run has a gap when its joints are at zero, so the joint's frame
 * on the parent cannot be derived and is written too. */
static void write_loop(struct writer *writer, struct pose in_parent)
{
    write_pose(writer, "yoke:pose_in_parent", in_parent);
    write_leaf(writer, "physics/simbody/must_be_loop_joint", "true", NULL);
}

static void write_ends(struct writer *writer, const struct written_model *own, size_t parent,
                       const struct written_model *other, size_t child)
{
    write_leaf(writer, "parent", scoped(writer, own, other != own, own->links[parent]), NULL);
    write_leaf(writer, "child", scoped(writer, other, other != own, other->links[child]), NULL);
}

void write_joint(struct writer *writer, const struct written_model *own, size_t index)
{
    const struct model *model = own->model;
    const struct joint *joint = &model->joints[index];
    const struct weld *weld = model_twin_weld(model, joint->child);
    const struct written_model *other = write_other_model(writer, own, weld);
    struct nearest nearest = nearest_type(joint, &model->axes[joint->first_axis]);
    const char *name = own->joints[index];
    write_open(writer, "joint", "name", name, "type", nearest.type, "yoke:name",
               joint->hidden ? NULL : write_original(joint->name, name), NULL);
    write_ends(writer, own, model_real_link(model, joint->parent), other,
               weld ? weld->other_link : joint->child);
    write_pose(writer, "pose", joint->in_child);
    write_axes(writer, own, joint, nearest);
    if (weld)
        write_loop(writer, joint->in_parent);
    if (joint->break_force > 0)
        write_number(writer, "yoke:break_force", joint->break_force);
    if (joint->break_torque > 0)
        write_number(writer, "yoke:break_torque", joint->break_torque);
    write_sensors(writer, model, joint->child, true);
    write_close(writer);
}

void write_mounting(struct writer *writer, size_t index, struct table *in_world)
{
    const struct written_model *own = &writer->models[index];
    const struct model *model = own->model;
    write_open(writer, "joint", "name", write_claim_name(writer, in_world, "mounting"), "type",
               "fixed", "yoke:base", "mounted", NULL);
    write_ends(writer, &writer->models[world_parent_of(writer->world, index)], model->mounting.link,
               own, model->order[0]);
    write_pose(writer, "yoke:pose_in_parent", model->mounting.pose);
    write_close(writer);
}

void write_weld(struct writer *writer, struct written_model *own, const struct weld *weld,
                struct table *taken)
{
    const struct written_model *other = write_other_model(writer, own, weld);
    size_t parent = model_real_link(own->model, weld->link);
    size_t child = other ? model_real_link(other->model, weld->other_link) : NONE;
    if (parent == NONE || child == NONE || (other == own && parent == child))
        return;
    write_open(writer, "joint", "name", write_claim_name(writer, taken, "weld"), "type", "fixed",
               NULL);
    write_ends(writer, own, parent, other, child);
    write_loop(writer, weld->pose);
    write_close(writer);
}
