/* Adding joints to a scene that runs. */
#include <stdlib.h>
#include <string.h>

#include "kernel/formats/common/tree.h"
#include "kernel/scene/edit.h"
#include "shm/base/json.h"

#define ANCHOR "world_anchor"
#define ADDED_TWIN "__added_twin_"

/* Each costs a body in every step; but whoever made one may still want to see that it broke. */
enum { BROKEN_JOINTS_KEPT = 4 };

struct axis free_axis(const char *joint, const char *suffix, bool slides, struct vec3 direction,
                      struct arena *arena)
{
    return axis_default(suffix ? arena_format(arena, "%s:%s", joint, suffix) : joint, slides,
                        direction);
}

void add_motors(const struct model *model, struct object *object, struct arena *arena)
{
    const struct joint *joint = &model->joints[model->joint_count - 1];
    const struct motor *before = object->motors;
    size_t first = joint->first_axis, end = first + joint->axis_count;
    object->motors = ARENA_NEW(arena, struct motor, model->axis_count);
    for (size_t i = 0; i < model->axis_count; i++)
        object->motors[i] = i < first  ? before[i]
                            : i >= end ? before[i - joint->axis_count]
                                       : passive_motor(&model->axes[i]);
}

void fit_joint(struct model *model, const struct joint *joint, struct link_state parent,
               struct link_state child)
{
    struct pose before = pose_compose(parent.pose, joint->in_parent);
    struct pose after = pose_compose(child.pose, joint->in_child);
    struct pose motion = pose_compose(pose_inverse(before), after);
    struct vec3 turn = quat_to_turn(motion.rotation);
    struct vec3 speed = quat_unrotate(
        before.rotation,
        vec3_sub(twist_at(child.twist, vec3_sub(after.position, child.pose.position)),
                 twist_at(parent.twist, vec3_sub(after.position, parent.pose.position))));
    struct vec3 spin =
        quat_unrotate(after.rotation, vec3_sub(child.twist.angular, parent.twist.angular));
    for (size_t i = 0; i < joint->axis_count; i++) {
        struct axis *axis = &model->axes[joint->first_axis + i];
        axis->position = vec3_dot(axis->direction, axis->slides ? motion.position : turn);
        axis->velocity = vec3_dot(axis->direction, axis->slides ? speed : spin);
    }
}

int check_joint_name(struct change *change, const char *name)
{
    const struct model *model = change->subject.model;
    size_t length = strlen(name);
    bool taken = false;
    for (size_t i = 0; i < model->joint_count; i++)
        taken |= !strcmp(model->joints[i].name, name);
    for (const struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++)
        taken |= !strncmp(axis->name, name, length) && strchr(":", axis->name[length]);
    if (taken)
        return report_error(change->loader.report, NOWHERE,
                            "'%s' already has a joint '%s'; give this one another name",
                            model->name, name);
    return check_name(&change->loader, "joint", name, NOWHERE);
}

size_t read_parent(struct change *change)
{
    const struct entry *parent = entry_find(&change->root, "parent");
    const char *name;
    if (!parent)
        return change->subject.model->order[0];
    if (read_text(&change->loader, parent, &name) < 0)
        return NONE;
    return model_find_link(change->subject.model, name, parent->place, change->loader.report);
}

