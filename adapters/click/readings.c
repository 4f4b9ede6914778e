/* The SensorMessage. Its arrays point into the frame, so that packing needs no copy. */
#include "adapters/click/replies.h"
#include "shm/base/spatial.h"

typedef WIRE(SensorMessage__Object) object_readings;
typedef WIRE(SensorMessage__Sensor) reading;
typedef WIRE(SensorMessage__Vec3) vector;

#define MEMBER(name) CLICK__PROTOBUF__SENSOR_MESSAGE__SENSOR__VALUE_##name

/* How a place in the message gets its value from a signal. */
enum binding_kind {
    BIND_ARRAY,  /* double *: the signal itself */
    BIND_NUMBER, /* double: its one element, which the message holds by value */
    BIND_FLAG,   /* protobuf_c_boolean */
    BIND_RPY,    /* double[3]: the rotation of a pose */
};

struct binding {
    enum binding_kind kind;
    yoke_signal signal;
    void *place;
};

static const struct {
    WIRE(SensorMessage__Sensor__ValueCase) member;
    enum binding_kind kind;
} MEMBERS[] = {
    [VALUE_TYPE(Angle)] = {MEMBER(ANGLE), BIND_NUMBER},
    [VALUE_TYPE(AngularVelocity1D)] = {MEMBER(ANGULAR_VELOCITY1D), BIND_NUMBER},
    [VALUE_TYPE(Torque1D)] = {MEMBER(TORQUE1D), BIND_NUMBER},
    [VALUE_TYPE(Force1D)] = {MEMBER(FORCE1D), BIND_NUMBER},
    [VALUE_TYPE(Activated)] = {MEMBER(ACTIVATED), BIND_FLAG},
    [VALUE_TYPE(Position)] = {MEMBER(POSITION), BIND_ARRAY},
    [VALUE_TYPE(RPY)] = {MEMBER(RPY), BIND_ARRAY},
    [VALUE_TYPE(Velocity3D)] = {MEMBER(VELOCITY3D), BIND_ARRAY},
    [VALUE_TYPE(AngularVelocity3D)] = {MEMBER(ANGULAR_VELOCITY3D), BIND_ARRAY},
    [VALUE_TYPE(Acceleration3D)] = {MEMBER(ACCELERATION3D), BIND_ARRAY},
    [VALUE_TYPE(AngularAcceleration3D)] = {MEMBER(ANGULAR_ACCELERATION3D), BIND_ARRAY},
    [VALUE_TYPE(Force3D)] = {MEMBER(FORCE3D), BIND_ARRAY},
    [VALUE_TYPE(Torque3D)] = {MEMBER(TORQUE3D), BIND_ARRAY},
};

struct readings {
    struct arena *arena;
    WIRE(SensorMessage) * message;
    struct binding *bindings;
    size_t binding_count;
    uint8_t *buffer;
};

static void add_binding(struct readings *readings, enum binding_kind kind, yoke_signal signal,
                        void *place)
{
    *ARENA_APPEND(readings->arena, readings->bindings, readings->binding_count) =
        (struct binding){kind, signal, place};
}

static vector *new_vector(struct arena *arena)
{
    vector *made = wire_new(arena, DESCRIPTOR(sensor_message__vec3));
    made->n_arr = 3;
    return made;
}

/* The oneof's members share their storage, so `angle`, `activated` and `position` serve for every
 * number, flag and vector. */
static reading *new_reading(struct readings *readings, struct quantity quantity)
{
    reading *made = wire_new(readings->arena, DESCRIPTOR(sensor_message__sensor));
    enum binding_kind kind = MEMBERS[quantity.type].kind;
    made->value_case = MEMBERS[quantity.type].member;
    void *place = kind == BIND_FLAG ? (void *)&made->activated : (void *)&made->angle;
    if (kind == BIND_ARRAY) {
        made->position = new_vector(readings->arena);
        place = &made->position->arr;
    }
    add_binding(readings, kind, quantity.signal, place);
    return made;
}

static void add_pose(struct readings *readings, object_readings *object, yoke_signal pose)
{
    struct arena *arena = readings->arena;
    WIRE_ADD(arena, object, objectsensors,
             new_reading(readings, (struct quantity){VALUE_TYPE(Position), pose}));
    reading *rotation = WIRE_APPEND(arena, object, objectsensors, sensor_message__sensor);
    rotation->value_case = MEMBER(RPY);
    rotation->rpy = new_vector(arena);
    rotation->rpy->arr = ARENA_NEW(arena, double, 3);
    add_binding(readings, BIND_RPY, pose, rotation->rpy->arr);
}

