#include "kernel/formats/urdf/urdf.h"

#include <string.h>

#include "kernel/model/inertia.h"
#include "shm/base/text.h"

static int read_inertial(struct urdf *urdf, const struct xml *inertial, struct link *link)
{
    const struct xml *mass = xml_child(inertial, "mass"), *inertia = xml_child(inertial, "inertia");
    struct tensor tensor = {0};
    struct pose frame;
    if (urdf_read_origin(urdf, inertial, &frame) < 0 ||
        (mass && !xml_require(mass, "value", urdf->report)) ||
        xml_amount(mass, "value", &link->mass, urdf->report) < 0 ||
        inertia_read(inertia, true, &tensor, urdf->report) < 0)
        return -1;
    if (inertia && !mass)
        report_warning(urdf->report, inertial->place, "<inertial> has no <mass>; using 0 kg");
    link->center = frame.position;
    link->inertia = tensor_rotate(tensor, frame.rotation);
    return 0;
}

/* Bullet's extension. Its rolling and spinning friction are lengths, as here. */
static int read_contact(struct urdf *urdf, const struct xml *contact, struct link *link)
{
    double lateral = DEFAULT_FRICTION, rolling = 0, spinning = 0;
    struct report *report = urdf->report;
    if (xml_amount(xml_child(contact, "lateral_friction"), "value", &lateral, report) < 0 ||
        xml_amount(xml_child(contact, "rolling_friction"), "value", &rolling, report) < 0 ||
        xml_amount(xml_child(contact, "spinning_friction"), "value", &spinning, report) < 0)
        return -1;
    for (size_t i = 0; i < link->collision_count; i++) {
        link->collisions[i].friction = lateral;
        link->collisions[i].traction = (struct traction){.torsional = spinning, .rolling = rolling};
    }
    return 0;
}

static int read_link(struct urdf *urdf, const struct xml *element)
{
    const char *name = xml_require(element, "name", urdf->report);
    struct link *link = name ? tree_add_link(&urdf->tree, name, element->place) : NULL;
    if (!link || read_inertial(urdf, xml_child(element, "inertial"), link) < 0 ||
        urdf_read_shapes(urdf, element, link) < 0)
        return -1;
    return read_contact(urdf, xml_child(element, "contact"), link);
}

/* A floating joint on an empty link `world` is how URDF says that the base is free. Simulated as
 * six axes, it would reach gimbal lock when the robot pitched by a right angle. */
static bool floats_in_world(const struct model *model)
{
    const struct link *root = &model->links[model->order[0]];
    if (strcmp(root->name, "world") != 0 || root->mass > 0 || root->collision_count ||
        root->visual_count)
        return false;
    for (size_t i = 0; i < model->device_count; i++)
        if (model->devices[i].link == model->order[0])
            return false;
    size_t count = 0, floating_count = 0;
    for (size_t i = 0; i < model->joint_count; i++) {
        bool on_root = model->joints[i].parent == model->order[0];
        count += on_root;
        floating_count += on_root && !strcmp(model->joints[i].type, "floating");
    }
    return count == 1 && floating_count == 1;
}

int urdf_read(struct loader *loader, const struct xml *robot, struct model *model)
{
    /* Anything may refer to what comes later in the file, so each kind has a pass of its own. */
    static const struct {
        const char *name;
        int (*read)(struct urdf *urdf, const struct xml *element);
    } passes[] = {{"material", urdf_read_materials},
                  {"link", urdf_read_materials},
                  {"link", read_link},
                  {"joint", urdf_read_joint},
                  {"joint", urdf_read_mimic}};
    const char *given = xml_attribute(robot, "name");
    char *name = arena_format(loader->arena, "%.255s", given && *given ? given : "robot");
    text_make_printable(name);
    struct urdf urdf = {.loader = loader, .report = loader->report, .tree.loader = loader};
    urdf.tree.model = (struct model){.name = name, .place = robot->place, .pose = POSE_IDENTITY};

    if (urdf_check_schema(&urdf, robot) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        for (const struct xml *child = robot->first_child; child; child = child->next)
            if (xml_is(child, passes[i].name) && passes[i].read(&urdf, child) < 0)
                return -1;
    if (urdf_read_gazebo(&urdf, robot) < 0 || urdf_read_devices(&urdf, robot) < 0 ||
        tree_finish(&urdf.tree) < 0)
        return -1;
    *model = urdf.tree.model;
    model->urdf = urdf_describe(loader, robot);
    if (floats_in_world(model))
        tree_free_from_root(model, loader->arena);
    return 0;
}
