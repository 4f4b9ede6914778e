/* An object: where its model comes from, where it stands, and the order of all that changes it. */
#include "kernel/model/native.h"
#include "kernel/scene/readers.h"

int read_base(struct loader *loader, const struct entry *entry, void *to)
{
    static const char *const words[] = {
        [BASE_FIXED] = "fixed", [BASE_FREE] = "free", [BASE_PRESCRIBED] = "prescribed"};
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
    if (expect_numbers(loader, entry, 6, "[vx, vy, vz, wx, wy, wz]") < 0)
        return -1;
    for (size_t i = 0; i < 6; i++) {
        struct entry item = list_item(entry, i);
        if (read_in_unit(loader, &item, i < 3 ? "m/s" : "rad/s", read_number, &numbers[i]) < 0)
            return -1;
    }
    model->twist = (struct screw){vec3_load(numbers), vec3_load(numbers + 3)};
    bool moves = vec3_norm(model->twist.linear) > 0 || vec3_norm(model->twist.angular) > 0;
    if (moves && model->base != BASE_FREE)
        return report_error(loader->report, entry->place,
                            "a %s base cannot have a twist; give it 'base: free', or take it out",
                            model->base == BASE_FIXED ? "fixed" : "prescribed");
    return 0;
}

static int read_total_mass(struct loader *loader, const struct entry *entry, void *model)
{
    double mass;
    if (read_positive(loader, entry, &mass) < 0)
        return -1;
    if (mass != model_mass(model))
        model_set_mass(model, mass);
    return 0;
}

static int read_self_collide(struct loader *loader, const struct entry *entry, void *to)
{
    struct model *model = to;
    for (size_t i = 0; i < model->link_count; i++)
        model->links[i].self_collide = false;
    return read_switch(loader, entry, &model->self_collide);
}

/* Besides those of a surface. Those without a reader make the model, before the others, or its
 * devices, after them. */
const struct key OBJECT_KEYS[] = {
    {"model", DOC("text", "",
                  "A URDF, xacro, SDF or MJCF file, as a URI or a path from the scene file; or the "
                  "text of a URDF or SDF model.")},
    {"args", DOC("map of text or list of texts or nothing", "",
                 "The arguments of a xacro model, by name.")},
    {"shape", DOC("[shape]", "", "Makes an object of one solid link, in place of a `model`.")},
    {"mass", read_total_mass,
     DOC("number above 0", "the file's; a shape is as dense as water",
         "The total mass in kg, to which the mass and inertia of every link are scaled.")},
    {"base", read_base,
     DOC("`fixed` or `free` or `prescribed`",
         "`fixed` for URDF, `free` for a shape, and otherwise the file's",
         "Whether the root link is welded to the world, moves freely, or goes where its controls "
         "put it.")},
    {"position", read_vector, offsetof(struct model, pose.position),
     DOC("list of 3 numbers", "`[0, 0, 0]`",
         "Where a shape is, or the frame in which a model's file is written; for URDF that is the "
         "root link.")},
    {"rpy", read_rpy, offsetof(struct model, pose.rotation),
     DOC("list of 3 angles", "`[0, 0, 0]`",
         "Its roll, pitch and yaw, which give the rotation Rz(yaw) Ry(pitch) Rx(roll).")},
    {"orientation", read_orientation, offsetof(struct model, pose.rotation),
     DOC("list of 4 numbers", "",
         "A quaternion `[w, x, y, z]` in place of `rpy`; it is normalised.")},
    {"twist", read_twist,
     DOC("list of 6 speeds", "at rest",
         "The velocity `[vx, vy, vz, wx, wy, wz]` of a free base at the start, in the world's "
         "axes.")},
    {"self_collide", read_self_collide,
     DOC("boolean", "the file's, or `false`", "Whether its links collide with one another.")},
    {"ros_namespace", read_switch, offsetof(struct model, ros_namespace),
     DOC("boolean", "`false`",
         "Puts its ROS names in a namespace of its own name, even if it is the only robot.")},
    {"joints", read_joint_overrides,
     DOC("map of [joint override]", "", "Changes to the file's joints, by name or pattern.")},
    {"links", read_link_overrides,
     DOC("map of [link override]", "", "Changes to the file's links, by name or pattern.")},
    {"parent",
     DOC("text", "",
         "Mounts the object on `OBJECT/LINK`, from which `position` and `rpy` then count.")},
    {"rotors", DOC("map of [rotor settings]", "the file's",
                   "Makes rotors of joints that turn without limits, by name or pattern.")},
    {"robot", DOC("boolean", "`false`",
                  "Chooses `base` and `controls` as they would be if Gazebo ran the model.")},
    {"drive", DOC("boolean or [drive]", "the file's, with `robot` or `controls: model`",
                  "Turns a speed and a turn rate into the motion of a wheeled base.")},
    {"devices",
     DOC("map of boolean or [device]", "the file's",
         "Its devices other than sensors, by name; `false` leaves out one of the file's.")},
    {"collide", DOC("boolean", "`true`",
                    "With `false` it collides with nothing, but is still drawn and seen by cameras "
                    "and lidars.")},
    {"loops", DOC("`close` or `break` or `freeze`", "`close`",
                  "Whether its kinematic loops are kept closed, opened, or made rigid.")},
    {"controls",
     DOC("`model` or `effort` or `velocity` or `position` or `passive` or map of [control], or "
         "only its `mode`",
         "an effort on every joint, or an MJCF file's actuators",
         "What controllers set: one mode for all joints, or a control for each name or pattern.")},
    {"events", DOC("map of [event]", "", "Its on/off controls, such as a gripper's, by name.")},
    {"keyframe", DOC("text", "", "The keyframe of an MJCF file at which it starts.")},
    {"initial",
     DOC("map of position or [initial state]", "the file's",
         "The position at which each named joint starts, or its position and velocity.")},
    {"sensors", DOC("map of boolean or [sensor]", "the file's",
                    "Its sensors, by name; `false` leaves out one of the file's.")},
    {"watch", DOC("boolean", "`false`",
                  "Publishes its forces and accelerations as signals, which costs time.")},
    {0},
};

