/* Gives each signal its place in the frames and each control group its slot. */
#include "kernel/server/placement.h"

#include <string.h>

/* Directory bytes to reserve for each spare value: enough for the links and shapes that come with
 * it. */
enum { SPARE_DIRECTORY_BYTES = 128, LEAST_SPARE_DIRECTORY = 64 << 10 };

static int no_room(const struct placement_builder *builder, const char *what, const char *key)
{
    return report_error(builder->report, NOWHERE,
                        "the segment has no room left for %s; raise limits.%s in the scene", what,
                        key);
}

/* ---- Signals */

struct allocator {
    struct placement_builder *builder;
    bool *values_taken, *handles_taken;
    size_t next_handle, next_value;
    const struct signal_place **previous; /* for each signal, or NULL if it is new */
};

static const char *path_in(const struct catalog *catalog, size_t index)
{
    const struct signal_entry *entry = catalog_entry(catalog, TABLE_SIGNALS, index);
    return catalog_entry(catalog, TABLE_STRINGS, entry->path);
}

/* A change leaves most signals in their order, so only those between the two ends that match are
 * looked up by name. */
static const struct signal_place **match_previous(const struct placement_builder *builder,
                                                  struct arena *scratch)
{
    const struct signal *signals = builder->signals->signals;
    const struct placement *previous = builder->previous;
    size_t first = 0, end = builder->signals->signal_count;
    const struct signal_place **matched = ARENA_NEW(scratch, const struct signal_place *, end);
    if (!previous)
        return matched;
    size_t old_end = previous->catalog->tables[TABLE_SIGNALS].count;
    for (; first < end && first < old_end &&
           !strcmp(signals[first].path, path_in(previous->catalog, first));
         first++)
        matched[first] = &previous->signal_places[first];
    while (first < end && first < old_end &&
           !strcmp(signals[end - 1].path, path_in(previous->catalog, old_end - 1)))
        matched[--end] = &previous->signal_places[--old_end];
    struct table others = {0};
    for (size_t i = first; i < old_end; i++)
        table_put(&others, path_in(previous->catalog, i), &previous->signal_places[i], scratch);
    for (size_t i = first; i < end; i++)
        matched[i] = table_get(&others, signals[i].path);
    return matched;
}

static size_t aliased_offset(const struct placement_builder *builder, const struct signal *signal)
{
    return builder->placement->signal_places[signal->alias].offset;
}

/* Returns true if the signal gets a place that it has had before: the one in the first placement if
 * it is of the scene, or else the one in the previous placement. */
static bool keep_place(struct allocator *allocator, size_t index)
{
    const struct placement_builder *builder = allocator->builder;
    const struct signal *signal = &builder->signals->signals[index];
    if (!builder->first)
        return false;
    const struct signal_place *earlier[] = {
        table_get(&builder->first->signals_by_path, signal->path), allocator->previous[index]};
    for (size_t i = 0; i < COUNT_OF(earlier); i++) {
        const struct signal_place *place = earlier[i];
        if (!place || place->size != signal->size ||
            (signal->alias != NONE && place->offset != aliased_offset(builder, signal)))
            continue;
        builder->placement->signal_places[index] = *place;
        allocator->handles_taken[place->handle] = true;
        memset(allocator->values_taken + place->offset, true, place->size);
        return true;
    }
    return false;
}

static size_t find_free_values(struct allocator *allocator, size_t size)
{
    const struct placement_builder *builder = allocator->builder;
    while (allocator->next_value < builder->capacity.values &&
           allocator->values_taken[allocator->next_value])
        allocator->next_value++;
    size_t start = allocator->next_value;
    for (size_t end = start; end < builder->capacity.values; end++) {
        if (allocator->values_taken[end])
            start = end + 1;
        else if (end + 1 - start >= size)
            return start;
    }
    return NONE;
}

static int add_place(struct allocator *allocator, size_t index)
{
    struct placement_builder *builder = allocator->builder;
    struct placement *placement = builder->placement;
    const struct signal *signal = &builder->signals->signals[index];
    struct signal_place *place = &placement->signal_places[index];
    *place =
        (struct signal_place){.offset = signal->alias != NONE ? aliased_offset(builder, signal)
                                        : builder->first ? find_free_values(allocator, signal->size)
                                                         : placement->used.values,
                              .size = signal->size,
                              .handle = (uint32_t)index};
    if (!builder->first) {
        placement->used.values += signal->alias == NONE ? signal->size : 0;
        return 0;
    }
    while (allocator->next_handle < builder->capacity.handles &&
           allocator->handles_taken[allocator->next_handle])
        allocator->next_handle++;
    if (place->offset == NONE || allocator->next_handle == builder->capacity.handles)
        return no_room(builder, signal->path, "values");
    place->handle = (uint32_t)allocator->next_handle++;
    place->added_in = placement->generation;
    memset(allocator->values_taken + place->offset, true, place->size);
    return 0;
}