int read_new_joint(struct loader *loader, const struct entry *entry, const struct key *others,
                   struct new_joint *made)
{
    enum { FIXED, REVOLUTE, CONTINUOUS, PRISMATIC, BALL };
    static const char *const types[] = {"fixed", "revolute", "continuous", "prismatic", "ball"};
    static const struct key type_key[] = {{"type", .required = true}, {0}};
    static const struct key axis_key[] = {
        {"axis", read_direction, .offset = offsetof(struct axis, direction)}, {0}};
    struct arena *arena = loader->arena;
    struct joint *joint = &made->joint;
    const struct entry *given = entry_find(entry, "type");
    size_t type = REVOLUTE;
    if (given && read_choice(loader, given, types, COUNT_OF(types), &type) < 0)
        return -1;
    const struct key *keys = join_keys(type_key, join_keys(others, BREAK_KEYS, arena), arena);
    const struct key *of_axes = type == BALL ? AXIS_KEYS : join_keys(axis_key, AXIS_KEYS, arena);
    *joint = (struct joint){joint->name,
                            types[type],
                            entry->place,
                            .in_parent = POSE_IDENTITY,
                            .in_child = POSE_IDENTITY,
                            .ball = type == BALL};
    joint->axis_count = type == BALL ? 3 : type != FIXED;
    if (check_keys(loader, entry, type == FIXED ? keys : join_keys(keys, of_axes, arena)) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(made->axes) && i < joint->axis_count; i++) {
        static const char *const suffixes[] = {"x", "y", "z"};
        size_t along = joint->ball ? i : 2;
        made->axes[i] = free_axis(joint->name, joint->ball ? suffixes[i] : NULL, type == PRISMATIC,
                                  (struct vec3){along == 0, along == 1, along == 2}, arena);
        if (read_known_keys(loader, entry, of_axes, &made->axes[i]) < 0 ||
            settle_limits(loader, entry, joint, &made->axes[i]) < 0)
            return -1;
    }
    return read_known_keys(loader, entry, BREAK_KEYS, joint);
}

struct end {
    struct model *model;
    size_t link;
};

/* NULL unless the name is "OBJECT" or starts with "OBJECT/". */
static struct model *model_in(const struct world *world, const char *name)
{
    size_t length = strcspn(name, "/");
    for (struct model *model = world->models; model < world->models + world->model_count; model++)
        if (!strncmp(model->name, name, length) && !model->name[length])
            return model;
    return NULL;
}

/* Welds join only links, so an empty fixed object stands in for the world. */
static int need_anchor(struct change *change)
{
    struct scene_edit edit = *change->edit;
    const char *subject = change->subject.model->name;
    edit.text = "<robot name='world'><link name='world'/></robot>";
    if (!model_in(&edit.scene->world, ANCHOR) && scene_add_object(&edit, ANCHOR) < 0)
        return -1;
    return change_extend(change, subject); /* the models may have moved */
}