/* A text may have come from a ROS peer, so no xacro in it is run. */
static int read_model(struct loader *loader, const struct entry *entry, struct model *model)
{
    const char *name;
    if (read_text(loader, entry, &name) < 0)
        return -1;
    if (!loader_is_model(name, strlen(name)))
        return model_load(loader, name, entry->place, model);
    bool ran_no_code = loader->runs_no_code;
    loader->runs_no_code = true;
    int result = model_parse(loader, name, entry->place, model);
    loader->runs_no_code = ran_no_code;
    return result;
}

int make_model(struct loader *loader, const struct entry *entry, struct model *model)
{
    const struct entry *file = entry_find(entry, "model"), *shape = entry_find(entry, "shape");
    const struct entry *given_mass = entry_find(entry, "mass"), *args = entry_find(entry, "args");
    double mass = NAN;
    if (check_surface_keys(loader, entry, OBJECT_KEYS) < 0 ||
        refuse_both(loader, entry, "model", "shape") < 0 ||
        refuse_both(loader, entry, "args", "shape") < 0 ||
        (args && read_arguments(loader, args) < 0) ||
        (given_mass && read_positive(loader, given_mass, &mass) < 0))
        return -1;
    if (!file && !shape)
        return report_error(loader->report, entry->place,
                            "the object '%s' is made of nothing; give it 'model: FILE', or a "
                            "'shape' such as {box: [1, 1, 1]}",
                            entry->key);
    if (shape ? read_shape(loader, shape, mass, model) < 0 : read_model(loader, file, model) < 0)
        return -1;
    model->name = entry->key;
    return 0;
}

/* A link with nothing else to show is drawn by its collision shapes, and must stay in view. */
static void remove_collisions(struct model *model)
{
    for (struct link *link = model->links; link < model->links + model->link_count; link++) {
        if (!link->visual_count) {
            link->visuals = link->collisions;
            link->visual_count = link->collision_count;
        }
        link->collision_count = 0;
    }
}