static void add_joints(struct readings *readings, object_readings *object,
                       const struct mapped_object *mapped)
{
    if (mapped->axis_count == 0)
        return;
    object->n_anglesensors = mapped->axis_count;
    object->n_angularvelocitysensors = mapped->axis_count;
    object->n_torquesensors = mapped->axis_count;
    add_binding(readings, BIND_ARRAY, mapped->joints[JOINT_POSITION], &object->anglesensors);
    add_binding(readings, BIND_ARRAY, mapped->joints[JOINT_VELOCITY],
                &object->angularvelocitysensors);
    add_binding(readings, BIND_ARRAY, mapped->joints[JOINT_EFFORT], &object->torquesensors);
    for (size_t i = 0; mapped->wrenches && i < mapped->axis_count; i++) {
        vector *force = new_vector(readings->arena);
        WIRE_ADD(readings->arena, object, forcesensors, force);
        add_binding(readings, BIND_ARRAY, mapped->wrenches[i], &force->arr);
    }
}

static void add_sensor(struct readings *readings, object_readings *object,
                       const struct sensor *sensor)
{
    struct arena *arena = readings->arena;
    WIRE(SensorMessage__Object__SensorsEntry) *entry =
        WIRE_APPEND(arena, object, sensors, sensor_message__object__sensors_entry);
    entry->key = sensor->name;
    entry->value = wire_new(arena, DESCRIPTOR(sensor_message__sensors));
    for (size_t i = 0; i < sensor->quantity_count; i++)
        WIRE_ADD(arena, entry->value, sensor, new_reading(readings, sensor->quantities[i]));
}

static void add_object(struct readings *readings, const struct mapped_object *mapped)
{
    WIRE(SensorMessage__ObjectsEntry) *entry =
        WIRE_APPEND(readings->arena, readings->message, objects, sensor_message__objects_entry);
    entry->key = mapped->name;
    entry->value = wire_new(readings->arena, DESCRIPTOR(sensor_message__object));
    add_joints(readings, entry->value, mapped);
    add_pose(readings, entry->value, mapped->pose);
    for (size_t i = 0; i < mapped->sensor_count; i++)
        add_sensor(readings, entry->value, &mapped->sensors[i]);
}

struct readings *readings_new(const struct mapping *mapping, struct arena *arena)
{
    WIRE(SensorMessage) *message = wire_new(arena, DESCRIPTOR(sensor_message));
    struct readings *readings = ARENA_NEW(arena, struct readings, 1);
    *readings = (struct readings){.arena = arena, .message = message};
    message->messagetype = MESSAGE_TYPE(Sensor);
    for (size_t i = 0; i < mapping->count; i++)
        add_object(readings, &mapping->objects[i]);
    /* Only the time can change the size: a time of 0 takes no room. */
    message->simvars = wire_new(arena, DESCRIPTOR(sensor_message__simulation_variables));
    message->simvars->simulatedtime = 1;
    readings->buffer = arena_alloc(arena, protobuf_c_message_get_packed_size(&message->base), 1);
    return readings;
}

static void apply_binding(const struct binding *binding, const yoke_frame *frame)
{
    const double *values = yoke_values(frame, binding->signal);
    switch (binding->kind) {
    case BIND_ARRAY:
        *(double **)binding->place = (double *)values; /* packing only reads */
        break;
    case BIND_NUMBER:
        *(double *)binding->place = values[0];
        break;
    case BIND_FLAG:
        *(protobuf_c_boolean *)binding->place = values[0] != 0;
        break;
    case BIND_RPY:
        vec3_store(binding->place, quat_to_rpy(quat_load(values + 3)));
        break;
    }
}

struct bytes readings_pack(struct readings *readings, const yoke_frame *frame)
{
    for (size_t i = 0; i < readings->binding_count; i++)
        apply_binding(&readings->bindings[i], frame);
    readings->message->simvars->simulatedtime = frame->time;
    size_t size = protobuf_c_message_pack(&readings->message->base, readings->buffer);
    return (struct bytes){readings->buffer, size};
}
