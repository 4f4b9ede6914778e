/* Matches what the scene says of an FMU to its variables and to the simulation's signals. */
#ifndef YOKE_FMI_WIRING_H
#define YOKE_FMI_WIRING_H

#include "adapters/fmi/import/instance.h"
#include "shm/base/options.h"
#include "shm/yoke.h"

struct settings {
    const char *simulation, *fmu, *file;
    const char *check; /* a segment to check against, without running */
    double period;
    bool log;
    struct words parameters, inputs, outputs, peers; /* each VARIABLE=TEXT */
};

/* One value on its way between a variable and an element of a signal. */
struct wire {
    const char *variable;
    struct cell cell;
    struct conversion conversion;
    yoke_signal signal;
    size_t element;
    const char *claim; /* of an output */
    size_t member;     /* its place in that claim's draft */
    double *draft;     /* once it is claimed */
};

struct wiring {
    struct exchange exchange;
    struct wire *inputs, *outputs;
    size_t input_count, output_count;
    yoke_signal channel; /* that shows the outputs */
};

/* Reads an FMU's description, with any error placed where the scene names the file. */
int wiring_describe(const char *file, struct place wanted_at, struct description *description,
                    struct arena *arena, struct report *report);

/* Uses the description's arena and report. */
int wiring_connect(struct wiring *wiring, const struct settings *settings,
                   const struct description *description, yoke_client *client);

#endif
