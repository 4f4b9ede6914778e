#include "adapters/record/write/write.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "shm/base/exit_status.h"
#include "shm/base/hash.h"
#include "shm/base/launched.h"
#include "shm/base/output.h"
#include "shm/base/shown_copy.h"

#define FLUSH_NS SECOND
#define SNAPSHOT_PAUSE_NS (100 * MILLISECOND)
#define NAP_NS (50 * MICROSECOND)
#define FAULT_NAP_NS (20 * MILLISECOND)
#define WAIT_SECONDS 0.1
#define WAIT_SECONDS_WITH_CAPTURES 0.01

/* Signals that lie one after another in a frame, and so are copied as one. */
struct value_run {
    yoke_signal first;
    size_t count;
};

struct recorder {
    const struct recorder_settings *settings;
    struct report *report;
    yoke_client *client;
    struct output output; /* it replaces nothing, and is not left behind, until it holds a frame */
    struct bag bag;
    struct sources sources;
    struct mcap_channel *channels[TOPIC_COUNT];

    /* For the present directory; in the node's arena. */
    struct value_run *runs;
    size_t run_count;
    double *values;
    struct stored_directory directory;
    uint64_t signals_hash, written_hash;

    struct stored_frame frame;      /* the copy of the frame being written */
    struct stored_command snapshot; /* taken ahead, for frame `after` */
    struct arena snapshot_arena;
    bool needs_snapshot; /* a replay cannot get to the next frame from what the file holds */
    bool began_faulted;  /* so no snapshot could be taken for the first frame */
    bool has_noted_fault;
    bool left_early;                         /* a signal ended it while the simulation went on */
    int64_t next_snapshot_ns, next_flush_ns; /* by the wall clock */
    int64_t next_topics_ns;                  /* by the file's clock */
    uint64_t last_number, frames, lost_frames, gaps;
    uint64_t next_checkpoint; /* a count of frames */
    double last_time;
    double fault_position; /* on the timeline, of the last fault that was written */
};

static void put(struct recorder *recorder, enum topic topic, const void *message)
{
    uint64_t time_ns = (uint64_t)recorder->bag.node.now_ns;
    mcap_begin_message(&recorder->bag.file, recorder->channels[topic], time_ns, message);
    mcap_end_message(&recorder->bag.file, recorder->channels[topic], time_ns, true);
}

static void mark_gap(struct recorder *recorder, uint64_t count)
{
    put(recorder, TOPIC_GAPS, &(struct stored_gap){recorder->last_number + 1, count});
    recorder->lost_frames += count;
    recorder->gaps++;
    recorder->needs_snapshot = true;
}

/* Nothing after a missing file could be replayed, so that ends the recording. */
static void attach_files(struct recorder *recorder, int result, const yoke_journal_entry *entry)
{
    struct mcap_writer *file = &recorder->bag.file;
    if ((result < 0 || sources_attach(&recorder->sources, file, recorder->client, entry) < 0) &&
        !file->error) {
        report_keep(recorder->report, (struct place){recorder->settings->file, 0},
                    "cannot store the world's files in it: %s", yoke_error());
        mcap_flush(file);
        file->error = ECANCELED;
    }
}

static void write_commands(struct recorder *recorder, const yoke_frame *before)
{
    const yoke_journal_entry *entry;
    int result;
    while ((result = yoke_journal_next(recorder->client, before, &entry)) > 0) {
        attach_files(recorder, result, entry);
        struct ros_array data = {entry->bytes, entry->size};
        if (strcmp(entry->verb, YOKE_CHECKPOINT) != 0)
            put(recorder, TOPIC_COMMANDS,
                &(struct stored_command){entry->after, entry->author, entry->verb, data});
        else if (!recorder->needs_snapshot && entry->after == recorder->last_number)
            put(recorder, TOPIC_CHECKPOINTS,
                &(struct stored_checkpoint){recorder->directory.signals, data});
    }
    if (result < 0)
        mark_gap(recorder, 0);
}

/* The snapshot is of the newest frame, so it is kept until the recorder has caught up with that. */
static int take_snapshot(struct recorder *recorder)
{
    const yoke_journal_entry *entry = NULL;
    int result = yoke_journal_snapshot(recorder->client, &entry);
    if (entry)
        attach_files(recorder, result, entry);
    if (result != YOKE_ERROR_FAULTED && recorder->frames)
        recorder->next_snapshot_ns = clock_now() + SNAPSHOT_PAUSE_NS;
    if (result != YOKE_OK || !entry)
        return result;
    struct arena *arena = &recorder->snapshot_arena;
    arena_free(arena);
    recorder->snapshot =
        (struct stored_command){entry->after,
                                arena_text(arena, entry->author),
                                arena_text(arena, entry->verb),
                                {arena_copy(arena, entry->bytes, entry->size, 1), entry->size}};
    return YOKE_OK;
}

