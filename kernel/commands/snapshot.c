/* A snapshot is the order "restore": the changes of shape, and all properties and state.
 * One description of the items serves both to write them and to read them back. Users keep these,
 * so a later version may only add items at the end. */
#include <float.h>

#include "kernel/commands/request.h"
#include "shm/base/table.h"

#define FRICTION2_ITEM "frictions across"

/* Writes the situation into the answer, or reads it from the request. */
struct codec {
    struct request *request;
    struct situation *situation;
    bool reading, failed, scene_is_edited;
    bool has_friction2; /* a snapshot of 0.1.0 has not */
    const char *scene_was_in;
    size_t next_item;
    yoke_override item; /* being read or written */
    double *written;
    size_t at;
};

static void fail(struct codec *codec, const char *why)
{
    if (!codec->failed)
        report_keep(&codec->request->report, NOWHERE,
                    "the snapshot does not fit this scene: %s '%s'", why, codec->item.path);
    codec->failed = true;
}

static bool comes_next(const struct codec *codec, const char *text)
{
    const struct request *request = codec->request;
    return !codec->failed && codec->next_item < request->count &&
           !strcmp(request->items[codec->next_item].path, text);
}

static void begin(struct codec *codec, const char *kind, const char *name)
{
    const char *text = name ? arena_format(&codec->request->arena, "%s of %s", kind, name) : kind;
    codec->item = (yoke_override){.path = text};
    codec->written = NULL;
    codec->at = 0;
    if (codec->reading && comes_next(codec, text))
        codec->item = codec->request->items[codec->next_item++];
    else if (codec->reading)
        fail(codec, "it lacks");
}

static void end(struct codec *codec)
{
    if (!codec->reading)
        answer_with(codec->request, codec->item.path, codec->written, codec->at);
    else if (codec->at != codec->item.count)
        fail(codec, "it has more");
}

/* What is read must lie in the range, or be NaN where `lower` is. */
static void number(struct codec *codec, double *value, double lower, double upper)
{
    if (!codec->reading) {
        *ARENA_APPEND(&codec->request->arena, codec->written, codec->at) = *value;
    } else if (codec->at == codec->item.count) {
        fail(codec, "it has less");
    } else {
        double read = codec->item.values[codec->at++];
        if (isnan(lower) ? isinf(read) : !(read >= lower && read <= upper))
            fail(codec, "a value is out of range in");
        else
            *value = read;
    }
}

static void numbers(struct codec *codec, void *values, size_t size)
{
    for (size_t i = 0; i < size / sizeof(double); i++)
        number(codec, (double *)values + i, -DBL_MAX, DBL_MAX);
}

#define NUMBERS(codec, value) numbers((codec), &(value), sizeof(value))

static size_t whole(struct codec *codec, size_t value, size_t most)
{
    double as_number = (double)value;
    number(codec, &as_number, 0, (double)most);
    return (size_t)as_number;
}

static void large(struct codec *codec, uint64_t *value)
{
    uint64_t high = whole(codec, (size_t)(*value >> 32), UINT32_MAX);
    *value = high << 32 | whole(codec, (size_t)(*value & UINT32_MAX), UINT32_MAX);
}

static void pose(struct codec *codec, struct pose *value)
{
    NUMBERS(codec, *value);
    if (fabs(quat_norm(value->rotation) - 1) > 1e-6)
        fail(codec, "a quaternion is not of length 1 in");
}

/* An item that is taken as it is. */
static void opaque(struct codec *codec, const char *kind, const char *name, struct numbers *kept)
{
    begin(codec, kind, name);
    if (!codec->reading)
        answer_with(codec->request, codec->item.path, kept->values, kept->count);
    else
        *kept = (struct numbers){codec->item.values, codec->item.count};
}

static bool same_tensor(struct tensor a, struct tensor b)
{
    return a.xx == b.xx && a.yy == b.yy && a.zz == b.zz && a.xy == b.xy && a.xz == b.xz &&
           a.yz == b.yz;
}

