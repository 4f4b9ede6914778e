/* The neutral model: what every file reader produces and every engine is given.
 * Links, joints and axes keep the order of the file. Everything lives in the loader's arena. */
#ifndef YOKE_MODEL_H
#define YOKE_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"
#include "shm/base/spatial.h"
#include "shm/yoke.h"

/* An index that refers to nothing. */
#define NONE ((size_t)-1)

/* Sliding friction of a surface whose file and scene give none. */
#define DEFAULT_FRICTION 1.0

/* Constant once loaded, and shared by every shape that uses the same part of a file at one scale.
 */
struct mesh {
    const char *file;
    size_t vertex_count, triangle_count;
    const float *vertices;       /* x y z each, in metres, scale applied */
    const uint32_t *triangles;   /* three indices each, anticlockwise seen from outside */
    const float *texture_points; /* u v for each vertex, v upwards; or NULL */
    /* Not 0: a heightmap. Its vertices go row by row from -y, each from -x, and so do its cells of
     * two triangles. */
    size_t grid_columns;
    struct mesh_memo *memo; /* or NULL */
};

/* Where the collider keeps the hull and the tree that it has made of a mesh, for as long as the
 * mesh lives. So a change of the world does not make them again, and engines share them.
 * Rangefinders keep their tree here likewise. */
struct mesh_memo {
    struct arena *arena;
    struct mesh_cache *cache;
    struct arena *ray_arena;
    const struct bvh *ray_tree;
};

/* A copy of a finished mesh, with an empty memo. */
static inline struct mesh *mesh_keep(struct mesh mesh, struct arena *arena)
{
    mesh.memo = ARENA_NEW(arena, struct mesh_memo, 1);
    mesh.memo->arena = arena_child(arena);
    mesh.memo->ray_arena = arena_child(arena);
    return ARENA_COPY(arena, &mesh, 1);
}

/* An image file as it is on disk: PNG or JPEG. Constant, and shared. */
struct texture {
    const char *file;
    const unsigned char *bytes;
    size_t size;
};

static inline struct vec3 mesh_vertex(const struct mesh *mesh, size_t index)
{
    const float *vertex = mesh->vertices + 3 * index;
    return (struct vec3){vertex[0], vertex[1], vertex[2]};
}

/* What a surface has besides one coefficient of friction. All zero: none of it. */
struct traction {
    bool anisotropic; /* then the shape's `friction` holds along `direction`, and this across: */
    double friction2;
    struct vec3 direction; /* unit, in the shape's frame; zero: the world's x */
    bool in_link;          /* `direction` is instead in the frame of this link of the same model: */
    size_t link;
    double slip[2]; /* m/s for each N of friction, along `direction` and across it */
    /* In metres: the most torque against turning about the normal, and against rolling, for each N
     * of normal force. A contact takes the larger. */
    double torsional, rolling;
};

/* Two shapes collide if the category of either shares a bit with what the other collides with. */
struct collision_masks {
    bool given; /* else both have every bit */
    uint32_t category, collide;
};

/* Files and scenes have masks of 16 bits. */
enum { EVERY_MASK_BIT = 0xffff };

static inline struct collision_masks masks_of(uint32_t category, uint32_t collide)
{
    bool plain = category == EVERY_MASK_BIT && collide == EVERY_MASK_BIT;
    return plain ? (struct collision_masks){0} : (struct collision_masks){true, category, collide};
}

struct shape {
    yoke_shape_type type;
    struct pose pose; /* in the link */
    struct vec3 size; /* full extent along each axis, above 0; unused for a mesh or plane */
    const struct mesh *mesh;
    bool concave; /* the mesh collides as drawn; else as its convex hull */
    float color[4];
    const struct texture *texture; /* multiplies the colour; or NULL */
    double texture_size; /* metres a repeat, on a shape without texture points; 0: once a face */
    double friction;
    double restitution; /* a contact takes the larger */
    struct traction traction;
    struct collision_masks masks;
};

struct link {
    const char *name;
    struct place place;
    size_t joint; /* the one whose child it is; NONE for the root */
    double mass;
    struct vec3 center;    /* of mass, in the link */
    struct tensor inertia; /* about that centre, in the link's axes */
    size_t collision_count, visual_count;
    struct shape *collisions, *visuals;
    bool weightless;
    bool mocap; /* of a native model: controls place it, and its fixed joint says where it starts */
    bool hidden;       /* made by Yoke, not by the file, and so without signals */
    bool twin;         /* of another link, as a weld says */
    size_t twin_count; /* in any model; `mass` and `inertia` are an equal share with each */
    bool self_collide; /* with the other links of its model, as all do if the model says so */
};

