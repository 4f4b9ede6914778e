#include "kernel/model/model.h"

#include <string.h>

#include "kernel/model/inertia.h"
#include "shm/base/table.h"
#include "shm/base/text.h"

struct model model_copy(const struct model *model, struct arena *arena)
{
    struct model copy = *model;
    copy.links = ARENA_COPY(arena, model->links, model->link_count);
    copy.joints = ARENA_COPY(arena, model->joints, model->joint_count);
    copy.axes = ARENA_COPY(arena, model->axes, model->axis_count);
    copy.welds = ARENA_COPY(arena, model->welds, model->weld_count);
    if (model->inner_state)
        copy.inner_state = ARENA_COPY(arena, model->inner_state, model->native->inner_state_size);
    if (model->gains)
        copy.gains = ARENA_COPY(arena, model->gains, model->native->actuator_count);
    for (struct link *link = copy.links; link < copy.links + copy.link_count; link++) {
        link->collisions = ARENA_COPY(arena, link->collisions, link->collision_count);
        link->visuals = ARENA_COPY(arena, link->visuals, link->visual_count);
    }
    return copy;
}

size_t model_parent(const struct model *model, size_t link)
{
    size_t joint = model->links[link].joint;
    return joint == NONE ? NONE : model->joints[joint].parent;
}

size_t model_body_of(const struct model *model, size_t link)
{
    while (model->links[link].joint != NONE && !model->joints[model->links[link].joint].axis_count)
        link = model_parent(model, link);
    return link;
}

void model_set_sites(struct model *model, struct site *sites, size_t count, struct arena *arena)
{
    struct arena scratch = {0};
    struct table taken = {0};
    for (size_t i = 0; count && i < model->link_count; i++)
        table_put(&taken, model->links[i].name, &model->links[i], &scratch);
    for (struct site *site = sites; count && site < sites + count; site++) {
        while (table_get(&taken, site->name))
            site->name = arena_format(arena, "%s_site", site->name);
        table_put(&taken, site->name, site, &scratch);
    }
    arena_free(&scratch);
    model->sites = sites;
    model->site_count = count;
}

void description_set(struct device_description *description, const char *key,
                     struct numbers numbers, struct place place, struct arena *arena)
{
    numbers.values = ARENA_COPY(arena, numbers.values, numbers.count);
    *ARENA_APPEND(arena, description->settings, description->setting_count) =
        (struct device_setting){key, numbers, place};
}

struct numbers description_get(const struct device_description *description, const char *key)
{
    for (size_t i = description->setting_count; i-- > 0;)
        if (!strcmp(description->settings[i].key, key))
            return description->settings[i].numbers;
    return (struct numbers){0};
}

double model_mass(const struct model *model)
{
    double mass = 0;
    for (size_t i = 0; i < model->link_count; i++)
        mass += model->links[i].twin ? 0 : model_link_inertial(model, i).mass;
    return mass;
}

void link_set_mass(struct link *link, double mass)
{
    mass /= (double)(link->twin_count + 1);
    if (link->mass > LEAST_MATTER) {
        link->inertia = tensor_scale(link->inertia, mass / link->mass);
    } else {
        struct solid solid = solid_of_link(link);
        link->center = solid.center;
        link->inertia = tensor_scale(solid.inertia, mass / solid.volume);
    }
    link->mass = mass;
}

void model_set_mass(struct model *model, double mass)
{
    double before = model_mass(model);
    if (before <= LEAST_MATTER)
        link_set_mass(&model->links[model->order[0]], mass);
    for (size_t i = 0; before > LEAST_MATTER && i < model->link_count; i++)
        if (model->links[i].mass > 0 && !model->links[i].twin)
            link_set_mass(&model->links[i], mass * (model_link_inertial(model, i).mass / before));
    model_match_twins(model);
}

void shape_set_friction(struct shape *shape, double friction)
{
    shape->friction = friction;
    shape_set_friction2(shape, friction);
}

void shape_set_friction2(struct shape *shape, double friction2)
{
    shape->traction.anisotropic = friction2 != shape->friction;
    shape->traction.friction2 = shape->traction.anisotropic ? friction2 : 0;
}

