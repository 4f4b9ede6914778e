#include "adapters/record/replay/replay.h"

#include "shm/base/spatial.h"
#include "shm/base/table.h"
#include "shm/yoke_physics.h"

int follow_signals(struct rerun *run, const struct stored_frame *frame)
{
    const struct stored_signals *signals = &run->playback->signals;
    struct arena arena = {0};
    yoke_override *items = ARENA_NEW(&arena, yoke_override, signals->count);
    for (size_t i = 0; i < signals->count; i++) {
        const struct stored_signal *signal = &signals->items[i];
        items[i] = (yoke_override){signal->path, stored_values(frame) + signal->first,
                                   signal->labels.count};
    }
    int result = yoke_play_signals(run->sandbox->client, frame->step, items, signals->count);
    arena_free(&arena);
    return result;
}

/* A recorded joint may be pressed past a soft stop, where no command could put it. */
static const double *within_limits(const struct rerun *run, const struct stored_signal *signal,
                                   const double *values, struct arena *arena)
{
    const yoke_signal_info *live = run->live_signals[signal - run->playback->signals.items];
    double *limited = ARENA_NEW(arena, double, live->size);
    for (size_t i = 0; i < live->size; i++) {
        const yoke_element_info *element = yoke_element_at(run->sandbox->client, live->signal, i);
        limited[i] = element ? clamp(values[i], element->lower, element->upper) : values[i];
    }
    return limited;
}

int follow_state(struct rerun *run, const struct stored_frame *frame)
{
    static const struct {
        const char *name;
        bool is_of_base, has_stops;
    } STATE[] = {{"joints/position", .has_stops = true},
                 {"pose", .is_of_base = true},
                 {.name = "joints/velocity"},
                 {"twist", .is_of_base = true}};
    const struct stored_signals *signals = &run->playback->signals;
    yoke_client *client = run->sandbox->client;
    struct arena arena = {0};
    struct table by_path = {0};
    for (size_t i = 0; i < signals->count; i++)
        if (run->live_signals[i] && signals->items[i].labels.count)
            table_put(&by_path, signals->items[i].path, &signals->items[i], &arena);
    yoke_override *changes = NULL;
    size_t count = 0;
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(client, i)); i++)
        for (size_t s = 0; s < COUNT_OF(STATE); s++) {
            const struct stored_signal *signal =
                table_get(&by_path, arena_format(&arena, "%s/%s", object->name, STATE[s].name));
            if (!signal || (STATE[s].is_of_base && strcmp(object->base, "free") != 0))
                continue;
            const double *values = stored_values(frame) + signal->first;
            if (STATE[s].has_stops)
                values = within_limits(run, signal, values, &arena);
            *ARENA_APPEND(&arena, changes, count) =
                (yoke_override){signal->path, values, signal->labels.count};
        }
    int result = count ? yoke_set(client, changes, count) : YOKE_OK;
    arena_free(&arena);
    return result;
}
