/* Everything that a URDF file may hold without a warning: what is read, and what has no bearing on
 * the physics. So a misspelling or a foreign extension is never dropped in silence. */
#include <string.h>

#include "kernel/formats/common/schema.h"
#include "kernel/formats/gazebo/surface.h"
#include "kernel/formats/urdf/urdf.h"

static const struct schema_rule RULES[] = {
    {NULL, "robot", NULL, "link* joint* material* gazebo* transmission* ros2_control* sensor*"},
    {"robot", "link", NULL, "inertial visual* collision* contact material* sensor*"},
    {"link", "inertial", "", "origin mass inertia"},
    {"inertial", "mass", "value", ""},
    {"inertial", "inertia", "ixx ixy ixz iyy iyz izz iyx izx izy", ""},
    {"link", "visual", NULL, NULL},
    {"link", "collision", "name concave", "origin geometry material*"},
    {"link", "contact", "", "lateral_friction rolling_friction spinning_friction"},
    {NULL, "origin", "xyz rpy quat_xyzw", ""},
    {"collision", "geometry", NULL,
     "box sphere cylinder capsule mesh drake:capsule drake:ellipsoid"},
    {"geometry", "mesh", "filename scale", "drake:declare_convex"},
    {"robot", "joint", NULL,
     "origin parent child axis limit dynamics mimic calibration* safety_controller*"},
    {"joint", "axis", "xyz", ""},
    {"joint", "limit", "lower upper effort velocity", ""},
    {"joint", "dynamics", "damping friction", ""},
    {"joint", "mimic", "joint multiplier offset", ""},
    {"robot", "transmission", NULL, NULL},
    {"transmission", "actuator", NULL, "hardwareInterface* mechanicalReduction* role*"},
    {"robot", "gazebo", NULL,
     "mu1 mu2 fdir1 slip1 slip2 collide_bitmask category_bitmask collision "
     "selfCollide* self_collide* springStiffness springReference gravity* "
     "turnGravityOff* static* material* visual* sensor* light* projector* laserRetro* "
     "provideFeedback* implicitSpringDamper* cfmDamping* preserveFixedJoint* "
     "disableFixedJointLumping*"},
    {"gazebo", "collision", NULL, "surface"},
    {"collision", "surface", NULL, "friction contact"},
    {"surface", "contact", NULL, "collide_bitmask category_bitmask"},
    FRICTION_RULES,
};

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
        strstr(basename(robot->place.file), ".xacro"))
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
    schema_check(urdf->loader, &(struct schema){RULES, COUNT_OF(RULES), "xacro:", false}, robot);
    return 0;
}
