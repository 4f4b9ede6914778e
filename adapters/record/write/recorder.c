#include "adapters/record/write/recorder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "adapters/record/process.h"
#include "adapters/record/write/captures.h"
#include "adapters/record/write/draft.h"
#include "adapters/record/write/posture.h"
#include "adapters/record/write/sources.h"
#include "shm/base/clock.h"
#include "shm/base/exit_status.h"

#define FLUSH_NS SECOND
#define SNAPSHOT_PAUSE_NS (100 * MILLISECOND)
#define NAP_NS (50 * MICROSECOND)
#define FAULT_NAP_NS (20 * MILLISECOND)
#define WAIT_SECONDS 0.1
#define WAIT_SECONDS_WITH_CAPTURES 0.01

struct recorder {
    const struct recorder_settings *settings;
    struct draft draft;
    struct tape tape;
    struct sources sources;
    struct captures captures;
    struct posture *posture;
    struct frame_plan plan;
    uint16_t channels[TOPIC_COUNT];
    uint64_t generation;
    struct ros_buffer signals, frame, snapshot; /* the last of each, encoded */
    bool described;
    /* A replay cannot get to the next frame from what the file holds; it needs a snapshot. */
    bool adrift;
    bool began_faulted;      /* so its first frame can have none */
    uint64_t snapshot_frame; /* that `snapshot` waits for, or 0 */
    int64_t next_snapshot_ns, next_flush_ns;
    uint64_t next_posture_ns;
    uint64_t last_number, frames, lost_frames, gaps;
    double last_time;
};

static void put(struct recorder *recorder, enum topic topic, const struct ros_buffer *message)
{
    if (!recorder->channels[topic]) {
        const struct topic_info *info = &TOPICS[topic];
        struct span definition = {.bytes = (const unsigned char *)info->definition,
                                  .size = strlen(info->definition)};
        recorder->channels[topic] =
            mcap_channel(&recorder->tape.file, info->name, info->type, definition);
    }
    mcap_message(&recorder->tape.file, recorder->channels[topic], recorder->tape.now_ns, message);
}

static void mark_gap(struct recorder *recorder, uint64_t count)
{
    encode_gap(&recorder->tape.message, (struct stored_gap){recorder->last_number + 1, count});
    put(recorder, TOPIC_GAPS, &recorder->tape.message);
    recorder->lost_frames += count;
    recorder->gaps++;
    recorder->adrift = true;
}

static void write_commands(struct recorder *recorder, const yoke_frame *before)
{
    struct tape *tape = &recorder->tape;
    const yoke_journal_entry *entry;
    int result;
    while ((result = yoke_journal_next(tape->client, before, &entry)) > 0) {
        sources_attach(&recorder->sources, tape, entry->files, entry->file_count);
        encode_command(&tape->message, entry);
        put(recorder, TOPIC_COMMANDS, &tape->message);
    }
    if (result < 0)
        mark_gap(recorder, 0);
}

/* It shows a frame that is still to come, so it is kept until then. */
static int take_snapshot(struct recorder *recorder)
{
    const yoke_journal_entry *entry;
    int result = yoke_journal_snapshot(recorder->tape.client, &entry);
    if (result != YOKE_ERROR_FAULTED)
        recorder->next_snapshot_ns = clock_now() + SNAPSHOT_PAUSE_NS;
    if (result == YOKE_OK) {
        encode_command(&recorder->snapshot, entry);
        recorder->snapshot_frame = entry->after;
    }
    return result;
}

static void describe(struct recorder *recorder)
{
    struct tape *tape = &recorder->tape;
    yoke_refresh(tape->client);
    arena_free(&tape->described);
    if (!recorder->settings->no_captures) /* first, since subscribing may refresh again */
        captures_describe(&recorder->captures, tape);
    const yoke_world_info *world = yoke_world(tape->client);
    recorder->generation = world->generation;
    sources_attach(&recorder->sources, tape, world->files, world->file_count);
    recorder->posture = recorder->settings->ros_rate > 0 ? posture_describe(tape) : NULL;
    recorder->plan = plan_frames(tape->client, &tape->described);
    encode_signals(&tape->message, tape->client);
    struct ros_buffer *kept = &recorder->signals;
    if (kept->size == tape->message.size && !memcmp(kept->bytes, tape->message.bytes, kept->size))
        return;
    kept->size = 0;
    ros_buffer_append(kept, tape->message.bytes, tape->message.size);
    recorder->described = false;
}

