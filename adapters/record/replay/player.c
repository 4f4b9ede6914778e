/* To reach a moment, the player restores the last checkpoint before it, or else the start, and
 * plays on from there as fast as it can. kernel/server/player.c passes the seeks on to it. */
#include "adapters/record/replay/replay.h"

#include <inttypes.h>
#include <math.h>

#include "shm/base/number.h"

struct player {
    struct rerun run;
    struct contents contents;
    const struct sandbox_settings *settings;
    yoke_timeline_info timeline; /* as the kernel is told */
    struct event event;
    bool has_event;              /* that is yet to be played */
    bool has_shown_frame;        /* since the last jump */
    bool has_moved;              /* so it has not checked every frame in order */
    bool has_printed;            /* its result */
    uint64_t start_offset;       /* of the first record that is not a file or metadata */
    struct stored_command start; /* a snapshot of the scene as it was loaded */
    struct arena arena;
};

static double step_size(const struct player *player)
{
    return yoke_world(player->run.sandbox->client)->step_size;
}

static int tell_kernel(struct player *player)
{
    player->timeline.position = player->run.position;
    int result = yoke_play(player->run.sandbox->client, &player->timeline);
    player->run.is_interrupted |= result == YOKE_RESET;
    player->timeline.mark_count = 0; /* it has them now */
    player->timeline.awaits_viewer = false;
    return result < 0 ? rerun_fail(&player->run, yoke_error()) : 0;
}

/* A new simulation, which a recording needs again only where its scene changes. */
static int start_simulation(struct player *player)
{
    struct rerun *run = &player->run;
    yoke_client *old = run->sandbox->client;
    bool was_paused = old && yoke_status(old)->state == YOKE_PAUSED;
    int status = rerun_start(run);
    if (status != 0)
        return status;
    if (!old && (player->settings->name || player->settings->stay))
        contents_find_marks(&player->contents, step_size(player));
    player->timeline.marks = player->contents.marks;
    player->timeline.mark_count = player->contents.mark_count;
    if (was_paused)
        yoke_pause(run->sandbox->client);
    const yoke_journal_entry *entry;
    if (!old && yoke_journal_snapshot(run->sandbox->client, &entry) == YOKE_OK) {
        player->start = (struct stored_command){
            .verb = "restore",
            .data = {arena_copy(&player->arena, entry->bytes, entry->size, 1), entry->size}};
    }
    return tell_kernel(player);
}

/* ---- Seeking */

/* Makes the sandbox's files those that the recording had stored before this offset. */
static int unpack_files_before(struct player *player, uint64_t offset)
{
    struct playback *playback = player->run.playback;
    const struct contents *contents = &player->contents;
    uint64_t here = playback->reader.offset;
    bool has_later_ones = false;
    for (size_t i = 0; i < contents->file_count; i++)
        has_later_ones |= contents->file_offsets[i] >= offset && contents->file_offsets[i] < here;
    int status = 0;
    for (size_t i = 0; i < contents->file_count && status == 0; i++) {
        uint64_t at = contents->file_offsets[i];
        struct event file;
        if (at >= offset || (at < here && !has_later_ones))
            continue;
        if (playback_move(playback, at, player->run.report) < 0 ||
            playback_next(playback, &file, player->run.report) <= 0)
            return EXIT_BAD_INPUT;
        status = rerun_event(&player->run, &file, &(bool){0});
    }
    return status;
}

/* Goes on from a checkpoint, or with NULL from the start. */
static int jump(struct player *player, const struct mcap_message *checkpoint)
{
    struct rerun *run = &player->run;
    uint64_t offset = checkpoint ? player->contents.checkpoints->extents[checkpoint->extent].offset
                                 : player->start_offset;
    struct event restore = {TOPIC_SNAPSHOTS, .command = player->start};
    int status = unpack_files_before(player, offset);
    if (status != 0)
        return status;
    if (playback_move(run->playback, offset, run->report) < 0 ||
        (checkpoint &&
         playback_checkpoint(run->playback, checkpoint->time_ns, &restore, run->report) < 0))
        return EXIT_BAD_INPUT;
    if (!sandbox_load_scene(run->sandbox) && (status = start_simulation(player)) != 0)
        return status;
    player->has_event = player->has_shown_frame = false;
    run->generation = 0;
    run->position = checkpoint ? (double)checkpoint->time_ns / 1e9 : player->contents.begin;
    status = restore.command.data.count ? rerun_event(run, &restore, &(bool){0}) : 0;
    return status != 0 ? status : tell_kernel(player);
}

/* Playing on is quicker than a jump, unless a checkpoint lies on the way. */
static int seek(struct player *player, double wanted)
{
    struct mcap_message checkpoint;
    double slack = step_size(player) / 2, here = player->run.position;
    bool has_checkpoint = contents_find_checkpoint(&player->contents, wanted - slack, &checkpoint);
    player->timeline.wanted = wanted;
    player->timeline.seeking = player->has_moved = true;
    player->timeline.at_end = false;
    if ((wanted > here + slack || !player->has_shown_frame) &&
        !(has_checkpoint && (double)checkpoint.time_ns / 1e9 > here + slack))
        return 0;
    return jump(player, has_checkpoint ? &checkpoint : NULL);
}

static int take_request(struct player *player)
{
    const yoke_timeline_info *asked = yoke_timeline(player->run.sandbox->client);
    player->run.is_interrupted = false;
    return asked->seeking ? seek(player, asked->wanted) : 0;
}

/* ---- Playing */

