#include "kernel/server/plan.h"

#include <string.h>
#include <unistd.h>

#include "shm/layout/optics_layout.h"

/* Of the directory, for each spare value: enough for the links and shapes that go with them. */
enum { SPARE_DIRECTORY_BYTES = 128, LEAST_SPARE_DIRECTORY = 64 << 10 };

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static int no_room(const struct planner *planner, const char *what, const char *key)
{
    return report_error(planner->report, NOWHERE,
                        "the segment has no room left for %s; raise limits.%s in the scene", what,
                        key);
}

/* ---- Signals */

struct spotting {
    struct planner *planner;
    bool *values_taken, *handles_taken;
    size_t next_handle;
};

static size_t aliased_offset(const struct planner *planner, const struct signal *signal)
{
    return planner->plan->spots[signal->alias].offset;
}

/* The scene's own signals go back to their first places; others stay where they are. */
static bool keep_spot(struct spotting *spotting, size_t index)
{
    const struct planner *planner = spotting->planner;
    const struct signal *signal = &planner->signals->signals[index];
    const struct plan *earlier[] = {planner->first, planner->previous};
    for (size_t i = 0; planner->first && i < COUNT_OF(earlier); i++) {
        const struct spot *spot = table_get(&earlier[i]->spots_by_path, signal->path);
        if (!spot || spot->size != signal->size ||
            (signal->alias != NONE && spot->offset != aliased_offset(planner, signal)))
            continue;
        planner->plan->spots[index] = *spot;
        spotting->handles_taken[spot->handle] = true;
        memset(spotting->values_taken + spot->offset, true, spot->size);
        return true;
    }
    return false;
}

static size_t find_free_values(const struct spotting *spotting, size_t size)
{
    const struct planner *planner = spotting->planner;
    size_t start = planner->first->used.values;
    for (size_t end = start; end < planner->room.values; end++) {
        if (spotting->values_taken[end])
            start = end + 1;
        else if (end + 1 - start >= size)
            return start;
    }
    return NONE;
}

static int add_spot(struct spotting *spotting, size_t index)
{
    struct planner *planner = spotting->planner;
    struct plan *plan = planner->plan;
    const struct signal *signal = &planner->signals->signals[index];
    struct spot *spot = &plan->spots[index];
    *spot = (struct spot){.offset = signal->alias != NONE ? aliased_offset(planner, signal)
                                    : planner->first      ? find_free_values(spotting, signal->size)
                                                          : plan->used.values,
                          .size = signal->size,
                          .handle = (uint32_t)index};
    if (!planner->first) {
        plan->used.values += signal->alias == NONE ? signal->size : 0;
        return 0;
    }
    while (spotting->next_handle < planner->room.handles &&
           spotting->handles_taken[spotting->next_handle])
        spotting->next_handle++;
    if (spot->offset == NONE || spotting->next_handle == planner->room.handles)
        return no_room(planner, signal->path, "values");
    spot->handle = (uint32_t)spotting->next_handle++;
    spot->birth = plan->generation;
    memset(spotting->values_taken + spot->offset, true, spot->size);
    return 0;
}

static void add_run(struct plan *plan, struct run run)
{
    struct run *last = plan->run_count ? &plan->runs[plan->run_count - 1] : NULL;
    if (last && last->to + last->count == run.to &&
        (run.from == NONE ? last->from == NONE
                          : last->from != NONE && last->from + last->count == run.from))
        last->count += run.count;
    else
        *ARENA_APPEND(&plan->arena, plan->runs, plan->run_count) = run;
}

