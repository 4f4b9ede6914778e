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
#include "shm/base/text.h"
#include "shm/client/client.h"
#include "shm/layout/lock.h"
#include "shm/layout/sync.h"

/* A kernel that holds its name is only moments from ready, so even the impatient wait for it. */
#define STARTING_GRACE_NS (2 * SECOND)

bool kernel_lives(const yoke_client *client)
{
    return !client->is_copy && lock_is_held(client->descriptor, LOCK_KERNEL);
}

int segment_make_writable(void *start, size_t size)
{
    /* A forked child must not keep pages that will be someone else's once its parent is gone. */
    if (mprotect(start, size, PROT_READ | PROT_WRITE) < 0 ||
        madvise(start, size, MADV_DONTFORK) < 0)
        return fail_system("cannot map the participant's pages");
    return YOKE_OK;
}

void yoke_detach(yoke_client *client)
{
    if (!client)
        return;
    /* A forked child has holes in the mapping, where something else may lie by now. */
    bool forked = client->is_parent && !*client->is_parent;
    participant_leave(client);
    if (client->base && !forked)
        munmap(client->base, client->size);
    close(client->descriptor);
    directory_free(client->directory);
    journal_free(client->journal);
    free(client->request.bytes);
    free(client->answer.bytes);
    status_free(client->status);
    free(client);
}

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
    size_t frame_bytes = client->regions[REGION_FRAMES].stride - sizeof(struct frame_slot);
    return region_count(client, REGION_RUN_INFO) == 1 &&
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
    if (fstat(client->descriptor, &file) < 0 || header.size != (uint64_t)file.st_size)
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
    return client->status ? YOKE_OK : fail(YOKE_ERROR_SYSTEM, "out of memory");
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
    int result = map(client, label);
    if (result < 0)
        yoke_detach(client);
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

struct census {
    size_t count;
    char names[MESSAGE_BYTES];
};

static void count_simulation(const char *name, void *dead_and_live)
{
    int descriptor = open_by_name(name, O_RDONLY);
    if (descriptor < 0)
        return;
    struct census *census = (struct census *)dead_and_live + lock_is_held(descriptor, LOCK_KERNEL);
    text_append(census->names, sizeof census->names, "%s%s", census->count++ ? ", " : "", name);
    close(descriptor);
}

static int find_the_only(bool or_dead, struct census *found)
{
    struct census dead_and_live[2] = {0};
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
    struct census only;
    int result = name ? YOKE_OK : find_the_only(!to_attach, &only);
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
        bool may_come = starting || result == YOKE_ERROR_NOT_FOUND || result == YOKE_ERROR_DEAD;
        if (!may_come || (now >= deadline_ns && !(starting && now < grace_ns)))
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
