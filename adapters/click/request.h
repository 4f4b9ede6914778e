/* Reads and checks what clients send. It touches neither a socket nor the simulation. */
#ifndef YOKE_CLICK_REQUEST_H
#define YOKE_CLICK_REQUEST_H

#include "adapters/click/mapping.h"

enum { REQUEST_BYTES = 1 << 20 };

struct request_reader;

struct request_reader *request_reader_new(const struct mapping *mapping, struct arena *arena);

/* Returns the message_type of a request that can be carried out, or -1. Allocates nothing. */
int request_read(struct request_reader *reader, const void *bytes, size_t size,
                 struct report *report);

/* Writes the ControlMessage that request_read has just accepted into the drafts. */
void request_apply(const struct request_reader *reader);

#endif
