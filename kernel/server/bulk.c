/* Places the bulk data: meshes and textures, stored once for equal contents, and captures. */
#include "kernel/server/placement.h"
#include "shm/layout/optics_layout.h"

const char *blob_key(const struct blob *blob, struct arena *arena)
{
    return arena_format(arena, "%zx %zx", blob->size, table_hash(blob->bytes, blob->size));
}

/* Looks up by address first, to avoid hashing large meshes at each change. The previous placement's
 * addresses are still valid, since it describes the live world. */
uint64_t place_blob(struct placement_builder *builder, const void *bytes, size_t size)
{
    if (!bytes || !size)
        return 0;
    struct placement *placement = builder->placement;
    char address[48];
    snprintf(address, sizeof address, "%p %zx", bytes, size);
    const size_t *known = table_get(&placement->blobs_by_address, address);
    if (known)
        return *known;
    struct blob blob = {bytes, size, placement->used.geometry};
    if (!builder->previous || !(known = table_get(&builder->previous->blobs_by_address, address))) {
        const char *key = blob_key(&blob, &placement->arena);
        known = table_get(&placement->blobs_by_content, key);
        if (!known && (!builder->blobs || !(known = table_get(builder->blobs, key)))) {
            *ARENA_APPEND(&placement->arena, placement->blobs, placement->blob_count) = blob;
            placement->used.geometry += round_up(size, sizeof(double));
            table_put(&placement->blobs_by_content, key,
                      arena_copy(&placement->arena, &blob.offset, 1, sizeof(size_t)),
                      &placement->arena);
        }
    }
    size_t offset = known ? *known : blob.offset;
    table_put(&placement->blobs_by_address, address,
              arena_copy(&placement->arena, &offset, 1, sizeof offset), &placement->arena);
    return offset;
}

const struct optics_place *place_optics(struct placement_builder *builder, const char *object,
                                        const struct device *sensor)
{
    struct placement *placement = builder->placement;
    const char *path = arena_format(&placement->arena, "%s/%s", object, sensor->name);
    size_t size = round_up(capture_ring_size(sensor->optics), page_size());
    if (builder->first) {
        const struct optics_place *place = table_get(&builder->first->optics_by_path, path);
        return place && place->size == size ? place : NULL;
    }
    struct optics_place place = {placement->used.optics, size, placement->optics_by_path.count};
    struct optics_place *kept = arena_copy(&placement->arena, &place, 1, sizeof place);
    table_put(&placement->optics_by_path, path, kept, &placement->arena);
    placement->used.optics += size;
    return place.index < MOST_OPTICS ? kept : NULL;
}
