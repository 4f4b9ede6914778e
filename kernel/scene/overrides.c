/* What a scene changes in a model: its joints, its links and its initial state. */
#include <fnmatch.h>
#include <string.h>

#include "kernel/scene/parts.h"
#include "shm/util/number.h"
#include "shm/util/text.h"

/* A model's names may hold a pattern's characters, so the very name always matches. */
static bool matches(const char *pattern, const char *name)
{
    return !strcmp(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

static const struct key AXIS_KEYS[] = {
    {"damping", read_not_negative, .offset = offsetof(struct axis, damping)},
    {"friction", read_not_negative, .offset = offsetof(struct axis, friction)},
    {"armature", read_not_negative, .offset = offsetof(struct axis, armature)},
    {"stiffness", read_not_negative, .offset = offsetof(struct axis, stiffness)},
    {"spring_reference", read_number, .offset = offsetof(struct axis, spring_reference)},
    {"lower", read_limit, .offset = offsetof(struct axis, lower)},
    {"upper", read_limit, .offset = offsetof(struct axis, upper)},
    {"max_effort", read_positive_limit, .offset = offsetof(struct axis, max_effort)},
    {"max_velocity", read_positive_limit, .offset = offsetof(struct axis, max_velocity)},
    {0},
};

static int override_axis(struct loader *loader, const struct entry *entry, struct joint *joint,
                         struct axis *axis)
{
    if (read_keys(loader, entry, AXIS_KEYS, axis) < 0)
        return -1;
    if (!entry_find(entry, "lower") && !entry_find(entry, "upper"))
        return 0;
    if (axis->lower > axis->upper || axis->lower == INFINITY || axis->upper == -INFINITY)
        return report_error(loader->report, entry->place,
                            "the joint '%s' would range from %s to %s; put 'lower' below 'upper'",
                            axis->name, NUMBER(axis->lower), NUMBER(axis->upper));
    /* As if the file had given these limits. */
    axis->position = fmin(fmax(0, axis->lower), axis->upper);
    if (!strcmp(joint->type, "continuous") && (isfinite(axis->lower) || isfinite(axis->upper)))
        joint->type = "revolute";
    return 0;
}

static int override_axes(struct loader *loader, const struct entry *entry, struct model *model)
{
    bool matched = false;
    for (size_t i = 0; i < model->axis_count; i++) {
        struct axis *axis = &model->axes[i];
        struct joint *joint = &model->joints[axis->joint];
        if (!matches(entry->key, axis->name) && !matches(entry->key, joint->name))
            continue;
        matched = true;
        if (override_axis(loader, entry, joint, axis) < 0)
            return -1;
    }
    if (matched)
        return 0;
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; i < model->axis_count; i++)
        hint_offer(&hint, model->axes[i].name);
    return report_error(loader->report, entry->place, "'%.80s' matches no moving joint of '%s'; %s",
                        entry->key, model->name, hint_text(&hint));
}

int read_joint_overrides(struct loader *loader, const struct entry *entry, void *to)
{
    if (expect_map(loader, entry) < 0)
        return -1;
    for (size_t i = 0; i < entry->value->count; i++)
        if (override_axes(loader, &entry->value->entries[i], to) < 0)
            return -1;
    return 0;
}

static int read_link_mass(struct loader *loader, const struct entry *entry, void *link)
{
    double mass;
    if (read_not_negative(loader, entry, &mass) < 0)
        return -1;
    link_set_mass(link, mass);
    return 0;
}

static int read_link_friction(struct loader *loader, const struct entry *entry, void *link)
{
    double friction;
    if (read_not_negative(loader, entry, &friction) < 0)
        return -1;
    link_set_friction(link, friction);
    return 0;
}

/* Collision shapes get it too, since they are drawn where a link has nothing else. */
static int read_link_color(struct loader *loader, const struct entry *entry, void *to)
{
    struct link *link = to;
    float color[4];
    if (read_color(loader, entry, color) < 0)
        return -1;
    for (size_t i = 0; i < link->visual_count; i++)
        memcpy(link->visuals[i].color, color, sizeof color);
    for (size_t i = 0; i < link->collision_count; i++)
        memcpy(link->collisions[i].color, color, sizeof color);
    return 0;
}

static const struct key LINK_KEYS[] = {
    {"mass", read_link_mass, .offset = 0},
    {"friction", read_link_friction, .offset = 0},
    {"color", read_link_color, .offset = 0},
    {0},
};

static int override_links(struct loader *loader, const struct entry *entry, struct model *model)
{
    bool matched = false;
    for (size_t i = 0; i < model->link_count; i++) {
        if (!matches(entry->key, model->links[i].name))
            continue;
        matched = true;
        if (read_keys(loader, entry, LINK_KEYS, &model->links[i]) < 0)
            return -1;
    }
    if (matched)
        return 0;
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; i < model->link_count; i++)
        hint_offer(&hint, model->links[i].name);
    return report_error(loader->report, entry->place, "'%.80s' matches no link of '%s'; %s",
                        entry->key, model->name, hint_text(&hint));
}

