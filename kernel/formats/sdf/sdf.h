/* The SDF reader. Other folders use only sdf_read and sdf_find_file. It uses urdf/, gazebo/, mesh/,
 * uri/ and common/.
 *
 * Each model, link, joint and <frame> of a file defines a frame, in which others may give their
 * poses. The reader first lists the frames, following includes. It then turns each outermost model
 * into one neutral model, resolving poses as they are needed. */
#ifndef YOKE_FORMATS_SDF_SDF_H
#define YOKE_FORMATS_SDF_SDF_H

#include "kernel/formats/gazebo/gazebo.h"
#include "kernel/formats/mesh/geometry.h"
#include "kernel/model/kinematics.h"

/* Fills in what the file says, and keeps no pointer into the XML. */
int sdf_read(struct loader *loader, const struct xml *root, struct model_file *file);

/* As uri_find, but a model's folder or its model.config stands for its model file, and the error
 * is at `wanted_at`. */
const char *sdf_find_file(struct loader *loader, const char *uri, struct place wanted_at,
                          enum uri_search leniency);

enum { SDF_MOST_ELEMENTS = 5000000 };

/* A name is looked up in this order, since before SDF 1.7 a link and a joint may share one. */
enum frame_kind { FRAME_LINK, FRAME_MODEL, FRAME_EXPLICIT, FRAME_JOINT, FRAME_WORLD };

struct frame {
    enum frame_kind kind;
    const struct xml *element; /* NULL for the world around a bare model */
    const struct xml *include; /* that brought this model in, or NULL */
    struct place place;        /* of that include, or else of the element */
    int version;               /* of its file: 7 for 1.7 */
    const char *path;          /* outer::inner::name */
    const char *label;         /* its name in the neutral model */
    const char *prefix;        /* of the paths of a model's frames; its owner's if it is merged */
    struct frame *owner, *outermost; /* the model that it is written in, and the outermost one */
    size_t first, end;               /* the range in sdf.frames of all that a model contains */
    bool is_static;

    enum { UNRESOLVED, RESOLVING, RESOLVED } progress;
    struct pose pose;       /* in its owner, once resolved */
    struct frame *attached; /* the link or the world that it moves with, once known */

    size_t index;                  /* of a link, joint or outermost model once built; or NONE */
    struct sdf_joint *joint;       /* of a joint */
    struct sdf_joint **joints;     /* of an outermost model: those that it simulates */
    size_t joint_count;            /* of those */
    const struct xml *state;       /* what <state> says of it, or NULL */
    struct words shape_names;      /* of a link: the <collision> of each of its collision shapes */
    struct frame **frames_by_link; /* of an outermost model; a twin's is its real link's */
};

/* A joint as the file has it, before it has a place in a tree. */
struct sdf_joint {
    struct frame *frame, *parent, *child; /* the ends are links or the world */
    struct frame *outermost;              /* the outermost model that simulates it */
    struct joint joint;
    struct axis axes[MOST_JOINT_AXES];           /* each named by its suffix alone, or NULL */
    const struct xml *elements[MOST_JOINT_AXES]; /* that describe them; NULL where none does */
    bool screw;                                  /* its second axis follows its first */
    bool reversed;                               /* in the tree, the ends have changed places */
    enum { JOINT_UNASSIGNED, JOINT_IN_TREE, JOINT_CLOSES_LOOP, JOINT_LEFT_OUT } role;
};

struct sdf {
    struct loader *loader;
    struct report *report;
    struct arena scratch;
    struct frame *world, **frames; /* in the order of the files */
    size_t frame_count;
    struct table names; /* frames, by kind and path */
    struct table files; /* those included, by real path */
    size_t element_count, shape_count, script_bytes;
    bool is_saved_world;
    int depth; /* of the frames being resolved */
    struct model *models;
};

/* Each reads the text of the element at `path` in `parent`, as the function of xml.h does. */
#define sdf_numbers(sdf, parent, path, values, count)                                              \
    xml_numbers(xml_child((parent), (path)), NULL, (values), (count), (sdf)->report)
#define sdf_number(sdf, parent, path, value) sdf_numbers((sdf), (parent), (path), (value), 1)
#define sdf_amount(sdf, parent, path, value)                                                       \
    xml_amount(xml_child((parent), (path)), NULL, (value), (sdf)->report)
#define sdf_switch(sdf, parent, path, value)                                                       \
    xml_bool(xml_child((parent), (path)), NULL, (value), (sdf)->report)

/* override.c: the model as its <include> changes it. This adds to `element_count`, and stops early
 * once that is over the limit. */
const struct xml *sdf_override(struct sdf *sdf, const struct xml *model, const struct xml *include);

/* listing.c */
int sdf_list_frames(struct sdf *sdf, const struct xml *root);

/* What `name` means within the model or world `scope`; NULL if nothing. */
struct frame *sdf_look_up(struct sdf *sdf, const struct frame *scope, enum frame_kind kind,
                          const char *name);

/* frames.c. These return NULL or -1 with an error. sdf_attachment gives the link or world that a
 * frame moves with, sdf_joint_link that of the frame which the joint's child element `role` names,
 * and sdf_frame_in the pose of `frame` in `base`. */
struct frame *sdf_find_frame(struct sdf *sdf, struct frame *scope, const char *name,
                             struct place place);
struct frame *sdf_joint_link(struct sdf *sdf, struct frame *joint, const char *role);
struct frame *sdf_attachment(struct sdf *sdf, struct frame *frame);
int sdf_frame_in(struct sdf *sdf, struct frame *frame, struct frame *base, struct pose *pose);

/* The <pose> of a collision, sensor or the like, in the link or joint that holds it. */
int sdf_read_mount(struct sdf *sdf, struct frame *holder, const struct xml *element,
                   struct pose *pose);

/* schema.c: warns of whatever the reader ignores in a file, or in a <model>. */
void sdf_check_schema(struct sdf *sdf, const struct xml *root);

/* model.c */
int sdf_build_model(struct sdf *sdf, struct frame *outermost, struct model *model);

/* The model that simulates a link or joint, once all are built; NULL if none does. */
struct model *sdf_model_of(const struct sdf *sdf, const struct frame *frame);

/* link.c */
int sdf_read_link(struct sdf *sdf, struct tree *tree, struct frame *holder);

/* shape.c */
int sdf_read_geometry(struct sdf *sdf, const struct xml *holder, struct geometry *geometry);

/* material.c */
void sdf_read_material(struct sdf *sdf, const struct xml *visual, struct geometry *geometry);

/* joint.c */
int sdf_read_joint(struct sdf *sdf, struct frame *frame);

/* Once all models are built. Does nothing unless a saved world marks the joint as a mounting. */
int sdf_mount_model(struct sdf *sdf, struct world *world, const struct sdf_joint *joint);
void sdf_reverse_joint(struct sdf_joint *joint);

/* The index in the model of the joint's axis `number`, counted as in the file. */
size_t sdf_axis_index(const struct model *model, const struct sdf_joint *joint, size_t number);

/* coupling.c: screws, mimics and gearboxes. */
int sdf_couple_axes(struct sdf *sdf, struct frame *outermost, struct model *model);

/* devices.c: sensors, plugins and drives, once every model is built. */
int sdf_read_devices(struct sdf *sdf);

/* air.c: after the world's origin and the devices. */
int sdf_read_air(struct sdf *sdf, struct model_file *file);

/* state.c */
int sdf_read_state(struct sdf *sdf, const struct xml *state);

#endif
