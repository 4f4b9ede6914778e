/* What a scene changes in a model: its joints and its initial state. */
#include <string.h>

#include "kernel/scene/readers.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

/* Files round their limits, as 120 degrees to 2.09. An angle in degrees this near one means it. */
#define LIMIT_ROUNDING 0.005

/* A position of the axis. */
static int read_on_axis(struct loader *loader, const struct entry *entry, const struct axis *axis,
                        value_reader *read, double *to)
{
    return axis->slides ? read(loader, entry, to) : read_angle(loader, entry, read, to);
}

int read_axis_velocity(struct loader *loader, const struct entry *entry, const struct axis *axis,
                       value_reader *read, double *to)
{
    return read_in_unit(loader, entry, axis->slides ? "m/s" : "rad/s", read, to);
}

static int read_spring_reference(struct loader *loader, const struct entry *entry, void *axis)
{
    return read_on_axis(loader, entry, axis, read_number, &((struct axis *)axis)->spring_reference);
}

static int read_lower(struct loader *loader, const struct entry *entry, void *axis)
{
    return read_on_axis(loader, entry, axis, read_limit, &((struct axis *)axis)->lower);
}

static int read_upper(struct loader *loader, const struct entry *entry, void *axis)
{
    return read_on_axis(loader, entry, axis, read_limit, &((struct axis *)axis)->upper);
}

/* As in a model file, 0 is no limit. */
static int read_max_velocity(struct loader *loader, const struct entry *entry, void *axis)
{
    double *limit = &((struct axis *)axis)->max_velocity;
    if (read_axis_velocity(loader, entry, axis, read_limit, limit) < 0)
        return -1;
    if (*limit == 0)
        *limit = INFINITY;
    return *limit > 0 ? 0 : wrong_value(loader, entry, "a speed above 0, or .inf for no limit");
}

const struct key AXIS_KEYS[] = {
    {"damping", read_not_negative, offsetof(struct axis, damping),
     DOC("number from 0", "the file's", "The effort that resists each unit of speed.")},
    {"friction", read_not_negative, offsetof(struct axis, friction),
     DOC("number from 0", "the file's", "Dry friction, as an effort.")},
    {"armature", read_not_negative, offsetof(struct axis, armature),
     DOC("number from 0", "the file's", "Added inertia, such as that of a geared motor.")},
    {"stiffness", read_not_negative, offsetof(struct axis, stiffness),
     DOC("number from 0", "the file's",
         "The effort of a spring for each unit of distance from `spring_reference`.")},
    {"spring_reference", read_spring_reference,
     DOC("position", "the file's", "The position at which the spring is at rest.")},
    {"lower", read_lower,
     DOC("position or infinity", "the file's",
         "The lowest position; `-.inf` takes the limit away.")},
    {"upper", read_upper,
     DOC("position or infinity", "the file's",
         "The highest position; `.inf` takes the limit away.")},
    {"max_effort", read_positive_limit, offsetof(struct axis, max_effort),
     DOC("number above 0 or infinity", "the file's",
         "The greatest torque or force of its motor; `.inf` takes the limit away.")},
    {"max_velocity", read_max_velocity,
     DOC("speed from 0 or infinity", "the file's",
         "The greatest speed; `.inf` or 0 takes the limit away.")},
    {0},
};

const struct key BREAK_KEYS[] = {
    {"break_force", read_not_negative, offsetof(struct joint, break_force),
     DOC("number from 0", "`0`",
         "The force in N at which the joint, even a fixed one, lets its child go; 0 is never.")},
    {"break_torque", read_not_negative, offsetof(struct joint, break_torque),
     DOC("number from 0", "`0`", "The torque in Nm at which it does so; 0 is never.")},
    {0},
};

