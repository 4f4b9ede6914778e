#include "kernel/server/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "shm/lock.h"
#include "shm/util/clock.h"
#include "shm/util/number.h"
#include "shm/util/text.h"

enum { RECORD_BYTES = 128 << 10, NAME_ATTEMPTS = 200 };

static bool is_named(const char *path, int descriptor)
{
    int named = shm_open(path, O_RDONLY | O_NONBLOCK, 0);
    bool same = same_file(named, descriptor);
    if (named >= 0)
        close(named);
    return same;
}

static int fail_system(struct report *report, const char *what, const char *path)
{
    return report_error(report, NOWHERE, "cannot %s /dev/shm%s: %s", what, path, strerror(errno));
}

/* Returns 0 if another attempt at the name is worth making. */
static int clear_if_stale(const char *path, const char *name, struct report *report)
{
    int descriptor = shm_open(path, O_RDWR | O_NONBLOCK, 0), result = 0;
    if (descriptor < 0 && errno == ENOENT)
        return 0;
    struct stat file;
    if (descriptor < 0 && errno != EACCES)
        return fail_system(report, "open", path);
    if (descriptor < 0 || fstat(descriptor, &file) < 0 || file.st_uid != geteuid())
        result = report_error(report, NOWHERE,
                              "the name '%s' is another user's; pick another with --name", name);
    else if (lock_is_held(descriptor, LOCK_KERNEL))
        result = report_error(report, NOWHERE,
                              "a simulation named '%s' is already running; stop it, or pick "
                              "another name with --name",
                              name);
    else if (!lock_take(descriptor, LOCK_OWNER))
        clock_sleep_until(clock_now() + MILLISECOND);
    else if (is_named(path, descriptor) && shm_unlink(path) < 0)
        result = fail_system(report, "remove", path);
    if (descriptor >= 0)
        close(descriptor);
    return result;
}

/* Until it is locked, a new segment looks stale to a rival; hence the look at the name after. */
static int take_name(struct segment *segment, const char *name, struct report *report)
{
    char path[NAME_BYTES];
    if (!segment_path(path, name))
        return report_error(report, NOWHERE, "'%s' cannot name a simulation; " SEGMENT_NAME_RULE,
                            name);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        int descriptor = shm_open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
        if (descriptor < 0 && errno != EEXIST)
            return fail_system(report, "create", path);
        if (descriptor < 0 && clear_if_stale(path, name, report) < 0)
            return -1;
        if (descriptor < 0)
            continue;
        if (lock_take(descriptor, LOCK_OWNER) && is_named(path, descriptor) &&
            lock_take(descriptor, LOCK_KERNEL)) {
            segment->descriptor = descriptor;
            text_copy(segment->path, sizeof segment->path, path);
            return 0;
        }
        close(descriptor);
    }
    return report_error(report, NOWHERE,
                        "another process keeps /dev/shm%s locked; pick another name with --name",
                        path);
}

static int set_access(const struct segment *segment, const char *group_name, struct report *report)
{
    const struct group *group = NULL;
    if (group_name && !(group = getgrnam(group_name)))
        return report_error(report, NOWHERE, "--group: this machine has no group named '%s'",
                            group_name);
    if ((group && fchown(segment->descriptor, (uid_t)-1, group->gr_gid) < 0) ||
        fchmod(segment->descriptor, group ? 0660 : 0600) < 0)
        return fail_system(report, "set the permissions of", segment->path);
    return 0;
}

/* Touching a page that tmpfs has no room for is SIGBUS, so all are taken now. */
static int reserve(const struct segment *segment, struct report *report)
{
    struct statvfs disk;
    if (fstatvfs(segment->descriptor, &disk) < 0)
        return fail_system(report, "measure", segment->path);
    double available = (double)disk.f_bavail * (double)disk.f_frsize;
    bool hopeless = disk.f_blocks > 0 && available < (double)segment->size;
    if (!hopeless &&
        TEMP_FAILURE_RETRY(fallocate(segment->descriptor, 0, 0, (off_t)segment->size)) == 0)
        return 0;
    if (!hopeless && errno != ENOSPC)
        return fail_system(report, "reserve", segment->path);
    return report_error(report, NOWHERE,
                        "the scene needs %s MB of /dev/shm, which has %s MB free; enlarge it (in "
                        "Docker, with --shm-size) or lower limits.participants",
                        NUMBER(ceil((double)segment->size / 1e6)), NUMBER(floor(available / 1e6)));
}

