#include "kernel/server/store.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "kernel/server/exchange.h"
#include "shm/base/hash.h"

struct store_item {
    struct stored place;
    uint64_t frame, journal_end; /* when it was last listed */
    bool in_world;               /* only during a sweep */
    bool in_scene;               /* run->scene_files leads to it */
    struct store_item *next;
};

#define KEY(hash) key_of((char[17]){0}, (hash))

static const char *key_of(char key[17], uint64_t hash)
{
    snprintf(key, 17, "%" PRIx64, hash);
    return key;
}

/* A follower reads an entry with the frame after it, unless the journal has overwritten it. */
static bool may_be_read(const struct server *server, const struct store_item *item)
{
    bool awaited = item->frame == reference_number(server->newest);
    FOR_EACH_PARTICIPANT (participant, server)
        awaited |= participant->hello.role == YOKE_FOLLOWER && participant->released <= item->frame;
    return awaited &&
           server->journal_end - item->journal_end <= server->segment.regions[REGION_JOURNAL].count;
}

static void keep_files_of(struct store *store, const struct draft *draft)
{
    for (size_t e = 0; e < draft->edit_count; e++) {
        const struct sources *sources = &draft->edits[e]->sources;
        for (size_t i = 0; i < sources->file_count; i++) {
            struct store_item *item = table_get(&store->by_hash, KEY(sources->files[i].hash));
            if (item)
                item->in_world = true;
        }
    }
}

/* Forgets what is no longer needed, and gives back any room at the end. A rewind may bring back any
 * world of the history. */
static void sweep(struct server *server)
{
    struct store *store = &server->store, kept = {0};
    keep_files_of(store, server->batch->live);
    for (const struct keyframe *one = server->history.oldest; one; one = one->newer)
        if (!one->older || one->older->world != one->world)
            keep_files_of(store, one->world->draft);
    uint64_t end = server->segment.size;
    struct store_item **link = &kept.first;
    for (const struct store_item *item = store->first; item; item = item->next) {
        if (!item->in_world && !item->in_scene && !may_be_read(server, item))
            continue;
        struct store_item *copy = *link = ARENA_COPY(&kept.arena, item, 1);
        copy->in_world = false;
        *(link = &copy->next) = NULL;
        table_put(&kept.by_hash, KEY(item->place.hash), copy, &kept.arena);
        end = item->place.offset + item->place.size;
    }
    arena_free(&store->arena);
    *store = kept;
    if (ftruncate(server->segment.descriptor, (off_t)end) < 0)
        return; /* the room is still used again */
}

/* Large files leave as much of /dev/shm free as the store takes, for the world to grow and for
 * other simulations. A write past RLIMIT_FSIZE would kill us. */
static bool write_at(const struct segment *segment, const void *bytes, struct stored place)
{
    enum { SMALL_BYTES = 64 << 10 };
    struct statvfs disk;
    struct rlimit limit;
    uint64_t end = place.offset + place.size;
    if (fstatvfs(segment->descriptor, &disk) < 0 || getrlimit(RLIMIT_FSIZE, &limit) < 0 ||
        end > limit.rlim_cur ||
        (disk.f_blocks && place.size > SMALL_BYTES &&
         end - segment->size + place.size > disk.f_bavail * disk.f_frsize))
        return false;
    return TEMP_FAILURE_RETRY(pwrite(segment->descriptor, bytes, place.size,
                                     (off_t)place.offset)) == (ssize_t)place.size;
}

/* Puts it in the first gap that is large enough. */
static void add(struct server *server, const struct content *copy)
{
    struct store *store = &server->store;
    struct stored place = {server->segment.size, copy->source.size, copy->source.hash};
    struct store_item **link = &store->first;
    for (; *link && place.offset + place.size > (*link)->place.offset; link = &(*link)->next)
        place.offset = (*link)->place.offset + (*link)->place.size;
    if (!write_at(&server->segment, copy->bytes, place))
        return;
    *link = ARENA_COPY(&store->arena, (&(struct store_item){place, .next = *link}), 1);
    table_put(&store->by_hash, KEY(place.hash), *link, &store->arena);
}

