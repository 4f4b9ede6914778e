/* Byte strings of any length in a pool of equal blocks. They grow, join and are freed without
 * allocating and without moving, which suits a log that is written at every step. */
#ifndef YOKE_SIM_CHAIN_H
#define YOKE_SIM_CHAIN_H

#include <stddef.h>

enum { BLOCK_ROOM = 1024 - 2 * sizeof(size_t) };

struct block {
    struct block *next;
    size_t used;
    unsigned char bytes[BLOCK_ROOM];
};

/* Blocks are touched only when they are first needed, so the rest take no memory. */
struct pool {
    struct block *untouched, *freed;
    size_t count, available;
};

/* A zeroed one is empty. */
struct chain {
    struct block *first, *last;
    size_t block_count, size;
};

/* A place in a chain: {chain.first} is its start. */
struct chain_place {
    struct block *block;
    size_t at;
};

/* The most blocks that appending this many bytes takes. */
static inline size_t blocks_for(size_t size)
{
    return (size + BLOCK_ROOM - 1) / BLOCK_ROOM;
}

/* The pool must have enough blocks available. */
void chain_append(struct chain *chain, struct pool *pool, const void *bytes, size_t size);

/* Moves all of `from` to the end of `to`. */
void chain_join(struct chain *to, struct chain *from);

/* Returns how many bytes there were, up to `size`, and moves the place past them. */
size_t chain_read(struct chain_place *place, void *to, size_t size);

/* Frees all that follows a place which reading has led to. */
void chain_cut(struct chain *chain, struct pool *pool, struct chain_place place);
void chain_free(struct chain *chain, struct pool *pool);

#endif
