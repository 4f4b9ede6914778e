/* <link>: its mass and the surfaces of its shapes. */
#include <stdlib.h>

#include "kernel/model/cache.h"
#include "kernel/model/inertia.h"
#include "kernel/model/sdf.h"
#include "shm/util/number.h"

enum { MOST_SHAPES_IN_ALL = 500000 };

/* Files say "never slips" with anything from -1 to infinity. */
static const double MOST_FRICTION = 1e6;

static int read_coefficient(struct sdf *sdf, const struct xml *element, double *value)
{
    if (xml_limit(element, NULL, value, sdf->report) < 0)
        return -1;
    *value = *value < 0 ? MOST_FRICTION : fmin(*value, MOST_FRICTION);
    return 0;
}

static int read_surface(struct sdf *sdf, const struct xml *surface, struct placement *placement)
{
    const struct xml *friction = xml_child(surface, "friction");
    const struct xml *ode = xml_child(friction, "ode"), *bullet = xml_child(friction, "bullet");
    bool by_ode = xml_child(ode, "mu") || !xml_child(bullet, "friction");
    const struct xml *first = by_ode ? xml_child(ode, "mu") : xml_child(bullet, "friction");
    const struct xml *second = by_ode ? xml_child(ode, "mu2") : xml_child(bullet, "friction2");
    const struct xml *bounce = xml_child(xml_child(surface, "bounce"), "restitution_coefficient");
    if (read_coefficient(sdf, first, &placement->friction) < 0)
        return -1;
    double across = placement->friction;
    if (read_coefficient(sdf, second, &across) < 0 ||
        xml_amount(bounce, NULL, &placement->restitution, sdf->report) < 0)
        return -1;
    if (second && across != placement->friction)
        loader_warn_once(sdf->loader, second->place,
                         "<%s> is not simulated; friction is %s in every direction", second->name,
                         NUMBER(placement->friction));
    if (bounce && placement->restitution > 1)
        loader_warn_once(sdf->loader, bounce->place, "<%s> is above 1; using 1", bounce->name);
    placement->restitution = fmin(placement->restitution, 1);
    return 0;
}

/* Whether a surface pushes on anything at all. */
static int read_solidity(struct sdf *sdf, const struct xml *surface, bool *solid)
{
    const struct xml *contact = xml_child(surface, "contact");
    const struct xml *mask = xml_child(contact, "collide_bitmask");
    bool ghost = false;
    if (xml_bool(xml_child(contact, "collide_without_contact"), NULL, &ghost, sdf->report) < 0)
        return -1;
    *solid = !ghost;
    if (!mask)
        return 0;
    char *end;
    unsigned long bits = strtoul(mask->text, &end, 0);
    *solid &= bits != 0 || *end || end == mask->text;
    if (*solid && (bits & 0xff) != 0xff)
        loader_warn_once(sdf->loader, mask->place,
                         "<collide_bitmask> is not simulated; this shape collides with everything");
    return 0;
}

/* Adds the collision's matter to `*matter`, whose volume is a mass. */
static int read_collision(struct sdf *sdf, struct part *part, const struct xml *element,
                          struct placement placement, double density, struct solid *matter)
{
    const struct xml *surface = xml_child(element, "surface");
    struct link *link = placement.link;
    size_t before = link->collision_count;
    bool solid;
    placement.concave = part->is_static;
    if (sdf_read_mount(sdf, part, element, &placement.pose) < 0 ||
        read_surface(sdf, surface, &placement) < 0 || read_solidity(sdf, surface, &solid) < 0 ||
        xml_amount(xml_child(element, "density"), NULL, &density, sdf->report) < 0 ||
        sdf_read_geometry(sdf, element, &placement) < 0)
        return -1;
    size_t count = link->collision_count - before;
    if (matter && count)
        *matter = solid_add(*matter, solid_of_shapes(link->collisions + before, count), density);
    if (!solid)
        link->collision_count = before;
    return 0;
}

