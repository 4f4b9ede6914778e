/* The HandshakeMessage. It names the numbers that readings.c sends, in the same order. */
#include "adapters/click/replies.h"

typedef WIRE(HandshakeMessage__Object) description;

static void describe_controls(description *object, const struct mapped_object *mapped,
                              struct arena *arena)
{
    for (size_t i = 0; i < mapped->control_count; i++) {
        WIRE_ADD(arena, object, controlsinorder, mapped->controls[i].name);
        WIRE_ADD(arena, object, controltypesinorder, mapped->controls[i].type);
    }
    for (size_t i = 0; i < mapped->event_count; i++) {
        WIRE(HandshakeMessage__Object__ControlEventsEntry) *entry = WIRE_APPEND(
            arena, object, controlevents, handshake_message__object__control_events_entry);
        entry->key = mapped->events[i].name;
        entry->value = mapped->events[i].type;
    }
}

static void describe_joints(description *object, const struct mapped_object *mapped,
                            struct arena *arena)
{
    if (mapped->axis_count == 0)
        return;
    object->jointsensorsinorder = mapped->axes;
    object->n_jointsensorsinorder = mapped->axis_count;
    WIRE_ADD(arena, object, jointsensors, VALUE_TYPE(Angle));
    WIRE_ADD(arena, object, jointsensors, VALUE_TYPE(AngularVelocity1D));
    WIRE_ADD(arena, object, jointsensors, VALUE_TYPE(Torque1D));
    if (mapped->wrenches)
        WIRE_ADD(arena, object, jointsensors, VALUE_TYPE(Force3D));
}

static void describe_sensor(description *object, const struct sensor *sensor, struct arena *arena)
{
    WIRE(HandshakeMessage__Object__SensorsEntry) *entry =
        WIRE_APPEND(arena, object, sensors, handshake_message__object__sensors_entry);
    entry->key = sensor->name;
    entry->value = wire_new(arena, DESCRIPTOR(handshake_message__sensors));
    for (size_t i = 0; i < sensor->quantity_count; i++)
        WIRE_ADD(arena, entry->value, types, sensor->quantities[i].type);
}

static description *describe(const struct mapped_object *mapped, struct arena *arena)
{
    description *object = wire_new(arena, DESCRIPTOR(handshake_message__object));
    describe_controls(object, mapped, arena);
    describe_joints(object, mapped, arena);
    WIRE_ADD(arena, object, objectsensors, VALUE_TYPE(Position));
    WIRE_ADD(arena, object, objectsensors, VALUE_TYPE(RPY));
    for (size_t i = 0; i < mapped->sensor_count; i++)
        describe_sensor(object, &mapped->sensors[i], arena);
    return object;
}

static value_type common_control_type(const struct mapping *mapping)
{
    const struct control *first = NULL;
    for (size_t i = 0; i < mapping->count; i++) {
        for (size_t j = 0; j < mapping->objects[i].control_count; j++) {
            const struct control *control = &mapping->objects[i].controls[j];
            first = first ? first : control;
            if (control->type != first->type)
                return VALUE_TYPE(Multiple);
        }
    }
    return first ? first->type : VALUE_TYPE(Multiple);
}

struct bytes handshake_pack(const struct mapping *mapping, double time_step, struct arena *arena)
{
    WIRE(HandshakeMessage) *message = wire_new(arena, DESCRIPTOR(handshake_message));
    message->messagetype = MESSAGE_TYPE(Handshake);
    message->version = CLICK__PROTOBUF__VERSION__CURRENT_VERSION;
    message->controltype = common_control_type(mapping);
    message->simsettings = wire_new(arena, DESCRIPTOR(handshake_message__simulation_settings));
    message->simsettings->timestep = time_step;
    for (size_t i = 0; i < mapping->count; i++) {
        WIRE(HandshakeMessage__ObjectsEntry) *entry =
            WIRE_APPEND(arena, message, objects, handshake_message__objects_entry);
        entry->key = mapping->objects[i].name;
        entry->value = describe(&mapping->objects[i], arena);
    }
    uint8_t *data = arena_alloc(arena, protobuf_c_message_get_packed_size(&message->base), 1);
    return (struct bytes){data, protobuf_c_message_pack(&message->base, data)};
}
