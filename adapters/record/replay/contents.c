#include "adapters/record/replay/replay.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#define BURST_SECONDS 0.25 /* within which commands of one verb share a mark */

/* Unpacking too many files would take minutes, so they are counted first. */
static int list_files(struct contents *contents, struct sandbox *sandbox, struct report *report)
{
    struct playback playback;
    struct event event;
    struct report ignored = {0};
    if (playback_open(&playback, sandbox->place.file, &ignored) < 0)
        return 0;
    playback.reader.skips_chunks = true;
    int status = 0;
    while (status == 0 && playback_next(&playback, &event, &ignored) > 0) {
        if (event.kind != EVENT_FILE)
            continue;
        status = sandbox_count_path(sandbox, event.file.path, report);
        *ARENA_APPEND(&contents->arena, contents->file_offsets, contents->file_count) =
            playback.reader.record_offset;
    }
    playback_close(&playback);
    return status;
}

static const struct mcap_topic *topic_of(const struct contents *contents, enum topic topic)
{
    return mcap_index_topic(&contents->index, TOPICS[topic].name);
}

int contents_read(struct contents *contents, struct sandbox *sandbox, struct report *report)
{
    struct stat file;
    if (stat(sandbox->place.file, &file) < 0 || !S_ISREG(file.st_mode))
        return 0;
    if (list_files(contents, sandbox, report) != 0)
        return EXIT_BAD_INPUT;
    mcap_index_open(&contents->index, sandbox->place.file, &(struct report){0});
    contents->checkpoints = topic_of(contents, TOPIC_CHECKPOINTS);
    const struct mcap_topic *frames = contents->frames = topic_of(contents, TOPIC_FRAMES);
    if (frames) {
        contents->begin = (double)frames->extents[0].first_ns / 1e9;
        contents->end = (double)frames->extents[frames->count - 1].last_ns / 1e9;
    }
    return 0;
}

void contents_free(struct contents *contents)
{
    mcap_index_close(&contents->index);
    arena_free(&contents->arena);
}

static bool find(struct contents *contents, const struct mcap_topic *topic, double position,
                 struct mcap_message *message)
{
    return topic && position >= 0 &&
           mcap_find(&contents->index, topic, (uint64_t)fmin(position * 1e9, 1e19), message,
                     &(struct report){0}) > 0;
}

bool contents_find_checkpoint(struct contents *contents, double position,
                              struct mcap_message *checkpoint)
{
    return find(contents, contents->checkpoints, position, checkpoint);
}

/* ---- Marks */

struct mark_list {
    struct arena arena;
    yoke_mark *items;
    size_t count;
};

static void add_mark(struct mark_list *list, enum topic topic, const struct mcap_message *message,
                     double step_size)
{
    struct arena scratch = {0};
    const void *decoded =
        ros_read_cdr(message->bytes.bytes, message->bytes.size, TOPICS[topic].type, 0, &scratch);
    yoke_mark mark = {YOKE_MARK_FAULT, (double)message->time_ns / 1e9, .text = ""};
    if (decoded && topic == TOPIC_FAULTS) {
        mark.text = ((const struct stored_fault *)decoded)->text;
    } else if (decoded) {
        mark.text = ((const struct stored_command *)decoded)->verb;
        bool resets = !strcmp(mark.text, "reset") || !strcmp(mark.text, "restore") ||
                      !strcmp(mark.text, "load");
        mark.kind = resets ? YOKE_MARK_RESET : YOKE_MARK_COMMAND;
        mark.position += resets ? step_size : 0;
    }
    const yoke_mark *last = list->count ? &list->items[list->count - 1] : NULL;
    if (decoded && !(last && mark.kind == YOKE_MARK_COMMAND && !strcmp(last->text, mark.text) &&
                     mark.position - last->position < BURST_SECONDS)) {
        mark.text = arena_format(&list->arena, "%.100s", mark.text);
        *ARENA_APPEND(&list->arena, list->items, list->count) = mark;
    }
    arena_free(&scratch);
}

/* If more chunks have such messages than there can be marks, it reads evenly spaced ones. */
static void list_marks(struct contents *contents, enum topic id, double step_size,
                       struct mark_list *list)
{
    const struct mcap_topic *topic = topic_of(contents, id);
    for (size_t i = 0; topic && i < topic->count; i += 1 + topic->count / YOKE_MOST_MARKS) {
        struct mcap_topic one_chunk = {topic->channel, 1, &topic->extents[i]};
        struct mcap_message message = {0};
        while (mcap_following(&contents->index, &one_chunk, &message, &(struct report){0}) > 0)
            add_mark(list, id, &message, step_size);
    }
}

/* Takes as many of one kind as there is room for, evenly spaced. */
static void choose_marks(struct contents *contents, const struct mark_list *list,
                         yoke_mark_kind kind, double step_size)
{
    size_t count = 0, room = YOKE_MOST_MARKS - contents->mark_count, seen = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->items[i].kind == kind;
    for (const yoke_mark *mark = list->items; room && mark < list->items + list->count; mark++) {
        struct mcap_message message;
        if (mark->kind != kind || seen++ % ((count + room - 1) / room) != 0 ||
            !find(contents, contents->frames, mark->position + step_size / 2, &message))
            continue;
        struct arena scratch = {0};
        const struct stored_frame *frame =
            ros_read_cdr(message.bytes.bytes, message.bytes.size, &stored_frame_type, 0, &scratch);
        yoke_mark chosen = {kind, (double)message.time_ns / 1e9, frame ? frame->seconds : 0,
                            arena_text(&contents->arena, mark->text)};
        contents->marks[contents->mark_count++] = ARENA_COPY(&contents->arena, &chosen, 1);
        arena_free(&scratch);
    }
}

static int compare_marks(const void *a, const void *b)
{
    const yoke_mark *one = *(const yoke_mark *const *)a, *other = *(const yoke_mark *const *)b;
    return one->position != other->position ? (one->position > other->position ? 1 : -1)
                                            : (int)one->kind - (int)other->kind;
}

void contents_find_marks(struct contents *contents, double step_size)
{
    struct mark_list list = {0};
    list_marks(contents, TOPIC_FAULTS, step_size, &list);
    list_marks(contents, TOPIC_COMMANDS, step_size, &list);
    contents->marks = ARENA_NEW(&contents->arena, const yoke_mark *, YOKE_MOST_MARKS);
    choose_marks(contents, &list, YOKE_MARK_FAULT, step_size);
    choose_marks(contents, &list, YOKE_MARK_RESET, step_size);
    choose_marks(contents, &list, YOKE_MARK_COMMAND, step_size);
    qsort(contents->marks, contents->mark_count, sizeof *contents->marks, compare_marks);
    arena_free(&list.arena);
}
