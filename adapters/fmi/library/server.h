/* Starts and ends the `yoke fmu --serve` process behind one instance of an exported FMU. */
#ifndef YOKE_FMI_SERVER_H
#define YOKE_FMI_SERVER_H

#include <sys/types.h>

struct server {
    pid_t pid;
    int socket;
};

/* Returns NULL, or what went wrong. Call server_end afterwards in either case. */
const char *server_start(struct server *server, const char *resources_uri, const char *guid);

/* Returns once the simulation and its segment are gone. */
void server_end(struct server *server);

#endif
