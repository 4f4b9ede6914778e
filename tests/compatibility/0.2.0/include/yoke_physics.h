/* The physics API: read and change the world, with the same calls on every engine.
 *
 * A link is named "OBJECT/LINK", or just "OBJECT" for the object's root link. A joint is named
 * "OBJECT/JOINT". A pose is x y z qw qx qy qz. Twists, accelerations and wrenches have three linear
 * values and then three angular ones.
 *
 * The functions that take a frame compute their result in the client. All others are commands,
 * which block until the kernel has applied them between two steps, either whole or not at all. A
 * command that changes the state or the shape of the world adds a frame of the same step, which
 * yoke_latest then gives. So that runs repeat exactly, the commands of lockstep controllers are
 * applied in rounds, in the order of the names of their claims.
 *
 * If a client that claims or steps has not yet seen someone else's reset, its command is dropped
 * and returns YOKE_RESET. This does not apply to the commands that only read: yoke_get,
 * yoke_contacts, yoke_save and yoke_snapshot. */
#ifndef YOKE_PHYSICS_H
#define YOKE_PHYSICS_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The axes in which a quantity of a link is given, and the point about which it is taken.
 *
 * Many functions also take a `point`. That is NULL, or an offset from the reference's point, in the
 * link's own axes. */
typedef enum yoke_reference {
    YOKE_IN_WORLD,  /* the world's axes; about the link's origin */
    YOKE_IN_PARENT, /* the parent link's axes, and motion as seen from it; a root's is the world */
    YOKE_IN_LINK,   /* the link's own axes; about its origin */
    YOKE_IN_CENTER  /* the world's axes; about the link's centre of mass */
} yoke_reference;

/* ---- Reading from a frame ----------------------------------------------------------------------
 * The link or object must be in the frame that you pass. Call yoke_intact afterwards, as after any
 * other reading of a frame. */

/* Gets the position and orientation of a link, or of a point on it. */
int yoke_get_pose(yoke_client *client, const yoke_frame *frame, const char *link,
                  yoke_reference reference, const double *point, double pose[7]);

/* Gets the linear and angular velocity of a link, or of a point on it. */
int yoke_get_twist(yoke_client *client, const yoke_frame *frame, const char *link,
                   yoke_reference reference, const double *point, double twist[6]);

/* Converts a position in the world into a `point` for the other functions, which is an offset from
 * the link's origin in the link's axes. */
int yoke_get_point(yoke_client *client, const yoke_frame *frame, const char *link,
                   const double world[3], double point[3]);

/* Gets an object's generalised coordinates: the pose of its root unless its base is fixed, and then
 * the position of each joint axis. It writes at most `room` values, and returns how many there are,
 * even if that is more. */
int yoke_get_coordinates(yoke_client *client, const yoke_frame *frame, const char *object,
                         yoke_reference reference, double *values, size_t room);

/* Gets an object's generalised velocities: the twist of its root unless its base is fixed, and then
 * the velocity of each joint axis. `room` and the result are as for yoke_get_coordinates. */
int yoke_get_velocities(yoke_client *client, const yoke_frame *frame, const char *object,
                        yoke_reference reference, double *values, size_t room);

/* Makes the kernel compute the forces and accelerations of an object. These cost time, so they are
 * left out unless you ask for them here or with `watch: true` in the scene. This is a command, and
 * it lasts across resets. It adds these signals:
 *
 *     OBJ/links/LINK/acceleration
 *     OBJ/links/LINK/wrench       the net force and torque on the link
 *     OBJ/joints/JOINT/wrench     what the child exerts on the parent, about the child's origin
 *     OBJ/forces/applied, /gravity, /coriolis, /contact, /friction
 *
 * They describe the step that led to the frame, in the world's axes and about the link's origin. In
 * frame 0, and in a frame that a command added, they are those under the controls last applied.
 *
 * Each signal of `OBJ/forces` has an element for each generalised velocity, and their sum is the
 * mass matrix times the acceleration. `friction` holds all that joints do by themselves, which
 * includes damping, springs, limits, mimic joints and loops. */
int yoke_watch(yoke_client *client, const char *object);

/* Gets the linear and angular acceleration of a link. Its object must be watched; see
 * yoke_watch. */
int yoke_get_acceleration(yoke_client *client, const yoke_frame *frame, const char *link,
                          yoke_reference reference, const double *point, double acceleration[6]);