/* False if the frame is lost: in realtime it, or its directory, can be gone already. */
static bool copy_frame(struct recorder *recorder, const yoke_frame *frame)
{
    if (frame->generation > recorder->generation)
        describe(recorder);
    if (frame->generation != recorder->generation)
        return false;
    encode_frame(&recorder->frame, &recorder->plan, frame);
    return yoke_intact(frame);
}

static void write_posture(struct recorder *recorder)
{
    struct tape *tape = &recorder->tape;
    struct stored_frame copy;
    if (!recorder->posture || tape->now_ns < recorder->next_posture_ns)
        return;
    uint64_t period_ns = (uint64_t)clamp(1e9 / recorder->settings->ros_rate, 1, 1e18);
    recorder->next_posture_ns = (tape->now_ns / period_ns + 1) * period_ns;
    if (decode_frame((struct span){recorder->frame.bytes, recorder->frame.size, false}, &copy))
        posture_write(recorder->posture, tape, &copy);
}

static void write_frame(struct recorder *recorder, const yoke_frame *frame)
{
    bool is_first = recorder->frames == 0;
    if (is_first ? frame->number < recorder->snapshot_frame
                 : frame->number <= recorder->last_number)
        return;
    if (!copy_frame(recorder, frame)) {
        yoke_count_drops(recorder->tape.client, 1);
        return;
    }
    if (frame->number != recorder->last_number + 1 && !is_first)
        mark_gap(recorder, frame->number - recorder->last_number - 1);
    recorder->adrift |= is_first && frame->number != 1;
    write_commands(recorder, frame);
    tape_wind(&recorder->tape, frame, is_first);
    if (recorder->adrift && frame->number > recorder->snapshot_frame &&
        clock_now() >= recorder->next_snapshot_ns) {
        /* A snapshot passes over the commands that have not been read. */
        write_commands(recorder, &(yoke_frame){.number = UINT64_MAX});
        take_snapshot(recorder);
    }
    if (is_first && recorder->adrift && frame->number != recorder->snapshot_frame &&
        !recorder->began_faulted)
        return;
    if (!recorder->described)
        put(recorder, TOPIC_SIGNALS, &recorder->signals);
    if (frame->number == recorder->snapshot_frame) {
        put(recorder, TOPIC_SNAPSHOTS, &recorder->snapshot);
        recorder->adrift = false;
    }
    put(recorder, TOPIC_FRAMES, &recorder->frame);
    write_posture(recorder);
    recorder->described = true;
    recorder->frames++;
    recorder->last_number = frame->number;
    recorder->last_time = frame->time;
}

/* A follower that waits for each frame takes a core from the kernel and its controller, or costs
 * them a system call a step. After a nap, frames come in batches instead. */
static int next_frame(struct recorder *recorder, yoke_frame *frame)
{
    yoke_client *client = recorder->tape.client;
    int result = yoke_wait(client, 0, frame);
    if (result != YOKE_ERROR_TIMEOUT)
        return result;
    clock_sleep_until(clock_now() + NAP_NS);
    return yoke_wait(client, recorder->captures.count ? WAIT_SECONDS_WITH_CAPTURES : WAIT_SECONDS,
                     frame);
}

static void flush(struct recorder *recorder)
{
    struct mcap_writer *file = &recorder->tape.file;
    mcap_flush(file);
    if (!file->error)
        file->error = draft_keep(&recorder->draft);
    recorder->next_flush_ns = clock_roughly_now() + FLUSH_NS;
}

