/* A DC motor as an FMI 2.0 co-simulation FMU: L di/dt = u - R i - k w, and tau = k i.
 *
 * `make` packs it with modelDescription.xml into build/examples/motor.fmu, which
 * fixtures/motor.yaml runs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/fmi/fmi2.h"

/* The value references of modelDescription.xml. An instance is an array of these. */
enum { VOLTAGE, SPEED, TORQUE, CURRENT, RESISTANCE, INDUCTANCE, TORQUE_CONSTANT, VARIABLE_COUNT };

static const double START[VARIABLE_COUNT] = {
    [RESISTANCE] = 1, [INDUCTANCE] = 0.002, [TORQUE_CONSTANT] = 0.5};

/* Exact for inputs that are held, so any step is stable. */
fmi_status fmi2DoStep(void *instance, double time, double span, int no_rollback)
{
    double *motor = instance;
    (void)time, (void)no_rollback;
    double settled = (motor[VOLTAGE] - motor[TORQUE_CONSTANT] * motor[SPEED]) / motor[RESISTANCE];
    motor[CURRENT] =
        settled + (motor[CURRENT] - settled) * exp(-span * motor[RESISTANCE] / motor[INDUCTANCE]);
    return FMI_OK;
}

fmi_status fmi2GetReal(void *instance, const uint32_t *references, size_t count, double *values)
{
    double *motor = instance;
    motor[TORQUE] = motor[TORQUE_CONSTANT] * motor[CURRENT];
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= VARIABLE_COUNT)
            return FMI_ERROR;
        values[i] = motor[references[i]];
    }
    return FMI_OK;
}

fmi_status fmi2SetReal(void *instance, const uint32_t *references, size_t count,
                       const double *values)
{
    double *motor = instance;
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= VARIABLE_COUNT || references[i] == TORQUE)
            return FMI_ERROR;
        motor[references[i]] = values[i];
    }
    return FMI_OK;
}

void *fmi2Instantiate(const char *name, int kind, const char *guid, const char *resources_uri,
                      const struct fmi2_callbacks *callbacks, int visible, int logging)
{
    (void)name, (void)resources_uri, (void)callbacks, (void)visible, (void)logging;
    if (kind != FMI2_CO_SIMULATION || strcmp(guid, "yoke-example-motor-1") != 0)
        return NULL;
    void *motor = malloc(sizeof START);
    return motor ? memcpy(motor, START, sizeof START) : NULL;
}

fmi_status fmi2Reset(void *instance)
{
    memcpy(instance, START, sizeof START);
    return FMI_OK;
}

void fmi2FreeInstance(void *instance)
{
    free(instance);
}

/* With these six, snapshots hold its state. That is a copy of the instance. */
fmi_status fmi2GetFMUstate(void *instance, void **state)
{
    if (!*state && !(*state = malloc(sizeof START)))
        return FMI_ERROR;
    memcpy(*state, instance, sizeof START);
    return FMI_OK;
}

fmi_status fmi2SetFMUstate(void *instance, void *state)
{
    memcpy(instance, state, sizeof START);
    return FMI_OK;
}

fmi_status fmi2FreeFMUstate(void *instance, void **state)
{
    (void)instance;
    free(*state);
    *state = NULL;
    return FMI_OK;
}

fmi_status fmi2SerializedFMUstateSize(void *instance, void *state, size_t *size)
{
    (void)instance, (void)state;
    *size = sizeof START;
    return FMI_OK;
}

fmi_status fmi2SerializeFMUstate(void *instance, void *state, char *bytes, size_t size)
{
    (void)instance;
    return size == sizeof START ? fmi2SetFMUstate(bytes, state) : FMI_ERROR;
}

fmi_status fmi2DeSerializeFMUstate(void *instance, const char *bytes, size_t size, void **state)
{
    (void)instance;
    return size == sizeof START ? fmi2GetFMUstate((void *)bytes, state) : FMI_ERROR;
}

fmi_status fmi2SetupExperiment(void *instance, int has_tolerance, double tolerance, double start,
                               int has_stop, double stop)
{
    (void)instance, (void)has_tolerance, (void)tolerance, (void)start, (void)has_stop, (void)stop;
    return FMI_OK;
}

fmi_status fmi2EnterInitializationMode(void *instance)
{
    (void)instance;
    return FMI_OK;
}

fmi_status fmi2ExitInitializationMode(void *instance)
{
    const double *motor = instance;
    return motor[RESISTANCE] > 0 && motor[INDUCTANCE] > 0 ? FMI_OK : FMI_ERROR;
}

fmi_status fmi2Terminate(void *instance)
{
    (void)instance;
    return FMI_OK;
}