/* Gets the net force and torque on a link. Its object must be watched; see yoke_watch. */
int yoke_get_wrench(yoke_client *client, const yoke_frame *frame, const char *link,
                    yoke_reference reference, const double *point, double wrench[6]);

/* One of the two links of a joint. */
typedef enum yoke_side { YOKE_ON_PARENT, YOKE_ON_CHILD } yoke_side;

/* Gets the force and torque that a joint, including its motor, exerts on one of its two links.
 * `reference` refers to that link. The object must be watched; see yoke_watch. */
int yoke_get_joint_wrench(yoke_client *client, const yoke_frame *frame, const char *joint,
                          yoke_side side, yoke_reference reference, double wrench[6]);

/* ---- Properties ------------------------------------------------------------------------------ */

/* Changes properties of the world. All the changes are applied at once, or on an error none is.
 *
 * These are the paths, each with its number of values. yoke_get and yoke_reset take them too.
 *
 *     gravity (3)   ground/friction (1)   seed (1)   real_time_factor (1)
 *     OBJ/pose (7)   OBJ/twist (6)   OBJ/mass (1)   OBJ/friction (1)
 *     OBJ/initial_pose (7)        where resets put the object from now on
 *     OBJ/keyframe (1)            for a reset: an MJCF keyframe's number, or "[NAME]" and a 1
 *     OBJ/links/LINK/mass (1), /center (3), /inertia (6: xx yy zz xy xz yz), /friction (1)
 *     OBJ/joints/position, /velocity, /damping, /friction, /max_effort     one for each axis
 *     OBJ/control                 what the next step applies; only unclaimed ones can be set
 *     OBJ/control/kp, /kd         the servo's gains for each control; 0 where there is no servo
 *     OBJ/control/mode            YOKE_EFFORT, YOKE_VELOCITY or YOKE_POSITION for each control
 *
 * A path that has a value for each axis or control can end in "[LABEL]", and then takes one value.
 * Setting a `friction` sets it in every direction. Each has a `friction2` beside it, for the
 * direction across the main direction of friction, and that one wins if both are set at once.
 * Setting a mass scales the inertia with it. Setting a joint's position moves its children, and
 * also the target of a servo that holds the joint by itself. */
int yoke_set(yoke_client *client, const yoke_override *changes, size_t count);

/* Reads one of the properties that are listed with yoke_set. It writes at most `room` values, and
 * returns how many there are, even if that is more. */
int yoke_get(yoke_client *client, const char *path, double *values, size_t room);

/* ---- Setting state --------------------------------------------------------------------------- */

/* Sets all of an object's generalised coordinates, in the form that yoke_get_coordinates gives. */
int yoke_set_coordinates(yoke_client *client, const char *object, yoke_reference reference,
                         const double *values, size_t count);

/* Sets all of an object's generalised velocities, in the form that yoke_get_velocities gives. */
int yoke_set_velocities(yoke_client *client, const char *object, yoke_reference reference,
                        const double *values, size_t count);

/* What happens to an object's other links when you move one of them. */
typedef enum yoke_method {
    /* They move with it as one rigid body. A fixed base can be moved in this way, but cannot be
     * given a twist. */
    YOKE_WELDED,
    /* Inverse kinematics: the joints and a free base give way, within their limits and loops. The
     * links beyond the moved one stay as near to where they are as the joints allow. */
    YOKE_SOLVED,
    /* They stay where they are, and the joints are torn apart until the engine pulls them together
     * again. If the link has joints that move, the engine needs the capability `loose_links`. */
    YOKE_ALONE
} yoke_method;

/* Moves a link to a pose. With YOKE_IN_LINK, the pose is a move from where the link is now. A goal
 * that is out of reach gives YOKE_ERROR_INVALID.
 *
 * To leave out the position or the quaternion, start that part with NaN. YOKE_SOLVED then leaves it
 * free, and the other methods keep it as it is. */
int yoke_set_pose(yoke_client *client, const char *link, yoke_reference reference,
                  const double pose[7], yoke_method method);

/* Sets the linear and angular velocity of a link. Either part is left out if it starts with NaN, as
 * for yoke_set_pose. */
int yoke_set_twist(yoke_client *client, const char *link, yoke_reference reference,
                   const double twist[6], yoke_method method);

