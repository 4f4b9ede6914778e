/* The parts of yoke-view. They offer only services: the page asks for each frame when it is ready
 * to draw one, so nothing queues up behind a slow page, and a hidden one costs nothing. */
#ifndef YOKE_ROSBRIDGE_VIEW_H
#define YOKE_ROSBRIDGE_VIEW_H

#include "adapters/rosbridge/bridge/bridge.h"

extern const struct part view_world_part, view_state_part, view_captures_part, view_commands_part;

typedef int view_answer(struct bridge *bridge, const struct service *service,
                        const struct call *call, const cJSON *arguments, struct report *report);

static inline void view_offer(struct bridge *bridge, const char *name, view_answer *answer,
                              void *state)
{
    bridge_offer_service(
        bridge, name,
        (struct service){.package = "yoke", .type = "View", .answer = answer, .context = state});
}

/* What is not a whole number gives SIZE_MAX, which indexes nothing. */
static inline size_t view_whole(const cJSON *item)
{
    double value = cJSON_GetNumberValue(item);
    return value >= 0 && value < 1e15 && value == floor(value) ? (size_t)value : SIZE_MAX;
}

static inline const cJSON *view_argument(const cJSON *arguments, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(arguments, name);
}

/* Whether the indices in a call are of the directory as it is now. */
static inline bool view_is_current(const struct bridge *bridge, const cJSON *arguments)
{
    return view_whole(view_argument(arguments, "generation")) ==
           yoke_world(bridge->client)->generation;
}

#endif
