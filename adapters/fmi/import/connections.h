/* Connects an FMU's variables to the simulation's signals, as the scene's `fmus` entry says. */
#ifndef YOKE_FMI_CONNECTIONS_H
#define YOKE_FMI_CONNECTIONS_H

#include "adapters/fmi/import/instance.h"
#include "shm/base/options.h"
#include "shm/yoke.h"

struct settings {
    const char *simulation, *fmu, *file;
    const char *check; /* a segment to check against, without running */
    double period, timeout;
    bool log;
    struct words parameters, inputs, outputs, units, peers; /* each VARIABLE=TEXT */
};

/* Carries one value between a variable and an element of a signal. */
struct connection {
    const char *variable;
    struct cell cell;
    struct conversion conversion;
    yoke_signal signal;
    size_t element;
    const char *claim; /* of an output */
    size_t index;      /* its place in that claim's draft */
    double *draft;     /* once it is claimed */
};

struct connections {
    struct exchange exchange;
    struct connection *inputs, *outputs;
    size_t input_count, output_count;
    yoke_signal channel; /* that shows the outputs */
};

/* Reads the model description from an FMU's archive. An error gets the place `wanted_at`. */
int read_fmu_description(const char *file, struct place wanted_at, struct description *description,
                         struct arena *arena, struct report *report);

/* Uses the description's arena and report. */
int connections_build(struct connections *connections, const struct settings *settings,
                      const struct description *description, yoke_client *client);

#endif
