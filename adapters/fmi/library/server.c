#include "adapters/fmi/library/server.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "adapters/fmi/protocol.h"
#include "shm/base/process.h"

/* Masters write file:/a, file:///a, file://localhost/a, and also a bare path. */
static bool path_of_uri(char path[PATH_MAX], const char *uri)
{
    bool escaped = !strncmp(uri, "file:", strlen("file:"));
    if (escaped)
        uri += strlen("file:");
    if (escaped && !strncmp(uri, "//", 2))
        uri += 2 + strcspn(uri + 2, "/");
    size_t length = 0;
    for (; *uri && length < PATH_MAX - 1; length++) {
        path[length] = *uri++;
        if (escaped && path[length] == '%' && isxdigit((unsigned char)uri[0]) &&
            isxdigit((unsigned char)uri[1])) {
            path[length] = (char)strtol((char[]){uri[0], uri[1], '\0'}, NULL, 16);
            uri += 2;
        }
    }
    path[length] = '\0';
    return length > 0 && !*uri;
}

static const char *find_program(char recorded[PATH_MAX], const char *resources)
{
    const char *chosen = getenv("YOKE_BIN");
    if (chosen && *chosen)
        return chosen;
    char path[PATH_MAX + sizeof "/" PROGRAM_FILE];
    snprintf(path, sizeof path, "%s/" PROGRAM_FILE, resources);
    FILE *file = fopen(path, "re");
    recorded[file ? fread(recorded, 1, PATH_MAX - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return access(recorded, X_OK) == 0 ? recorded : "yoke";
}

const char *server_start(struct server *server, const char *resources_uri, const char *guid)
{
    char resources[PATH_MAX], recorded[PATH_MAX];
    int ends[2];
    *server = (struct server){.socket = -1};
    if (!resources_uri || !guid || !path_of_uri(resources, resources_uri))
        return "the master gave no GUID, or no file: URI of the resources";
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return "cannot make a socket";
    const char *arguments[] = {
        find_program(recorded, resources), "fmu", "--serve", resources, "--guid", guid, NULL};
    /* Its own session spares it a Ctrl-C that the master survives. It gets no parent-death signal,
     * since the thread that calls this may end first; it ends when the socket closes. */
    pid_t pid =
        process_spawn(arguments, &(struct process_options){PROCESS_OWN_SESSION, .input = ends[1]});
    close(ends[1]);
    *server = (struct server){pid < 0 ? 0 : pid, ends[0]};
    return pid < 0 ? "this FMU needs Yoke; put `yoke` on PATH, or its path in YOKE_BIN" : NULL;
}

void server_end(struct server *server)
{
    if (server->socket >= 0) {
        shutdown(server->socket, SHUT_RDWR); /* a fork of the master may hold a copy */
        close(server->socket);
    }
    if (server->pid)
        process_wait(server->pid);
    *server = (struct server){.socket = -1};
}
