/* All that the adapter derives from the directory. It is built once, and again only when the world
 * changes shape. */
#ifndef YOKE_CLICK_STAGE_H
#define YOKE_CLICK_STAGE_H

#include <signal.h>

#include "adapters/click/replies.h"
#include "adapters/click/request.h"

struct stage {
    /* Set by the caller. */
    yoke_client *sim;
    struct casting casting;
    double period;
    const volatile sig_atomic_t *signalled;

    struct arena arena;
    uint64_t generation; /* of the frames that it suits */
    struct cast cast;
    struct request_reader *reader;
    struct readings *readings;
    struct bytes handshake;
};

/* Both make the claims, and return a yoke_result; that may be the one word of someone else's reset.
 * After an error only stage_free may follow. */
int stage_build(struct stage *stage);
int stage_follow(struct stage *stage, const yoke_frame *frame);

void stage_free(struct stage *stage);

#endif
