/* Which of an autopilot's outputs drives which control, and over what range. */
#include <fnmatch.h>
#include <string.h>

#include "adapters/lib/autopilot/vehicle.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

/* The object's controls that are in no group, or NULL. */
static const yoke_group_info *claim_of(const yoke_client *client, const char *object)
{
    const yoke_group_info *group;
    for (size_t i = 0; (group = yoke_group_at(client, i)) && strcmp(group->name, object) != 0;)
        i++;
    return group;
}

static const yoke_element_info *control_at(const struct fleet *fleet, const yoke_group_info *claim,
                                           size_t element)
{
    return yoke_element_at(fleet->tool, claim->control, claim->elements[element]);
}

/* One key of the file's wiring, with a value or NaN for each control of the claim. */
static const double *read_key(struct fleet *fleet, const yoke_group_info *claim, const char *key)
{
    size_t size = yoke_size(fleet->tool, claim->control);
    double *values = ARENA_NEW(&fleet->arena, double, size);
    const char *path = arena_format(&fleet->arena, "%s/control/wiring/%s", claim->name, key);
    bool is_read = yoke_get(fleet->tool, path, values, size) >= 0;
    double *own = ARENA_NEW(&fleet->arena, double, claim->count);
    for (size_t i = 0; i < claim->count; i++)
        own[i] = is_read ? values[claim->elements[i]] : NAN;
    return own;
}

/* The highest value of a key, or NaN if there is none. */
static double highest(struct fleet *fleet, const yoke_group_info *claim, const char *key)
{
    const double *values = read_key(fleet, claim, key);
    double most = NAN;
    for (size_t i = 0; i < claim->count; i++)
        most = fmax(most, values[i]);
    return most;
}

bool wiring_can_fly(struct fleet *fleet, const char *object)
{
    const yoke_group_info *claim = claim_of(fleet->tool, object);
    for (size_t i = 0; claim && i < claim->count; i++)
        if (control_at(fleet, claim, i)->mode == YOKE_ROTOR)
            return true;
    return claim && !isnan(highest(fleet, claim, "output"));
}

double wiring_instance(struct fleet *fleet, const char *object)
{
    const yoke_group_info *claim = claim_of(fleet->tool, object);
    return claim ? highest(fleet, claim, "instance") : NAN;
}

static double given_or(double given, double otherwise)
{
    return isnan(given) ? otherwise : given;
}

static bool is_servo(const yoke_element_info *control)
{
    return control->mode == YOKE_POSITION || control->mode == YOKE_PRESCRIBED ||
           control->sets == YOKE_POSITION;
}

/* A wire for each control. One that is not connected has the output UNWIRED. */
#define UNWIRED SIZE_MAX

static struct wire *wires_of_file(struct fleet *fleet, const yoke_group_info *claim)
{
    enum { OUTPUT, LOW, HIGH, OFF, PULSE_MIN, PULSE_MAX, KEY_COUNT };
    static const char *const keys[] = {"output",   "low",       "high",
                                       "disarmed", "pulse_min", "pulse_max"};
    const double *file[KEY_COUNT];
    for (size_t k = 0; k < KEY_COUNT; k++)
        file[k] = read_key(fleet, claim, keys[k]);
    struct wire *wires = ARENA_NEW(&fleet->arena, struct wire, claim->count);
    for (size_t i = 0; i < claim->count; i++) {
        const yoke_element_info *control = control_at(fleet, claim, i);
        double output = file[OUTPUT][i];
        wires[i] = (struct wire){
            .output = output >= 0 ? (size_t)fmin(output, UINT32_MAX) : UNWIRED,
            .element = i,
            .is_motor = !is_servo(control),
            .low = given_or(file[LOW][i], is_servo(control) ? control->lower : 0),
            .high = given_or(file[HIGH][i], control->upper),
            .off = file[OFF][i],
            .pulse_min = given_or(file[PULSE_MIN][i], 1000),
            .pulse_max = given_or(file[PULSE_MAX][i], 2000),
        };
    }
    return wires;
}

/* If the file connects nothing: first the rotors, or an MJCF file's motors, and then the servos. */
static void wire_in_order(const struct fleet *fleet, const yoke_group_info *claim,
                          struct wire *wires)
{
    size_t next = 0;
    for (size_t i = 0; i < claim->count; i++)
        if (wires[i].output != UNWIRED)
            return;
    for (size_t i = 0; i < claim->count; i++) {
        yoke_control_mode mode = control_at(fleet, claim, i)->mode;
        if (mode == YOKE_ROTOR || (mode == YOKE_ACTUATOR && wires[i].is_motor))
            wires[i].output = next++;
    }
    for (size_t i = 0; i < claim->count; i++)
        if (!wires[i].is_motor && isfinite(wires[i].high - wires[i].low))
            wires[i].output = next++;
}

/* One item of the setting `outputs`: "CONTROL=OUTPUT", "CONTROL=OUTPUT:LOW:HIGH" or "CONTROL=none".
 * CONTROL is a pattern for a label, or for "VEHICLE/LABEL". */
struct override {
    const char *text, *pattern;
    size_t output;
    double low, high; /* NaN: they stay */
    bool is_used;
    struct hint hint;
};