/* One that is not the scene's was set, and so holds in every direction until frictions_across. */
static void friction(struct codec *codec, struct shape *shape)
{
    double value = shape->friction;
    number(codec, &value, 0, DBL_MAX);
    if (value != shape->friction)
        shape_set_friction(shape, value);
}

/* 0.1.0 left out the shapes of an SDF model whose collide_bitmask is 0, whatever their category. */
static bool lacks_masked_shapes(const struct codec *codec, const struct model *model)
{
    enum { NUMBERS_PER_LINK = 10 };
    size_t count = 0;
    for (size_t i = 0; i < model->link_count; i++)
        count += NUMBERS_PER_LINK + model->links[i].collision_count;
    return !codec->has_friction2 && codec->item.count < count;
}

static void links(struct codec *codec, struct model *model)
{
    begin(codec, "links", model->name);
    bool skips = lacks_masked_shapes(codec, model);
    for (struct link *link = model->links; link < model->links + model->link_count; link++) {
        bool had_mass = link->mass > 0;
        struct tensor before = link->inertia;
        number(codec, &link->mass, had_mass ? DBL_MIN : 0, DBL_MAX);
        NUMBERS(codec, link->center);
        NUMBERS(codec, link->inertia);
        bool changed = had_mass != (link->mass > 0) || !same_tensor(link->inertia, before);
        if (changed && !inertia_is_possible(link->inertia))
            fail(codec, "an inertia is impossible in");
        for (size_t i = 0; i < link->collision_count; i++)
            if (!skips || !link->collisions[i].masks.given || link->collisions[i].masks.collide)
                friction(codec, &link->collisions[i]);
    }
    end(codec);
}

static void axes(struct codec *codec, struct model *model, struct object *object,
                 struct owner *owner)
{
    begin(codec, "joints", model->name);
    for (size_t i = 0; i < model->joint_count; i++)
        if (model->joints[i].hidden)
            pose(codec, &model->joints[i].in_parent);
    for (size_t i = 0; i < model->axis_count; i++) {
        struct axis *axis = &model->axes[i];
        struct motor_state *motor = &owner->motors[i];
        number(codec, &axis->position, -DBL_MAX, DBL_MAX);
        number(codec, &axis->velocity, -LARGEST_STATE, LARGEST_STATE);
        double *not_negative[] = {&axis->damping,  &axis->friction,       &motor->stiffness,
                                  &motor->damping, &motor->velocity_gain, &motor->rotor_speed};
        for (size_t k = 0; k < COUNT_OF(not_negative); k++)
            number(codec, not_negative[k], 0, DBL_MAX);
        number(codec, &axis->max_effort, 0, INFINITY);
        number(codec, &object->motors[i].max_effort, 0, INFINITY);
        number(codec, &motor->braking, 0, INFINITY);
        NUMBERS(codec, motor->held);
        number(codec, &motor->commanded, NAN, NAN);
    }
    end(codec);
}

static void pushes(struct codec *codec, size_t object)
{
    struct owner *owner = &codec->situation->owners[object];
    const struct model *model = &codec->situation->scene.world.models[object];
    begin(codec, "forces", owner->name);
    size_t count = whole(codec, owner->push_count, codec->reading ? codec->item.count : SIZE_MAX);
    for (size_t i = 0; i < count && !codec->failed; i++) {
        struct push *push =
            codec->reading ? situation_add_push(codec->situation, object) : &owner->pushes[i];
        push->link = whole(codec, push->link + 1, model->link_count) - 1;
        push->axis = whole(codec, push->axis + 1, model->axis_count) - 1;
        push->reference = (yoke_reference)whole(codec, push->reference, YOKE_IN_CENTER);
        NUMBERS(codec, push->point);
        NUMBERS(codec, push->wrench);
        number(codec, &push->steps_left, 1, INFINITY);
        if (push->steps_left != floor(push->steps_left))
            fail(codec, "a force lasts for part of a step in");
        if ((push->link == NONE) == (push->axis == NONE))
            fail(codec, "a force has no place in");
    }
    end(codec);
}

