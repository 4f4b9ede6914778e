#include "adapters/click/request.h"

#include <math.h>
#include <string.h>

#include "shm/base/text.h"

/* protobuf-c unpacks into a fixed pool, since two bytes on the wire can become a hundred. */
enum { POOL_WORDS = REQUEST_BYTES / sizeof(uint64_t) * 4 };

typedef WIRE(ControlMessage__Object) object_controls;

/* What the request says about one object. */
struct object_request {
    const object_controls *entry; /* NULL: nothing */
    const double *values;
};

struct request_reader {
    const struct mapping *mapping;
    struct object_request *requests; /* one for each object of the mapping */
    uint64_t *pool;                  /* each block follows a word that holds its size */
    size_t used;
    bool exhausted;
};

static void *pool_alloc(void *context, size_t size)
{
    struct request_reader *reader = context;
    size_t words = size / sizeof(uint64_t) + 2;
    if (words > POOL_WORDS - reader->used) {
        reader->exhausted = true;
        return NULL;
    }
    uint64_t *block = reader->pool + reader->used;
    reader->used += words;
    block[0] = size;
    return block + 1;
}

/* The pool is emptied as a whole, before the next message. */
static void pool_free(void *context, void *block)
{
    (void)context, (void)block;
}

/* protobuf-c does not keep a string's length, so "arm\0x" would pass for "arm". The size before its
 * block in the pool tells them apart. */
static bool has_embedded_nul(const char *key)
{
    return *key && ((const uint64_t *)(const void *)key)[-1] != strlen(key) + 1;
}

static const void *unpack(struct request_reader *reader, const ProtobufCMessageDescriptor *kind,
                          const void *bytes, size_t size, struct report *report)
{
    reader->used = 0;
    reader->exhausted = false;
    ProtobufCAllocator allocator = {pool_alloc, pool_free, reader};
    const void *message = protobuf_c_message_unpack(kind, &allocator, size, bytes);
    if (!message && reader->exhausted)
        report_keep(report, NOWHERE, "the request has too many fields; it must unpack into %zu MiB",
                    POOL_WORDS * sizeof(uint64_t) >> 20);
    else if (!message)
        report_keep(
            report, NOWHERE,
            "the request's %zu bytes are malformed or cut short; expected one Click message", size);
    return message;
}

static const struct control *find_event(const struct mapped_object *mapped, const char *name)
{
    for (size_t i = 0; i < mapped->event_count; i++)
        if (!strcmp(mapped->events[i].name, name))
            return &mapped->events[i];
    return NULL;
}

static int check_events(const struct mapped_object *mapped, const object_controls *entry,
                        struct report *report)
{
    for (size_t i = 0; i < entry->n_controlevents; i++) {
        const char *name = entry->controlevents[i]->key;
        if (find_event(mapped, name) && !has_embedded_nul(name))
            continue;
        struct hint hint = {.wrong = name};
        for (size_t j = 0; j < mapped->event_count; j++)
            hint_offer(&hint, mapped->events[j].name);
        return report_error(report, NOWHERE, "'%s' has no event named '%.80s'; %s", mapped->name,
                            name, hint_text(&hint));
    }
    return 0;
}

struct array {
    const char *name;
    yoke_control_mode mode; /* of the controls that it may carry */
    const double *values;
    size_t count;
};

/* Click has one array for all controls, `values`, and an older one for each kind. An older one is
 * used only if `values` is empty, and must then suit every control. */
static int choose_array(const struct mapped_object *mapped, const object_controls *entry,
                        struct array *chosen, struct report *report)
{
    const struct array older[] = {
        {"angles", YOKE_POSITION, entry->angles, entry->n_angles},
        {"angularVelocities", YOKE_VELOCITY, entry->angularvelocities, entry->n_angularvelocities},
        {"torques", YOKE_EFFORT, entry->torques, entry->n_torques},
    };
    *chosen = (struct array){"values", YOKE_NOT_A_CONTROL, entry->values, entry->n_values};
    for (size_t i = 0; i < COUNT_OF(older) && entry->n_values == 0; i++) {
        if (older[i].count == 0)
            continue;
        for (size_t j = 0; j < mapped->control_count; j++)
            if (mapped->controls[j].mode != older[i].mode)
                return report_error(report, NOWHERE,
                                    "'%s' got %s, but '%s' is under %s control; send values",
                                    mapped->name, older[i].name, mapped->controls[j].name,
                                    yoke_control_mode_name(mapped->controls[j].mode));
        *chosen = older[i];
    }
    return 0;
}

