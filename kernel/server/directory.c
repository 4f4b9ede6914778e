/* Keeps the segment's directory in step with the simulation's world. */
#include <string.h>

#include "kernel/server/copies.h"
#include "kernel/server/exchange.h"
#include "kernel/server/timing.h"

static struct placement_builder builder_for(struct server *server, const struct draft *draft,
                                            const struct signals *signals, struct report *report)
{
    return (struct placement_builder){
        .name = server->name,
        .capabilities = server->batch->interface->capabilities,
        .draft = draft,
        .signals = signals,
        .report = report,
        .geometry = &server->geometry,
        .rings = &server->rings,
        .has_renderer = server->has_renderer,
    };
}

/* The simulation calls this before it replaces its world, and gives up if the new one does not fit
 * in the segment. */
static int admit(void *context, const struct draft *draft, const struct signals *signals,
                 struct report *report)
{
    struct server *server = context;
    struct arena scratch = {0};
    struct placement_builder builder = builder_for(server, draft, signals, report);
    bool *held = ARENA_NEW(&scratch, bool, server->capacity.slots);
    for (size_t i = 0; i < server->capacity.slots; i++)
        held[i] = server->claims[i].holder;
    builder.first = server->first_placement;
    builder.previous = server->placement;
    builder.capacity = server->capacity;
    builder.slots_held = held;
    placement_free(server->next_placement);
    geometry_reclaim(&server->geometry, &server->segment);
    rings_reclaim(&server->rings, &server->segment);
    const struct placement *next = server->next_placement = placement_make(&builder);
    arena_free(&scratch);
    if (next && segment_grow(&server->segment, &next->used, report) == 0 &&
        geometry_write(&server->geometry, &server->segment, next->generation, report) == 0)
        return 0;
    geometry_reclaim(&server->geometry, &server->segment);
    return -1;
}

int directory_open(struct server *server, const struct segment_request *request,
                   struct report *report)
{
    struct batch *batch = server->batch;
    struct placement_builder builder = builder_for(server, batch->live, &batch->signals, report);
    const struct placement *first = server->first_placement = server->next_placement =
        placement_make(&builder);
    if (!first)
        return -1;
    server->capacity = placement_capacity(first, &batch->live->scene);
    batch->room_check = (struct room_check){admit, server};
    if (segment_create(&server->segment, request, &batch->live->scene, &first->used,
                       &server->capacity, report) < 0)
        return -1;
    if (geometry_write(&server->geometry, &server->segment, first->generation, report) == 0)
        return 0;
    segment_remove(&server->segment);
    return -1;
}

/* Invalidates the handles of removed signals, before any frame reuses their place. */
static void publish_handles(struct server *server, const struct placement *placement)
{
    struct arena scratch = {0};
    size_t end = placement->used.handles;
    if (server->placement && server->placement->used.handles > end)
        end = server->placement->used.handles;
    uint32_t *wanted = ARENA_NEW(&scratch, uint32_t, end);
    _Atomic uint32_t *handles = segment_item(&server->segment, REGION_HANDLES, 0);
    for (size_t i = 0; i < server->batch->signals.signal_count; i++)
        wanted[placement->signal_places[i].handle] = placement->signal_places[i].added_in;
    for (size_t i = server->first_placement->used.handles; i < end; i++)
        STORE(&handles[i], wanted[i]);
    arena_free(&scratch);
}

static void publish(struct server *server, const struct placement *placement)
{
    publish_handles(server, placement);
    struct catalog *published =
        segment_item(&server->segment, REGION_DIRECTORY, placement->generation % 2);
    seqlock_begin(&published->generation);
    memcpy(&published->size, &placement->catalog->size,
           placement->catalog->size - offsetof(struct catalog, size));
    seqlock_end(&published->generation, placement->generation);
    STORE(&server->run->generation, placement->generation);
    geometry_show(&server->geometry, placement->blobs, placement->blob_count,
                  server->batch->live->edit_count == 0);
    geometry_reclaim(&server->geometry, &server->segment);
    rings_show(&server->rings);
}

void directory_update(struct server *server)
{
    const struct batch *batch = server->batch;
    if (batch->changes == server->changes_seen)
        return;
    if (batch->admissions != server->admissions_seen) {
        publish(server, server->next_placement);
        if (server->placement != server->first_placement)
            placement_free(server->placement);
        server->placement = server->next_placement;
        server->next_placement = NULL;
        if (server->newest) /* clients read the first directory when they attach */
            server->directory_frame = reference_number(server->newest) + 1;
        if (server->placement->adds_optics) {
            server->optics_frame = server->directory_frame;
            supervisor_ask_for_renderer(server);
        }
    }
    if (server->copy_count)
        copies_follow_world(server);
    server->may_break = server->instance->breakable;
    server->admissions_seen = batch->admissions;
    server->changes_seen = batch->changes;
    claims_bind(server);
}

void directory_close(struct server *server)
{
    placement_free(server->next_placement != server->first_placement ? server->next_placement
                                                                     : NULL);
    placement_free(server->placement != server->first_placement ? server->placement : NULL);
    placement_free(server->first_placement);
    geometry_free(&server->geometry);
    rings_free(&server->rings);
}