/* An object that was watched stays so; the snapshot may only add to that. */
static void object(struct codec *codec, size_t index, bool same_engine)
{
    struct scene *scene = &codec->situation->scene;
    struct model *model = &scene->world.models[index];
    struct owner *owner = &codec->situation->owners[index];
    begin(codec, "base", model->name);
    pose(codec, &model->pose);
    for (size_t i = 0; i < sizeof model->twist / sizeof(double); i++)
        number(codec, (double *)&model->twist + i, -LARGEST_STATE, LARGEST_STATE);
    NUMBERS(codec, owner->course);
    scene->objects[index].watched |= (bool)whole(codec, scene->objects[index].watched, 1);
    end(codec);
    links(codec, model);
    axes(codec, model, &scene->objects[index], owner);
    pushes(codec, index);
    opaque(codec, "engine's state", model->name, &owner->engine_state);
    opaque(codec, "signals", model->name, &owner->values);
    for (size_t i = 0; codec->reading && i < owner->engine_state.count + owner->values.count; i++)
        if (!isfinite(i < owner->values.count
                          ? owner->values.values[i]
                          : owner->engine_state.values[i - owner->values.count]))
            fail(codec, "a value is not finite in");
    if (!same_engine)
        owner->engine_state.count = owner->values.count = 0;
}

/* Each deed leaves the arrays that it replaced in the situation, so that is copied now and then. */
static void deeds(struct codec *codec)
{
    enum { DEEDS_BETWEEN_COPIES = 32 };
    struct request *request = codec->request;
    for (size_t i = 0; !codec->reading && i < codec->situation->deed_count; i++)
        answer_with(request, "deed", codec->situation->deeds[i]->order,
                    codec->situation->deeds[i]->size / sizeof(double));
    while (codec->reading && comes_next(codec, "deed")) {
        struct situation *situation = codec->situation;
        const yoke_override *item = &request->items[codec->next_item++];
        if (deed_repeat(request, situation, item->values, item->count * sizeof(double),
                        codec->scene_was_in) < 0) {
            report_keep(&request->report, NOWHERE,
                        "the snapshot holds a change that cannot be made again: %s",
                        request->report.error);
            codec->failed = true;
        } else if (codec->next_item % DEEDS_BETWEEN_COPIES == 0) {
            codec->situation = situation_copy(situation);
            situation_free(situation, codec->situation);
        }
    }
}

/* Where resets put each object of the scene. */
static void initial_poses(struct codec *codec, struct situation *pristine)
{
    begin(codec, "initial poses", NULL);
    for (size_t i = 0; i < pristine->scene.world.model_count; i++)
        pose(codec, &pristine->scene.world.models[i].pose);
    end(codec);
}

static void friction2(struct codec *codec, struct shape *shape)
{
    double value = shape_friction2(shape);
    number(codec, &value, 0, DBL_MAX);
    shape_set_friction2(shape, value);
}

static void frictions_across(struct codec *codec, struct world *world)
{
    begin(codec, FRICTION2_ITEM, NULL);
    friction2(codec, &world->ground);
    for (struct model *model = world->models; model < world->models + world->model_count; model++)
        for (struct link *link = model->links; link < model->links + model->link_count; link++)
            for (size_t i = 0; i < link->collision_count; i++)
                friction2(codec, &link->collisions[i]);
    end(codec);
}

static void origins(struct codec *codec, const struct scene *scene)
{
    struct request *request = codec->request;
    uint64_t now = origin_properties(scene, codec->has_friction2), then = now;
    begin(codec, "scene", NULL);
    large(codec, &then);
    end(codec);
    codec->scene_is_edited = then != now;
    if (!codec->reading)
        answer_with(request, origin_folder(scene, &request->arena), NULL, 0);
    else if (codec->next_item < request->count)
        codec->scene_was_in = request->items[codec->next_item++].path;
}

/* 0.1.0 ran a scene at the default step even if an MJCF file in it set another. Such a snapshot
 * brings its step back, as loading a scene would. */
