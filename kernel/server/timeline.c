/* Tells the history what happens in the run, and publishes the span and the marks of its timeline.
 */
#include <string.h>

#include "kernel/commands/request.h"
#include "kernel/server/exchange.h"
#include "shm/base/text.h"

#define BURST_SECONDS 0.25 /* within which commands of one verb share a mark */

static double step_size(const struct server *server)
{
    return server->instance->scene->world.step_size;
}

static double present_time(const struct server *server)
{
    return (double)server->instance->state->step * step_size(server);
}

double timeline_position(const struct server *server)
{
    return server->keeps_history ? (double)server->history.tick * step_size(server)
                                 : present_time(server) + server->timeline.offset;
}

const char *timeline_unavailable(const struct server *server)
{
    if (server->player || (server->keeps_history && server->history.newest))
        return "";
    return server->copy_count       ? "a run with copies keeps no history; rewind one without "
                                      "--copies, or use snapshots"
           : !server->keeps_history ? "this run keeps no history, since its limits.history is 0"
           : server->instance->faulted
               ? "this run has had no good step"
               : "the state of this world does not fit in the history; raise limits.history";
}

/* Each write of the segment's timeline lies between these two. */
static struct shared_timeline *begin_writing(struct server *server)
{
    seqlock_begin(&server->run->timeline.version);
    return &server->run->timeline;
}

static void end_writing(struct server *server)
{
    server->run->timeline.span = server->timeline;
    seqlock_end(&server->run->timeline.version, ++server->timelines_published);
}

void timeline_publish(struct server *server)
{
    const struct history *history = &server->history;
    struct timeline_span *span = &server->timeline;
    double step = step_size(server);
    span->position = timeline_position(server);
    span->epoch = server->epoch;
    span->is_replay = server->player != NULL;
    if (!server->player) {
        span->begin = span->dense_from = span->end = span->position;
        span->offset = span->position - present_time(server);
    }
    if (history->newest) {
        const struct keyframe *dense = history->dense;
        span->begin = (double)history->oldest->tick * step;
        span->dense_from = (double)(dense->tick + (dense->older && dense->follows_commands)) * step;
        span->end = (double)history_end(history) * step;
    }
    text_copy(span->unavailable, sizeof span->unavailable, timeline_unavailable(server));
    begin_writing(server);
    end_writing(server);
}

static struct shared_mark *mark_at(struct server *server, uint64_t number)
{
    return &server->marks[number % YOKE_MOST_MARKS];
}

void timeline_add_mark(struct server *server, struct shared_mark mark)
{
    struct timeline_span *span = &server->timeline;
    char *advice = mark.kind == YOKE_MARK_FAULT ? strstr(mark.text, "; ") : NULL;
    if (advice) /* for which a mark has no room */
        *advice = '\0';
    text_make_printable(mark.text);
    begin_writing(server)->marks[span->mark_end % YOKE_MOST_MARKS] = mark;
    *mark_at(server, span->mark_end++) = mark;
    span->first_mark += span->mark_end - span->first_mark > YOKE_MOST_MARKS;
    end_writing(server);
}

static void mark_present(struct server *server, yoke_mark_kind kind, const char *text,
                         const char *subject)
{
    const struct timeline_span *span = &server->timeline;
    const struct shared_mark *last = mark_at(server, span->mark_end - 1);
    struct shared_mark mark = {timeline_position(server), present_time(server), kind, ""};
    if (kind == YOKE_MARK_COMMAND && span->mark_end > span->first_mark && last->kind == kind &&
        mark.position - last->position < BURST_SECONDS && !strncmp(last->text, text, strlen(text)))
        return;
    text_copy(mark.text, sizeof mark.text, text);
    if (*subject)
        text_append(mark.text, sizeof mark.text, " %s", subject);
    timeline_add_mark(server, mark);
}

void timeline_note_fault(struct server *server)
{
    if (server->keeps_history && !server->history.is_back)
        mark_present(server, YOKE_MARK_FAULT, server->instance->fault.error, "");
}

void timeline_restart(struct server *server)
{
    server->timeline = (struct timeline_span){0};
    server->keeps_history = server->history.batch && !server->player;
    if (server->history.batch)
        history_clear(&server->history);
    if (server->keeps_history)
        history_begin_epoch(&server->history, NULL, 0);
    server->gathering.tick = 0;
}

void timeline_forget_future(struct server *server)
{
    struct timeline_span *span = &server->timeline;
    double now = timeline_position(server);
    history_forget_future(&server->history);
    for (; span->mark_end > span->first_mark; span->mark_end--) {
        const struct shared_mark *last = mark_at(server, span->mark_end - 1);
        bool has_happened = last->kind == YOKE_MARK_RESET ||
                            (last->kind == YOKE_MARK_COMMAND && server->seek.repeats_last_commands);
        if (last->position < now || (last->position == now && has_happened))
            break;
    }
    server->gathering.tick = 0;
    timeline_publish(server);
}

void timeline_note_command(struct server *server, const struct request *request, bool rebuilds)
{
    struct history *history = &server->history;
    const char *verb = request->items[0].path;
    if (!server->keeps_history)
        return;
    if (history->is_back)
        timeline_forget_future(server);
    if (is_verb(request, "load")) { /* which frees all that earlier worlds were made of */
        timeline_restart(server);
    } else if (request->begins_epoch) {
        history_begin_epoch(history, server->restored.states, server->restored.size);
        mark_present(server, YOKE_MARK_RESET, verb, "");
    } else {
        history->has_unlogged_change |= rebuilds; /* the files that it read may change */
        history_log_command(history, request->bytes, request->size);
        mark_present(server, YOKE_MARK_COMMAND, verb,
                     request->count > 1 ? request->items[1].path : "");
    }
}
