/* An object's `controls` and `events`, which between them decide what moves each axis. */
#include <string.h>

#include "kernel/scene/parts.h"
#include "shm/base/text.h"

/* One object's controls while they are being read. */
struct wiring {
    struct model *model;
    struct object *object;
    const struct entry **events; /* for each axis, the event that moves it, or NULL */
    struct names names;
};

/* What one control or event says. */
struct terms {
    yoke_control_mode mode;
    const char *group;
    double kp, kd, max_effort;
};

static const struct terms DEFAULT_TERMS = {YOKE_EFFORT, NULL, NAN, NAN, INFINITY};

static int read_mode(struct loader *loader, const struct entry *entry, void *to)
{
    static const yoke_control_mode modes[] = {YOKE_NOT_A_CONTROL, YOKE_EFFORT,     YOKE_VELOCITY,
                                              YOKE_POSITION,      YOKE_PRESCRIBED, YOKE_ROTOR,
                                              YOKE_ACTUATOR};
    const char *words[COUNT_OF(modes)] = {"passive"};
    for (size_t i = 1; i < COUNT_OF(modes); i++)
        words[i] = yoke_control_mode_name(modes[i]);
    size_t index;
    if (read_choice(loader, entry, words, COUNT_OF(words), &index) < 0)
        return -1;
    *(yoke_control_mode *)to = modes[index];
    return 0;
}

static const struct key CONTROL_KEYS[] = {
    {"mode", read_mode, offsetof(struct terms, mode), .required = true},
    {.name = "value"},
    {"kp", read_not_negative, .offset = offsetof(struct terms, kp)},
    {"kd", read_not_negative, .offset = offsetof(struct terms, kd)},
    {"group", read_name, .offset = offsetof(struct terms, group)},
    {0},
};

static const struct key EVENT_KEYS[] = {
    {"active", .required = true},
    {"inactive", .required = true},
    {"max_effort", read_positive_limit, .offset = offsetof(struct terms, max_effort)},
    {"kp", read_not_negative, .offset = offsetof(struct terms, kp)},
    {"kd", read_not_negative, .offset = offsetof(struct terms, kd)},
    {"group", read_name, .offset = offsetof(struct terms, group)},
    {0},
};

/* A key that the mode would pass over in silence is most likely a mistake in the mode. */
static int refuse_idle_keys(struct loader *loader, const struct entry *entry,
                            yoke_control_mode mode)
{
    enum {
        CONTROLLED = ~(1 << YOKE_NOT_A_CONTROL),
        VELOCITY = 1 << YOKE_VELOCITY,
        POSITION = 1 << YOKE_POSITION
    };
    static const struct {
        const char *key;
        int modes;
        const char *words;
    } uses[] = {
        {"value", CONTROLLED, "effort, velocity or position"},
        {"group", CONTROLLED, "effort, velocity or position"},
        {"kd", VELOCITY | POSITION, "velocity or position"},
        {"kp", POSITION, "position"},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        const struct entry *given = entry_find(entry, uses[i].key);
        if (given && !(uses[i].modes & 1 << mode))
            return report_error(loader->report, given->place,
                                "'%s' does nothing in this mode; take it out, or use the mode %s",
                                given->key, uses[i].words);
    }
    return 0;
}

static struct control *add_control(struct loader *loader, const struct wiring *wiring,
                                   const char *label, const struct terms *terms)
{
    struct object *object = wiring->object;
    const char *claim = wiring->model->name;
    if (terms->group)
        claim = arena_format(loader->arena, "%s/%s", claim, terms->group);
    struct control *control = ARENA_APPEND(loader->arena, object->controls, object->control_count);
    *control = (struct control){.label = label, .mode = terms->mode, .claim = claim, .axis = NONE};
    return control;
}

/* Makes the axis follow the control that was added last. */
static void connect_motor(const struct wiring *wiring, size_t axis, const struct terms *terms)
{
    struct motor *motor = &wiring->object->motors[axis];
    motor->control = wiring->object->control_count - 1;
    motor->kp = terms->kp;
    motor->kd = terms->kd;
    motor->max_effort = fmin(motor->max_effort, terms->max_effort);
}

