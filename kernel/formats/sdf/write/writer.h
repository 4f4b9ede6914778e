/* The SDF writer, behind world_save. Private to this folder.
 *
 * A model is written with its joints at zero, and <state> then moves it. What SDF cannot express
 * goes into the namespace `yoke`, which other readers ignore. */
#ifndef YOKE_FORMATS_SDF_WRITE_WRITER_H
#define YOKE_FORMATS_SDF_WRITE_WRITER_H

#include "kernel/formats/sdf/write/save.h"
#include "proto/xml/writer.h"
#include "shm/base/number.h"
#include "shm/base/table.h"

/* The names that a model, its links and its joints have in the file. */
struct written_model {
    const struct model *model;
    const char *name, **links, **joints; /* a joint's is NULL if it is not written */
    struct table taken;
    bool is_static;
};

struct writer {
    struct xml_writer *xml;
    const struct world *world;
    struct written_model *models;
    const struct link *link; /* whose sensors are being written */
    const char *assets;
    struct table asset_names; /* by address, and by themselves */
    struct saved_world saved;
    struct arena *arena, scratch;
    struct report *report;
};

/* See proto/xml/writer.h for the attributes. */
#define write_open(writer, ...) xml_open((writer)->xml, __VA_ARGS__)
#define write_leaf(writer, ...) xml_leaf((writer)->xml, __VA_ARGS__)
#define write_close(writer) xml_close((writer)->xml)

/* values.c */
void write_numbers(struct writer *writer, const char *element, const double *values, size_t count);
void write_number(struct writer *writer, const char *element, double value);
void write_vector(struct writer *writer, const char *element, struct vec3 vector);
void write_pose(struct writer *writer, const char *element, struct pose pose);

/* Every digit that it takes to read the same number back. */
#define EXACT(value) number_format((char[NUMBER_BYTES]){0}, (value))

/* Returns a name like this one that SDF allows and that is not in `taken`, and adds it there. */
const char *write_claim_name(struct writer *writer, struct table *taken, const char *name);

/* The value for yoke:name: NULL if the two are the same. */
const char *write_original(const char *original, const char *written);

/* shape.c. `links` has the names in the file of all links of the model. */
void write_shapes(struct writer *writer, const struct link *link, const char **links);

/* Counted from the first axis of its joint. */
static inline size_t axis_number(const struct model *model, size_t axis)
{
    return axis - model->joints[model->axes[axis].joint].first_axis;
}

/* joint.c. A joint between two models is written in the world. */
const struct written_model *write_other_model(const struct writer *writer,
                                              const struct written_model *own,
                                              const struct weld *weld);
bool write_is_in_world(const struct writer *writer, const struct written_model *own, size_t joint);
void write_joint(struct writer *writer, const struct written_model *own, size_t index);
void write_mounting(struct writer *writer, size_t index, struct table *in_world);
void write_weld(struct writer *writer, struct written_model *own, const struct weld *weld,
                struct table *taken);

/* device.c: the force sensors on a link's joint, or the others on the link. */
void write_sensors(struct writer *writer, const struct model *model, size_t link, bool on_joint);
void write_rotors(struct writer *writer, const struct written_model *own);

#endif
