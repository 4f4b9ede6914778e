/* The SOCK_SEQPACKET socket between `yoke run` and its kernel, whose messages are short lists of
 * words. Only the kernel reads scenes, so this is how the supervisor learns what to launch.
 *
 *   kernel      adapter NAME PLACE        for each adapter; PLACE is "file:line"
 *               setting KEY VALUE PLACE   for each setting of that adapter
 *               ready [standby]           the segment can be attached to; with that word, the
 *                                         scene has no renderer yet but may come to need one
 *               render                    at any later time: it does now
 *   supervisor  expect LABEL KIND         time waits for the next ticket, counted from 1;
 *                                         KIND is adapter, renderer, recorder, command, or
 *                                         standby for a renderer that is not started yet
 *               go                        no more are expected; the kernel starts serving
 *               ended TICKET              at any later time: wait for that one no longer
 *
 * The kernel stops when the supervisor's end closes. */
#ifndef YOKE_BASE_SUPERVISOR_SOCKET_H
#define YOKE_BASE_SUPERVISOR_SOCKET_H

#include <stdbool.h>

enum { WORD_MESSAGE_WORDS = 4, WORD_MESSAGE_BYTES = 16384 };

struct word_message {
    const char *words[WORD_MESSAGE_WORDS]; /* "" past the last */
    char bytes[WORD_MESSAGE_BYTES];
};

/* The words end with NULL. Returns 0, or -1 if they are too long or the other end is gone. */
int socket_send_words(int socket, const char *first, ...) __attribute__((sentinel));

/* Returns 1 with a message, 0 if there is none yet or a signal came, -1 if the other end is gone.
 */
int socket_receive_words(int socket, bool block, struct word_message *message);

#endif
