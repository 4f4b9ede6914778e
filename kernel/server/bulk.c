/* Places the bulk data: meshes and textures, stored once for equal contents, and captures. */
#include "kernel/server/placement.h"
#include "shm/layout/optics_layout.h"

/* Looks up by address first, to avoid hashing large meshes at each change. The previous placement's
 * addresses are still valid, since it describes the live world. */
uint64_t place_blob(struct placement_builder *builder, const void *bytes, size_t size)
{
    if (!bytes || !size)
        return 0;
    struct placement *placement = builder->placement;
    char address[48];
    snprintf(address, sizeof address, "%p %zx", bytes, size);
    struct blob *blob = table_get(&placement->blobs_by_address, address);
    if (blob)
        return blob->offset;
    if (!builder->previous || !(blob = table_get(&builder->previous->blobs_by_address, address)))
        blob = geometry_place(builder->geometry, bytes, size);
    table_put(&placement->blobs_by_address, address, blob, &placement->arena);
    *ARENA_APPEND(&placement->arena, placement->blobs, placement->blob_count) = blob;
    return blob->offset;
}

const struct ring *place_optics(struct placement_builder *builder, const char *object,
                                const struct device *sensor)
{
    struct placement *placement = builder->placement;
    yoke_optics_info shape = *sensor->optics, *optics = &shape;
    shape.copies = builder->draft->scene.copies;
    /* Subscribers keep a ring's shape, so it serves only a sensor that has the same. */
    const char *path = arena_format(&placement->arena, "%s/%s %s %zu %zu %zu %d %d", object,
                                    sensor->name, sensor->type->name, optics->width, optics->height,
                                    optics->slots, optics->segmentation, optics->depth_only);
    size_t size = round_up(capture_ring_size(optics), page_size());
    struct ring *ring = rings_find(builder->rings, path);
    if (!ring) /* cameras that nobody has asked for leave room for those that a later object names
                */
        ring =
            rings_add(builder->rings, path, size, optics->on_demand ? MOST_OPTICS / 2 : MOST_OPTICS,
                      builder->first ? builder->capacity.optics : SIZE_MAX);
    if (!ring)
        return NULL;
    ring->is_of_scene |= !builder->first;
    placement->adds_optics |= builder->first && !ring->is_of_scene && !ring->is_shown;
    ring->is_placed = true;
    placement->used.optics += size;
    placement->used.idle_optics += optics->on_demand ? size : 0;
    return ring;
}
