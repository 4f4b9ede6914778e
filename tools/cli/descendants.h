/* Finds the processes that a child has started, even those that have left its process group or
 * session, been orphaned, or changed their environment. They all inherit the child's mark; see
 * process_options. */
#ifndef YOKE_CLI_DESCENDANTS_H
#define YOKE_CLI_DESCENDANTS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* One that no other process has, or 0 if the hard limit leaves no room for marks. */
uint64_t descendants_new_mark(void);

/* Sends the signal to all with this mark that kill(except) does not reach. Returns true if there
 * was any. One that is forked meanwhile may be missed. */
bool descendants_signal(uint64_t mark, pid_t except, int number);

#endif