static int parse_override(struct fleet *fleet, const char *text, struct override *override)
{
    char *pattern = arena_text(&fleet->arena, text), *rest = text_cut_value(pattern);
    const char *output = strsep(&rest, ":"), *low = strsep(&rest, ":");
    uint64_t number;
    *override = (struct override){text, pattern, UNWIRED, NAN, NAN, .hint.wrong = pattern};
    if (output && !low && !strcmp(output, "none"))
        return 0;
    if (!output || !number_parse_whole(output, &number) ||
        number >= fleet->protocol->output_count ||
        (low && !(rest && number_parse(low, &override->low) &&
                  number_parse(rest, &override->high) && isfinite(override->high - override->low))))
        return report_error(&fleet->report, options_place("outputs", text),
                            "an item of 'outputs' is '%.100s'; expected CONTROL=OUTPUT, "
                            "CONTROL=OUTPUT:LOW:HIGH or CONTROL=none, with an output from 0 to %zu",
                            text, fleet->protocol->output_count - 1);
    override->output = (size_t)number;
    return 0;
}

static void apply_override(struct fleet *fleet, const yoke_group_info *claim,
                           struct override *override, struct wire *wires)
{
    for (size_t i = 0; i < claim->count; i++) {
        const char *label = control_at(fleet, claim, i)->label;
        if (strchr(override->pattern, '/'))
            label = arena_format(&fleet->arena, "%s/%s", claim->name, label);
        if (fnmatch(override->pattern, label, 0) != 0) {
            hint_offer(&override->hint, label);
            continue;
        }
        override->is_used = true;
        wires[i].output = override->output;
        wires[i].low = given_or(override->low, wires[i].low);
        wires[i].high = given_or(override->high, wires[i].high);
    }
}

/* Gives the vehicle those of the wires that are connected. */
static int keep_wires(struct fleet *fleet, struct vehicle *vehicle, const yoke_group_info *claim,
                      struct wire *wires)
{
    struct place place = options_place("outputs", NULL);
    vehicle->wires = wires;
    for (size_t i = 0; i < claim->count; i++) {
        struct wire wire = wires[i];
        const char *label = control_at(fleet, claim, i)->label;
        if (wire.output == UNWIRED)
            continue;
        if (wire.output >= fleet->protocol->output_count)
            return report_error(&fleet->report, place,
                                "'%s' of '%s' would take output %zu, and %s has only 0 to %zu; "
                                "give it another under 'outputs', or write %s=none there",
                                label, vehicle->name, wire.output, fleet->protocol->title,
                                fleet->protocol->output_count - 1, label);
        if (!isfinite(wire.high - wire.low))
            return report_error(&fleet->report, place,
                                "'%s' of '%s' has no limit to scale its output to; give it one, "
                                "such as a rotor's 'max_speed', or write %s=%zu:LOW:HIGH under "
                                "'outputs'",
                                label, vehicle->name, label, wire.output);
        wire.off = given_or(wire.off, wire.is_motor ? 0 : (wire.low + wire.high) / 2);
        wires[vehicle->wire_count++] = wire;
    }
    if (!vehicle->wire_count)
        return report_error(&fleet->report, place,
                            "'%s' has no rotor or servo for %s to drive; give it some, or connect "
                            "its controls under 'outputs'",
                            vehicle->name, fleet->protocol->title);
    return 0;
}

int wiring_build(struct fleet *fleet)
{
    size_t count = fleet->settings.outputs.count;
    struct override *overrides = ARENA_NEW(&fleet->arena, struct override, count);
    for (size_t i = 0; i < count; i++)
        if (parse_override(fleet, fleet->settings.outputs.items[i], &overrides[i]) < 0)
            return -1;
    FOR_EACH_VEHICLE (vehicle, fleet) {
        const yoke_group_info *claim = claim_of(fleet->tool, vehicle->name);
        if (!claim)
            return report_error(&fleet->report, options_place("objects", vehicle->name),
                                "'%s' has no controls for %s to drive; give it rotors or servos, "
                                "outside any group",
                                vehicle->name, fleet->protocol->title);
        struct wire *wires = wires_of_file(fleet, claim);
        wire_in_order(fleet, claim, wires);
        for (size_t i = 0; i < count; i++)
            apply_override(fleet, claim, &overrides[i], wires);
        if (keep_wires(fleet, vehicle, claim, wires) < 0)
            return -1;
    }
    for (struct override *each = overrides; each < overrides + count; each++)
        if (!each->is_used)
            return report_error(&fleet->report, options_place("outputs", each->text),
                                "'%.80s' matches no control of a vehicle; %s", each->pattern,
                                hint_text(&each->hint));
    return 0;
}

/* As items of the setting `outputs`, by rising output. */
static const char *describe_wires(struct fleet *fleet, const struct vehicle *vehicle)
{
    const yoke_group_info *claim = claim_of(fleet->tool, vehicle->name);
    const char *text = "";
    for (size_t output = 0; output < fleet->protocol->output_count; output++)
        for (size_t i = 0; i < vehicle->wire_count; i++)
            if (vehicle->wires[i].output == output)
                text = arena_format(&fleet->arena, "%s%s%s=%zu", text, *text ? ", " : "",
                                    control_at(fleet, claim, vehicle->wires[i].element)->label,
                                    output);
    return text;
}

void wiring_log(struct fleet *fleet)
{
    const char *previous = "";
    FOR_EACH_VEHICLE (vehicle, fleet) {
        const char *text = describe_wires(fleet, vehicle);
        if (strcmp(text, previous) != 0)
            log_line("yoke %s: '%s' has the outputs %s", fleet->protocol->name, vehicle->name,
                     text);
        previous = text;
    }
}

void wiring_apply(struct vehicle *vehicle)
{
    for (const struct wire *wire = vehicle->wires; wire < vehicle->wires + vehicle->wire_count;
         wire++) {
        double output = vehicle->session.outputs[wire->output];
        vehicle->controls[wire->element] =
            isnan(output)
                ? wire->off
                : wire->low + (wire->high - wire->low) * vehicle->protocol->fraction(wire, output);
    }
}
