/* Encodes the HandshakeMessage and the SensorMessage. */
#ifndef YOKE_CLICK_REPLIES_H
#define YOKE_CLICK_REPLIES_H

#include "adapters/click/mapping.h"

struct bytes {
    uint8_t *data;
    size_t size;
};

/* `time_step` is in simulated seconds. */
struct bytes handshake_pack(const struct mapping *mapping, double time_step, struct arena *arena);

/* A SensorMessage that is built once, and pointed at each frame in turn. */
struct readings;

struct readings *readings_new(const struct mapping *mapping, struct arena *arena);

/* The bytes live until the next call. They are whole only if the frame is intact afterwards. */
struct bytes readings_pack(struct readings *readings, const yoke_frame *frame);

#endif