int check_axis_limits(struct loader *loader, const struct entry *entry, struct joint *joint,
                      struct axis *axis)
{
    if (!entry_find(entry, "lower") && !entry_find(entry, "upper"))
        return 0;
    if (axis->lower > axis->upper || axis->lower == INFINITY || axis->upper == -INFINITY)
        return report_error(loader->report, entry->place,
                            "the joint '%s' would range from %s to %s; put 'lower' below 'upper'",
                            axis->name, NUMBER(axis->lower), NUMBER(axis->upper));
    if (joint->ball)
        return report_error(loader->report, entry->place,
                            "the ball joint '%s' cannot have limits; take them out", joint->name);
    /* As if the file had given these limits. */
    axis->position = fmin(fmax(0, axis->lower), axis->upper);
    if (!strcmp(joint->type, "continuous") && (isfinite(axis->lower) || isfinite(axis->upper)))
        joint->type = "revolute";
    return 0;
}

struct gear {
    const char *joint;
    double multiplier, offset;
};

const struct key GEAR_KEYS[] = {
    {"joint", read_text, offsetof(struct gear, joint), .required = true,
     DOC("text", "", "The joint that this one follows.")},
    {"multiplier", read_number, offsetof(struct gear, multiplier),
     DOC("number", "`1`", "The factor on that joint's position.")},
    {"offset", DOC("position", "`0`", "What is added to the product.")},
    {0},
};

/* Makes the axis, and those that follow it, follow the head of the named joint's chain. */
static int read_mimic(struct loader *loader, const struct entry *entry, struct model *model,
                      size_t index)
{
    struct gear gear = {.multiplier = 1};
    const struct entry *offset = entry_find(entry, "offset");
    if (read_keys(loader, entry, GEAR_KEYS, &gear) < 0 ||
        (offset &&
         read_on_axis(loader, offset, &model->axes[index], read_number, &gear.offset) < 0))
        return -1;
    size_t leader = model_find_axis(model, gear.joint, entry->place, loader->report);
    if (leader == NONE)
        return -1;
    const struct axis named = model->axes[leader];
    if (named.leader != NONE) {
        gear.offset += gear.multiplier * named.offset;
        gear.multiplier *= named.multiplier;
        leader = named.leader;
    }
    if (leader == index || model->joints[named.joint].ball ||
        model->joints[model->axes[index].joint].ball)
        return report_error(loader->report, entry->place,
                            "'%s' cannot mimic '%s'; name a joint that does not follow it, and no "
                            "ball joint",
                            model->axes[index].name, gear.joint);
    for (struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++) {
        bool itself = axis == &model->axes[index];
        if (!itself && axis->leader != index)
            continue;
        axis->offset = itself ? gear.offset : axis->offset + axis->multiplier * gear.offset;
        axis->multiplier = gear.multiplier * (itself ? 1 : axis->multiplier);
        axis->leader = leader;
        if (!(fabs(axis->multiplier) < 1e16 && fabs(axis->offset) < 1e16))
            return wrong_value(loader, entry, "a multiplier and an offset below 1e16");
    }
    return 0;
}

/* Returns whether the entry is about this joint, or -1. */
static int override_joint(struct loader *loader, const struct entry *entry, struct model *model,
                          struct joint *joint)
{
    const struct entry *mimic = entry_find(entry, "mimic");
    bool whole = pattern_matches(entry->key, joint->name);
    bool matched = whole && (entry_find(entry, "break_force") || entry_find(entry, "break_torque"));
    for (size_t i = joint->first_axis; i < joint->first_axis + joint->axis_count; i++) {
        if (!whole && !pattern_matches(entry->key, model->axes[i].name))
            continue;
        matched = true;
        if (read_known_keys(loader, entry, AXIS_KEYS, &model->axes[i]) < 0 ||
            check_axis_limits(loader, entry, joint, &model->axes[i]) < 0 ||
            (mimic && read_mimic(loader, mimic, model, i) < 0))
            return -1;
    }
    return matched && read_known_keys(loader, entry, BREAK_KEYS, joint) < 0 ? -1 : matched;
}

const struct key MIMIC_KEYS[] = {
    {"mimic", DOC("[mimic]", "the file's", "Makes it follow another joint, as through a gearbox.")},
    {0},
};