static struct control *add_axis_control(struct loader *loader, const struct wiring *wiring,
                                        size_t axis, const struct terms *terms)
{
    struct control *control = add_control(loader, wiring, wiring->model->axes[axis].name, terms);
    control->axis = axis;
    const struct control *own = device_control_of(wiring->object, axis);
    bool of_device = own && own->mode == terms->mode;
    if (of_device)
        control->unit = own->unit, control->lower = own->lower, control->upper = own->upper;
    control->initial = terms->mode == YOKE_EFFORT || of_device ? 0 : NAN;
    wiring->object->motors[axis].mode = terms->mode;
    connect_motor(wiring, axis, terms);
    return control;
}

static struct control *add_actuator(struct loader *loader, const struct wiring *wiring,
                                    size_t index, const struct terms *terms)
{
    const struct actuator *actuator = &wiring->model->native->actuators[index];
    struct control *control = add_control(loader, wiring, actuator->name, terms);
    control->axis = index;
    control->initial = actuator->initial;
    return control;
}

static int read_actuator(struct loader *loader, const struct entry *entry,
                         const struct wiring *wiring, const struct terms *terms)
{
    const struct native *native = wiring->model->native;
    const struct entry *value = entry_find(entry, "value");
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; native && i < native->actuator_count; i++) {
        if (!strcmp(native->actuators[i].name, entry->key)) {
            struct control *control = add_actuator(loader, wiring, i, terms);
            return value ? read_number(loader, value, &control->initial) : 0;
        }
    }
    for (size_t i = 0; native && i < native->actuator_count; i++)
        hint_offer(&hint, native->actuators[i].name);
    return report_error(loader->report, entry->place, "'%s' has no MJCF actuator '%.80s'; %s",
                        wiring->model->name, entry->key, hint_text(&hint));
}

/* The axis that the entry's key names; NONE, with an error, if nothing may move it. */
static size_t find_movable_axis(struct loader *loader, const struct entry *entry,
                                const struct wiring *wiring)
{
    size_t axis = find_independent_axis(loader, entry, &wiring->names);
    if (axis == NONE || wiring->model->held || wiring->object->motors[axis].mode != YOKE_PRESCRIBED)
        return axis;
    report_keep(loader->report, entry->place,
                "the joint '%s' is on a frozen loop; take it out, or use 'loops: close'",
                entry->key);
    return NONE;
}

static int read_control(struct loader *loader, const struct entry *entry,
                        const struct wiring *wiring)
{
    const struct model *model = wiring->model;
    struct terms terms = DEFAULT_TERMS;
    if ((entry->value->kind == NODE_MAP ? read_keys(loader, entry, CONTROL_KEYS, &terms)
                                        : read_mode(loader, entry, &terms.mode)) < 0 ||
        refuse_idle_keys(loader, entry, terms.mode) < 0)
        return -1;
    if (terms.mode == YOKE_ACTUATOR)
        return read_actuator(loader, entry, wiring, &terms);
    bool passive = terms.mode == YOKE_NOT_A_CONTROL;
    size_t axis = find_named_axis(loader, entry, &wiring->names);
    if (axis == NONE || ((!passive || model->axes[axis].leader == NONE) &&
                         find_movable_axis(loader, entry, wiring) == NONE))
        return -1;
    if (terms.mode == YOKE_ROTOR && !device_control_of(wiring->object, axis))
        return report_error(loader->report, entry->place,
                            "the joint '%s' is not a rotor; describe it under 'rotors'",
                            entry->key);
    if (wiring->events[axis])
        return report_error(loader->report, entry->place,
                            "the joint '%s' is moved by the event '%s'; take it out of 'controls'",
                            entry->key, wiring->events[axis]->key);
    if (passive) {
        wiring->object->motors[axis].mode = YOKE_NOT_A_CONTROL;
        return 0;
    }
    struct control *control = add_axis_control(loader, wiring, axis, &terms);
    const struct entry *value = entry_find(entry, "value");
    if (value && (terms.mode == YOKE_POSITION || terms.mode == YOKE_PRESCRIBED))
        return read_axis_position(loader, value, &model->axes[axis], &control->initial);
    return value ? read_number(loader, value, &control->initial) : 0;
}

static int check_same_joints(struct loader *loader, const struct entry *one,
                             const struct entry *other)
{
    for (size_t i = 0; i < one->value->count; i++) {
        const struct entry *target = &one->value->entries[i];
        if (!entry_find(other, target->key))
            return report_error(loader->report, target->place,
                                "'%.80s' has an '%s' target but no '%s' one; give it both",
                                target->key, one->key, other->key);
    }
    return 0;
}