/* Adds, for one step, the wrench that comes nearest to giving the link this acceleration. */
int yoke_set_acceleration(yoke_client *client, const char *link, yoke_reference reference,
                          const double acceleration[6]);

/* Closes an object's loops, by the least motion of its joints. */
int yoke_assemble(yoke_client *client, const char *object);

/* Puts a joint at this position at once, and moves its children with it. `axis` counts the joint's
 * own axes from 0. */
int yoke_set_joint_position(yoke_client *client, const char *joint, size_t axis, double position);

/* Sets a joint's velocity, and keeps it there with a motor that has the joint's effort limit. The
 * motor takes the place of any control, until a reset or until you set the velocity to NaN. */
int yoke_set_joint_velocity(yoke_client *client, const char *joint, size_t axis, double velocity);

/* Makes the joints' motors follow paths, whatever their control modes, and then hold the last
 * point.
 *
 * Each of `paths` names "OBJECT/JOINT" and has four values for each point: the time since `start`,
 * a position, a velocity and an acceleration. The last two may be NaN. Between two points the path
 * is a line, a cubic or a quintic, depending on which values both points give. It leads to the
 * first point from where the joint is now.
 *
 * `start` is a time of this epoch, or NaN for now. No motor pushes with more than `max_effort`,
 * unless that is 0. If `began` is not NULL, it receives the point at which each path began, as four
 * such values with a time of this epoch.
 *
 * The call sets each joint's control to the last position, or to 0 if the control is a velocity or
 * an effort. So no other client may have claimed it. The joint obeys its control again as soon as
 * that changes, or when you give it a path with no points. */
int yoke_move_joints(yoke_client *client, const yoke_override *paths, size_t count, double start,
                     double max_effort, double *began);

/* ---- Forces ------------------------------------------------------------------------------------
 * A force lasts for `duration` seconds. With 0 it lasts for one step, and with INFINITY until a
 * reset. */

/* Pushes a link with a force and a torque. The point of application moves with the link. The axes
 * turn with it too, unless the reference has the world's axes. */
int yoke_add_wrench(yoke_client *client, const char *link, yoke_reference reference,
                    const double *point, const double wrench[6], double duration);

/* Does the same as yoke_add_wrench, but replaces all wrenches that were added to the link. If the
 * force or the torque starts with NaN, that part of the earlier ones is kept. */
int yoke_set_wrench(yoke_client *client, const char *link, yoke_reference reference,
                    const double *point, const double wrench[6], double duration);

/* Adds a force or a torque on one axis of a joint, on top of its motor and of other such efforts.
 * The sum is cut to the joint's effort limit. */
int yoke_add_effort(yoke_client *client, const char *joint, size_t axis, double effort,
                    double duration);

/* One point of contact between two links, from yoke_contacts. */
typedef struct yoke_contact {
    size_t links[2]; /* for yoke_link_at; YOKE_NO_LINK for the ground */
    double position[3];
    double normal[3];     /* from the first towards the second */
    double depth;         /* how far they overlap */
    double force[3];      /* on the second, under the controls last applied */
    uint64_t reserved[4]; /* 0; room for a later version */
} yoke_contact;

/* Finds the contacts at the present poses, without taking a step. It writes at most `room` of them,
 * and returns how many there are, even if that is more. */
int yoke_contacts(yoke_client *client, yoke_contact *contacts, size_t room);

/* ---- Building ----------------------------------------------------------------------------------
 * These commands add to the world and take from it during a run. `text` is YAML as in a scene, and
 * file names in it start from the caller's working folder. Everything else in the world keeps its
 * state, its handles and its claims. A reset undoes all of these changes. */

/* Adds an object. `text` is its entry in a scene, such as "{shape: {sphere: 0.1}}", or the text of
 * a URDF or SDF model. */
int yoke_create(yoke_client *client, const char *object, const char *text);

/* Takes an object out of the world. Its signals then read as NaN. */
int yoke_remove(yoke_client *client, const char *object);

/* Adds a link to an object. It hangs from a new passive joint. */
int yoke_add_link(yoke_client *client, const char *object, const char *name, const char *text);

/* Adds a shape to a link. The link's mass stays as it was. */
int yoke_add_shape(yoke_client *client, const char *link, const char *text);

/* Adds a joint between two links that are there already, which closes a loop. The second link may
 * belong to another object. */
int yoke_add_joint(yoke_client *client, const char *object, const char *name, const char *text);

