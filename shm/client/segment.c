/* Finding, mapping and unmapping segments. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/number.h"
#include "shm/client/client.h"

/* A kernel that holds its name is nearly ready, so wait this long for it whatever the time-out. */
#define STARTING_GRACE_NS (2 * SECOND)

int segment_make_writable(void *start, size_t size)
{
    /* A forked child must not inherit pages that go to another client once the parent is gone. */
    if (mprotect(start, size, PROT_READ | PROT_WRITE) < 0 ||
        madvise(start, size, MADV_DONTFORK) < 0)
        return fail_system("cannot map the participant's pages");
    return YOKE_OK;
}

/* A lock lasts while any process has a descriptor or a mapping of its open file description, so a
 * forked child would keep a dead client alive. Hence the lock gets a description of its own, which
 * only one page keeps open, and forks do not inherit that page. */
int open_for_locking(const yoke_client *client, void **keeper)
{
    char path[NAME_BYTES];
    segment_path(path, client->directory->world.name);
    int lock = shm_open(path, O_RDWR | O_NONBLOCK, 0);
    if (lock < 0 && errno != ENOENT)
        return fail_system(path);
    int result = lock;
    void *page = mmap(NULL, 1, PROT_NONE, MAP_SHARED, lock, 0);
    *keeper = page == MAP_FAILED ? NULL : page;
    if (!same_file(lock, client->descriptor))
        result =
            fail(YOKE_ERROR_STOPPED, "simulation '%s' has stopped", client->directory->world.name);
    else if (!*keeper || madvise(page, 1, MADV_DONTFORK) < 0)
        result = fail_system("cannot map the participant's lock");
    if (result < 0 && lock >= 0)
        close(lock);
    return result;
}

void segment_close(yoke_client *client)
{
    if (client->base)
        munmap(client->base, client->size);
    close(client->descriptor);
    directory_free(client->directory);
    free(client->status);
    free(client->timeline);
    free(client->checkpoint.bytes.bytes);
    free(client);
}

/* Copies the header's table of regions, and checks it against the size of the mapping. */
static bool regions_read(yoke_client *client)
{
    static const yoke_region_info known[] = {
#define X(id, name, writer, size) {name, writer, 0, 0, size},
        REGIONS(X)
#undef X
    };
    const struct header *header = (const void *)client->base;
    for (size_t i = 0; i < REGION_COUNT; i++) {
        struct region region = client->regions[i] = header->regions[i];
        bool padded = i == REGION_FRAMES || i == REGION_RECORDS || i == REGION_DIRECTORY;
        bool stride_fits = padded
                               ? region.stride >= known[i].stride && region.stride % CACHE_LINE == 0
                               : region.stride == known[i].stride;
        if (!stride_fits || region.offset % CACHE_LINE || region.offset > client->size ||
            region.count > (client->size - region.offset) / region.stride)
            return false;
        client->region_infos[i] = (yoke_region_info){known[i].name, known[i].writer, region.offset,
                                                     region.count, region.stride};
    }
    client->run = region_item(client, REGION_RUN_INFO, 0);
    client->copies = header->copies;
    client->row_bytes = client->regions[REGION_FRAMES].stride / row_count(client->copies);
    size_t frame_bytes = client->row_bytes - sizeof(struct frame_slot);
    return client->row_bytes % CACHE_LINE == 0 && client->row_bytes > 0 &&
           region_count(client, REGION_COPY_EPOCHS) == client->copies &&
           region_count(client, REGION_COPY_FAULTS) == client->copies &&
           region_count(client, REGION_RUN_INFO) == 1 &&
           region_count(client, REGION_DOORBELL) == 1 &&
           region_count(client, REGION_DIRECTORY) == 2 &&
           region_count(client, REGION_JOURNAL) > 0 &&
           region_count(client, REGION_PARTICIPANTS) == region_count(client, REGION_RECORDS) &&
           region_count(client, REGION_FRAMES) == region_count(client, REGION_RING_INDEX) &&
           region_count(client, REGION_FRAMES) > header->history &&
           region_count(client, REGION_NANS) <= frame_bytes / sizeof(double);
}

