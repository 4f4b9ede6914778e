/* The answers of an FMU that has only Real variables and none of the optional capabilities. Masters
 * look every function up, whatever the model description says. */
#include "adapters/fmi/fmi2.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, bugprone-macro-parentheses)

#define ANSWER(result, function, ...)                                                              \
    fmi_status function(__VA_ARGS__)                                                               \
    {                                                                                              \
        return result;                                                                             \
    }
#define NO_VARIABLES(function, type) ANSWER(count ? FMI_ERROR : FMI_OK, function, FMI2_VALUES(type))
#define NO_STATUS(function, type)                                                                  \
    ANSWER(FMI_DISCARD, function, void *instance, int kind, type *value)

/* These are weak, so that an FMU which is capable can have its own. */
#define NOT_CAPABLE(function, ...) __attribute__((weak)) ANSWER(FMI_ERROR, function, __VA_ARGS__)

const char *fmi2GetTypesPlatform(void)
{
    return "default";
}

const char *fmi2GetVersion(void)
{
    return "2.0";
}

/* Errors are always logged, and there is nothing else to log. */
ANSWER(FMI_OK, fmi2SetDebugLogging, void *instance, int on, size_t count,
       const char *const *categories)

NO_VARIABLES(fmi2GetInteger, int)
NO_VARIABLES(fmi2GetBoolean, int)
NO_VARIABLES(fmi2GetString, const char *)
NO_VARIABLES(fmi2SetInteger, const int)
NO_VARIABLES(fmi2SetBoolean, const int)
NO_VARIABLES(fmi2SetString, const char *const)

NO_STATUS(fmi2GetStatus, fmi_status)
NO_STATUS(fmi2GetRealStatus, double)
NO_STATUS(fmi2GetIntegerStatus, int)
NO_STATUS(fmi2GetBooleanStatus, int)
NO_STATUS(fmi2GetStringStatus, const char *)

NOT_CAPABLE(fmi2GetFMUstate, void *instance, void **state)
NOT_CAPABLE(fmi2SetFMUstate, void *instance, void *state)
NOT_CAPABLE(fmi2FreeFMUstate, void *instance, void **state)
NOT_CAPABLE(fmi2SerializedFMUstateSize, void *instance, void *state, size_t *size)
NOT_CAPABLE(fmi2SerializeFMUstate, void *instance, void *state, char *bytes, size_t size)
NOT_CAPABLE(fmi2DeSerializeFMUstate, void *instance, const char *bytes, size_t size, void **state)
NOT_CAPABLE(fmi2GetDirectionalDerivative, void *instance, const uint32_t *unknowns,
            size_t unknown_count, const uint32_t *knowns, size_t known_count, const double *seed,
            double *result)
NOT_CAPABLE(fmi2SetRealInputDerivatives, void *instance, const uint32_t *references, size_t count,
            const int *orders, const double *values)
NOT_CAPABLE(fmi2GetRealOutputDerivatives, void *instance, const uint32_t *references, size_t count,
            const int *orders, double *values)
NOT_CAPABLE(fmi2CancelStep, void *instance)

// NOLINTEND(misc-unused-parameters, bugprone-macro-parentheses)
