/* Hears from `yoke run` which programs it has launched, and tracks which have started. */
#include <string.h>

#include "kernel/server/timing.h"
#include "shm/base/number.h"
#include "shm/base/supervisor_socket.h"

void program_announced(struct server *server, uint64_t ticket)
{
    if (ticket == 0 || ticket > server->program_count)
        return;
    struct program *program = &server->programs[ticket - 1];
    server->unannounced_adapters -= program->unannounced;
    server->unannounced_recorders -= program->unannounced && program->is_recorder;
    program->unannounced = false;
}

void program_started(struct server *server, uint64_t ticket)
{
    program_announced(server, ticket);
    if (ticket == 0 || ticket > server->program_count || server->programs[ticket - 1].started)
        return;
    server->programs[ticket - 1].started = true;
    server->unstarted_programs--;
}

/* Returns false when there is no more to hear for now. */
static bool receive(struct server *server, bool block)
{
    struct word_message message;
    int result = socket_receive_words(server->supervisor_socket, block, &message);
    server->stopping |= result < 0;
    if (result <= 0)
        return block && result == 0 && !*server->signalled;
    uint64_t ticket;
    if (!strcmp(message.words[0], "expect")) {
        bool is_adapter = strcmp(message.words[2], "command") != 0;
        bool is_recorder = !strcmp(message.words[2], "recorder");
        bool stands_by = !strcmp(message.words[2], "standby");
        bool is_renderer = stands_by || !strcmp(message.words[2], "renderer");
        *ARENA_APPEND(server->arena, server->programs, server->program_count) =
            (struct program){.label = arena_text(server->arena, message.words[1]),
                             .unannounced = is_adapter,
                             .is_command = !is_adapter,
                             .is_renderer = is_renderer,
                             .is_recorder = is_recorder};
        server->unannounced_recorders += is_recorder;
        server->unannounced_adapters += is_adapter;
        server->unstarted_programs++;
        server->has_renderer |= is_renderer;
        server->renderer_stands_by |= stands_by;
        if (stands_by)
            program_started(server, server->program_count);
    } else if (!strcmp(message.words[0], "ended") &&
               number_parse_whole(message.words[1], &ticket)) {
        program_started(server, ticket);
    }
    return strcmp(message.words[0], "go") != 0;
}

void supervisor_ask_for_renderer(struct server *server)
{
    if (server->renderer_stands_by)
        socket_send_words(server->supervisor_socket, "render", NULL);
    server->renderer_stands_by = false;
}

void supervisor_listen(struct server *server, bool until_go)
{
    while (server->supervisor_socket >= 0 && !*server->signalled && receive(server, until_go))
        continue;
}