static int check_object(const struct mapped_object *mapped, struct object_request *request,
                        struct report *report)
{
    if (!request->entry && mapped->control_count == 0)
        return 0;
    if (!request->entry)
        return report_error(report, NOWHERE, "the object '%s' is missing; expected its %zu values",
                            mapped->name, mapped->control_count);
    struct array array;
    if (choose_array(mapped, request->entry, &array, report) < 0)
        return -1;
    if (array.count != mapped->control_count)
        return report_error(report, NOWHERE,
                            "'%s' got %zu %s; expected %zu, as in its controlsInOrder",
                            mapped->name, array.count, array.name, mapped->control_count);
    for (size_t i = 0; i < array.count; i++)
        if (!isfinite(array.values[i] / mapped->controls[i].scale))
            return report_error(report, NOWHERE, "'%s' of '%s' is %s; controls must be finite",
                                mapped->controls[i].name, mapped->name,
                                isnan(array.values[i]) ? "NaN" : "infinite");
    request->values = array.values;
    return check_events(mapped, request->entry, report);
}

static int refuse_object(const struct mapping *mapping, const char *name, struct report *report)
{
    struct hint hint = {.wrong = name};
    for (size_t i = 0; i < mapping->count; i++)
        hint_offer(&hint, mapping->objects[i].name);
    return report_error(report, NOWHERE, "there is no object named '%.80s'; %s", name,
                        hint_text(&hint));
}

/* As in any protobuf map, an entry may lack its value, and the last of one key counts. */
static int check_control(struct request_reader *reader, const WIRE(ControlMessage) * message,
                         struct report *report)
{
    static const object_controls empty = CLICK__PROTOBUF__CONTROL_MESSAGE__OBJECT__INIT;
    const struct mapping *mapping = reader->mapping;
    memset(reader->requests, 0, mapping->count * sizeof *reader->requests);
    for (size_t i = 0; i < message->n_objects; i++) {
        const WIRE(ControlMessage__ObjectsEntry) *entry = message->objects[i];
        const struct mapped_object *mapped = mapping_find(mapping, entry->key);
        if (!mapped || has_embedded_nul(entry->key))
            return refuse_object(mapping, entry->key, report);
        reader->requests[mapped - mapping->objects].entry = entry->value ? entry->value : &empty;
    }
    for (size_t i = 0; i < mapping->count; i++)
        if (check_object(&mapping->objects[i], &reader->requests[i], report) < 0)
            return -1;
    return MESSAGE_TYPE(Control);
}

static int check_version(const WIRE(HandshakeInitMessage) * message, struct report *report)
{
    if ((unsigned)message->version > CLICK__PROTOBUF__VERSION__CURRENT_VERSION)
        return report_error(report, NOWHERE, "version %d is not supported; expected version %d",
                            message->version, CLICK__PROTOBUF__VERSION__CURRENT_VERSION);
    return MESSAGE_TYPE(HandshakeInit);
}

int request_read(struct request_reader *reader, const void *bytes, size_t size,
                 struct report *report)
{
    const WIRE(SensorRequestMessage) *head =
        unpack(reader, DESCRIPTOR(sensor_request_message), bytes, size, report);
    if (!head)
        return -1;
    const void *message;
    switch (head->messagetype) {
    case MESSAGE_TYPE(HandshakeInit):
        message = unpack(reader, DESCRIPTOR(handshake_init_message), bytes, size, report);
        return message ? check_version(message, report) : -1;
    case MESSAGE_TYPE(Control):
        message = unpack(reader, DESCRIPTOR(control_message), bytes, size, report);
        return message ? check_control(reader, message, report) : -1;
    case MESSAGE_TYPE(Error):
        message = unpack(reader, DESCRIPTOR(error_message), bytes, size, report);
        return message ? MESSAGE_TYPE(Error) : -1;
    case MESSAGE_TYPE(SensorRequest):
    case MESSAGE_TYPE(Reset):
        return (int)head->messagetype;
    default:
        return report_error(report, NOWHERE,
                            "message type %d is not a request; expected HandshakeInit, "
                            "SensorRequest, Control, Reset or Error",
                            head->messagetype);
    }
}

void request_apply(const struct request_reader *reader)
{
    for (size_t i = 0; i < reader->mapping->count; i++) {
        const struct mapped_object *mapped = &reader->mapping->objects[i];
        const struct object_request *request = &reader->requests[i];
        if (!request->entry)
            continue;
        for (size_t j = 0; j < mapped->control_count; j++)
            *mapped->controls[j].draft = request->values[j] / mapped->controls[j].scale;
        for (size_t j = 0; j < request->entry->n_controlevents; j++) {
            const WIRE(ControlMessage__Object__ControlEventsEntry) *event =
                request->entry->controlevents[j];
            *find_event(mapped, event->key)->draft = event->value != 0;
        }
    }
}

struct request_reader *request_reader_new(const struct mapping *mapping, struct arena *arena)
{
    struct request_reader *reader = ARENA_NEW(arena, struct request_reader, 1);
    reader->mapping = mapping;
    reader->requests = ARENA_NEW(arena, struct object_request, mapping->count);
    reader->pool = ARENA_NEW(arena, uint64_t, POOL_WORDS);
    return reader;
}
