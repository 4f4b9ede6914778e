/* Adding and removing objects, links and shapes in a scene that runs. */
#include "kernel/scene/edit.h"

#include <string.h>

#include "shm/base/text.h"

/* What errors call the text. As a file in the caller's folder, it is where relative names start. */
#define TEXT_NAME "(text)"

enum { MOST_DEPTH = 512 };

struct change change_begin(struct scene_edit *edit)
{
    struct words folders = scene_search_folders(edit->scene, edit->arena);
    struct change change = {
        .edit = edit,
        .loader =
            scene_loader(edit->flags, folders, edit->scene->engine, edit->arena, edit->report),
        .subject = {.scene = edit->scene, .late = true},
    };
    const char *folder = with_root(&change.loader, edit->folder ? edit->folder : ".");
    change.place.file = arena_format(edit->arena, "%s/" TEXT_NAME, folder);
    return change;
}

int change_end(struct change *change, int result)
{
    struct scene_edit *edit = change->edit;
    if (result == 0) {
        struct census census = census_scene(edit->scene);
        result = check_census(&change->loader, &census, change->subject.model->name, NOWHERE);
    }
    char *error = edit->report->error;
    size_t folder = strlen(change->place.file) - strlen(TEXT_NAME);
    if (result < 0 && !strncmp(error, change->place.file, strlen(change->place.file)))
        memmove(error, error + folder, strlen(error + folder) + 1);
    struct words files = without_root(&change->loader, change->loader.files);
    for (size_t i = 0; result == 0 && i < files.count; i++)
        *ARENA_APPEND(edit->arena, edit->files.items, edit->files.count) = files.items[i];
    return result;
}

int change_parse(struct change *change, const char *text, const char *key)
{
    struct loader *loader = &change->loader;
    if (document_parse(change->place.file, arena_text(loader->arena, text), strlen(text),
                       &change->root, loader->arena, loader->report) < 0)
        return -1;
    change->root.key = arena_text(loader->arena, key);
    return 0;
}

size_t change_find_object(struct change *change, const char *name)
{
    const struct world *world = &change->edit->scene->world;
    struct hint hint = {.wrong = name};
    for (size_t i = 0; i < world->model_count; i++)
        if (!strcmp(world->models[i].name, name))
            return i;
    for (size_t i = 0; i < world->model_count; i++)
        hint_offer(&hint, world->models[i].name);
    report_keep(change->loader.report, NOWHERE, "there is no object '%.80s'; %s", name,
                hint_text(&hint));
    return NONE;
}

int change_extend(struct change *change, const char *object)
{
    size_t index = change_find_object(change, object);
    if (index == NONE)
        return -1;
    change->subject.model = &change->edit->scene->world.models[index];
    change->subject.object = &change->edit->scene->objects[index];
    if (change->subject.model->native)
        return report_error(change->loader.report, NOWHERE,
                            "'%s' is an MJCF model, which cannot be extended; change its file",
                            object);
    return 0;
}

static int check_new_object_name(struct change *change, const char *name)
{
    const struct scene *scene = change->edit->scene;
    bool taken = false;
    for (size_t i = 0; i < scene->world.model_count; i++)
        taken |= !strcmp(scene->world.models[i].name, name);
    for (size_t i = 0; i < scene->channel_count; i++)
        taken |= !strcmp(scene->channels[i].name, name);
    if (taken)
        return report_error(change->loader.report, NOWHERE,
                            "there is already an object or a channel '%s'; give this one another "
                            "name",
                            name);
    return check_object_name(&change->loader, scene, name, NOWHERE);
}

static int add_object(struct change *change, const char *name)
{
    struct loader *loader = &change->loader;
    struct scene *scene = change->edit->scene;
    const char *text = change->edit->text;
    bool is_model = loader_is_model(text, strlen(text));
    struct model model;
    if (check_new_object_name(change, name) < 0 ||
        (is_model ? model_parse(loader, text, change->place, &model) < 0
                  : change_parse(change, text, name) < 0 ||
                        make_model(loader, &change->root, &model) < 0))
        return -1;
    model.name = arena_text(loader->arena, name);
    size_t index = scene->world.model_count++;
    scene->world.models = ARENA_WIDEN(change->edit->copy_arena, scene->world.models, index, 1);
    scene->objects = ARENA_WIDEN(change->edit->copy_arena, scene->objects, index, 1);
    scene->world.models[index] = model;
    change->subject.model = &scene->world.models[index];
    change->subject.object = &scene->objects[index];
    const struct entry *entry = is_model ? NULL : &change->root;
    struct census own = {0};
    census_model(&own, &model, entry);
    if (check_census(loader, &own, name, NOWHERE) < 0 ||
        finish_object(loader, entry, &change->subject) < 0 ||
        take_native_settings(loader, &change->subject, change->place) < 0)
        return -1;
    if (entry_find(entry, "loops"))
        world_match_twins(&scene->world);
    return 0;
}

