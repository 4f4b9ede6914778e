/* The FMI functions of an exported scene. They run in the master's process, so they use libc alone
 * and leave all the work to the server. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/fmi/fmi2.h"
#include "adapters/fmi/library/server.h"
#include "adapters/fmi/protocol.h"

struct model {
    char *name;
    struct fmi2_callbacks callbacks;
    struct server server;
    size_t input_count, count;
    double *values; /* by value reference */
    double start_time;
    bool stepping;
};

static fmi_status log_status(const struct model *model, fmi_status status, const char *message)
{
    /* Several masters print the format without its arguments, so the message itself is the format,
     * with '%' and FMI's '#' escaped. */
    char format[2 * LONGEST_MESSAGE + 1], *to = format;
    for (; *message; message++) {
        if (*message == '%' || *message == '#')
            *to++ = *message;
        *to++ = *message;
    }
    *to = '\0';
    if (model->callbacks.log)
        model->callbacks.log(model->callbacks.environment, model->name, status,
                             status == FMI_WARNING ? "logStatusWarning" : "logStatusError", format);
    return status;
}

static fmi_status log_disconnection(const struct model *model)
{
    return log_status(model, FMI_ERROR, "Yoke has ended; its standard error says why");
}

static fmi_status receive_reply(struct model *model)
{
    struct reply reply;
    char message[LONGEST_MESSAGE + 1] = "";
    int socket = model->server.socket;
    if (!protocol_receive(socket, &reply, sizeof reply) || reply.message_size > LONGEST_MESSAGE ||
        !protocol_receive(socket, message, reply.message_size))
        return log_disconnection(model);
    if (reply.status > FMI_WARNING)
        return log_status(model, FMI_ERROR, message);
    if (!model->values) {
        model->input_count = reply.input_count;
        model->count = model->input_count + reply.output_count;
        model->values = calloc(model->count + 1, sizeof(double));
    }
    if (!model->values || !protocol_receive(socket, model->values, model->count * sizeof(double)))
        return log_disconnection(model);
    return reply.status == FMI_OK ? FMI_OK : log_status(model, FMI_WARNING, message);
}

static fmi_status send_request(struct model *model, struct request request)
{
    if (!protocol_send(model->server.socket, &request, sizeof request, model->values,
                       model->input_count * sizeof(double)))
        return log_disconnection(model);
    return receive_reply(model);
}

void *fmi2Instantiate(const char *name, int kind, const char *guid, const char *resources_uri,
                      const struct fmi2_callbacks *callbacks, int visible, int logging)
{
    (void)visible, (void)logging;
    struct model *model = malloc(sizeof *model);
    if (!model)
        return NULL;
    *model = (struct model){.name = strdup(name ? name : ""), .server.socket = -1};
    if (callbacks)
        model->callbacks = *callbacks;
    const char *error = kind == FMI2_CO_SIMULATION
                            ? server_start(&model->server, resources_uri, guid)
                            : "this FMU is for co-simulation only";
    if ((error ? log_status(model, FMI_ERROR, error) : receive_reply(model)) == FMI_OK)
        return model;
    fmi2FreeInstance(model);
    return NULL;
}

void fmi2FreeInstance(void *instance)
{
    struct model *model = instance;
    if (!model)
        return;
    server_end(&model->server);
    free(model->values);
    free(model->name);
    free(model);
}

fmi_status fmi2SetupExperiment(void *instance, int has_tolerance, double tolerance, double start,
                               int has_stop, double stop)
{
    (void)has_tolerance, (void)tolerance, (void)has_stop, (void)stop;
    ((struct model *)instance)->start_time = start;
    return FMI_OK;
}

fmi_status fmi2EnterInitializationMode(void *instance)
{
    (void)instance;
    return FMI_OK;
}

fmi_status fmi2ExitInitializationMode(void *instance)
{
    ((struct model *)instance)->stepping = true;
    return FMI_OK;
}

fmi_status fmi2DoStep(void *instance, double time, double span, int no_rollback)
{
    struct model *model = instance;
    (void)no_rollback;
    if (!model->stepping)
        return log_status(model, FMI_ERROR,
                          "fmi2DoStep belongs between initialisation and fmi2Terminate");
    return send_request(model, (struct request){OPERATION_STEP, time - model->start_time + span});
}

fmi_status fmi2Terminate(void *instance)
{
    ((struct model *)instance)->stepping = false;
    return FMI_OK;
}

fmi_status fmi2Reset(void *instance)
{
    struct model *model = instance;
    model->stepping = false;
    model->start_time = 0;
    return send_request(model, (struct request){.operation = OPERATION_RESET});
}

fmi_status fmi2GetReal(void *instance, const uint32_t *references, size_t count, double *values)
{
    const struct model *model = instance;
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= model->count)
            return log_status(model, FMI_ERROR, "fmi2GetReal was given an unknown value reference");
        values[i] = model->values[references[i]];
    }
    return FMI_OK;
}

fmi_status fmi2SetReal(void *instance, const uint32_t *references, size_t count,
                       const double *values)
{
    struct model *model = instance;
    for (size_t i = 0; i < count; i++)
        if (references[i] >= model->input_count || !isfinite(values[i]))
            return log_status(model, FMI_ERROR,
                              "fmi2SetReal takes only inputs, and only finite values");
    for (size_t i = 0; i < count; i++)
        model->values[references[i]] = values[i];
    return FMI_OK;
}
