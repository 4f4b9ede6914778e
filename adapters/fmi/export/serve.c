#include "adapters/fmi/export/serve.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "adapters/fmi/fmi2.h"
#include "adapters/fmi/protocol.h"
#include "adapters/fmi/signals.h"
#include "shm/base/number.h"

#define STEP_TIMEOUT 0.1 /* seconds between checks that the master is still there */

enum { MASTER = STDIN_FILENO, STEPS_BETWEEN_CHECKS = 4096 };

struct binding {
    struct span span;
    double *draft; /* of an input */
};

struct service {
    yoke_client *client;
    yoke_frame frame;
    size_t input_count, count;
    struct binding *bindings;
    double *values;
    bool has_warned;
    struct report report; /* for the next reply: an error, or a warning if that is not one */
};

static int check(struct service *service, int result)
{
    return result < 0 ? report_error(&service->report, NOWHERE, "%s", yoke_error()) : 0;
}

/* Finds a variable's signal, and claims it if it is an input. */
static int bind_variable(struct service *service, struct binding *binding, const char *name,
                         bool is_input, struct arena *arena)
{
    if (check(service, find_span(service->client, name, &binding->span, arena)) < 0)
        return -1;
    if (binding->span.count != 1)
        return report_error(&service->report, NOWHERE, "'%s' has no label; export the FMU again",
                            name);
    if (!is_input)
        return 0;
    size_t index;
    const yoke_group_info *group =
        find_group(service->client, binding->span.signal, binding->span.first, &index);
    if (!group)
        return report_error(&service->report, NOWHERE, "'%s' is no control; export the FMU again",
                            name);
    if (check(service, yoke_claim(service->client, group->name, &binding->draft, NULL)) < 0)
        return -1;
    binding->draft += index;
    return 0;
}

static int open_service(struct service *service, const struct manifest *manifest,
                        struct arena *arena)
{
    yoke_options options = yoke_default_options();
    options.name = "FMI master";
    options.timeout = STEP_TIMEOUT;
    service->input_count = manifest->inputs.count;
    service->count = manifest->inputs.count + manifest->outputs.count;
    service->bindings = ARENA_NEW(arena, struct binding, service->count);
    service->values = ARENA_NEW(arena, double, service->count);
    if (check(service, yoke_attach(NULL, &options, &service->client)) < 0)
        return -1;
    for (size_t i = 0; i < service->count; i++) {
        bool is_input = i < service->input_count;
        const char *name = is_input ? manifest->inputs.items[i]
                                    : manifest->outputs.items[i - service->input_count];
        if (bind_variable(service, &service->bindings[i], name, is_input, arena) < 0)
            return -1;
    }
    return check(service, yoke_latest(service->client, &service->frame));
}

static bool master_has_gone(void)
{
    return poll(&(struct pollfd){MASTER, POLLRDHUP, 0}, 1, 0) > 0;
}

static int check_master(struct service *service)
{
    return master_has_gone() ? report_error(&service->report, NOWHERE, "the master has gone") : 0;
}

static int take_step(struct service *service)
{
    int result;
    while ((result = yoke_step(service->client, &service->frame)) == YOKE_ERROR_TIMEOUT)
        if (check_master(service) < 0)
            return -1;
    if (result == YOKE_RESET)
        return report_error(&service->report, NOWHERE, "someone else has reset the simulation");
    if (result == YOKE_OK && service->frame.step % STEPS_BETWEEN_CHECKS == 0)
        return check_master(service);
    return check(service, result);
}

/* Steps to the step nearest to `until`, so that rounding errors in the times do not add up. */
static int advance(struct service *service, double until)
{
    double exact = until / yoke_world(service->client)->step_size, target = round(exact);
    if (!(target >= (double)service->frame.step && target < 0x1p53))
        return report_error(&service->report, NOWHERE, "cannot step from %s s to %s s",
                            NUMBER(service->frame.time), NUMBER(until));
    for (size_t i = 0; i < service->input_count; i++)
        *service->bindings[i].draft = service->values[i];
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
    while (result == YOKE_RESET || (result == YOKE_ERROR_TIMEOUT && !master_has_gone()));
    return check(service, result < 0 ? result : yoke_latest(service->client, &service->frame));
}

/* Sends the reply. The values before `first` stay as the master set them. */
static bool send_reply(struct service *service, int result, size_t first)
{
    const char *message = service->report.error;
    struct reply reply = {result < 0 ? FMI_ERROR
                          : *message ? FMI_WARNING
                                     : FMI_OK,
                          (uint32_t)strlen(message), (uint32_t)service->input_count,
                          (uint32_t)(service->count - service->input_count)};
    size_t size = result < 0 ? 0 : service->count * sizeof(double);
    for (size_t i = first; result == 0 && i < service->count; i++)
        service->values[i] = yoke_values(
            &service->frame, service->bindings[i].span.signal)[service->bindings[i].span.first];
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
    bool connected = send_reply(&service, result, 0) && result == 0;
    while (connected && protocol_receive(MASTER, &request, sizeof request) &&
           protocol_receive(MASTER, service.values, service.input_count * sizeof(double)))
        connected =
            request.operation == OPERATION_RESET
                ? send_reply(&service, reset(&service), 0)
                : send_reply(&service, advance(&service, request.until), service.input_count);
    yoke_detach(service.client);
}
