#include "kernel/server/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/number.h"
#include "shm/base/text.h"
#include "shm/layout/lock.h"

enum { RECORD_BYTES = 32 << 10, LEAST_JOURNAL_BYTES = 512 << 10, NAME_ATTEMPTS = 200 };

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

/* Removes the segment at `path` if its kernel is dead. Returns 0 if the name is worth trying again.
 */
static int clear_if_stale(const char *path, const char *name, struct report *report)
{
    int descriptor = shm_open(path, O_RDWR | O_NONBLOCK, 0), result = 0;
    if (descriptor < 0 && errno == ENOENT)
        return 0;
    struct stat file;
    if (descriptor < 0 && (errno == ELOOP || errno == EINVAL || errno == ENXIO))
        return report_error(report, NOWHERE,
                            "/dev/shm%s is a link, a folder or a socket, and no segment; remove "
                            "it, or pick another name with --name",
                            path);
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

/* Until it is locked, a new segment looks stale to another kernel that wants the same name, and may
 * be unlinked by it. So check after locking that the name is still ours. */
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

static size_t frame_bytes(size_t values)
{
    return sizeof(struct frame_slot) + values * sizeof(double);
}

/* How much of each slot needs pages. */
static size_t slot_bytes(const struct segment *segment, size_t values)
{
    return segment->copies ? segment->regions[REGION_FRAMES].stride : frame_bytes(values);
}

static int fail_for_room(const struct segment *segment, const char *needs, size_t bytes,
                         struct report *report)
{
    struct statvfs disk;
    if (errno != ENOSPC || fstatvfs(segment->descriptor, &disk) < 0)
        return fail_system(report, "reserve", segment->path);
    return report_error(report, NOWHERE,
                        "%s %s MB of /dev/shm, which has %s MB free; enlarge it (in Docker, with "
                        "--shm-size)",
                        needs, NUMBER(ceil((double)bytes / 1e6)),
                        NUMBER(floor((double)disk.f_bavail * (double)disk.f_frsize / 1e6)));
}

/* Touching a page that tmpfs has no room for raises SIGBUS, so each is allocated beforehand. A
 * segment without a name is in no tmpfs of limited size. */
static bool reserve(const struct segment *segment, size_t offset, size_t size)
{
    if (size && segment->path[0] &&
        TEMP_FAILURE_RETRY(fallocate(segment->descriptor, 0, (off_t)offset, (off_t)size)) < 0)
        return false;
    return !segment->locked || mlock(segment->base + offset, size) == 0;
}

/* The first `size` bytes of each item. */
static bool reserve_items(const struct segment *segment, enum region_id id, size_t size)
{
    const struct region *region = &segment->regions[id];
    for (size_t i = 0; i < region->count; i++)
        if (!reserve(segment, region->offset + i * region->stride, size))
            return false;
    return true;
}

static size_t at_most(size_t size, size_t most)
{
    return size < most ? size : most;
}

int segment_grow(struct segment *segment, const struct extents *used, struct report *report)
{
    enum { VALUES_AT_ONCE = 512, DIRECTORY_AT_ONCE = 16 << 10 };
    const struct region *regions = segment->regions;
    size_t values = at_most(round_up(used->values + 1, VALUES_AT_ONCE), regions[REGION_NANS].count);
    size_t directory =
        at_most(round_up(used->directory, DIRECTORY_AT_ONCE), regions[REGION_DIRECTORY].stride);
    if (values > segment->ready_values || !segment->ready_directory) {
        if (!reserve_items(segment, REGION_FRAMES, slot_bytes(segment, values)) ||
            !reserve(segment, regions[REGION_NANS].offset, values * sizeof(double)))
            return fail_for_room(segment, "the frames need",
                                 regions[REGION_FRAMES].count * slot_bytes(segment, values),
                                 report);
        double *nans = segment_item(segment, REGION_NANS, 0);
        while (segment->ready_values < values)
            nans[segment->ready_values++] = NAN;
    }
    if (directory > segment->ready_directory) {
        if (!reserve_items(segment, REGION_DIRECTORY, directory))
            return fail_for_room(segment, "the directory needs", 2 * directory, report);
        segment->ready_directory = directory;
    }
    return 0;
}

/* The rings of cameras and lidars get their pages from the clients that open them. */
static bool grows(size_t id)
{
    return id == REGION_FRAMES || id == REGION_NANS || id == REGION_DIRECTORY ||
           id == REGION_GEOMETRY || id == REGION_OPTICS;
}

/* Refuses a scene at once, and with the whole size that it needs. */
static int check_room(const struct segment *segment, const struct extents *used,
                      struct report *report)
{
    const struct region *regions = segment->regions;
    size_t needed =
        (regions[REGION_FRAMES].count + 1) * (slot_bytes(segment, used->values) + 2 * page_size()) +
        2 * used->directory + used->geometry + used->optics - used->idle_optics;
    for (size_t id = 0; id < REGION_COUNT; id++)
        needed += grows(id) ? 0 : regions[id].count * regions[id].stride;
    struct statvfs disk;
    if (fstatvfs(segment->descriptor, &disk) < 0)
        return fail_system(report, "measure", segment->path);
    errno = ENOSPC;
    bool fits = !segment->path[0] || disk.f_blocks == 0 || disk.f_bavail >= needed / disk.f_frsize;
    return fits ? 0 : fail_for_room(segment, "the scene needs", needed, report);
}

/* The header, and the regions that do not grow. */
static int reserve_fixed(const struct segment *segment, struct report *report)
{
    const struct region *regions = segment->regions;
    bool done = reserve(segment, 0, sizeof(struct header));
    for (size_t id = 0; id < REGION_COUNT && done; id++)
        done = grows(id) ||
               reserve(segment, regions[id].offset, regions[id].count * regions[id].stride);
    return done ? 0 : fail_system(report, "reserve", segment->path);
}

/* Realtime does not wait for a recorder, so its ring holds two seconds of frames, as far as these
 * bounds on memory and on addresses allow. */
static size_t choose_ring_spare(const struct segment_request *request, const struct scene *scene,
                                const struct extents *used, const struct extents *capacity)
{
    enum { SECONDS = 2, MOST_BYTES = 16 << 20, MOST_ADDRESSES = 1 << 30 };
    bool recorded = request->recorded;
    for (size_t i = 0; i < scene->adapter_count; i++)
        recorded |= !strcmp(scene->adapters[i].name, "record");
    size_t usual = scene->copies ? RING_SPARE_OF_COPIES : RING_SPARE;
    if (!recorded || scene->mode != YOKE_REALTIME || scene->copies)
        return usual;
    size_t most = at_most(MOST_BYTES / (frame_bytes(used->values) + 2 * page_size()),
                          MOST_ADDRESSES / frame_bytes(capacity->values));
    double wanted = SECONDS * scene->real_time_factor / scene->world.step_size;
    return (size_t)fmax(fmin(wanted, (double)most), (double)usual);
}

/* Regions that clients write are page-aligned, so that each can unprotect only its own pages. */
static void lay_out(struct segment *segment, const struct scene *scene,
                    const struct extents *capacity)
{
    size_t page = page_size(), by_slot = scene->most_participants + SPARE_PARTICIPANT_SLOTS;
    size_t copies = segment->copies = scene->copies, tail = copies ? sizeof(struct row_tail) : 0;
    size_t frame = segment->row_bytes = round_up(frame_bytes(capacity->values) + tail, CACHE_LINE);
    size_t slots =
        segment->ring_spare + (copies ? at_most(by_slot, CONTROLLERS_OF_COPIES) : by_slot);
    const size_t counts[REGION_COUNT] = {
        [REGION_RUN_INFO] = 1,
        [REGION_PARTICIPANTS] = by_slot,
        [REGION_DIRECTORY] = 2,
        [REGION_GEOMETRY] = capacity->geometry,
        [REGION_HANDLES] = capacity->handles,
        [REGION_NANS] = capacity->values,
        [REGION_HOLDERS] = capacity->slots,
        [REGION_INITIAL_CONTROLS] = capacity->initial_controls,
        [REGION_JOURNAL] = LEAST_JOURNAL_BYTES + 16 * frame, /* a snapshot takes a few frames */
        [REGION_RING_INDEX] = slots,
        [REGION_FRAMES] = slots,
        [REGION_COPY_EPOCHS] = copies,
        [REGION_COPY_FAULTS] = copies,
        [REGION_DOORBELL] = 1,
        [REGION_CONTROLS] = capacity->controls,
        [REGION_OPTICS] = capacity->optics,
        [REGION_RECORDS] = by_slot,
    };
    size_t strides[] = {
#define X(id, name, writer, size) size,
        REGIONS(X)
#undef X
    };
    strides[REGION_DIRECTORY] = capacity->directory;
    strides[REGION_FRAMES] = frame * row_count(copies);
    strides[REGION_RECORDS] = round_up(RECORD_BYTES, page);
    segment->size = sizeof(struct header);
    for (size_t id = 0; id < REGION_COUNT; id++) {
        size_t offset = round_up(segment->size, id >= REGION_DOORBELL ? page : CACHE_LINE);
        segment->regions[id] = (struct region){offset, counts[id], strides[id]};
        segment->size = offset + counts[id] * strides[id];
    }
}

int segment_write(const struct segment *segment, enum region_id id, size_t offset,
                  const void *bytes, size_t size, struct report *report)
{
    offset += segment->regions[id].offset;
    for (size_t done = 0; done < size;) {
        ssize_t more = TEMP_FAILURE_RETRY(pwrite(segment->descriptor, (const char *)bytes + done,
                                                 size - done, (off_t)(offset + done)));
        if (more <= 0)
            return fail_for_room(segment, "the new meshes and textures need another", size - done,
                                 report);
        done += (size_t)more;
    }
    return 0;
}

void segment_erase(const struct segment *segment, enum region_id id, size_t from, size_t to)
{
    const struct region *region = &segment->regions[id];
    to = at_most(to, region->count * region->stride);
    if (from < to)
        fallocate(segment->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)(region->offset + from), (off_t)(to - from));
}

