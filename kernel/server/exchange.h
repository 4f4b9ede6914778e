/* The data that crosses the segment: frames, the directory and the journal out, commits in. */
#ifndef YOKE_SERVER_EXCHANGE_H
#define YOKE_SERVER_EXCHANGE_H

#include "kernel/server/state.h"

/* notify.c. Call notify_flush after a batch of notify, or a participant may sleep through it. */
void notify(struct participant *participant);
void notify_flush(struct server *server);

/* claims.c */
void claims_init(struct server *server);
void claims_bind(struct server *server);
bool claim_has_valid_commit(const struct server *server, const struct claim *claim);
void claim_grant(struct server *server, struct claim *claim, struct participant *holder);
void claims_vacate(struct server *server, struct participant *holder);
void claim_mark_fresh(struct server *server, struct claim *claim);
void claims_restart(struct server *server);

/* directory.c. The first also creates the segment, to fit the world. Call directory_update after
 * anything that may have changed the world. */
int directory_open(struct server *server, const struct segment_request *request,
                   struct report *report);
void directory_update(struct server *server);
void directory_close(struct server *server);

/* frames.c. Publishing puts a frame in the ring; delivering points a participant at the newest. */
void frames_prefetch(const struct server *server);
struct frame_slot *frames_begin(struct server *server);
void frames_fill(const struct server *server, struct frame_slot *row, const struct state *state,
                 uint64_t epoch);
void frames_end(struct server *server, struct frame_slot *slot);
void frames_publish(struct server *server);
void frames_deliver(struct server *server, struct participant *participant);
void frames_deliver_pinned(struct server *server, struct participant *controller);
void frames_deliver_to_readers(struct server *server);
void frames_deliver_due(struct server *server, bool begins_epoch);
void frames_unpin(struct server *server, struct participant *participant);
void frames_take_release(const struct server *server, struct participant *follower);
uint64_t frames_backlog(const struct server *server, const struct participant *follower);

/* In lockstep, a follower with this many unread frames blocks steps, or commands too. */
static inline uint64_t backlog_for_step(const struct server *server)
{
    return server->segment.ring_spare - 8;
}

static inline uint64_t backlog_for_reset(const struct server *server)
{
    return server->segment.ring_spare - 2;
}

/* commits.c. Does nothing if the participant has no new commit. */
void commit_take(struct server *server, struct participant *participant);

/* journal.c. The first appends the author's open command. The second does so for each copy that it
 * changed and that a follower has chosen, in the form that a single run would take. */
struct request;
void journal_write(struct server *server, const struct participant *author, struct stored files);
void journal_write_for_copies(struct server *server, const struct participant *author,
                              const struct request *request);

/* Appends a command that restores the present state of a single run. */
void journal_write_state(struct server *server, const char *author);

/* timeline.c. timeline_restart forgets the history and the marks. `rebuilds` is true if the command
 * has changed the world's links, joints or shapes. */
double timeline_position(const struct server *server);
const char *timeline_unavailable(const struct server *server); /* why, or "" */
void timeline_publish(struct server *server);
void timeline_restart(struct server *server);
void timeline_forget_future(struct server *server);
void timeline_add_mark(struct server *server, struct shared_mark mark);
void timeline_note_fault(struct server *server);
void timeline_note_command(struct server *server, const struct request *request, bool rebuilds);

#endif
