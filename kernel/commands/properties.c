/* Getting and setting properties; and reset, which sets some. */
#include "kernel/commands/properties.h"

#include "kernel/devices/actuators/motors.h"
#include "shm/base/number.h"

static double *plain(const struct target *target, size_t index)
{
    enum scope scopes = target->property->scopes;
    void *holder = scopes == OF_WORLD ? (void *)&target->draft->scene
                                      : (void *)&target->model->axes[target->first + index];
    return (double *)((char *)holder + target->property->offset) + (scopes == OF_AXES ? 0 : index);
}

static int get_plain(const struct target *target, double *values)
{
    for (size_t i = 0; i < target->count; i++)
        values[i] = *plain(target, i);
    return 0;
}

static int set_plain(const struct target *target, const double *values)
{
    for (size_t i = 0; i < target->count; i++)
        *plain(target, i) = values[i];
    return 0;
}

static int get_seed(const struct target *target, double *values)
{
    values[0] = (double)target->draft->scene.seed;
    return 0;
}

static int set_seed(const struct target *target, const double *values)
{
    size_t seed = 0;
    int status = read_whole_number(target->request, "the seed", values[0], 0x1p53, &seed);
    target->draft->scene.seed = seed;
    return status;
}

static int set_factor(const struct target *target, const double *values)
{
    if (values[0] == 0 && target->draft->scene.mode == YOKE_REALTIME)
        return refuse(target->request,
                      "a real_time_factor of 0 is unthrottled, which only lockstep can be");
    return set_plain(target, values);
}

static struct model *pristine_model(const struct target *target)
{
    struct world *world = &target->request->batch->pristine->scene.world;
    size_t index = world_find_model(world, target->model->name, strlen(target->model->name), NULL);
    if (index != NONE)
        return &world->models[index];
    report_keep(&target->request->report, NOWHERE,
                "'%s' is not in the scene, so a reset removes it", target->model->name);
    return NULL;
}

static int get_initial_pose(const struct target *target, double *values)
{
    const struct model *model = pristine_model(target);
    if (model)
        memcpy(values, &model->pose, sizeof model->pose);
    return model ? 0 : -1;
}

/* This only checks; keep_initial_poses follows once all else has been applied. */
static int set_initial_pose(const struct target *target, const double *values)
{
    if (target->draft->scene.copies)
        return refuse(target->request,
                      "'%s' does not work with copies; give their resets '%s/pose'", target->path,
                      target->model->name);
    if (target->at_reset)
        return refuse(target->request, "'%s' is for yoke_set; a reset takes '%s/pose'",
                      target->path, target->model->name);
    return pristine_model(target) && check_not_mounted(target->request, target->model) == 0
               ? pose_load(target->request, target->path, values, &(struct pose){0})
               : -1;
}

static int get_mass(const struct target *target, double *values)
{
    values[0] = target->link == NONE ? model_mass(target->model)
                                     : model_link_inertial(target->model, target->link).mass;
    return 0;
}

static int set_mass(const struct target *target, const double *values)
{
    if (target->link == NONE)
        model_set_mass(target->model, values[0]);
    else
        link_set_mass(&target->model->links[target->link], values[0]);
    model_match_twins(target->model);
    target->draft->owners[target->object].engine_state.count = 0;
    return 0;
}

static int get_inertial(const struct target *target, double *values)
{
    struct link link = model_link_inertial(target->model, target->link);
    memcpy(values, (char *)&link + target->property->offset, target->count * sizeof(double));
    return 0;
}

static int set_inertial(const struct target *target, const double *values)
{
    struct link link = model_link_inertial(target->model, target->link);
    memcpy((char *)&link + target->property->offset, values, target->count * sizeof(double));
    if (link.mass == 0)
        return refuse(target->request, "link '%s' has no mass; set that first", link.name);
    if (!inertia_is_possible(link.inertia))
        return refuse(target->request,
                      "'%s' is not a possible inertia: its principal moments must be above 0, and "
                      "no two add up to less than the third",
                      target->path);
    model_set_link_inertial(target->model, target->link, link.mass, link.center, link.inertia);
    target->draft->owners[target->object].engine_state.count = 0;
    return 0;
}

static bool is_friction2(const struct property *property)
{
    return strstr(property->name, "friction2");
}

static int get_friction(const struct target *target, double *values)
{
    const struct model *model = target->model;
    bool of_ground = target->property->scopes == OF_WORLD;
    const struct shape *shape = of_ground ? &target->draft->scene.world.ground : NULL;
    for (size_t i = 0; !of_ground && !shape && i < model->link_count; i++)
        if ((target->link == NONE || target->link == i) && model->links[i].collision_count)
            shape = model->links[i].collisions;
    if (!shape)
        return refuse(target->request, "there is no collision shape for '%s'", target->path);
    values[0] = is_friction2(target->property) ? shape_friction2(shape) : shape->friction;
    return 0;
}

