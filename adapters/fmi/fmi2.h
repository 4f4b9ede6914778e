/* The binary interface of an FMI 2.0 co-simulation FMU, in plain C types. An instance is a void *,
 * a Boolean an int, and a value reference a uint32_t. FMI 3.0 numbers its statuses alike. */
#ifndef YOKE_FMI2_H
#define YOKE_FMI2_H

#include <stddef.h>
#include <stdint.h>

typedef enum { FMI_OK, FMI_WARNING, FMI_DISCARD, FMI_ERROR, FMI_FATAL } fmi_status;

enum { FMI2_CO_SIMULATION = 1 };
enum { FMI2_LAST_SUCCESSFUL_TIME = 2, FMI2_TERMINATED = 3 };

/* Where an archive keeps the library for this machine. */
#define FMI2_PLATFORM (sizeof(void *) == 8 ? "linux64" : "linux32")

struct fmi2_callbacks {
    void (*log)(void *environment, const char *instance, fmi_status status, const char *category,
                const char *format, ...);
    void *(*allocate)(size_t count, size_t size);
    void (*release)(void *memory);
    void (*step_finished)(void *environment, fmi_status status);
    void *environment;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define FMI2_VALUES(type) void *instance, const uint32_t *references, size_t count, type *values

#pragma GCC visibility push(default)
const char *fmi2GetTypesPlatform(void);
const char *fmi2GetVersion(void);
void *fmi2Instantiate(const char *name, int kind, const char *guid, const char *resources_uri,
                      const struct fmi2_callbacks *callbacks, int visible, int logging);
void fmi2FreeInstance(void *instance);
fmi_status fmi2SetDebugLogging(void *instance, int on, size_t count, const char *const *categories);
fmi_status fmi2SetupExperiment(void *instance, int has_tolerance, double tolerance, double start,
                               int has_stop, double stop);
fmi_status fmi2EnterInitializationMode(void *instance);
fmi_status fmi2ExitInitializationMode(void *instance);
fmi_status fmi2DoStep(void *instance, double time, double span, int no_rollback);
fmi_status fmi2Terminate(void *instance);
fmi_status fmi2Reset(void *instance);
fmi_status fmi2GetReal(FMI2_VALUES(double));
fmi_status fmi2SetReal(FMI2_VALUES(const double));

/* An FMU must export these too, even if it has no use for them: see fmi2_unused.c. */
fmi_status fmi2GetInteger(FMI2_VALUES(int));
fmi_status fmi2GetBoolean(FMI2_VALUES(int));
fmi_status fmi2GetString(FMI2_VALUES(const char *));
fmi_status fmi2SetInteger(FMI2_VALUES(const int));
fmi_status fmi2SetBoolean(FMI2_VALUES(const int));
fmi_status fmi2SetString(FMI2_VALUES(const char *const));
fmi_status fmi2GetFMUstate(void *instance, void **state);
fmi_status fmi2SetFMUstate(void *instance, void *state);
fmi_status fmi2FreeFMUstate(void *instance, void **state);
fmi_status fmi2SerializedFMUstateSize(void *instance, void *state, size_t *size);
fmi_status fmi2SerializeFMUstate(void *instance, void *state, char *bytes, size_t size);
fmi_status fmi2DeSerializeFMUstate(void *instance, const char *bytes, size_t size, void **state);
fmi_status fmi2GetDirectionalDerivative(void *instance, const uint32_t *unknowns,
                                        size_t unknown_count, const uint32_t *knowns,
                                        size_t known_count, const double *seed, double *result);
fmi_status fmi2SetRealInputDerivatives(void *instance, const uint32_t *references, size_t count,
                                       const int *orders, const double *values);
fmi_status fmi2GetRealOutputDerivatives(void *instance, const uint32_t *references, size_t count,
                                        const int *orders, double *values);
fmi_status fmi2CancelStep(void *instance);
fmi_status fmi2GetStatus(void *instance, int kind, fmi_status *value);
fmi_status fmi2GetRealStatus(void *instance, int kind, double *value);
fmi_status fmi2GetIntegerStatus(void *instance, int kind, int *value);
fmi_status fmi2GetBooleanStatus(void *instance, int kind, int *value);
fmi_status fmi2GetStringStatus(void *instance, int kind, const char **value);
#pragma GCC visibility pop

#endif
