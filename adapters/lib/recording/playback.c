#include "adapters/lib/recording/recording.h"

#include <errno.h>

enum { LARGEST_METADATA = 1 << 20 };

int playback_open(struct playback *playback, const char *path, struct report *report)
{
    *playback = (struct playback){.reader = {.in = fopen(path, "rbe"), .place.file = path}};
    if (!playback->reader.in)
        return report_error(report, playback->reader.place, "cannot open it: %s", strerror(errno));
    return 0;
}

void playback_close(struct playback *playback)
{
    if (playback->reader.in)
        fclose(playback->reader.in);
    mcap_reader_free(&playback->reader);
    arena_free(&playback->arena);
    arena_free(&playback->signals_arena);
    arena_free(&playback->event_arena);
}

static const char *take_text(struct span *from, struct arena *arena)
{
    struct span text = take_sized(from);
    return memcpy(arena_alloc(arena, text.size + 1, 1), text.bytes, text.size);
}

static int read_metadata(struct playback *playback, struct span content, struct report *report)
{
    struct metadata *metadata = &playback->metadata;
    struct arena *arena = &playback->arena;
    if (!span_is(take_sized(&content), RECORDING_METADATA) || metadata->format)
        return 0;
    *metadata = (struct metadata){"", "", "", "", "", "", "", {0}};
    const struct {
        const char *key, **value;
    } known[] = {{"format", &metadata->format},      {"yoke", &metadata->yoke},
                 {"name", &metadata->name},          {"engine", &metadata->engine},
                 {"mode", &metadata->mode},          {"engine_version", &metadata->engine_version},
                 {"step_size", &metadata->step_size}};
    struct span map = take_sized(&content);
    map.overrun |= map.size > LARGEST_METADATA;
    while (map.size && !map.overrun) {
        const char *key = take_text(&map, arena), *value = take_text(&map, arena);
        for (size_t i = 0; i < COUNT_OF(known); i++)
            if (!strcmp(key, known[i].key))
                *known[i].value = value;
        if (!strncmp(key, "argument.", strlen("argument.")))
            words_add(arena, &metadata->arguments, value);
    }
    if (map.overrun)
        return mcap_damaged(&playback->reader, "its metadata is malformed, or above 1 MiB", report);
    if (strcmp(metadata->format, RECORDING_FORMAT) != 0 &&
        strcmp(metadata->format, FIRST_RECORDING_FORMAT) != 0)
        return report_error(
            report, playback->reader.place,
            "it has format '%s', from Yoke %s; this Yoke reads up to format %s, so use a newer one",
            metadata->format, metadata->yoke, RECORDING_FORMAT);
    return 0;
}

static void read_channel(struct playback *playback, struct span content)
{
    uint32_t id = (uint32_t)take_whole(&content, 2);
    take_span(&content, 2); /* its schema */
    struct span name = take_sized(&content);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        if (span_is(name, TOPICS[topic].name))
            playback->channels[topic] = id + 1;
}

/* The message is copied, since its strings must outlive the chunk. A checkpoint starts as a
 * directory does. Returns it, or NULL if it is malformed. */
static const void *decode_signals(struct playback *playback, enum topic topic, struct span message)
{
    struct arena *arena = &playback->signals_arena;
    arena_free(arena);
    playback->signals = (struct stored_signals){0};
    if (message.size > LARGEST_STORED_SIGNALS)
        return NULL;
    const struct stored_directory *list =
        ros_read_cdr(arena_copy(arena, message.bytes, message.size, 1), message.size,
                     TOPICS[topic].type, MOST_STORED_ITEMS * sizeof(struct stored_signal), arena);
    if (!list)
        return NULL;
    struct stored_signals signals = {(struct stored_signal *)list->signals.items,
                                     list->signals.count, 0};
    for (struct stored_signal *each = signals.items; each < signals.items + signals.count; each++) {
        if (each->units.count != each->labels.count)
            return NULL;
        each->first = signals.value_count;
        signals.value_count += each->labels.count;
    }
    playback->signals = signals;
    return signals.count + signals.value_count <= MOST_STORED_ITEMS ? list : NULL;
}

bool playback_decode(struct playback *playback, enum topic topic, struct span message,
                     struct event *event)
{
    event->kind = topic;
    if (topic == TOPIC_SIGNALS)
        return decode_signals(playback, topic, message);
    arena_free(&playback->event_arena);
    const struct ros_type *type = TOPICS[topic].type;
    const void *decoded =
        ros_read_cdr(message.bytes, message.size, type, 0, &playback->event_arena);
    if (!decoded)
        return false;
    memcpy(&event->frame, decoded, type->size); /* into whichever member of the union it is */
    playback->frames += topic == TOPIC_FRAMES;
    playback->commands += topic == TOPIC_COMMANDS;
    playback->gaps += topic == TOPIC_GAPS;
    playback->lost_frames += topic == TOPIC_GAPS ? event->gap.count : 0;
    return topic != TOPIC_FRAMES ||
           (playback->signals.items && event->frame.values.count == playback->signals.value_count);
}

