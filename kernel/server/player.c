/* A replay: a run that one controller, the player, drives from a recording.
 *
 * The player owns the timeline, so seeks are passed on to it. Nobody else may change the world,
 * which would make the replay differ from its recording. */
#include <string.h>

#include "kernel/server/commands.h"
#include "shm/base/text.h"
#include "shm/layout/order.h"

#define REPLAY_REFUSAL                                                                             \
    "this is a replay, so it takes no %s; `yoke replay FILE --from TIME --live` gives a world "    \
    "that does"

static void take_marks(struct server *server, const struct participant *player, size_t at)
{
    for (yoke_override item; item_read(player->arguments, player->arguments_size, &at, &item);) {
        if (item.count != 3 || !(item.values[2] >= 0 && item.values[2] <= YOKE_MARK_FAULT))
            continue;
        struct shared_mark mark = {item.values[0], item.values[1], (uint32_t)item.values[2], ""};
        text_copy(mark.text, sizeof mark.text, item.path);
        timeline_add_mark(server, mark);
    }
}

static void end_steps(struct server *server)
{
    for (struct participant *asker; (asker = first_with_command(server, OPERATION_ADVANCE));)
        command_reply(server, asker, (struct reply){.result = YOKE_OK});
}

void player_report(struct server *server, struct participant *player)
{
    struct timeline_span *span = &server->timeline;
    yoke_override verb;
    size_t at = 0;
    if (!item_read(player->arguments, player->arguments_size, &at, &verb) ||
        verb.count != PLAY_NUMBERS || player->hello.role != YOKE_CONTROLLER || server->copy_count ||
        is_rerunning(server) || (server->player && server->player != player)) {
        command_refuse(server, player, YOKE_ERROR_INVALID,
                       "only one controller, of a run without copies, can play a recording");
        return;
    }
    if (!server->player) {
        server->player = player;
        timeline_restart(server);
        take_marks(server, player, at);
        span->awaits_viewer = verb.values[PLAY_AWAITS_VIEWER] != 0;
    } else if (player->command.epoch != server->epoch) { /* it has yet to hear of a seek */
        command_finish(server, player, YOKE_RESET, true);
        return;
    }
    span->begin = span->dense_from = verb.values[PLAY_BEGIN];
    span->end = verb.values[PLAY_END];
    span->offset += verb.values[PLAY_POSITION] - timeline_position(server);
    span->seeking = verb.values[PLAY_SEEKING] != 0;
    span->at_end = verb.values[PLAY_AT_END] != 0;
    server->paused |= span->at_end || span->awaits_viewer;
    server->paced_since_ns = 0;
    timeline_publish(server);
    if (span->at_end)
        end_steps(server);
    if (server->seek.author && !span->seeking)
        command_finish(server, server->seek.author, YOKE_OK, true);
    command_reply(server, player, (struct reply){.result = YOKE_OK});
}

void player_take_signals(struct server *server, struct participant *player)
{
    yoke_override verb;
    size_t at = 0;
    if (!item_read(player->arguments, player->arguments_size, &at, &verb) || verb.count != 1 ||
        player != server->player) {
        command_refuse(server, player, YOKE_ERROR_INVALID,
                       "only the player of a recording can give the values of signals");
        return;
    }
    if (player->command.epoch != server->epoch) {
        command_finish(server, player, YOKE_RESET, true);
        return;
    }
    size_t size = player->arguments_size - at;
    arena_free(&server->recorded.arena);
    server->recorded.items =
        memcpy(ARENA_NEW(&server->recorded.arena, double, size / sizeof(double) + 1),
               player->arguments + at, size);
    server->recorded.size = size;
    server->recorded.step = verb.values[0];
    if (verb.values[0] == (double)server->instance->state->step) {
        frames_publish(server);
        frames_deliver_to_readers(server);
    }
    command_finish(server, player, YOKE_OK, false);
}

/* The new epoch only wakes the player. The author's reply comes when that has got there. */
void player_seek(struct server *server, struct participant *author, double position)
{
    struct timeline_span *span = &server->timeline;
    server->seek.author = author;
    span->wanted = position;
    span->seeking = true;
    span->at_end = span->awaits_viewer = false;
    commands_drop_steps(server, author);
    server->epoch++;
    epoch_begin(server);
}

void player_leave(struct server *server)
{
    server->player = NULL;
    server->recorded.size = 0;
    timeline_restart(server);
    timeline_publish(server);
    if (server->seek.author)
        command_refuse(server, server->seek.author, YOKE_ERROR_NOT_FOUND,
                       "the replay has ended before it got there");
}

bool player_refuses(struct server *server, struct participant *participant, const char *what)
{
    if (!server->player || participant == server->player)
        return false;
    command_refuse(server, participant, YOKE_ERROR_UNSUPPORTED, REPLAY_REFUSAL, what);
    return true;
}

bool player_refuses_to_go_on(struct server *server, struct participant *participant)
{
    if (server->timeline.awaits_viewer) {
        server->timeline.awaits_viewer = false;
        timeline_publish(server);
    }
    if (!server->timeline.at_end)
        return false;
    command_refuse(server, participant, YOKE_ERROR_NOT_FOUND,
                   "the recording ends here; seek or rewind first");
    return true;
}
