#include "adapters/fmi/import/description.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

enum { MOST_ARRAY_VALUES = 65536, MOST_POWER = 100 };

static xmlNode *section(const struct description *description, const char *name)
{
    return child_named(xmlDocGetRootElement(description->document), name);
}

struct place description_place(const struct description *description, const xmlNode *node)
{
    return (struct place){description->file, line_of(node)};
}

static int flawed(const struct description *description, const xmlNode *node, const char *what)
{
    return report_error(description->report, description_place(description, node), "%s", what);
}

/* Leaves the value as it is without the attribute. Unlike a scene, XML may hold INF and NaN. */
static int read_number(const struct description *description, const xmlNode *node, const char *name,
                       double *value)
{
    const char *text = attribute(node, name);
    if (!text || !*text || number_parse(text, value))
        return 0;
    char *end;
    *value = strtod(text, &end);
    if (!isfinite(*value) && !end[strspn(end, " ")])
        return 0;
    return report_error(description->report, description_place(description, node),
                        "%s is '%.80s'; expected a number, with a decimal point", name, text);
}

static int read_header(struct description *description, xmlNode *root)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    const char *version = attribute(root, "fmiVersion");
    if (!version || strcmp(name_of(root), "fmiModelDescription") != 0)
        return flawed(
            description, root,
            "this is no model description; expected <fmiModelDescription fmiVersion=...>");
    if (strncmp(version, "2.", 2) != 0 && strncmp(version, "3.", 2) != 0)
        return flawed(description, root,
                      arena_format(description->arena,
                                   "the FMU is of FMI '%.20s'; export it for FMI 2.0 or 3.0",
                                   version));
    description->version = *version - '0';
    xmlNode *kind = section(description, "CoSimulation");
    if (!kind)
        return flawed(description, root,
                      "the FMU has no solver of its own; export it for co-simulation");
    const char *identifier = description->identifier = attribute(kind, "modelIdentifier");
    if (!identifier || !*identifier || identifier[strspn(identifier, letters)])
        return flawed(description, kind,
                      "the modelIdentifier is missing or odd; expected a C name");
    description->token = attribute(root, description->version == 2 ? "guid" : "instantiationToken");
    if (!description->token)
        return flawed(description, root,
                      "there is no guid or instantiationToken; export the FMU again");
    description->once_per_process =
        attribute_is(kind, "canBeInstantiatedOnlyOncePerProcess", "true") ||
        attribute_is(kind, "canBeInstantiatedOnlyOncePerProcess", "1");
    int result = read_number(description, section(description, "DefaultExperiment"), "tolerance",
                             &description->tolerance);
    if (!isfinite(description->tolerance))
        description->tolerance = 0;
    return result;
}

int description_parse(struct description *description, const char *file, const char *bytes,
                      size_t size, struct arena *arena, struct report *report)
{
    *description = (struct description){.file = file, .arena = arena, .report = report};
    if (!(description->document = document_parse(file, bytes, size, report)))
        return -1;
    xmlNode *variables = section(description, "ModelVariables");
    description->by_name = index_children(variables, "name", arena);
    description->by_reference = index_children(variables, "valueReference", arena);
    description->types = index_children(section(description, "TypeDefinitions"), "name", arena);
    description->units = index_children(section(description, "UnitDefinitions"), "name", arena);
    return read_header(description, xmlDocGetRootElement(description->document));
}

void description_free(struct description *description)
{
    xmlFreeDoc(description->document);
    description->document = NULL;
}

static int read_unit(const struct description *description, const char *name, struct unit *unit)
{
    *unit = unit_of_name(name ? name : "");
    xmlNode *base = child_named(index_find(description->units, name), "BaseUnit");
    if (!base || !base->properties) /* some tools write an empty one for every unit */
        return 0;
    unit->factor = 1;
    if (read_number(description, base, "factor", &unit->factor) < 0 ||
        read_number(description, base, "offset", &unit->offset) < 0)
        return -1;
    unit->known = isnormal(unit->factor) && isfinite(unit->offset);
    for (size_t i = 0; i < BASE_UNIT_COUNT; i++) {
        double power = 0;
        if (read_number(description, base, BASE_UNITS[i], &power) < 0)
            return -1;
        unit->known &= fabs(power) <= MOST_POWER && power == trunc(power);
        unit->powers[i] = unit->known ? (int)power : 0;
    }
    return 0;
}