static void step_size(struct codec *codec, struct situation *pristine)
{
    struct request *request = codec->request;
    struct scene *scene = &codec->situation->scene;
    begin(codec, "clock.step", NULL);
    if (codec->reading && scene->step_is_native && scene->world.step_size != DEFAULT_STEP_SIZE &&
        codec->item.count == 1 && codec->item.values[0] == DEFAULT_STEP_SIZE &&
        !request->asker.period_holder(request->asker.context)) {
        scene->world.step_size = pristine->scene.world.step_size = DEFAULT_STEP_SIZE;
        codec->situation->shape = pristine->shape = ++request->simulation->shapes;
    }
    number(codec, &scene->world.step_size, scene->world.step_size, scene->world.step_size);
    end(codec);
}

static void everything(struct codec *codec, struct situation *pristine)
{
    struct situation *situation = codec->situation;
    struct scene *scene = &situation->scene;
    const char *engine = arena_format(&codec->request->arena, "%s %s", scene->engine,
                                      codec->request->simulation->interface->library_version());
    bool same_engine = !codec->reading || comes_next(codec, engine);
    if (codec->reading)
        codec->next_item += codec->next_item < codec->request->count;
    else
        answer_with(codec->request, engine, NULL, 0);
    step_size(codec, pristine);
    origins(codec, &pristine->scene);
    begin(codec, "world", NULL);
    large(codec, &situation->step);
    large(codec, &scene->seed);
    NUMBERS(codec, scene->world.gravity);
    friction(codec, &scene->world.ground);
    end(codec);
    deeds(codec);
    situation = codec->situation;
    for (size_t i = 0; i < owner_count(situation) && !codec->failed; i++) {
        struct owner *owner = &situation->owners[i];
        begin(codec, "controls", owner->name);
        numbers(codec, owner->controls, owner->control_count * sizeof(double));
        numbers(codec, owner->applied, owner->control_count * sizeof(double));
        end(codec);
        if (i < situation->scene.world.model_count)
            object(codec, i, same_engine);
    }
    initial_poses(codec, pristine);
    if (codec->has_friction2)
        frictions_across(codec, &situation->scene.world);
}

void keep_values(const struct simulation *simulation, struct situation *copy)
{
    for (size_t i = 0; i < copy->scene.world.model_count; i++) {
        const struct object_signals *signals = &simulation->wiring->signals.objects[i];
        copy->owners[i].values = (struct numbers){
            arena_copy(&copy->arena, simulation->wiring->values + signals->first_value,
                       signals->value_count, sizeof(double)),
            signals->value_count};
    }
}

int verb_snapshot(struct request *request)
{
    struct codec codec = {.request = request, .situation = simulation_present(request->simulation)};
    keep_values(request->simulation, codec.situation);
    codec.has_friction2 = true;
    answer_with(request, "restore", NULL, 0);
    everything(&codec, request->simulation->pristine);
    situation_free(codec.situation, request->simulation->now);
    return 0;
}

int verb_restore(struct request *request)
{
    struct simulation *simulation = request->simulation;
    struct situation *pristine = situation_copy(simulation->pristine);
    struct codec codec = {request, situation_copy(pristine), .reading = true, .next_item = 1};
    codec.situation->scene.real_time_factor = simulation->now->scene.real_time_factor;
    for (size_t i = 0; i < request->count; i++)
        codec.has_friction2 |= !strcmp(request->items[i].path, FRICTION2_ITEM);
    everything(&codec, pristine);
    if (conclude(request, codec.situation, codec.failed ? -1 : 0) < 0) {
        situation_free(pristine, NULL);
        return -1;
    }
    const struct scene *now = &simulation->now->scene;
    if (codec.scene_is_edited)
        report_warning(&request->report, (struct place){now->file, 0},
                       "the snapshot was taken when the scene had other masses, frictions, gains "
                       "or gravity; the snapshot's hold until a reset");
    struct table watched = {0};
    for (size_t i = 0; i < now->world.model_count; i++)
        if (now->objects[i].watched)
            table_put(&watched, now->world.models[i].name, &now->objects[i], &request->arena);
    for (size_t i = 0; i < pristine->scene.world.model_count; i++) {
        situation_start_object(pristine, i);
        pristine->scene.objects[i].watched |= table_get(&watched, pristine->owners[i].name) != NULL;
    }
    situation_free(simulation->pristine, NULL);
    simulation->pristine = pristine;
    return 0;
}
