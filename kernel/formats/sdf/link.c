/* <link>: its mass and the surfaces of its shapes. */
#include "kernel/formats/gazebo/surface.h"
#include "kernel/formats/sdf/sdf.h"
#include "kernel/model/inertia.h"

enum { MOST_SHAPES_IN_ALL = 500000 };

/* In m/s: a bounce from less than this is too small to matter. */
#define SLOW_IMPACT 0.1

static int read_bounce(struct sdf *sdf, const struct xml *surface, double *restitution)
{
    const struct xml *bounce = xml_child(surface, "bounce/restitution_coefficient");
    if (xml_amount(bounce, NULL, restitution, sdf->report) < 0)
        return -1;
    if (bounce && *restitution > 1)
        loader_warn_once(sdf->loader, bounce->place, "<%s> is above 1; using 1", bounce->name);
    *restitution = fmin(*restitution, 1);
    double threshold = 0;
    if (sdf_number(sdf, surface, "bounce/threshold", &threshold) < 0)
        return -1;
    if (bounce && *restitution > 0 && threshold > SLOW_IMPACT)
        loader_warn_once(
            sdf->loader, bounce->place,
            "<threshold> in <bounce> is not simulated; the shape bounces at any speed");
    return 0;
}

/* Re-expresses a friction direction from the frame that the file names in the link that this frame
 * is attached to. If that link is not in the model, it uses the collision's frame, whose pose is
 * `mount`. */
static int express_direction(struct sdf *sdf, struct frame *link, const struct surface_tags *tags,
                             struct pose mount, struct traction *traction)
{
    const char *name = surface_direction_frame(tags);
    if (!name || vec3_norm(traction->direction) == 0)
        return 0;
    struct frame *frame = sdf_find_frame(sdf, link->owner, name, tags->fdir1->place);
    if (!frame) {
        sdf->report->error[0] = '\0';
        loader_warn_once(sdf->loader, tags->fdir1->place,
                         "<fdir1> is expressed in '%.255s', which is no frame of its model; using "
                         "that of its <collision>",
                         name);
        return 0;
    }
    struct frame *attached = sdf_attachment(sdf, frame);
    struct pose pose;
    if (!attached)
        return -1;
    traction->in_link = attached->outermost == link->outermost;
    if (sdf_frame_in(sdf, frame, traction->in_link ? attached : link, &pose) < 0)
        return -1;
    traction->direction = quat_rotate(pose.rotation, traction->direction);
    if (traction->in_link)
        traction->link = attached->index;
    else
        traction->direction = quat_unrotate(mount.rotation, traction->direction);
    return 0;
}

/* Applies <surface> to the link's collision shapes from `first` on, which one <collision> at
 * `mount` has added. Removes them if they could never make a contact. */
static int read_surface(struct sdf *sdf, struct frame *holder, const struct xml *surface,
                        struct pose mount, struct link *link, size_t first)
{
    struct surface_tags tags = {0};
    struct shape given = {.friction = DEFAULT_FRICTION};
    bool no_contact = false;
    surface_find_tags(sdf->loader, surface, &tags);
    if (surface_read(&tags, &given, sdf->report) < 0 ||
        express_direction(sdf, holder, &tags, mount, &given.traction) < 0 ||
        read_bounce(sdf, surface, &given.restitution) < 0 ||
        sdf_switch(sdf, surface, "contact/collide_without_contact", &no_contact) < 0)
        return -1;
    if (no_contact || (given.masks.given && !given.masks.category && !given.masks.collide))
        link->collision_count = first;
    for (size_t i = first; i < link->collision_count; i++) {
        struct shape *shape = &link->collisions[i];
        shape->friction = given.friction;
        shape->restitution = given.restitution;
        shape->traction = given.traction;
        shape->masks = given.masks;
        if (shape->type == YOKE_PLANE && !given.traction.in_link) /* its <normal> has turned it */
            shape->traction.direction = quat_unrotate(
                shape->pose.rotation, quat_rotate(mount.rotation, given.traction.direction));
    }
    return 0;
}