static int make_devices(struct loader *loader, const struct entry *entry,
                        const struct object_ref *target)
{
    const struct entry *loops = entry_find(entry, "loops"), *watch = entry_find(entry, "watch");
    const struct entry *initial = entry_find(entry, "initial");
    target->object->controls = ARENA_NEW(loader->arena, struct control, 0);
    default_motors(target->model, target->object, loader->arena);
    if ((loops && read_loops(loader, loops, target) < 0) ||
        read_devices(loader, entry, target) < 0 ||
        read_controls(loader, entry, target->model, target->object) < 0 ||
        connect_drive(loader, target) < 0 ||
        (initial && read_initial(loader, initial, target->model) < 0) ||
        (watch && read_switch(loader, watch, &target->object->watched) < 0))
        return -1;
    return read_sensors(loader, entry, target);
}

/* The surface comes first, so that `links` can override it. */
static int read_object_keys(struct loader *loader, const struct entry *entry, struct model *model)
{
    static const char *const not_native[] = {"base", "restitution", "rotors", "collide", "loops"};
    if (check_surface_keys(loader, entry, OBJECT_KEYS) < 0 ||
        (model->native &&
         (refuse_native_keys(loader, entry, not_native, COUNT_OF(not_native)) < 0 ||
          refuse_native_contact_keys(loader, entry) < 0)))
        return -1;
    for (size_t i = 0; i < model->link_count; i++)
        if (read_link_surface(loader, entry, model, &model->links[i]) < 0)
            return -1;
    return read_known_keys(loader, entry, OBJECT_KEYS, model);
}

/* A model file's root link may lie anywhere in the file's own frame, which is what gets placed. */
static int read_model_keys(struct loader *loader, const struct entry *entry, struct model *model)
{
    if (!entry_find(entry, "model") && entry_find(entry, "parent"))
        model->pose = POSE_IDENTITY; /* a world's model leaves its place there */
    if (!entry_find(entry, "model"))
        return read_object_keys(loader, entry, model);
    struct pose in_file = model->pose;
    model->pose = POSE_IDENTITY;
    if (read_object_keys(loader, entry, model) < 0)
        return -1;
    if (!entry_find(entry, "twist"))
        model->twist = screw_rotate(model->pose.rotation, model->twist);
    model->file_frame = model->pose;
    model->pose = pose_compose(model->pose, in_file);
    return 0;
}

/* The object's own `twist` wins, as `initial` does later. */
static int read_keyframe(struct loader *loader, const struct entry *entry, struct model *model)
{
    const struct entry *given = entry_find(entry, "keyframe");
    const struct keyframe *keyframe;
    const char *name;
    struct screw twist = model->twist;
    if (read_text(loader, given, &name) < 0 ||
        !(keyframe = model_find_keyframe(model, name, given->place, loader->report)))
        return -1;
    model_take_keyframe(model, keyframe);
    if (entry_find(entry, "twist"))
        model->twist = twist;
    return 0;
}

int finish_object(struct loader *loader, const struct entry *entry, const struct object_ref *target)
{
    struct model *model = target->model;
    const struct entry *collide = entry_find(entry, "collide");
    bool collides = true;
    if (expand_robot(loader, &entry, model) < 0)
        return -1;
    apply_file_drives(entry_find(entry, "controls"), model);
    if (refuse_both(loader, entry, "rpy", "orientation") < 0 ||
        (entry && read_model_keys(loader, entry, model) < 0) ||
        read_mounting(loader, entry, target) < 0 ||
        (entry_find(entry, "keyframe") && read_keyframe(loader, entry, model) < 0) ||
        (collide && read_switch(loader, collide, &collides) < 0))
        return -1;
    model->held &= model->base != BASE_FREE;
    if (model->base != BASE_FREE)
        model->twist = (struct screw){0};
    if (make_devices(loader, entry, target) < 0)
        return -1;
    if (model->native)
        return 0;
    model_mend_inertia(model, loader->report);
    model_follow_leaders(model);
    if (model->weld_count && entry_find(entry, "initial"))
        model_follow_loops(model);
    if (!collides)
        remove_collisions(model);
    warn_of_numb_sensors(loader, target);
    return 0;
}
