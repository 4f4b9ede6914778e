#include "adapters/fmi/import/connections.h"

#include <string.h>

#include "adapters/fmi/import/archive.h"
#include "adapters/fmi/import/parameters.h"
#include "adapters/fmi/signals.h"
#include "shm/base/number.h"

/* A variable and its place in a batch. Connections to the elements of one array share a port. */
struct port {
    struct variable variable;
    struct cell first;
};

/* An input that comes from another FMU's output. */
struct peer {
    const char *input, *output, *file;
    const char *corrected; /* the output's unit as the scene gives it, or "" */
    struct unit unit;      /* it has no name unless that FMU gave one */
    bool is_read;
};

struct builder {
    struct connections *connections;
    const struct settings *settings;
    const struct description *description;
    yoke_client *client;
    struct arena *arena;
    struct report *report;
    struct port *ports;
    size_t port_count;
    struct peer *peers; /* one for each in the settings */
};

int read_fmu_description(const char *file, struct place wanted_at, struct description *description,
                         struct arena *arena, struct report *report)
{
    struct arena scratch = {0};
    char *bytes;
    size_t size;
    *description = (struct description){0};
    int result = archive_read_description(file, &bytes, &size, &scratch, report);
    if (result == 0)
        result =
            description_parse(description, arena_format(arena, "%s/modelDescription.xml", file),
                              bytes, size, arena, report);
    arena_free(&scratch);
    return result < 0 ? report_error(report, wanted_at, "%s", report->error) : 0;
}

static int find_signal(const struct builder *builder, struct assignment given, struct span *span)
{
    if (find_span(builder->client, given.text, span, builder->arena) < 0)
        return report_error(builder->report, given.place, "%s", yoke_error());
    return 0;
}

/* The scene's `units` win over the FMU's own. */
static void correct_unit(struct unit *unit, const char *name)
{
    bool relative = unit->relative;
    *unit = unit_of_name(name);
    unit->relative = relative;
}

/* Finds the variable, and adds it to the batches unless it is there already. For a name such as
 * NAME[2], the port is narrowed to that element. */
static int open_port(struct builder *builder, struct assignment given, const char *causality,
                     struct batch **batches, struct port *port)
{
    struct variable *variable = &port->variable;
    if (description_find(builder->description, given.variable, causality, given.place, variable) <
        0)
        return -1;
    for (size_t i = 0; i < builder->settings->units.count; i++) {
        struct assignment unit =
            assignment_of("unit", builder->settings->units.items[i], builder->arena);
        if (!strcmp(unit.variable, given.variable))
            correct_unit(&variable->unit, unit.text);
    }
    bool is_input = batches == &builder->connections->exchange.inputs;
    if (is_input != !strcmp(variable->causality, "input"))
        return report_error(builder->report, given.place,
                            "'%s' has the causality '%s'; '%ss' takes %s", given.variable,
                            variable->causality, causality,
                            is_input ? "only inputs" : "any but inputs");
    if (variable->type->kind >= KIND_STRING)
        return report_error(builder->report, given.place,
                            "'%s' is a %s; only numbers and Booleans can be wired", given.variable,
                            variable->type->name);
    size_t known = 0;
    while (known < builder->port_count && builder->ports[known].variable.node != variable->node)
        known++;
    if (known == builder->port_count) {
        port->first = batches_add(batches, variable->type, variable->reference, variable->count,
                                  builder->arena);
        if (is_input && variable->is_array && variable->start && /* for unconnected elements */
            !variable_parse(variable, variable->start, port->first, builder->arena))
            return report_error(builder->report, variable->node->place,
                                "start is '%.80s'; expected %zu values of the type %s, within its "
                                "limits and with decimal points",
                                variable->start, variable->count, variable->type->name);
        *ARENA_APPEND(builder->arena, builder->ports, builder->port_count) = *port;
    }
    port->first = builder->ports[known].first;
    if (variable->element) {
        port->first.index += variable->element - 1;
        variable->count = 1;
    }
    return 0;
}