int scene_add_object(struct scene_edit *edit, const char *name)
{
    struct change change = change_begin(edit);
    return change_end(&change, add_object(&change, name));
}

static void stop_waiting(struct words *wait_for, const struct object *object)
{
    size_t kept = 0;
    for (size_t i = 0; i < wait_for->count; i++) {
        bool its = false;
        for (size_t c = 0; c < object->control_count && !its; c++)
            its = !strcmp(object->controls[c].claim, wait_for->items[i]);
        if (!its)
            wait_for->items[kept++] = wait_for->items[i];
    }
    wait_for->count = kept;
}

int scene_remove_object(struct scene_edit *edit, const char *name)
{
    struct change change = change_begin(edit);
    struct scene *scene = edit->scene;
    struct world *world = &scene->world;
    size_t index = change_find_object(&change, name);
    if (index == NONE)
        return -1;
    stop_waiting(&scene->wait_for, &scene->objects[index]);
    size_t after = --world->model_count - index;
    memmove(world->models + index, world->models + index + 1, after * sizeof *world->models);
    memmove(scene->objects + index, scene->objects + index + 1, after * sizeof *scene->objects);
    for (size_t i = 0; i < world->model_count; i++) {
        struct model *model = &world->models[i];
        for (size_t w = model->weld_count; w-- > 0;) {
            const struct weld *weld = &model->welds[w];
            if (!weld->other_model || strcmp(weld->other_model, name) != 0)
                continue;
            if (weld->twins)
                scene_break_joint(scene, i, model->links[weld->link].joint, edit->arena);
            else
                drop_weld(model, w);
        }
    }
    world_match_twins(world);
    return 0;
}

const struct key POSE_KEYS[] = {
    {"position", read_vector, .offset = offsetof(struct pose, position)},
    {"rpy", read_rpy, .offset = offsetof(struct pose, rotation)},
    {"orientation", read_orientation, .offset = offsetof(struct pose, rotation)},
    {0},
};

/* Reads the link that `shape` and LINK_KEYS describe, and the pose. Its surface is left. */
static int read_body(struct change *change, const struct key *keys, struct link *link,
                     struct pose *pose)
{
    struct loader *loader = &change->loader;
    const struct entry *root = &change->root, *shape = entry_find(root, "shape");
    struct model solid;
    *pose = POSE_IDENTITY;
    if (check_surface_keys(loader, root, join_keys(keys, POSE_KEYS, loader->arena)) < 0 ||
        refuse_both(loader, root, "rpy", "orientation") < 0 ||
        read_known_keys(loader, root, POSE_KEYS, pose) < 0 ||
        (shape && read_shape(loader, shape, NAN, &solid) < 0))
        return -1;
    *link = shape ? solid.links[0] : (struct link){0};
    link->name = root->key;
    link->place = root->place;
    return read_known_keys(loader, root, LINK_KEYS, link);
}

static int check_new_link(struct change *change, const char *name, size_t parent)
{
    const struct model *model = change->subject.model;
    for (size_t i = 0; i < model->link_count; i++)
        if (!strcmp(model->links[i].name, name))
            return report_error(change->loader.report, NOWHERE,
                                "'%s' already has a link '%s'; give this one another name",
                                model->name, name);
    size_t depth = 1;
    for (; parent != model->order[0]; depth++)
        parent = model->joints[model->links[parent].joint].parent;
    if (depth > MOST_DEPTH)
        return report_error(change->loader.report, NOWHERE,
                            "'%s' would be too many joints from the root; the limit is %d", name,
                            MOST_DEPTH);
    return 0;
}