/* Once told to end, it still writes the frames that there were by then. */
static int follow(struct recorder *recorder)
{
    struct tape *tape = &recorder->tape;
    yoke_frame frame = {0}, last = {.number = UINT64_MAX};
    while (!tape->file.error && frame.number < last.number) {
        int result = next_frame(recorder, &frame);
        if (result >= 0)
            write_frame(recorder, &frame);
        else if (result == YOKE_ERROR_FAULTED)
            clock_sleep_until(clock_now() + FAULT_NAP_NS);
        else if (result != YOKE_ERROR_TIMEOUT)
            return result == YOKE_ERROR_STOPPED || result == YOKE_ERROR_DEAD ? YOKE_OK : result;
        if (recorder->frames)
            captures_write(&recorder->captures, tape);
        if (recorder->frames && clock_roughly_now() >= recorder->next_flush_ns)
            flush(recorder);
        if (process_signal_count() && last.number == UINT64_MAX &&
            (result = yoke_latest(tape->client, &last)) < 0)
            return result;
    }
    return YOKE_OK;
}

/* A world that `yoke run` has only just made is all in its scene. Any other needs a snapshot, and
 * before the first wait, which may let time start. */
static int begin(struct recorder *recorder)
{
    struct tape *tape = &recorder->tape;
    yoke_frame newest;
    int result = yoke_latest(tape->client, &newest);
    if (result < 0)
        return result;
    recorder->adrift = newest.number != 1 || !getenv("YOKE_TICKET");
    if (recorder->adrift)
        result = take_snapshot(recorder);
    recorder->began_faulted = result == YOKE_ERROR_FAULTED;
    if ((result < 0 && !recorder->began_faulted) ||
        (result = yoke_latest(tape->client, &newest)) < 0)
        return result;
    describe(recorder);
    if (recorder->began_faulted) { /* a gap of no frames makes a replay wait for a snapshot */
        tape_wind(tape, &newest, true);
        encode_gap(&tape->message, (struct stored_gap){newest.number, 0});
        put(recorder, TOPIC_GAPS, &tape->message);
        write_frame(recorder, &newest);
    }
    return yoke_announce(tape->client, "");
}

static int finish(struct recorder *recorder, int result, struct report *report)
{
    struct tape *tape = &recorder->tape;
    struct place place = {recorder->settings->file, 0};
    if (result < 0)
        report_keep(report, place, "%s", yoke_error());
    if (recorder->frames && !tape->file.error)
        captures_finish(&recorder->captures, tape, recorder->last_time);
    yoke_detach(tape->client);
    if (recorder->frames)
        flush(recorder);
    int error = mcap_close(&tape->file);
    bool is_discarded = draft_discard(&recorder->draft);
    if (error)
        report_keep(report, place, "cannot write it: %s; %s", strerror(error),
                    is_discarded ? "nothing was recorded or replaced"
                                 : "it reads up to its last whole chunk");
    else if (is_discarded)
        report_warning(report, place, "it is not written, since the recorder got no frame");
    if (recorder->gaps || recorder->captures.lost)
        report_warning(report, place,
                       "the recorder fell behind, and lost %" PRIu64 " frames in %" PRIu64
                       " gaps and %" PRIu64 " images or clouds",
                       recorder->lost_frames, recorder->gaps, recorder->captures.lost);
    struct ros_buffer *buffers[] = {&tape->message, &recorder->signals, &recorder->frame,
                                    &recorder->snapshot};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        ros_buffer_free(buffers[i]);
    arena_free(&tape->described);
    return result < 0 || error ? EXIT_RUN_FAILED : 0;
}

int record(const struct recorder_settings *settings, struct report *report)
{
    struct recorder recorder = {settings, .tape.report = report, .captures.depth = settings->depth};
    struct tape *tape = &recorder.tape;
    yoke_options options = yoke_default_options();
    options.name = "record";
    options.role = YOKE_FOLLOWER;
    int result = yoke_attach(settings->name, &options, &tape->client);
    if (result < 0) {
        report_keep(report, NOWHERE, "yoke record: %s", yoke_error());
        return exit_status_of(result);
    }
    process_catch_signals();
    int file = draft_open(&recorder.draft, settings->file, settings->overwrite, report);
    if (file < 0) {
        yoke_detach(tape->client);
        return EXIT_BAD_INPUT;
    }
    mcap_open(&tape->file, file, "yoke " YOKE_VERSION);
    sources_write_metadata(tape);
    if ((result = begin(&recorder)) == YOKE_OK)
        result = follow(&recorder);
    return finish(&recorder, result, report);
}
