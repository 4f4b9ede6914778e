/* Whether a link touches anything, and the sum of the normal forces on it. */
#include "kernel/devices/device.h"

struct contact_sensor {
    struct numbers shapes; /* the indices of the collision shapes that it feels; none: all */
};

static int set_up_contact(struct device *device, const struct device_setup *setup)
{
    const struct contact_sensor *own = device->parameters;
    const struct link *link = &setup->model->links[device->link];
    for (size_t i = 0; i < own->shapes.count; i++) {
        double index = own->shapes.values[i];
        if (index != floor(index) || index >= (double)link->collision_count || setup->model->native)
            return report_error(setup->report, device->place,
                                "'%s' cannot feel shape %g of link '%s' alone; count the collision "
                                "shapes of a URDF or SDF link from 0",
                                device->name, index, link->name);
    }
    device->probed_shapes = own->shapes.count ? &own->shapes : NULL;
    return 0;
}

static void read_contact(const struct device_context *context, double *outputs)
{
    outputs[0] = context->probe->touching;
    outputs[1] = context->probe->normal_force;
}

const struct device_type contact_device = {
    "contact",
    DEVICE_SENSOR,
    MOUNT_LINK,
    (const struct device_key[]){{"shapes", offsetof(struct contact_sensor, shapes), KEY_LIST,
                                 NOT_NEGATIVE, .optional = true,
                                 .help = "The collision shapes that it feels, counted from 0.",
                                 .usual = "all"},
                                {0}},
    &(const struct contact_sensor){{0}},
    sizeof(struct contact_sensor),
    .setup = set_up_contact,
    .outputs = {{"touching", ELEMENTS_FLAG, "", NULL}, {"force", ELEMENTS_ONE, "N", NULL}},
    .needs_probe = true,
    .read = read_contact,
    .help = "Tells whether a link touches anything, and with what normal force."};
