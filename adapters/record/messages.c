#include "adapters/record/messages.h"

#define COMMAND_TYPE                                                                               \
    "yoke_msgs/msg/Command", "uint64 after\nstring author\nstring verb\nuint8[] data\n"

const struct topic_info TOPICS[TOPIC_COUNT] = {
    [TOPIC_SIGNALS] = {"/yoke/signals", "yoke_msgs/msg/Signals",
                       "Signal[] signals\n"
                       "========================================"
                       "========================================\n"
                       "MSG: yoke_msgs/Signal\nstring path\nstring[] labels\nstring[] units\n"},
    [TOPIC_FRAMES] = {"/yoke/frames", "yoke_msgs/msg/Frame",
                      "uint64 number\nuint64 epoch\nuint64 step\nfloat64 seconds\n"
                      "float64[] values\n"},
    [TOPIC_COMMANDS] = {"/yoke/commands", COMMAND_TYPE},
    [TOPIC_SNAPSHOTS] = {"/yoke/snapshots", COMMAND_TYPE},
    [TOPIC_GAPS] = {"/yoke/gaps", "yoke_msgs/msg/Gap", "uint64 first\nuint64 count\n"},
};

/* CDR aligns each field to its size, counted from the end of this header. */
static const unsigned char LITTLE_ENDIAN_CDR[] = {0, 1, 0, 0};

static void begin(struct ros_buffer *out)
{
    out->size = 0;
    ros_buffer_append(out, LITTLE_ENDIAN_CDR, sizeof LITTLE_ENDIAN_CDR);
}

static void pad(struct ros_buffer *out, size_t alignment)
{
    put_whole(out, 0, (sizeof LITTLE_ENDIAN_CDR - out->size) % alignment);
}

static void put_count(struct ros_buffer *out, size_t count)
{
    pad(out, 4);
    put_whole(out, count, 4);
}

static void put_string(struct ros_buffer *out, const char *text)
{
    pad(out, 4);
    put_sized(out, text, strlen(text) + 1);
}

void encode_signals(struct ros_buffer *out, const yoke_client *client)
{
    size_t count = 0;
    while (yoke_signal_at(client, count))
        count++;
    begin(out);
    put_count(out, count);
    for (size_t s = 0; s < count; s++) {
        const yoke_signal_info *info = yoke_signal_at(client, s);
        put_string(out, info->path);
        put_count(out, info->size);
        for (size_t i = 0; i < info->size; i++)
            put_string(out, yoke_element_at(client, info->signal, i)->label);
        put_count(out, info->size);
        for (size_t i = 0; i < info->size; i++)
            put_string(out, yoke_element_at(client, info->signal, i)->unit);
    }
}

struct frame_plan plan_frames(const yoke_client *client, struct arena *arena)
{
    struct frame_plan plan = {0};
    const yoke_signal_info *info;
    for (size_t i = 0, end = 0; (info = yoke_signal_at(client, i)); i++) {
        if (i == 0 || info->offset != end)
            ARENA_APPEND(arena, plan.runs, plan.run_count)->first = info->signal;
        plan.runs[plan.run_count - 1].count += info->size;
        plan.value_count += info->size;
        end = info->offset + info->size * sizeof(double);
    }
    return plan;
}

void encode_frame(struct ros_buffer *out, const struct frame_plan *plan, const yoke_frame *frame)
{
    begin(out);
    put_wholes(out, (uint64_t[]){frame->number, frame->epoch, frame->step}, 3);
    ros_buffer_append(out, &frame->time, sizeof frame->time);
    put_whole(out, plan->value_count, plan->value_count ? 8 : 4); /* padded, unless it is empty */
    for (size_t i = 0; i < plan->run_count; i++)
        ros_buffer_append(out, yoke_values(frame, plan->runs[i].first),
                          plan->runs[i].count * sizeof(double));
}

