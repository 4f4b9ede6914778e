#include "adapters/fmi/export/describe.h"

#include "adapters/fmi/units.h"
#include "proto/xml/writer.h"
#include "shm/base/number.h"
#include "shm/base/table.h"

enum { DEFAULT_STEPS = 1000 };

#define EXACT(value) number_format((char[NUMBER_BYTES]){0}, (double)(value))

static void write_unit(struct xml_writer *out, const char *name)
{
    struct unit unit = unit_of_name(name);
    xml_open(out, "Unit", "name", name, NULL);
    if (unit.known) {
        xml_open(out, "BaseUnit", NULL);
        for (size_t i = 0; i < BASE_UNIT_COUNT; i++)
            xml_add_attribute(out, BASE_UNITS[i], unit.powers[i] ? EXACT(unit.powers[i]) : NULL);
        xml_add_attribute(out, "factor", unit.factor != 1 ? EXACT(unit.factor) : NULL);
        xml_close(out);
    }
    xml_close(out);
}

/* FMI's schema forbids an empty <UnitDefinitions>. */
static void write_units(struct xml_writer *out, const struct fmu_interface *interface,
                        struct arena *arena)
{
    struct table written = {0};
    for (size_t i = 0; i < interface->count; i++) {
        const char *unit = interface->variables[i].unit;
        if (!*unit || table_get(&written, unit))
            continue;
        if (written.count == 0)
            xml_open(out, "UnitDefinitions", NULL);
        table_put(&written, unit, &written, arena);
        write_unit(out, unit);
    }
    if (written.count)
        xml_close(out);
}

static void write_variables(struct xml_writer *out, const struct fmu_interface *interface,
                            struct arena *arena)
{
    xml_open(out, "ModelVariables", NULL);
    for (size_t i = 0; i < interface->count; i++) {
        const struct exported *variable = &interface->variables[i];
        bool is_input = i < interface->input_count;
        xml_open(out, "ScalarVariable", "name", variable->name, "valueReference",
                 arena_format(arena, "%zu", i), "causality", is_input ? "input" : "output", NULL);
        xml_leaf(out, "Real", NULL, "unit", *variable->unit ? variable->unit : NULL, "start",
                 is_input ? EXACT(variable->start) : NULL, NULL);
        xml_close(out);
    }
    xml_close(out);
}

/* An input acts only through a step, so no output depends on one directly, and a master need not
 * look for algebraic loops. */
static void write_unknowns(struct xml_writer *out, const struct fmu_interface *interface,
                           const char *element, struct arena *arena)
{
    xml_open(out, element, NULL);
    for (size_t i = interface->input_count; i < interface->count; i++)
        xml_leaf(out, "Unknown", NULL, "index", arena_format(arena, "%zu", i + 1), "dependencies",
                 "", NULL);
    xml_close(out);
}

static const char *write_description(const struct fmu_interface *interface, const char *guid,
                                     struct arena *arena, struct report *report)
{
    double step_size = yoke_world(interface->client)->step_size;
    struct xml_writer *out = xml_writer_start(arena);
    xml_open(out, "fmiModelDescription", "fmiVersion", "2.0", "modelName", interface->model_name,
             "guid", guid, "generationTool", "Yoke " YOKE_VERSION, "variableNamingConvention",
             "flat", NULL);
    xml_leaf(out, "CoSimulation", NULL, "modelIdentifier", interface->model_name,
             "needsExecutionTool", "true", "canHandleVariableCommunicationStepSize", "true",
             "canNotUseMemoryManagementFunctions", "true", NULL);
    write_units(out, interface, arena);
    xml_open(out, "LogCategories", NULL);
    xml_leaf(out, "Category", NULL, "name", "logStatusWarning", NULL);
    xml_leaf(out, "Category", NULL, "name", "logStatusError", NULL);
    xml_close(out);
    xml_leaf(out, "DefaultExperiment", NULL, "startTime", "0", "stopTime",
             EXACT(DEFAULT_STEPS * step_size), "stepSize", EXACT(step_size), NULL);
    write_variables(out, interface, arena);
    xml_open(out, "ModelStructure", NULL);
    write_unknowns(out, interface, "Outputs", arena);
    write_unknowns(out, interface, "InitialUnknowns", arena);
    return xml_writer_finish(out, report);
}

int describe_check(const struct fmu_interface *interface, struct arena *arena,
                   struct report *report)
{
    return write_description(interface, "", arena, report) ? 0 : -1;
}

const char *describe_model(const struct fmu_interface *interface, const char *guid,
                           struct arena *arena)
{
    return write_description(interface, guid, arena, &(struct report){0});
}