static int map(yoke_client *client, const char *label)
{
    struct stat file;
    struct header header;
    if (fstat(client->descriptor, &file) < 0)
        return fail_system(label);
    bool whole = pread(client->descriptor, &header, sizeof header, 0) == (ssize_t)sizeof header;
    if (!client->is_copy && (!whole || !header.ready))
        return kernel_lives(client)
                   ? fail(YOKE_ERROR_BUSY, "simulation '%s' is still starting", label)
                   : fail(YOKE_ERROR_DEAD, "the kernel of '%s' died while starting", label);
    if (!whole || !header.ready || memcmp(header.magic, LAYOUT_MAGIC, sizeof header.magic) != 0)
        return fail(YOKE_ERROR_FORMAT, "%s: not a Yoke segment", label);
    if (header.version != LAYOUT_VERSION)
        return fail(
            YOKE_ERROR_FORMAT,
            "%s: the segment has layout %u, but libyoke %s reads layout %d; use the library "
            "that came with its kernel",
            label, header.version, YOKE_VERSION, LAYOUT_VERSION);
    if (fstat(client->descriptor, &file) < 0 || header.size > (uint64_t)file.st_size)
        return fail(YOKE_ERROR_FORMAT, "%s: the segment has %lld bytes, but its header says %llu",
                    label, (long long)file.st_size, (unsigned long long)header.size);
    void *base = mmap(NULL, header.size, PROT_READ, MAP_SHARED, client->descriptor, 0);
    if (base == MAP_FAILED)
        return fail_system(label);
    client->base = base;
    client->size = header.size;
    if (!regions_read(client) || directory_update(client) < 0)
        return fail(YOKE_ERROR_FORMAT, "%s: the segment's directory is damaged", label);
    client->refreshed = client->directory->world.generation;
    client->epoch = LOAD(&client->run->epoch);
    client->status = status_new(client);
    client->timeline = timeline_new();
    return client->status && client->timeline ? YOKE_OK : fail(YOKE_ERROR_SYSTEM, "out of memory");
}

/* Takes the descriptor, whatever the outcome. */
static int open_descriptor(int descriptor, const char *label, bool is_copy, yoke_client **opened)
{
    yoke_client *client = calloc(1, sizeof *client);
    if (!client) {
        close(descriptor);
        return fail(YOKE_ERROR_SYSTEM, "out of memory");
    }
    client->descriptor = descriptor;
    client->is_copy = is_copy;
    client->copy = YOKE_ALL_COPIES;
    int result = map(client, label);
    if (result < 0)
        segment_close(client);
    else
        *opened = client;
    return result < 0 ? result : YOKE_OK;
}

/* Anyone can create a file in /dev/shm, so a name alone is no reason to trust it. */
static int check_owner(int descriptor, const char *name)
{
    struct stat file;
    if (fstat(descriptor, &file) < 0)
        return fail_system(name);
    const char *allowed = secure_getenv("YOKE_OWNER");
    uint64_t uid;
    if (file.st_uid == geteuid() || file.st_uid == 0 ||
        (allowed && number_parse_whole(allowed, &uid) && uid == file.st_uid))
        return YOKE_OK;
    return fail(YOKE_ERROR_INVALID,
                "simulation '%s' belongs to another user; set YOKE_OWNER=%u if you trust it", name,
                file.st_uid);
}

/* Returns a descriptor or an error. O_NONBLOCK, in case someone has planted a FIFO. */
static int open_by_name(const char *name, int access)
{
    char path[NAME_BYTES];
    if (!segment_path(path, name))
        return fail(YOKE_ERROR_INVALID, "'%s' cannot name a simulation; " SEGMENT_NAME_RULE, name);
    int descriptor = shm_open(path, access | O_NONBLOCK, 0);
    if (descriptor < 0 && errno == ENOENT)
        return fail(YOKE_ERROR_NOT_FOUND, "no simulation is named '%s'; `yoke ls` lists them",
                    name);
    if (descriptor < 0)
        return fail_system(name);
    int result = check_owner(descriptor, name);
    if (result < 0)
        close(descriptor);
    return result < 0 ? result : descriptor;
}

