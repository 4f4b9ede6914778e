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
void participants_close(struct server *server);

/* physics.c */
void physics_commands_apply(struct server *server);
bool physics_round_is_running(const struct server *server);

/* commands.c */
void commands_apply(struct server *server);
void commands_count_step(struct server *server);

#endif
