/* For programs that show one world, and so one of the copies if there are any. */
#ifndef YOKE_BASE_SHOWN_COPY_H
#define YOKE_BASE_SHOWN_COPY_H

#include "shm/yoke.h"

/* Takes the value of --copy. Without that flag, it is the first. Returns a yoke_result. */
static inline int show_copy(yoke_client *client, uint64_t flag)
{
    return yoke_choose_copy(client, flag == YOKE_ALL_COPIES && yoke_copies(client) ? 0 : flag);
}

/* The error of an adapter that drives one robot. It takes the adapter's name. */
#define UNFIT_FOR_COPIES                                                                           \
    "the adapter '%s' does not work with copies; run with --no-adapters, or --copies 0"

#endif