static int is_segment(const struct dirent *entry)
{
    return !strncmp(entry->d_name, SEGMENT_PREFIX, strlen(SEGMENT_PREFIX));
}

int yoke_list(void (*visit)(const char *name, void *context), void *context)
{
    struct dirent **entries;
    int count = scandir("/dev/shm", &entries, is_segment, alphasort);
    if (count < 0)
        return fail_system("/dev/shm");
    for (int i = 0; i < count; i++) {
        visit(entries[i]->d_name + strlen(SEGMENT_PREFIX), context);
        free(entries[i]);
    }
    free(entries);
    return YOKE_OK;
}

struct name_list {
    size_t count;
    char names[MESSAGE_BYTES];
};

static void count_simulation(const char *name, void *dead_and_live)
{
    int descriptor = open_by_name(name, O_RDONLY);
    if (descriptor < 0)
        return;
    struct name_list *found =
        (struct name_list *)dead_and_live + lock_is_held(descriptor, LOCK_KERNEL);
    text_append(found->names, sizeof found->names, "%s%s", found->count++ ? ", " : "", name);
    close(descriptor);
}

static int find_only_simulation(bool or_dead, struct name_list *found)
{
    struct name_list dead_and_live[2] = {0};
    int result = yoke_list(count_simulation, dead_and_live);
    if (result < 0)
        return result;
    *found = dead_and_live[dead_and_live[1].count || !or_dead];
    if (found->count == 0)
        return fail(YOKE_ERROR_NOT_FOUND, "no simulation is running; start one with `yoke run`");
    if (found->count > 1)
        return fail(YOKE_ERROR_INVALID,
                    "there are several simulations (%s); pick one with --name or YOKE_NAME",
                    found->names);
    return YOKE_OK;
}

static int try_to_open(const char *name, bool to_attach, yoke_client **client)
{
    struct name_list only;
    int result = name ? YOKE_OK : find_only_simulation(!to_attach, &only);
    if (result < 0)
        return result;
    name = name ? name : only.names;
    int descriptor = open_by_name(name, to_attach ? O_RDWR : O_RDONLY);
    if (descriptor < 0)
        return descriptor;
    if (to_attach && !lock_is_held(descriptor, LOCK_KERNEL)) {
        close(descriptor);
        return fail(YOKE_ERROR_DEAD, "the kernel of '%s' is dead; `yoke dump` shows its last frame",
                    name);
    }
    return open_descriptor(descriptor, name, false, client);
}

int segment_open(const char *name, bool to_attach, int64_t deadline_ns, yoke_client **client)
{
    *client = NULL;
    const char *from_environment = getenv("YOKE_NAME");
    if (!name && from_environment && *from_environment)
        name = from_environment;
    int64_t grace_ns = clock_now() + STARTING_GRACE_NS;
    for (;;) {
        int result = try_to_open(name, to_attach, client);
        int64_t now = clock_now();
        bool starting = result == YOKE_ERROR_BUSY;
        bool may_appear = starting || result == YOKE_ERROR_NOT_FOUND || result == YOKE_ERROR_DEAD;
        if (!may_appear || (now >= deadline_ns && !(starting && now < grace_ns)))
            return result;
        clock_sleep_until(now + (now < grace_ns ? 2 : 20) * MILLISECOND);
    }
}

int yoke_open(const char *name, yoke_client **client)
{
    return segment_open(name, false, 0, client);
}

int yoke_open_file(const char *path, yoke_client **client)
{
    *client = NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 && errno == ENOENT)
        return fail(YOKE_ERROR_NOT_FOUND, "%s: no such file", path);
    return descriptor < 0 ? fail_system(path) : open_descriptor(descriptor, path, true, client);
}
