#include "adapters/fmi/export/serve.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "adapters/fmi/failed.h"
#include "adapters/fmi/fmi2.h"
#include "adapters/fmi/protocol.h"
#include "shm/base/number.h"
#include "shm/base/text.h"
#include "shm/yoke.h"

#define PATIENCE 0.1 /* seconds between looks at why a step takes so long */

enum { MASTER = STDIN_FILENO, STEPS_BETWEEN_LOOKS = 4096 };

struct tap {
    yoke_signal signal;
    size_t element;
    double *draft; /* of an input */
};

struct service {
    yoke_client *client;
    yoke_frame frame;
    size_t input_count, count;
    struct tap *taps;
    double *values;
    bool has_warned;
    struct report report; /* for the next reply: an error, or a warning if that is not one */
};

static int check(struct service *service, int result)
{
    return result < 0 ? report_error(&service->report, NOWHERE, "%s", yoke_error()) : 0;
}

static int claim(struct service *service, struct tap *tap, const char *name)
{
    const yoke_group_info *group;
    for (size_t g = 0; (group = yoke_group_at(service->client, g)); g++) {
        for (size_t i = 0;
             !memcmp(&group->control, &tap->signal, sizeof tap->signal) && i < group->count; i++) {
            if (group->elements[i] != tap->element)
                continue;
            if (check(service, yoke_claim(service->client, group->name, &tap->draft, NULL)) < 0)
                return -1;
            tap->draft += i;
            return 0;
        }
    }
    return report_error(&service->report, NOWHERE, "'%s' is no control; export the FMU again",
                        name);
}

static int find_tap(struct service *service, struct tap *tap, const char *name, struct arena *arena)
{
    char *path = arena_text(arena, name);
    const char *label = text_cut_label(path);
    if (!label)
        return report_error(&service->report, NOWHERE, "'%s' has no label; export the FMU again",
                            name);
    if (check(service, yoke_find(service->client, path, &tap->signal)) < 0)
        return -1;
    int element = yoke_index(service->client, tap->signal, label);
    tap->element = (size_t)element;
    return check(service, element);
}

static int open_service(struct service *service, const struct manifest *manifest,
                        struct arena *arena)
{
    yoke_options options = yoke_default_options();
    options.name = "FMI master";
    options.timeout = PATIENCE;
    service->input_count = manifest->inputs.count;
    service->count = manifest->inputs.count + manifest->outputs.count;
    service->taps = ARENA_NEW(arena, struct tap, service->count);
    service->values = ARENA_NEW(arena, double, service->count);
    if (check(service, yoke_attach(NULL, &options, &service->client)) < 0)
        return -1;
    for (size_t i = 0; i < service->count; i++) {
        bool is_input = i < service->input_count;
        const char *name = is_input ? manifest->inputs.items[i]
                                    : manifest->outputs.items[i - service->input_count];
        if (find_tap(service, &service->taps[i], name, arena) < 0 ||
            (is_input && claim(service, &service->taps[i], name) < 0))
            return -1;
    }
    return check(service, yoke_latest(service->client, &service->frame));
}

/* The master has no way to see that the world is held, so that must become an error. */
static int refuse_vain_wait(struct service *service)
{
    if (poll(&(struct pollfd){MASTER, POLLRDHUP, 0}, 1, 0) > 0)
        return report_error(&service->report, NOWHERE, "the master has gone");
    const yoke_status_info *status = yoke_status(service->client);
    for (size_t i = 0; i < status->participant_count; i++) {
        const char *name = status->participants[i]->name, *suffix = strstr(name, FAILED_SUFFIX);
        if (suffix)
            return report_error(&service->report, NOWHERE, "the scene's FMU '%.*s' has failed",
                                (int)(suffix - name), name);
    }
    return 0;
}

static int take_step(struct service *service)
{
    int result;
    while ((result = yoke_step(service->client, &service->frame)) == YOKE_ERROR_TIMEOUT)
        if (refuse_vain_wait(service) < 0)
            return -1;
    if (result == YOKE_RESET)
        return report_error(&service->report, NOWHERE, "someone else has reset the simulation");
    if (result == YOKE_OK && service->frame.step % STEPS_BETWEEN_LOOKS == 0)
        return refuse_vain_wait(service);
    return check(service, result);
}

/* To the nearest step, so that neither the master's rounding nor an odd step size adds up. */
static int advance(struct service *service, double until)
{
    double exact = until / yoke_world(service->client)->step_size, target = round(exact);
    if (!(target >= (double)service->frame.step && target < 0x1p53))
        return report_error(&service->report, NOWHERE, "cannot step from %s s to %s s",
                            NUMBER(service->frame.time), NUMBER(until));
    for (size_t i = 0; i < service->input_count; i++)
        *service->taps[i].draft = service->values[i];
    while (service->frame.step < (uint64_t)target)
        if (take_step(service) < 0)
            return -1;
    if (fabs(exact - target) > 1e-3 && !service->has_warned) {
        service->has_warned = true;
        report_keep(&service->report, NOWHERE,
                    "%s s is not a whole number of the scene's steps; the outputs are of the "
                    "nearest, here %s s",
                    NUMBER(until), NUMBER(service->frame.time));
    }
    return 0;
}

static int reset(struct service *service)
{
    int result;
    do
        result = yoke_reset(service->client, NULL, NULL, 0);
    while (result == YOKE_RESET || (result == YOKE_ERROR_TIMEOUT &&
                                    poll(&(struct pollfd){MASTER, POLLRDHUP, 0}, 1, 0) == 0));
    return check(service, result < 0 ? result : yoke_latest(service->client, &service->frame));
}

/* Values before `first` stay as the master set them. */
static bool answer(struct service *service, int result, size_t first)
{
    const char *message = service->report.error;
    struct reply reply = {result < 0 ? FMI_ERROR
                          : *message ? FMI_WARNING
                                     : FMI_OK,
                          (uint32_t)strlen(message), (uint32_t)service->input_count,
                          (uint32_t)(service->count - service->input_count)};
    size_t size = result < 0 ? 0 : service->count * sizeof(double);
    for (size_t i = first; result == 0 && i < service->count; i++)
        service->values[i] =
            yoke_values(&service->frame, service->taps[i].signal)[service->taps[i].element];
    if (!*message)
        return protocol_send(MASTER, &reply, sizeof reply, service->values, size);
    bool sent = protocol_send(MASTER, &reply, sizeof reply, message, reply.message_size) &&
                protocol_send(MASTER, service->values, size, "", 0);
    service->report.error[0] = '\0';
    return sent;
}

void serve_master(const struct manifest *manifest, struct arena *arena)
{
    struct service service = {0};
    struct request request;
    int result = open_service(&service, manifest, arena);
    bool heard = answer(&service, result, 0) && result == 0;
    while (heard && protocol_receive(MASTER, &request, sizeof request) &&
           protocol_receive(MASTER, service.values, service.input_count * sizeof(double)))
        heard = request.operation == OPERATION_RESET
                    ? answer(&service, reset(&service), 0)
                    : answer(&service, advance(&service, request.until), service.input_count);
    yoke_detach(service.client);
}
