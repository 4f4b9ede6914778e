/* <gazebo>, which adds to a link, a joint or the whole robot what URDF cannot say. */
#include <string.h>

#include "kernel/formats/gazebo/gazebo.h"
#include "kernel/formats/gazebo/surface.h"
#include "kernel/formats/mesh/geometry.h"
#include "kernel/formats/urdf/urdf.h"

/* The tags for one link, gathered from all <gazebo> elements. A later one wins. */
struct link_tags {
    struct surface_tags surface;
    const struct xml *self_collide;
};

static int read_surface(struct urdf *urdf, const struct surface_tags *tags, struct link *link)
{
    const char *name = surface_direction_frame(tags);
    size_t frame = name ? tree_link(&urdf->tree, name) : NONE;
    if (name && frame == NONE)
        loader_warn_once(urdf->loader, tags->fdir1->place,
                         "<fdir1> is expressed in '%.255s', which is no link; using the frame of "
                         "its <collision>",
                         name);
    if (surface_read(tags, &(struct shape){0}, urdf->report) < 0) /* also where there is no shape */
        return -1;
    for (size_t i = 0; i < link->collision_count; i++) {
        struct traction *traction = &link->collisions[i].traction;
        surface_read(tags, &link->collisions[i], urdf->report);
        traction->in_link = frame != NONE && vec3_norm(traction->direction) > 0;
        traction->link = traction->in_link ? frame : 0;
    }
    return 0;
}

static void find_self_collide(const struct xml *gazebo, const struct xml **tag)
{
    for (const struct xml *child = gazebo->first_child; child; child = child->next)
        if (xml_is(child, "selfCollide") || xml_is(child, "self_collide"))
            *tag = child;
}

static int read_spring(struct urdf *urdf, const struct xml *gazebo, const struct joint *joint)
{
    const struct xml *stiffness = xml_child(gazebo, "springStiffness");
    const struct xml *reference = xml_child(gazebo, "springReference");
    for (size_t i = 0; i < joint->axis_count; i++) {
        struct axis *axis = &urdf->tree.model.axes[joint->first_axis + i];
        if (xml_amount(stiffness, gazebo_source(stiffness), &axis->stiffness, urdf->report) < 0 ||
            xml_numbers(reference, gazebo_source(reference), &axis->spring_reference, 1,
                        urdf->report) < 0)
            return -1;
    }
    return 0;
}

/* `link` is NULL for the whole robot. */
static int read_switches(struct urdf *urdf, const struct xml *gazebo, struct link *link)
{
    struct model *model = &urdf->tree.model;
    for (const struct xml *child = gazebo->first_child; child; child = child->next) {
        bool value = false, is_static = xml_is(child, "static");
        if (!schema_lists("gravity turnGravityOff static", child->name))
            continue;
        if (xml_bool(child, gazebo_source(child), &value, urdf->report) < 0)
            return -1;
        if (link && !is_static)
            link->weightless = value != xml_is(child, "gravity");
        else if (!link && is_static)
            model->held = value;
        else if (value != xml_is(child, "gravity"))
            loader_warn_once(urdf->loader, child->place, "<%s> in a <gazebo> %s is not simulated",
                             child->name, link ? "with a reference" : "for the whole robot");
    }
    return 0;
}

/* Gazebo's colour for a link replaces URDF's, but here not a texture. */
static void read_color(struct urdf *urdf, const struct xml *gazebo, struct link *link)
{
    const struct xml *stock = xml_child(gazebo, "material");
    const struct xml *material = xml_child(gazebo, "visual/material");
    const char *name = !stock                 ? xml_text(material, "script/name", "")
                       : gazebo_source(stock) ? xml_attribute(stock, "value")
                                              : stock->text;
    struct geometry given = {&urdf->tree, link, .visual = true};
    given.has_color = gazebo_stock_color(name, given.color);
    if (xml_child(material, "diffuse") || !given.has_color)
        geometry_read_color(
            &given, xml_child(material, xml_child(material, "diffuse") ? "diffuse" : "ambient"),
            NULL);
    if (*name && !given.has_color)
        loader_warn_once(urdf->loader, gazebo->place,
                         "a material that is not one of Gazebo's stock colours is not simulated");
    for (size_t i = 0; given.has_color && i < link->visual_count; i++)
        if (!link->visuals[i].texture)
            memcpy(link->visuals[i].color, given.color, sizeof given.color);
}

#define LINK_TAGS                                                                                  \
    "mu1 mu2 fdir1 slip1 slip2 collide_bitmask category_bitmask collision material visual"
#define JOINT_TAGS "springStiffness springReference"

static void warn_of_stray_tags(struct urdf *urdf, const struct xml *gazebo, const char *names,
                               const char *kind)
{
    for (const struct xml *child = gazebo->first_child; child; child = child->next)
        if (schema_lists(names, child->name))
            loader_warn_once(urdf->loader, child->place,
                             "<%s> does nothing here; its <gazebo> must refer to a %s", child->name,
                             kind);
}

/* `tags` has an entry for each link, and then one for the whole robot. */
static int read_element(struct urdf *urdf, const struct xml *element, struct link_tags *tags)
{
    struct model *model = &urdf->tree.model;
    const char *name = xml_attribute(element, "reference");
    if (!name || !*name) {
        find_self_collide(element, &tags[model->link_count].self_collide);
        warn_of_stray_tags(urdf, element, LINK_TAGS " " JOINT_TAGS, "link or joint");
        return read_switches(urdf, element, NULL);
    }
    /* A link and a joint may share the name. */
    size_t link = tree_link(&urdf->tree, name), joint = tree_joint(&urdf->tree, name);
    if (link == NONE && joint == NONE) {
        loader_warn_once(urdf->loader, element->place,
                         "<gazebo> is ignored: it refers to '%.255s', which is no link or joint",
                         name);
        return 0;
    }
    if (link != NONE) {
        surface_find_short_tags(element, &tags[link].surface);
        surface_find_tags(urdf->loader, xml_child(element, "collision/surface"),
                          &tags[link].surface);
        find_self_collide(element, &tags[link].self_collide);
        read_color(urdf, element, &model->links[link]);
        if (read_switches(urdf, element, &model->links[link]) < 0)
            return -1;
    } else {
        warn_of_stray_tags(urdf, element,
                           LINK_TAGS " selfCollide self_collide gravity turnGravityOff static",
                           "link");
    }
    if (joint == NONE)
        warn_of_stray_tags(urdf, element, JOINT_TAGS, "joint");
    return joint == NONE ? 0 : read_spring(urdf, element, &model->joints[joint]);
}

int urdf_read_gazebo(struct urdf *urdf, const struct xml *robot)
{
    struct model *model = &urdf->tree.model;
    struct link_tags *tags =
        ARENA_NEW(urdf->loader->arena, struct link_tags, model->link_count + 1);
    for (const struct xml *child = robot->first_child; child; child = child->next)
        if (xml_is(child, "gazebo") && read_element(urdf, child, tags) < 0)
            return -1;
    const struct xml *for_all = tags[model->link_count].self_collide;
    if (xml_bool(for_all, gazebo_source(for_all), &model->self_collide, urdf->report) < 0)
        return -1;
    for (size_t i = 0; i < model->link_count; i++) {
        const struct xml *own = tags[i].self_collide;
        bool collides = false;
        if (read_surface(urdf, &tags[i].surface, &model->links[i]) < 0 ||
            xml_bool(own, gazebo_source(own), &collides, urdf->report) < 0)
            return -1;
        if (own)
            model_set_self_collide(model, i, collides);
    }
    return 0;
}
