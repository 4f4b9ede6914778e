/* Turns a device's true outputs into readings: each sample is the truth plus bias, drift and noise,
 * rounded to the resolution. It is held until the next, and shown after the delay.
 *
 * Every random number is a pure function of the seed, the signal's path, the step and the element.
 * So none has a state, and adding a sensor leaves the errors of every other as they were. */
#include "kernel/devices/filters/filters.h"

/* One round of SplitMix64. */
static uint64_t mix(uint64_t state, uint64_t word)
{
    uint64_t z = state + (word + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* In (0, 1]. */
static double uniform(uint64_t bits)
{
    return (double)((bits >> 11) + 1) * 0x1p-53;
}

uint64_t noise_stream(const char *signal_path)
{
    uint64_t stream = 0;
    while (*signal_path)
        stream = mix(stream, (unsigned char)*signal_path++);
    return stream;
}

/* By Box and Muller's transform. */
static double normal(uint64_t stream, size_t element, double deviation)
{
    if (deviation == 0)
        return 0;
    double radius = sqrt(-2 * log(uniform(mix(stream, 2 * element))));
    return deviation * radius * cos(2 * M_PI * uniform(mix(stream, 2 * element + 1)));
}

/* The streams of one output at one sample. Those of a run stand in for steps that never come. */
struct streams {
    uint64_t noise, drift, spread, sign;
};

static struct streams streams_of(uint64_t signal, uint64_t seed, uint64_t step)
{
    uint64_t run = mix(signal, seed);
    return (struct streams){mix(run, step), mix(mix(run, UINT64_MAX - 1), step),
                            mix(run, UINT64_MAX - 2), mix(run, UINT64_MAX - 3)};
}

double noise_at(uint64_t stream, uint64_t seed, uint64_t step, double deviation)
{
    return normal(streams_of(stream, seed, step).noise, 0, deviation);
}

/* The drift b follows db = -b dt / time + density dW, for a Wiener process W. This is the exact
 * solution over `period` (Ornstein and Uhlenbeck's process), and a random walk if time is 0. */
static void wander(double *drift, double density, double time, double period, uint64_t stream,
                   size_t element)
{
    double variance = time > 0 ? -time / 2 * expm1(-2 * period / time) : period;
    *drift = *drift * (time > 0 ? exp(-period / time) : 1) +
             normal(stream, element, density * sqrt(variance));
}

static double rounded(double value, double resolution)
{
    return resolution > 0 && isfinite(value) ? value - remainder(value, resolution) : value;
}

/* A fix's errors are in metres east, north and up, and its grid starts at the world's origin. */
static void spoil_fix(double *values, const double *offset, const double *resolution,
                      struct geodetic origin)
{
    struct geodetic fix = {values[0], values[1], .altitude = values[2]};
    if (vec3_norm(vec3_load(offset)) > 0)
        fix = geodetic_of(fix, vec3_load(offset));
    if (vec3_norm(vec3_load(resolution)) > 0) {
        struct vec3 at = position_of(origin, fix);
        fix = geodetic_of(origin,
                          (struct vec3){rounded(at.x, resolution[0]), rounded(at.y, resolution[1]),
                                        rounded(at.z, resolution[2])});
    }
    vec3_store(values, (struct vec3){fix.latitude, fix.longitude, fix.altitude});
}

/* `elapsed` is the time since the last sample. */
static void take_sample(const struct sensor_filter *filter, uint64_t seed, uint64_t step,
                        double elapsed)
{
    const struct device *device = filter->device;
    size_t first = 0;
    for (size_t o = 0; device->outputs[o].name; first += filter->sizes[o++]) {
        double (*errors)[3] = device->filters->errors[o];
        struct streams streams = streams_of(filter->streams[o], seed, step);
        bool is_fix = device->outputs[o].elements == ELEMENTS_FIX;
        double *values = filter->values + first, offset[3] = {0};
        for (size_t i = 0; i < filter->sizes[o]; i++) {
            size_t k = has_axes(&device->outputs[o]) ? i : 0;
            double bias =
                errors[ERROR_MAGNITUDE][k] + normal(streams.spread, i, errors[ERROR_SPREAD][k]);
            if (bias != 0 && mix(streams.sign, i) & 1)
                bias = -bias;
            double error =
                errors[ERROR_BIAS][k] + bias + normal(streams.noise, i, errors[ERROR_NOISE][k]);
            if (errors[ERROR_DRIFT][k] > 0) {
                double *drift = filter->state.numbers + 1 + first + i;
                wander(drift, errors[ERROR_DRIFT][k], errors[ERROR_DRIFT_TIME][k], elapsed,
                       streams.drift, i);
                error += *drift;
            }
            if (is_fix)
                offset[k] = error;
            else
                values[i] = rounded(error != 0 ? values[i] + error : values[i],
                                    errors[ERROR_RESOLUTION][k]);
        }
        if (is_fix)
            spoil_fix(values, offset, errors[ERROR_RESOLUTION], filter->origin);
    }
}

size_t sensor_filter_width(const struct device *device, const struct model *model)
{
    size_t width = 0;
    for (const struct output *output = device->outputs; output->name; output++)
        width += output_size(output, model);
    return width;
}

size_t sensor_filter_state_size(const struct device *device, const struct model *model,
                                double step_size)
{
    const struct filters *filters = device->filters;
    size_t width = sensor_filter_width(device, model);
    size_t steps = delay_in_steps(filters->delay, step_size);
    bool remembers = steps > 0 || filters->rate > 0 || filters->stuck != 0;
    for (size_t i = 0; device->outputs[i].name; i++)
        for (size_t k = 0; k < 3; k++)
            remembers |= filters->errors[i][ERROR_DRIFT][k] > 0;
    return remembers && width ? 1 + (steps + 2) * width : 0;
}

static void sample_and_delay(const struct sensor_filter *filter, uint64_t seed, uint64_t step,
                             bool advance)
{
    const struct filters *keys = filter->device->filters;
    double steps = keys->rate > 0 ? sampling_steps(1 / keys->rate, filter->step_size) : 1;
    double elapsed = advance ? steps * filter->step_size : 0;
    if (!filter->state.count) {
        take_sample(filter, seed, step, elapsed);
        return;
    }
    double *numbers = filter->state.numbers;
    struct delay_line line = {numbers, numbers + 1 + filter->width,
                              (filter->state.count - 1) / filter->width - 1, filter->width};
    bool is_empty = *line.newest < 1, works = keys->stuck == 0;
    bool is_prompt = works && steps == 1 && line.length == 1;
    bool is_due = is_empty || is_prompt || (works && advance && sampling_is_due(steps, step));
    if (is_due)
        take_sample(filter, seed, step, elapsed);
    if (advance || is_empty)
        delay_line_push(line, is_due ? filter->values : delay_line_slot(line, 0));
    if (!is_prompt)
        memcpy(filter->values, delay_line_slot(line, 1), filter->width * sizeof(double));
}

void sensor_filter_run(const struct sensor_filter *filter, uint64_t seed, uint64_t step,
                       bool advance)
{
    sample_and_delay(filter, seed, step, advance);
    for (size_t i = 0; filter->device->filters->lost != 0 && i < filter->width; i++)
        filter->values[i] = NAN;
}
