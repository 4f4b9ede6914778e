#include "kernel/formats/mesh/importer.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "shm/base/number.h"
#include "shm/base/process.h"
#include "shm/base/text.h"

enum { MOST_SECONDS = 30, MOST_GIBIBYTES = 2 };

struct importer {
    pid_t process;
    int socket;
};

/* The child's answer to a path. The inputs follow, each with its path and bytes, then each submesh
 * with its names and arrays. */
struct reply {
    size_t submesh_count, input_count;
    char error[1024]; /* "" if there is none */
};

static bool receive_all(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(recv(socket, (char *)bytes + done, size - done, 0));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

/* On top of what the process has mapped already, which under a sanitizer is terabytes. */
static void limit_memory(void)
{
    char text[128] = "";
    double pages;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file)
        return;
    if (fgets(text, sizeof text, file) && number_scan(text, &pages)) {
        rlim_t bytes = (rlim_t)pages * (rlim_t)getpagesize() + ((rlim_t)MOST_GIBIBYTES << 30);
        setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
    }
    fclose(file);
}

static void send_text(FILE *out, const char *text)
{
    size_t length = strnlen(text, PATH_MAX);
    fwrite(&length, sizeof length, 1, out);
    fwrite(text, 1, length, out);
}

static void send_mesh(FILE *out, const struct mesh *mesh)
{
    if (mesh->triangle_count == 0)
        return;
    fwrite(mesh->vertices, sizeof(float[3]), mesh->vertex_count, out);
    fwrite(mesh->triangles, sizeof(uint32_t[3]), mesh->triangle_count, out);
    if (mesh->texture_points)
        fwrite(mesh->texture_points, sizeof(float[2]), mesh->vertex_count, out);
}

static void answer(FILE *out, const char *path)
{
    struct arena arena = {0};
    struct report report = {0};
    struct mesh_file file = {0};
    struct reply reply = {0};
    if (assimp_read(path, &file, &arena, &report) == 0)
        reply = (struct reply){file.submesh_count, file.input_count, ""};
    text_copy(reply.error, sizeof reply.error, report.error);
    fwrite(&reply, sizeof reply, 1, out);
    for (size_t i = 0; i < reply.input_count; i++) {
        send_text(out, file.inputs[i].path);
        fwrite(&file.inputs[i].size, sizeof(size_t), 1, out);
        fwrite(file.inputs[i].bytes, 1, file.inputs[i].size, out);
    }
    for (size_t i = 0; i < reply.submesh_count; i++) {
        const struct submesh *submesh = &file.submeshes[i];
        fwrite(submesh, sizeof *submesh, 1, out);
        send_text(out, submesh->names[0]);
        send_text(out, submesh->names[1]);
        send_text(out, submesh->image);
        send_mesh(out, &submesh->mesh);
        send_mesh(out, &submesh->textured);
    }
    arena_free(&arena);
}

/* The child's main loop. SIGALRM ends it if a file takes too long. */
static _Noreturn void serve(int socket)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    limit_memory();
    char path[PATH_MAX];
    FILE *out = fdopen(socket, "w");
    while (out && fflush(out) == 0 && receive_all(socket, path, sizeof path)) {
        alarm(MOST_SECONDS);
        answer(out, path);
        alarm(0);
    }
    _exit(0);
}

/* NULL with errno. */
static struct importer *start(struct arena *arena)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    /* The child shares the mapping of the segment, so if it outlived the kernel, clients would take
     * the kernel for alive. What Assimp prints as it crashes is of no use to the user. */
    const struct process_options options = {
        .parent_death_signal = SIGKILL, .errors = ends[1] == STDERR_FILENO ? 0 : PROCESS_DEV_NULL};
    struct importer importer = {process_fork(&options), ends[0]};
    close(ends[importer.process == 0 ? 0 : 1]);
    if (importer.process == 0)
        serve(ends[1]);
    if (importer.process > 0)
        return arena_copy(arena, &importer, 1, sizeof importer);
    close(ends[0]);
    return NULL;
}

void importer_stop(struct loader *loader)
{
    struct importer *importer = loader_cache(loader)->importer;
    if (!importer)
        return;
    close(importer->socket);
    process_wait(importer->process);
    loader_cache(loader)->importer = NULL;
}

static bool receive_text(int socket, const char **text, struct arena *arena)
{
    size_t length;
    if (!receive_all(socket, &length, sizeof length) || length > PATH_MAX)
        return false;
    char *bytes = arena_alloc(arena, length + 1, 1);
    *text = bytes;
    return receive_all(socket, bytes, length);
}

