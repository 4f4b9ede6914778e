/* The keys of filters, and the devices that hold their state. */
#include "kernel/devices/filters/filters.h"
#include "shm/base/number.h"

/* A delay keeps all that is on its way in the state. */
enum { MOST_DELAYED_NUMBERS = 1 << 20 };

static void start_afresh(const struct device_context *context)
{
    memset(context->state->numbers, 0, context->state->count * sizeof(double));
}

/* A rangefinder's samples may be infinite. */
static bool samples_are_valid(const struct device_context *context)
{
    bool valid = true;
    for (size_t i = 0; i < context->state->count; i++)
        valid &= !isnan(context->state->numbers[i]);
    return valid;
}

const struct device_type sensor_filter_device = {
    "sensor_filter", DEVICE_IMPLIED, .reset = start_afresh, .is_valid = samples_are_valid};
const struct device_type control_filter_device = {"control_filter", DEVICE_IMPLIED,
                                                  .reset = start_afresh};

/* A type's own key of the same name wins. */
static size_t add_key(struct device_key *keys, size_t count, struct device_key key)
{
    for (size_t i = 0; i < count; i++)
        if (!keys[i].of_filter && !strcmp(keys[i].name, key.name))
            return count;
    key.optional = key.of_filter = true;
    keys[count] = key;
    return count + 1;
}

#define KEY(name, member, text)                                                                    \
    (struct device_key)                                                                            \
    {                                                                                              \
        name, offsetof(struct filters, member), KEY_NUMBER, NOT_NEGATIVE, .help = (text)           \
    }

#define FLAG(name, member, text)                                                                   \
    (struct device_key)                                                                            \
    {                                                                                              \
        name, offsetof(struct filters, member), .form = KEY_FLAG, .help = (text)                   \
    }

static size_t add_control_faults(struct device_key *keys, size_t count)
{
    count = add_key(keys, count, FLAG("stuck", response.stuck, NULL));
    count = add_key(keys, count,
                    (struct device_key){"loss", offsetof(struct filters, response.loss), KEY_NUMBER,
                                        0, 1, .expected = "a share from 0 to 1"});
    return add_key(keys, count,
                   (struct device_key){"offset", offsetof(struct filters, response.offset),
                                       KEY_NUMBER, ANY_NUMBER});
}

static const struct {
    const char *name, *help;
} ERRORS[ERROR_KINDS] = {
    {"noise", "The standard deviation of white, normal noise on each sample."},
    {"bias", "A constant offset."},
    {"resolution", "Each reading is rounded to the nearest multiple of this."},
    {"bias_spread", "The standard deviation of an offset that the seed draws once for the run."},
    {"bias_magnitude", "An offset of this size, whose sign the seed draws."},
    {"drift", "A random walk from 0, whose standard deviation after t seconds is this times √t."},
    {"drift_time", "The seconds in which the drift decays by a factor of e; 0 is never."},
};

static size_t add_error_keys(const struct output *quantities, size_t kinds, struct device_key *keys,
                             size_t count)
{
    for (size_t kind = 0; kind < kinds; kind++) {
        for (size_t i = 0; quantities[i].name; i++) {
            struct device_key key = KEY(ERRORS[kind].name, errors, ERRORS[kind].help);
            if (kind == ERROR_BIAS || kind == ERROR_MAGNITUDE)
                key = (struct device_key){key.name, key.offset, KEY_NUMBER, ANY_NUMBER,
                                          .help = key.help};
            key.offset += (i * ERROR_KINDS + kind) * sizeof(double[3]);
            key.form = has_axes(&quantities[i]) ? KEY_AXES : KEY_NUMBER;
            key.quantity = quantities[i].name;
            key.unit = strcmp(key.name, "drift_time") != 0 ? quantities[i].unit : NULL;
            if (output_takes_noise(&quantities[i]))
                count = add_key(keys, count, key);
        }
    }
    return count;
}

size_t filter_keys(const struct device_type *type, const struct output *outputs,
                   struct device_key *keys, size_t count)
{
    bool is_sensor = type->kind == DEVICE_SENSOR;
    if (is_sensor || outputs[0].name)
        count =
            add_key(keys, count, KEY("rate", rate, "Samples a second; 0 takes one in every step."));
    if (is_sensor)
        count = add_key(keys, count,
                        KEY("delay", delay, "The seconds after which a sensor shows a sample."));
    if (is_sensor && !type->rendered) {
        count =
            add_key(keys, count, FLAG("stuck", stuck, "A fault: the sensor takes no new samples."));
        count = add_key(keys, count,
                        FLAG("lost", lost, "A fault: all of the sensor's readings are NaN."));
    }
    if (type == &control_filter_device)
        count = add_control_faults(keys, count);
    if (!is_sensor || type->controls) {
        count = add_key(keys, count,
                        KEY(is_sensor ? "control_delay" : "delay", response.delay,
                            "The seconds after which a device's controls take effect."));
        count = add_key(
            keys, count,
            KEY("lag", response.lag, "The time constant of a first-order lag on its controls."));
        struct device_key backlash =
            KEY("backlash", response.backlash,
                "The width of a gap that a control must cross before its output follows.");
        backlash.unit = is_sensor           ? "rad"
                        : type->drives_axis ? "rad/s"
                                            : NULL; /* a gimbal, a rotor */
        count = add_key(keys, count, backlash);
    }
    return type->rendered ? add_error_keys(type->rendered, ERROR_SPREAD, keys, count)
                          : add_error_keys(outputs, ERROR_KINDS, keys, count);
}