static int read_dimensions(const struct description *description, struct variable *variable)
{
    variable->count = 1;
    for (xmlNode *child = first_child(variable->node); child; child = next_sibling(child)) {
        if (strcmp(name_of(child), "Dimension") != 0)
            continue;
        const xmlNode *sizer =
            index_find(description->by_reference, attribute(child, "valueReference"));
        const char *text = attribute(sizer ? sizer : child, "start");
        uint64_t size;
        if (!text || !number_parse_whole(text, &size) || size > MOST_ARRAY_VALUES ||
            (variable->count *= size) > MOST_ARRAY_VALUES)
            return flawed(
                description, child,
                arena_format(
                    description->arena,
                    "the size of '%.200s' is unclear or too large; expected at most %d values",
                    variable->name, MOST_ARRAY_VALUES));
        variable->is_array = true;
    }
    return 0;
}

static const xmlNode *holder_of(const char *name, const xmlNode *own, const xmlNode *declared)
{
    return attribute(own, name) ? own : declared;
}

/* FMI 2.0 puts the type in a child element, and FMI 3.0 in the element itself. */
static int read_variable(const struct description *description, struct variable *variable)
{
    xmlNode *node = variable->node;
    bool nested = description->version == 2;
    xmlNode *typed = nested ? first_child(node) : node;
    const char *reference = attribute(node, "valueReference");
    uint64_t number;
    variable->type = typed ? type_named(description->version, name_of(typed)) : NULL;
    if (!variable->type || !reference || !number_parse_whole(reference, &number) ||
        number > UINT32_MAX)
        return flawed(description, node,
                      "this variable has no valid type or valueReference; export the FMU again");
    variable->reference = (uint32_t)number;
    variable->causality = attribute(node, "causality") ? attribute(node, "causality") : "local";
    variable->start = attribute(typed, "start");
    variable->settable = (variable->start || child_named(node, "Start")) &&
                         !attribute_is(node, "variability", "constant") &&
                         !attribute_is(node, "initial", "calculated");
    xmlNode *declared = index_find(description->types, attribute(typed, "declaredType"));
    declared = nested ? first_child(declared) : declared;
    variable->lower = -INFINITY;
    variable->upper = INFINITY;
    if (read_number(description, holder_of("min", typed, declared), "min", &variable->lower) < 0 ||
        read_number(description, holder_of("max", typed, declared), "max", &variable->upper) < 0 ||
        read_unit(description, attribute(holder_of("unit", typed, declared), "unit"),
                  &variable->unit) < 0)
        return -1;
    return read_dimensions(description, variable);
}

/* FMI 3.0 has no names for the elements of an array, so NAME[n] is made to mean one. */
static xmlNode *find_array(const struct description *description, const char *name, size_t *element)
{
    char *array = arena_text(description->arena, name), *opening = strrchr(array, '[');
    uint64_t number;
    if (!opening || array[strlen(array) - 1] != ']')
        return NULL;
    array[strlen(array) - 1] = '\0';
    *opening = '\0';
    if (!number_parse_whole(opening + 1, &number))
        return NULL;
    *element = number ? (size_t)number : SIZE_MAX;
    xmlNode *node = index_find(description->by_name, array);
    return child_named(node, "Dimension") ? node : NULL;
}

int description_find(const struct description *description, const char *name, const char *causality,
                     struct place wanted_at, struct variable *variable)
{
    *variable = (struct variable){.name = name, .node = index_find(description->by_name, name)};
    if (!variable->node)
        variable->node = find_array(description, name, &variable->element);
    if (!variable->node) {
        struct hint hint = {.wrong = name};
        for (xmlNode *node = first_child(section(description, "ModelVariables")); node;
             node = next_sibling(node))
            if (attribute_is(node, "causality", causality) && attribute(node, "name"))
                hint_offer(&hint, attribute(node, "name"));
        return report_error(description->report, wanted_at, "the FMU has no %s '%s'; %s", causality,
                            name, hint_text(&hint));
    }
    if (read_variable(description, variable) < 0)
        return -1;
    if (variable->element <= variable->count)
        return 0;
    return report_error(description->report, wanted_at,
                        "'%s' is outside its array; the elements are numbered from 1 to %zu", name,
                        variable->count);
}

void description_set_start(const struct variable *variable, const char *value)
{
    xmlSetProp(variable->node, (const xmlChar *)"start", (const xmlChar *)value);
}
