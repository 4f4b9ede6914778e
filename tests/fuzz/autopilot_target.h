/* The target of an autopilot's protocol. An input is packets with "NEXT" between them, and a step
 * is taken after each that allows it. */
#ifndef YOKE_FUZZ_AUTOPILOT_TARGET_H
#define YOKE_FUZZ_AUTOPILOT_TARGET_H

#include <stdlib.h>
#include <string.h>

#include "adapters/lib/autopilot/protocol.h"
#include "tests/fuzz/target.h"

/* Whatever came, no control may leave its range, but for a motor that reverses. */
static void check_outputs(const struct protocol *protocol, const struct session *session)
{
    for (size_t i = 0; i < protocol->output_count; i++) {
        struct wire wire = {.is_motor = i % 2, .pulse_min = 1000, .pulse_max = 2000};
        double output = session->outputs[i];
        if (!isnan(output) && !(fabs(protocol->fraction(&wire, output)) <= 1))
            abort();
    }
}

static void converse(const struct protocol *protocol, const uint8_t *data, size_t size)
{
    struct session session = {calloc(1, protocol->state_size), .period = protocol->period};
    struct readings readings = {.attitude = QUAT_IDENTITY};
    uint8_t message[MOST_MESSAGE_BYTES];
    for (size_t at = 0; at < size;) {
        const uint8_t *next = memmem(data + at, size - at, "NEXT", 4);
        size_t length = next ? (size_t)(next - data) - at : size - at;
        uint8_t *packet = memcpy(malloc(length + !length), data + at, length); /* of its own size */
        protocol->receive(&session, packet, length, at % 7 == 0);
        free(packet);
        check_outputs(protocol, &session);
        if (session.has_answered) {
            session.has_answered = false;
            readings.time += session.period;
            protocol->compose(&session, &readings, message);
        }
        at += length + 4;
    }
    free(session.state);
}

#endif
