/* An object's `controls` and `events`, which between them decide what moves each axis. */
#include <string.h>

#include "kernel/scene/readers.h"
#include "shm/base/text.h"

/* One object's controls while they are being read. */
struct control_reader {
    struct model *model;
    struct object *object;
    const struct entry **events; /* for each axis, the event that moves it, or NULL */
    struct names names;
};

/* What one control or event says. */
struct control_settings {
    yoke_control_mode mode;
    const char *group;
    double kp, kd, max_effort;
};

static const struct control_settings DEFAULT_SETTINGS = {YOKE_EFFORT, NULL, NAN, NAN, INFINITY};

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

const struct key CONTROL_KEYS[] = {
    {"mode", read_mode, offsetof(struct control_settings, mode), .required = true,
     DOC("`effort` or `velocity` or `position` or `prescribed` or `rotor` or `actuator` or "
         "`passive` or `model`",
         "", "What the control's number means.")},
    {"value", DOC("value",
                  "`0` for an effort or a rotor, the file's for an actuator, and otherwise the "
                  "initial state",
                  "The value that applies until a controller commits another.")},
    {"kp", read_not_negative, offsetof(struct control_settings, kp),
     DOC("number from 0", "tuned from the model",
         "A position servo's effort for each unit of position error.")},
    {"kd", read_not_negative, offsetof(struct control_settings, kd),
     DOC("number from 0", "tuned from the model",
         "A position or velocity servo's effort for each unit of speed error.")},
    {"delay", DOC("number from 0", "`0`", "The seconds after which a new value takes effect.")},
    {"lag", DOC("number from 0", "`0`", "The time constant of a first-order lag, in seconds.")},
    {"backlash", DOC("value from 0", "`0`",
                     "The width of a gap that the value must cross before the output follows.")},
    {"group", read_name, offsetof(struct control_settings, group),
     DOC("text", "",
         "Controllers then claim it apart from the object's other controls, as `OBJECT/GROUP`.")},
    {0},
};

const struct key EVENT_KEYS[] = {
    {"active", .required = true,
     DOC("map of position", "", "The position of each of its joints while it is on.")},
    {"inactive", .required = true,
     DOC("map of position", "", "The positions of the same joints while it is off.")},
    {"delay", DOC("number from 0", "`0`", "The seconds after which a change takes effect.")},
    {"max_effort", read_positive_limit, offsetof(struct control_settings, max_effort),
     DOC("number above 0 or infinity", "the joints' own",
         "Lowers the joints' limit of torque or force.")},
    {"kp", read_not_negative, offsetof(struct control_settings, kp),
     DOC("number from 0", "tuned from the model", "The effort for each unit of position error.")},
    {"kd", read_not_negative, offsetof(struct control_settings, kd),
     DOC("number from 0", "tuned from the model", "The effort for each unit of speed error.")},
    {"group", read_name, offsetof(struct control_settings, group),
     DOC("text", "",
         "Controllers then claim it apart from the object's other controls, as `OBJECT/GROUP`.")},
    {0},
};

