/* Short names for what protobuf-c generates from proto/click/Messaging.proto. */
#ifndef YOKE_CLICK_WIRE_H
#define YOKE_CLICK_WIRE_H

#include "proto/click/Messaging.pb-c.h"
#include "shm/base/arena.h"

#define WIRE(name) Click__Protobuf__##name
#define DESCRIPTOR(name) (&click__protobuf__##name##__descriptor)
#define MESSAGE_TYPE(name) CLICK__PROTOBUF__MESSAGE_TYPE__##name##MessageType
#define VALUE_TYPE(name) CLICK__PROTOBUF__VALUE_TYPE__##name

typedef WIRE(MessageType) message_type;
typedef WIRE(ValueType) value_type;

/* An empty message. Its messageType, if it has one, is still to be set. */
static inline void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = arena_alloc(arena, 1, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

/* Adds an empty message to a repeated field or a map, and yields it. */
#define WIRE_APPEND(arena, message, field, name)                                                   \
    (*ARENA_APPEND((arena), (message)->field, (message)->n_##field) =                              \
         wire_new((arena), DESCRIPTOR(name)))

/* Adds a value to a repeated field. */
#define WIRE_ADD(arena, message, field, value)                                                     \
    (*ARENA_APPEND((arena), (message)->field, (message)->n_##field) = (value))

#endif