/* Where it is kept, if it is. From now on a reader may ask for it. */
static struct stored list(struct server *server, struct source source, bool in_scene)
{
    struct store_item *item = table_get(&server->store.by_hash, KEY(source.hash));
    if (!item)
        return (struct stored){0, source.size, source.hash};
    item->frame = reference_number(server->newest);
    item->journal_end = server->journal_end;
    item->in_scene |= in_scene;
    return item->place;
}

static struct stored put(struct server *server, const struct content *copy, bool in_scene)
{
    if (!table_get(&server->store.by_hash, KEY(copy->source.hash)))
        add(server, copy);
    return list(server, copy->source, in_scene);
}

static struct content copy_of(const void *bytes, size_t size)
{
    return (struct content){{.hash = hash_content(bytes, size), .size = size}, bytes};
}

struct stored store_put(struct server *server, const void *bytes, size_t size)
{
    struct content copy = copy_of(bytes, size);
    sweep(server);
    return put(server, &copy, false);
}

void store_drop_contents(struct server *server)
{
    struct contents *contents = server->batch->flags.contents;
    arena_free(&contents->arena);
    *contents = (struct contents){0};
}

/* Only contents of files that are listed are kept, so bytes that loader_keep replaced never get
 * out.
 */
static struct stored put_listing(struct server *server, struct sources files, bool in_scene)
{
    const struct contents *contents = server->batch->flags.contents;
    struct arena scratch = {0};
    struct table fresh = {0};
    for (struct content *content = contents->items; content < contents->items + contents->count;
         content++)
        if (!list(server, content->source, false).offset)
            table_put(&fresh, KEY(content->source.hash), content, &scratch);
    if (fresh.count)
        sweep(server);
    size_t size = 0;
    for (size_t i = 0; i < files.file_count; i++)
        size += sizeof(struct stored) + strlen(files.files[i].path) + 1;
    char *listing = arena_alloc(&scratch, size, 1), *end = listing;
    for (const struct source *file = files.files; file < files.files + files.file_count; file++) {
        const struct content *content = table_get(&fresh, KEY(file->hash));
        struct stored place =
            content ? put(server, content, in_scene) : list(server, *file, in_scene);
        end = stpcpy(mempcpy(end, &place, sizeof place), file->path) + 1;
    }
    struct content whole = copy_of(listing, size);
    struct stored place = put(server, &whole, in_scene);
    arena_free(&scratch);
    store_drop_contents(server);
    return place;
}

/* YOKE_SCENE_FILE holds the arguments that load the scene, each ending in NUL, after a digest of
 * its sources. So it changes exactly when the scene does. */
static struct source describe_scene(const struct scene *scene, struct source_tree *tree)
{
    uint64_t sum = HASH_START;
    for (size_t i = 0; i < scene->sources.file_count; i++)
        sum = hash_bytes(sum, &scene->sources.files[i].hash, sizeof sum);
    for (size_t i = 0; i < scene->sources.lookups.count; i++)
        sum = hash_text(sum, scene->sources.lookups.items[i]);
    return source_tree_write(tree, YOKE_SCENE_FILE, KEY(sum), scene->arguments);
}

static struct stored put_world(struct server *server, size_t edit_count, bool in_scene)
{
    const struct draft *live = server->batch->live;
    struct arena scratch = {0};
    struct source_tree tree = {server->batch->flags.contents, .arena = &scratch};
    source_tree_add(&tree, &live->scene.sources, 0);
    for (size_t i = 0; i < edit_count; i++)
        source_tree_add(&tree, &live->edits[i]->sources, i);
    struct sources files = source_tree_finish(&tree);
    *ARENA_APPEND(&scratch, files.files, files.file_count) = describe_scene(&live->scene, &tree);
    struct stored listing = put_listing(server, files, in_scene);
    arena_free(&scratch);
    return listing;
}

struct stored store_scene(struct server *server)
{
    for (struct store_item *item = server->store.first; item; item = item->next)
        item->in_scene = false;
    return server->run->scene_files = put_world(server, 0, true);
}

struct stored store_world(struct server *server)
{
    return put_world(server, server->batch->live->edit_count, false);
}

struct stored store_edit(struct server *server, const struct sources *sources)
{
    struct arena scratch = {0};
    struct source_tree tree = {server->batch->flags.contents, .arena = &scratch};
    source_tree_add(&tree, sources, 0);
    struct stored listing = put_listing(server, source_tree_finish(&tree), false);
    arena_free(&scratch);
    return listing;
}
