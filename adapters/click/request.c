#include "adapters/click/request.h"

#include <math.h>
#include <string.h>

#include "shm/base/text.h"

/* Two bytes on the wire can unpack to a hundred, so unpacking has a bound of its own. */
enum { POOL_WORDS = REQUEST_BYTES / sizeof(uint64_t) * 4 };

typedef WIRE(ControlMessage__Object) object_controls;

/* What the request says about one actor. */
struct order {
    const object_controls *entry; /* NULL: nothing */
    const double *values;
};

struct request_reader {
    const struct cast *cast;
    struct order *orders; /* parallel to the actors */
    uint64_t *pool;       /* each block follows a word that holds its size */
    size_t used;
    bool exhausted;
};

static void *pool_take(void *context, size_t size)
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
static void pool_keep(void *context, void *block)
{
    (void)context, (void)block;
}

/* protobuf-c drops a string's length, so "arm\0x" would pass for "arm". Its block still has it. */
static bool is_cut_short(const char *key)
{
    return *key && ((const uint64_t *)(const void *)key)[-1] != strlen(key) + 1;
}

static const void *unpack(struct request_reader *reader, const ProtobufCMessageDescriptor *kind,
                          const void *bytes, size_t size, struct report *report)
{
    reader->used = 0;
    reader->exhausted = false;
    ProtobufCAllocator allocator = {pool_take, pool_keep, reader};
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

static const struct control *find_event(const struct actor *actor, const char *name)
{
    for (size_t i = 0; i < actor->event_count; i++)
        if (!strcmp(actor->events[i].name, name))
            return &actor->events[i];
    return NULL;
}

static int check_events(const struct actor *actor, const object_controls *entry,
                        struct report *report)
{
    for (size_t i = 0; i < entry->n_controlevents; i++) {
        const char *name = entry->controlevents[i]->key;
        if (find_event(actor, name) && !is_cut_short(name))
            continue;
        struct hint hint = {.wrong = name};
        for (size_t j = 0; j < actor->event_count; j++)
            hint_offer(&hint, actor->events[j].name);
        return report_error(report, NOWHERE, "'%s' has no event named '%.80s'; %s", actor->name,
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

/* `values` wins; else the one older array that is filled, if it suits every control. */
static int choose_array(const struct actor *actor, const object_controls *entry,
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
        for (size_t j = 0; j < actor->control_count; j++)
            if (actor->controls[j].mode != older[i].mode)
                return report_error(report, NOWHERE,
                                    "'%s' got %s, but '%s' is under %s control; send values",
                                    actor->name, older[i].name, actor->controls[j].name,
                                    yoke_control_mode_name(actor->controls[j].mode));
        *chosen = older[i];
    }
    return 0;
}

static int check_order(const struct actor *actor, struct order *order, struct report *report)
{
    if (!order->entry && actor->control_count == 0)
        return 0;
    if (!order->entry)
        return report_error(report, NOWHERE, "the object '%s' is missing; expected its %zu values",
                            actor->name, actor->control_count);
    struct array array;
    if (choose_array(actor, order->entry, &array, report) < 0)
        return -1;
    if (array.count != actor->control_count)
        return report_error(report, NOWHERE,
                            "'%s' got %zu %s; expected %zu, as in its controlsInOrder", actor->name,
                            array.count, array.name, actor->control_count);
    for (size_t i = 0; i < array.count; i++)
        if (!isfinite(array.values[i]))
            return report_error(report, NOWHERE, "'%s' of '%s' is %s; controls must be finite",
                                actor->controls[i].name, actor->name,
                                isnan(array.values[i]) ? "NaN" : "infinite");
    order->values = array.values;
    return check_events(actor, order->entry, report);
}

static int refuse_object(const struct cast *cast, const char *name, struct report *report)
{
    struct hint hint = {.wrong = name};
    for (size_t i = 0; i < cast->count; i++)
        hint_offer(&hint, cast->actors[i].name);
    return report_error(report, NOWHERE, "there is no object named '%.80s'; %s", name,
                        hint_text(&hint));
}

/* As in any protobuf map, an entry may lack its value, and the last of one key counts. */
static int check_control(struct request_reader *reader, const WIRE(ControlMessage) * message,
                         struct report *report)
{
    static const object_controls empty = CLICK__PROTOBUF__CONTROL_MESSAGE__OBJECT__INIT;
    const struct cast *cast = reader->cast;
    memset(reader->orders, 0, cast->count * sizeof *reader->orders);
    for (size_t i = 0; i < message->n_objects; i++) {
        const WIRE(ControlMessage__ObjectsEntry) *entry = message->objects[i];
        const struct actor *actor = cast_find(cast, entry->key);
        if (!actor || is_cut_short(entry->key))
            return refuse_object(cast, entry->key, report);
        reader->orders[actor - cast->actors].entry = entry->value ? entry->value : &empty;
    }
    for (size_t i = 0; i < cast->count; i++)
        if (check_order(&cast->actors[i], &reader->orders[i], report) < 0)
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
    for (size_t i = 0; i < reader->cast->count; i++) {
        const struct actor *actor = &reader->cast->actors[i];
        const struct order *order = &reader->orders[i];
        if (!order->entry)
            continue;
        for (size_t j = 0; j < actor->control_count; j++)
            *actor->controls[j].draft = order->values[j];
        for (size_t j = 0; j < order->entry->n_controlevents; j++) {
            const WIRE(ControlMessage__Object__ControlEventsEntry) *event =
                order->entry->controlevents[j];
            *find_event(actor, event->key)->draft = event->value != 0;
        }
    }
}

struct request_reader *request_reader_new(const struct cast *cast, struct arena *arena)
{
    struct request_reader *reader = ARENA_NEW(arena, struct request_reader, 1);
    reader->cast = cast;
    reader->orders = ARENA_NEW(arena, struct order, cast->count);
    reader->pool = ARENA_NEW(arena, uint64_t, POOL_WORDS);
    return reader;
}
