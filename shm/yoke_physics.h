/* The physics API: the same calls on every engine. Include yoke.h.
 *
 * A link is named "OBJECT/LINK", or "OBJECT" for its root; a joint "OBJECT/JOINT". Poses are
 * x y z qw qx qy qz. Twists, accelerations and wrenches have the linear part first.
 *
 * Functions that take a frame compute in the client. The others are commands: they block until the
 * kernel has applied them between two steps, whole or not at all. One that changes the state or the
 * shape of the world adds a frame, of the same step, which yoke_latest then gives. Lockstep
 * controllers' commands are applied in rounds, in order of claim name, so that they repeat exactly.
 * If a client that claims or steps has not yet seen someone else's reset, its command is dropped
 * and returns YOKE_RESET, unless that only reads: yoke_get, yoke_contacts, yoke_save,
 * yoke_snapshot. */
#ifndef YOKE_PHYSICS_H
#define YOKE_PHYSICS_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In which axes, and about which point, something about a link is given. */
typedef enum yoke_reference {
    YOKE_IN_WORLD,  /* the world's axes; about the link's origin */
    YOKE_IN_PARENT, /* the parent link's axes, and motion as seen from it; a root's is the world */
    YOKE_IN_LINK,   /* the link's own axes; about its origin */
    YOKE_IN_CENTER  /* the world's axes; about the link's centre of mass */
} yoke_reference;

/* Wherever there is a `point`, it is NULL or an offset from that point in the link's own axes. */

/* ---- From a frame ---------------------------------------------------------------------------- */

/* Each takes a link that is in the frame. Ask yoke_intact afterwards, as for any other reading. */
int yoke_get_pose(yoke_client *client, const yoke_frame *frame, const char *link,
                  yoke_reference reference, const double *point, double pose[7]);
int yoke_get_twist(yoke_client *client, const yoke_frame *frame, const char *link,
                   yoke_reference reference, const double *point, double twist[6]);

/* Turns a place in the world into a `point`: an offset from the link's origin, in its axes. */
int yoke_get_point(yoke_client *client, const yoke_frame *frame, const char *link,
                   const double world[3], double point[3]);

/* Generalised coordinates: the root's pose, unless the base is fixed, then each axis's position.
 * Velocities likewise. Both return the count, even if it is above `room`. */
int yoke_get_coordinates(yoke_client *client, const yoke_frame *frame, const char *object,
                         yoke_reference reference, double *values, size_t room);
int yoke_get_velocities(yoke_client *client, const yoke_frame *frame, const char *object,
                        yoke_reference reference, double *values, size_t room);

/* Forces and accelerations cost time, so they are computed only for objects that someone has asked
 * for, here or with `watch: true` in the scene. It lasts through resets. It adds these signals, all
 * in world axes and about the link's origin, for the step that led to the frame:
 *   OBJ/links/LINK/acceleration    OBJ/links/LINK/wrench    the net force and torque
 *   OBJ/joints/JOINT/wrench        of the child on the parent, about the child's origin
 *   OBJ/forces/applied, /gravity, /coriolis, /contact, /friction    one for each generalised
 *       velocity; `friction` has all that joints do by themselves: also damping, springs, limits,
 *       mimics and loops. Their sum is the mass matrix times the acceleration.
 * In a frame that a command added, as in frame 0, they are those under the controls last applied.
 */
int yoke_watch(yoke_client *client, const char *object);

/* Of a link of a watched object, from the signals above; the wrench is the net one. */
int yoke_get_acceleration(yoke_client *client, const yoke_frame *frame, const char *link,
                          yoke_reference reference, const double *point, double acceleration[6]);
int yoke_get_wrench(yoke_client *client, const yoke_frame *frame, const char *link,
                    yoke_reference reference, const double *point, double wrench[6]);

typedef enum yoke_side { YOKE_ON_PARENT, YOKE_ON_CHILD } yoke_side;

/* What the joint, its motor included, exerts on one of its links; the reference is that link's. */
int yoke_get_joint_wrench(yoke_client *client, const yoke_frame *frame, const char *joint,
                          yoke_side side, yoke_reference reference, double wrench[6]);

/* ---- Properties ------------------------------------------------------------------------------
 * For yoke_set, yoke_get and yoke_reset, with the number of values:
 *   gravity (3)   ground/friction (1)   seed (1)   real_time_factor (1)
 *   OBJ/pose (7)   OBJ/twist (6)   OBJ/mass (1)   OBJ/friction (1)
 *   OBJ/initial_pose (7)           where resets put it from now on
 *   OBJ/keyframe (1)               for a reset: an MJCF keyframe by number, or by "[NAME]" and a 1
 *   OBJ/links/LINK/mass (1), /center (3), /inertia (6: xx yy zz xy xz yz), /friction (1)
 *   OBJ/joints/position, /velocity, /damping, /friction, /max_effort     one for each axis
 *   OBJ/control                    what the next step applies; only the unclaimed can be set
 *   OBJ/control/kp, /kd            the gains of servos, one for each control; 0 where it has none
 *   OBJ/control/mode               YOKE_EFFORT, YOKE_VELOCITY or YOKE_POSITION, for each control
 * Those with one for each axis or control also take "[LABEL]" at the end, and then one value.
 * Each `friction` holds in every direction. Beside it is a `friction2`, for across the direction of
 * friction, which wins if both are set at once.
 * Setting a mass scales the inertia. Setting a position moves the children, and the target of a
 * servo that holds the joint by itself. */