static struct stored_signal describe_signal(struct recorder *recorder, const yoke_signal_info *info)
{
    const char **labels = ARENA_NEW(&recorder->bag.node.arena, const char *, 2 * info->size),
               **units = labels + info->size;
    uint64_t hash =
        hash_bytes(hash_text(recorder->signals_hash, info->path), &info->size, sizeof info->size);
    for (size_t i = 0; i < info->size; i++) {
        const yoke_element_info *element = yoke_element_at(recorder->client, info->signal, i);
        labels[i] = element->label;
        units[i] = element->unit;
        hash = hash_text(hash_text(hash, element->label), element->unit);
    }
    recorder->signals_hash = hash;
    return (struct stored_signal){info->path, {labels, info->size}, .units = {units, info->size}};
}

static void read_directory(struct recorder *recorder)
{
    struct ros_node *node = &recorder->bag.node;
    do /* subscribing to a sensor may bring in a yet newer directory */
        ros_node_advertise(node);
    while (node->generation != yoke_world(node->client)->generation);
    struct stored_signal *signals = NULL;
    size_t count = 0, value_count = 0;
    recorder->runs = NULL;
    recorder->run_count = 0;
    recorder->signals_hash = HASH_START;
    const yoke_signal_info *info;
    for (size_t end = 0; (info = yoke_signal_at(node->client, count));) {
        if (count == 0 || info->offset != end)
            ARENA_APPEND(&node->arena, recorder->runs, recorder->run_count)->first = info->signal;
        recorder->runs[recorder->run_count - 1].count += info->size;
        value_count += info->size;
        end = info->offset + info->size * sizeof(double);
        *ARENA_APPEND(&node->arena, signals, count) = describe_signal(recorder, info);
    }
    recorder->directory.signals = (struct ros_array){signals, count};
    recorder->values = ARENA_NEW(&node->arena, double, value_count);
}

/* False if the frame is lost: in realtime it, or its directory, can be gone already. */
static bool copy_frame(struct recorder *recorder, const yoke_frame *frame)
{
    if (frame->generation > recorder->bag.node.generation)
        read_directory(recorder);
    if (frame->generation != recorder->bag.node.generation)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < recorder->run_count; count += recorder->runs[i++].count)
        memcpy(recorder->values + count, yoke_values(frame, recorder->runs[i].first),
               recorder->runs[i].count * sizeof(double));
    recorder->frame = (struct stored_frame){
        frame->number, frame->epoch, frame->step, frame->time, {recorder->values, count}};
    return yoke_intact(frame);
}

static void write_ros_topics(struct recorder *recorder, const yoke_frame *frame)
{
    struct ros_node *node = &recorder->bag.node;
    if (recorder->settings->ros_rate <= 0 || node->now_ns < recorder->next_topics_ns)
        return;
    int64_t period_ns = (int64_t)clamp(1e9 / recorder->settings->ros_rate, 1, 1e18);
    recorder->next_topics_ns = (node->now_ns / period_ns + 1) * period_ns;
    ros_node_publish_frame(node, frame);
}

/* A seek replays the frames since the last checkpoint. The more numbers a frame has, the longer its
 * step is likely to take, so the closer they are. */
static void ask_for_checkpoint(struct recorder *recorder)
{
    enum { FEWEST_FRAMES = 100, MOST_FRAMES = 2000, NUMBERS = 1000000 };
    if (recorder->frames < recorder->next_checkpoint || recorder->needs_snapshot)
        return;
    if (recorder->next_checkpoint)
        yoke_journal_checkpoint(recorder->client); /* a failure only makes seeking slower */
    double frames = NUMBERS / ((double)recorder->frame.values.count + 1);
    recorder->next_checkpoint =
        recorder->frames + (uint64_t)clamp(frames, FEWEST_FRAMES, MOST_FRAMES);
}

/* A fault adds no frame, so it is written once those before it are. */
static void write_fault(struct recorder *recorder, const char *text, double position)
{
    if (recorder->frames && !recorder->has_noted_fault)
        put(recorder, TOPIC_FAULTS, &(struct stored_fault){recorder->last_number, text});
    recorder->has_noted_fault = true;
    recorder->fault_position = position;
}

/* A reset may clear a fault before the recorder gets there, and then only its mark is left. */
static void write_cleared_fault(struct recorder *recorder)
{
    const yoke_timeline_info *timeline = yoke_timeline(recorder->client);
    const yoke_mark *fault = NULL;
    for (size_t i = 0; i < timeline->mark_count; i++)
        if (timeline->marks[i]->kind == YOKE_MARK_FAULT &&
            timeline->marks[i]->time == recorder->last_time)
            fault = timeline->marks[i];
    if (fault && fault->position != recorder->fault_position)
        write_fault(recorder, fault->text, fault->position);
}

