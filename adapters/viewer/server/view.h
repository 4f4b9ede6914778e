/* yoke-view: the rosbridge server of adapters/lib/web/, with modules of its own. They have only
 * services: the page asks for each frame when it is ready to draw one, so nothing queues up behind
 * a slow page, and a hidden one costs nothing. */
#ifndef YOKE_VIEWER_VIEW_H
#define YOKE_VIEWER_VIEW_H

#include "adapters/lib/web/bridge.h"

extern const struct ros_module view_world_module, view_state_module, view_captures_module,
    view_commands_module;

#define VIEW_MODULES                                                                               \
    &view_world_module, &view_state_module, &view_captures_module, &view_commands_module,          \
        &ros_commands_module

static inline void view_serve(struct ros_node *node, const char *name, json_answer *answer,
                              void *state)
{
    broker_add_service(
        node->backend,
        (struct service){
            .name = name, .package = "yoke", .type = "View", .answer = answer, .context = state});
}

/* What is not a whole number gives SIZE_MAX, which indexes nothing. */
static inline size_t view_whole(const cJSON *item)
{
    double value = cJSON_GetNumberValue(item);
    return value >= 0 && value < 1e15 && value == floor(value) ? (size_t)value : SIZE_MAX;
}

static inline const cJSON *view_argument(const struct invocation *in, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(in->arguments, name);
}

/* Whether the indices in a call are of the directory as it is now. */
static inline bool view_is_current(const struct invocation *in)
{
    return view_whole(view_argument(in, "generation")) == yoke_world(in->node->client)->generation;
}

#endif