static int fit_units(const struct builder *builder, struct assignment given, const struct unit *own,
                     const struct unit *other, bool is_input, struct conversion *conversion)
{
    enum unit_fit fit = unit_fit(is_input ? other : own, is_input ? own : other, conversion);
    if (fit == UNITS_AGREE)
        return 0;
    const char *facts = arena_format(builder->arena, "'%s' is in %.80s and '%s' in %.80s",
                                     given.variable, own->name, given.text, other->name);
    if (fit == UNITS_CLASH)
        return report_error(builder->report, given.place, "%s; wire like to like", facts);
    if (fit == UNITS_CLASH_IN_ANGLE)
        return report_error(builder->report, given.place,
                            "%s, which do not say how many radians one count is; give the "
                            "variable's unit under 'units', with rad, deg or rev in it",
                            facts);
    if (fit == UNITS_UNKNOWN)
        report_warning(builder->report, given.place,
                       "%s, which Yoke cannot compare, so the value is passed as it is; give the "
                       "variable's unit under 'units'",
                       facts);
    else if (builder->settings->check)
        report_warning(builder->report, given.place, "%s; the value is multiplied by %s%s%s", facts,
                       NUMBER(conversion->factor), conversion->offset ? ", plus " : "",
                       conversion->offset ? NUMBER(conversion->offset) : "");
    return 0;
}

/* Reads one description for all the peers that have its file. */
static void read_peer_units(struct peer *peers, size_t count, struct arena *arena)
{
    struct arena scratch = {0};
    struct description description;
    struct variable variable;
    struct report ignored = {0}; /* that FMU's own process reports its errors */
    bool is_valid =
        read_fmu_description(peers->file, NOWHERE, &description, &scratch, &ignored) == 0;
    for (struct peer *peer = peers; peer < peers + count; peer++) {
        if (strcmp(peer->file, peers->file) != 0)
            continue;
        peer->is_read = true;
        if (is_valid &&
            description_find(&description, peer->output, "output", NOWHERE, &variable) == 0) {
            peer->unit = variable.unit;
            peer->unit.name = arena_text(arena, variable.unit.name);
            if (*peer->corrected)
                correct_unit(&peer->unit, peer->corrected);
        }
    }
    arena_free(&scratch);
}

static struct peer *read_peers(struct words given, struct arena *arena)
{
    struct peer *peers = ARENA_NEW(arena, struct peer, given.count);
    for (size_t i = 0; i < given.count; i++) {
        struct assignment input = assignment_of("peer", given.items[i], arena);
        struct assignment output = assignment_of("peer", input.text, arena);
        struct assignment unit = assignment_of("peer", output.text, arena);
        peers[i] =
            (struct peer){input.variable, output.variable, unit.text, .corrected = unit.variable};
    }
    for (size_t i = 0; i < given.count; i++)
        if (!peers[i].is_read)
            read_peer_units(peers + i, given.count - i, arena);
    return peers;
}

static struct unit unit_of_source(const struct builder *builder, struct assignment input,
                                  const yoke_element_info *element)
{
    for (size_t i = 0; i < builder->settings->peers.count; i++)
        if (builder->peers[i].unit.name && !strcmp(builder->peers[i].input, input.variable))
            return builder->peers[i].unit;
    return unit_of_name(element->unit);
}

static bool is_discrete(const yoke_element_info *element)
{
    return element->mode == YOKE_EVENT || element->mode == YOKE_CHANNEL;
}

static int connect_input(struct builder *builder, struct assignment given)
{
    struct connections *connections = builder->connections;
    struct port port;
    struct span span;
    if (open_port(builder, given, "input", &connections->exchange.inputs, &port) < 0 ||
        find_signal(builder, given, &span) < 0)
        return -1;
    if (span.count != port.variable.count)
        return report_error(builder->report, given.place,
                            "'%s' takes %zu and '%s' has %zu values; name one of a signal as "
                            "PATH[LABEL], and one of an array as NAME[1]",
                            given.variable, port.variable.count, given.text, span.count);
    for (size_t i = 0; i < span.count; i++) {
        const yoke_element_info *element =
            yoke_element_at(builder->client, span.signal, span.first + i);
        if (port.variable.type->kind != KIND_REAL && *element->unit && !is_discrete(element))
            return report_error(builder->report, given.place,
                                "'%s' is of the type %s and '%s' is a quantity in %s; wire it to a "
                                "real input",
                                given.variable, port.variable.type->name, given.text,
                                element->unit);
        struct unit unit = unit_of_source(builder, given, element);
        struct connection connection = {given.variable,
                                        {port.first.batch, port.first.index + i},
                                        .signal = span.signal,
                                        .element = span.first + i};
        if (fit_units(builder, given, &port.variable.unit, &unit, true, &connection.conversion) < 0)
            return -1;
        *ARENA_APPEND(builder->arena, connections->inputs, connections->input_count) = connection;
    }
    return 0;
}

