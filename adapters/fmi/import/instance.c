#include "adapters/fmi/import/instance.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/process.h"
#include "shm/base/text.h"

#if defined(__aarch64__)
#define FMI3_PLATFORM "aarch64-linux"
#elif defined(__x86_64__)
#define FMI3_PLATFORM "x86_64-linux"
#else
#define FMI3_PLATFORM "x86-linux"
#endif

typedef void any_function(void);
typedef fmi_status change_mode(void *instance);
typedef fmi_status access2(FMI2_VALUES(void));
typedef fmi_status access3(FMI2_VALUES(void), size_t value_count);
typedef void log3(void *environment, fmi_status status, const char *category, const char *message);
typedef void *instantiate3(const char *name, const char *token, const char *resources, bool visible,
                           bool logging, bool event_mode, bool early_return,
                           const uint32_t *intermediates, size_t intermediate_count,
                           void *environment, log3 *log, any_function *intermediate_update);
typedef fmi_status initialise3(void *instance, bool has_tolerance, double tolerance, double start,
                               bool has_stop, double stop);
typedef fmi_status step3(void *instance, double time, double span, bool no_rollback,
                         bool *has_event, bool *ends, bool *returned_early, double *reached);

typedef fmi_status get_state(void *instance, void **state); /* or free it */
typedef fmi_status set_state(void *instance, void *state);

#define AS(declared, function) ((__typeof__(declared) *)(function))

static const char *status_name(fmi_status status)
{
    static const char *const names[] = {"OK", "Warning", "Discard", "Error", "Fatal"};
    return (size_t)status < COUNT_OF(names) ? names[status] : "an unknown status";
}

static void log_message(void *environment, fmi_status status, const char *category,
                        const char *message)
{
    const struct instance *instance = environment;
    (void)category;
    if (message && (status != FMI_OK || (instance && instance->logging)))
        log_line("FMU '%s' says: %s", instance ? instance->name : "?", message);
}

__attribute__((format(printf, 5, 6))) static void log_format(void *environment, const char *name,
                                                             fmi_status status,
                                                             const char *category,
                                                             const char *format, ...)
{
    char message[1024];
    va_list arguments;
    (void)name;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format ? format : "%%", arguments);
    va_end(arguments);
    log_message(environment, status, category, message);
}

static bool is_version_2(const struct instance *instance)
{
    return instance->description->version == 2;
}

/* NULL, with an error, if the library lacks it. */
static any_function *find_function(const struct instance *instance, const char *verb,
                                   const char *noun)
{
    char name[80];
    snprintf(name, sizeof name, "fmi%d%s%s", instance->description->version, verb, noun);
    any_function *function = (any_function *)dlsym(instance->library, name);
    if (!function)
        report_keep(instance->report, NOWHERE, "its library has no %s; export the FMU again", name);
    return function;
}

static int check_status(const struct instance *instance, fmi_status status, const char *verb,
                        const char *noun)
{
    if (status == FMI_OK || status == FMI_WARNING)
        return 0;
    return report_error(instance->report, NOWHERE, "fmi%d%s%s returned %s",
                        instance->description->version, verb, noun, status_name(status));
}

static int call(const struct instance *instance, const char *name)
{
    change_mode *function = (change_mode *)find_function(instance, name, "");
    return function ? check_status(instance, function(instance->handle), name, "") : -1;
}

static int find_accessors(const struct instance *instance, struct batch *batch, const char *verb)
{
    for (; batch; batch = batch->next)
        if (!(batch->accessor = find_function(instance, verb, batch->type->accessor)))
            return -1;
    return 0;
}

static int transfer(const struct instance *instance, const struct batch *batch, const char *verb)
{
    for (; batch; batch = batch->next) {
        fmi_status status =
            is_version_2(instance)
                ? ((access2 *)batch->accessor)(instance->handle, batch->references,
                                               batch->reference_count, batch->values)
                : ((access3 *)batch->accessor)(instance->handle, batch->references,
                                               batch->reference_count, batch->values,
                                               batch->value_count);
        if (check_status(instance, status, verb, batch->type->accessor) < 0)
            return -1;
    }
    return 0;
}

/* An FMU written in Python expects to be loaded by a Python process. This loads the libpython of
 * the python3 on PATH, and points it at that one's packages. */
