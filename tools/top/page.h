/* The whole page, and what the keys do to it. Start from zero. */
#ifndef YOKE_TOP_PAGE_H
#define YOKE_TOP_PAGE_H

#include "tools/top/commands.h"
#include "tools/top/panels.h"

struct page {
    enum { BROWSING, FILTERING, CONFIRMING_RESET } mode;
    char filter[128];
    struct scroll scroll;
    struct command_queue commands;
    bool closed;
};

/* Acts on the keys that have been typed; false if there were none. */
bool page_read_keys(struct page *page);

void page_draw(struct page *page, struct screen *screen, const struct sampler *sampler);

#endif