/* A named frame that is fixed to a link: MJCF's <site>, or SDF's <frame>. It stands for that link,
 * with an origin and axes of its own. No link of its model has its name. */
struct site {
    const char *name;
    size_t link;
    struct pose pose; /* in the link */
};

/* A pose that is given in the site, in its link. A site with no name is the link itself. */
static inline struct pose site_to_link(const struct site *site, struct pose pose)
{
    return site->name ? pose_compose(site->pose, pose) : pose;
}

/* How a file says that an axis is driven. It counts only under a scene's `controls: model`. */
struct file_drive {
    yoke_control_mode mode; /* effort, velocity or position; YOKE_NOT_A_CONTROL: none */
    double lower, upper, max_velocity, max_effort; /* infinite where it gives none */
    double position, velocity;                     /* at the start; NAN where it gives none */
    double value, kp, kd;                          /* as a control's keys; likewise */
};

/* How a file connects an axis to an autopilot. Each member is NAN where it says nothing. */
struct wiring {
    double motor, servo;         /* its number among the model's motors, or among its servos */
    double output;               /* of the autopilot, from 0; it wins over those numbers */
    double low, high;            /* the control at the two ends of that output's range */
    double disarmed;             /* and while the output is off */
    double pulse_min, pulse_max; /* that range as pulse widths, in microseconds */
    double instance;             /* of the autopilot, among several on one machine */
};

/* The link or site that is a vehicle's airframe, forward-left-up, if its root link is not. */
#define AUTOPILOT_SITE "autopilot"

/* One degree of freedom. A limit that is absent is infinite. */
struct axis {
    const char *name; /* its joint's; JOINT:x, JOINT:yaw and so on where the joint has several */
    size_t joint;
    bool slides;           /* else it turns */
    struct vec3 direction; /* unit, in the joint's frame as the joint's earlier axes moved it */
    double lower, upper, max_effort, max_velocity;
    double damping, friction, armature, stiffness, spring_reference;
    size_t leader; /* position = multiplier * leader's + offset; the leader has none; or NONE */
    double multiplier, offset;
    double position, velocity;      /* at the start */
    bool hidden;                    /* as a link may be; such axes come last */
    const struct file_drive *drive; /* or NULL */
    const struct wiring *wiring;    /* likewise */
};

enum { MOST_JOINT_AXES = 6 };

/* child = parent * in_parent * motion of each axis in turn * inverse of in_child.
 * On a ball, the last three axes act as one. Their directions are x, y and z, their positions a
 * rotation vector, and their velocities and efforts are in the axes of the frame after the turn.
 * They have no limits and no leaders. */
struct joint {
    const char *name;
    const char *type; /* as yoke_joint_info lists them */
    struct place place;
    size_t parent, child;
    struct pose in_parent, in_child;
    size_t first_axis, axis_count;
    bool ball;
    bool hidden;
    double break_force, break_torque; /* 0: it never breaks */
};

/* Holds two links together. Links and joints always form a tree: a joint that closes a loop has as
 * its child a hidden twin of the real one, welded to it. The two share the real one's mass, and the
 * twin has no shapes. */
struct weld {
    size_t link, other_link;
    const char *other_model; /* by name; NULL: the same */
    struct pose pose;        /* of the other link in this one */
    bool twins;              /* `link` is the twin of `other_link` */
};

struct numbers {
    const double *values;
    size_t count;
};

/* The type of a sensor that has only readings. */
#define NATIVE_SENSOR "mjcf"

/* Some of the numbers that an engine reads out of a native model: see struct guide. */
struct native_reading {
    const char *quantity; /* the output of a device that shows them */
    size_t first, count;
    double sign;
    const char *unit;
    bool is_quaternion;
};

/* A sensor, a rotor or another device as a file or a scene describes it. The keys of its type check
 * it: see kernel/devices/device.h. */
struct device_description {
    const char *type; /* as in a scene */
    const char *name;
    struct place place;
    size_t link;      /* on a joint, the joint's child */
    size_t axis;      /* if it is mounted on one, else NONE */
    struct pose pose; /* in the link */
    size_t setting_count;
    struct device_setting {
        const char *key;
        struct numbers numbers;
        struct place place;
    } *settings;
    size_t rank; /* among its model's, from 1, where a saved world gives that; else 0 */
    size_t reading_count;
    struct native_reading *readings; /* each replaces an output of the type, or adds one */
    const char *ros_names;           /* as in yoke_sensor_info, or NULL */
};

