#include "adapters/fmi/import/description.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

enum { MOST_ARRAY_VALUES = 65536, MOST_POWER = 100 };

/* A variable takes about ten elements and attributes. */
static const struct xml_format DESCRIPTION_FORMAT = {.most_depth = 128,
                                                     .most_attributes = 256,
                                                     .most_elements = 2500000,
                                                     .counts_attributes = true,
                                                     .refuses_doctype = true,
                                                     .advice = "export the FMU again"};

static const struct xml *section(const struct description *description, const char *name)
{
    return xml_child(description->root, name);
}

static const struct xml *first_child(const struct xml *parent)
{
    return parent ? parent->first_child : NULL;
}

/* Of two elements with one key, the first counts. */
static void add_to_index(struct table *index, const char *key, const struct xml *node,
                         struct arena *arena)
{
    if (key && !table_get(index, key))
        table_put(index, key, arena_copy(arena, node, 1, sizeof *node), arena);
}

/* The children of an element, by an attribute of theirs or of an <Alias> in them. */
static struct table index_children(const struct xml *parent, const char *key, struct arena *arena)
{
    struct table index = {0};
    for (const struct xml *child = first_child(parent); child; child = child->next) {
        add_to_index(&index, xml_attribute(child, key), child, arena);
        for (const struct xml *inner = child->first_child; inner; inner = inner->next)
            if (xml_is(inner, "Alias"))
                add_to_index(&index, xml_attribute(inner, key), child, arena);
    }
    return index;
}

static const struct xml *index_find(struct table index, const char *key)
{
    return key ? table_get(&index, key) : NULL;
}

static int refuse(const struct description *description, const struct xml *node, const char *what)
{
    return report_error(description->report, node->place, "%s", what);
}

/* Leaves the value as it is without the attribute. Unlike a scene, XML may hold INF and NaN. */
static int read_number(const struct description *description, const struct xml *node,
                       const char *name, double *value)
{
    const char *text = xml_attribute(node, name);
    if (!text || !*text || number_parse(text, value))
        return 0;
    char *end;
    *value = strtod(text, &end);
    if (!isfinite(*value) && !end[strspn(end, " ")])
        return 0;
    return report_error(description->report, node->place,
                        "%s is '%.80s'; expected a number, with a decimal point", name, text);
}

static bool is_true(const struct xml *node, const char *name)
{
    return xml_attribute_is(node, name, "true") || xml_attribute_is(node, name, "1");
}

static int read_header(struct description *description, const struct xml *root)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    const char *version = xml_attribute(root, "fmiVersion");
    if (!version || !xml_is(root, "fmiModelDescription"))
        return refuse(
            description, root,
            "this is no model description; expected <fmiModelDescription fmiVersion=...>");
    if (strncmp(version, "2.", 2) != 0 && strncmp(version, "3.", 2) != 0)
        return refuse(description, root,
                      arena_format(description->arena,
                                   "the FMU is of FMI '%.20s'; export it for FMI 2.0 or 3.0",
                                   version));
    description->version = *version - '0';
    const struct xml *kind = section(description, "CoSimulation");
    if (!kind)
        return refuse(description, root,
                      "the FMU has no solver of its own; export it for co-simulation");
    const char *identifier = description->identifier = xml_attribute(kind, "modelIdentifier");
    if (!identifier || !*identifier || identifier[strspn(identifier, letters)])
        return refuse(description, kind,
                      "the modelIdentifier is missing or odd; expected a C name");
    description->token =
        xml_attribute(root, description->version == 2 ? "guid" : "instantiationToken");
    if (!description->token)
        return refuse(description, root,
                      "there is no guid or instantiationToken; export the FMU again");
    description->once_per_process = is_true(kind, "canBeInstantiatedOnlyOncePerProcess");
    description->serialises =
        is_true(kind, description->version == 2 ? "canSerializeFMUstate" : "canSerializeFMUState");
    int result = read_number(description, section(description, "DefaultExperiment"), "tolerance",
                             &description->tolerance);
    if (!isfinite(description->tolerance))
        description->tolerance = 0;
    return result;
}

int description_parse(struct description *description, const char *file, const char *bytes,
                      size_t size, struct arena *arena, struct report *report)
{
    *description = (struct description){.arena = arena, .report = report};
    if (xml_parse(file, bytes, size, &DESCRIPTION_FORMAT, &description->root, arena, report) < 0)
        return -1;
    const struct xml *variables = section(description, "ModelVariables");
    description->by_name = index_children(variables, "name", arena);
    description->by_reference = index_children(variables, "valueReference", arena);
    description->types = index_children(section(description, "TypeDefinitions"), "name", arena);
    description->units = index_children(section(description, "UnitDefinitions"), "name", arena);
    return read_header(description, description->root);
}