static bool load_python(void)
{
    static const char script[] =
        "import sys, sysconfig\n"
        "print(*sysconfig.get_config_vars('LIBDIR', 'INSTSONAME'), sep='/')\n"
        "print(sys.base_prefix)\n"
        "print(*filter(None, sys.path), sep=':')";
    char text[1 << 16], *rest = text;
    process_capture((const char *[]){"python3", "-c", script, NULL}, text, sizeof text);
    const char *library = strsep(&rest, "\n"), *home = strsep(&rest, "\n");
    const char *packages = strsep(&rest, "\n");
    return packages && setenv("PYTHONHOME", home, false) == 0 &&
           setenv("PYTHONPATH", packages, true) == 0 &&
           (dlopen(library, RTLD_NOW | RTLD_GLOBAL) ||
            dlopen(basename(library), RTLD_NOW | RTLD_GLOBAL));
}

static int open_library(struct instance *instance)
{
    const char *inside = arena_format(instance->arena, "binaries/%s/%s.so",
                                      is_version_2(instance) ? FMI2_PLATFORM : FMI3_PLATFORM,
                                      instance->description->identifier);
    const char *path = arena_format(instance->arena, "%s/%s", instance->folder, inside);
    if (access(path, F_OK) < 0)
        return report_error(instance->report, NOWHERE, "it has no %s; export it for this platform",
                            inside);
    if ((instance->library = dlopen(path, RTLD_NOW | RTLD_LOCAL)))
        return 0;
    const char *reason = arena_text(instance->arena, dlerror());
    bool wants_python =
        strstr(reason, "undefined symbol: Py") || strstr(reason, "undefined symbol: _Py");
    if (wants_python && load_python() && (instance->library = dlopen(path, RTLD_NOW | RTLD_LOCAL)))
        return 0;
    return report_error(instance->report, NOWHERE, "cannot load %s; %s", reason,
                        wants_python ? "put a python3 that has a shared libpython on PATH"
                                     : "it must be built for this system, with all that it needs");
}

/* FMI 2.0 wants a URI, and FMI 3.0 a path that ends in a slash. */
static const char *locate_resources(const struct instance *instance)
{
    if (!is_version_2(instance))
        return arena_format(instance->arena, "%s/resources/", instance->folder);
    size_t size = 3 * strlen(instance->folder) + 1;
    char *escaped = arena_alloc(instance->arena, size, 1);
    for (const unsigned char *at = (const void *)instance->folder; *at; at++)
        text_append(escaped, size, isalnum(*at) || strchr("/-._", *at) ? "%c" : "%%%02X", *at);
    return arena_format(instance->arena, "file://%s/resources", escaped);
}

int instance_load(struct instance *instance)
{
    struct exchange *exchange = instance->exchange;
    instance->resources = locate_resources(instance);
    instance->callbacks = (struct fmi2_callbacks){log_format, calloc, free, NULL, instance};
    if (open_library(instance) < 0 || find_accessors(instance, exchange->structure, "Set") < 0 ||
        find_accessors(instance, exchange->parameters, "Set") < 0 ||
        find_accessors(instance, exchange->inputs, "Set") < 0 ||
        find_accessors(instance, exchange->outputs, "Get") < 0)
        return -1;
    return (instance->do_step = find_function(instance, "DoStep", "")) ? 0 : -1;
}

static int instantiate(struct instance *instance)
{
    const char *token = instance->description->token;
    any_function *function =
        find_function(instance, "Instantiate", is_version_2(instance) ? "" : "CoSimulation");
    if (!function)
        return -1;
    instance->ended = false;
    instance->handle = is_version_2(instance)
                           ? AS(fmi2Instantiate, function)(
                                 instance->name, FMI2_CO_SIMULATION, token, instance->resources,
                                 &instance->callbacks, false, instance->logging)
                           : ((instantiate3 *)function)(instance->name, token, instance->resources,
                                                        false, instance->logging, false, false,
                                                        NULL, 0, instance, log_message, NULL);
    return instance->handle
               ? 0
               : report_error(instance->report, NOWHERE, "it refused to be instantiated");
}

static int configure(const struct instance *instance)
{
    const struct batch *structure = instance->exchange->structure;
    if (!structure)
        return 0;
    if (call(instance, "EnterConfigurationMode") < 0 || transfer(instance, structure, "Set") < 0)
        return -1;
    return call(instance, "ExitConfigurationMode");
}

static int enter_initialisation(const struct instance *instance, double time)
{
    const char *name = is_version_2(instance) ? "SetupExperiment" : "EnterInitializationMode";
    double tolerance = instance->description->tolerance;
    any_function *function = find_function(instance, name, "");
    if (!function)
        return -1;
    if (!is_version_2(instance))
        return check_status(
            instance,
            ((initialise3 *)function)(instance->handle, tolerance > 0, tolerance, time, false, 0),
            name, "");
    if (check_status(instance,
                     AS(fmi2SetupExperiment, function)(instance->handle, tolerance > 0, tolerance,
                                                       time, false, 0),
                     name, "") < 0)
        return -1;
    return call(instance, "EnterInitializationMode");
}