/* Under mlockall, a mapping that could be read from the start would get every page at once. */
static int map(struct segment *segment, struct report *report)
{
    if (ftruncate(segment->descriptor, (off_t)segment->size) < 0)
        return fail_system(report, "size", segment->path);
    void *base = mmap(NULL, segment->size, PROT_NONE, MAP_SHARED, segment->descriptor, 0);
    if (base == MAP_FAILED || (segment->locked && munlock(base, segment->size) < 0) ||
        mprotect(base, segment->size, PROT_READ | PROT_WRITE) < 0)
        return report_error(report, NOWHERE,
                            "the scene needs %s MB of address space (%s); lower its limits or the "
                            "sizes of its images",
                            NUMBER(ceil((double)segment->size / 1e6)), strerror(errno));
    segment->base = base;
    return 0;
}

int segment_create(struct segment *segment, const struct segment_request *request,
                   const struct scene *scene, const struct extents *used,
                   const struct extents *capacity, struct report *report)
{
    *segment = (struct segment){.descriptor = request->descriptor, .locked = request->locked};
    segment->ring_spare = choose_ring_spare(request, scene, used, capacity);
    lay_out(segment, scene, capacity);
    if ((request->descriptor < 0 && (take_name(segment, request->name, report) < 0 ||
                                     set_access(segment, request->group, report) < 0)) ||
        check_room(segment, used, report) < 0 || map(segment, report) < 0 ||
        reserve_fixed(segment, report) < 0 || segment_grow(segment, used, report) < 0) {
        segment_remove(segment);
        return -1;
    }
    struct header *header = (void *)segment->base;
    *header = (struct header){LAYOUT_MAGIC,
                              LAYOUT_VERSION,
                              .size = segment->size,
                              .mode = scene->mode,
                              .history = (uint32_t)segment->ring_spare - 2,
                              .copies = segment->copies};
    memcpy(header->regions, segment->regions, sizeof header->regions);
    return 0;
}

void segment_remove(struct segment *segment)
{
    if (segment->path[0] && is_named(segment->path, segment->descriptor))
        shm_unlink(segment->path);
    segment->path[0] = '\0';
}
