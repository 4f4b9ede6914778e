/* Which objects a scene has: the models of a world or a bare file, then those that it lists. */
#include <string.h>

#include "kernel/scene/readers.h"
#include "shm/base/table.h"
#include "shm/base/text.h"

static int name_models(struct loader *loader, struct world *world)
{
    struct table taken = {0};
    for (struct model *model = world->models; model < world->models + world->model_count; model++) {
        model->name = make_name(model->name, "model", loader->arena);
        if (table_get(&taken, model->name))
            return report_error(loader->report, model->place,
                                "two models would both be called '%s'; rename one", model->name);
        table_put(&taken, model->name, model, loader->arena);
        if (model->mounting.parent)
            model->mounting.parent = make_name(model->mounting.parent, "model", loader->arena);
        for (struct weld *weld = model->welds; weld < model->welds + model->weld_count; weld++)
            if (weld->other_model)
                weld->other_model = make_name(weld->other_model, "model", loader->arena);
    }
    return 0;
}

int take_models(struct loader *loader, const struct model_file *file, struct place place,
                struct scene *scene)
{
    struct world *world = &scene->world;
    if (check_limit(loader, COUNT_OBJECTS, file->model_count, "world", place) < 0 ||
        check_file_step(loader, file->step_size, place) < 0)
        return -1;
    if (!isnan(file->step_size))
        world->step_size = file->step_size;
    if (!isnan(file->gravity.x) &&
        (file->sets_gravity || file->kind != FILE_SDF_WORLD || !loader->old_defaults))
        world->gravity = file->gravity;
    scene->seed = file->seed;
    scene->air = file->air;
    scene->has_stock_field = file->has_stock_field;
    scene->has_origin = !isnan(file->origin[0]);
    if (scene->has_origin)
        scene->origin =
            (struct geodetic){file->origin[0], file->origin[1], file->origin[2], file->origin[3]};
    world->model_count = file->model_count;
    world->models = file->models;
    return name_models(loader, world);
}

int check_object_name(struct loader *loader, const struct scene *scene, const char *name,
                      struct place place)
{
    if (scene->world.has_ground && !strcmp(name, "ground"))
        return report_error(loader->report, place,
                            "the name 'ground' is taken by the scene's ground; rename the object, "
                            "or set 'ground: false'");
    return check_name(loader, "object", name, place);
}

/* The model that an entry is about: a new one, or one of the world file's, which come first. */
static struct model *model_for(struct loader *loader, const struct entry *entry,
                               struct world *world, const struct table *in_world)
{
    bool own = entry_find(entry, "model") || entry_find(entry, "shape");
    struct model *known = table_get(in_world, entry->key);
    if (known && !own && !entry_find(entry, "args"))
        return known;
    if (known) {
        report_keep(loader->report, entry->place,
                    "the world already has a model '%s'; rename this object, or leave out 'model', "
                    "'args' and 'shape' to add settings to that one",
                    entry->key);
        return NULL;
    }
    if (own || !in_world->count)
        return &world->models[world->model_count++];
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; i < in_world->count; i++)
        hint_offer(&hint, world->models[i].name);
    report_keep(loader->report, entry->place,
                "'%.80s' has no 'model' or 'shape', and the world has none of that name; %s",
                entry->key, hint_text(&hint));
    return NULL;
}

/* Makes the objects' devices. */
struct finisher {
    struct loader *loader;
    struct scene *scene;
    const struct entry **entries;
    struct totals *totals;
    enum progress { NOT_BEGUN, AWAITS_PARENT, FINISHED } * progress; /* of each object */
};

/* How an object is mounted depends on its parent's base, so that one comes first. */
static int finish_after_parent(const struct finisher *finisher, size_t index)
{
    struct loader *loader = finisher->loader;
    struct scene *scene = finisher->scene;
    struct model *model = &scene->world.models[index];
    const struct entry *entry = finisher->entries[index], *parent = entry_find(entry, "parent");
    if (finisher->progress[index] == FINISHED)
        return 0;
    if (finisher->progress[index] == AWAITS_PARENT)
        return report_error(loader->report, parent->place,
                            "'%s' would be mounted on itself; take out a 'parent'", model->name);
    finisher->progress[index] = AWAITS_PARENT;
    size_t above = parent ? find_parent_object(loader, parent, &scene->world) : NONE;
    if (parent && (above == NONE || finish_after_parent(finisher, above) < 0))
        return -1;
    finisher->progress[index] = FINISHED;
    struct object_ref target = {scene, model, &scene->objects[index], .at_run_time = false};
    if (finish_object(loader, equip_vehicle(loader, entry, &target), &target) < 0)
        return -1;
    await_vehicle(&target, loader->arena);
    count_devices(finisher->totals, model, target.object);
    return check_totals(loader, finisher->totals, model->name, entry ? entry->place : model->place);
}

/* `entries` has one for each model, or NULL. Nothing costly is done to any before all are counted.
 */
static int make_objects(struct loader *loader, const struct entry **entries, size_t in_world,
                        struct scene *scene)
{
    struct totals totals = {0};
    struct model *models = scene->world.models;
    for (size_t i = 0; i < scene->world.model_count; i++) {
        struct place place = entries[i] ? entries[i]->place : models[i].place;
        const char *name = entries[i] ? entries[i]->key : models[i].name;
        struct object_ref target = {scene, &models[i], NULL, .at_run_time = false};
        if (check_object_name(loader, scene, name, place) < 0 ||
            (i >= in_world && (make_model(loader, entries[i], &models[i]) < 0 ||
                               take_native_settings(loader, &target, place) < 0)))
            return -1;
        count_model(&totals, &models[i], entries[i]);
        if (check_totals(loader, &totals, name, place) < 0)
            return -1;
    }
    struct finisher finisher = {loader, scene, entries, &totals,
                                ARENA_NEW(loader->arena, enum progress, scene->world.model_count)};
    for (size_t i = 0; i < scene->world.model_count; i++)
        if (finish_after_parent(&finisher, i) < 0)
            return -1;
    world_match_twins(&scene->world);
    return 0;
}

int read_objects(struct loader *loader, const struct entry *objects, struct scene *scene)
{
    struct world *world = &scene->world;
    size_t listed = objects ? objects->value->count : 0, most = world->model_count + listed;
    if (objects && (expect_map(loader, objects) < 0 ||
                    check_limit(loader, COUNT_OBJECTS, listed, objects->key, objects->place) < 0))
        return -1;
    world->models = ARENA_WIDEN(loader->arena, world->models, world->model_count, listed);
    scene->objects = ARENA_NEW(loader->arena, struct object, most);
    const struct entry **entries = ARENA_NEW(loader->arena, const struct entry *, most);
    struct table in_world = {0};
    for (size_t i = 0; listed && i < world->model_count; i++)
        table_put(&in_world, world->models[i].name, &world->models[i], loader->arena);
    for (size_t i = 0; i < listed; i++) {
        const struct model *model =
            model_for(loader, &objects->value->entries[i], world, &in_world);
        if (!model)
            return -1;
        entries[model - world->models] = &objects->value->entries[i];
    }
    return make_objects(loader, entries, most - listed, scene);
}