/* A key that the mode would pass over in silence is most likely a mistake in the mode. */
static int refuse_unused_keys(struct loader *loader, const struct entry *entry,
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
        {"delay", CONTROLLED, "effort, velocity or position"},
        {"lag", CONTROLLED, "effort, velocity or position"},
        {"backlash", CONTROLLED, "effort, velocity or position"},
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

static struct control *add_control(struct loader *loader, const struct control_reader *reader,
                                   const char *label, const struct control_settings *settings)
{
    struct object *object = reader->object;
    const char *claim = reader->model->name;
    if (settings->group)
        claim = arena_format(loader->arena, "%s/%s", claim, settings->group);
    struct control *control = ARENA_APPEND(loader->arena, object->controls, object->control_count);
    *control =
        (struct control){.label = label, .mode = settings->mode, .claim = claim, .axis = NONE};
    return control;
}

/* Makes the axis follow the control that was added last. */
static void connect_motor(const struct control_reader *reader, size_t axis,
                          const struct control_settings *settings)
{
    struct motor *motor = &reader->object->motors[axis];
    motor->control = reader->object->control_count - 1;
    motor->kp = settings->kp;
    motor->kd = settings->kd;
    motor->max_effort = fmin(motor->max_effort, settings->max_effort);
}

static struct control *add_axis_control(struct loader *loader, const struct control_reader *reader,
                                        size_t axis, const struct control_settings *settings)
{
    struct control *control = add_control(loader, reader, reader->model->axes[axis].name, settings);
    control->axis = axis;
    const struct control *own = device_control_of(reader->object, axis);
    bool of_device = own && own->mode == settings->mode;
    if (of_device)
        control->unit = own->unit, control->lower = own->lower, control->upper = own->upper;
    control->initial = settings->mode == YOKE_EFFORT || of_device ? 0 : NAN;
    reader->object->motors[axis].mode = settings->mode;
    connect_motor(reader, axis, settings);
    return control;
}

static struct control *add_actuator(struct loader *loader, const struct control_reader *reader,
                                    size_t index, const struct control_settings *settings)
{
    const struct actuator *actuator = &reader->model->native->actuators[index];
    struct control *control = add_control(loader, reader, actuator->name, settings);
    control->axis = index;
    control->initial = NAN;
    return control;
}

static int read_actuator(struct loader *loader, const struct entry *entry,
                         const struct control_reader *reader,
                         const struct control_settings *settings)
{
    const struct native *native = reader->model->native;
    const struct entry *value = entry_find(entry, "value");
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; native && i < native->actuator_count; i++) {
        if (!strcmp(native->actuators[i].name, entry->key)) {
            struct control *control = add_actuator(loader, reader, i, settings);
            if (read_control_filter(loader, entry, NULL, reader->object) < 0)
                return -1;
            return value ? read_number(loader, value, &control->initial) : 0;
        }
    }
    for (size_t i = 0; native && i < native->actuator_count; i++)
        hint_offer(&hint, native->actuators[i].name);
    return report_error(loader->report, entry->place, "'%s' has no MJCF actuator '%.80s'; %s",
                        reader->model->name, entry->key, hint_text(&hint));
}

/* The axis that the entry's key names; NONE, with an error, if nothing may move it. */
static size_t find_movable_axis(struct loader *loader, const struct entry *entry,
                                const struct control_reader *reader)
{
    size_t axis = find_independent_axis(loader, entry, &reader->names);
    if (axis == NONE || reader->model->held || reader->object->motors[axis].mode != YOKE_PRESCRIBED)
        return axis;
    report_keep(loader->report, entry->place,
                "the joint '%s' is on a frozen loop; take it out, or use 'loops: close'",
                entry->key);
    return NONE;
}

static int read_control(struct loader *loader, const struct entry *entry,
                        const struct control_reader *reader)
{
    const struct model *model = reader->model;
    struct control_settings settings = DEFAULT_SETTINGS;
    if ((entry->value->kind == NODE_MAP ? read_keys(loader, entry, CONTROL_KEYS, &settings)
                                        : read_mode(loader, entry, &settings.mode)) < 0 ||
        refuse_unused_keys(loader, entry, settings.mode) < 0)
        return -1;
    if (settings.mode == YOKE_ACTUATOR)
        return read_actuator(loader, entry, reader, &settings);
    bool passive = settings.mode == YOKE_NOT_A_CONTROL;
    size_t axis = find_named_axis(loader, entry, &reader->names);
    if (axis == NONE || ((!passive || model->axes[axis].leader == NONE) &&
                         find_movable_axis(loader, entry, reader) == NONE))
        return -1;
    const struct control *own = device_control_of(reader->object, axis);
    if (settings.mode == YOKE_ROTOR && (!own || own->mode != YOKE_ROTOR))
        return report_error(loader->report, entry->place,
                            "the joint '%s' is not a rotor; describe it under 'rotors'",
                            entry->key);
    if (reader->events[axis])
        return report_error(loader->report, entry->place,
                            "the joint '%s' is moved by the event '%s'; take it out of 'controls'",
                            entry->key, reader->events[axis]->key);
    if (passive) {
        reader->object->motors[axis].mode = YOKE_NOT_A_CONTROL;
        return 0;
    }
    struct control *control = add_axis_control(loader, reader, axis, &settings);
    const struct entry *value = entry_find(entry, "value");
    bool is_position = settings.mode == YOKE_POSITION || settings.mode == YOKE_PRESCRIBED;
    bool is_angular = !model->axes[axis].slides && settings.mode != YOKE_EFFORT;
    if (read_control_filter(loader, entry,
                            !is_angular   ? NULL
                            : is_position ? "rad"
                                          : "rad/s",
                            reader->object) < 0)
        return -1;
    if (value && is_position)
        return read_axis_position(loader, value, &model->axes[axis], &control->initial);
    if (value && settings.mode != YOKE_EFFORT)
        return read_axis_velocity(loader, value, &model->axes[axis], read_number,
                                  &control->initial);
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
                        const struct control_reader *reader)
{
    const struct entry *targets = entry_find(event, active ? "active" : "inactive");
    if (targets->value->kind != NODE_MAP || !targets->value->count)
        return wrong_value(loader, targets, "at least one joint's position, as in {finger: 0.04}");
    for (size_t i = 0; i < targets->value->count; i++) {
        const struct entry *target = &targets->value->entries[i];
        size_t axis = find_movable_axis(loader, target, reader);
        if (axis == NONE)
            return -1;
        if (reader->events[axis] && reader->events[axis] != event)
            return report_error(loader->report, target->place,
                                "the joint '%s' is already moved by the event '%s'; keep it in one",
                                target->key, reader->events[axis]->key);
        reader->events[axis] = event;
        struct motor *motor = &reader->object->motors[axis];
        if (read_axis_position(loader, target, &reader->model->axes[axis],
                               active ? &motor->active : &motor->inactive) < 0)
            return -1;
    }
    return 0;
}