/* Applies all the changes as one, or on an error none. */
int yoke_set(yoke_client *client, const yoke_override *changes, size_t count);

/* Reads a property. Returns the count, even if it is above `room`. */
int yoke_get(yoke_client *client, const char *path, double *values, size_t room);

/* ---- Setting state --------------------------------------------------------------------------- */

/* They take what yoke_get_coordinates and yoke_get_velocities give, all of it. */
int yoke_set_coordinates(yoke_client *client, const char *object, yoke_reference reference,
                         const double *values, size_t count);
int yoke_set_velocities(yoke_client *client, const char *object, yoke_reference reference,
                        const double *values, size_t count);

/* What becomes of an object's other links when one is moved. */
typedef enum yoke_method {
    YOKE_WELDED, /* they move with it as one body; a fixed base can be moved, but given no twist */
    YOKE_SOLVED, /* inverse kinematics: joints and a free base give way, within limits and loops;
                    links beyond it stay as near to where they are as the joints allow */
    YOKE_ALONE   /* they stay, and the joints are torn until the engine pulls them together again;
                    on a link with joints that move, this needs the capability loose_links */
} yoke_method;

/* A part (position, quaternion, linear, angular) that starts with NaN is left out: YOKE_SOLVED
 * leaves it free, and the others keep it. A pose YOKE_IN_LINK is a move from where the link is. A
 * goal out of reach is YOKE_ERROR_INVALID. */
int yoke_set_pose(yoke_client *client, const char *link, yoke_reference reference,
                  const double pose[7], yoke_method method);
int yoke_set_twist(yoke_client *client, const char *link, yoke_reference reference,
                   const double twist[6], yoke_method method);

/* Adds, for one step, the wrench that comes nearest to giving the link this acceleration. */
int yoke_set_acceleration(yoke_client *client, const char *link, yoke_reference reference,
                          const double acceleration[6]);

/* Closes an object's loops, by the least motion of its joints. */
int yoke_assemble(yoke_client *client, const char *object);

/* Puts the joint there at once; the children follow. `axis` counts the joint's own, from 0. */
int yoke_set_joint_position(yoke_client *client, const char *joint, size_t axis, double position);

/* Sets the velocity, and keeps it by a motor with the joint's effort, in place of any control,
 * until a reset or until it is set to NaN. */
int yoke_set_joint_velocity(yoke_client *client, const char *joint, size_t axis, double velocity);

/* Has the joints' motors follow paths, whatever their control modes, and then hold the last point.
 * A path names "OBJECT/JOINT", and has four values for each point: the time since `start`, a
 * position, a velocity and an acceleration. The last two may be NaN. `start` is a time of this
 * epoch, or NaN for now. Between two points the path is a line, a cubic or a quintic, by what both
 * give, and it leads to the first from where the joint is now. Unless `max_effort` is 0, no motor
 * pushes with more. Unless `began` is NULL, it gets the point at which each path began, with a time
 * of this epoch.
 *
 * A joint's control is set to the last position, or to 0 if it is a velocity or an effort, so it
 * must not be claimed by another client. The joint is left to its control again as soon as that
 * changes, or when it is given a path of no points. */
int yoke_move_joints(yoke_client *client, const yoke_override *paths, size_t count, double start,
                     double max_effort, double *began);

/* ---- Forces ----------------------------------------------------------------------------------
 * Each lasts for `duration` seconds: 0 is one step, INFINITY until a reset. */

/* Its point moves with the link, and so do its axes unless they are the world's. */
int yoke_add_wrench(yoke_client *client, const char *link, yoke_reference reference,
                    const double *point, const double wrench[6], double duration);

/* The same, in place of all that were added to the link. A part that starts with NaN is kept. */
int yoke_set_wrench(yoke_client *client, const char *link, yoke_reference reference,
                    const double *point, const double wrench[6], double duration);

/* Adds to the axis's motor and to other such efforts; the sum is cut to the joint's limit. */
int yoke_add_effort(yoke_client *client, const char *joint, size_t axis, double effort,
                    double duration);