static bool receive_input(int socket, struct loader *loader)
{
    struct arena scratch = {0};
    const char *path;
    size_t size;
    char *bytes;
    bool whole = receive_text(socket, &path, &scratch) && receive_all(socket, &size, sizeof size) &&
                 size <= (size_t)MOST_MESH_MEBIBYTES << 20 &&
                 receive_all(socket, bytes = arena_alloc(&scratch, size, 1), size);
    if (whole && *path == EMBEDDED_MARK)
        texture_add_embedded(loader, path, bytes, size);
    else if (whole)
        loader_keep(loader, path, bytes, size);
    arena_free(&scratch);
    return whole;
}

/* Checks every count and index, since Assimp may have corrupted the child's memory. */
static bool receive_mesh(int socket, struct mesh *mesh, bool textured, struct arena *arena)
{
    if (mesh->vertex_count > 3 * mesh->triangle_count)
        return false;
    size_t textured_count = textured ? mesh->vertex_count : 0;
    float *vertices = ARENA_NEW(arena, float, 3 * mesh->vertex_count);
    float *points = textured_count ? ARENA_NEW(arena, float, 2 * textured_count) : NULL;
    uint32_t *triangles = ARENA_NEW(arena, uint32_t, 3 * mesh->triangle_count);
    *mesh = (struct mesh){NULL,     mesh->vertex_count, mesh->triangle_count,
                          vertices, triangles,          .texture_points = points};
    if (!receive_all(socket, vertices, mesh->vertex_count * sizeof(float[3])) ||
        !receive_all(socket, triangles, mesh->triangle_count * sizeof(uint32_t[3])) ||
        !receive_all(socket, points, textured_count * sizeof(float[2])))
        return false;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        if (triangles[i] >= mesh->vertex_count)
            return false;
    return true;
}

static bool receive_submesh(int socket, struct submesh *submesh, size_t *triangles_left,
                            struct arena *arena)
{
    if (!receive_all(socket, submesh, sizeof *submesh))
        return false;
    size_t count = submesh->mesh.triangle_count;
    if (count == 0 || count > *triangles_left || submesh->textured.triangle_count > count)
        return false;
    *triangles_left -= count;
    return receive_text(socket, &submesh->names[0], arena) &&
           receive_text(socket, &submesh->names[1], arena) &&
           receive_text(socket, &submesh->image, arena) &&
           receive_mesh(socket, &submesh->mesh, false, arena) &&
           receive_mesh(socket, &submesh->textured, true, arena);
}

int importer_read(struct loader *loader, const char *path, struct mesh_file *file)
{
    struct arena *arena = loader->arena;
    struct report *report = loader->report;
    struct importer *importer = loader_cache(loader)->importer;
    if (!importer && !(importer = loader_cache(loader)->importer = start(arena)))
        return report_error(report, NOWHERE, "cannot start a process to read '%s': %s", path,
                            strerror(errno));
    char request[PATH_MAX] = "";
    text_copy(request, sizeof request, path);
    struct reply reply;
    bool received = send(importer->socket, request, PATH_MAX, MSG_NOSIGNAL) == PATH_MAX &&
                    receive_all(importer->socket, &reply, sizeof reply) &&
                    reply.submesh_count <= MOST_SUBMESHES && reply.input_count <= MOST_MESH_INPUTS;
    if (received && reply.error[0])
        return report_error(report, NOWHERE, "%.*s", (int)sizeof reply.error, reply.error);

    for (size_t i = 0; received && i < reply.input_count; i++)
        received = receive_input(importer->socket, loader);
    file->submesh_count = received ? reply.submesh_count : 0;
    file->submeshes = ARENA_NEW(arena, struct submesh, file->submesh_count);
    size_t triangles_left = MOST_FILE_TRIANGLES;
    for (size_t i = 0; received && i < file->submesh_count; i++) {
        received = receive_submesh(importer->socket, &file->submeshes[i], &triangles_left, arena);
        file->submeshes[i].mesh.file = file->submeshes[i].textured.file = path;
    }
    if (received)
        return 0;
    importer_stop(loader);
    return report_error(report, NOWHERE,
                        "cannot read '%s': it is damaged, or needs more than %d s or %d GiB; "
                        "export it again",
                        path, MOST_SECONDS, MOST_GIBIBYTES);
}
