/* When time may move, and telling participants why it does not. */
#ifndef YOKE_SERVER_TIMING_H
#define YOKE_SERVER_TIMING_H

#include "kernel/server/exchange.h"

/* supervisor.c. The last two ignore a ticket that no program has. */
void supervisor_listen(struct server *server, bool until_go);
void supervisor_ask_for_renderer(struct server *server); /* if one stands by */
void program_announced(struct server *server, uint64_t ticket);
void program_started(struct server *server, uint64_t ticket);

/* barrier.c. */
bool barrier_waits_for(const struct server *server, struct participant *participant);
bool barrier_follower_is_ready(struct server *server, struct participant *follower,
                               uint64_t too_long);
bool barrier_round_may_begin(const struct server *server);
bool barrier_is_open(const struct server *server);

/* pacing.c. Returns when the next step is due; or 0 if it is due now, and then counts it. */
int64_t pacing_deadline(struct server *server);

/* status.c */
void status_publish(struct server *server);
void status_publish_running(struct server *server);

/* epoch.c */
void epoch_begin(struct server *server);
void epoch_halt(struct server *server, yoke_result reason);
void epoch_halt_on_fault(struct server *server);

#endif
