/* An object: where its model comes from, where it stands, and the order of all that changes it. */
#include <string.h>

#include "kernel/scene/parts.h"

/* An alias makes a copy of a whole model from a few bytes, so the file's size bounds nothing. */
enum { MOST_OBJECTS = 10000, MOST_LINKS = 200000 };

int read_base(struct loader *loader, const struct entry *entry, void *to)
{
    static const char *const words[] = {[BASE_FIXED] = "fixed", [BASE_FREE] = "free"};
    size_t index;
    if (read_choice(loader, entry, words, COUNT_OF(words), &index) < 0)
        return -1;
    ((struct model *)to)->base = (enum base)index;
    return 0;
}

static int read_twist(struct loader *loader, const struct entry *entry, void *to)
{
    struct model *model = to;
    double numbers[6];
    if (read_numbers(loader, entry, read_number, 6, "[vx, vy, vz, wx, wy, wz]", numbers) < 0)
        return -1;
    model->twist = (struct screw){vec3_load(numbers), vec3_load(numbers + 3)};
    bool moves = vec3_norm(model->twist.linear) > 0 || vec3_norm(model->twist.angular) > 0;
    if (moves && model->base == BASE_FIXED)
        return report_error(loader->report, entry->place,
                            "a fixed base cannot have a twist; add 'base: free', or take it out");
    return 0;
}

/* Those without a reader make the model, before the others, or its devices, after them. */
static const struct key OBJECT_KEYS[] = {
    {.name = "model"},
    {.name = "shape"},
    {.name = "mass"},
    {"base", read_base, .offset = 0},
    {"position", read_vector, .offset = offsetof(struct model, pose.position)},
    {"rpy", read_rpy, .offset = offsetof(struct model, pose.rotation)},
    {"orientation", read_orientation, .offset = offsetof(struct model, pose.rotation)},
    {"twist", read_twist, .offset = 0},
    {"friction", read_model_friction, .offset = 0},
    {"color", read_model_color, .offset = 0},
    {"self_collide", read_switch, .offset = offsetof(struct model, self_collide)},
    {"joints", read_joint_overrides, .offset = 0},
    {"links", read_link_overrides, .offset = 0},
    {.name = "controls"},
    {.name = "events"},
    {.name = "initial"},
    {.name = "sensors"},
    {0},
};

static int make_model(struct loader *loader, const struct entry *entry, struct model *model)
{
    const struct entry *file = entry_find(entry, "model"), *shape = entry_find(entry, "shape");
    const struct entry *given_mass = entry_find(entry, "mass");
    double mass = NAN;
    if (given_mass && read_positive(loader, given_mass, &mass) < 0)
        return -1;
    if (shape)
        return read_shape(loader, shape, mass, model);
    if (!file)
        return report_error(loader->report, entry->place,
                            "the object '%s' is made of nothing; give it 'model: FILE', or a "
                            "'shape' such as {box: [1, 1, 1]}",
                            entry->key);
    const char *name;
    if (read_text(loader, file, &name) < 0 || model_load(loader, name, file->place, model) < 0)
        return -1;
    if (given_mass)
        model_set_mass(model, mass);
    return 0;
}

static int read_object(struct loader *loader, const struct entry *entry, struct model *model,
                       struct object *object)
{
    if (check_keys(loader, entry, OBJECT_KEYS) < 0 ||
        refuse_both(loader, entry, "model", "shape") < 0 ||
        refuse_both(loader, entry, "rpy", "orientation") < 0 ||
        make_model(loader, entry, model) < 0)
        return -1;
    model->name = entry->key;
    const struct entry *initial = entry_find(entry, "initial");
    const struct entry *sensors = entry_find(entry, "sensors");
    if (read_keys(loader, entry, OBJECT_KEYS, model) < 0 ||
        read_controls(loader, entry, model, object) < 0 ||
        (initial && read_initial(loader, initial, model) < 0) ||
        (sensors && read_sensors(loader, sensors, model, object) < 0))
        return -1;
    model_mend_inertia(model, loader->report);
    model_follow_leaders(model);
    return 0;
}

int read_objects(struct loader *loader, const struct entry *entry, void *to)
{
    struct scene *scene = to;
    struct world *world = &scene->world;
    if (expect_map(loader, entry) < 0)
        return -1;
    world->model_count = entry->value->count;
    if (world->model_count > MOST_OBJECTS)
        return report_error(loader->report, entry->place,
                            "there are %zu objects; a scene holds at most %d", world->model_count,
                            MOST_OBJECTS);
    world->models = ARENA_NEW(loader->arena, struct model, world->model_count);
    scene->objects = ARENA_NEW(loader->arena, struct object, world->model_count);
    size_t link_count = 0;
    for (size_t i = 0; i < world->model_count; i++) {
        const struct entry *object = &entry->value->entries[i];
        if (world->has_ground && !strcmp(object->key, "ground"))
            return report_error(loader->report, object->place,
                                "the name 'ground' is taken by the scene's ground; rename the "
                                "object, or set 'ground: false'");
        if (check_name(loader, "object", object->key, object->place) < 0 ||
            read_object(loader, object, &world->models[i], &scene->objects[i]) < 0)
            return -1;
        link_count += world->models[i].link_count;
        if (link_count > MOST_LINKS)
            return report_error(loader->report, object->place,
                                "with '%s' there are %zu links; a scene holds at most %d",
                                object->key, link_count, MOST_LINKS);
    }
    return 0;
}
