/* The readers of a scene's keys. Each returns 0, or -1 with an error in the loader's report. */
#ifndef YOKE_SCENE_READERS_H
#define YOKE_SCENE_READERS_H

#include "kernel/devices/actuators/motors.h"
#include "kernel/scene/limits.h"
#include "kernel/scene/names.h"
#include "kernel/scene/reference.h"

/* Within these, a step's wall-clock time is a sound number of nanoseconds. */
#define SHORTEST_STEP 1e-9
#define LONGEST_STEP 3600.0

/* ---- Where files come from ---- */

/* A loader that searches these folders. Nothing is read yet. */
struct loader scene_loader(const struct scene_flags *flags, struct words paths, const char *engine,
                           struct arena *arena, struct report *report);

/* Where a path from the command line leads. */
const char *with_root(const struct loader *loader, const char *path);

/* Absolute paths as they would be without the loader's root. */
struct words without_root(const struct loader *loader, struct words paths);

/* Sets scene->files, scene->sources and scene->arguments. */
void record_sources(struct loader *loader, const struct scene_flags *flags, struct scene *scene);

/* A loader that searches the folders that the edit's scene did. */
struct loader edit_loader(const struct scene_edit *edit);

/* These give the loader the arguments for its next xacro file: from --arg, or an object's `args`.
 */
int take_argument_flags(struct loader *loader, struct words flags);
int read_arguments(struct loader *loader, const struct entry *map);

/* ---- Into a struct scene ---- */

/* Takes a file's models, which have no devices yet, and what it says of the whole world. */
int take_models(struct loader *loader, const struct model_file *file, struct place place,
                struct scene *scene);

/* Adds the entries of `objects`, which may be NULL, to the world file's models, and gives all their
 * devices. Call after the clock, the origin and the ground. */
int read_objects(struct loader *loader, const struct entry *objects, struct scene *scene);

void set_default_limits(struct scene *scene);
value_reader read_limits;
value_reader read_origin;

value_reader read_air_group; /* `wind` or `atmosphere`, into a struct air */
value_reader read_magnetic_field;

/* Call last: gives it the Earth's field at its origin, unless it has another. */
void settle_magnetic_field(struct scene *scene);

value_reader read_channels; /* after the objects */
value_reader read_fmus;     /* after the channels and the adapters, to which it adds */

/* After the objects. `adapters` may be NULL. */
int read_adapters(struct loader *loader, const struct entry *adapters, struct scene *scene);

/* An error if it has too many. */
int add_setting(struct loader *loader, struct adapter *adapter, struct setting setting);

/* Call last. Either entry is NULL if the scene lacks it. */
int read_wait_for(struct loader *loader, const struct entry *wait_for, const struct entry *objects,
                  struct scene *scene);

/* Makes a scene of the model or world in scene->file. */
int wrap_bare_file(struct loader *loader, const struct scene_flags *flags, struct scene *scene);

/* The flags that only a bare file takes, as the keys of an object. */
struct entry bare_flags(const struct scene_flags *flags, struct arena *arena);

/* ---- One object ---- */

/* The object that is being made. */
struct object_ref {
    struct scene *scene;
    struct model *model;
    struct object *object;             /* zeroed at first */
    bool at_run_time;                  /* it is added to a scene that runs */
    const struct autopilot *autopilot; /* that flies it, or NULL */
};

int check_object_name(struct loader *loader, const struct scene *scene, const char *name,
                      struct place place);

/* Loads the entry's `model` or `shape`, and names it after the entry. */
int make_model(struct loader *loader, const struct entry *entry, struct model *model);

/* Gives the scene the step and the gravity that an MJCF model sets, unless the scene gives its own.
 * Two files that differ are an error at `place`; one added at run time changes nothing, and gets a
 * warning. */
int take_native_settings(struct loader *loader, const struct object_ref *target,
                         struct place place);

/* An error if the step that a file asks for is out of range. NAN is not. */
int check_file_step(struct loader *loader, double step_size, struct place place);

/* Applies the rest of the entry, or with NULL only the defaults, and makes the devices. */
int finish_object(struct loader *loader, const struct entry *entry,
                  const struct object_ref *target);

/* Replaces an entry that has `robot: true` by one with the keys that this stands for. */
int expand_robot(struct loader *loader, const struct entry **entry, const struct model *model);

/* Whether the object is a URDF model that neither its file nor its entry fixes, frees or mounts.
 * The other formats say themselves whether a model is free. */
bool is_fixed_only_by_default(const struct entry *entry, const struct model *model);

/* Whether the model's file says how any of its joints is driven. */
bool file_drives_joints(const struct model *model);

/* The object that an entry `parent` names, or NONE with an error. */
size_t find_parent_object(struct loader *loader, const struct entry *parent,
                          const struct world *world);

/* Mounts the object on its `parent`, if it has one, which is finished. The object's pose so far
 * counts from there. */
int read_mounting(struct loader *loader, const struct entry *entry,
                  const struct object_ref *target);

/* As check_keys, for a map that may have `others` and all that read_link_surface reads. */
int check_surface_keys(struct loader *loader, const struct entry *map, const struct key *others);

/* Reads SURFACE_KEYS, `friction_frame` and `concave` into the shapes of a link that is, or will be,
 * part of the model. The map may have other keys. */
int read_link_surface(struct loader *loader, const struct entry *map, const struct model *model,
                      struct link *link);

/* The same and `self_collide`. */
int read_link_contacts(struct loader *loader, const struct entry *map, struct model *model,
                       size_t link);

/* The engine simulates an MJCF file itself, so some keys would change only Yoke's picture of it.
 * The first refuses those listed, and the second those about contacts. */
int refuse_native_keys(struct loader *loader, const struct entry *entry, const char *const *keys,
                       size_t count);
