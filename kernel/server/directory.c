/* Keeps the segment's directory in step with the simulation's world. */
#include <string.h>

#include "kernel/server/exchange.h"

static struct placement_builder builder_for(const struct server *server, const struct draft *draft,
                                            const struct signals *signals, struct report *report)
{
    return (struct placement_builder){
        .name = server->name,
        .capabilities = server->batch->interface->capabilities,
        .draft = draft,
        .signals = signals,
        .report = report,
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
    builder.blobs = &server->blobs;
    builder.slots_held = held;
    placement_free(server->next_placement);
    server->next_placement = placement_make(&builder);
    arena_free(&scratch);
    return server->next_placement ? 0 : -1;
}

int directory_init(struct server *server, struct report *report)
{
    struct batch *batch = server->batch;
    struct placement_builder builder = builder_for(server, batch->live, &batch->signals, report);
    server->first_placement = server->next_placement = placement_make(&builder);
    if (!server->first_placement)
        return -1;
    server->capacity = placement_capacity(server->first_placement, &batch->live->scene);
    batch->room_check = (struct room_check){admit, server};
    return 0;
}

/* Invalidates the handles of removed signals, before any frame reuses their place. */
static void publish_handles(struct server *server, const struct placement *placement)
{
    struct arena scratch = {0};
    uint32_t *wanted = ARENA_NEW(&scratch, uint32_t, server->capacity.handles);
    _Atomic uint32_t *handles = segment_item(&server->segment, REGION_HANDLES, 0);
    for (size_t i = 0; i < server->batch->signals.signal_count; i++)
        wanted[placement->signal_places[i].handle] = placement->signal_places[i].added_in;
    for (size_t i = server->first_placement->used.handles; i < server->capacity.handles; i++)
        STORE(&handles[i], wanted[i]);
    arena_free(&scratch);
}

static void publish(struct server *server, const struct placement *placement)
{
    for (const struct blob *blob = placement->blobs;
         blob < placement->blobs + placement->blob_count; blob++) {
        segment_write(&server->segment, REGION_GEOMETRY, blob->offset, blob->bytes, blob->size);
        table_put(&server->blobs, blob_key(blob, server->arena),
                  arena_copy(server->arena, &blob->offset, 1, sizeof blob->offset), server->arena);
    }
    publish_handles(server, placement);
    struct catalog *published =
        segment_item(&server->segment, REGION_DIRECTORY, placement->generation % 2);
    seqlock_begin(&published->generation);
    memcpy(&published->size, &placement->catalog->size,
           placement->catalog->size - offsetof(struct catalog, size));
    seqlock_end(&published->generation, placement->generation);
    STORE(&server->run->generation, placement->generation);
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
    }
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
}