static void wait_out_fault(struct recorder *recorder)
{
    write_fault(recorder, yoke_error(), yoke_timeline(recorder->client)->position);
    clock_sleep_until(clock_now() + FAULT_NAP_NS);
}

static void write_frame(struct recorder *recorder, const yoke_frame *frame)
{
    bool is_first = recorder->frames == 0;
    if (is_first ? frame->number < recorder->snapshot.after
                 : frame->number <= recorder->last_number)
        return;
    if (yoke_repeats(frame) && frame->number == recorder->last_number + 1 &&
        frame->number != recorder->snapshot.after && !is_first) { /* only other copies changed */
        write_commands(recorder, frame);
        recorder->last_number = frame->number;
        return;
    }
    if (!copy_frame(recorder, frame)) {
        yoke_count_drops(recorder->client, 1);
        return;
    }
    if (frame->number != recorder->last_number + 1 && !is_first)
        mark_gap(recorder, frame->number - recorder->last_number - 1);
    recorder->needs_snapshot |= is_first && frame->number != 1;
    if (frame->epoch != recorder->bag.node.epoch)
        write_cleared_fault(recorder);
    write_commands(recorder, frame);
    bag_set_time(&recorder->bag, frame, is_first);
    if (recorder->needs_snapshot && frame->number > recorder->snapshot.after &&
        clock_now() >= recorder->next_snapshot_ns) {
        /* Taking a snapshot discards the journal entries that have not been read. */
        write_commands(recorder, &(yoke_frame){.number = UINT64_MAX});
        take_snapshot(recorder);
    }
    if (is_first && recorder->needs_snapshot && frame->number != recorder->snapshot.after &&
        !recorder->began_faulted)
        return;
    if (recorder->signals_hash != recorder->written_hash)
        put(recorder, TOPIC_SIGNALS, &recorder->directory);
    if (frame->number == recorder->snapshot.after) {
        put(recorder, TOPIC_SNAPSHOTS, &recorder->snapshot);
        recorder->needs_snapshot = false;
    }
    put(recorder, TOPIC_FRAMES, &recorder->frame);
    write_ros_topics(recorder, frame);
    recorder->written_hash = recorder->signals_hash;
    recorder->frames++;
    recorder->last_number = frame->number;
    recorder->last_time = frame->time;
    recorder->has_noted_fault = false;
    ask_for_checkpoint(recorder);
}

/* A follower that waits for each frame takes a core from the kernel and its controller, or costs
 * them a system call a step. After a nap, frames come in batches instead. */
static int next_frame(struct recorder *recorder, yoke_frame *frame)
{
    yoke_client *client = recorder->client;
    int result = yoke_wait(client, 0, frame);
    if (result != YOKE_ERROR_TIMEOUT)
        return result;
    clock_sleep_until(clock_now() + NAP_NS);
    bool has_captures = recorder->bag.node.feeds && !recorder->settings->no_captures;
    return yoke_wait(client, has_captures ? WAIT_SECONDS_WITH_CAPTURES : WAIT_SECONDS, frame);
}

static void flush(struct recorder *recorder)
{
    struct mcap_writer *file = &recorder->bag.file;
    mcap_flush(file);
    if (!file->error && output_keep(&recorder->output) < 0)
        file->error = ECANCELED; /* the report has the cause */
    recorder->next_flush_ns = clock_roughly_now() + FLUSH_NS;
}

/* Once told to end, it still writes the frames that there were by then. */
static int follow(struct recorder *recorder)
{
    yoke_frame frame = {0}, last = {.number = UINT64_MAX};
    while (!recorder->bag.file.error && frame.number < last.number) {
        int result = next_frame(recorder, &frame);
        if (result >= 0)
            write_frame(recorder, &frame);
        else if (result == YOKE_ERROR_FAULTED)
            wait_out_fault(recorder);
        else if (result != YOKE_ERROR_TIMEOUT)
            return result == YOKE_ERROR_STOPPED || result == YOKE_ERROR_DEAD ? YOKE_OK : result;
        if (recorder->frames)
            ros_node_poll(&recorder->bag.node);
        if (recorder->frames && clock_roughly_now() >= recorder->next_flush_ns)
            flush(recorder);
        if (!signals_caught() || last.number != UINT64_MAX)
            continue;
        recorder->left_early = yoke_status(recorder->client)->state != YOKE_DEAD;
        if ((result = yoke_latest(recorder->client, &last)) < 0)
            return result;
    }
    return YOKE_OK;
}

/* A world that `yoke run` has only just started is fully described by its scene. Any other, or a
 * copy, needs a snapshot, which is taken before the first wait because that may let time start. */
