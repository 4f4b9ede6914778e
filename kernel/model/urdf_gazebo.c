/* <gazebo>, which adds to a link, a joint or the whole robot what URDF cannot say. */
#include "kernel/model/cache.h"
#include "kernel/model/urdf.h"
#include "shm/util/number.h"

/* Gazebo takes a setting from its text or from an attribute. */
static const char *source_of(const struct xml *setting)
{
    return xml_attribute(setting, "value") ? "value" : NULL;
}

static int read_friction(struct urdf *urdf, const struct xml *gazebo, struct link *link)
{
    /* Either in short, or as a piece of SDF. */
    const struct xml *surface = xml_child(xml_child(gazebo, "collision"), "surface");
    const struct xml *ode = xml_child(xml_child(surface, "friction"), "ode");
    const struct xml *first = ode ? xml_child(ode, "mu") : xml_child(gazebo, "mu1");
    const struct xml *second = xml_child(ode ? ode : gazebo, "mu2");
    double along = DEFAULT_FRICTION;
    if (xml_amount(first, source_of(first), &along, urdf->report) < 0)
        return -1;
    double across = along;
    if (xml_amount(second, source_of(second), &across, urdf->report) < 0)
        return -1;
    if (first)
        link_set_friction(link, along);
    if (across != along)
        loader_warn_once(urdf->loader, second->place,
                         "<mu2> is not simulated; friction is %s in every direction",
                         NUMBER(along));
    return 0;
}

static int read_spring(struct urdf *urdf, const struct xml *gazebo, const struct joint *joint)
{
    const struct xml *stiffness = xml_child(gazebo, "springStiffness");
    const struct xml *reference = xml_child(gazebo, "springReference");
    for (size_t i = 0; i < joint->axis_count; i++) {
        struct axis *axis = &urdf->tree.model.axes[joint->first_axis + i];
        if (xml_amount(stiffness, source_of(stiffness), &axis->stiffness, urdf->report) < 0 ||
            xml_numbers(reference, source_of(reference), &axis->spring_reference, 1, urdf->report) <
                0)
            return -1;
    }
    return 0;
}

static int read_switches(struct urdf *urdf, const struct xml *gazebo)
{
    static const struct {
        const char *name;
        bool simulated_value;
    } fixed[] = {{"gravity", true}, {"turnGravityOff", false}, {"static", false}};
    for (const struct xml *child = gazebo->first_child; child; child = child->next) {
        bool value = false;
        if (xml_is(child, "selfCollide") || xml_is(child, "self_collide")) {
            if (xml_bool(child, source_of(child), &value, urdf->report) < 0)
                return -1;
            urdf->tree.model.self_collide |= value;
        }
        for (size_t i = 0; i < COUNT_OF(fixed); i++) {
            if (!xml_is(child, fixed[i].name))
                continue;
            if (xml_bool(child, source_of(child), &value, urdf->report) < 0)
                return -1;
            if (value != fixed[i].simulated_value)
                loader_warn_once(urdf->loader, child->place, "<%s> in <gazebo> is not simulated",
                                 child->name);
        }
    }
    return 0;
}

int urdf_read_gazebo(struct urdf *urdf, const struct xml *element)
{
    struct model *model = &urdf->tree.model;
    const char *name = xml_attribute(element, "reference");
    if (!name || !*name)
        return read_switches(urdf, element);
    /* A link and a joint may share the name. */
    size_t link = tree_link(&urdf->tree, name), joint = tree_joint(&urdf->tree, name);
    if (link == NONE && joint == NONE) {
        loader_warn_once(urdf->loader, element->place,
                         "<gazebo> refers to '%.255s', which is no link or joint; ignoring it",
                         name);
        return 0;
    }
    if ((link != NONE && read_friction(urdf, element, &model->links[link]) < 0) ||
        (joint != NONE && read_spring(urdf, element, &model->joints[joint]) < 0))
        return -1;
    return read_switches(urdf, element);
}
