#include "adapters/record/replay/replay.h"

#include <inttypes.h>

#include "shm/base/number.h"

/* On the way to another moment, a world that has differed is put right once in so many steps. */
enum { PASSING_STEPS = 64 };

/* One value that goes from each recorded frame into a draft. */
struct control_copy {
    double *draft;
    size_t value;
};

static int fail_at(const struct rerun *run, const struct stored_frame *frame, const char *what)
{
    char epoch[64] = "";
    if (frame->epoch)
        snprintf(epoch, sizeof epoch, " of epoch %" PRIu64, frame->epoch);
    return report_exit(EXIT_RUN_FAILED, run->report, run->sandbox->place,
                       "step %" PRIu64 "%s (%s s): %s", frame->step, epoch, NUMBER(frame->seconds),
                       what);
}

int rerun_fail(const struct rerun *run, const char *what)
{
    return fail_at(run, &run->last, what);
}

/* The order is nearly always the recorded one, so the search starts there. */
static const yoke_signal_info *find_live_signal(const yoke_client *client,
                                                const struct stored_signal *signal, size_t likely)
{
    const yoke_signal_info *info = yoke_signal_at(client, likely);
    if (!info || strcmp(info->path, signal->path) != 0)
        for (size_t i = 0; (info = yoke_signal_at(client, i)); i++)
            if (!strcmp(info->path, signal->path))
                break;
    return info && info->size == signal->labels.count ? info : NULL;
}

static int claim_group(struct rerun *run, const yoke_group_info *group)
{
    const struct stored_signals *signals = &run->playback->signals;
    double *draft;
    int result = yoke_claim(run->sandbox->client, group->name, &draft, NULL);
    for (size_t s = 0; s < signals->count && result >= 0; s++) {
        const yoke_signal_info *live = run->live_signals[s];
        if (live && !memcmp(&live->signal, &group->control, sizeof group->control))
            for (size_t i = 0; i < group->count; i++)
                *ARENA_APPEND(&run->arena, run->copies, run->copy_count) =
                    (struct control_copy){draft + i, signals->items[s].first + group->elements[i]};
    }
    return result;
}

static int bind_signals(struct rerun *run)
{
    yoke_client *client = run->sandbox->client;
    const struct stored_signals *signals = &run->playback->signals;
    if (run->generation == run->live.generation)
        return YOKE_OK;
    int refreshed = yoke_refresh(client); /* its 1 for a new directory is not YOKE_RESET */
    int result = refreshed < 0 ? refreshed : YOKE_OK;
    arena_free(&run->arena);
    run->copies = NULL;
    run->copy_count = 0;
    run->live_signals = ARENA_NEW(&run->arena, const yoke_signal_info *, signals->count);
    for (size_t i = 0; i < signals->count; i++)
        run->live_signals[i] = find_live_signal(client, &signals->items[i], i);
    for (size_t i = 0; result >= 0 && yoke_group_at(client, i); i++)
        result = claim_group(run, yoke_group_at(client, i));
    run->generation = run->live.generation;
    return result;
}

static int report_difference(struct rerun *run, const struct stored_frame *frame,
                             const struct stored_signal *signal, const double *values)
{
    const double *recorded = stored_values(frame) + signal->first;
    size_t i = 0;
    while (i + 1 < signal->labels.count &&
           !memcmp((const void *)&recorded[i], (const void *)&values[i], sizeof(double)))
        i++;
    char was[NUMBER_BYTES], is[NUMBER_BYTES];
    return fail_at(run, frame,
                   arena_format(&run->arena, "%s[%s] differs: recorded %s, replayed %s",
                                signal->path, stored_label(signal, i),
                                number_format(was, recorded[i]), number_format(is, values[i])));
}

static int compare(struct rerun *run, const struct stored_frame *frame)
{
    const struct stored_signals *signals = &run->playback->signals;
    for (size_t s = 0; s < signals->count; s++) {
        const struct stored_signal *signal = &signals->items[s];
        if (!run->live_signals[s])
            return fail_at(run, frame,
                           arena_format(&run->arena, "the replay has no signal %s of %zu elements",
                                        signal->path, signal->labels.count));
        const void *values = yoke_values(&run->live, run->live_signals[s]->signal);
        if (memcmp(values, (const void *)(stored_values(frame) + signal->first),
                   signal->labels.count * sizeof(double)) != 0)
            return report_difference(run, frame, signal, values);
    }
    run->compared++;
    return 0;
}

