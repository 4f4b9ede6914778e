/* The tether between `yoke run` and its kernel: a SOCK_SEQPACKET socket that carries short lists of
 * words. Only the kernel reads scenes, so this is how the supervisor learns what to launch.
 *
 *   kernel      adapter NAME PLACE        for each adapter; PLACE is "file:line"
 *               setting KEY VALUE PLACE   for each setting of that adapter
 *               ready                     the segment can be attached to
 *   supervisor  expect LABEL KIND         time waits for the next ticket, counted from 1;
 *                                         KIND is "adapter" or "command"
 *               go                        that was the whole roster; the kernel starts serving
 *               ended TICKET              at any later time: wait for that one no longer
 *
 * The kernel stops when the supervisor's end closes. */
#ifndef YOKE_BASE_TETHER_H
#define YOKE_BASE_TETHER_H

#include <stdbool.h>

enum { TETHER_WORDS = 4, TETHER_BYTES = 16384 };

struct tether_message {
    const char *words[TETHER_WORDS]; /* "" past the last */
    char bytes[TETHER_BYTES];
};

/* The words end with NULL. Returns 0, or -1 if they are too long or the other end is gone. */
int tether_send(int socket, const char *first, ...) __attribute__((sentinel));

/* Returns 1 with a message, 0 if there is none yet or a signal came, -1 if the other end is gone.
 */
int tether_receive(int socket, bool block, struct tether_message *message);

#endif
