/* The URDF reader. Other folders use only urdf_read. It uses gazebo/, mesh/ and common/. */
#ifndef YOKE_FORMATS_URDF_URDF_H
#define YOKE_FORMATS_URDF_URDF_H

#include "kernel/formats/common/tree.h"
#include "proto/xml/xml.h"

/* The model keeps no pointer into the XML. */
int urdf_read(struct loader *loader, const struct xml *robot, struct model *model);

struct urdf {
    struct loader *loader;
    struct report *report;
    struct tree tree;
    struct table materials; /* struct xml, by name */
    struct table origins;   /* by a link's name, a struct shape_origin for each collision shape */
};

/* The <collision> that a shape comes from. */
struct shape_origin {
    const char *name; /* its own, or else its link's */
    size_t rank;      /* among those of its link */
};

/* Each of these reads one child of <robot>. */
int urdf_read_materials(struct urdf *urdf, const struct xml *element);
int urdf_read_joint(struct urdf *urdf, const struct xml *element);
int urdf_read_mimic(struct urdf *urdf, const struct xml *element);

/* After the links and joints: what <gazebo> adds to them; and sensors, plugins and drives. */
int urdf_read_gazebo(struct urdf *urdf, const struct xml *robot);
int urdf_read_devices(struct urdf *urdf, const struct xml *robot);

/* Reads every <collision> and <visual> of a <link>. */
int urdf_read_shapes(struct urdf *urdf, const struct xml *element, struct link *link);

/* The <origin> inside `parent`, or the identity. */
int urdf_read_origin(struct urdf *urdf, const struct xml *parent, struct pose *pose);

/* The text for `model.urdf`; NULL if XML cannot hold one of its values. */
const char *urdf_describe(struct loader *loader, const struct xml *robot);

/* Refuses unexpanded xacro, and warns of whatever the reader ignores. */
int urdf_check_schema(struct urdf *urdf, const struct xml *robot);

#endif
