#include "kernel/formats/gazebo/surface.h"

#include <stdlib.h>
#include <strings.h>

/* Files say "never slips" with anything from -1 to infinity. */
static const double MOST_FRICTION = 1e6;

/* In metres: how deep a curved surface is taken to sink in, where no <min_depth> says more. */
static const double LEAST_PATCH_DEPTH = 1e-4;

const char *gazebo_source(const struct xml *setting)
{
    return xml_attribute(setting, "value") ? "value" : NULL;
}

/* An empty element stands for the default. */
static void find(const struct xml *parent, const char *name, const struct xml **tag)
{
    const struct xml *child = xml_child(parent, name);
    if (child && (*child->text || child->first_child || gazebo_source(child)))
        *tag = child;
}

/* Those that <gazebo> has short forms of. */
static void find_shared_tags(const struct xml *ode, const char *mu, const struct xml *contact,
                             struct surface_tags *tags)
{
    find(ode, mu, &tags->mu);
    find(ode, "mu2", &tags->mu2);
    find(ode, "fdir1", &tags->fdir1);
    find(ode, "slip1", &tags->slip[0]);
    find(ode, "slip2", &tags->slip[1]);
    find(contact, "collide_bitmask", &tags->collide);
    find(contact, "category_bitmask", &tags->category);
}

/* A file with both <ode> and <bullet> coefficients describes its surface twice, and Gazebo uses
 * <ode>. Its rolling friction then never acted in Gazebo, and is often large enough to tip a robot
 * over. */
static void find_bullet_tags(struct loader *loader, const struct xml *friction,
                             struct surface_tags *tags)
{
    const struct xml *bullet = xml_child(friction, "bullet");
    const struct xml *rolling = xml_child(bullet, "rolling_friction");
    bool by_ode = xml_child(friction, "ode/mu");
    double length = 1;
    if (!by_ode) {
        find(bullet, "friction", &tags->mu);
        find(bullet, "friction2", &tags->mu2);
        find(bullet, "fdir1", &tags->fdir1);
    }
    if (!by_ode || !xml_child(bullet, "friction"))
        find(bullet, "rolling_friction", &tags->rolling);
    else if (xml_amount(rolling, NULL, &length, &(struct report){0}) == 0 && length > 0 &&
             length != UNSET_ROLLING_FRICTION)
        loader_warn_once(loader, rolling->place,
                         "<rolling_friction> is left out, since <ode> replaces this <bullet>; to "
                         "keep it, take <friction> out of <bullet>");
}

void surface_find_tags(struct loader *loader, const struct xml *surface, struct surface_tags *tags)
{
    const struct xml *friction = xml_child(surface, "friction");
    find_bullet_tags(loader, friction, tags);
    find_shared_tags(xml_child(friction, "ode"), "mu", xml_child(surface, "contact"), tags);
    find(friction, "torsional", &tags->torsional);
    find(surface, "contact/ode/min_depth", &tags->min_depth);
}

void surface_find_short_tags(const struct xml *gazebo, struct surface_tags *tags)
{
    find_shared_tags(gazebo, "mu1", gazebo, tags);
}

static int read_amount(const struct xml *tag, double *value, struct report *report)
{
    return xml_amount(tag, gazebo_source(tag), value, report);
}

static int read_coefficient(const struct xml *tag, double *value, struct report *report)
{
    if (xml_limit(tag, gazebo_source(tag), value, report) < 0)
        return -1;
    *value = *value < 0 ? MOST_FRICTION : fmin(*value, MOST_FRICTION);
    return 0;
}

/* Without <mu2>, a surface that has <fdir1> gets SDF's default of 1 across that direction. One that
 * has none is isotropic: a lone <mu> of 0 means a caster, and not a rail along the world's x. */
static int read_sliding(const struct surface_tags *tags, struct shape *shape, struct report *report)
{
    struct traction *traction = &shape->traction;
    double direction[3] = {0};
    if (read_coefficient(tags->mu, &shape->friction, report) < 0 ||
        xml_numbers(tags->fdir1, gazebo_source(tags->fdir1), direction, 3, report) < 0)
        return -1;
    double length = vec3_norm(vec3_load(direction));
    double across = length > 0 ? DEFAULT_FRICTION : shape->friction;
    if (length > 0)
        traction->direction = vec3_scale(vec3_load(direction), 1 / length);
    if (read_coefficient(tags->mu2, &across, report) < 0)
        return -1;
    shape_set_friction2(shape, across);
    if (read_amount(tags->slip[0], &traction->slip[0], report) < 0)
        return -1;
    return read_amount(tags->slip[1], &traction->slip[1], report);
}

/* A surface of radius R that sinks in by d touches in a patch of radius sqrt(R d). */
static int read_torsion(const struct surface_tags *tags, double *torsional, struct report *report)
{
    const struct xml *parent = tags->torsional;
    double coefficient = 1, patch = 0, radius = 0, depth = 0;
    bool by_patch = true;
    if (!parent)
        return 0;
    if (read_coefficient(xml_child(parent, "coefficient"), &coefficient, report) < 0 ||
        xml_bool(xml_child(parent, "use_patch_radius"), NULL, &by_patch, report) < 0 ||
        read_amount(xml_child(parent, "patch_radius"), &patch, report) < 0 ||
        read_amount(xml_child(parent, "surface_radius"), &radius, report) < 0 ||
        (!by_patch && read_amount(tags->min_depth, &depth, report) < 0))
        return -1;
    if (!by_patch)
        patch = sqrt(radius * fmax(depth, LEAST_PATCH_DEPTH));
    *torsional = TORSION_PER_RADIUS * coefficient * patch;
    return 0;
}

bool mask_parse(const char *text, uint32_t *mask)
{
    char *end;
    long long bits = strtoll(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    *mask = (uint32_t)bits;
    return end != text && !*end && bits >= -1 && bits <= UINT32_MAX; /* -1 has every bit */
}

/* As SDF has it, only the low 16 bits count. */
static int read_mask(const struct xml *tag, uint32_t *mask, struct report *report)
{
    if (!tag)
        return 0;
    const char *text = gazebo_source(tag) ? xml_attribute(tag, "value") : tag->text;
    if (!mask_parse(text, mask))
        return report_error(report, tag->place,
                            "<%s> is '%.200s'; expected a whole number, such as 5 or 0x05",
                            tag->name, text);
    *mask &= EVERY_MASK_BIT;
    return 0;
}

int surface_read(const struct surface_tags *tags, struct shape *shape, struct report *report)
{
    double rolling = UNSET_ROLLING_FRICTION;
    uint32_t collide = EVERY_MASK_BIT, category = 0;
    if (read_sliding(tags, shape, report) < 0 ||
        read_torsion(tags, &shape->traction.torsional, report) < 0 ||
        read_amount(tags->rolling, &rolling, report) < 0 ||
        read_mask(tags->collide, &collide, report) < 0 ||
        read_mask(tags->category, &category, report) < 0)
        return -1;
    if (rolling != UNSET_ROLLING_FRICTION)
        shape->traction.rolling = rolling;
    shape->masks = masks_of(tags->category ? category : collide, collide);
    return 0;
}

const char *surface_direction_frame(const struct surface_tags *tags)
{
    const char *name = xml_attribute(tags->fdir1, "gz:expressed_in");
    if (!name)
        name = xml_attribute(tags->fdir1, "ignition:expressed_in");
    return name && *name ? name : NULL;
}