static int begin(struct recorder *recorder)
{
    yoke_frame newest;
    int result = yoke_latest(recorder->client, &newest);
    if (result < 0)
        return result;
    const yoke_journal_entry *scene;
    result = yoke_journal_scene(recorder->client, &scene);
    attach_files(recorder, result, scene);
    recorder->needs_snapshot =
        newest.number != 1 || !getenv("YOKE_TICKET") || yoke_copies(recorder->client);
    if (recorder->needs_snapshot)
        result = take_snapshot(recorder);
    recorder->began_faulted = result == YOKE_ERROR_FAULTED;
    if ((result < 0 && !recorder->began_faulted) ||
        (result = yoke_latest(recorder->client, &newest)) < 0)
        return result;
    read_directory(recorder);
    if (recorder->began_faulted) { /* a gap of no frames makes a replay wait for a snapshot */
        bag_set_time(&recorder->bag, &newest, true);
        put(recorder, TOPIC_GAPS, &(struct stored_gap){newest.number, 0});
        write_frame(recorder, &newest);
    }
    return yoke_announce(recorder->client, "");
}

static void report_losses(const struct recorder *recorder, bool is_lockstep)
{
    uint64_t captures = recorder->bag.node.lost_captures;
    report_keep(recorder->report, (struct place){recorder->settings->file, 0},
                "the recorder %slost %" PRIu64 " frames in %" PRIu64 " gaps and %" PRIu64
                " images or clouds; the file holds the rest%s%s",
                is_lockstep ? ""
                : captures  ? "or the renderer fell behind, and "
                            : "fell behind, and ",
                recorder->lost_frames, recorder->gaps, captures,
                is_lockstep ? ""
                            : ". Realtime waits for nobody; to lose nothing at the same pace, run "
                              "with --mode lockstep --rtf 1",
                !is_lockstep && captures
                    ? ", or lower the sensors' rates or sizes, or record with no_captures"
                    : "");
}

static int finish(struct recorder *recorder, int result)
{
    struct report *report = recorder->report;
    struct place place = {recorder->settings->file, 0};
    if (result < 0)
        report_keep(report, place, "%s", yoke_error());
    if (recorder->frames && !recorder->bag.file.error)
        bag_await_captures(&recorder->bag, recorder->last_time);
    bool has_losses = recorder->gaps || recorder->bag.node.lost_captures;
    bool is_lockstep = yoke_world(recorder->client)->mode == YOKE_LOCKSTEP;
    ros_node_close(&recorder->bag.node);
    yoke_detach(recorder->client);
    if (recorder->frames)
        flush(recorder);
    int error = mcap_close(&recorder->bag.file);
    bool is_discarded = output_discard(&recorder->output);
    if (error && error != ECANCELED)
        report_keep(report, place, "cannot write it: %s; %s", strerror(error),
                    is_discarded ? "nothing was recorded or replaced"
                                 : "it reads up to its last whole chunk");
    else if (is_discarded && !error)
        report_warning(report, place, "it is not written, since the recorder got no frame");
    if (has_losses && !error)
        report_losses(recorder, is_lockstep);
    /* As an adapter of `yoke run`, it was to record the whole run. */
    if (recorder->left_early && !error && options_place("file", NULL).file)
        result = report_error(report, place, "a signal ended the recorder before the run");
    arena_free(&recorder->snapshot_arena);
    arena_free(&recorder->sources.arena);
    return result < 0 || error || has_losses ? EXIT_RUN_FAILED : 0;
}

int record(const struct recorder_settings *settings, struct report *report)
{
    struct recorder recorder = {settings, .report = report, .fault_position = -1};
    yoke_options options = yoke_default_options();
    options.name = "record";
    options.role = YOKE_FOLLOWER;
    int result = attach_tool(settings->name, &options, &recorder.client);
    if (result >= 0 && (result = show_copy(recorder.client, settings->copy)) < 0)
        yoke_detach(recorder.client);
    if (result < 0)
        return report_exit(exit_status_of(result), report, NOWHERE, "yoke record: %s",
                           yoke_error());
    catch_signals();
    int file = output_open(
        &recorder.output, settings->file, OUTPUT_RECORDING,
        (struct output_rules){yoke_world(recorder.client), settings->overwrite, report});
    if (file < 0) {
        yoke_detach(recorder.client);
        return EXIT_BAD_INPUT;
    }
    bag_open(&recorder.bag, recorder.client, file,
             (settings->no_captures ? TOPIC_CAPTURE : 0U) | (settings->depth ? 0U : TOPIC_DEPTH));
    /* These come first, so that the other topics cannot use up the channel ids. */
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        recorder.channels[topic] =
            mcap_channel(&recorder.bag.file, TOPICS[topic].name, TOPICS[topic].type);
    sources_write_metadata(&recorder.bag.file, yoke_world(recorder.client));
    if ((result = begin(&recorder)) == YOKE_OK)
        result = follow(&recorder);
    return finish(&recorder, result);
}
