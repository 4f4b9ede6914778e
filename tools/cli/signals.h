/* The signals that a supervisor acts on, as a descriptor for poll. */
#ifndef YOKE_CLI_SIGNALS_H
#define YOKE_CLI_SIGNALS_H

/* Blocks SIGCHLD, SIGTSTP and the signals that ask a program to end, and returns a signalfd for
 * them that never blocks, or -1. */
int signals_open(void);

/* Stops this process as Ctrl-Z would have, and returns once it is continued. */
void signals_suspend(void);

#endif