/* Many FMUs crash in fmi2Reset or keep part of their state, so a reset makes a new instance
 * instead. The library of one that may be instantiated only once is reloaded too. */
int instance_start(struct instance *instance, double time)
{
    const struct exchange *exchange = instance->exchange;
    bool reload = instance->handle && instance->description->once_per_process;
    instance_end(instance);
    if (reload && (dlclose(instance->library), instance_load(instance)) < 0)
        return -1;
    if (instantiate(instance) < 0 || configure(instance) < 0 ||
        transfer(instance, exchange->parameters, "Set") < 0 ||
        enter_initialisation(instance, time) < 0 ||
        transfer(instance, exchange->inputs, "Set") < 0 ||
        call(instance, "ExitInitializationMode") < 0)
        return -1;
    return transfer(instance, exchange->outputs, "Get");
}

static fmi_status step_version_2(struct instance *instance, double time, double span)
{
    fmi_status status = AS(fmi2DoStep, instance->do_step)(instance->handle, time, span, true);
    any_function *ask =
        status == FMI_DISCARD ? find_function(instance, "GetBooleanStatus", "") : NULL;
    int ends = false;
    instance->ended =
        ask && AS(fmi2GetBooleanStatus, ask)(instance->handle, FMI2_TERMINATED, &ends) == FMI_OK &&
        ends;
    return status;
}

int instance_step(struct instance *instance, double time, double span)
{
    bool has_event = false, returned_early = false;
    double reached = time;
    if (transfer(instance, instance->exchange->inputs, "Set") < 0)
        return -1;
    fmi_status status =
        is_version_2(instance)
            ? step_version_2(instance, time, span)
            : ((step3 *)instance->do_step)(instance->handle, time, span, true, &has_event,
                                           &instance->ended, &returned_early, &reached);
    if (instance->ended && status <= FMI_DISCARD)
        return 0;
    if (check_status(instance, status, "DoStep", "") < 0)
        return -1;
    return transfer(instance, instance->exchange->outputs, "Get");
}

/* FMI 2.0 and 3.0 spell the functions on states differently, but give them the same types. Yields
 * 0, or -1 with an error. */
#define CALL_ON_STATE(type, name2, name3, ...)                                                     \
    (name = is_version_2(instance) ? (name2) : (name3),                                            \
     (function = find_function(instance, name, ""))                                                \
         ? check_status(instance, ((type *)function)(instance->handle, __VA_ARGS__), name, "")     \
         : -1)

void *instance_save(const struct instance *instance, size_t gap, size_t *size, struct arena *arena)
{
    const char *name;
    any_function *function;
    void *state = NULL;
    char *bytes = NULL;
    if (CALL_ON_STATE(get_state, "GetFMUstate", "GetFMUState", &state) < 0)
        return NULL;
    int result = CALL_ON_STATE(__typeof__(fmi2SerializedFMUstateSize), "SerializedFMUstateSize",
                               "SerializedFMUStateSize", state, size);
    if (result == 0) {
        bytes = arena_alloc(arena, gap + *size, 1);
        result = CALL_ON_STATE(__typeof__(fmi2SerializeFMUstate), "SerializeFMUstate",
                               "SerializeFMUState", state, bytes + gap, *size);
    }
    result |= CALL_ON_STATE(get_state, "FreeFMUstate", "FreeFMUState", &state);
    return result < 0 ? NULL : bytes;
}

int instance_restore(const struct instance *instance, const void *bytes, size_t size)
{
    const char *name;
    any_function *function;
    void *state = NULL;
    if (CALL_ON_STATE(__typeof__(fmi2DeSerializeFMUstate), "DeSerializeFMUstate",
                      "DeserializeFMUState", bytes, size, &state) < 0 ||
        CALL_ON_STATE(set_state, "SetFMUstate", "SetFMUState", state) < 0 ||
        CALL_ON_STATE(get_state, "FreeFMUstate", "FreeFMUState", &state) < 0)
        return -1;
    return transfer(instance, instance->exchange->outputs, "Get");
}

void instance_end(struct instance *instance)
{
    if (!instance->handle)
        return;
    call(instance, "Terminate");
    any_function *release = find_function(instance, "FreeInstance", "");
    if (release)
        AS(fmi2FreeInstance, release)(instance->handle);
    instance->handle = NULL;
    instance->report->error[0] = '\0';
}