/* Steps to the frame, unless a command or the start has already produced one of its step. */
static int reach_frame(struct rerun *run, const struct stored_frame *frame)
{
    int result = bind_signals(run);
    if (result >= 0 && run->has_differed && !run->is_passing)
        result = follow_signals(run, frame);
    if (result != YOKE_OK || run->live.step == frame->step)
        return result;
    for (size_t i = 0; i < run->copy_count; i++)
        *run->copies[i].draft = stored_values(frame)[run->copies[i].value];
    result = yoke_step(run->sandbox->client, &run->live);
    return result == YOKE_OK ? bind_signals(run) : result;
}

static int play_frame(struct rerun *run, const struct stored_frame *frame, bool *is_done)
{
    int result = reach_frame(run, frame);
    if (result == YOKE_RESET) {
        run->is_interrupted = true;
        *is_done = false;
        return 0;
    }
    run->last = *frame;
    if (result < 0)
        return rerun_fail(run, yoke_error());
    if (run->live.step != frame->step)
        return rerun_fail(
            run,
            arena_format(&run->arena, "the replay is at step %" PRIu64 " instead", run->live.step));
    if (!run->has_differed) {
        int status = compare(run, frame);
        if (status == 0 || !run->tolerates)
            return status;
        log_line("%s; so the replay shows the recorded values in place of its own",
                 run->report->error);
        *run->report->error = '\0';
        run->has_differed = true;
        result = follow_signals(run, frame);
    }
    if (result == YOKE_OK && (!run->is_passing || frame->step % PASSING_STEPS == 0))
        result = follow_state(run, frame);
    run->is_interrupted |= result == YOKE_RESET;
    /* A state that this world refuses can still be shown, but not handed over. */
    bool is_handed_over = run->sandbox->settings.live && !run->is_passing;
    if (result < 0 && (result != YOKE_ERROR_INVALID || is_handed_over))
        return rerun_fail(run, yoke_error());
    return 0;
}

static int play_command(struct rerun *run, const struct stored_command *command, bool *is_done)
{
    struct sandbox *sandbox = run->sandbox;
    int result = yoke_journal_apply(sandbox->client, command->data.items, command->data.count);
    int latest = result < 0 ? result : yoke_latest(sandbox->client, &run->live);
    if (latest < 0)
        return rerun_fail(run,
                          arena_format(&run->arena, "the command '%s' that follows it fails: %s",
                                       command->verb, yoke_error()));
    run->is_interrupted |= result == YOKE_RESET || latest == YOKE_RESET;
    *is_done = result == YOKE_OK;
    if (*is_done && !strcmp(command->verb, "load")) /* 0.1.0 stored no scene to tell them apart */
        sandbox->loaded_hash = sandbox->scene_hash + !sandbox->scene.count;
    return 0;
}

int rerun_start(struct rerun *run)
{
    const struct metadata *from = &run->playback->metadata;
    const char *version = installed_engine_version(from->engine, &run->arena);
    if (!*version)
        return report_exit(
            EXIT_BAD_INPUT, run->report, run->sandbox->place,
            "it was recorded with the engine '%s', which is not installed; `yoke version` "
            "lists those that are",
            from->engine);
    if (!run->sandbox->client &&
        (strcmp(version, from->engine_version) != 0 || strcmp(yoke_version(), from->yoke) != 0))
        report_warning(run->report, run->sandbox->place,
                       "it was recorded with %s %s and Yoke %s, and this is %s %s and Yoke %s; "
                       "only the same versions are sure to give the same bits",
                       from->engine, from->engine_version, from->yoke, from->engine, version,
                       yoke_version());
    int status = sandbox_start(run->sandbox, from, run->report);
    run->generation = 0;
    if (status == 0 && yoke_latest(run->sandbox->client, &run->live) < 0)
        return rerun_fail(run, yoke_error());
    return status;
}

int rerun_event(struct rerun *run, const struct event *event, bool *is_done)
{
    *is_done = true;
    if (event->kind == EVENT_FILE)
        return sandbox_unpack(run->sandbox, event->file.path, event->file.content, run->report);
    if (event->kind == TOPIC_SIGNALS)
        run->generation = 0;
    else if (event->kind == TOPIC_GAPS || event->kind == TOPIC_SNAPSHOTS)
        run->needs_snapshot = event->kind == TOPIC_GAPS;
    if (event->kind == TOPIC_SIGNALS || run->needs_snapshot)
        return 0;
    return event->kind == TOPIC_FRAMES ? play_frame(run, &event->frame, is_done)
                                       : play_command(run, &event->command, is_done);
}
