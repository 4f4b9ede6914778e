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
void command_finish(struct server *server, struct participant *participant, yoke_result result,
                    bool began_epoch); /* the reply to a physics command */
void commands_drop_steps(struct server *server, const struct participant *author);
void command_send_chunk(struct server *server, struct participant *participant, size_t offset);

/* player.c. The two that refuse are true if they have, and false in a live run. */
void player_report(struct server *server, struct participant *player);
void player_take_signals(struct server *server, struct participant *player);
void player_seek(struct server *server, struct participant *author, double position);
void player_leave(struct server *server);
bool player_refuses(struct server *server, struct participant *participant, const char *what);
bool player_refuses_to_go_on(struct server *server, struct participant *participant);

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

/* For the history. Asking whether a keeper has answered also asks it, once for each frame. */
size_t keepers_count(const struct server *server);
bool keepers_can_save(const struct server *server); /* false if there are none */
bool keeper_has_answered(struct server *server, struct participant *participant);
bool keepers_have_answered(struct server *server);
const void *keepers_pack_states(struct server *server, size_t *size);
bool keepers_find_states(const struct server *server, const void *states, size_t size);

/* rewind.c. Call rewind_gather_states before a step once server->gathering is due; it returns until
 * when the step should wait, or 0. While is_rerunning, call rewind_go_on in place of a step; it is
 * false if it has to wait for clients. */
int64_t rewind_gather_states(struct server *server);
void rewind_begin(struct server *server, struct participant *author, double position);
bool rewind_go_on(struct server *server);

/* physics.c */
void physics_commands_apply(struct server *server);
bool physics_round_is_running(const struct server *server);

/* commands.c */
void commands_apply(struct server *server);
void commands_count_step(struct server *server);

#endif
