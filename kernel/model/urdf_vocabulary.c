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

static void check_element(struct urdf *urdf, const struct xml *element, const struct entry *entry)
{
    char seen[512] = "", suggestion[SUGGESTION_BYTES];
    check_attributes(urdf, element, entry->attributes);
    for (const struct xml *child = element->first_child; child; child = child->next) {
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

/* Recursion here and above is bounded by the parser's limit on depth. */
static const struct xml *find_xacro(const struct xml *element)
{
    const struct xml *found = strncmp(element->name, "xacro:", strlen("xacro:")) ? NULL : element;
    for (const struct xml *child = element->first_child; child && !found; child = child->next)
        found = find_xacro(child);
    return found;
}

int urdf_check_vocabulary(struct urdf *urdf, const struct xml *robot)
{
    const struct xml *macro = find_xacro(robot);
    if (macro)
        return report_error(urdf->report, macro->place, "<%.100s> has not been expanded; %s",
                            macro->name, XACRO_ADVICE);
    check_element(urdf, robot, &VOCABULARY[0]);
    return 0;
}