static int set_friction(const struct target *target, const double *values)
{
    bool across = is_friction2(target->property);
    void (*set)(struct shape *, double) = across ? shape_set_friction2 : shape_set_friction;
    if (target->property->scopes == OF_WORLD) {
        set(&target->draft->scene.world.ground, values[0]);
        return 0;
    }
    if (across && target->model->native)
        return refuse(target->request, "'%s' cannot change an MJCF model; say it in that file",
                      target->path);
    for (size_t i = 0; i < target->model->link_count; i++) {
        struct link *link = &target->model->links[i];
        for (size_t k = 0; (target->link == NONE || target->link == i) && k < link->collision_count;
             k++)
            set(&link->collisions[k], values[0]);
    }
    return 0;
}

static int set_axes(const struct target *target, const double *values)
{
    return axes_set(
        target->request, target->draft, (struct object_member){target->object, target->first},
        target->property->offset == offsetof(struct axis, position), values, target->count);
}

static int set_max_effort(const struct target *target, const double *values)
{
    for (size_t i = 0; i < target->count; i++)
        target->draft->scene.objects[target->object].motors[target->first + i].max_effort =
            values[i];
    return set_plain(target, values);
}

static int get_controls(const struct target *target, double *values)
{
    memcpy(values, target->draft->owners[target->object].controls + target->first,
           target->count * sizeof(double));
    return 0;
}

static int set_controls(const struct target *target, const double *values)
{
    const struct requester *requester = &target->request->requester;
    struct owner *owner = &target->draft->owners[target->object];
    if (target->at_reset)
        return refuse(target->request, "'%s' is for yoke_set; a reset gives the initial controls",
                      target->path);
    for (size_t i = 0; i < target->count; i++) {
        const struct control *control = &controls_of(target)[target->first + i];
        const char *holder =
            requester->control_holder(requester->context, owner->name, target->first + i);
        target->request->error = holder ? YOKE_ERROR_BUSY : YOKE_ERROR_INVALID;
        if (holder)
            return refuse(target->request, "control '%s' of '%s' is claimed by %s", control->label,
                          owner->name, holder);
        owner->controls[target->first + i] =
            control->mode == YOKE_EVENT ? values[i] != 0 : values[i];
    }
    return 0;
}

#define ANY (-INFINITY)
#define SCENE(member) offsetof(struct scene, member)
#define STATE(member) offsetof(struct link_state, member)
#define LINK(member) offsetof(struct link, member)
#define AXIS(member) offsetof(struct axis, member)

static const struct property properties[] = {
    {"gravity", OF_WORLD, 3, ANY, SCENE(world.gravity), get_plain, .set = set_plain},
    {"ground/friction", OF_WORLD, 1, 0, 0, get_friction, .set = set_friction},
    {"ground/friction2", OF_WORLD, 1, 0, 0, get_friction, .set = set_friction},
    {"seed", OF_WORLD, 1, 0, 0, get_seed, set_seed, .is_state = true},
    {"real_time_factor", OF_WORLD, 1, 0, SCENE(real_time_factor), get_plain, set_factor,
     .is_state = true},
    {"pose", OF_OBJECT, 7, ANY, STATE(pose), get_base, set_base_pose, .is_state = true},
    {"twist", OF_OBJECT, 6, ANY, STATE(twist), get_base, set_base_twist, .is_state = true},
    {"keyframe", OF_OBJECT, 1, 0, 0, get_keyframe, set_keyframe, .is_state = true},
    {"initial_pose", OF_OBJECT, 7, ANY, 0, get_initial_pose, set_initial_pose, .is_state = true},
    {"mass", OF_OBJECT | OF_LINK, 1, LIGHTEST_MASS, 0, get_mass, .set = set_mass},
    {"friction", OF_OBJECT | OF_LINK, 1, 0, 0, get_friction, .set = set_friction},
    {"friction2", OF_OBJECT | OF_LINK, 1, 0, 0, get_friction, .set = set_friction},
    {"center", OF_LINK, 3, ANY, LINK(center), get_inertial, .set = set_inertial},
    {"inertia", OF_LINK, 6, ANY, LINK(inertia), get_inertial, .set = set_inertial},
    {"joints/position", OF_AXES, 0, ANY, AXIS(position), get_plain, set_axes, .is_state = true},
    {"joints/velocity", OF_AXES, 0, ANY, AXIS(velocity), get_plain, set_axes, .is_state = true},
    {"joints/damping", OF_AXES, 0, 0, AXIS(damping), get_plain, .set = set_plain},
    {"joints/friction", OF_AXES, 0, 0, AXIS(friction), get_plain, .set = set_plain},
    {"joints/max_effort", OF_AXES, 0, 1e-9, AXIS(max_effort), get_plain, .set = set_max_effort},
    {"control", OF_CONTROLS, 0, ANY, 0, get_controls, set_controls, .is_state = true},
    {0},
};

static int check_values(const struct target *target, const yoke_override *change)
{
    if (change->count != target->count)
        return refuse(target->request, "'%s' has %zu values; expected %zu", change->path,
                      change->count, target->count);
    for (size_t i = 0; i < change->count; i++) {
        bool unlimited = target->property->set == set_max_effort && change->values[i] == INFINITY;
        bool large = (target->property->set == set_controls || target->property->set == set_seed) &&
                     isfinite(change->values[i]);
        if (!unlimited && !large &&
            check_finite(target->request, change->path, change->values + i, 1) < 0)
            return -1;
        if (change->values[i] < target->property->least)
            return refuse(target->request, "'%s' is %s; expected at least %s", change->path,
                          NUMBER(change->values[i]), NUMBER(target->property->least));
    }
    return 0;
}

