/* What a frame holds and where: every signal with its elements, and the groups that can be claimed.
 */
#ifndef YOKE_SIGNALS_H
#define YOKE_SIGNALS_H

#include "kernel/scene/scene.h"

struct signal {
    const char *path;
    size_t first_value, size, first_element;
};

/* Indices of signals. Those of joints and controls are NONE for an object that has none. */
struct object_signals {
    size_t positions, velocities, efforts, controls;
    size_t first_link; /* a pose and a twist for each link in turn, their values side by side */
    size_t *sensors;   /* the first quantity of each; the others follow, as do their values */
};

struct control_group {
    const char *name;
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