/* Merges it with the last span where they are adjacent, so that a frame takes few memcpy calls. */
static void add_span(struct placement *placement, struct copy_span span)
{
    struct copy_span *last =
        placement->span_count ? &placement->spans[placement->span_count - 1] : NULL;
    if (last && last->to + last->count == span.to &&
        (span.from == NONE ? last->from == NONE
                           : last->from != NONE && last->from + last->count == span.from))
        last->count += span.count;
    else
        *ARENA_APPEND(&placement->arena, placement->spans, placement->span_count) = span;
}

/* Signals that stay are placed before new ones, so that none has to move. Aliases, which share the
 * values of another signal, come after all the rest. */
static int place_signals(struct placement_builder *builder, struct arena *scratch)
{
    const struct signals *signals = builder->signals;
    struct placement *placement = builder->placement;
    struct allocator allocator = {builder,
                                  ARENA_NEW(scratch, bool, builder->capacity.values),
                                  ARENA_NEW(scratch, bool, builder->capacity.handles),
                                  builder->first ? builder->first->used.handles : 0,
                                  builder->first ? builder->first->used.values : 0,
                                  match_previous(builder, scratch)};
    bool *placed = ARENA_NEW(scratch, bool, signals->signal_count);
    placement->signal_places =
        ARENA_NEW(&placement->arena, struct signal_place, signals->signal_count);
    if (builder->first)
        placement->used.values = builder->first->used.values;
    /* Aliases are placed last, so reserve their handles before a new signal can take one. */
    for (size_t i = 0; i < signals->signal_count; i++)
        if (allocator.previous[i])
            allocator.handles_taken[allocator.previous[i]->handle] = true;
    for (int aliases = 0; aliases < 2; aliases++) {
        for (size_t i = 0; i < signals->signal_count; i++)
            if ((signals->signals[i].alias != NONE) == aliases)
                placed[i] = keep_place(&allocator, i);
        for (size_t i = 0; i < signals->signal_count; i++)
            if ((signals->signals[i].alias != NONE) == aliases && !placed[i] &&
                add_place(&allocator, i) < 0)
                return -1;
    }
    for (size_t i = 0; i < signals->signal_count; i++) {
        const struct signal *signal = &signals->signals[i];
        if (!builder->first)
            table_put(&placement->signals_by_path, signal->path, &placement->signal_places[i],
                      &placement->arena);
        const struct signal_place *place = &placement->signal_places[i];
        if (place->handle >= placement->used.handles)
            placement->used.handles = place->handle + 1;
        if (place->offset + place->size > placement->used.values)
            placement->used.values = place->offset + place->size;
        if (signal->alias == NONE)
            add_span(placement,
                     (struct copy_span){signal->first_value, place->offset, signal->size});
    }
    for (size_t i = 0; builder->first && i < builder->first->used.values; i++)
        if (!allocator.values_taken[i])
            add_span(placement, (struct copy_span){NONE, i, 1});
    return 0;
}

/* ---- Control slots */

static void add_slot(struct placement *placement, const char *name, size_t count, size_t capacity)
{
    placement->slots[placement->used.slots++] = (struct control_slot){
        name, count, placement->used.controls, placement->used.initial_controls};
    placement->used.controls += round_up(control_copy_offset(capacity, 2), page_size());
    placement->used.initial_controls += capacity;
}

static void lay_out_slots(struct placement_builder *builder)
{
    struct placement *placement = builder->placement;
    placement->slots = ARENA_NEW(&placement->arena, struct control_slot,
                                 builder->signals->group_count + SPARE_GROUPS);
    for (size_t i = 0; i < builder->signals->group_count; i++) {
        const struct control_group *group = &builder->signals->groups[i];
        placement->group_slots[i] = i;
        add_slot(placement, arena_text(&placement->arena, group->name), group->count,
                 group->count * row_count(builder->draft->scene.copies));
    }
    for (size_t i = 0; i < SPARE_GROUPS; i++)
        add_slot(placement, NULL, 0, SPARE_GROUP_SIZE);
}

