/* The tags that SDF has, and that URDF carries in <gazebo> or beside it: sensors, plugins and
 * drives. Both readers hand them over here, once the model has its links and joints. */
#ifndef YOKE_FORMATS_GAZEBO_GAZEBO_H
#define YOKE_FORMATS_GAZEBO_GAZEBO_H

#include "kernel/formats/common/schema.h"

/* A link or a joint. */
struct model_part {
    struct model *model; /* NULL: there is none that is simulated */
    size_t link, joint;  /* of a joint, its child and itself; of a link, itself and NONE */
    bool reversed;       /* the joint's parent in the file is its child in the model */
    bool axes_reversed;  /* and so its axes are in the opposite order */
};

/* The link, joint, model or world that holds the tags. */
struct tag_holder {
    struct loader *loader;
    struct model_part part; /* of a model, only `model`; of a world, nothing */
    const char *name;
    const char *prefix; /* of the names of its sensors, as for a nested model */

    /* The link or joint that a tag names. */
    struct model_part (*find)(const struct tag_holder *holder, const char *name, bool is_joint);
    /* The <pose> of a sensor in the holder. NULL: it can be relative to nothing else. */
    int (*read_mount)(const struct tag_holder *holder, const struct xml *sensor, struct pose *pose);
    void *reader, *scope; /* for these functions */
    /* Whether that collision shape of the link comes from the <collision> of this name. NULL if
     * names are not to count. */
    bool (*names_shape)(const struct tag_holder *holder, const char *name, size_t shape);
};

/* Each reads one element, and warns of whatever in it is not simulated. The first takes a <sensor>
 * or a <yoke:device>. Of several that drive one joint, the one that is read first gives the mode.
 */
int gazebo_read_sensor(const struct tag_holder *holder, const struct xml *element);
int gazebo_read_plugin(const struct tag_holder *holder, const struct xml *element);
int gazebo_read_ros2_control(const struct tag_holder *holder, const struct xml *element);
void gazebo_read_transmission(const struct tag_holder *holder, const struct xml *element);

/* A <pose> as it is written; the identity for NULL. */
int gazebo_read_pose(struct loader *loader, const struct xml *element, struct pose *pose);

/* The colour of one of Gazebo's own materials, such as "Gazebo/Red". False if it is none. */
bool gazebo_stock_color(const char *name, float color[4]);

/* Parts of the file names of the plugins that give a world's links drag, and that make its wind. */
#define WIND_EFFECTS_PLUGIN "wind-effects-system"
#define PX4_WIND_PLUGIN "libgazebo_wind_plugin"

/* For a schema: the elements that change only how Gazebo lights what a camera sees. */
extern const char GAZEBO_LIGHTING[];

/* The <yoke:drive> of a saved world's axis, which may be NULL, and its attributes besides `mode`.
 * They end with a NULL name. */
int gazebo_read_saved_drive(struct loader *loader, const struct xml *element, struct axis *axis);
extern const struct drive_attribute {
    const char *name;
    size_t offset; /* of its number in struct file_drive */
} DRIVE_ATTRIBUTES[];

/* The same for its <yoke:wiring>, with offsets in struct wiring. */
int gazebo_read_saved_wiring(struct loader *loader, const struct xml *element, struct axis *axis);
extern const struct drive_attribute WIRING_ATTRIBUTES[];

#endif
