#include "kernel/sim/chain.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

/* A page fault takes as long as a small robot's step, and one step in fifty would have one. So
 * pages are asked for many at a time. If the system refuses, they still come one by one. */
static void fetch_pages(const struct pool *pool)
{
    enum { BLOCKS_AT_ONCE = 64, BYTES = BLOCKS_AT_ONCE * sizeof(struct block) };
    size_t past_boundary = (uintptr_t)(pool->untouched + 1) % BYTES;
    if (past_boundary < sizeof(struct block) && pool->available > BLOCKS_AT_ONCE)
        madvise((char *)(pool->untouched + 1) - past_boundary, BYTES, MADV_POPULATE_WRITE);
}

static void add_block(struct chain *chain, struct pool *pool)
{
    if (!pool->freed)
        fetch_pages(pool);
    struct block *block = pool->freed ? pool->freed : pool->untouched++;
    if (pool->freed)
        pool->freed = block->next;
    pool->available--;
    block->next = NULL;
    block->used = 0;
    chain_join(chain, &(struct chain){block, block, 1, 0});
}

void chain_append(struct chain *chain, struct pool *pool, const void *bytes, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        if (!chain->last || chain->last->used == BLOCK_ROOM)
            add_block(chain, pool);
        struct block *block = chain->last;
        piece = size - done < BLOCK_ROOM - block->used ? size - done : BLOCK_ROOM - block->used;
        memcpy(block->bytes + block->used, (const char *)bytes + done, piece);
        block->used += piece;
    }
    chain->size += size;
}

void chain_join(struct chain *to, struct chain *from)
{
    if (!from->first)
        return;
    *(to->last ? &to->last->next : &to->first) = from->first;
    to->last = from->last;
    to->block_count += from->block_count;
    to->size += from->size;
    *from = (struct chain){0};
}

size_t chain_read(struct chain_place *place, void *to, size_t size)
{
    size_t done = 0;
    while (done < size && place->block) {
        size_t left = place->block->used - place->at;
        size_t piece = size - done < left ? size - done : left;
        memcpy((char *)to + done, place->block->bytes + place->at, piece);
        place->at += piece;
        if ((done += piece) == size || !place->block->next)
            break;
        *place = (struct chain_place){place->block->next, 0};
    }
    return done;
}

void chain_cut(struct chain *chain, struct pool *pool, struct chain_place place)
{
    if (!place.block)
        return;
    struct chain rest = {place.block->next, chain->last, 0, place.block->used - place.at};
    for (const struct block *block = rest.first; block; block = block->next) {
        rest.block_count++;
        rest.size += block->used;
    }
    place.block->next = NULL;
    place.block->used = place.at;
    *chain = (struct chain){chain->first, place.block, chain->block_count - rest.block_count,
                            chain->size - rest.size};
    chain_free(&rest, pool);
}

void chain_free(struct chain *chain, struct pool *pool)
{
    struct chain freed = *chain; /* it may lie in one of its own blocks */
    *chain = (struct chain){0};
    if (!freed.first)
        return;
    freed.last->next = pool->freed;
    pool->freed = freed.first;
    pool->available += freed.block_count;
}