static int read_visuals(struct sdf *sdf, struct tree *tree, struct part *part, struct link *link)
{
    struct placement stand_in = {0};
    for (const struct xml *child = part->element->first_child; child; child = child->next) {
        if (!xml_is(child, "visual"))
            continue;
        struct placement placement = placement_start(tree, link, true);
        if (sdf_read_mount(sdf, part, child, &placement.pose) < 0)
            return -1;
        sdf_read_material(sdf, child, &placement);
        int status = sdf_read_geometry(sdf, child, &placement);
        if (status < 0)
            return -1;
        if (status == MESH_MISSING && !stand_in.link)
            stand_in = placement;
    }
    return place_stand_ins(stand_in, part->element->place);
}

static int read_inertial(struct sdf *sdf, struct part *part, struct link *link)
{
    const struct xml *inertial = xml_child(part->element, "inertial");
    const struct xml *inertia = xml_child(inertial, "inertia");
    struct tensor tensor = {.xx = 1, .yy = 1, .zz = 1};
    const struct {
        const char *name;
        double *value;
    } terms[] = {{"ixx", &tensor.xx}, {"iyy", &tensor.yy}, {"izz", &tensor.zz},
                 {"ixy", &tensor.xy}, {"ixz", &tensor.xz}, {"iyz", &tensor.yz}};
    struct pose frame;
    link->mass = 1;
    if (sdf_read_mount(sdf, part, inertial, &frame) < 0 ||
        xml_amount(xml_child(inertial, "mass"), NULL, &link->mass, sdf->report) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        if (xml_numbers(xml_child(inertia, terms[i].name), NULL, terms[i].value, 1, sdf->report) <
            0)
            return -1;
    link->center = frame.position;
    link->inertia = tensor_rotate(tensor, frame.rotation);
    return 0;
}

/* A mass that is given stays, and the densities then only say how it is spread. */
static void weigh(struct sdf *sdf, const struct xml *inertial, struct solid matter,
                  struct link *link)
{
    if (!(matter.volume > 0)) {
        loader_warn_once(sdf->loader, inertial->place,
                         "link '%s' has no collision shape with mass to work out its inertia from; "
                         "using "
                         "what is written, or else 1 kg and 1 kg m^2",
                         link->name);
        return;
    }
    link->mass = xml_child(inertial, "mass") ? link->mass : matter.volume;
    link->center = matter.center;
    link->inertia = tensor_scale(matter.inertia, link->mass / matter.volume);
}

int sdf_read_link(struct sdf *sdf, struct tree *tree, struct part *part)
{
    const struct xml *element = part->element, *inertial = xml_child(element, "inertial");
    struct link *link = tree_add_link(tree, part->label, element->place);
    struct solid matter = {0};
    double density = WATER_DENSITY;
    bool automatic = false, falls = true;
    if (!link || read_inertial(sdf, part, link) < 0 ||
        xml_amount(xml_child(inertial, "density"), NULL, &density, sdf->report) < 0 ||
        xml_bool(inertial, "auto", &automatic, sdf->report) < 0 ||
        xml_bool(xml_child(element, "gravity"), NULL, &falls, sdf->report) < 0)
        return -1;
    link->weightless = !falls;
    for (const struct xml *child = element->first_child; child; child = child->next)
        if (xml_is(child, "collision") &&
            read_collision(sdf, part, child, placement_start(tree, link, false), density,
                           automatic ? &matter : NULL) < 0)
            return -1;
    if (automatic)
        weigh(sdf, inertial, matter, link);
    if (read_visuals(sdf, tree, part, link) < 0)
        return -1;
    sdf->shape_count += link->collision_count + link->visual_count;
    if (sdf->shape_count > MOST_SHAPES_IN_ALL)
        return report_error(sdf->report, element->place,
                            "there are too many shapes; the limit is %d in all",
                            MOST_SHAPES_IN_ALL);
    return 0;
}