void encode_command(struct ros_buffer *out, const yoke_journal_entry *entry)
{
    begin(out);
    put_whole(out, entry->after, 8);
    put_string(out, entry->author);
    put_string(out, entry->verb);
    pad(out, 4);
    put_sized(out, entry->bytes, entry->size);
}

void encode_gap(struct ros_buffer *out, struct stored_gap gap)
{
    begin(out);
    put_wholes(out, (uint64_t[]){gap.first, gap.count}, 2);
}

struct fields {
    struct span rest;
    const unsigned char *origin;
};

static struct fields open_fields(struct span message)
{
    struct span header = take_span(&message, sizeof LITTLE_ENDIAN_CDR);
    if (!message.overrun && memcmp(header.bytes, LITTLE_ENDIAN_CDR, 2) != 0)
        message.overrun = true;
    return (struct fields){message, message.bytes};
}

static struct span *aligned(struct fields *fields, size_t alignment)
{
    take_span(&fields->rest, (size_t)(fields->origin - fields->rest.bytes) % alignment);
    return &fields->rest;
}

static const char *take_string(struct fields *fields)
{
    struct span text = take_sized(aligned(fields, 4));
    if (text.size > 0 && text.bytes[text.size - 1] == '\0')
        return (const char *)text.bytes;
    fields->rest.overrun = true;
    return "";
}

/* Counts against `room`, so that a file cannot ask for memory without bound. */
static size_t take_count(struct fields *fields, size_t *room)
{
    size_t count = take_whole(aligned(fields, 4), 4);
    fields->rest.overrun |= count > *room || count > fields->rest.size;
    count = fields->rest.overrun ? 0 : count;
    *room -= count;
    return count;
}

static const char **take_strings(struct fields *fields, size_t count, struct arena *arena)
{
    const char **texts = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        texts[i] = take_string(fields);
    return texts;
}

bool decode_signals(struct span message, struct arena *arena, struct stored_signals *signals)
{
    if (message.size > LARGEST_STORED_SIGNALS)
        return false;
    message.bytes = arena_copy(arena, message.bytes, message.size, 1);
    struct fields fields = open_fields(message);
    size_t room = MOST_STORED_ITEMS, count = take_count(&fields, &room);
    *signals = (struct stored_signals){ARENA_NEW(arena, struct stored_signal, count), count, 0};
    for (size_t i = 0; i < count && !fields.rest.overrun; i++) {
        struct stored_signal *signal = &signals->items[i];
        signal->path = take_string(&fields);
        signal->first = signals->value_count;
        signal->size = take_count(&fields, &room);
        signal->labels = take_strings(&fields, signal->size, arena);
        if (take_whole(aligned(&fields, 4), 4) != signal->size)
            return false;
        signal->units = take_strings(&fields, signal->size, arena);
        signals->value_count += signal->size;
    }
    return !fields.rest.overrun;
}

bool decode_frame(struct span message, struct stored_frame *frame)
{
    struct fields fields = open_fields(message);
    frame->number = take_whole(&fields.rest, 8);
    frame->epoch = take_whole(&fields.rest, 8);
    frame->step = take_whole(&fields.rest, 8);
    uint64_t time_bits = take_whole(&fields.rest, 8), count = take_whole(&fields.rest, 4);
    memcpy(&frame->time, &time_bits, sizeof frame->time);
    frame->values = take_span(aligned(&fields, count ? 8 : 1), count * sizeof(double));
    return !fields.rest.overrun;
}

bool decode_command(struct span message, struct stored_command *command)
{
    struct fields fields = open_fields(message);
    command->after = take_whole(&fields.rest, 8);
    take_string(&fields); /* its author */
    command->verb = take_string(&fields);
    command->bytes = take_sized(aligned(&fields, 4));
    return !fields.rest.overrun;
}

bool decode_gap(struct span message, struct stored_gap *gap)
{
    struct fields fields = open_fields(message);
    gap->first = take_whole(&fields.rest, 8);
    gap->count = take_whole(&fields.rest, 8);
    return !fields.rest.overrun;
}
