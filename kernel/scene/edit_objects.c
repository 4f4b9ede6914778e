/* Adding and removing objects, links and shapes in a scene that runs. */
#include <string.h>

#include "kernel/scene/editor.h"

enum { MOST_DEPTH = 512 };

static int check_new_object_name(struct editor *editor, const char *name)
{
    const struct scene *scene = editor->edit->scene;
    bool taken = world_find_model(&scene->world, name, strlen(name), NULL) != NONE;
    for (size_t i = 0; i < scene->channel_count; i++)
        taken |= !strcmp(scene->channels[i].name, name);
    if (taken)
        return report_error(editor->loader.report, NOWHERE,
                            "there is already an object or a channel '%s'; give this one another "
                            "name",
                            name);
    return check_object_name(&editor->loader, scene, name, NOWHERE);
}

static int add_object(struct editor *editor, const char *name)
{
    struct loader *loader = &editor->loader;
    struct scene *scene = editor->edit->scene;
    const char *text = editor->edit->text;
    bool is_model = loader_is_model(text, strlen(text));
    struct model model;
    if (check_new_object_name(editor, name) < 0 ||
        (is_model ? model_parse(loader, text, editor->place, &model) < 0
                  : editor_parse(editor, text, name) < 0 ||
                        make_model(loader, &editor->root, &model) < 0))
        return -1;
    model.name = arena_text(loader->arena, name);
    size_t index = scene->world.model_count++;
    scene->world.models = ARENA_WIDEN(editor->edit->copy_arena, scene->world.models, index, 1);
    scene->objects = ARENA_WIDEN(editor->edit->copy_arena, scene->objects, index, 1);
    scene->world.models[index] = model;
    editor->target.model = &scene->world.models[index];
    editor->target.object = &scene->objects[index];
    const struct entry *entry = is_model ? NULL : &editor->root;
    struct totals own = {0};
    count_model(&own, &model, entry);
    if (check_totals(loader, &own, name, NOWHERE) < 0 ||
        finish_object(loader, entry, &editor->target) < 0 ||
        take_native_settings(loader, &editor->target, editor->place) < 0)
        return -1;
    if (entry_find(entry, "loops"))
        world_match_twins(&scene->world);
    return 0;
}

