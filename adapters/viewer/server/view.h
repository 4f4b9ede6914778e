/* yoke-view: the rosbridge server of adapters/lib/web/, with modules of its own. They have only
 * services: the page asks for each frame when it is ready to draw one, so nothing queues up behind
 * a slow page, and a hidden one costs nothing. */
#ifndef YOKE_VIEWER_VIEW_H
#define YOKE_VIEWER_VIEW_H

#include "adapters/lib/web/bridge.h"

extern const struct ros_module view_world_module, view_state_module, view_samples_module,
    view_captures_module, view_commands_module, view_pull_module;

#define VIEW_MODULES                                                                               \
    &view_world_module, &view_state_module, &view_samples_module, &view_captures_module,           \
        &view_commands_module, &view_pull_module, &ros_commands_module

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

/* NaN if it is not a number. */
static inline double view_number(const struct invocation *in, const char *name)
{
    return cJSON_GetNumberValue(view_argument(in, name));
}

/* Reads a list of finite numbers. Returns their count, or 0 if it is anything else or too long. */
static inline size_t view_numbers(const cJSON *list, double *values, size_t room)
{
    size_t count = 0;
    for (const cJSON *item = cJSON_IsArray(list) ? list->child : NULL; item; item = item->next)
        if (count == room || !isfinite(values[count++] = cJSON_GetNumberValue(item)))
            return 0;
    return count;
}

/* Where a frame is on the timeline; its time in a run that has none. NaN for a frame of another
 * epoch than the timeline's, and for one that a replay only passes as it seeks. */
static inline double view_position(const yoke_timeline_info *timeline, const yoke_frame *frame)
{
    if (*timeline->unavailable)
        return frame->time;
    return timeline->seeking || timeline->epoch != frame->epoch ? NAN
                                                                : frame->time + timeline->offset;
}

/* Whether the indices in a call are of the directory as it is now. */
static inline bool view_is_current(const struct invocation *in)
{
    return view_whole(view_argument(in, "generation")) == yoke_world(in->node->client)->generation;
}

#endif