static const char *slot_key(const char *name, size_t count, struct arena *arena)
{
    return arena_format(arena, "%zu %s", count, name);
}

/* A group keeps the slot that has its name and size. A new one takes a spare slot that is neither
 * in use nor still claimed. */
static int place_groups(struct placement_builder *builder, struct arena *scratch)
{
    struct placement *placement = builder->placement;
    const struct signals *signals = builder->signals;
    size_t count = builder->capacity.slots, first_spare = count - SPARE_GROUPS;
    bool *needed = ARENA_NEW(scratch, bool, count);
    placement->slots =
        arena_copy(&placement->arena, builder->previous->slots, count, sizeof *placement->slots);
    struct table slots = {0};
    for (size_t i = count; i--;)
        if (placement->slots[i].name)
            table_put(&slots,
                      slot_key(placement->slots[i].name, placement->slots[i].count, scratch),
                      &placement->slots[i], scratch);
    for (size_t i = 0; i < signals->group_count; i++) {
        const struct control_group *group = &signals->groups[i];
        const struct control_slot *slot =
            table_get(&slots, slot_key(group->name, group->count, scratch));
        placement->group_slots[i] = slot ? (size_t)(slot - placement->slots) : count;
        if (slot)
            needed[placement->group_slots[i]] = true;
    }
    for (size_t i = 0; i < count; i++)
        placement->slots[i].name = i < first_spare || needed[i] || builder->slots_held[i]
                                       ? arena_text(&placement->arena, placement->slots[i].name)
                                       : NULL;
    for (size_t i = 0, spare = first_spare; i < signals->group_count; i++) {
        const struct control_group *group = &signals->groups[i];
        if (placement->group_slots[i] < count)
            continue;
        while (spare < count && placement->slots[spare].name)
            spare++;
        if (spare == count || group->count > SPARE_GROUP_SIZE)
            return report_error(builder->report, NOWHERE,
                                "there is no room for the controls of '%s': at run time, %d groups "
                                "of up to %d can be added",
                                group->name, SPARE_GROUPS, SPARE_GROUP_SIZE);
        placement->slots[spare].name = arena_text(&placement->arena, group->name);
        placement->slots[spare].count = group->count;
        placement->group_slots[i] = spare;
    }
    return 0;
}

/* ---- The whole placement */

static int fill(struct placement_builder *builder, struct arena *scratch)
{
    struct placement *placement = builder->placement;
    placement->generation = builder->previous ? builder->previous->generation + 1 : 1;
    placement->group_slots = ARENA_NEW(&placement->arena, size_t, builder->signals->group_count);
    if (placement->generation == LAYOUT_NONE)
        return report_error(
            builder->report, NOWHERE,
            "the world has changed as often as a segment can count; restart the kernel");
    if (!builder->first)
        lay_out_slots(builder);
    if (place_signals(builder, scratch) < 0 ||
        (builder->previous && place_groups(builder, scratch) < 0) || catalog_write(builder) < 0)
        return -1;
    placement->used.directory = placement->catalog->size;
    placement->used.geometry = geometry_extent(builder->geometry);
    if (builder->first && placement->used.geometry > builder->capacity.geometry)
        return no_room(builder, "more meshes and textures", "geometry");
    return builder->first && placement->used.directory > builder->capacity.directory
               ? no_room(builder, "a larger directory", "values")
               : 0;
}

struct placement *placement_make(struct placement_builder *builder)
{
    struct arena first = {0}, scratch = {0};
    struct placement *placement = builder->placement = ARENA_NEW(&first, struct placement, 1);
    placement->arena = first;
    int status = fill(builder, &scratch);
    arena_free(&scratch);
    if (status < 0)
        placement_free(placement);
    return status < 0 ? NULL : placement;
}

void placement_free(struct placement *placement)
{
    if (placement)
        arena_free(&(struct arena){placement->arena.newest});
}

struct extents placement_capacity(const struct placement *first, const struct scene *scene)
{
    struct extents capacity = first->used;
    capacity.values += scene->spare_values;
    capacity.handles += scene->spare_values / 2 + 1;
    capacity.geometry += scene->spare_geometry;
    capacity.optics += scene->spare_images;
    capacity.directory = round_up(capacity.directory + LEAST_SPARE_DIRECTORY +
                                      scene->spare_values * SPARE_DIRECTORY_BYTES,
                                  CACHE_LINE);
    return capacity;
}