/* Adds a setting, with a copy of the numbers. Of several with one key, the last counts. */
void description_set(struct device_description *description, const char *key,
                     struct numbers numbers, struct place place, struct arena *arena);

/* No numbers if it lacks that key. */
struct numbers description_get(const struct device_description *description, const char *key);

/* Of a servo, whose effort is kp * (target - position) - kd * velocity. */
struct gains {
    double kp, kd;
};

/* An input of a native model, which its engine turns into forces. */
struct actuator {
    const char *name;
    double lower, upper, initial;
    bool positions;         /* its input is a position, and so is held when its controller goes */
    yoke_control_mode sets; /* with `scale`, as in yoke_element_info */
    double scale;
    bool slides;        /* what it sets is in metres or newtons */
    struct gains gains; /* as its file has them; both 0 unless it is a servo */
    bool *moves;        /* for each axis, whether it acts on that: directly, or by a fixed tendon */
};

struct interval {
    double lower, upper;
};

/* The larger size of its two ends. */
static inline double interval_reach(struct interval interval)
{
    return fmax(-interval.lower, interval.upper);
}

/* A stretch of a native model's inner state, such as "activation/knee". Snapshots keep it by name.
 */
struct inner_part {
    const char *name;
    size_t first, count;
};

/* What a model from a file in an engine's own format has besides. The neutral part describes it to
 * the kernel; the engine simulates the file. */
struct native {
    const char *engine;
    const void *source; /* the engine's own, in the loader's arena */
    size_t actuator_count;
    struct actuator *actuators;
    const struct interval *efforts; /* that the file allows each axis */
    size_t keyframe_count, mocap_count;
    const struct keyframe *keyframes; /* see native.h */
    const size_t *mocap_links;
    size_t inner_state_size; /* numbers of its state that only its engine understands */
    size_t inner_part_count;
    struct inner_part *inner_parts; /* they cover all of those */
    double step_size; /* as the file asks, or else as its format has it, when it is run bare */
    struct vec3 gravity;
    size_t main_link;                  /* see model_main_link */
    bool sets_step_size, sets_gravity; /* the file does ask, and so has a say in a scene */
};

/* A prescribed base moves as it is told, whatever pushes it. Such an object collides only with
 * links that can be pushed. */
enum base { BASE_FIXED, BASE_FREE, BASE_PRESCRIBED };

/* Where a model is fixed to another: see mounting.h. */
struct model_mounting {
    const char *parent; /* a model, by name; NULL if it is not mounted */
    size_t link;
    struct pose pose; /* of its root in that link */
};

/* Where a model's file says that the controllers of ros2_control are configured. */
struct controller_files {
    struct place place;
    struct words names, remappings; /* the latter are "FROM:=TO" */
    const char *space;              /* the ROS namespace, or "" */
    const char *paths;              /* of the files that were found, with a newline after each */
};

struct model {
    const char *name;
    struct place place;
    size_t link_count, joint_count, axis_count;
    struct link *links;
    struct joint *joints;
    struct axis *axes;
    const size_t *order; /* every link, each after its parent; order[0] is the root */
    size_t weld_count, device_count, site_count;
    struct site *sites; /* constant, and shared by copies */
    struct weld *welds;
    size_t frozen_count; /* loops that need their welds no more, as all their joints are held */
    const struct weld *frozen;
    struct device_description *devices; /* that its file has */
    const struct native *native;        /* or NULL */
    const struct keyframe *keyframe;    /* of that, which it last took; or NULL */
    const double *inner_state;          /* of that, at the start; NULL: as its file has it */
    struct gains *gains;                /* of each of that one's actuators; NULL: likewise */
    struct pose file_frame;             /* of that: where the scene has put its file */
    const char *urdf;                   /* its file as ROS takes it, if that is URDF; or NULL */
    const struct controller_files *controllers; /* or NULL */
    enum base base;
    struct model_mounting mounting;
    bool self_collide;
    bool ros_namespace; /* as in yoke_object_info */
    bool held;          /* a static model: its axes stay where they are set, whatever pushes them */
    struct pose pose;   /* of the root link in the world, at the start */
    struct screw twist; /* likewise, in world axes */
};

