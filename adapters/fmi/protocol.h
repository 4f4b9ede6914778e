/* How the library in an exported FMU talks to the installed Yoke. It starts
 *
 *     yoke fmu --serve RESOURCES --guid GUID
 *
 * with a stream socket as standard input, and gets one reply unasked. FMUs outlive the Yoke that
 * made them, so all this must keep working; that is also why the library does not map the segment.
 */
#ifndef YOKE_FMI_PROTOCOL_H
#define YOKE_FMI_PROTOCOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In an FMU's resources: the path of the `yoke` that exported it. */
#define PROGRAM_FILE "program.txt"

enum { OPERATION_STEP = 1, OPERATION_RESET };

/* The inputs follow, as doubles. */
struct request {
    uint64_t operation;
    double until; /* seconds since the start */
};

/* The message follows. Then, unless it is an error, the inputs and the outputs, whose positions are
 * their value references. */
struct reply {
    uint32_t status; /* an fmi_status */
    uint32_t message_size, input_count, output_count;
};

enum { LONGEST_MESSAGE = 2048 };

/* Sends both buffers in one write, so that the other end wakes once. False if that end is gone. */
bool protocol_send(int socket, const void *head, size_t head_size, const void *body,
                   size_t body_size);
bool protocol_receive(int socket, void *bytes, size_t size);

#endif