/* What one participant may write starts on a page of its own. */
static void lay_out(struct directory *directory, const struct simulation *simulation)
{
    static const size_t sizes[] = {
#define X(id, name, writer, size) size,
        REGIONS(X)
#undef X
    };
    struct table *tables = directory->tables;
    size_t page = (size_t)sysconf(_SC_PAGESIZE), seats = simulation->scene->most_participants;
    struct group_entry *groups = tables[REGION_GROUPS].items;
    for (size_t i = 0; i < tables[REGION_GROUPS].count; i++) {
        groups[i].slot_offset = tables[REGION_CONTROLS].count;
        tables[REGION_CONTROLS].count += round_up(control_copy_offset(groups[i].count, 2), page);
    }
    tables[REGION_BOARD].count = tables[REGION_BELL].count = 1;
    tables[REGION_SEATS].count = tables[REGION_RECORDS].count = seats;
    tables[REGION_FRAMES].count = tables[REGION_RING_INDEX].count = seats + RING_SPARE;
    tables[REGION_HOLDERS].count = tables[REGION_GROUPS].count;
    tables[REGION_STARTS].count = tables[REGION_MEMBERS].count;
    size_t end = sizeof(struct header);
    for (size_t id = 0; id < REGION_COUNT; id++) {
        size_t stride = id == REGION_RECORDS ? round_up(RECORD_BYTES, page) : sizes[id];
        if (id == REGION_FRAMES)
            stride =
                round_up(stride + simulation->signals.value_count * sizeof(double), CACHE_LINE);
        size_t offset = round_up(end, id >= REGION_BELL ? page : CACHE_LINE);
        directory->header.regions[id] = (struct region){offset, tables[id].count, stride};
        end = offset + tables[id].count * stride;
    }
    directory->header.size = end;
    directory->header.history = RING_SPARE - 2;
}

/* Written rather than copied into the mapping, which keeps the meshes out of the kernel's memory.
 */
static bool write_at(int descriptor, const void *bytes, size_t size, size_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done)));
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static int fill(struct segment *segment, const struct directory *directory, struct report *report)
{
    bool good = ftruncate(segment->descriptor, (off_t)segment->size) == 0 &&
                write_at(segment->descriptor, &directory->header, sizeof directory->header, 0);
    for (size_t id = 0; id < REGION_COUNT && good; id++) {
        const struct region *region = &segment->regions[id];
        if (directory->tables[id].items)
            good = write_at(segment->descriptor, directory->tables[id].items,
                            region->count * region->stride, region->offset);
    }
    void *base =
        good ? mmap(NULL, segment->size, PROT_READ | PROT_WRITE, MAP_SHARED, segment->descriptor, 0)
             : MAP_FAILED;
    if (base == MAP_FAILED)
        return fail_system(report, "fill", segment->path);
    segment->base = base;
    return 0;
}

int segment_create(struct segment *segment, const struct segment_request *request,
                   const struct simulation *simulation, struct arena *arena, struct report *report)
{
    struct arena scratch = {0};
    struct directory directory = {.header = {.magic = LAYOUT_MAGIC, .version = LAYOUT_VERSION}};
    directory_describe(&directory, simulation, request->name, &scratch);
    lay_out(&directory, simulation);
    const struct table *groups = &directory.tables[REGION_GROUPS];
    *segment = (struct segment){
        .descriptor = request->descriptor,
        .size = directory.header.size,
        .groups = arena_copy(arena, groups->items, groups->count, sizeof(struct group_entry)),
    };
    memcpy(segment->regions, directory.header.regions, sizeof segment->regions);
    bool failed = request->descriptor < 0 &&
                  (take_name(segment, request->name, report) < 0 ||
                   set_access(segment, request->group, report) < 0 || reserve(segment, report) < 0);
    failed = failed || fill(segment, &directory, report) < 0;
    arena_free(&scratch);
    if (failed)
        segment_remove(segment);
    return failed ? -1 : 0;
}

void segment_remove(struct segment *segment)
{
    if (segment->path[0] && is_named(segment->path, segment->descriptor))
        shm_unlink(segment->path);
    segment->path[0] = '\0';
}