/* Everything that an engine simulates. */
struct world {
    double step_size;
    struct vec3 gravity;
    bool has_ground;
    struct shape ground;
    size_t model_count;
    struct model *models;
};

/* NONE for the root. */
size_t model_parent(const struct model *model, size_t link);

/* The link that the object's name stands for. That is the root, except in a native model that has a
 * free robot among its scenery. */
static inline size_t model_main_link(const struct model *model)
{
    return model->native ? model->native->main_link : model->order[0];
}

/* Gives a model its sites, once it has all its links. One whose name is taken gets "_site" added.
 */
void model_set_sites(struct model *model, struct site *sites, size_t count, struct arena *arena);

/* The topmost link that this one is welded to by fixed joints. */
size_t model_body_of(const struct model *model, size_t link);

/* A copy whose links, shapes, joints, axes and welds can be changed. The rest is shared. */
struct model model_copy(const struct model *model, struct arena *arena);

/* Adds a link and the joint that it hangs from, whose `child` and `first_axis` are filled in, as is
 * each axis's `joint`. Hidden axes move up to stay last; no other index changes. Returns the link's
 * index. The caller has checked the names. */
size_t model_add_link(struct model *model, struct link link, struct joint joint,
                      const struct axis *axes, struct arena *arena);

/* Likewise adds a joint between two links that are there already, by a twin and a weld.
 * `joint.child` is a link of `other`, or of `model` if that is NULL. The caller sets the frames and
 * positions so that the loop is closed, and then mends the inertia. Returns the joint's index. */
size_t model_close_loop(struct model *model, struct joint joint, const struct axis *axes,
                        struct model *other, struct arena *arena);

/* The second half of that: welds a twin that is in the tree to its link, which may be in `model`.
 * `welds` must have room for one more. */
void model_tie_twin(struct model *model, size_t twin, struct model *owner, size_t link);

/* The weld that ties a twin to its real link; NULL for any other link. */
const struct weld *model_twin_weld(const struct model *model, size_t link);

/* The link itself, or the one whose twin it is; NONE if that is in another model. */
size_t model_real_link(const struct model *model, size_t link);

/* These treat a link and its twins as one. */
struct link model_link_inertial(const struct model *model, size_t link);
void model_set_link_inertial(struct model *model, size_t link, double mass, struct vec3 center,
                             struct tensor inertia);

/* Gives twins the present mass of their links: those within the model, or all. The second also
 * counts them anew, so call it once a model that held some is gone. */
void model_match_twins(struct model *model);
void world_match_twins(struct world *world);

/* Of its own links, each with its twins. */
double model_mass(const struct model *model);

/* Changes a link's mass, and its inertia in proportion. A link that had none gets the inertia of
 * its collision shapes, or else of a small ball. The mass is that of it and its twins, which
 * follow at the next model_match_twins or model_mend_inertia. */
void link_set_mass(struct link *link, double mass);

/* Likewise for all links, in proportion; the root takes it all if none had any. */
void model_set_mass(struct model *model, double mass);

/* The first sets the friction in every direction. The second then changes it across the shape's
 * direction of friction, and the third reads it there. */
void shape_set_friction(struct shape *shape, double friction);
void shape_set_friction2(struct shape *shape, double friction2);
double shape_friction2(const struct shape *shape);

/* For one link. If the model said it for all, the others go on colliding. */
void model_set_self_collide(struct model *model, size_t link, bool collides);

/* Sets the starting position and velocity of every axis that has a leader from that leader's. */
void model_follow_leaders(struct model *model);

/* The model whose name is the first `length` bytes of `name`, or NONE. With a report, that is an
 * error which offers the nearest name. */
size_t world_find_model(const struct world *world, const char *name, size_t length,
                        struct report *report);

/* These return the index, or NONE with an error at `place` that offers the nearest name.
 * They never find what is hidden. */
size_t model_find_link(const struct model *model, const char *name, struct place place,
                       struct report *report);
size_t model_find_joint(const struct model *model, const char *name, struct place place,
                        struct report *report);
size_t model_find_axis(const struct model *model, const char *name, struct place place,
                       struct report *report);

/* Likewise finds a site or a link, and for NULL the main link. A link is given as a site without a
 * name at its origin. After an error, the result's `link` is NONE. */
struct site model_find_site(const struct model *model, const char *name, struct place place,
                            struct report *report);

#endif