static int read_unit(const struct description *description, const char *name, struct unit *unit)
{
    *unit = unit_of_name(name ? name : "");
    const struct xml *base = xml_child(index_find(description->units, name), "BaseUnit");
    if (!base || !base->attribute_count) /* some tools write an empty one for every unit */
        return 0;
    const struct unit spelt = *unit;
    unit->factor = 1;
    unit->offset = 0;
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
    /* FMI lets a definition leave the radian out, so that rad/s is only s="-1". */
    if (spelt.known && !unit->powers[RADIAN] && fabs(unit->factor / spelt.factor - 1) < 1e-4)
        unit->powers[RADIAN] = spelt.powers[RADIAN];
    return 0;
}

static int read_dimensions(const struct description *description, struct variable *variable)
{
    variable->count = 1;
    for (const struct xml *child = first_child(variable->node); child; child = child->next) {
        if (!xml_is(child, "Dimension"))
            continue;
        const struct xml *parameter =
            index_find(description->by_reference, xml_attribute(child, "valueReference"));
        const char *text = xml_attribute(parameter ? parameter : child, "start");
        uint64_t size;
        if (!text || !number_parse_whole(text, &size) || size > MOST_ARRAY_VALUES ||
            (variable->count *= size) > MOST_ARRAY_VALUES)
            return refuse(
                description, child,
                arena_format(
                    description->arena,
                    "the size of '%.200s' is unclear or too large; expected at most %d values",
                    variable->name, MOST_ARRAY_VALUES));
        variable->is_array = true;
    }
    return 0;
}

static const struct xml *element_with(const char *name, const struct xml *own,
                                      const struct xml *declared)
{
    return xml_attribute(own, name) ? own : declared;
}

/* FMI 2.0 puts the type in a child element, and FMI 3.0 in the element itself. */
static int read_variable(const struct description *description, struct variable *variable)
{
    const struct xml *node = variable->node;
    bool nested = description->version == 2;
    const struct xml *typed = nested ? first_child(node) : node;
    const char *reference = xml_attribute(node, "valueReference");
    uint64_t number;
    variable->type = typed ? type_named(description->version, typed->name) : NULL;
    if (!variable->type || !reference || !number_parse_whole(reference, &number) ||
        number > UINT32_MAX)
        return refuse(description, node,
                      "this variable has no valid type or valueReference; export the FMU again");
    variable->reference = (uint32_t)number;
    variable->causality =
        xml_attribute(node, "causality") ? xml_attribute(node, "causality") : "local";
    variable->start = xml_attribute(typed, "start");
    variable->settable = (variable->start || xml_child(node, "Start")) &&
                         !xml_attribute_is(node, "variability", "constant") &&
                         !xml_attribute_is(node, "initial", "calculated");
    const struct xml *declared =
        index_find(description->types, xml_attribute(typed, "declaredType"));
    declared = nested ? first_child(declared) : declared;
    variable->lower = -INFINITY;
    variable->upper = INFINITY;
    if (read_number(description, element_with("min", typed, declared), "min", &variable->lower) <
            0 ||
        read_number(description, element_with("max", typed, declared), "max", &variable->upper) <
            0 ||
        read_unit(description, xml_attribute(element_with("unit", typed, declared), "unit"),
                  &variable->unit) < 0)
        return -1;
    variable->unit.relative =
        is_true(element_with("relativeQuantity", typed, declared), "relativeQuantity");
    return read_dimensions(description, variable);
}

/* FMI 3.0 has no names for the elements of an array, so NAME[n] is made to mean one. */
static const struct xml *find_array(const struct description *description, const char *name,
                                    size_t *element)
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
    const struct xml *node = index_find(description->by_name, array);
    return xml_child(node, "Dimension") ? node : NULL;
}

int description_find(const struct description *description, const char *name, const char *causality,
                     struct place wanted_at, struct variable *variable)
{
    *variable = (struct variable){.name = name, .node = index_find(description->by_name, name)};
    if (!variable->node)
        variable->node = find_array(description, name, &variable->element);
    if (!variable->node) {
        struct hint hint = {.wrong = name};
        for (const struct xml *node = first_child(section(description, "ModelVariables")); node;
             node = node->next)
            if (xml_attribute_is(node, "causality", causality) && xml_attribute(node, "name"))
                hint_offer(&hint, xml_attribute(node, "name"));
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
    for (size_t i = 0; i < variable->node->attribute_count; i++)
        if (!strcmp(variable->node->attributes[i].name, "start"))
            variable->node->attributes[i].value = value;
}
