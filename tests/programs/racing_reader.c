/* racing_reader checked|unchecked COUNT
 *
 * Reads the frame that the kernel will overwrite next, over and over, in a world where every
 * object's x is the time. Prints how many it accepted, how many of those were torn, and how many
 * yoke_intact refused. Unchecked, it accepts all, and ends at the first torn one. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/clock.h"
#include "shm/yoke.h"

static size_t ring_size(const yoke_client *sim)
{
    size_t i = 0;
    while (strcmp(yoke_region_at(sim, i)->name, "sensor slots") != 0)
        i++;
    return yoke_region_at(sim, i)->count;
}

int main(int count, char **words)
{
    yoke_client *sim;
    if (count != 3 || yoke_open(NULL, &sim) < 0)
        errx(1, "%s", yoke_error());
    bool checked = !strcmp(words[1], "checked");
    unsigned long wanted = strtoul(words[2], NULL, 10), accepted = 0, torn = 0, refused = 0;
    size_t slots = ring_size(sim);
    int64_t deadline_ns = clock_after(100);
    yoke_frame newest, frame;
    while (accepted < wanted && (checked || !torn) && clock_now() < deadline_ns) {
        if (yoke_latest(sim, &newest) < 0 ||
            yoke_recall(sim, newest.number - slots + 1, &frame) < 0)
            continue;
        bool whole = true;
        const yoke_link_info *link;
        for (size_t i = 0; (link = yoke_link_at(sim, i)); i++)
            whole &= yoke_values(&frame, link->pose)[0] == frame.time;
        if (checked && !yoke_intact(&frame)) {
            refused++;
            continue;
        }
        accepted++;
        torn += !whole;
    }
    printf("%lu %lu %lu\n", accepted, torn, refused);
    yoke_detach(sim);
    return 0;
}
