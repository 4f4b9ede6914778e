/* Filters make any device behave as a real one does. One kind spoils and delays what a device
 * reads, and the other holds back what a control asks for.
 *
 * What a filter remembers is the state of an implied device of its own, so resets and snapshots
 * treat it like any other. */
#ifndef YOKE_DEVICES_FILTERS_FILTERS_H
#define YOKE_DEVICES_FILTERS_FILTERS_H

#include <string.h>

#include "kernel/devices/device.h"
#include "shm/base/sampling.h"

/* What can be wrong with a quantity. Cameras and lidars have only those before ERROR_SPREAD. */
enum error_kind {
    ERROR_NOISE,      /* the standard deviation of each sample */
    ERROR_BIAS,       /* constant */
    ERROR_RESOLUTION, /* a reading is a multiple of this */
    ERROR_SPREAD,     /* the standard deviation of a bias that the seed draws */
    ERROR_MAGNITUDE,  /* the size of a bias whose sign the seed draws */
    ERROR_DRIFT,      /* of a random walk, in the quantity's unit for each root of a second */
    ERROR_DRIFT_TIME, /* in which the drift decays; 0 is never */
    ERROR_KINDS
};

/* What a control goes through, in this order. */
struct response {
    double delay, lag, backlash;
    /* Faults. Stuck, it stays as it is; its device then gets (1 - loss) times that, plus offset. */
    double stuck, loss, offset;
};

/* The filter keys of one device; 0 turns each off. This is flat, so that a draft can copy it. */
struct filters {
    double rate, delay;
    double stuck, lost; /* faults: it takes no new samples; or all that it shows is NAN */
    /* For each quantity and kind, three axes. A quantity of another size has only the first. */
    double errors[MOST_OUTPUTS][ERROR_KINDS][3];
    struct response response;
};

/* A device's filter keys, whether or not it has any. `device` may be NULL. */
static inline const struct filters *filters_of(const struct device *device)
{
    static const struct filters none;
    return device && device->filters ? device->filters : &none;
}

static inline bool has_axes(const struct output *output)
{
    return output->elements == ELEMENTS_XYZ || output->elements == ELEMENTS_RPY ||
           output->elements == ELEMENTS_FIX;
}

static inline size_t delay_in_steps(double delay, double step_size)
{
    return (size_t)fmin(round(delay / step_size), 1e15);
}

/* False in a step whose reading the device's filter would throw away, so `read` can skip it. */
static inline bool sample_is_due(const struct device_context *context)
{
    double rate = filters_of(context->device)->rate;
    return rate == 0 || !context->advance ||
           sampling_is_due(sampling_steps(1 / rate, context->step_size),
                           *context->environment->step);
}

/* ---- keys.c */

/* The first is named after the device whose readings it filters, the second after its control. */
extern const struct device_type sensor_filter_device, control_filter_device;

/* Adds the filter keys of a device with these outputs to `keys`, and returns the new count. */
size_t filter_keys(const struct device_type *type, const struct output *outputs,
                   struct device_key *keys, size_t count);

/* The filter of the control with this index, or NULL. */
struct device *control_filter_of(const struct object *object, size_t control);

/* Gives a control a filter that does nothing yet. Its keys are for the caller to set. */
struct device *control_filter_add(struct object *object, size_t control, struct place place,
                                  struct arena *arena);

/* After any filter key has changed: gives each filter a state of the size that it needs. It may add
 * devices. A delay that would need too much memory is an error. */
int filters_fit(struct object *object, const struct device_setup *setup);

static inline bool is_filter(const struct device *device)
{
    return device->type == &sensor_filter_device || device->type == &control_filter_device;
}

/* If its size changes, a filter keeps its drift and its lag, but not what was on its way. */
void filter_state_resize(struct device_state *state, size_t count, struct arena *arena);

/* Of the white noise and the rounding of one element of an output. */
double filter_variance(const struct device *device, size_t output, size_t element);

/* A camera's or a lidar's `optics`, with the errors that its renderer is to add. */
yoke_optics_info filtered_optics(const struct device *device);

/* Whether two drafts of an object have the same filters, as far as the directory shows them. */
bool filters_look_alike(const struct object *a, const struct object *b);

/* ---- sensor.c */

/* A device's filter, in one instance. */
struct sensor_filter {
    const struct device *device;
    double *values;            /* of all its outputs */
    struct device_state state; /* of no numbers if it needs none */
    size_t width;              /* the number of values */
    size_t sizes[MOST_OUTPUTS];
    uint64_t streams[MOST_OUTPUTS]; /* from noise_stream */
    double step_size;
    struct geodetic origin;
};

/* How many numbers its outputs have. */
size_t sensor_filter_width(const struct device *device, const struct model *model);

/* Its state is the delay line's index, each value's drift, and the line's slots. Noise and biases
 * alone need none. */
size_t sensor_filter_state_size(const struct device *device, const struct model *model,
                                double step_size);

/* Tells one signal's random numbers from every other's. */
uint64_t noise_stream(const char *signal_path);

/* The white noise of a stream's first element. */
double noise_at(uint64_t stream, uint64_t seed, uint64_t step, double deviation);

/* Turns true values into readings. Unless it is to `advance`, no time has passed since the last. */
void sensor_filter_run(const struct sensor_filter *filter, uint64_t seed, uint64_t step,
                       bool advance);

/* ---- control.c */

enum { CONTROL_FILTER_NUMBERS = 4 }; /* of its state, before those that are on their way */

/* Returns what the device behind the filter gets. Unless it is to `advance`, that is what it got
 * last. A filter starts at rest, at the first value that it is given. */
double control_filter_run(const struct response *response, struct device_state *state,
                          double control, double step_size, bool advance);

/* ---- For the files of this folder: a delay line is a ring of `length` slots of `width` numbers.
 * The first number of a filter's state is the newest slot's index plus one, or 0 while it is
 * empty. */

struct delay_line {
    double *newest, *slots;
    size_t length, width;
};

/* The index of the slot that is `ahead` of the newest: 0 for that, 1 for the oldest. */
static inline size_t delay_line_index(struct delay_line line, size_t ahead)
{
    size_t index = (size_t)clamp(*line.newest, 1, (double)line.length) - 1 + ahead;
    return index < line.length ? index : 0;
}

static inline double *delay_line_slot(struct delay_line line, size_t ahead)
{
    return line.slots + delay_line_index(line, ahead) * line.width;
}

/* Replaces the oldest values; in an empty line, all. */
static inline void delay_line_push(struct delay_line line, const double *values)
{
    for (size_t pushes = *line.newest < 1 ? line.length : 1; pushes--;) {
        memmove(delay_line_slot(line, 1), values, line.width * sizeof *values);
        *line.newest = (double)delay_line_index(line, 1) + 1;
    }
}

#endif
