#include "adapters/viewer/server/still.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/install.h"
#include "shm/base/process.h"

void still_begin(struct still *still, const struct ros_node *node, const char *sensor)
{
    struct arena arena = {0};
    size_t copy = yoke_chosen_copy(node->client);
    const char *words[] = {
        install_find_program(&arena, "optics"), arena_format(&arena, "--name=%s", node->simulation),
        arena_format(&arena, "--still=%s", sensor),
        copy == YOKE_ALL_COPIES ? NULL : arena_format(&arena, "--copy=%zu", copy), NULL};
    int file = memfd_create("still", MFD_CLOEXEC);
    struct process_options options = {
        .parent_death_signal = SIGKILL, .output = file, .errors = PROCESS_DEV_NULL};
    pid_t pid = file < 0 || !words[0] ? -1 : process_spawn(words, &options);
    if (pid > 0)
        *still = (struct still){pid, file};
    else if (file >= 0)
        close(file);
    arena_free(&arena);
}

bool capture_fill(yoke_capture *capture, const yoke_optics_info *optics, const void *bytes,
                  size_t size, struct arena *arena)
{
    size_t rays = optics->width * optics->height;
    void *copy = memcpy(ARENA_NEW(arena, double, size / sizeof(double) + 1), bytes, size);
    capture->width = optics->width;
    capture->height = optics->height;
    if (optics->elevations) {
        capture->points = copy;
        capture->point_count = size / sizeof(yoke_point);
        return size % sizeof(yoke_point) == 0;
    }
    if (optics->depth_only)
        capture->depth = copy;
    else
        capture->rgb = copy;
    return size == rays * (optics->depth_only ? sizeof(float) : 3);
}

bool still_take(struct still *still, const yoke_optics_info *optics, yoke_capture *capture,
                struct arena *arena)
{
    if (!still->pid || waitpid(still->pid, NULL, WNOHANG) == 0)
        return false;
    off_t size = lseek(still->file, 0, SEEK_END), head = sizeof capture->pose;
    char *bytes = size < head ? NULL : arena_alloc(arena, (size_t)size, 1);
    bool is_read = bytes && pread(still->file, bytes, (size_t)size, 0) == size;
    close(still->file);
    *still = (struct still){0};
    if (!is_read)
        return false;
    memcpy(capture->pose, bytes, sizeof capture->pose);
    return capture_fill(capture, optics, bytes + head, (size_t)(size - head), arena);
}

void still_cancel(struct still *still)
{
    if (!still->pid)
        return;
    if (waitpid(still->pid, NULL, WNOHANG) == 0 && kill(still->pid, SIGKILL) == 0)
        process_wait(still->pid);
    close(still->file);
    *still = (struct still){0};
}