static yoke_override one_for_each(const struct target *target, const yoke_override *change)
{
    if (change->count != 1 || !target->property->takes_one_for_all)
        return *change;
    double *values = ARENA_NEW(&target->request->arena, double, target->count);
    for (size_t i = 0; i < target->count; i++)
        values[i] = change->values[0];
    return (yoke_override){change->path, values, target->count};
}

int properties_set(struct request *request, struct draft *next, const yoke_override *changes,
                   size_t count, bool at_reset)
{
    request->unrecorded = !at_reset;
    for (const yoke_override *change = changes; change < changes + count; change++) {
        struct target target = {request, next, change->path, .at_reset = at_reset};
        if (target_resolve(&target, properties) < 0)
            return -1;
        yoke_override whole = one_for_each(&target, change);
        if (check_values(&target, &whole) < 0 || target.property->set(&target, whole.values) < 0)
            return -1;
        changes_note_target(&target);
        request->unrecorded &=
            target.property->set == set_controls || target.property->set == set_factor;
    }
    /* A `friction` holds in every direction, so it has undone any `friction2` before it. */
    for (const yoke_override *change = changes; change < changes + count; change++) {
        struct target target = {request, next, change->path, .at_reset = at_reset};
        if (strstr(change->path, "friction2") && target_resolve(&target, properties) == 0 &&
            is_friction2(target.property))
            set_friction(&target, change->values);
    }
    return 0;
}

bool property_get_settable(struct request *request, struct draft *draft, const char *path,
                           struct numbers *values)
{
    struct target target = {request, draft, .path = path};
    if (target_resolve(&target, properties) < 0)
        return false;
    double *got = ARENA_NEW(&request->arena, double, target.count);
    *values = (struct numbers){got, target.count};
    return target.property->get(&target, got) == 0 &&
           check_values(&target, &(yoke_override){path, got, target.count}) == 0;
}

static void keep_initial_poses(struct request *request)
{
    struct draft *pristine = request->batch->pristine;
    for (const yoke_override *change = request->items + 1; change < request->items + request->count;
         change++) {
        struct target target = {request, pristine, .path = change->path};
        if (target_resolve(&target, properties) == 0 && target.property->set == set_initial_pose) {
            pose_load(request, change->path, change->values, &target.model->pose);
            draft_start_object(pristine, target.object);
        }
    }
}

/* Controls and the real-time factor leave the world as it is, so they need neither the engine nor a
 * frame. */
int verb_set(struct request *request)
{
    struct draft *now = request->batch->live, *next = present_draft(request);
    int status = properties_set(request, next, request->items + 1, request->count - 1, false);
    if (status == 0 && request->unrecorded) {
        now->scene.real_time_factor = next->scene.real_time_factor;
        for (size_t i = 0; i < owner_count(&now->scene); i++)
            memcpy(request->instance->owners[i].controls, next->owners[i].controls,
                   now->owners[i].control_count * sizeof(double));
        draft_free(next);
        return 0;
    }
    if (commit_draft(request, next, status) < 0)
        return -1;
    keep_initial_poses(request);
    return 0;
}

int verb_get(struct request *request)
{
    struct target target = {request, present_draft(request), .path = request->items[1].path};
    int status = target_resolve(&target, properties);
    double *values = ARENA_NEW(&request->arena, double, target.count);
    if (status == 0 && (status = target.property->get(&target, values)) == 0)
        answer_with(request, target.path, values, target.count);
    draft_free(target.draft);
    return status;
}

/* A keyframe sets all of an object's state, so those go before the overrides that set a part. */
int properties_set_at_reset(struct request *request, struct draft *next,
                            const yoke_override *overrides, size_t count)
{
    yoke_override *sorted = ARENA_NEW(&request->arena, yoke_override, count), *end = sorted;
    for (int keyframes = 1; keyframes >= 0; keyframes--)
        for (size_t i = 0; i < count; i++)
            if ((strstr(overrides[i].path, "/keyframe") != NULL) == keyframes)
                *end++ = overrides[i];
    int status = properties_set(request, next, sorted, count, true);
    for (size_t i = 0; count && i < next->scene.world.model_count; i++)
        draft_start_object(next, i);
    return status;
}

int verb_reset(struct request *request)
{
    if (check_step(request, request->batch->pristine) < 0)
        return -1;
    if (request->count == 1 && request->items[0].count != 2)
        return batch_reset(request->batch, &request->report);
    struct draft *next = batch_fresh_draft(request->batch);
    int status = request->items[0].count == 2
                     ? read_halves(request, request->items[0].values, &next->scene.seed)
                     : 0;
    if (status == 0)
        status = properties_set_at_reset(request, next, request->items + 1, request->count - 1);
    return commit_draft(request, next, status);
}