static int add_output(const struct builder *builder, struct connection connection,
                      struct place place)
{
    const char *name = builder->settings->fmu;
    const yoke_group_info *group =
        find_group(builder->client, connection.signal, connection.element, &connection.index);
    if (!group || !is_group_of_fmu(group, name))
        return report_error(
            builder->report, place,
            "the scene keeps no room for the output '%s' of '%s'; list it under 'fmus'",
            connection.variable, name);
    connection.claim = group->name;
    *ARENA_APPEND(builder->arena, builder->connections->outputs,
                  builder->connections->output_count) = connection;
    return 0;
}

/* Every output is also published in the FMU's own channel, as element `shown`. That is SIZE_MAX if
 * an earlier connection of the same variable has done so. */
static int connect_output(struct builder *builder, struct assignment given, size_t shown)
{
    struct port port;
    struct span span;
    if (open_port(builder, given, "output", &builder->connections->exchange.outputs, &port) < 0)
        return -1;
    if (port.variable.count != 1)
        return report_error(builder->report, given.place,
                            "'%s' is an array of %zu; list each element, as in \"%s[1]\"",
                            given.variable, port.variable.count, given.variable);
    struct connection connection = {
        given.variable, port.first, {1, 0}, builder->connections->channel, .element = shown};
    if (shown != SIZE_MAX && add_output(builder, connection, given.place) < 0)
        return -1;
    if (!*given.text)
        return 0;
    if (find_signal(builder, given, &span) < 0)
        return -1;
    const yoke_element_info *element = yoke_element_at(builder->client, span.signal, span.first);
    if (port.variable.type->kind == KIND_BOOLEAN && !is_discrete(element))
        return report_error(
            builder->report, given.place,
            "'%s' is a Boolean and '%s' is a quantity in %s; wire it to an event or a channel",
            given.variable, given.text, element->unit);
    struct unit unit = unit_of_name(element->unit);
    connection.signal = span.signal;
    connection.element = span.first;
    if (fit_units(builder, given, &port.variable.unit, &unit, false, &connection.conversion) < 0)
        return -1;
    return add_output(builder, connection, given.place);
}

int connections_build(struct connections *connections, const struct settings *settings,
                      const struct description *description, yoke_client *client)
{
    struct arena *arena = description->arena;
    struct builder builder = {connections, settings, description,
                              client,      arena,    .report = description->report};
    *connections = (struct connections){0};
    if (yoke_find(client, arena_format(arena, "%s/control", settings->fmu), &connections->channel) <
        0)
        return report_error(builder.report, options_place("fmu", NULL),
                            "the scene has no FMU '%s'; list it under 'fmus'", settings->fmu);
    if (parameters_read(&connections->exchange, settings->parameters, description) < 0)
        return -1;
    builder.peers = read_peers(settings->peers, arena);
    for (size_t i = 0; i < settings->inputs.count; i++)
        if (connect_input(&builder, assignment_of("input", settings->inputs.items[i], arena)) < 0)
            return -1;
    const char *previous = "";
    for (size_t i = 0, shown = 0; i < settings->outputs.count; i++) {
        struct assignment given = assignment_of("output", settings->outputs.items[i], arena);
        if (connect_output(&builder, given,
                           strcmp(given.variable, previous) != 0 ? shown++ : SIZE_MAX) < 0)
            return -1;
        previous = given.variable;
    }
    return 0;
}
