/* What the edits of a running scene share: reading their text, and making a new joint. */
#include <string.h>

#include "kernel/formats/common/tree.h"
#include "kernel/scene/editor.h"

/* What errors call the text. As a file in the caller's folder, it is where relative names start. */
#define TEXT_NAME "(text)"

struct editor editor_begin(struct scene_edit *edit)
{
    struct editor editor = {
        .edit = edit,
        .loader = edit_loader(edit),
        .target = {.scene = edit->scene, .at_run_time = true},
    };
    const char *folder = with_root(&editor.loader, edit->folder ? edit->folder : ".");
    editor.place.file = arena_format(edit->arena, "%s/" TEXT_NAME, folder);
    return editor;
}

int editor_end(struct editor *editor, int result)
{
    struct scene_edit *edit = editor->edit;
    if (result == 0) {
        struct totals totals = scene_totals(edit->scene);
        result = check_totals(&editor->loader, &totals, editor->target.model->name, NOWHERE);
    }
    char *error = edit->report->error;
    size_t folder = strlen(editor->place.file) - strlen(TEXT_NAME);
    if (result < 0 && !strncmp(error, editor->place.file, strlen(editor->place.file)))
        memmove(error, error + folder, strlen(error + folder) + 1);
    edit->sources = editor->loader.sources;
    edit->expansion = editor->loader.expansion;
    struct words files = without_root(&editor->loader, editor->loader.files);
    for (size_t i = 0; result == 0 && i < files.count; i++)
        words_add(edit->arena, &edit->files, files.items[i]);
    return result;
}

int editor_parse(struct editor *editor, const char *text, const char *key)
{
    struct loader *loader = &editor->loader;
    if (document_parse(editor->place.file, arena_text(loader->arena, text), strlen(text),
                       &editor->root, loader->arena, loader->report) < 0)
        return -1;
    editor->root.key = arena_text(loader->arena, key);
    return 0;
}

int editor_extend(struct editor *editor, const char *object)
{
    size_t index = world_find_model(&editor->edit->scene->world, object, strlen(object),
                                    editor->loader.report);
    if (index == NONE)
        return -1;
    editor->target.model = &editor->edit->scene->world.models[index];
    editor->target.object = &editor->edit->scene->objects[index];
    if (editor->target.model->native)
        return report_error(editor->loader.report, NOWHERE,
                            "'%s' is an MJCF model, which cannot be extended; change its file",
                            object);
    return 0;
}

const struct key POSE_KEYS[] = {
    {"position", read_vector, offsetof(struct pose, position),
     DOC("list of 3 numbers", "`[0, 0, 0]`", "Where it is, in the link that it is added to.")},
    {"rpy", read_rpy, offsetof(struct pose, rotation),
     DOC("list of 3 angles", "`[0, 0, 0]`", "Its roll, pitch and yaw in that link.")},
    {"orientation", read_orientation, offsetof(struct pose, rotation),
     DOC("list of 4 numbers", "", "A quaternion `[w, x, y, z]` in place of `rpy`.")},
    {0},
};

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

int check_joint_name(struct editor *editor, const char *name)
{
    const struct model *model = editor->target.model;
    size_t length = strlen(name);
    bool taken = false;
    for (size_t i = 0; i < model->joint_count; i++)
        taken |= !strcmp(model->joints[i].name, name);
    for (const struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++)
        taken |= !strncmp(axis->name, name, length) && strchr(":", axis->name[length]);
    if (taken)
        return report_error(editor->loader.report, NOWHERE,
                            "'%s' already has a joint '%s'; give this one another name",
                            model->name, name);
    return check_name(&editor->loader, "joint", name, NOWHERE);
}

struct site read_parent(struct editor *editor)
{
    const struct entry *parent = entry_find(&editor->root, "parent");
    const char *name = NULL;
    if (parent && read_text(&editor->loader, parent, &name) < 0)
        return (struct site){.link = NONE};
    return model_find_site(editor->target.model, name, parent ? parent->place : NOWHERE,
                           editor->loader.report);
}

const struct key JOINT_TYPE_KEYS[] = {
    {"type", .required = true,
     DOC("`fixed` or `revolute` or `continuous` or `prismatic` or `ball`", "", "How it can move.")},
    {0},
};

const struct key JOINT_AXIS_KEYS[] = {
    {"axis", read_direction, offsetof(struct axis, direction),
     DOC("list of 3 numbers", "`[0, 0, 1]`",
         "The direction that it turns about or slides along, in the joint's frame.")},
    {0},
};

int read_new_joint(struct loader *loader, const struct entry *entry, const struct key *others,
                   struct new_joint *made)
{
    enum { FIXED, REVOLUTE, CONTINUOUS, PRISMATIC, BALL };
    static const char *const types[] = {"fixed", "revolute", "continuous", "prismatic", "ball"};
    struct arena *arena = loader->arena;
    struct joint *joint = &made->joint;
    const struct entry *given = entry_find(entry, "type");
    size_t type = REVOLUTE;
    if (given && read_choice(loader, given, types, COUNT_OF(types), &type) < 0)
        return -1;
    const struct key *keys =
        join_keys(JOINT_TYPE_KEYS, join_keys(others, BREAK_KEYS, arena), arena);
    const struct key *of_axes =
        type == BALL ? AXIS_KEYS : join_keys(JOINT_AXIS_KEYS, AXIS_KEYS, arena);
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
            check_axis_limits(loader, entry, joint, &made->axes[i]) < 0)
            return -1;
    }
    return read_known_keys(loader, entry, BREAK_KEYS, joint);
}
