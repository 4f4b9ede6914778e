/* The encoding of a physics command: a list of items, each a text and some numbers. The first
 * item's text is the verb. Answers, the journal and snapshots are such lists too. Users store the
 * last two, so a released verb keeps its items and its meaning.
 *
 * An item is two 32-bit counts (of doubles; of bytes of text), the doubles, and the text padded
 * with NULs to a multiple of 8. All is little-endian. */
#ifndef YOKE_LAYOUT_ORDER_H
#define YOKE_LAYOUT_ORDER_H

#include <string.h>

#include "shm/yoke.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored orders are little-endian");

enum { LARGEST_ORDER = 64 << 20 };

/* That of the snapshots that are written. Every earlier one is still read. */
enum { SNAPSHOT_VERSION = 2 };

struct item_head {
    uint32_t count, text_size;
};

static inline size_t item_size(const yoke_override *item)
{
    return sizeof(struct item_head) + item->count * sizeof(double) +
           (strlen(item->path) + 8) / 8 * 8;
}

/* Returns where the next item goes. */
static inline unsigned char *item_write(unsigned char *to, const yoke_override *item)
{
    size_t size = item_size(item), numbers = item->count * sizeof(double);
    struct item_head head = {(uint32_t)item->count, (uint32_t)(size - sizeof head - numbers)};
    memcpy(to, &head, sizeof head);
    if (numbers)
        memcpy(to + sizeof head, item->values, numbers);
    memset(to + size - 8, 0, 8);
    memcpy(to + sizeof head + numbers, item->path, strlen(item->path) + 1);
    return to + size;
}

/* Reads the item at *at, in place, and moves on. False at the end, or at one that is damaged. The
 * bytes must be aligned for doubles. */
static inline bool item_read(const unsigned char *bytes, size_t size, size_t *at,
                             yoke_override *item)
{
    struct item_head head;
    if (size - *at < sizeof head)
        return false;
    memcpy(&head, bytes + *at, sizeof head);
    uint64_t text = *at + sizeof head + (uint64_t)head.count * sizeof(double);
    uint64_t end = text + head.text_size;
    if (end > size || end == text || end % 8 || bytes[end - 1] != '\0')
        return false;
    *item = (yoke_override){(const char *)bytes + text, (const void *)(bytes + *at + sizeof head),
                            head.count};
    *at = (size_t)end;
    return true;
}

/* A double cannot hold every 64-bit number, so one travels as two 32-bit halves. */
static inline void halves_store(double *to, uint64_t number)
{
    to[0] = (double)(number >> 32);
    to[1] = (double)(number & UINT32_MAX);
}

/* After the world's items, a snapshot has one named STATE_ITEM and a name for each client that
 * keeps a state. Its numbers are the halves of a hash of the state's identity, the size in bytes,
 * and the bytes; or none if the state could not be saved. A restore may end with RESTART_ITEM. */
#define STATE_ITEM "state of "
#define RESTART_ITEM "restart"
enum { STATE_HEAD_NUMBERS = 3 };

/* The numbers of "play", which an item for each mark follows: its position, time and kind. */
enum {
    PLAY_BEGIN,
    PLAY_END,
    PLAY_POSITION,
    PLAY_SEEKING,
    PLAY_AT_END,
    PLAY_AWAITS_VIEWER,
    PLAY_NUMBERS
};

/* The numbers of one contact in the answer to "contacts": two links, then as in yoke_contact. */
enum { CONTACT_NUMBERS = 12 };

#endif