/* `joint` is a type, a map, or left out. */
static int read_own_joint(struct change *change, struct new_joint *made)
{
    static const struct key others[] = {{.name = "name"}, {0}};
    struct loader *loader = &change->loader;
    const struct entry *joint = entry_find(&change->root, "joint");
    const struct entry *name = entry_find(joint, "name");
    struct entry type = {"type", change->root.place,
                         joint ? joint->value : &(struct node){NODE_SCALAR, .text = "fixed"}};
    struct entry as_map = {"joint", type.place,
                           &(struct node){NODE_MAP, "", .count = 1, .entries = &type}};
    made->joint.name = arena_format(loader->arena, "%.57s_joint", change->root.key);
    if ((name && read_text(loader, name, &made->joint.name) < 0) ||
        check_joint_name(change, made->joint.name) < 0)
        return -1;
    return read_new_joint(loader, joint && joint->value->kind == NODE_MAP ? joint : &as_map, others,
                          made);
}

static int add_link(struct change *change, const char *object, const char *name)
{
    static const struct key own[] = {{.name = "parent"}, {.name = "joint"}, {.name = "shape"}, {0}};
    struct loader *loader = &change->loader;
    struct new_joint made = {0};
    struct link link;
    struct pose pose;
    if (change_extend(change, object) < 0 || check_name(loader, "link", name, NOWHERE) < 0 ||
        change_parse(change, change->edit->text, name) < 0 ||
        read_body(change, join_keys(own, LINK_KEYS, loader->arena), &link, &pose) < 0)
        return -1;
    struct model *model = change->subject.model;
    size_t parent = read_parent(change);
    if (parent == NONE || check_new_link(change, name, parent) < 0 ||
        read_own_joint(change, &made) < 0)
        return -1;
    made.joint.parent = parent;
    made.joint.in_parent = pose;
    size_t index = model_add_link(model, link, made.joint, made.axes, change->edit->copy_arena);
    model->order = ARENA_COPY(loader->arena, model->order, model->link_count); /* copies share it */
    if (read_link_contacts(loader, &change->root, model, index) < 0)
        return -1;
    add_motors(model, change->subject.object, change->edit->copy_arena);
    model_mend_inertia(model, loader->report);
    return 0;
}

int scene_add_link(struct scene_edit *edit, const char *object, const char *name)
{
    struct change change = change_begin(edit);
    return change_end(&change, add_link(&change, object, name));
}

static void append_shapes(struct shape **shapes, size_t *count, const struct shape *more,
                          size_t more_count, struct pose pose, struct arena *arena)
{
    *shapes = ARENA_WIDEN(arena, *shapes, *count, more_count);
    for (size_t i = 0; i < more_count; i++) {
        struct shape *shape = &(*shapes)[(*count)++];
        *shape = more[i];
        shape->pose = pose_compose(pose, shape->pose);
    }
}

static int add_shape(struct change *change, const char *object, const char *link_name)
{
    struct uses {
        bool visual, collision;
    } uses = {true, true};
    static const struct key own[] = {
        {"shape", .required = true},
        {"visual", read_switch, .offset = offsetof(struct uses, visual)},
        {"collision", read_switch, .offset = offsetof(struct uses, collision)},
        {0},
    };
    struct loader *loader = &change->loader;
    struct link body;
    struct pose pose;
    if (change_extend(change, object) < 0)
        return -1;
    struct model *model = change->subject.model;
    size_t index = link_name && *link_name
                       ? model_find_link(model, link_name, NOWHERE, loader->report)
                       : model->order[0];
    if (index == NONE || change_parse(change, change->edit->text, "the new shape") < 0 ||
        read_body(change, own, &body, &pose) < 0 ||
        read_link_surface(loader, &change->root, model, &body) < 0 ||
        read_known_keys(loader, &change->root, own, &uses) < 0)
        return -1;
    if (!uses.visual && !uses.collision)
        return report_error(loader->report, change->root.place,
                            "the shape is neither 'visual' nor 'collision'; leave one of them on");
    struct link *link = &model->links[index];
    struct arena *arena = change->edit->copy_arena;
    if (!link->visual_count) /* it was drawn by its collision shapes, which must stay in view */
        append_shapes(&link->visuals, &link->visual_count, link->collisions, link->collision_count,
                      POSE_IDENTITY, arena);
    append_shapes(&link->visuals, &link->visual_count, body.visuals,
                  uses.visual ? body.visual_count : 0, pose, arena);
    append_shapes(&link->collisions, &link->collision_count, body.collisions,
                  uses.collision ? body.collision_count : 0, pose, arena);
    return 0;
}

int scene_add_shape(struct scene_edit *edit, const char *object, const char *link)
{
    struct change change = change_begin(edit);
    return change_end(&change, add_shape(&change, object, link));
}