static int check_joint_keys(struct loader *loader, const struct entry *entry,
                            const struct model *model, struct arena *scratch)
{
    const struct key *keys = join_keys(BREAK_KEYS, MIMIC_KEYS, scratch);
    if (check_keys(loader, entry, join_keys(AXIS_KEYS, keys, scratch)) < 0)
        return -1;
    for (const struct key *key = keys; model->native && key->name; key++)
        if (entry_find(entry, key->name))
            return report_error(loader->report, entry->place,
                                "'%s' cannot change an MJCF model; take it out", key->name);
    return 0;
}

static int override_joints(struct loader *loader, const struct entry *entry, struct model *model,
                           const struct names *names)
{
    struct arena scratch = {0};
    int checked = check_joint_keys(loader, entry, model, &scratch);
    arena_free(&scratch);
    if (checked < 0)
        return -1;
    bool matched = false;
    struct span span = joints_to_try(names, entry->key);
    for (struct joint *joint = model->joints + span.first; joint < model->joints + span.end;
         joint++) {
        int result = joint->hidden ? 0 : override_joint(loader, entry, model, joint);
        if (result < 0)
            return -1;
        matched |= result;
    }
    if (matched)
        return 0;
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; i < model->axis_count && !model->axes[i].hidden; i++)
        hint_offer(&hint, model->axes[i].name);
    return report_error(loader->report, entry->place, "'%.80s' matches no moving joint of '%s'; %s",
                        entry->key, model->name, hint_text(&hint));
}

int read_joint_overrides(struct loader *loader, const struct entry *entry, void *to)
{
    return read_named_entries(loader, entry, to, override_joints);
}

int read_axis_position(struct loader *loader, const struct entry *entry, const struct axis *axis,
                       double *position)
{
    if (read_on_axis(loader, entry, axis, read_number, position) < 0)
        return -1;
    double nearest = fmin(fmax(*position, axis->lower), axis->upper);
    if (number_parse_angle(entry->value->text, &(double){0}) &&
        !strstr(entry->value->text, "rad") && fabs(nearest - *position) < LIMIT_ROUNDING)
        *position = nearest;
    if (*position >= axis->lower && *position <= axis->upper)
        return 0;
    /* In full, so that a limit copied from the message is accepted. */
    char lower[NUMBER_BYTES], upper[NUMBER_BYTES];
    const char *unit = axis->slides ? "m"
                                    : arena_format(loader->arena, "rad, which is %s to %s deg",
                                                   NUMBER(axis->lower * 180 / M_PI),
                                                   NUMBER(axis->upper * 180 / M_PI));
    return report_error(loader->report, entry->place,
                        "%.80s is outside the limits of the joint '%s'; expected %s to %s %s",
                        entry->value->text, axis->name, number_format(lower, axis->lower),
                        number_format(upper, axis->upper), unit);
}

static int read_initial_position(struct loader *loader, const struct entry *entry, void *to)
{
    struct axis *axis = to;
    return read_axis_position(loader, entry, axis, &axis->position);
}

static int read_initial_velocity(struct loader *loader, const struct entry *entry, void *to)
{
    struct axis *axis = to;
    return read_axis_velocity(loader, entry, axis, read_number, &axis->velocity);
}

const struct key STATE_KEYS[] = {
    {"position", read_initial_position,
     DOC("position", "the file's", "The position, which must be within the joint's limits.")},
    {"velocity", read_initial_velocity, DOC("speed", "`0`", "The velocity.")},
    {0},
};

static int read_state(struct loader *loader, const struct entry *entry, struct model *model,
                      const struct names *names)
{
    size_t index = find_independent_axis(loader, entry, names);
    if (index == NONE)
        return -1;
    struct axis *axis = &model->axes[index];
    return entry->value->kind == NODE_MAP ? read_keys(loader, entry, STATE_KEYS, axis)
                                          : read_initial_position(loader, entry, axis);
}

int read_initial(struct loader *loader, const struct entry *entry, void *to)
{
    return read_named_entries(loader, entry, to, read_state);
}
