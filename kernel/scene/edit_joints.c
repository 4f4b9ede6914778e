/* Adding joints to a scene that runs. */
#include <stdlib.h>
#include <string.h>

#include "kernel/scene/editor.h"
#include "shm/base/json.h"

#define ANCHOR "world_anchor"
#define ADDED_TWIN "__added_twin_"

/* Joints that were added and then broke are reused beyond this many. Each costs a body in every
 * step, but whoever made one may still want to see that it broke. */
enum { BROKEN_JOINTS_KEPT = 4 };

struct end {
    struct model *model;
    size_t link;
};

/* NULL unless the name is "OBJECT" or starts with "OBJECT/". */
static struct model *model_in(const struct world *world, const char *name)
{
    size_t index = world_find_model(world, name, strcspn(name, "/"), NULL);
    return index == NONE ? NULL : &world->models[index];
}

/* Welds join only links, so an empty fixed object stands in for the world. */
static int need_anchor(struct editor *editor)
{
    struct scene_edit edit = *editor->edit;
    const char *target = editor->target.model->name;
    edit.text = "<robot name='world'><link name='world'/></robot>";
    if (!model_in(&edit.scene->world, ANCHOR) && scene_add_object(&edit, ANCHOR) < 0)
        return -1;
    return editor_extend(editor, target); /* the models may have moved */
}

static int read_child(struct editor *editor, struct end *end, struct site *site)
{
    const struct entry *entry = entry_find(&editor->root, "child");
    struct report *report = editor->loader.report;
    const struct world *world = &editor->edit->scene->world;
    const char *name;
    if (read_text(&editor->loader, entry, &name) < 0)
        return -1;
    end->model = editor->target.model;
    *site = model_find_site(end->model, name, entry->place, report);
    if ((end->link = site->link) != NONE)
        return 0;
    if (!strcmp(name, "world")) {
        if (need_anchor(editor) < 0)
            return -1;
        name = ANCHOR;
    }
    if (!(end->model = model_in(world, name)))
        return -1; /* with the error about the target's own links */
    if (end->model->native)
        return report_error(report, entry->place,
                            "'%s' is an MJCF model, which cannot be joined; change its file",
                            end->model->name);
    const char *slash = strchr(name, '/');
    *site = model_find_site(end->model, slash ? slash + 1 : NULL, entry->place, report);
    end->link = site->link;
    return end->link == NONE ? -1 : 0;
}

static struct link_state state_of(struct end end)
{
    struct arena scratch = {0};
    struct link_state *states = ARENA_NEW(&scratch, struct link_state, end.model->link_count);
    model_link_states(end.model, states);
    struct link_state state = states[end.link];
    arena_free(&scratch);
    return state;
}

const struct key IN_CHILD_KEYS[] = {
    {"child_position", read_vector, offsetof(struct pose, position),
     DOC("list of 3 numbers", "where the two links now are", "Where the joint is in the child.")},
    {"child_orientation", read_orientation, offsetof(struct pose, rotation),
     DOC("list of 4 numbers", "", "The joint's quaternion in the child, beside `child_position`.")},
    {0},
};

/* The joint's text with its frame in the child added. Its values are known to be numbers, words and
 * lists of them. */
static const char *with_child_frame(struct editor *editor, struct pose frame)
{
    char *text = NULL;
    size_t size;
    struct json json = {.out = open_memstream(&text, &size)};
    if (!json.out)
        out_of_memory();
    json_begin_object(&json, NULL);
    const struct node *map = editor->root.value;
    for (const struct entry *entry = map->entries; entry < map->entries + map->count; entry++) {
        if (entry->value->kind != NODE_LIST) {
            json_text(&json, entry->key, entry->value->text);
            continue;
        }
        json_begin_array(&json, entry->key);
        for (size_t i = 0; i < entry->value->count; i++)
            json_text(&json, NULL, entry->value->entries[i].value->text);
        json_end_array(&json);
    }
    double numbers[7];
    vec3_store(numbers, frame.position);
    quat_store(numbers + 3, frame.rotation);
    json_numbers(&json, "child_position", numbers, 3);
    json_numbers(&json, "child_orientation", numbers + 3, 4);
    json_end_object(&json);
    fclose(json.out);
    const char *kept = arena_text(editor->loader.arena, text);
    free(text);
    return kept;
}

/* The broken joint whose place a new one takes, or NONE: that of its name, or else the oldest once
 * there are enough. Only added ones will do, which have no controls or sensors, and only with as
 * many axes, so that no other value moves. */
static size_t find_reusable_joint(const struct model *model, const struct joint *wanted)
{
    size_t oldest = NONE, count = 0;
    for (const size_t *next = model->order; next < model->order + model->link_count; next++) {
        const struct link *link = &model->links[*next];
        if (!link->twin || strncmp(link->name, ADDED_TWIN, strlen(ADDED_TWIN)) != 0 ||
            model->joints[link->joint].axis_count != wanted->axis_count ||
            !scene_joint_broken(model, link->joint))
            continue;
        if (!strcmp(model->joints[link->joint].name, wanted->name))
            return link->joint;
        if (count++ == 0)
            oldest = link->joint;
    }
    return count >= BROKEN_JOINTS_KEPT ? oldest : NONE;
}