typedef struct yoke_contact {
    size_t links[2]; /* for yoke_link_at; YOKE_NO_LINK for the ground */
    double position[3];
    double normal[3]; /* from the first towards the second */
    double depth;
    double force[3];      /* on the second, under the controls last applied */
    uint64_t reserved[4]; /* 0; room for a later version */
} yoke_contact;

/* Finds the contacts of the present poses without stepping. Returns how many there are, even if
 * more than `room`. */
int yoke_contacts(yoke_client *client, yoke_contact *contacts, size_t room);

/* ---- Building --------------------------------------------------------------------------------
 * `text` is YAML as in a scene (docs/scenes.md); file names in it start from the caller's working
 * folder. Everything else keeps its state, handles and claims. A reset undoes them all. */

/* The text is an object's entry, such as "{shape: {sphere: 0.1}}", or a URDF or SDF model. */
int yoke_create(yoke_client *client, const char *object, const char *text);

/* Its signals then read as NaN. */
int yoke_remove(yoke_client *client, const char *object);

/* A link hangs from a new, passive joint. A shape leaves its link's mass as it was. */
int yoke_add_link(yoke_client *client, const char *object, const char *name, const char *text);
int yoke_add_shape(yoke_client *client, const char *link, const char *text);

/* Closes a loop between two links, the second of which may be another object's. */
int yoke_add_joint(yoke_client *client, const char *object, const char *name, const char *text);

/* Breaks the joint, as an overload would. */
int yoke_break_joint(yoke_client *client, const char *joint);

/* ---- Files -----------------------------------------------------------------------------------
 * A file is replaced only once the new one is whole, and only if Yoke wrote it, it is of the same
 * kind and nobody has edited it. One that the world was read from is always refused. */

/* Starts a new epoch from another scene or model file; with NULL, from the same one read again. The
 * engine, the clock's mode, the limits and the adapters stay. */
int yoke_load(yoke_client *client, const char *file);

/* Writes the world as it is now as SDF, with its meshes and textures in a folder beside it. */
int yoke_save(yoke_client *client, const char *file);

/* A snapshot holds the state, and what commands changed during the run. Restoring starts a new
 * epoch at its step, in the scene as it now is, which gives everything else. What cannot be matched
 * by name is YOKE_ERROR_INVALID. In an unchanged scene, with the same engine and its capability
 * exact_restore, the run goes on with the same bits, if that step is a multiple of the period of
 * every controller that keeps no state in the snapshot. */
int yoke_snapshot(yoke_client *client, const char *file);
int yoke_restore(yoke_client *client, const char *file);

/* The same with flags. YOKE_OVERWRITE also replaces a file that Yoke did not write. Without
 * YOKE_RESTART_FMUS, a restore is refused unless it has the state of every FMU, and of every other
 * client that keeps one; with it, those whose state it lacks start afresh. */
enum { YOKE_OVERWRITE = 1, YOKE_RESTART_FMUS = 2 };
int yoke_save_with(yoke_client *client, const char *file, unsigned flags);
int yoke_snapshot_with(yoke_client *client, const char *file, unsigned flags);
int yoke_restore_with(yoke_client *client, const char *file, unsigned flags);

/* Says whose state this client's last snapshot lacks, or is "". It lives until the next one. */
const char *yoke_snapshot_warning(const yoke_client *client);

/* ---- A client that is part of the model ------------------------------------------------------ */

/* Points at the client's state as bytes, which must last until the call of the library returns.
 * Returns 0, or -1 if it cannot. It must not use the client. */
typedef int yoke_state_saver(void *context, const void **bytes, size_t *size);

/* From now on snapshots hold this client's state under `name`, and a seek takes it along. `save` is
 * called for a snapshot, and every few hundred steps for the history, while the client waits in
 * yoke_step or yoke_wait and has no frame left to work on, or takes that snapshot itself. For a
 * snapshot, time stands until then, for at most 30 s. With a NULL `save`, the client has a state
 * that cannot be saved. `identity` is any text that changes when earlier states no longer fit, such
 * as a model's version and parameters. This is a command. */
int yoke_keep_state(yoke_client *client, const char *name, const char *identity,
                    yoke_state_saver *save, void *context);

/* Ask this in each new epoch. *step is the one at which the epoch began. *bytes is the state to go
 * on from, until the client's next command or wait; or NULL to start afresh. The drafts hold the
 * controls of that moment. Returns YOKE_RESET if there is a still newer epoch. This is a command.
 */
int yoke_restored_state(yoke_client *client, const void **bytes, size_t *size, uint64_t *step);

/* Says that the run cannot go on, as a divergence would: every wait and every step gives
 * YOKE_ERROR_FAULTED with this message, until a reset or a restore. It is a command, and is dropped
 * with YOKE_RESET if the client has not yet seen the newest epoch. */
int yoke_fault(yoke_client *client, const char *message);

#ifdef __cplusplus
}
#endif

#endif
