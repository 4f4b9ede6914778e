/* Everything that a URDF file may hold without a warning: what is read, and what has no bearing on
 * the physics. So a misspelling or a foreign extension is never dropped in silence. */
#include <string.h>

#include "kernel/model/cache.h"
#include "kernel/model/urdf.h"
#include "shm/util/text.h"

/* Lists are words between spaces; NULL allows anything. A child may come once, or with "*" after it
 * many times. An element that has no row here is not looked into. */
static const struct entry {
    const char *parent; /* NULL: any */
    const char *name, *attributes, *children;
} VOCABULARY[] = {
    {NULL, "robot", NULL, "link* joint* material* gazebo* transmission* ros2_control* sensor*"},
    {"robot", "link", NULL, "inertial visual* collision* contact material* sensor*"},
    {"link", "inertial", "", "origin mass inertia"},
    {"inertial", "mass", "value", ""},
    {"inertial", "inertia", "ixx ixy ixz iyy iyz izz iyx izx izy", ""},
    {"link", "visual", NULL, NULL},
    {"link", "collision", "name", "origin geometry material*"},
    {"link", "contact", "", "lateral_friction"},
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
     "mu1 mu2 collision selfCollide* self_collide* springStiffness springReference gravity* "
     "turnGravityOff* static* material* visual* sensor* light* projector* laserRetro* "
     "provideFeedback* implicitSpringDamper* cfmDamping* preserveFixedJoint* "
     "disableFixedJointLumping*"},
    {"gazebo", "collision", NULL, "surface"},
    {"collision", "surface", NULL, "friction"},
    {"surface", "friction", NULL, "ode"},
    {"friction", "ode", NULL, "mu mu2"},
};

static const struct entry *entry_of(const struct xml *parent, const struct xml *element)
{
    for (const struct entry *entry = VOCABULARY; entry < VOCABULARY + COUNT_OF(VOCABULARY); entry++)
        if (xml_is(element, entry->name) && (!entry->parent || xml_is(parent, entry->parent)))
            return entry;
    return NULL;
}

enum allowance { NEVER_ALLOWED, ALLOWED_ONCE, ALLOWED_OFTEN };

static enum allowance look_up(const char *list, const char *name)
{
    while (list && *list) {
        size_t length = strcspn(list, "* ");
        if (!strncmp(list, name, length) && !name[length])
            return list[length] == '*' ? ALLOWED_OFTEN : ALLOWED_ONCE;
        list += length + strspn(list + length, "* ");
    }
    return list ? NEVER_ALLOWED : ALLOWED_OFTEN;
}

enum { SUGGESTION_BYTES = 64 };

/* Writes "; did you mean 'x'?" if the name looks like a slip, else nothing. */
static const char *suggest(char text[SUGGESTION_BYTES], const char *list, const char *name)
{
    char words[512], *rest = words;
    text_copy(words, sizeof words, list);
    struct hint hint = {.wrong = name};
    for (const char *word; (word = strsep(&rest, "* "));)
        if (*word)
            hint_offer(&hint, word);
    text[0] = '\0';
    if (hint.nearest && hint.distance <= (strlen(name) + 2) / 4)
        text_append(text, SUGGESTION_BYTES, "; did you mean '%s'?", hint.nearest);
    return text;
}

static void check_attributes(struct urdf *urdf, const struct xml *element, const char *list)
{
    char unknown[200] = "", suggestion[SUGGESTION_BYTES] = "";
    size_t count = 0;
    for (size_t i = 0; i < element->attribute_count; i++) {
        const char *name = element->attributes[i].name;
        if (look_up(list, name) != NEVER_ALLOWED)
            continue;
        text_append(unknown, sizeof unknown, "%s%s", count++ ? ", " : "", name);
        if (!*suggestion)
            suggest(suggestion, list, name);
    }
    if (count)
        loader_warn_once(urdf->loader, element->place, "%s in <%s> %s not simulated%s", unknown,
                         element->name, count > 1 ? "are" : "is", suggestion);
}

static bool is_xacro(const struct xml *element)
{
    return !strncmp(element->name, "xacro:", strlen("xacro:"));
}

static void check_element(struct urdf *urdf, const struct xml *element, const struct entry *entry)
{
    char seen[512] = "", suggestion[SUGGESTION_BYTES];
    check_attributes(urdf, element, entry->attributes);
    for (const struct xml *child = element->first_child; child; child = child->next) {
        if (is_xacro(child))
            continue;
        enum allowance allowance = look_up(entry->children, child->name);
        const struct entry *inner = entry_of(element, child);
        if (allowance == NEVER_ALLOWED) {
            loader_warn_once(urdf->loader, child->place, "<%.100s> in <%s> is not simulated%s",
                             child->name, element->name,
                             suggest(suggestion, entry->children, child->name));
        } else if (look_up(seen, child->name) != NEVER_ALLOWED) {
            loader_warn_once(urdf->loader, child->place, "<%s> has another <%s>; using the first",
                             element->name, child->name);
        } else {
            if (allowance == ALLOWED_ONCE)
                text_append(seen, sizeof seen, "%s ", child->name);
            if (inner)
                check_element(urdf, child, inner);
        }
    }
}

/* xacro's own elements, as against calls of macros. */
static const char XACRO_DIRECTIVES[] = "include macro property arg if unless insert_block";

/* Recursion here and above is bounded by the parser's limit on depth. */
static const struct xml *find_xacro(const struct xml *element, const char *names)
{
    if (is_xacro(element) && look_up(names, strchr(element->name, ':') + 1) != NEVER_ALLOWED)
        return element;
    const struct xml *found = NULL;
    for (const struct xml *child = element->first_child; child && !found; child = child->next)
        found = find_xacro(child, names);
    return found;
}

/* Old versions of xacro left calls of undefined macros in robots that are otherwise whole. */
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

int urdf_check_vocabulary(struct urdf *urdf, const struct xml *robot)
{
    if (check_xacro(urdf, robot) < 0)
        return -1;
    check_element(urdf, robot, &VOCABULARY[0]);
    return 0;
}
