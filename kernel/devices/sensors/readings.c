/* Sensors whose numbers the engine of a native model reads out. Such a sensor has a type of its
 * own, made from a plain one: its readings replace some of that one's outputs, or come after them.
 */
#include <string.h>

#include "kernel/devices/device.h"

struct reading_type {
    struct device_type type;
    const struct device_type *plain;
    const struct native_reading *readings[MOST_OUTPUTS]; /* of each output, or NULL */
};

static void show_readings(const struct device_context *context, double *outputs)
{
    const struct reading_type *own = (const struct reading_type *)context->device->type;
    const double *numbers = context->exchange->guides[context->model_index].readings;
    if (own->plain->read)
        own->plain->read(context, outputs);
    for (size_t k = 0; own->type.outputs[k].name;
         outputs += output_size(&own->type.outputs[k++], context->model)) {
        const struct native_reading *reading = own->readings[k];
        bool is_flag = own->type.outputs[k].elements == ELEMENTS_FLAG;
        for (size_t i = 0; numbers && reading && i < reading->count; i++)
            outputs[i] = is_flag ? numbers[reading->first + i] > 0
                                 : reading->sign * numbers[reading->first + i];
    }
}

static struct output output_of(const struct native_reading *reading)
{
    enum elements elements = reading->is_quaternion ? ELEMENTS_QUATERNION
                             : reading->count == 1  ? ELEMENTS_ONE
                             : reading->count == 3  ? ELEMENTS_XYZ
                                                    : ELEMENTS_NUMBERED;
    return (struct output){reading->quantity, elements, reading->unit, .count = reading->count};
}

const struct device_type *device_type_of(const struct device_description *description,
                                         struct arena *arena)
{
    static const struct device_type no_outputs = {NATIVE_SENSOR, DEVICE_SENSOR,
                                                  .mount = MOUNT_NONE};
    const struct device_type *plain = device_type_named(description->type);
    if (description->reading_count == 0)
        return plain;
    struct reading_type *own = ARENA_NEW(arena, struct reading_type, 1);
    own->plain = plain ? plain : &no_outputs;
    own->type = *own->plain;
    own->type.has_readings = true;
    own->type.read = show_readings;
    for (size_t i = 0; i < description->reading_count; i++) {
        const struct native_reading *reading = &description->readings[i];
        struct output *output = own->type.outputs;
        while (output->name && strcmp(output->name, reading->quantity) != 0)
            output++;
        if (reading->sign < 0) /* its keys would choose other axes and signs */
            own->type.keys = NULL;
        if (!output->name)
            *output = output_of(reading);
        if (!own->readings[output - own->type.outputs])
            own->readings[output - own->type.outputs] = reading;
    }
    return &own->type;
}