/* As model_close_loop, with the stub as the twin. That goes last in the order, after its parent. */
static void reuse_joint(struct editor *editor, size_t reused, const struct new_joint *made,
                        struct end child)
{
    struct arena *arena = editor->loader.arena;
    struct model *model = editor->target.model;
    struct joint *joint = &model->joints[reused];
    size_t twin = joint->child, first_axis = joint->first_axis;
    *joint = made->joint;
    joint->child = twin;
    joint->first_axis = first_axis;
    for (size_t i = 0; i < joint->axis_count; i++) {
        model->axes[first_axis + i] = made->axes[i];
        model->axes[first_axis + i].joint = reused;
        editor->target.object->motors[first_axis + i] = passive_motor(&made->axes[i]);
    }
    model->links[twin] =
        (struct link){model->links[twin].name, joint->place, reused, .hidden = true, .twin = true};
    size_t *order = ARENA_NEW(arena, size_t, model->link_count), *end = order;
    for (size_t i = 0; i < model->link_count; i++)
        if (model->order[i] != twin)
            *end++ = model->order[i];
    *end = twin;
    model->order = order;
    struct weld *welds = ARENA_NEW(arena, struct weld, model->weld_count + 1);
    for (size_t i = 0; i < model->weld_count; i++)
        welds[i] = model->welds[i];
    model->welds = welds;
    model_tie_twin(model, twin, child.model, child.link);
}

static size_t append(struct editor *editor, struct new_joint *made, struct end child)
{
    struct arena *arena = editor->loader.arena;
    struct model *model = editor->target.model;
    made->joint.child = child.link;
    size_t joint = model_close_loop(model, made->joint, made->axes, child.model, arena);
    size_t twin = model->joints[joint].child;
    model->links[twin].name = arena_format(arena, ADDED_TWIN "%zu__", twin);
    add_motors(model, editor->target.object, arena);
    return joint;
}

static void join(struct editor *editor, size_t reused, struct new_joint *made, struct end child)
{
    struct model *model = editor->target.model;
    struct link_state parent_state = state_of((struct end){model, made->joint.parent});
    struct link_state child_state = state_of(child);
    if (reused != NONE)
        reuse_joint(editor, reused, made, child);
    size_t index = reused != NONE ? reused : append(editor, made, child);
    const struct joint *joint = &model->joints[index];
    /* A weld is only as firm as the lighter of its links, and one that cannot move costs nothing.
     */
    struct link *twin = &model->links[joint->child];
    const struct link *parent = &model->links[made->joint.parent];
    if (child.model->base != BASE_FREE && twin->mass == 0) {
        twin->mass = parent->mass;
        twin->inertia = parent->inertia;
    }
    fit_joint(model, joint, parent_state, child_state);
    model_mend_inertia(model, editor->loader.report);
    world_match_twins(&editor->edit->scene->world);
}

const struct key JOINT_END_KEYS[] = {
    {"parent", DOC("text", "the root link", "A link of the object.")},
    {"child", .required = true,
     DOC("text", "",
         "Another of its links, `OBJECT/LINK` or `OBJECT` for another object's, or `world`.")},
    {0},
};

static int add_joint(struct editor *editor, const char *name, const char **resolved)
{
    struct loader *loader = &editor->loader;
    const struct entry *root = &editor->root;
    const struct key *others = join_keys(
        JOINT_END_KEYS, join_keys(POSE_KEYS, IN_CHILD_KEYS, loader->arena), loader->arena);
    struct new_joint made = {.joint.name = arena_text(loader->arena, name)};
    struct joint *joint = &made.joint;
    struct end child;
    struct site on_parent, on_child;
    if (editor_parse(editor, *resolved, name) < 0 ||
        read_new_joint(loader, root, others, &made) < 0)
        return -1;
    size_t reused = find_reusable_joint(editor->target.model, joint);
    bool is_its_own = reused != NONE && !strcmp(editor->target.model->joints[reused].name, name);
    if ((!is_its_own && check_joint_name(editor, name) < 0) ||
        refuse_both(loader, root, "rpy", "orientation") < 0 ||
        read_known_keys(loader, root, POSE_KEYS, &joint->in_parent) < 0 ||
        (on_parent = read_parent(editor)).link == NONE || read_child(editor, &child, &on_child) < 0)
        return -1;
    joint->parent = on_parent.link;
    joint->in_parent = site_to_link(&on_parent, joint->in_parent);
    struct end parent = {editor->target.model, joint->parent};
    if (child.model == parent.model && child.link == parent.link)
        return report_error(loader->report, root->place,
                            "'%s' would join a link to itself; name another 'parent' or 'child'",
                            name);
    if (!entry_find(root, "child_position")) {
        if (entry_find(root, "child_orientation"))
            return report_error(loader->report, root->place,
                                "'%s' has no 'child_position'; give it with 'child_orientation'",
                                name);
        /* By way of the text, so that making the joint again gives the very same bits. */
        struct pose in_world = pose_compose(state_of(parent).pose, joint->in_parent);
        struct pose of_child = pose_compose(state_of(child).pose, on_child.pose);
        *resolved = with_child_frame(editor, pose_compose(pose_inverse(of_child), in_world));
        if (editor_parse(editor, *resolved, name) < 0)
            return -1;
    }
    if (read_known_keys(loader, root, IN_CHILD_KEYS, &joint->in_child) < 0)
        return -1;
    joint->in_child = site_to_link(&on_child, joint->in_child);
    join(editor, reused, &made, child);
    return 0;
}

int scene_add_joint(struct scene_edit *edit, const char *object, const char *name,
                    const char **resolved)
{
    struct editor editor = editor_begin(edit);
    const char *text = arena_text(edit->arena, edit->text);
    int result = editor_extend(&editor, object) < 0 ? -1 : add_joint(&editor, name, &text);
    if (resolved)
        *resolved = text;
    return editor_end(&editor, result);
}
