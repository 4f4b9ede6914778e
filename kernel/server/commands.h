/* Participants and their commands. Each has at most one command open: read, but not replied to. */
#ifndef YOKE_SERVER_COMMANDS_H
#define YOKE_SERVER_COMMANDS_H

#include "kernel/server/timing.h"

/* mailbox.c */
void command_read(struct server *server, struct participant *participant);
void command_forget(struct server *server, struct participant *participant);
void command_reply(struct server *server, struct participant *participant, struct reply reply);
void command_refuse(struct server *server, struct participant *participant, yoke_result result,
                    const char *format, ...) __attribute__((format(printf, 4, 5)));
void command_send_chunk(struct server *server, struct participant *participant, size_t offset);

/* participants.c */
void participants_init(struct server *server);
void participants_read_mail(struct server *server);
void participants_evict_dead(struct server *server);
/* Keeps the segment open until a dead renderer's successor has it, to render the last frames. */
void participants_await_renderer(struct server *server);
void participants_close(struct server *server);

/* keepers.c. keepers_gather is true once all have given their states, and may refuse the author's
 * command. keepers_take_states checks those of a restore, and cuts them off the request.
 * keepers_serve carries out a keeper's own command, and is false for any other. */
struct request;
bool keepers_gather(struct server *server, struct participant *author);
void keepers_add_states(const struct server *server, struct request *request);
int keepers_take_states(const struct server *server, struct request *request);
void keepers_begin_epoch(struct server *server, const void *states, size_t size);
bool keepers_serve(struct server *server, struct participant *participant,
                   const yoke_override *verb, const yoke_override *item);

/* physics.c */
void physics_commands_apply(struct server *server);
bool physics_round_is_running(const struct server *server);

/* commands.c */
void commands_apply(struct server *server);
void commands_count_step(struct server *server);

#endif