/* Breaks a joint as an overload would, so that its child comes loose. */
int yoke_break_joint(yoke_client *client, const char *joint);

/* ---- Files -------------------------------------------------------------------------------------
 * A file is replaced only once the new one is complete. An existing file is replaced only if Yoke
 * wrote it, it is of the same kind, and nobody has edited it. A file that the world was read from
 * is never replaced. */

/* Starts a new epoch from another scene or model file. With NULL, it reads the same file again. The
 * engine, the mode of the clock, the limits and the adapters stay as they are. */
int yoke_load(yoke_client *client, const char *file);

/* Writes the world as it is now as SDF, with its meshes and textures in a folder beside it. */
int yoke_save(yoke_client *client, const char *file);

/* Writes a snapshot, which holds the state of the world and all that commands have changed during
 * the run. */
int yoke_snapshot(yoke_client *client, const char *file);

/* Starts a new epoch at a snapshot's step. Whatever the snapshot does not hold comes from the scene
 * as it is now. If something in the snapshot cannot be matched by its name, the result is
 * YOKE_ERROR_INVALID.
 *
 * The run goes on with the same bits as the original if the scene is unchanged, the engine is the
 * same and has the capability `exact_restore`, and the snapshot's step is a multiple of the period
 * of every controller that keeps no state in it. */
int yoke_restore(yoke_client *client, const char *file);

/* The flags of the next three functions. YOKE_OVERWRITE also replaces a file that Yoke did not
 * write. YOKE_RESTART_FMUS allows restoring a snapshot that lacks the state of an FMU, or of
 * another client that keeps one, and those then start afresh. Without it, such a restore is
 * refused. */
enum { YOKE_OVERWRITE = 1, YOKE_RESTART_FMUS = 2 };

/* Does the same as yoke_save. `flags` is 0 or YOKE_OVERWRITE. */
int yoke_save_with(yoke_client *client, const char *file, unsigned flags);

/* Does the same as yoke_snapshot. `flags` is 0 or YOKE_OVERWRITE. */
int yoke_snapshot_with(yoke_client *client, const char *file, unsigned flags);

/* Does the same as yoke_restore. `flags` is 0 or YOKE_RESTART_FMUS. */
int yoke_restore_with(yoke_client *client, const char *file, unsigned flags);

/* Returns a warning that names the clients whose state is missing from this client's last snapshot,
 * or "" if none is. The text is valid until its next snapshot. */
const char *yoke_snapshot_warning(const yoke_client *client);

/* ---- A client that is part of the model ------------------------------------------------------ */

/* The function through which the library asks for a client's state. It sets `*bytes` and `*size`,
 * and returns 0, or -1 if it cannot. The bytes must stay valid until the library call that asked
 * for them returns. It must not use the client. */
typedef int yoke_state_saver(void *context, const void **bytes, size_t *size);

/* Makes this client's own state part of the simulation's, as that of an FMU is. From now on,
 * snapshots hold it under `name`, and a seek takes it back in time too. This is a command.
 *
 * `save` is called for each snapshot, and every few hundred steps for the history that rewinding
 * uses. That happens while the client waits in yoke_step or yoke_wait with no frame left to work
 * on, or while it takes the snapshot itself. For a snapshot, time stands until then, for at most 30
 * s. If `save` is NULL, the client declares that it has a state which cannot be saved.
 *
 * `identity` is any text that changes when earlier states no longer fit, such as a model's version
 * and parameters. */
int yoke_keep_state(yoke_client *client, const char *name, const char *identity,
                    yoke_state_saver *save, void *context);

/* Gets the state that a client of yoke_keep_state is to go on from. Call it in each new epoch. This
 * is a command, and returns YOKE_RESET if there is a still newer epoch.
 *
 * `*step` is the step at which the epoch began. `*bytes` is the saved state, valid until the
 * client's next command or wait, or NULL if the client is to start afresh. Its claims hold the
 * controls of that moment. */
int yoke_restored_state(yoke_client *client, const void **bytes, size_t *size, uint64_t *step);

/* Declares that the run cannot go on, as if the physics had diverged. Every client's waits and
 * steps then return YOKE_ERROR_FAULTED with this message, until a reset or a restore. This is a
 * command. If the client has not yet seen the newest epoch, it is dropped and returns
 * YOKE_RESET. */
int yoke_fault(yoke_client *client, const char *message);

#ifdef __cplusplus
}
#endif

#endif