int refuse_native_contact_keys(struct loader *loader, const struct entry *map);

/* ---- For autopilots ---- */

/* Before the objects are read. `flag` is that of --autopilot; it and `adapters` may be NULL. */
int choose_autopilots(struct loader *loader, const char *flag, const struct entry *adapters,
                      struct scene *scene);

/* The step that suits the first of them. */
double autopilot_step_size(const struct scene *scene);

/* Before finish_object: if an autopilot flies the object, notes that in the target and gives its
 * model the sensors that it lacks. Returns the entry to go on with, which may be NULL. */
const struct entry *equip_vehicle(struct loader *loader, const struct entry *entry,
                                  struct object_ref *target);

/* Gives a vehicle's sensor the rate and noise that its autopilot needs, unless it has its own. */
void complete_flight_sensor(const struct autopilot *autopilot, struct device_description *sensor,
                            struct arena *arena);

/* After finish_object: makes time wait for a vehicle's claim. */
void await_vehicle(const struct object_ref *target, struct arena *arena);

/* ---- Into a struct model ---- */

value_reader read_base;
value_reader read_joint_overrides;
value_reader read_link_overrides;
value_reader read_initial; /* after the events, whose starting positions it overrides */

/* After AXIS_KEYS: checks the limits that the entry gives, and starts the axis within them. */
int check_axis_limits(struct loader *loader, const struct entry *entry, struct joint *joint,
                      struct axis *axis);

/* `mass` may be NAN. */
int read_shape(struct loader *loader, const struct entry *entry, double mass, struct model *model);

/* A number within the axis's limits. */
int read_axis_position(struct loader *loader, const struct entry *entry, const struct axis *axis,
                       double *position);

/* A speed along or about the axis. */
int read_axis_velocity(struct loader *loader, const struct entry *entry, const struct axis *axis,
                       value_reader *read, double *to);

/* ---- Into a struct object ---- */

struct motor passive_motor(const struct axis *axis);

/* What each axis does until a control or an event takes it: YOKE_POSITION for those that are
 * controlled by default. */
void default_motors(const struct model *model, struct object *object, struct arena *arena);

/* Carries out an object's `loops`, after default_motors. */
int read_loops(struct loader *loader, const struct entry *entry, const struct object_ref *target);

/* Makes a link hidden and all but weightless. */
void make_stub(struct link *link);

/* Takes a weld away, and makes a stub of its twin. world_match_twins gives the mass back. */
void drop_weld(struct model *model, size_t weld);

/* Under `controls: model`, gives the axes the limits and starting states of the file's drives. Call
 * before the scene's own overrides. `controls` may be NULL. */
void apply_file_drives(const struct entry *controls, struct model *model);

/* Whether `controls`, which may be NULL, gives the axis the mode `model`. */
bool takes_file_drive(const struct entry *controls, const struct axis *axis);

/* Replaces `controls` by a map without patterns, or by NULL for the defaults. `events` has, for
 * each axis, the event that moves it or NULL. */
int expand_controls(struct loader *loader, const struct entry **controls, const struct model *model,
                    const struct object *object, const struct entry *const *events);

/* The `controls` and `events` of an object's entry; with NULL, the defaults. Moves the events' axes
 * to their inactive targets. */
int read_controls(struct loader *loader, const struct entry *owner, struct model *model,
                  struct object *object);

/* Makes the object's devices, but for its sensors. Before the controls, since a device may drive an
 * axis. `entry` is the object's, or NULL. */
int read_devices(struct loader *loader, const struct entry *entry, const struct object_ref *target);

/* After the controls: makes the sensors, and adds every device's own controls. */
int read_sensors(struct loader *loader, const struct entry *entry, const struct object_ref *target);

/* Adds the object's `drive` to its entry `devices`, either of which may be NULL; or hides the
 * file's drive there, if nothing asks for it. */
int list_drive(struct loader *loader, const struct entry *object, struct model *model,
               const struct entry **devices);

/* Adds to the model's devices the drive that its `controllers` configure, if there is one. */
void describe_controller_drive(struct loader *loader, struct model *model);

/* Whether the model's file has a drive that needs no joints. */
bool file_moves_base(const struct model *model);

/* After the controls: makes the motors of a drive's joints the servos that it needs. */
int connect_drive(struct loader *loader, const struct object_ref *target);

/* The `delay`, `lag` and `backlash` in the entry of the control that was added last. */
int read_control_filter(struct loader *loader, const struct entry *entry, const char *unit,
                        struct object *object);

/* Of contact sensors that nothing can touch. Call once the model's shapes are final. */
void warn_of_numb_sensors(struct loader *loader, const struct object_ref *target);

/* The control that a device takes in place of the axis's motor, or needs that to have; or NULL. */
static inline const struct control *device_control_of(const struct object *object, size_t axis)
{
    for (const struct device *d = object->devices; d < object->devices + object->device_count;
         d++) {
        if (d->type->drives_axis && d->axis == axis)
            return d->controls;
        if (d->type->axis_control && d->type->axis_control(d, axis))
            return d->type->axis_control(d, axis);
    }
    return NULL;
}

/* ---- Into a struct device_description ---- */

struct descriptions {
    size_t count;
    struct device_description *items;
};

/* One entry of `sensors` or `devices`. */
int read_description(struct loader *loader, const struct entry *entry, const struct model *model,
                     enum device_kind kind, struct device_description *description);

/* An entry that only adds keys to a device of the model's file. A camera so named is wanted. */
int amend_description(struct loader *loader, const struct entry *entry, const struct model *model,
                      struct device_description *description);

/* Adds to the rotors that are listed, or changes them. */
int read_rotors(struct loader *loader, const struct entry *rotors, struct model *model,
                struct descriptions *list);

#endif