/* All that stay are placed before any that are new, and those that share values after the rest. */
static int place_signals(struct planner *planner, struct arena *scratch)
{
    const struct signals *signals = planner->signals;
    struct plan *plan = planner->plan;
    struct spotting spotting = {planner, ARENA_NEW(scratch, bool, planner->room.values),
                                ARENA_NEW(scratch, bool, planner->room.handles),
                                planner->first ? planner->first->used.handles : 0};
    bool *placed = ARENA_NEW(scratch, bool, signals->signal_count);
    plan->spots = ARENA_NEW(&plan->arena, struct spot, signals->signal_count);
    plan->used.handles = signals->signal_count;
    for (size_t i = 0; planner->first && i < signals->signal_count;
         i++) { /* an alias's handle too */
        const struct spot *old =
            table_get(&planner->previous->spots_by_path, signals->signals[i].path);
        if (old)
            spotting.handles_taken[old->handle] = true;
    }
    for (int aliases = 0; aliases < 2; aliases++) {
        for (size_t i = 0; i < signals->signal_count; i++)
            if ((signals->signals[i].alias != NONE) == aliases)
                placed[i] = keep_spot(&spotting, i);
        for (size_t i = 0; i < signals->signal_count; i++)
            if ((signals->signals[i].alias != NONE) == aliases && !placed[i] &&
                add_spot(&spotting, i) < 0)
                return -1;
    }
    for (size_t i = 0; i < signals->signal_count; i++) {
        const struct signal *signal = &signals->signals[i];
        table_put(&plan->spots_by_path, signal->path, &plan->spots[i], &plan->arena);
        if (signal->alias == NONE)
            add_run(plan, (struct run){signal->first_value, plan->spots[i].offset, signal->size});
    }
    for (size_t i = 0; planner->first && i < planner->first->used.values; i++)
        if (!spotting.values_taken[i])
            add_run(plan, (struct run){NONE, i, 1});
    return 0;
}

/* ---- Control slots */

static void add_slot(struct plan *plan, const char *name, size_t count, size_t room)
{
    plan->slots[plan->used.slots++] =
        (struct slot){name, count, plan->used.controls, plan->used.starts};
    plan->used.controls += round_up(control_copy_offset(room, 2), page_size());
    plan->used.starts += room;
}

static void lay_out_slots(struct planner *planner)
{
    struct plan *plan = planner->plan;
    plan->slots =
        ARENA_NEW(&plan->arena, struct slot, planner->signals->group_count + SPARE_GROUPS);
    for (size_t i = 0; i < planner->signals->group_count; i++) {
        const struct control_group *group = &planner->signals->groups[i];
        plan->group_slots[i] = i;
        add_slot(plan, arena_text(&plan->arena, group->name), group->count, group->count);
    }
    for (size_t i = 0; i < SPARE_GROUPS; i++)
        add_slot(plan, NULL, 0, SPARE_GROUP_SIZE);
}

static const char *slot_key(const char *name, size_t count, struct arena *arena)
{
    return arena_format(arena, "%zu %s", count, name);
}

static int place_groups(struct planner *planner, struct arena *scratch)
{
    struct plan *plan = planner->plan;
    const struct signals *signals = planner->signals;
    size_t count = planner->room.slots, first_spare = count - SPARE_GROUPS;
    bool *needed = ARENA_NEW(scratch, bool, count);
    plan->slots = arena_copy(&plan->arena, planner->previous->slots, count, sizeof *plan->slots);
    struct table slots = {0};
    for (size_t i = count; i--;)
        if (plan->slots[i].name)
            table_put(&slots, slot_key(plan->slots[i].name, plan->slots[i].count, scratch),
                      &plan->slots[i], scratch);
    for (size_t i = 0; i < signals->group_count; i++) {
        const struct control_group *group = &signals->groups[i];
        const struct slot *slot = table_get(&slots, slot_key(group->name, group->count, scratch));
        plan->group_slots[i] = slot ? (size_t)(slot - plan->slots) : count;
        if (slot)
            needed[plan->group_slots[i]] = true;
    }
    for (size_t i = 0; i < count; i++)
        plan->slots[i].name = i < first_spare || needed[i] || planner->slots_held[i]
                                  ? arena_text(&plan->arena, plan->slots[i].name)
                                  : NULL;
    for (size_t i = 0, spare = first_spare; i < signals->group_count; i++) {
        const struct control_group *group = &signals->groups[i];
        if (plan->group_slots[i] < count)
            continue;
        while (spare < count && plan->slots[spare].name)
            spare++;
        if (spare == count || group->count > SPARE_GROUP_SIZE)
            return report_error(planner->report, NOWHERE,
                                "there is no room for the controls of '%s': at run time, %d groups "
                                "of up to %d can be added",
                                group->name, SPARE_GROUPS, SPARE_GROUP_SIZE);
        plan->slots[spare].name = arena_text(&plan->arena, group->name);
        plan->slots[spare].count = group->count;
        plan->group_slots[i] = spare;
    }
    return 0;
}

/* ---- Geometry and images */