/* Reads one side of an event, and takes its axes for that event. */
static int read_targets(struct loader *loader, const struct entry *event, bool active,
                        const struct wiring *wiring)
{
    const struct entry *targets = entry_find(event, active ? "active" : "inactive");
    if (targets->value->kind != NODE_MAP || !targets->value->count)
        return wrong_value(loader, targets, "at least one joint's position, as in {finger: 0.04}");
    for (size_t i = 0; i < targets->value->count; i++) {
        const struct entry *target = &targets->value->entries[i];
        size_t axis = find_movable_axis(loader, target, wiring);
        if (axis == NONE)
            return -1;
        if (wiring->events[axis] && wiring->events[axis] != event)
            return report_error(loader->report, target->place,
                                "the joint '%s' is already moved by the event '%s'; keep it in one",
                                target->key, wiring->events[axis]->key);
        wiring->events[axis] = event;
        struct motor *motor = &wiring->object->motors[axis];
        if (read_axis_position(loader, target, &wiring->model->axes[axis],
                               active ? &motor->active : &motor->inactive) < 0)
            return -1;
    }
    return 0;
}

static int read_event_targets(struct loader *loader, const struct entry *event,
                              const struct wiring *wiring)
{
    const struct entry *active = entry_find(event, "active");
    const struct entry *inactive = entry_find(event, "inactive");
    if (check_name(loader, "event", event->key, event->place) < 0 ||
        check_keys(loader, event, EVENT_KEYS) < 0 ||
        read_targets(loader, event, true, wiring) < 0 ||
        read_targets(loader, event, false, wiring) < 0 ||
        check_same_joints(loader, active, inactive) < 0)
        return -1;
    return check_same_joints(loader, inactive, active);
}

static int add_event(struct loader *loader, const struct entry *event, const struct wiring *wiring)
{
    const struct object *object = wiring->object;
    struct terms terms = DEFAULT_TERMS;
    terms.mode = YOKE_EVENT;
    if (read_keys(loader, event, EVENT_KEYS, &terms) < 0)
        return -1;
    for (size_t i = 0; i < object->control_count; i++)
        if (!strcmp(object->controls[i].label, event->key))
            return report_error(loader->report, event->place,
                                "the event '%s' has the name of a control; give it another",
                                event->key);
    add_control(loader, wiring, event->key, &terms);
    for (size_t axis = 0; axis < wiring->model->axis_count; axis++) {
        if (wiring->events[axis] == event) {
            connect_motor(wiring, axis, &terms);
            object->motors[axis].mode = YOKE_POSITION;
            wiring->model->axes[axis].position = object->motors[axis].inactive;
        }
    }
    return 0;
}

/* `map` may be NULL. */
static int for_each(struct loader *loader, const struct entry *map, const struct wiring *wiring,
                    int (*visit)(struct loader *, const struct entry *, const struct wiring *))
{
    if (map && expect_map(loader, map) < 0)
        return -1;
    for (size_t i = 0; map && i < map->value->count; i++)
        if (visit(loader, &map->value->entries[i], wiring) < 0)
            return -1;
    return 0;
}

static void add_default_controls(struct loader *loader, const struct wiring *wiring)
{
    const struct model *model = wiring->model;
    struct terms terms = DEFAULT_TERMS;
    terms.mode = YOKE_ACTUATOR;
    for (size_t i = 0; model->native && i < model->native->actuator_count; i++)
        add_actuator(loader, wiring, i, &terms);
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct control *own = device_control_of(wiring->object, i);
        terms.mode = own ? own->mode : YOKE_EFFORT;
        if (wiring->object->motors[i].mode == YOKE_POSITION && !wiring->events[i])
            add_axis_control(loader, wiring, i, &terms);
    }
}

/* Events take their axes before the controls do, but come after them in OBJ/control. */
static int wire(struct loader *loader, const struct entry *owner, const struct wiring *wiring)
{
    const struct entry *controls = entry_find(owner, "controls");
    const struct entry *events = entry_find(owner, "events");
    if (for_each(loader, events, wiring, read_event_targets) < 0 ||
        for_each(loader, controls, wiring, read_control) < 0)
        return -1;
    if (!controls)
        add_default_controls(loader, wiring);
    return for_each(loader, events, wiring, add_event);
}

int read_controls(struct loader *loader, const struct entry *owner, struct model *model,
                  struct object *object)
{
    struct wiring wiring = {model, object, .names = names_of(model)};
    wiring.events = ARENA_NEW(&wiring.names.arena, const struct entry *, model->axis_count);
    int result = wire(loader, owner, &wiring);
    arena_free(&wiring.names.arena);
    return result;
}