static int read_event_targets(struct loader *loader, const struct entry *event,
                              const struct control_reader *reader)
{
    const struct entry *active = entry_find(event, "active");
    const struct entry *inactive = entry_find(event, "inactive");
    if (check_name(loader, "event", event->key, event->place) < 0 ||
        check_keys(loader, event, EVENT_KEYS) < 0 ||
        read_targets(loader, event, true, reader) < 0 ||
        read_targets(loader, event, false, reader) < 0 ||
        check_same_joints(loader, active, inactive) < 0)
        return -1;
    return check_same_joints(loader, inactive, active);
}

static int add_event(struct loader *loader, const struct entry *event,
                     const struct control_reader *reader)
{
    const struct object *object = reader->object;
    struct control_settings settings = DEFAULT_SETTINGS;
    settings.mode = YOKE_EVENT;
    if (read_keys(loader, event, EVENT_KEYS, &settings) < 0)
        return -1;
    for (size_t i = 0; i < object->control_count; i++)
        if (!strcmp(object->controls[i].label, event->key))
            return report_error(loader->report, event->place,
                                "the event '%s' has the name of a control; give it another",
                                event->key);
    add_control(loader, reader, event->key, &settings);
    for (size_t axis = 0; axis < reader->model->axis_count; axis++) {
        if (reader->events[axis] == event) {
            connect_motor(reader, axis, &settings);
            object->motors[axis].mode = YOKE_POSITION;
            reader->model->axes[axis].position = object->motors[axis].inactive;
        }
    }
    return read_control_filter(loader, event, NULL, reader->object);
}

/* `map` may be NULL. */
static int
for_each(struct loader *loader, const struct entry *map, const struct control_reader *reader,
         int (*visit)(struct loader *, const struct entry *, const struct control_reader *))
{
    if (map && expect_map(loader, map) < 0)
        return -1;
    for (size_t i = 0; map && i < map->value->count; i++)
        if (visit(loader, &map->value->entries[i], reader) < 0)
            return -1;
    return 0;
}

static void add_default_controls(struct loader *loader, const struct control_reader *reader)
{
    const struct model *model = reader->model;
    struct control_settings settings = DEFAULT_SETTINGS;
    settings.mode = YOKE_ACTUATOR;
    for (size_t i = 0; model->native && i < model->native->actuator_count; i++)
        add_actuator(loader, reader, i, &settings);
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct control *own = device_control_of(reader->object, i);
        settings.mode = own ? own->mode : YOKE_EFFORT;
        if (reader->object->motors[i].mode == YOKE_POSITION && !reader->events[i])
            add_axis_control(loader, reader, i, &settings);
    }
}

/* Events take their axes before the controls do, but come after them in OBJ/control. */
static int read_all(struct loader *loader, const struct entry *owner,
                    const struct control_reader *reader)
{
    const struct entry *controls = entry_find(owner, "controls");
    const struct entry *events = entry_find(owner, "events");
    if (for_each(loader, events, reader, read_event_targets) < 0 ||
        expand_controls(loader, &controls, reader->model, reader->object, reader->events) < 0 ||
        for_each(loader, controls, reader, read_control) < 0)
        return -1;
    if (!controls)
        add_default_controls(loader, reader);
    return for_each(loader, events, reader, add_event);
}

int read_controls(struct loader *loader, const struct entry *owner, struct model *model,
                  struct object *object)
{
    struct control_reader reader = {model, object, .names = names_of(model)};
    reader.events = ARENA_NEW(&reader.names.arena, const struct entry *, model->axis_count);
    int result = read_all(loader, owner, &reader);
    arena_free(&reader.names.arena);
    return result;
}