const char *parcel_key(const struct parcel *parcel, struct arena *arena)
{
    return arena_format(arena, "%zx %zx", parcel->size, table_hash(parcel->bytes, parcel->size));
}

/* An address is good as a key for as long as the plan's situation is the live one. */
uint64_t plan_parcel(struct planner *planner, const void *bytes, size_t size)
{
    if (!bytes || !size)
        return 0;
    struct plan *plan = planner->plan;
    char address[48];
    snprintf(address, sizeof address, "%p %zx", bytes, size);
    const size_t *known = table_get(&plan->parcels_by_address, address);
    if (known)
        return *known;
    struct parcel parcel = {bytes, size, plan->used.geometry};
    if (!planner->previous ||
        !(known = table_get(&planner->previous->parcels_by_address, address))) {
        const char *key = parcel_key(&parcel, &plan->arena);
        known = table_get(&plan->parcels_by_content, key);
        if (!known && (!planner->parcels || !(known = table_get(planner->parcels, key)))) {
            *ARENA_APPEND(&plan->arena, plan->parcels, plan->parcel_count) = parcel;
            plan->used.geometry += round_up(size, sizeof(double));
            table_put(&plan->parcels_by_content, key,
                      arena_copy(&plan->arena, &parcel.offset, 1, sizeof(size_t)), &plan->arena);
        }
    }
    size_t offset = known ? *known : parcel.offset;
    table_put(&plan->parcels_by_address, address,
              arena_copy(&plan->arena, &offset, 1, sizeof offset), &plan->arena);
    return offset;
}

const struct optics_place *plan_optics(struct planner *planner, const char *object,
                                       const struct sensor *sensor)
{
    struct plan *plan = planner->plan;
    const char *path = arena_format(&plan->arena, "%s/%s", object, sensor->name);
    size_t size = round_up(optics_room_size(&sensor->optics), page_size());
    if (planner->first) {
        const struct optics_place *place = table_get(&planner->first->optics_by_path, path);
        return place && place->size == size ? place : NULL;
    }
    struct optics_place place = {plan->used.optics, size, plan->optics_by_path.count};
    struct optics_place *kept = arena_copy(&plan->arena, &place, 1, sizeof place);
    table_put(&plan->optics_by_path, path, kept, &plan->arena);
    plan->used.optics += size;
    return place.index < MOST_OPTICS ? kept : NULL;
}

/* ---- The whole */

static int fill(struct planner *planner, struct arena *scratch)
{
    struct plan *plan = planner->plan;
    plan->generation = planner->previous ? planner->previous->generation + 1 : 1;
    plan->used.geometry = planner->previous ? planner->previous->used.geometry : CACHE_LINE;
    plan->group_slots = ARENA_NEW(&plan->arena, size_t, planner->signals->group_count);
    if (plan->generation == LAYOUT_NONE)
        return report_error(
            planner->report, NOWHERE,
            "the world has changed as often as a segment can count; restart the kernel");
    if (!planner->first)
        lay_out_slots(planner);
    if (place_signals(planner, scratch) < 0 ||
        (planner->previous && place_groups(planner, scratch) < 0) || catalog_write(planner) < 0)
        return -1;
    plan->used.directory = plan->catalog->size;
    if (planner->first && plan->used.geometry > planner->room.geometry)
        return no_room(planner, "more meshes and textures", "geometry");
    return planner->first && plan->used.directory > planner->room.directory
               ? no_room(planner, "a larger directory", "values")
               : 0;
}

struct plan *plan_make(struct planner *planner)
{
    struct arena first = {0}, scratch = {0};
    struct plan *plan = planner->plan = ARENA_NEW(&first, struct plan, 1);
    plan->arena = first;
    int status = fill(planner, &scratch);
    arena_free(&scratch);
    if (status < 0)
        plan_free(plan);
    return status < 0 ? NULL : plan;
}

void plan_free(struct plan *plan)
{
    if (plan)
        arena_free(&(struct arena){plan->arena.newest});
}

struct extents plan_room(const struct plan *first, const struct scene *scene)
{
    struct extents room = first->used;
    room.values += scene->spare_values;
    room.handles += scene->spare_values / 2 + 1;
    room.geometry += scene->spare_geometry;
    room.directory = round_up(room.directory + LEAST_SPARE_DIRECTORY +
                                  scene->spare_values * SPARE_DIRECTORY_BYTES,
                              CACHE_LINE);
    return room;
}
