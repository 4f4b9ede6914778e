/* Everything that a URDF file may hold without a warning: what is read, and what has no bearing on
 * the physics. So a misspelling or a foreign extension is never dropped in silence. */
#include <string.h>

#include "kernel/formats/gazebo/gazebo.h"
#include "kernel/formats/gazebo/surface.h"
#include "kernel/formats/urdf/urdf.h"

#define GEOMETRY "box sphere cylinder capsule mesh drake:capsule drake:ellipsoid"

/* <transmission>, <ros2_control>, and the <sensor> and <plugin> in a <gazebo> have checks of their
 * own. */
static const struct schema_rule RULES[] = {
    {NULL, "robot", "version", "link* joint* material* gazebo*", "transmission ros2_control"},
    {"robot", "link", NULL, "inertial visual* collision* contact material*", "type"},
    {"link", "inertial", .children = "origin mass inertia"},
    {"inertial", "mass", "value", .children = ""},
    {"inertial", "inertia", "ixx ixy ixz iyy iyz izz iyx izx izy", .children = ""},
    {"link", "visual", .children = "origin geometry material"},
    {"link", "collision", NULL, "origin geometry", "concave group material"},
    {"link", "contact", .children = "lateral_friction rolling_friction spinning_friction"},
    {NULL, "origin", "xyz rpy quat_xyzw", .children = ""},
    {NULL, "geometry", .children = GEOMETRY},
    {"geometry", "box", "size", .children = ""},
    {"geometry", "sphere", "radius", .children = ""},
    {"geometry", "cylinder", "radius length", .children = ""},
    {"geometry", "capsule", "radius length", .children = ""},
    {"geometry", "drake:capsule", "radius length", .children = ""},
    {"geometry", "drake:ellipsoid", "a b c", .children = ""},
    {"geometry", "mesh", "filename scale", .children = "drake:declare_convex"},
    {NULL, "material", .children = "color texture ambient diffuse script"},
    {"material", "color", "rgba", .children = ""},
    {"material", "texture", "filename", .children = ""},
    {"material", "script", .children = "name uri*"},
    {"robot", "joint", "type", "origin parent child axis limit dynamics mimic",
     "calibration safety_controller dont_collapse"},
    {"joint", "parent", "link", .children = ""},
    {"joint", "child", "link", .children = ""},
    {"joint", "axis", "xyz", .children = ""},
    {"joint", "limit", "lower upper effort velocity", .children = ""},
    {"joint", "dynamics", "damping friction", .children = ""},
    {"joint", "mimic", "joint multiplier offset", .children = ""},
    {"robot", "gazebo", "reference",
     "mu1 mu2 fdir1 slip1 slip2 collide_bitmask category_bitmask collision selfCollide* "
     "self_collide* springStiffness springReference gravity* turnGravityOff* static* material* "
     "visual* laserRetro=0",
     "sensor plugin provideFeedback implicitSpringDamper cfmDamping preserveFixedJoint "
     "disableFixedJointLumping maxContacts maxVel minDepth fudgeFactor"},
    {"gazebo", "visual", .children = "material"},
    {"gazebo", "collision", NULL, "surface", "max_contacts"},
    {"collision", "surface", .children = "friction contact"},
    {"surface", "contact", .children = "collide_bitmask category_bitmask ode bullet"},
    SURFACE_RULES,
};

/* Gazebo takes a setting from its text or from the attribute `value`. */
static const struct schema SCHEMA = {RULES, COUNT_OF(RULES), "xacro:* value", false,
                                     GAZEBO_LIGHTING};

/* xacro's own elements. Any other name with its prefix is the call of a macro. */
static const char XACRO_DIRECTIVES[] = "include macro property arg if unless insert_block";

/* Recursion is bounded by the parser's limit on depth. */
static const struct xml *find_xacro(const struct xml *element, const char *names)
{
    if (!strncmp(element->name, "xacro:", 6) && schema_lists(names, element->name + 6))
        return element;
    const struct xml *found = NULL;
    for (const struct xml *child = element->first_child; child && !found; child = child->next)
        found = find_xacro(child, names);
    return found;
}

/* Old versions of xacro left calls of undefined macros in otherwise complete robots, so a stray
 * call is only a warning. */
static int check_xacro(struct urdf *urdf, const struct xml *robot)
{
    const struct xml *any = find_xacro(robot, NULL);
    if (!any)
        return 0;
    if (find_xacro(robot, XACRO_DIRECTIVES) || !xml_child(robot, "joint") ||
        strcasestr(basename(robot->place.file), ".xacro"))
        return report_error(urdf->report, any->place, "<%.100s> has not been expanded; %s",
                            any->name, XACRO_ADVICE);
    report_warning(urdf->report, any->place,
                   "<%.100s> has not been expanded, and is left out; if it matters, %s", any->name,
                   XACRO_ADVICE);
    return 0;
}

int urdf_check_schema(struct urdf *urdf, const struct xml *robot)
{
    if (check_xacro(urdf, robot) < 0)
        return -1;
    schema_check(urdf->loader, &SCHEMA, robot);
    return 0;
}
