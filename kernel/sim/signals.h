/* What a frame holds and where: every signal with its elements, and the groups that can be claimed.
 */
#ifndef YOKE_SIM_SIGNALS_H
#define YOKE_SIM_SIGNALS_H

#include "kernel/scene/scene.h"

struct signal {
    const char *path;
    size_t first_value, size, first_element;
    size_t alias; /* the signal whose values it shares, or NONE */
};

/* Hidden axes and links have values, beside those of the others, but no signals. */
struct object_signals {
    /* Indices of values. */
    size_t first_value, value_count, positions, velocities, efforts, links;

    /* Indices of signals, NONE where there is none. The values of those that follow each other do
     * too. */
    size_t controls;
    size_t *devices;       /* the first output of each */
    size_t *poses;         /* of each link; then its twist */
    size_t *accelerations; /* of each link; then its wrench */
    size_t *wrenches;      /* of each joint */
    size_t forces;         /* applied, gravity, coriolis, contact, friction */

    size_t *shown_links; /* for each link, its place in the directory or that of a neighbour */
};

struct control_group {
    const char *name;
    size_t owner; /* an object, or after those a channel */
    size_t signal;
    size_t count;
    uint32_t *elements;
    bool required;
};

struct signals {
    size_t value_count, signal_count, element_count, group_count;
    struct signal *signals;
    yoke_element_info *elements;
    struct object_signals *objects;
    size_t *channels; /* the signal of each */
    struct control_group *groups;
};

struct signals signals_of_scene(const struct scene *scene, struct arena *arena);

#endif