struct device *control_filter_of(const struct object *object, size_t control)
{
    for (struct device *d = object->devices; d < object->devices + object->device_count; d++)
        if (d->type == &control_filter_device && d->first_control == control)
            return d;
    return NULL;
}

struct device *control_filter_add(struct object *object, size_t control, struct place place,
                                  struct arena *arena)
{
    struct device *filter = ARENA_APPEND(arena, object->devices, object->device_count);
    *filter = device_new(&control_filter_device, object->controls[control].label, place, arena);
    filter->first_control = control;
    filter->filters = ARENA_NEW(arena, struct filters, 1);
    return filter;
}

static int check_delay(const struct device *device, double delay, double most,
                       const struct device_setup *setup)
{
    if (delay <= most * (1 + 1e-9))
        return 0;
    return report_error(setup->report, device->place,
                        "the delay of '%s' is %s s; expected seconds, and at most %s", device->name,
                        NUMBER(delay), NUMBER(most));
}

static int fit_control_filter(const struct object *object, struct device *filter,
                              const struct device_setup *setup)
{
    const struct response *response = &filter->filters->response;
    if (object->controls[filter->first_control].mode == YOKE_EVENT &&
        (response->lag > 0 || response->backlash > 0))
        return report_error(setup->report, filter->place,
                            "the event '%s' is either on or off; give it only a delay",
                            filter->name);
    filter->link = setup->model->order[0];
    filter->state_size =
        CONTROL_FILTER_NUMBERS + delay_in_steps(response->delay, setup->step_size) + 1;
    return check_delay(filter, response->delay, MOST_DELAYED_NUMBERS * setup->step_size, setup);
}

static int fit_sensor_filter(struct object *object, size_t index, const struct device_setup *setup)
{
    struct device device = object->devices[index];
    size_t width = sensor_filter_width(&device, setup->model);
    size_t most_steps = MOST_DELAYED_NUMBERS / (width ? width : 1);
    double most = (double)most_steps * setup->step_size;
    if (check_delay(&device, device.filters->delay, most, setup) < 0)
        return -1;
    size_t size = sensor_filter_state_size(&device, setup->model, setup->step_size);
    if (!size && !device.filter_device)
        return 0;
    if (!device.filter_device) {
        const char *name = device.type->kind == DEVICE_SENSOR
                               ? device.name
                               : arena_format(setup->arena, "devices/%s", device.name);
        object->devices[index].filter_device = device.filter_device = object->device_count;
        *ARENA_APPEND(setup->arena, object->devices, object->device_count) =
            device_new(&sensor_filter_device, name, device.place, setup->arena);
    }
    object->devices[device.filter_device].state_size = size;
    return 0;
}

/* Its ring was made for the scene's delay, and cannot grow. */
static double optics_most_delay(const yoke_optics_info *optics)
{
    return (double)(optics->slots - YOKE_CAPTURE_SLOTS + 1) * optics->period;
}

int filters_fit(struct object *object, const struct device_setup *setup)
{
    int status = 0;
    for (size_t i = 0; i < object->device_count && status == 0; i++) {
        struct device *device = &object->devices[i];
        if (!device->filters)
            continue;
        if (device->type == &control_filter_device)
            status = fit_control_filter(object, device, setup);
        else if (device->optics)
            status = check_delay(device, device->filters->delay, optics_most_delay(device->optics),
                                 setup);
        else
            status = fit_sensor_filter(object, i, setup);
    }
    return status;
}

void filter_state_resize(struct device_state *state, size_t count, struct arena *arena)
{
    if (count == state->count)
        return;
    size_t kept = count < state->count ? count : state->count;
    *state =
        (struct device_state){ARENA_WIDEN(arena, state->numbers, kept, count - kept), count, count};
    if (count)
        state->numbers[0] = 0;
}

/* Rounding to a resolution r adds an error that is even over a width of r. */
double filter_variance(const struct device *device, size_t output, size_t element)
{
    if (device->optics)
        return 0;
    const double (*errors)[3] = filters_of(device)->errors[output];
    size_t axis = has_axes(&device->outputs[output]) ? element : 0;
    return pow(errors[ERROR_NOISE][axis], 2) + pow(errors[ERROR_RESOLUTION][axis], 2) / 12;
}

yoke_optics_info filtered_optics(const struct device *device)
{
    const double (*errors)[ERROR_KINDS][3] = filters_of(device)->errors;
    yoke_optics_info optics = *device->optics;
    optics.noise = *errors[0][ERROR_NOISE];
    optics.bias = *errors[0][ERROR_BIAS];
    optics.resolution = *errors[0][ERROR_RESOLUTION];
    optics.color_noise = *errors[1][ERROR_NOISE];
    optics.color_bias = *errors[1][ERROR_BIAS];
    optics.color_resolution = *errors[1][ERROR_RESOLUTION];
    return optics;
}

bool filters_look_alike(const struct object *a, const struct object *b)
{
    bool alike = a->device_count == b->device_count;
    for (size_t d = 0; alike && d < a->device_count; d++) {
        const struct filters *one = filters_of(&a->devices[d]), *other = filters_of(&b->devices[d]);
        alike = one->rate == other->rate && one->delay == other->delay;
        for (size_t i = 0; one != other && i < MOST_OUTPUTS; i++)
            for (size_t kind = 0; kind < ERROR_SPREAD; kind++)
                for (size_t k = 0; k < 3 && (kind != ERROR_BIAS || a->devices[d].optics); k++)
                    alike &= one->errors[i][kind][k] == other->errors[i][kind][k];
    }
    return alike;
}
