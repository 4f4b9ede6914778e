/* The claims that lockstep waits for. */
#include "kernel/scene/readers.h"
#include "shm/base/table.h"
#include "shm/base/text.h"

struct claim {
    const char *name;
    bool awaited;
    struct claim *next;
};

/* Every claim of the scene, once each and in order. */
struct claims {
    struct table by_name;
    struct claim *first, **end;
};

/* An FMU's are always awaited: it could not take up its work again after steps that it missed. */
static void add_claim(struct claims *claims, const struct control *control, bool awaited,
                      struct arena *arena)
{
    const char *name = control->claim;
    struct claim *claim = table_get(&claims->by_name, name);
    if (claim) {
        claim->awaited |= awaited;
        return;
    }
    claim = ARENA_NEW(arena, struct claim, 1);
    *claim = (struct claim){.name = name, .awaited = awaited || control->fmu};
    table_put(&claims->by_name, name, claim, arena);
    *claims->end = claim;
    claims->end = &claim->next;
}

static int await_claim(struct loader *loader, const struct entry *item, struct claims *claims)
{
    const char *name;
    if (read_text(loader, item, &name) < 0)
        return -1;
    struct claim *claim = table_get(&claims->by_name, name);
    if (claim) {
        claim->awaited = true;
        return 0;
    }
    struct hint hint = {.wrong = name};
    for (claim = claims->first; claim; claim = claim->next)
        hint_offer(&hint, claim->name);
    return report_error(loader->report, item->place,
                        "'%.80s' is not a channel, a group, or an object with controls outside its "
                        "groups; %s",
                        name, hint_text(&hint));
}

/* Those of sensors, such as a gimbal's, and of mocap bodies come last. */
static size_t count_before_sensors(const struct object *object)
{
    for (size_t i = 0; i < object->device_count; i++)
        if ((object->devices[i].type->kind == DEVICE_SENSOR || object->devices[i].type->group) &&
            object->devices[i].controls)
            return object->devices[i].first_control;
    return object->control_count;
}

/* A base with a drive may be run by that or by its wheels, so time waits for neither. */
static bool is_of_drive(const struct object *object, const struct control *control)
{
    bool has_axis = control->axis != NONE && control->mode != YOKE_ACTUATOR;
    const struct control *own = has_axis ? device_control_of(object, control->axis) : NULL;
    return own && own->mode != YOKE_ROTOR;
}

int read_wait_for(struct loader *loader, const struct entry *wait_for, const struct entry *objects,
                  struct scene *scene)
{
    struct claims claims = {.end = &claims.first};
    struct table controlled = {0};
    for (size_t i = 0; !wait_for && i < scene->wait_for.count; i++) /* autopilots' vehicles */
        table_put(&controlled, scene->wait_for.items[i], scene, loader->arena);
    scene->wait_for = (struct words){0};
    for (size_t i = 0; !wait_for && objects && i < objects->value->count; i++)
        if (entry_find(&objects->value->entries[i], "controls"))
            table_put(&controlled, objects->value->entries[i].key, scene, loader->arena);
    for (size_t i = 0; i < scene->world.model_count; i++) {
        const struct object *object = &scene->objects[i];
        size_t awaited =
            table_get(&controlled, scene->world.models[i].name) ? count_before_sensors(object) : 0;
        for (size_t c = 0; c < object->control_count; c++)
            add_claim(&claims, &object->controls[c],
                      c < awaited && !is_of_drive(object, &object->controls[c]), loader->arena);
    }
    for (size_t i = 0; i < scene->channel_count; i++)
        for (size_t c = 0; c < scene->channels[i].control_count; c++)
            add_claim(&claims, &scene->channels[i].controls[c], !wait_for, loader->arena);

    size_t count = 0;
    if (wait_for && expect_list(loader, wait_for, &count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct entry item = list_item(wait_for, i);
        if (await_claim(loader, &item, &claims) < 0)
            return -1;
    }
    struct words *names = &scene->wait_for;
    for (const struct claim *claim = claims.first; claim; claim = claim->next)
        if (claim->awaited)
            words_add(loader->arena, names, claim->name);
    return 0;
}
