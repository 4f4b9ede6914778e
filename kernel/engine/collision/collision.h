/* Finds the contacts of a step, for any engine. It may use the neutral model and Qhull.
 *
 * Contacts are speculative: they include the points that are still apart but could meet within the
 * step, each with its gap. An engine that lets no gap close further than to 0 therefore lets
 * nothing pass through anything. The result depends only on the world and on the states given for
 * this step, never on earlier steps, so that a restored run has the same bits.
 *
 * A step goes:   fill `links`;  collider_find;  solve;
 *                { fill each link's `solved`;  collider_widen;  solve again if it says so } ...  */
#ifndef YOKE_ENGINE_COLLISION_H
#define YOKE_ENGINE_COLLISION_H

#include "kernel/engine/arrays.h"
#include "kernel/engine/engine.h"

/* A link that has shapes which may touch something, or whose frame gives a direction of
 * friction. */
struct collider_link {
    size_t model, link;
    struct link_state state; /* at the start of the step */
    struct screw solved;     /* the twist with which a solve would move it, from that pose */
};

struct contact_point {
    size_t models[2], links[2]; /* NONE for the ground */
    size_t shapes[2];           /* among the collision shapes of those links */
    struct vec3 position;       /* where its forces act on both, at the present poses */
    struct vec3 normal;         /* unit, from the first towards the second */
    struct vec3 tangent;        /* unit, across the normal: the first direction of friction */
    struct vec3 offset; /* from the first shape's middle to the second's, to tell pairs apart by */
    double gap;         /* along the normal; below 0 in an overlap */

    /* The two surfaces mixed. Where the two frictions or the two slips differ, each direction has
     * its own bound, as in Gazebo; else friction is the same all round. A slip is in m/s for each N
     * of friction at this one point. */
    double friction[2], slip[2];
    double torsional, rolling, restitution;
};

struct collider {
    /* The links that can move come first. The engine fills their states before each search, and
     * those of the others before the first search after a reset. */
    size_t link_count, moving_count;
    struct collider_link *links;

    /* The answer. The points between two shapes follow one another, but for those that
     * collider_widen adds at the end. The array may move with each search. */
    size_t point_count;
    const struct contact_point *points;
};

/* The shapes of one MJCF model never meet each other here, since its engine sees to that. Errors of
 * later calls go to the report. */
struct collider *collider_new(const struct world *world, struct report *report);
void collider_free(struct collider *collider);

/* Takes a world that differs as engine_interface.reset allows. Also call it when a link that cannot
 * move has been put elsewhere. */
void collider_reset(struct collider *collider, const struct world *world);

/* Finds the points that may matter if each link goes on with about its present twist. Returns -1
 * with an error if there are too many. */
int collider_find(struct collider *collider);

/* A blow or a great force can move a link much further than its twist let expect. This looks again
 * if so, and returns 1 if there are new points to solve with, else 0; or -1 with an error. An
 * engine stops asking after MOST_WIDENINGS. The next collider_find forgets all of it. */
int collider_widen(struct collider *collider);
enum { MOST_WIDENINGS = 4 };

#endif