static void print_result(const struct player *player)
{
    const struct rerun *run = &player->run;
    const struct playback *playback = run->playback;
    if (player->has_moved)
        printf("every frame that was played is identical: %" PRIu64 " frames\n", run->compared);
    else if (playback->gaps == 0)
        printf("every frame is identical: %" PRIu64 " frames, %" PRIu64 " commands\n",
               run->compared, playback->commands);
    else
        printf("%" PRIu64 " frames are identical; %" PRIu64 " were lost in %" PRIu64
               " gaps, and %" PRIu64 " between a gap and the next snapshot cannot be checked\n",
               run->compared, playback->lost_frames, playback->gaps,
               playback->frames - run->compared);
    fflush(stdout);
}

/* The step that it commits is never taken, since the kernel pauses at the end. */
static int await_seek(struct player *player)
{
    struct rerun *run = &player->run;
    if (!player->has_printed && !run->has_differed)
        print_result(player);
    player->has_printed = player->timeline.at_end = true;
    player->timeline.seeking = false;
    int status = tell_kernel(player);
    if (status != 0 || run->is_interrupted)
        return status;
    run->is_interrupted = yoke_step(run->sandbox->client, &run->live) == YOKE_RESET;
    return run->is_interrupted ? 0 : rerun_fail(run, yoke_error());
}

/* Before the first event that needs a simulation. */
static int begin(struct player *player)
{
    const struct contents *contents = &player->contents;
    double from = player->settings->from;
    player->start_offset = player->run.playback->reader.record_offset;
    player->run.position = contents->begin;
    player->timeline = (yoke_timeline_info){.begin = contents->begin,
                                            .end = contents->end,
                                            .seeking = true,
                                            .wanted = from,
                                            .awaits_viewer = player->settings->stay};
    int status = start_simulation(player);
    if (status == 0 && player->settings->stay && !player->settings->view)
        log_line("yoke replay: '%s' is paused, and stays until it is stopped",
                 player->run.sandbox->name);
    if (status != 0 || from <= contents->begin)
        return status;
    if (contents->frames && from > contents->end + step_size(player) / 2)
        return report_exit(EXIT_BAD_INPUT, player->run.report, player->run.sandbox->place,
                           "--from is %s s; expected a time from %s s to %s s", NUMBER(from),
                           NUMBER(contents->begin), NUMBER(contents->end));
    return seek(player, from);
}

static int play_event(struct player *player)
{
    struct rerun *run = &player->run;
    const struct event *event = &player->event;
    if (event->kind != EVENT_FILE && !run->sandbox->client)
        return begin(player);
    /* A snapshot is of the latest scene, which may have been loaded during a gap. */
    if (event->kind == TOPIC_SNAPSHOTS && !sandbox_load_scene(run->sandbox))
        return start_simulation(player);
    bool is_done = false, is_shown = event->kind == TOPIC_FRAMES && !run->needs_snapshot;
    double position = (double)event->time_ns / 1e9;
    bool arrives = is_shown && player->timeline.seeking &&
                   position > player->timeline.wanted - step_size(player) / 2;
    /* A seek past the end stops at the last frame. */
    run->is_passing = player->timeline.seeking && !arrives && position < player->contents.end;
    int status = rerun_event(run, event, &is_done);
    player->has_event = !is_done;
    if (status != 0 || !is_done || !is_shown)
        return status;
    bool has_leapt = position > run->position + 1.5 * step_size(player); /* over a gap */
    run->position = position;
    player->has_shown_frame = true;
    player->timeline.seeking &= !arrives;
    return (arrives || has_leapt) && !run->is_interrupted ? tell_kernel(player) : 0;
}

static bool is_handing_over(const struct player *player)
{
    return player->settings->live && player->has_shown_frame && !player->timeline.seeking;
}

static int play_all(struct player *player)
{
    struct rerun *run = &player->run;
    int status = 0;
    while (status == 0 && !is_handing_over(player)) {
        int found = 1;
        if (signals_caught())
            return rerun_fail(run, "interrupted");
        if (run->is_interrupted) {
            status = take_request(player);
            continue;
        }
        if (!player->has_event &&
            (found = playback_next(run->playback, &player->event, run->report)) < 0)
            return EXIT_BAD_INPUT;
        player->has_event = found;
        if (!found && !player->settings->stay)
            break;
        status = found ? play_event(player) : await_seek(player);
    }
    if (status == 0 && player->timeline.seeking && player->settings->from > run->position)
        return report_exit(EXIT_BAD_INPUT, run->report, run->sandbox->place,
                           "--from is %s s, but it has no frame to show after %s s",
                           NUMBER(player->settings->from), NUMBER(run->position));
    return status;
}

int play(struct playback *playback, struct sandbox *sandbox, struct report *report)
{
    struct player player = {{playback, sandbox, .report = report}, .settings = &sandbox->settings};
    player.run.tolerates = player.settings->stay || player.settings->live;
    int status = contents_read(&player.contents, sandbox, report);
    if (status == 0)
        status = play_all(&player);
    bool was_closed = sandbox->client && player.settings->stay &&
                      (signals_caught() || yoke_status(sandbox->client)->state == YOKE_DEAD);
    if (was_closed) {
        status = 0;
        *report->error = '\0';
    }
    if (status == 0 && player.run.has_differed && !player.settings->live)
        status = EXIT_RUN_FAILED;
    else if (status == 0 && !player.settings->stay && !player.settings->live)
        print_result(&player);
    contents_free(&player.contents);
    arena_free(&player.run.arena);
    arena_free(&player.arena);
    return status;
}