/* Returns TOPIC_COUNT for a topic that is not Yoke's own. */
static enum topic take_message_head(const struct playback *playback, struct span *content,
                                    uint64_t *time_ns)
{
    uint64_t id = take_whole(content, 2);
    take_span(content, 4); /* its sequence number */
    *time_ns = take_whole(content, 8);
    take_span(content, 8); /* when it was published */
    enum topic topic = 0;
    while (topic < TOPIC_COUNT && playback->channels[topic] != id + 1)
        topic++;
    return topic;
}

/* Returns 0 for a message that is no event. */
static int read_message(struct playback *playback, struct span content, struct event *event,
                        struct report *report)
{
    enum topic topic = take_message_head(playback, &content, &event->time_ns);
    if (topic >= TOPIC_CHECKPOINTS)
        return 0;
    if (!playback->metadata.format)
        return report_error(report, playback->reader.place,
                            "it lacks the metadata '%s'; expected a file from `yoke record`",
                            RECORDING_METADATA);
    if (!playback_decode(playback, topic, content, event))
        return mcap_damaged(
            &playback->reader,
            topic == TOPIC_SIGNALS
                ? "its list of signals is malformed, or above 128 MiB or 4,194,304 items"
                : "one of Yoke's messages is malformed",
            report);
    return 1;
}

static int read_attachment(struct playback *playback, struct span content, struct event *event,
                           struct report *report)
{
    take_span(&content, 16); /* its times */
    event->kind = EVENT_FILE;
    event->file.path = take_sized(&content);
    take_sized(&content); /* its media type */
    event->file.content = take_span(&content, take_whole(&content, 8));
    if (content.overrun)
        return mcap_damaged(&playback->reader, "an attachment is malformed", report);
    return 1;
}

static int reach_end(struct playback *playback, struct report *report)
{
    const struct mcap_reader *reader = &playback->reader;
    if (playback->frames == 0)
        return report_error(report, reader->place, "%s",
                            reader->cut_short
                                ? "it was cut short before its first frame"
                                : "it holds no frames; expected a file from `yoke record`");
    if (reader->cut_short && !playback->has_reached_end)
        report_warning(report, reader->place,
                       "it was cut short; read up to its last whole chunk. For other tools, give "
                       "it an index with `yoke record --reindex`");
    playback->has_reached_end = true;
    return 0;
}

int playback_next(struct playback *playback, struct event *event, struct report *report)
{
    for (int result = 0;;) {
        enum mcap_opcode opcode;
        struct span content;
        int found = mcap_next(&playback->reader, &opcode, &content, report);
        if (found <= 0)
            return found < 0 ? -1 : reach_end(playback, report);
        if (opcode == MCAP_MESSAGE)
            result = read_message(playback, content, event, report);
        else if (opcode == MCAP_ATTACHMENT)
            result = read_attachment(playback, content, event, report);
        else if (opcode == MCAP_METADATA)
            result = read_metadata(playback, content, report);
        else if (opcode == MCAP_CHANNEL)
            read_channel(playback, content);
        if (result != 0)
            return result;
    }
}

int playback_move(struct playback *playback, uint64_t offset, struct report *report)
{
    struct mcap_reader *reader = &playback->reader;
    if (fseek(reader->in, (long)offset, SEEK_SET) < 0)
        return report_error(report, reader->place, "cannot go back in it: %s", strerror(errno));
    reader->offset = offset;
    reader->unread = (struct span){0};
    return 0;
}

int playback_checkpoint(struct playback *playback, uint64_t time_ns, struct event *event,
                        struct report *report)
{
    enum mcap_opcode opcode;
    struct span content;
    int found;
    while ((found = mcap_next(&playback->reader, &opcode, &content, report)) > 0)
        if (opcode == MCAP_MESSAGE &&
            take_message_head(playback, &content, &event->time_ns) == TOPIC_CHECKPOINTS &&
            event->time_ns == time_ns)
            break;
    const struct stored_checkpoint *checkpoint =
        found > 0 ? decode_signals(playback, TOPIC_CHECKPOINTS, content) : NULL;
    if (!checkpoint)
        return found < 0 ? -1
                         : mcap_damaged(&playback->reader, "a checkpoint is malformed", report);
    event->kind = TOPIC_SNAPSHOTS;
    event->command = (struct stored_command){0, "", "restore", checkpoint->data};
    return 0;
}
