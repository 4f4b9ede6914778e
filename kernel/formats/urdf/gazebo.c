/* <gazebo>, which adds to a link, a joint or the whole robot what URDF cannot say. */
#include "kernel/formats/gazebo/surface.h"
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

static int warn_of_ignored_switches(struct urdf *urdf, const struct xml *gazebo)
{
    for (const struct xml *child = gazebo->first_child; child; child = child->next) {
        bool simulated = xml_is(child, "gravity"), value = simulated;
        bool is_switch = simulated || xml_is(child, "turnGravityOff") || xml_is(child, "static");
        if (is_switch && xml_bool(child, gazebo_source(child), &value, urdf->report) < 0)
            return -1;
        if (value != simulated)
            loader_warn_once(urdf->loader, child->place, "<%s> in <gazebo> is not simulated",
                             child->name);
    }
    return 0;
}

/* `tags` has an entry for each link, and then one for the whole robot. */
static int read_element(struct urdf *urdf, const struct xml *element, struct link_tags *tags)
{
    struct model *model = &urdf->tree.model;
    const char *name = xml_attribute(element, "reference");
    if (!name || !*name) {
        find_self_collide(element, &tags[model->link_count].self_collide);
        return warn_of_ignored_switches(urdf, element);
    }
    /* A link and a joint may share the name. */
    size_t link = tree_link(&urdf->tree, name), joint = tree_joint(&urdf->tree, name);
    if (link == NONE && joint == NONE) {
        loader_warn_once(urdf->loader, element->place,
                         "<gazebo> refers to '%.255s', which is no link or joint; ignoring it",
                         name);
        return 0;
    }
    if (link != NONE) {
        surface_find_short_tags(element, &tags[link].surface);
        surface_find_tags(urdf->loader, xml_child(element, "collision/surface"),
                          &tags[link].surface);
        find_self_collide(element, &tags[link].self_collide);
    }
    if (joint != NONE && read_spring(urdf, element, &model->joints[joint]) < 0)
        return -1;
    return warn_of_ignored_switches(urdf, element);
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