/* Unless `total` is NULL, adds the mass properties to it; its `volume` is then a mass. */
static int read_collision(struct sdf *sdf, struct frame *holder, const struct xml *element,
                          struct geometry geometry, double density, struct solid *total)
{
    struct link *link = geometry.link;
    size_t before = link->collision_count;
    if (sdf_read_mount(sdf, holder, element, &geometry.pose) < 0)
        return -1;
    struct pose mount = geometry.pose;
    if (sdf_amount(sdf, element, "density", &density) < 0 ||
        sdf_read_geometry(sdf, element, &geometry) < 0)
        return -1;
    size_t count = link->collision_count - before;
    if (total && count)
        *total = solid_add(*total, solid_of_shapes(link->collisions + before, count), density);
    if (read_surface(sdf, holder, xml_child(element, "surface"), mount, link, before) < 0)
        return -1;
    const char *name = xml_attribute(element, "name");
    while (holder->shape_names.count < link->collision_count)
        words_add(&sdf->scratch, &holder->shape_names, name ? name : "");
    return 0;
}

static int read_visuals(struct sdf *sdf, struct tree *tree, struct frame *holder, struct link *link)
{
    struct geometry fallback = {0};
    for (const struct xml *visual = xml_child(holder->element, "visual"); visual;
         visual = xml_next(visual)) {
        struct geometry geometry = {tree, link, .visual = true, .missing = &fallback};
        if (sdf_read_mount(sdf, holder, visual, &geometry.pose) < 0)
            return -1;
        sdf_read_material(sdf, visual, &geometry);
        if (sdf_read_geometry(sdf, visual, &geometry) < 0)
            return -1;
    }
    return geometry_add_fallback(fallback, holder->element->place);
}

static int read_inertial(struct sdf *sdf, struct frame *holder, struct link *link)
{
    const struct xml *inertial = xml_child(holder->element, "inertial");
    struct tensor tensor = {.xx = 1, .yy = 1, .zz = 1};
    struct pose frame;
    link->mass = 1;
    if (sdf_read_mount(sdf, holder, inertial, &frame) < 0 ||
        sdf_amount(sdf, inertial, "mass", &link->mass) < 0 ||
        inertia_read(xml_child(inertial, "inertia"), false, &tensor, sdf->report) < 0)
        return -1;
    link->center = frame.position;
    link->inertia = tensor_rotate(tensor, frame.rotation);
    return 0;
}

/* For <inertial auto="true">. A given <mass> is kept, and the densities then only distribute it. */
static void use_auto_inertia(struct sdf *sdf, const struct xml *inertial, struct solid total,
                             struct link *link)
{
    if (!(total.volume > 0)) {
        loader_warn_once(sdf->loader, inertial->place,
                         "link '%s' has no collision shape with mass to work out its inertia from; "
                         "using what is written, or else 1 kg and 1 kg m^2",
                         link->name);
        return;
    }
    link->mass = xml_child(inertial, "mass") ? link->mass : total.volume;
    link->center = total.center;
    link->inertia = tensor_scale(total.inertia, link->mass / total.volume);
}

int sdf_read_link(struct sdf *sdf, struct tree *tree, struct frame *holder)
{
    const struct xml *element = holder->element, *inertial = xml_child(element, "inertial");
    struct link *link = tree_add_link(tree, holder->label, element->place);
    struct solid total = {0};
    double density = WATER_DENSITY;
    bool automatic = false, falls = true;
    if (!link || read_inertial(sdf, holder, link) < 0 ||
        sdf_amount(sdf, inertial, "density", &density) < 0 ||
        xml_bool(inertial, "auto", &automatic, sdf->report) < 0 ||
        sdf_switch(sdf, element, "gravity", &falls) < 0)
        return -1;
    link->weightless = !falls;
    for (const struct xml *child = xml_child(element, "collision"); child; child = xml_next(child))
        if (read_collision(sdf, holder, child, (struct geometry){.tree = tree, .link = link},
                           density, automatic ? &total : NULL) < 0)
            return -1;
    if (automatic)
        use_auto_inertia(sdf, inertial, total, link);
    if (read_visuals(sdf, tree, holder, link) < 0)
        return -1;
    sdf->shape_count += link->collision_count + link->visual_count;
    if (sdf->shape_count > MOST_SHAPES_IN_ALL)
        return report_error(sdf->report, element->place,
                            "there are too many shapes; the limit is %d in all",
                            MOST_SHAPES_IN_ALL);
    return 0;
}
