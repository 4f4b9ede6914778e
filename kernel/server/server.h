/* kernel/server/ serves a simulation to other processes through the shared-memory segment. It may
 * use the rest of kernel/, and shm/layout/. Calls go only down this list, and within a header only
 * to files that it lists earlier:
 *
 *   server.h     the step loop
 *   commands.h   participants coming and going, and their commands
 *   timing.h     when time may move; the status; resets and faults
 *   exchange.h   frames and the directory out, commits in
 *   state.h      the data that all of the above share
 *   segment.h    creating the segment
 *   placement.h  what lies where in it
 */
#ifndef YOKE_SERVER_SERVER_H
#define YOKE_SERVER_SERVER_H

#include "kernel/server/state.h"

/* Makes the segment ready, with frame 0 in it. The server must be zeroed but for `steps_left`
 * (UINT64_MAX: no end), `signalled`, `supervisor_socket`, `scheduling` and `waiter`. */
int server_open(struct server *server, struct batch *batch, const struct segment_request *request,
                struct arena *arena, struct report *report);
void server_run(struct server *server);
void server_step(struct server *server);
void server_stop(struct server *server);
void server_close(struct server *server);

#endif
