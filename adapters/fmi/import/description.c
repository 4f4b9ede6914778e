#include "adapters/fmi/import/description.h"

#include <libxml/parser.h>
#include <math.h>
#include <string.h>

#include "shm/util/number.h"
#include "shm/util/text.h"

enum { MOST_ARRAY_VALUES = 65536, MOST_POWER = 100 };

static xmlNode *first(xmlNode *parent)
{
    return xmlFirstElementChild(parent);
}

static xmlNode *next(xmlNode *node)
{
    return xmlNextElementSibling(node);
}

static const char *name_of(const xmlNode *node)
{
    return (const char *)node->name;
}

/* Lives as long as the document. With no DTD, an attribute's value is a single text node. */
static const char *attribute(const xmlNode *node, const char *name)
{
    for (const xmlAttr *it = node ? node->properties : NULL; it; it = it->next)
        if (!strcmp((const char *)it->name, name))
            return it->children && it->children->content ? (const char *)it->children->content : "";
    return NULL;
}

static bool attribute_is(const xmlNode *node, const char *name, const char *value)
{
    const char *found = attribute(node, name);
    return found && value && !strcmp(found, value);
}

static double number_or(const char *text, double otherwise)
{
    double value;
    return text && number_parse(text, &value) ? value : otherwise;
}

static xmlNode *child_named(xmlNode *parent, const char *name)
{
    for (xmlNode *child = first(parent); child; child = next(child))
        if (!strcmp(name_of(child), name))
            return child;
    return NULL;
}

static xmlNode *child_with(xmlNode *parent, const char *key, const char *value)
{
    for (xmlNode *child = first(value ? parent : NULL); child; child = next(child))
        if (attribute_is(child, key, value))
            return child;
    return NULL;
}

static xmlNode *section(const struct description *description, const char *name)
{
    return child_named(xmlDocGetRootElement(description->document), name);
}

static int flawed(const struct description *description, const xmlNode *node, const char *what)
{
    return report_error(description->report,
                        (struct place){description->file, (int)xmlGetLineNo(node)}, "%s", what);
}

static int read_header(struct description *description, xmlNode *root)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    const char *version = attribute(root, "fmiVersion");
    if (description->document->intSubset || !version ||
        strcmp(name_of(root), "fmiModelDescription") != 0)
        return flawed(description, root,
                      "this is no model description; expected <fmiModelDescription fmiVersion=...> "
                      "with no DOCTYPE");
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
    description->tolerance =
        number_or(attribute(section(description, "DefaultExperiment"), "tolerance"), 0);
    return 0;
}

int description_parse(struct description *description, const char *file, const char *bytes,
                      size_t size, struct arena *arena, struct report *report)
{
    *description = (struct description){.file = file, .arena = arena, .report = report};
    description->document =
        xmlReadMemory(bytes, (int)size, NULL, NULL,
                      XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                          XML_PARSE_NOBLANKS | XML_PARSE_BIG_LINES);
    if (description->document)
        return read_header(description, xmlDocGetRootElement(description->document));
    const xmlError *error = xmlGetLastError();
    const char *reason = error && error->message ? error->message : "it is empty";
    return report_error(report, (struct place){file, error ? error->line : 1},
                        "this is not well-formed XML: %.*s; export the FMU again",
                        (int)strcspn(reason, "\n"), reason);
}

void description_free(struct description *description)
{
    xmlFreeDoc(description->document);
    description->document = NULL;
}

static struct unit read_unit(const struct description *description, const char *name)
{
    struct unit unit = unit_of_name(name ? name : "");
    xmlNode *base =
        child_named(child_with(section(description, "UnitDefinitions"), "name", name), "BaseUnit");
    if (!base || !base->properties) /* some tools write an empty one for every unit */
        return unit;
    unit.factor = number_or(attribute(base, "factor"), 1);
    unit.offset = number_or(attribute(base, "offset"), 0);
    unit.known = isnormal(unit.factor);
    for (size_t i = 0; i < BASE_UNIT_COUNT; i++) {
        double power = number_or(attribute(base, BASE_UNITS[i]), 0);
        unit.known &= fabs(power) <= MOST_POWER;
        unit.powers[i] = unit.known ? (int)power : 0;
    }
    return unit;
}

static int read_dimensions(const struct description *description, struct variable *variable)
{
    variable->count = 1;
    for (xmlNode *child = first(variable->node); child; child = next(child)) {
        if (strcmp(name_of(child), "Dimension") != 0)
            continue;
        const xmlNode *sizer = child_with(section(description, "ModelVariables"), "valueReference",
                                          attribute(child, "valueReference"));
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

static const char *own_or_declared(const xmlNode *own, const xmlNode *declared, const char *name)
{
    const char *value = attribute(own, name);
    return value ? value : attribute(declared, name);
}

/* FMI 2.0 puts the type in a child element, and FMI 3.0 in the element itself. */
static int read_variable(const struct description *description, struct variable *variable)
{
    xmlNode *node = variable->node;
    bool nested = description->version == 2;
    xmlNode *typed = nested ? first(node) : node;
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
    xmlNode *declared = child_with(section(description, "TypeDefinitions"), "name",
                                   attribute(typed, "declaredType"));
    declared = nested ? first(declared) : declared;
    variable->lower = number_or(own_or_declared(typed, declared, "min"), -INFINITY);
    variable->upper = number_or(own_or_declared(typed, declared, "max"), INFINITY);
    variable->unit = read_unit(description, own_or_declared(typed, declared, "unit"));
    return read_dimensions(description, variable);
}

static xmlNode *find_node(const struct description *description, const char *name)
{
    for (xmlNode *node = first(section(description, "ModelVariables")); node; node = next(node))
        if (attribute_is(node, "name", name) || child_with(node, "name", name)) /* an alias */
            return node;
    return NULL;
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
    xmlNode *node = find_node(description, array);
    return child_named(node, "Dimension") ? node : NULL;
}

int description_find(const struct description *description, const char *name, const char *causality,
                     struct place wanted_at, struct variable *variable)
{
    *variable = (struct variable){.name = name, .node = find_node(description, name)};
    if (!variable->node)
        variable->node = find_array(description, name, &variable->element);
    if (!variable->node) {
        struct hint hint = {.wrong = name};
        for (xmlNode *node = first(section(description, "ModelVariables")); node; node = next(node))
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