static int read_child(struct change *change, struct end *end)
{
    const struct entry *entry = entry_find(&change->root, "child");
    struct report *report = change->loader.report;
    const struct world *world = &change->edit->scene->world;
    const char *name;
    if (read_text(&change->loader, entry, &name) < 0)
        return -1;
    end->model = change->subject.model;
    if ((end->link = model_find_link(end->model, name, entry->place, report)) != NONE)
        return 0;
    if (!strcmp(name, "world")) {
        if (need_anchor(change) < 0)
            return -1;
        name = ANCHOR;
    }
    if (!(end->model = model_in(world, name)))
        return -1; /* with the error about the subject's own links */
    if (end->model->native)
        return report_error(report, entry->place,
                            "'%s' is an MJCF model, which cannot be joined; change its file",
                            end->model->name);
    const char *slash = strchr(name, '/');
    end->link =
        slash ? model_find_link(end->model, slash + 1, entry->place, report) : end->model->order[0];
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

static const struct key IN_CHILD_KEYS[] = {
    {"child_position", read_vector, .offset = offsetof(struct pose, position)},
    {"child_orientation", read_orientation, .offset = offsetof(struct pose, rotation)},
    {0},
};

/* The joint's text with its frame in the child added. Its values are known to be numbers, words and
 * lists of them. */
static const char *with_child_frame(struct change *change, struct pose frame)
{
    char *text = NULL;
    size_t size;
    struct json json = {.out = open_memstream(&text, &size)};
    if (!json.out)
        abort(); /* out of memory, as in the arena */
    json_begin_object(&json, NULL);
    const struct node *map = change->root.value;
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
    const char *kept = arena_text(change->loader.arena, text);
    free(text);
    return kept;
}

/* The broken joint whose place a new one takes, or NONE: that of its name, or else the oldest once
 * there are enough. Only added ones will do, which have no controls or sensors, and only with as
 * many axes, so that no other value moves. */
static size_t find_vacancy(const struct model *model, const struct joint *wanted)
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
static void refill(struct change *change, size_t vacancy, const struct new_joint *made,
                   struct end child)
{
    struct arena *arena = change->loader.arena;
    struct model *model = change->subject.model;
    struct joint *joint = &model->joints[vacancy];
    size_t twin = joint->child, first_axis = joint->first_axis;
    *joint = made->joint;
    joint->child = twin;
    joint->first_axis = first_axis;
    for (size_t i = 0; i < joint->axis_count; i++) {
        model->axes[first_axis + i] = made->axes[i];
        model->axes[first_axis + i].joint = vacancy;
        change->subject.object->motors[first_axis + i] = passive_motor(&made->axes[i]);
    }
    model->links[twin] =
        (struct link){model->links[twin].name, joint->place, vacancy, .hidden = true, .twin = true};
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

static size_t append(struct change *change, struct new_joint *made, struct end child)
{
    struct arena *arena = change->loader.arena;
    struct model *model = change->subject.model;
    made->joint.child = child.link;
    size_t joint = model_close_loop(model, made->joint, made->axes, child.model, arena);
    size_t twin = model->joints[joint].child;
    model->links[twin].name = arena_format(arena, ADDED_TWIN "%zu__", twin);
    add_motors(model, change->subject.object, arena);
    return joint;
}

static void join(struct change *change, size_t vacancy, struct new_joint *made, struct end child)
{
    struct model *model = change->subject.model;
    struct link_state parent_state = state_of((struct end){model, made->joint.parent});
    struct link_state child_state = state_of(child);
    if (vacancy != NONE)
        refill(change, vacancy, made, child);
    size_t index = vacancy != NONE ? vacancy : append(change, made, child);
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
    model_mend_inertia(model, change->loader.report);
    world_match_twins(&change->edit->scene->world);
}

static int add_joint(struct change *change, const char *name, const char **resolved)
{
    static const struct key ends[] = {{.name = "parent"}, {"child", .required = true}, {0}};
    struct loader *loader = &change->loader;
    const struct entry *root = &change->root;
    const struct key *others =
        join_keys(ends, join_keys(POSE_KEYS, IN_CHILD_KEYS, loader->arena), loader->arena);
    struct new_joint made = {.joint.name = arena_text(loader->arena, name)};
    struct joint *joint = &made.joint;
    struct end child;
    if (change_parse(change, *resolved, name) < 0 ||
        read_new_joint(loader, root, others, &made) < 0)
        return -1;
    size_t vacancy = find_vacancy(change->subject.model, joint);
    bool is_its_own = vacancy != NONE && !strcmp(change->subject.model->joints[vacancy].name, name);
    if ((!is_its_own && check_joint_name(change, name) < 0) ||
        refuse_both(loader, root, "rpy", "orientation") < 0 ||
        read_known_keys(loader, root, POSE_KEYS, &joint->in_parent) < 0 ||
        (joint->parent = read_parent(change)) == NONE || read_child(change, &child) < 0)
        return -1;
    struct end parent = {change->subject.model, joint->parent};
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
        *resolved =
            with_child_frame(change, pose_compose(pose_inverse(state_of(child).pose), in_world));
        if (change_parse(change, *resolved, name) < 0)
            return -1;
    }
    if (read_known_keys(loader, root, IN_CHILD_KEYS, &joint->in_child) < 0)
        return -1;
    join(change, vacancy, &made, child);
    return 0;
}

int scene_add_joint(struct scene_edit *edit, const char *object, const char *name,
                    const char **resolved)
{
    struct change change = change_begin(edit);
    const char *text = arena_text(edit->arena, edit->text);
    int result = change_extend(&change, object) < 0 ? -1 : add_joint(&change, name, &text);
    if (resolved)
        *resolved = text;
    return change_end(&change, result);
}
