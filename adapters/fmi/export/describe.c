#include "adapters/fmi/export/describe.h"

#include <string.h>

#include "adapters/fmi/units.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

enum { DEFAULT_STEPS = 1000 };

static void write_text(FILE *out, const char *key, const char *value)
{
    fprintf(out, " %s=\"", key);
    for (const char *at = value; *at;) {
        size_t size = text_character_size(at);
        if (size == 0 || (unsigned char)*at < ' ')
            fputc('?', out);
        else if (strchr("<>&\"", *at))
            fprintf(out, "&#%d;", *at);
        else
            fwrite(at, 1, size, out);
        at += size ? size : 1;
    }
    fputc('"', out);
}

static void write_number(FILE *out, const char *key, double value)
{
    char text[NUMBER_BYTES];
    write_text(out, key, number_format(text, value));
}

static void write_unit(FILE *out, const char *name)
{
    struct unit unit = unit_of_name(name);
    fputs("    <Unit", out);
    write_text(out, "name", name);
    fputs(unit.known ? "><BaseUnit" : "", out);
    for (size_t i = 0; unit.known && i < BASE_UNIT_COUNT; i++)
        if (unit.powers[i])
            write_number(out, BASE_UNITS[i], unit.powers[i]);
    if (unit.known && unit.factor != 1)
        write_number(out, "factor", unit.factor);
    fputs(unit.known ? "/></Unit>\n" : "/>\n", out);
}

static void write_units(FILE *out, const struct survey *survey)
{
    bool any = false;
    for (size_t i = 0; i < survey->count; i++) {
        const char *unit = survey->variables[i].unit;
        size_t first = 0;
        while (strcmp(survey->variables[first].unit, unit) != 0)
            first++;
        if (!*unit || first < i)
            continue;
        fputs(any ? "" : "  <UnitDefinitions>\n", out);
        write_unit(out, unit);
        any = true;
    }
    fputs(any ? "  </UnitDefinitions>\n" : "", out);
}

static void write_variables(FILE *out, const struct survey *survey)
{
    fputs("  <ModelVariables>\n", out);
    for (size_t i = 0; i < survey->count; i++) {
        const struct exported *variable = &survey->variables[i];
        bool is_input = i < survey->input_count;
        fputs("    <ScalarVariable", out);
        write_text(out, "name", variable->name);
        fprintf(out, " valueReference=\"%zu\" causality=\"%s\"><Real", i,
                is_input ? "input" : "output");
        if (*variable->unit)
            write_text(out, "unit", variable->unit);
        if (is_input)
            write_number(out, "start", variable->start);
        fputs("/></ScalarVariable>\n", out);
    }
    fputs("  </ModelVariables>\n", out);
}

/* An input acts only through a step, so a master need fear no algebraic loop. */
static void write_unknowns(FILE *out, const struct survey *survey, const char *element)
{
    fprintf(out, "    <%s>\n", element);
    for (size_t i = survey->input_count; i < survey->count; i++)
        fprintf(out, "      <Unknown index=\"%zu\" dependencies=\"\"/>\n", i + 1);
    fprintf(out, "    </%s>\n", element);
}

void describe_model(FILE *out, const struct survey *survey, const char *guid)
{
    double step_size = yoke_world(survey->client)->step_size;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<fmiModelDescription fmiVersion=\"2.0\"",
          out);
    write_text(out, "modelName", survey->model_name);
    write_text(out, "guid", guid);
    fputs(" generationTool=\"Yoke " YOKE_VERSION
          "\" variableNamingConvention=\"flat\">\n  <CoSimulation",
          out);
    write_text(out, "modelIdentifier", survey->model_name);
    fputs(" needsExecutionTool=\"true\" canHandleVariableCommunicationStepSize=\"true\""
          " canNotUseMemoryManagementFunctions=\"true\"/>\n",
          out);
    write_units(out, survey);
    fputs(
        "  <LogCategories><Category name=\"logStatusWarning\"/><Category name=\"logStatusError\"/>"
        "</LogCategories>\n  <DefaultExperiment startTime=\"0\"",
        out);
    write_number(out, "stopTime", DEFAULT_STEPS * step_size);
    write_number(out, "stepSize", step_size);
    fputs("/>\n", out);
    write_variables(out, survey);
    fputs("  <ModelStructure>\n", out);
    write_unknowns(out, survey, "Outputs");
    write_unknowns(out, survey, "InitialUnknowns");
    fputs("  </ModelStructure>\n</fmiModelDescription>\n", out);
}
