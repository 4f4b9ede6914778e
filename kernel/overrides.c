#include "kernel/overrides.h"

#include <string.h>

#include "shm/util/number.h"
#include "shm/util/text.h"

#define LARGEST_VALUE 1e9
#define LIGHTEST_MASS 1e-9

/* Limits are a little soft, so a state that was read from a frame may lie this far beyond one. */
#define LIMIT_SLACK 0.01

struct change {
    const yoke_override *override;
    const double *values;
    struct model *model;
    struct link *link; /* NULL: all of the model */
    size_t axis;       /* NONE: all of them */
    struct report *report;
};

#define refuse(change, format, ...)                                                                \
    report_error((change)->report, NOWHERE, "override '%s' " format, (change)->override->path,     \
                 __VA_ARGS__)

static int check_count(const struct change *change, size_t count)
{
    if (change->override->count == count)
        return 0;
    return refuse(change, "has %zu values; expected %zu", change->override->count, count);
}

static int check_least(const struct change *change, double least)
{
    if (check_count(change, 1) < 0)
        return -1;
    if (change->values[0] >= least)
        return 0;
    return refuse(change, "is %s; expected at least %s", NUMBER(change->values[0]), NUMBER(least));
}

static int set_pose(const struct change *change)
{
    if (check_count(change, 7) < 0)
        return -1;
    struct quat rotation = quat_load(change->values + 3);
    if (quat_norm(rotation) < 1e-6)
        return refuse(change, "has a quaternion of length %s; expected x y z qw qx qy qz",
                      NUMBER(quat_norm(rotation)));
    change->model->pose = (struct pose){vec3_load(change->values), quat_normalize(rotation)};
    return 0;
}

static int set_twist(const struct change *change)
{
    if (change->model->base != BASE_FREE)
        return refuse(change, "needs a free base, and that of '%s' is fixed", change->model->name);
    if (check_count(change, 6) < 0)
        return -1;
    change->model->twist = (struct screw){vec3_load(change->values), vec3_load(change->values + 3)};
    return 0;
}

static int set_mass(const struct change *change)
{
    if (check_least(change, LIGHTEST_MASS) < 0)
        return -1;
    if (change->link)
        link_set_mass(change->link, change->values[0]);
    else
        model_set_mass(change->model, change->values[0]);
    return 0;
}

static int set_friction(const struct change *change)
{
    if (check_least(change, 0) < 0)
        return -1;
    for (size_t i = 0; i < change->model->link_count; i++)
        if (!change->link || change->link == &change->model->links[i])
            link_set_friction(&change->model->links[i], change->values[0]);
    return 0;
}

/* Among the values for all axes, those of followers are passed over. */
static int set_axes(const struct change *change, bool positions)
{
    const struct model *model = change->model;
    size_t first = change->axis == NONE ? 0 : change->axis;
    size_t count = change->axis == NONE ? model->axis_count : 1;
    if (check_count(change, count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct axis *axis = &model->axes[first + i];
        double value = change->values[i];
        if (axis->leader != NONE && change->axis != NONE)
            return refuse(change, "sets a mimic joint; set '%s' instead",
                          model->axes[axis->leader].name);
        if (positions && axis->leader == NONE &&
            (value < axis->lower - LIMIT_SLACK || value > axis->upper + LIMIT_SLACK))
            return refuse(change, "puts '%s' at %s; its range is %s to %s", axis->name,
                          NUMBER(value), NUMBER(axis->lower), NUMBER(axis->upper));
        *(positions ? &axis->position : &axis->velocity) = value;
    }
    model_follow_leaders(change->model);
    return 0;
}

static int set_positions(const struct change *change)
{
    return set_axes(change, true);
}

static int set_velocities(const struct change *change)
{
    return set_axes(change, false);
}

static const struct property {
    const char *name;
    int (*set)(const struct change *change);
    bool of_link, of_axis;
} properties[] = {
    {"pose", set_pose, false, false},
    {"twist", set_twist, false, false},
    {"mass", set_mass, true, false},
    {"friction", set_friction, true, false},
    {"joints/position", set_positions, false, true},
    {"joints/velocity", set_velocities, false, true},
};

static int set_property(const struct change *change, const char *name)
{
    struct hint hint = {.wrong = name};
    for (const struct property *p = properties; p < properties + COUNT_OF(properties); p++) {
        if ((change->link && !p->of_link) || (change->axis != NONE && !p->of_axis))
            continue;
        if (!strcmp(p->name, name))
            return p->set(change);
        hint_offer(&hint, p->name);
    }
    return refuse(change, "names no property; %s", hint_text(&hint));
}

/* `path` is what follows the object's name, and is cut up. */
static int change_model(struct change *change, char *path)
{
    char *last_slash = strrchr(path, '/'), *bracket = strchr(path, '[');
    if (!strncmp(path, "links/", strlen("links/")) && last_slash >= path + strlen("links/")) {
        *last_slash = '\0';
        size_t link =
            model_find_link(change->model, path + strlen("links/"), NOWHERE, change->report);
        if (link == NONE)
            return -1;
        change->link = &change->model->links[link];
        path = last_slash + 1;
    } else if (bracket && path[strlen(path) - 1] == ']') {
        path[strlen(path) - 1] = '\0';
        *bracket = '\0';
        change->axis = model_find_axis(change->model, bracket + 1, NOWHERE, change->report);
        if (change->axis == NONE)
            return -1;
    }
    return set_property(change, path);
}

static int apply(struct world *world, const yoke_override *override, struct arena *arena,
                 struct report *report)
{
    struct change change = {override, override->values, .axis = NONE, .report = report};
    for (size_t i = 0; i < override->count; i++)
        if (!(fabs(change.values[i]) <= LARGEST_VALUE))
            return refuse(&change, "holds %s; expected finite values up to %s",
                          NUMBER(change.values[i]), NUMBER(LARGEST_VALUE));
    if (world->has_ground && !strcmp(override->path, "ground/friction")) {
        world->ground.friction = override->count ? change.values[0] : 0;
        return check_least(&change, 0);
    }
    char *rest = arena_text(arena, override->path), *name = strsep(&rest, "/");
    struct hint hint = {.wrong = name};
    for (change.model = world->models; change.model < world->models + world->model_count;
         change.model++) {
        if (!strcmp(change.model->name, name))
            return change_model(&change, rest ? rest : arena_text(arena, ""));
        hint_offer(&hint, change.model->name);
    }
    return refuse(&change, "names no object; %s", hint_text(&hint));
}

const struct world *overrides_apply(const struct world *world, const yoke_override *overrides,
                                    size_t count, struct arena *arena, struct report *report)
{
    if (count == 0)
        return world;
    struct world *changed = arena_copy(arena, world, 1, sizeof *world);
    changed->models = ARENA_NEW(arena, struct model, world->model_count);
    for (size_t i = 0; i < world->model_count; i++)
        changed->models[i] = model_copy(&world->models[i], arena);
    for (size_t i = 0; i < count; i++)
        if (apply(changed, &overrides[i], arena, report) < 0)
            return NULL;
    return changed;
}
