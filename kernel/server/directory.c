/* Keeps the segment's directory true to the simulation. */
#include <string.h>

#include "kernel/server/server.h"

static struct planner planner_for(const struct server *server, const struct situation *situation,
                                  const struct signals *signals, struct report *report)
{
    return (struct planner){
        .name = server->name,
        .capabilities = server->simulation->interface->capabilities,
        .situation = situation,
        .signals = signals,
        .report = report,
    };
}

static int admit(void *context, const struct situation *situation, const struct signals *signals,
                 struct report *report)
{
    struct server *server = context;
    struct arena scratch = {0};
    struct planner planner = planner_for(server, situation, signals, report);
    bool *held = ARENA_NEW(&scratch, bool, server->room.slots);
    for (size_t i = 0; i < server->room.slots; i++)
        held[i] = server->claims[i].holder;
    planner.first = server->first_plan;
    planner.previous = server->plan;
    planner.room = server->room;
    planner.parcels = &server->parcels;
    planner.slots_held = held;
    plan_free(server->next_plan);
    server->next_plan = plan_make(&planner);
    arena_free(&scratch);
    return server->next_plan ? 0 : -1;
}

int directory_plan_first(struct server *server, struct report *report)
{
    struct simulation *simulation = server->simulation;
    struct planner planner =
        planner_for(server, simulation->now, &simulation->wiring->signals, report);
    server->first_plan = server->next_plan = plan_make(&planner);
    if (!server->first_plan)
        return -1;
    server->room = plan_room(server->first_plan, &simulation->now->scene);
    simulation->host = (struct host){admit, server};
    return 0;
}

/* Before any frame has their room, signals that are gone lose their birth. */
static void show_births(struct server *server, const struct plan *plan)
{
    struct arena scratch = {0};
    uint32_t *wanted = ARENA_NEW(&scratch, uint32_t, server->room.handles);
    _Atomic uint32_t *births = segment_item(&server->segment, REGION_BIRTHS, 0);
    for (size_t i = 0; i < server->simulation->wiring->signals.signal_count; i++)
        wanted[plan->spots[i].handle] = plan->spots[i].birth;
    for (size_t i = server->first_plan->used.handles; i < server->room.handles; i++)
        STORE(&births[i], wanted[i]);
    arena_free(&scratch);
}

static void show(struct server *server, const struct plan *plan)
{
    for (const struct parcel *parcel = plan->parcels; parcel < plan->parcels + plan->parcel_count;
         parcel++) {
        segment_write(&server->segment, REGION_GEOMETRY, parcel->offset, parcel->bytes,
                      parcel->size);
        table_put(&server->parcels, parcel_key(parcel, server->arena),
                  arena_copy(server->arena, &parcel->offset, 1, sizeof parcel->offset),
                  server->arena);
    }
    show_births(server, plan);
    struct catalog *shown = segment_item(&server->segment, REGION_DIRECTORY, plan->generation % 2);
    seqlock_begin(&shown->generation);
    memcpy(&shown->size, &plan->catalog->size,
           plan->catalog->size - offsetof(struct catalog, size));
    seqlock_end(&shown->generation, plan->generation);
    STORE(&server->board->generation, plan->generation);
}

void directory_catch_up(struct server *server)
{
    const struct simulation *simulation = server->simulation;
    if (simulation->changes == server->changes_seen)
        return;
    if (simulation->admissions != server->admissions_seen) {
        show(server, server->next_plan);
        if (server->plan != server->first_plan)
            plan_free(server->plan);
        server->plan = server->next_plan;
        server->next_plan = NULL;
        if (server->newest) /* all get the first one when they attach */
            server->directory_frame = reference_number(server->newest) + 1;
    }
    server->may_break = false;
    for (size_t i = 0; i < simulation->now->scene.world.model_count; i++)
        server->may_break |= simulation->wiring->devices[i].breakable;
    server->admissions_seen = simulation->admissions;
    server->changes_seen = simulation->changes;
    claims_bind(server);
}

void directory_close(struct server *server)
{
    plan_free(server->next_plan != server->first_plan ? server->next_plan : NULL);
    plan_free(server->plan != server->first_plan ? server->plan : NULL);
    plan_free(server->first_plan);
}
