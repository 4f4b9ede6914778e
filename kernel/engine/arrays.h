/* Arrays, for the collider, the solver and the engines. */
#ifndef YOKE_ENGINE_ARRAYS_H
#define YOKE_ENGINE_ARRAYS_H

#include "shm/base/arena.h"

/* Points `item` at each element in turn. The array must not move meanwhile. */
#define FOR_EACH(item, items, count)                                                               \
    for (__typeof__(*(items)) *(item) = (items); (item) < (items) + (count); (item)++)

/* Like ARENA_APPEND, for an array that is emptied and filled again. The element is not zeroed. */
#define REFILL(arena, items, count, room)                                                          \
    ((count) == (room) ? (void)ARENA_APPEND(arena, items, room) : (void)0, &(items)[(count)++])

#endif