double shape_friction2(const struct shape *shape)
{
    return shape->traction.anisotropic ? shape->traction.friction2 : shape->friction;
}

void model_set_self_collide(struct model *model, size_t link, bool collides)
{
    for (size_t i = 0; model->self_collide && !collides && i < model->link_count; i++)
        model->links[i].self_collide = !model->links[i].hidden;
    model->self_collide &= collides;
    model->links[link].self_collide = collides && !model->self_collide;
}

void model_follow_leaders(struct model *model)
{
    for (struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++) {
        if (axis->leader == NONE)
            continue;
        axis->position = axis->multiplier * model->axes[axis->leader].position + axis->offset;
        axis->velocity = axis->multiplier * model->axes[axis->leader].velocity;
    }
}

/* Under LINK_OR_SITE, the sites are numbered after the links. */
enum item { LINK, JOINT, AXIS, LINK_OR_SITE };

/* NULL if it is hidden. */
static const char *shown_name(const struct model *model, enum item item, size_t index)
{
    if (item == LINK_OR_SITE && index >= model->link_count)
        return model->sites[index - model->link_count].name;
    if (item == LINK || item == LINK_OR_SITE)
        return model->links[index].hidden ? NULL : model->links[index].name;
    if (item == JOINT)
        return model->joints[index].hidden ? NULL : model->joints[index].name;
    return model->axes[index].hidden ? NULL : model->axes[index].name;
}

/* Without a report, it only looks. */
static size_t find(const struct model *model, enum item item, const char *name, struct place place,
                   struct report *report)
{
    size_t counts[] = {model->link_count, model->joint_count, model->axis_count,
                       model->link_count + model->site_count};
    struct hint hint = {.wrong = name};
    for (size_t i = 0; i < counts[item]; i++)
        if (shown_name(model, item, i) && !strcmp(shown_name(model, item, i), name))
            return i;
    for (size_t i = 0; report && i < counts[item]; i++)
        if (shown_name(model, item, i))
            hint_offer(&hint, shown_name(model, item, i));
    if (report)
        report_keep(report, place, "'%s' has no %s '%s'; %s", model->name,
                    item == JOINT || item == AXIS ? "joint" : "link", name, hint_text(&hint));
    return NONE;
}

size_t model_find_link(const struct model *model, const char *name, struct place place,
                       struct report *report)
{
    return find(model, LINK, name, place, report);
}

struct site model_find_site(const struct model *model, const char *name, struct place place,
                            struct report *report)
{
    size_t index = name ? find(model, LINK_OR_SITE, name, place, report) : model_main_link(model);
    if (index == NONE || index < model->link_count)
        return (struct site){NULL, index, POSE_IDENTITY};
    return model->sites[index - model->link_count];
}

size_t model_find_joint(const struct model *model, const char *name, struct place place,
                        struct report *report)
{
    return find(model, JOINT, name, place, report);
}

size_t model_find_axis(const struct model *model, const char *name, struct place place,
                       struct report *report)
{
    size_t index = find(model, JOINT, name, place, NULL);
    if (index == NONE || find(model, AXIS, name, place, NULL) != NONE)
        return find(model, AXIS, name, place, report);
    const struct joint *joint = &model->joints[index];
    if (joint->axis_count == 0)
        report_keep(report, place, "joint '%s' is fixed; name one that moves", name);
    else
        report_keep(report, place, "joint '%s' has %zu axes; name one of them, such as '%s'", name,
                    joint->axis_count, model->axes[joint->first_axis].name);
    return NONE;
}

size_t world_find_model(const struct world *world, const char *name, size_t length,
                        struct report *report)
{
    for (size_t i = 0; i < world->model_count; i++)
        if (!strncmp(world->models[i].name, name, length) && !world->models[i].name[length])
            return i;
    char wrong[81];
    text_copy(wrong, length < sizeof wrong ? length + 1 : sizeof wrong, name);
    struct hint hint = {.wrong = wrong};
    for (size_t i = 0; report && i < world->model_count; i++)
        hint_offer(&hint, world->models[i].name);
    if (report)
        report_keep(report, NOWHERE, "there is no object '%s'; %s", wrong, hint_text(&hint));
    return NONE;
}
