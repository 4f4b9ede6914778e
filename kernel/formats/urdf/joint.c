/* <joint>. */
#include <string.h>

#include "kernel/formats/urdf/urdf.h"
#include "shm/base/number.h"

/* Directions are counted in a frame whose z is the joint's <axis>. */
enum direction { ALONG_X, ALONG_Y, ALONG_Z };

static const struct axis_type {
    const char *suffix;
    bool slides;
    enum direction direction;
} HINGE[] = {{NULL, false, ALONG_Z}}, SLIDER[] = {{NULL, true, ALONG_Z}},
  PLANAR[] = {{"x", true, ALONG_X}, {"y", true, ALONG_Y}, {"yaw", false, ALONG_Z}},
  FLOATING[] = {{"x", true, ALONG_X},    {"y", true, ALONG_Y},      {"z", true, ALONG_Z},
                {"yaw", false, ALONG_Z}, {"pitch", false, ALONG_Y}, {"roll", false, ALONG_X}};

static const struct joint_type {
    const char *name;
    bool has_direction, has_range;
    size_t axis_count;
    const struct axis_type *axes;
} TYPES[] = {
    {.name = "fixed"},
    {"revolute", true, true, 1, HINGE},
    {"continuous", true, false, 1, HINGE},
    {"prismatic", true, true, 1, SLIDER},
    {"planar", true, false, 3, PLANAR},
    {"floating", false, false, 6, FLOATING},
};

/* `role` is "parent" or "child". */
static size_t read_end(struct urdf *urdf, const struct xml *element, const char *role)
{
    struct tree *tree = &urdf->tree;
    const struct xml *end = xml_child(element, role);
    if (!end) {
        report_keep(urdf->report, element->place, "<joint> has no <%s>; add <%s link=\"...\"/>",
                    role, role);
        return NONE;
    }
    const char *name = xml_require(end, "link", urdf->report);
    if (!name)
        return NONE;
    /* Several simulators let a joint hang from `world` without declaring it. */
    if (tree_link(tree, name) == NONE && !strcmp(name, "world") && !strcmp(role, "parent") &&
        !tree_add_link(tree, name, end->place))
        return NONE;
    size_t link = tree_link(tree, name);
    return link != NONE ? link : model_find_link(&tree->model, name, end->place, urdf->report);
}

/* Makes a right-handed frame whose z is <axis>. Its x is the joint's x projected across z, or the
 * joint's y if z is along x. */
static int read_frame(struct urdf *urdf, const struct xml *element, struct vec3 frame[3])
{
    const struct xml *axis = xml_child(element, "axis");
    double xyz[3] = {1, 0, 0};
    if (xml_numbers(axis, "xyz", xyz, 3, urdf->report) < 0)
        return -1;
    double length = vec3_norm(vec3_load(xyz));
    if (length < 1e-12)
        return report_error(urdf->report, axis->place,
                            "<axis> xyz is zero; a joint that moves needs a direction");
    struct vec3 z = {xyz[0] / length, xyz[1] / length, xyz[2] / length};
    struct vec3 y =
        vec3_cross(z, fabs(z.x) < 0.999 ? (struct vec3){1, 0, 0} : (struct vec3){0, 1, 0});
    frame[ALONG_Y] = vec3_scale(y, 1 / vec3_norm(y));
    frame[ALONG_X] = vec3_cross(frame[ALONG_Y], z);
    frame[ALONG_Z] = z;
    return 0;
}

static int read_range(struct urdf *urdf, const struct xml *element, struct axis *axis)
{
    const struct xml *limit = xml_child(element, "limit");
    if (!xml_attribute(limit, "lower") && !xml_attribute(limit, "upper")) {
        report_warning(urdf->report, element->place,
                       "joint '%s' has no lower and upper <limit>; letting it move without end",
                       axis->name);
        return 0;
    }
    axis->lower = axis->upper = 0;
    if (axis_read_range(urdf->loader, limit, true, axis->name, axis) < 0)
        return -1;
    if (axis->lower == axis->upper)
        report_warning(urdf->report, limit->place,
                       "joint '%s' has both limits at %s, so it cannot move", axis->name,
                       NUMBER(axis->lower));
    return 0;
}

static int read_axes(struct urdf *urdf, const struct xml *element, const struct joint_type *type)
{
    const struct xml *limit = xml_child(element, "limit");
    struct vec3 frame[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    if (type->has_direction && read_frame(urdf, element, frame) < 0)
        return -1;
    for (size_t i = 0; i < type->axis_count; i++) {
        struct axis *axis = tree_add_axis(&urdf->tree, type->axes[i].suffix, type->axes[i].slides,
                                          frame[type->axes[i].direction]);
        if (!axis || (type->has_range && read_range(urdf, element, axis) < 0) ||
            axis_read_dynamics(element, true, axis, urdf->report) < 0)
            return -1;
    }
    if (type->axis_count > 1 && (xml_attribute(limit, "lower") || xml_attribute(limit, "upper")))
        report_warning(urdf->report, limit->place, "the range of a %s joint is not simulated",
                       type->name);
    return 0;
}

int urdf_read_joint(struct urdf *urdf, const struct xml *element)
{
    const char *name = xml_require(element, "name", urdf->report);
    const struct joint_type *type =
        name ? xml_type(element, TYPES, COUNT_OF(TYPES), sizeof *TYPES, urdf->report) : NULL;
    size_t parent = type ? read_end(urdf, element, "parent") : NONE;
    size_t child = parent != NONE ? read_end(urdf, element, "child") : NONE;
    if (child == NONE)
        return -1;
    struct joint *joint =
        tree_add_joint(&urdf->tree, name, type->name, element->place, parent, child);
    if (!joint || urdf_read_origin(urdf, element, &joint->in_parent) < 0)
        return -1;
    return read_axes(urdf, element, type);
}

int urdf_read_mimic(struct urdf *urdf, const struct xml *element)
{
    struct model *model = &urdf->tree.model;
    const struct xml *mimic = xml_child(element, "mimic");
    const struct joint *joint =
        &model->joints[tree_joint(&urdf->tree, xml_attribute(element, "name"))];
    if (!mimic || joint->axis_count == 0)
        return 0;
    const char *name = xml_require(mimic, "joint", urdf->report);
    size_t index = name ? model_find_joint(model, name, mimic->place, urdf->report) : NONE;
    if (index == NONE)
        return -1;
    const struct joint *leader = &model->joints[index];
    if (joint->axis_count != 1 || leader->axis_count != 1) {
        report_warning(urdf->report, mimic->place,
                       "<mimic> of %s joint '%s' by %s joint '%s' is not simulated; each needs "
                       "exactly one axis",
                       leader->type, leader->name, joint->type, joint->name);
        return 0;
    }
    struct axis *axis = &model->axes[joint->first_axis];
    axis->leader = leader->first_axis;
    if (xml_numbers(mimic, "multiplier", &axis->multiplier, 1, urdf->report) < 0)
        return -1;
    return xml_numbers(mimic, "offset", &axis->offset, 1, urdf->report);
}