int read_link_overrides(struct loader *loader, const struct entry *entry, void *to)
{
    if (expect_map(loader, entry) < 0)
        return -1;
    for (size_t i = 0; i < entry->value->count; i++)
        if (override_links(loader, &entry->value->entries[i], to) < 0)
            return -1;
    return 0;
}

static int read_into_every_link(struct loader *loader, const struct entry *entry,
                                value_reader *read, struct model *model)
{
    for (size_t i = 0; i < model->link_count; i++)
        if (read(loader, entry, &model->links[i]) < 0)
            return -1;
    return 0;
}

int read_model_friction(struct loader *loader, const struct entry *entry, void *to)
{
    return read_into_every_link(loader, entry, read_link_friction, to);
}

int read_model_color(struct loader *loader, const struct entry *entry, void *to)
{
    return read_into_every_link(loader, entry, read_link_color, to);
}

size_t find_independent_axis(struct loader *loader, const struct entry *entry,
                             const struct model *model)
{
    size_t index = model_find_axis(model, entry->key, entry->place, loader->report);
    if (index == NONE || model->axes[index].leader == NONE)
        return index;
    const char *leader = model->axes[model->axes[index].leader].name;
    report_keep(loader->report, entry->place,
                "the joint '%s' mimics '%s' and cannot be moved by itself; name '%s' instead",
                entry->key, leader, leader);
    return NONE;
}

int read_axis_position(struct loader *loader, const struct entry *entry, const struct axis *axis,
                       double *position)
{
    if (read_number(loader, entry, position) < 0)
        return -1;
    if (*position >= axis->lower && *position <= axis->upper)
        return 0;
    /* In full, so that a limit copied from the message is accepted. */
    char lower[NUMBER_BYTES], upper[NUMBER_BYTES];
    return report_error(loader->report, entry->place,
                        "%.80s is outside the limits of the joint '%s'; expected %s to %s %s",
                        entry->value->text, axis->name, number_format(lower, axis->lower),
                        number_format(upper, axis->upper), axis->slides ? "m" : "rad");
}

static int read_initial_position(struct loader *loader, const struct entry *entry, void *to)
{
    struct axis *axis = to;
    return read_axis_position(loader, entry, axis, &axis->position);
}

int read_initial(struct loader *loader, const struct entry *entry, void *to)
{
    static const struct key keys[] = {
        {"position", read_initial_position, .offset = 0},
        {"velocity", read_number, .offset = offsetof(struct axis, velocity)},
        {0},
    };
    struct model *model = to;
    if (expect_map(loader, entry) < 0)
        return -1;
    for (size_t i = 0; i < entry->value->count; i++) {
        const struct entry *state = &entry->value->entries[i];
        size_t index = find_independent_axis(loader, state, model);
        if (index == NONE)
            return -1;
        struct axis *axis = &model->axes[index];
        if (state->value->kind == NODE_MAP ? read_keys(loader, state, keys, axis) < 0
                                           : read_initial_position(loader, state, axis) < 0)
            return -1;
    }
    return 0;
}
