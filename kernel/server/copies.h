/* What the server does otherwise when the scene has copies.
 *
 * Its `instance` then only stands for the batch as a whole: it has the batch's step, the scene, and
 * a fault that a client has raised for all. Everything about time and participants goes by that. */
#ifndef YOKE_SERVER_COPIES_H
#define YOKE_SERVER_COPIES_H

#include "kernel/server/state.h"

/* copies.c. copies_step publishes a frame, and returns how many steps it took. */
void copies_init(struct server *server);
void copies_follow_world(struct server *server);
uint64_t copies_step(struct server *server);
void copies_publish(struct server *server);

/* These copies differ from the newest frame; if `restarted`, each has begun an epoch. */
void copies_note_changes(struct server *server, const size_t *copies, size_t count, bool restarted);

/* Gives the copies the commits that no step has taken yet, so that a command finds them there. */
void copies_take_controls(struct server *server);

/* One copy's row of a claim, as its last step applied it. */
void copies_read_controls(const struct server *server, const struct claim *claim, size_t copy,
                          double *row);

#endif