int scene_add_object(struct scene_edit *edit, const char *name)
{
    struct editor editor = editor_begin(edit);
    return editor_end(&editor, add_object(&editor, name));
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
    struct scene *scene = edit->scene;
    struct world *world = &scene->world;
    size_t index = world_find_model(world, name, strlen(name), edit->report);
    if (index == NONE)
        return -1;
    for (const struct model *other = world->models; other < world->models + world->model_count;
         other++)
        if (other->mounting.parent && !strcmp(other->mounting.parent, name))
            return report_error(edit->report, NOWHERE, "'%s' is mounted on '%s'; remove it first",
                                other->name, name);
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

/* Reads the link that `shape` and LINK_KEYS describe, and the pose. Its surface is left. */
static int read_body(struct editor *editor, const struct key *keys, struct link *link,
                     struct pose *pose)
{
    struct loader *loader = &editor->loader;
    const struct entry *root = &editor->root, *shape = entry_find(root, "shape");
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

static int check_new_link(struct editor *editor, const char *name, size_t parent)
{
    const struct model *model = editor->target.model;
    for (size_t i = 0, links = model->link_count; i < links + model->site_count; i++)
        if (!strcmp(i < links ? model->links[i].name : model->sites[i - links].name, name))
            return report_error(editor->loader.report, NOWHERE,
                                "'%s' already has a link '%s'; give this one another name",
                                model->name, name);
    size_t depth = 1;
    for (; parent != model->order[0]; depth++)
        parent = model->joints[model->links[parent].joint].parent;
    if (depth > MOST_DEPTH)
        return report_error(editor->loader.report, NOWHERE,
                            "'%s' would be too many joints from the root; the limit is %d", name,
                            MOST_DEPTH);
    return 0;
}

const struct key JOINT_NAME_KEYS[] = {
    {"name", DOC("text", "`LINK_joint`", "The joint's name.")},
    {0},
};

/* `joint` is a type, a map, or left out. */
static int read_own_joint(struct editor *editor, struct new_joint *made)
{
    struct loader *loader = &editor->loader;
    const struct entry *joint = entry_find(&editor->root, "joint");
    const struct entry *name = entry_find(joint, "name");
    struct entry type = {"type", editor->root.place,
                         joint ? joint->value : &(struct node){NODE_SCALAR, .text = "fixed"}};
    struct entry as_map = {"joint", type.place,
                           &(struct node){NODE_MAP, "", .count = 1, .entries = &type}};
    made->joint.name = arena_format(loader->arena, "%.57s_joint", editor->root.key);
    if ((name && read_text(loader, name, &made->joint.name) < 0) ||
        check_joint_name(editor, made->joint.name) < 0)
        return -1;
    return read_new_joint(loader, joint && joint->value->kind == NODE_MAP ? joint : &as_map,
                          JOINT_NAME_KEYS, made);
}

const struct key NEW_LINK_KEYS[] = {
    {"parent", DOC("text", "the root link", "The link that it hangs from.")},
    {"joint", DOC("[joint of a new link], or only its `type`", "`fixed`",
                  "The passive joint by which it hangs.")},
    {"shape", DOC("[shape]", "none",
                  "Its shape, which also gives its mass and inertia, as dense as water.")},
    {0},
};

static int add_link(struct editor *editor, const char *object, const char *name)
{
    struct loader *loader = &editor->loader;
    struct new_joint made = {0};
    struct link link;
    struct pose pose;
    if (editor_extend(editor, object) < 0 || check_name(loader, "link", name, NOWHERE) < 0 ||
        editor_parse(editor, editor->edit->text, name) < 0 ||
        read_body(editor, join_keys(NEW_LINK_KEYS, LINK_KEYS, loader->arena), &link, &pose) < 0)
        return -1;
    struct model *model = editor->target.model;
    struct site parent = read_parent(editor);
    if (parent.link == NONE || check_new_link(editor, name, parent.link) < 0 ||
        read_own_joint(editor, &made) < 0)
        return -1;
    made.joint.parent = parent.link;
    made.joint.in_parent = site_to_link(&parent, pose);
    size_t index = model_add_link(model, link, made.joint, made.axes, editor->edit->copy_arena);
    model->order = ARENA_COPY(loader->arena, model->order, model->link_count); /* copies share it */
    if (read_link_contacts(loader, &editor->root, model, index) < 0)
        return -1;
    add_motors(model, editor->target.object, editor->edit->copy_arena);
    model_mend_inertia(model, loader->report);
    return 0;
}

int scene_add_link(struct scene_edit *edit, const char *object, const char *name)
{
    struct editor editor = editor_begin(edit);
    return editor_end(&editor, add_link(&editor, object, name));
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

struct uses {
    bool visual, collision;
};

const struct key NEW_SHAPE_KEYS[] = {
    {"shape", .required = true, DOC("[shape]", "", "The shape.")},
    {"visual", read_switch, offsetof(struct uses, visual),
     DOC("boolean", "`true`", "Whether it is drawn.")},
    {"collision", read_switch, offsetof(struct uses, collision),
     DOC("boolean", "`true`", "Whether it collides.")},
    {0},
};

static int add_shape(struct editor *editor, const char *object, const char *link_name)
{
    struct uses uses = {true, true};
    struct loader *loader = &editor->loader;
    struct link body;
    struct pose pose;
    if (editor_extend(editor, object) < 0)
        return -1;
    struct model *model = editor->target.model;
    struct site site =
        model_find_site(model, link_name && *link_name ? link_name : NULL, NOWHERE, loader->report);
    if (site.link == NONE || editor_parse(editor, editor->edit->text, "the new shape") < 0 ||
        read_body(editor, NEW_SHAPE_KEYS, &body, &pose) < 0 ||
        read_link_surface(loader, &editor->root, model, &body) < 0 ||
        read_known_keys(loader, &editor->root, NEW_SHAPE_KEYS, &uses) < 0)
        return -1;
    if (!uses.visual && !uses.collision)
        return report_error(loader->report, editor->root.place,
                            "the shape is neither 'visual' nor 'collision'; leave one of them on");
    struct link *link = &model->links[site.link];
    struct arena *arena = editor->edit->copy_arena;
    pose = site_to_link(&site, pose);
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
    struct editor editor = editor_begin(edit);
    return editor_end(&editor, add_shape(&editor, object, link));
}
