#include "adapters/fmi/import/wiring.h"

#include <string.h>

#include "adapters/fmi/import/archive.h"
#include "adapters/fmi/import/parameters.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

/* A variable that has room in a batch. Wires to the elements of one array share it. */
struct port {
    struct variable variable;
    struct cell first;
};

/* An input that comes from another FMU's output. */
struct peer {
    const char *input, *output, *file;
    struct unit unit; /* it has no name unless that FMU gave one */
    bool is_read;
};

struct electrician {
    struct wiring *wiring;
    const struct settings *settings;
    const struct description *description;
    yoke_client *client;
    struct arena *arena;
    struct report *report;
    struct port *ports;
    size_t port_count;
    struct peer *peers; /* one for each in the settings */
};

/* The elements that a path means: one, or without a label all of the signal's. */
struct span {
    yoke_signal signal;
    size_t first, count;
};

int wiring_describe(const char *file, struct place wanted_at, struct description *description,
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

static int find_span(const struct electrician *job, const char *path, struct place place,
                     struct span *span)
{
    char *signal = arena_text(job->arena, path);
    const char *label = text_cut_label(signal);
    int index = yoke_find(job->client, signal, &span->signal);
    if (index == YOKE_OK && label)
        index = yoke_index(job->client, span->signal, label);
    if (index < 0)
        return report_error(job->report, place, "%s", yoke_error());
    span->first = (size_t)index;
    span->count = label ? 1 : yoke_size(job->client, span->signal);
    return 0;
}

/* Its first cell is that of the element, if the name is of one. */
static int open_port(struct electrician *job, struct assignment given, const char *causality,
                     struct batch **batches, struct port *port)
{
    struct variable *variable = &port->variable;
    if (description_find(job->description, given.variable, causality, given.place, variable) < 0)
        return -1;
    bool is_input = batches == &job->wiring->exchange.inputs;
    if (is_input != !strcmp(variable->causality, "input"))
        return report_error(job->report, given.place, "'%s' has the causality '%s'; '%ss' takes %s",
                            given.variable, variable->causality, causality,
                            is_input ? "only inputs" : "any but inputs");
    if (variable->type->kind >= KIND_STRING)
        return report_error(job->report, given.place,
                            "'%s' is a %s; only numbers and Booleans can be wired", given.variable,
                            variable->type->name);
    size_t known = 0;
    while (known < job->port_count && job->ports[known].variable.node != variable->node)
        known++;
    if (known == job->port_count) {
        port->first =
            batches_add(batches, variable->type, variable->reference, variable->count, job->arena);
        if (is_input && variable->is_array && variable->start && /* for the elements with no wire */
            !variable_parse(variable, variable->start, port->first, job->arena))
            return report_error(job->report, variable->node->place,
                                "start is '%.80s'; expected %zu values of the type %s, within its "
                                "limits and with decimal points",
                                variable->start, variable->count, variable->type->name);
        *ARENA_APPEND(job->arena, job->ports, job->port_count) = *port;
    }
    port->first = job->ports[known].first;
    if (variable->element) {
        port->first.index += variable->element - 1;
        variable->count = 1;
    }
    return 0;
}

static int fit_units(const struct electrician *job, struct assignment given, const struct unit *own,
                     const struct unit *other, bool is_input, struct conversion *conversion)
{
    enum unit_fit fit = unit_fit(is_input ? other : own, is_input ? own : other, conversion);
    if (fit == UNITS_AGREE)
        return 0;
    const char *facts = arena_format(job->arena, "'%s' is in %.80s and '%s' in %.80s",
                                     given.variable, own->name, given.text, other->name);
    if (fit == UNITS_CLASH)
        return report_error(job->report, given.place, "%s; wire like to like", facts);
    if (fit == UNITS_UNKNOWN)
        report_warning(job->report, given.place,
                       "%s, which Yoke cannot compare; the value is passed as it is", facts);
    else if (job->settings->check)
        report_warning(job->report, given.place, "%s; the value is multiplied by %s", facts,
                       NUMBER(conversion->factor));
    return 0;
}

/* Reads one description for all the peers that have its file. */
static void read_peer_units(struct peer *peers, size_t count, struct arena *arena)
{
    struct arena scratch = {0};
    struct description description;
    struct variable variable;
    struct report unheard = {0}; /* what is wrong with that FMU is for its own process to say */
    bool is_sound = wiring_describe(peers->file, NOWHERE, &description, &scratch, &unheard) == 0;
    for (struct peer *peer = peers; peer < peers + count; peer++) {
        if (strcmp(peer->file, peers->file) != 0)
            continue;
        peer->is_read = true;
        if (is_sound &&
            description_find(&description, peer->output, "output", NOWHERE, &variable) == 0) {
            peer->unit = variable.unit;
            peer->unit.name = arena_text(arena, variable.unit.name);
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
        peers[i] = (struct peer){input.variable, output.variable, .file = output.text};
    }
    for (size_t i = 0; i < given.count; i++)
        if (!peers[i].is_read)
            read_peer_units(peers + i, given.count - i, arena);
    return peers;
}

static struct unit unit_of_source(const struct electrician *job, struct assignment input,
                                  const yoke_element_info *element)
{
    for (size_t i = 0; i < job->settings->peers.count; i++)
        if (job->peers[i].unit.name && !strcmp(job->peers[i].input, input.variable))
            return job->peers[i].unit;
    return unit_of_name(element->unit);
}

static bool is_discrete(const yoke_element_info *element)
{
    return element->mode == YOKE_EVENT || element->mode == YOKE_CHANNEL;
}

static int connect_input(struct electrician *job, struct assignment given)
{
    struct wiring *wiring = job->wiring;
    struct port port;
    struct span span;
    if (open_port(job, given, "input", &wiring->exchange.inputs, &port) < 0 ||
        find_span(job, given.text, given.place, &span) < 0)
        return -1;
    if (span.count != port.variable.count)
        return report_error(job->report, given.place,
                            "'%s' takes %zu and '%s' has %zu values; name one of a signal as "
                            "PATH[LABEL], and one of an array as NAME[1]",
                            given.variable, port.variable.count, given.text, span.count);
    for (size_t i = 0; i < span.count; i++) {
        const yoke_element_info *element =
            yoke_element_at(job->client, span.signal, span.first + i);
        if (port.variable.type->kind != KIND_REAL && *element->unit && !is_discrete(element))
            return report_error(job->report, given.place,
                                "'%s' is of the type %s and '%s' is a quantity in %s; wire it to a "
                                "real input",
                                given.variable, port.variable.type->name, given.text,
                                element->unit);
        struct unit unit = unit_of_source(job, given, element);
        struct wire wire = {given.variable,
                            {port.first.batch, port.first.index + i},
                            .signal = span.signal,
                            .element = span.first + i};
        if (fit_units(job, given, &port.variable.unit, &unit, true, &wire.conversion) < 0)
            return -1;
        *ARENA_APPEND(job->arena, wiring->inputs, wiring->input_count) = wire;
    }
    return 0;
}

/* The kernel has put each control that an FMU sets into a claim "FMU" or "FMU/OWNER". */
static int add_output(const struct electrician *job, struct wire wire, struct place place)
{
    const char *name = job->settings->fmu;
    const yoke_group_info *group;
    for (size_t i = 0; (group = yoke_group_at(job->client, i)); i++) {
        if (strcspn(group->name, "/") != strlen(name) ||
            strncmp(group->name, name, strlen(name)) != 0 ||
            memcmp(&group->control, &wire.signal, sizeof wire.signal) != 0)
            continue;
        wire.claim = group->name;
        for (wire.member = 0; wire.member < group->count; wire.member++) {
            if (group->elements[wire.member] == wire.element) {
                *ARENA_APPEND(job->arena, job->wiring->outputs, job->wiring->output_count) = wire;
                return 0;
            }
        }
    }
    return report_error(job->report, place,
                        "the scene keeps no room for the output '%s' of '%s'; list it under 'fmus'",
                        wire.variable, name);
}

/* `shown` is its element of the FMU's channel, or SIZE_MAX if an earlier wire has taken it there.
 */
static int connect_output(struct electrician *job, struct assignment given, size_t shown)
{
    struct port port;
    struct span span;
    if (open_port(job, given, "output", &job->wiring->exchange.outputs, &port) < 0)
        return -1;
    if (port.variable.count != 1)
        return report_error(job->report, given.place,
                            "'%s' is an array of %zu; list each element, as in \"%s[1]\"",
                            given.variable, port.variable.count, given.variable);
    struct wire wire = {given.variable, port.first, {1, 0}, job->wiring->channel, .element = shown};
    if (shown != SIZE_MAX && add_output(job, wire, given.place) < 0)
        return -1;
    if (!*given.text)
        return 0;
    if (find_span(job, given.text, given.place, &span) < 0)
        return -1;
    const yoke_element_info *element = yoke_element_at(job->client, span.signal, span.first);
    if (port.variable.type->kind == KIND_BOOLEAN && !is_discrete(element))
        return report_error(
            job->report, given.place,
            "'%s' is a Boolean and '%s' is a quantity in %s; wire it to an event or a channel",
            given.variable, given.text, element->unit);
    struct unit unit = unit_of_name(element->unit);
    wire.signal = span.signal;
    wire.element = span.first;
    if (fit_units(job, given, &port.variable.unit, &unit, false, &wire.conversion) < 0)
        return -1;
    return add_output(job, wire, given.place);
}

int wiring_connect(struct wiring *wiring, const struct settings *settings,
                   const struct description *description, yoke_client *client)
{
    struct arena *arena = description->arena;
    struct electrician job = {wiring, settings, description,
                              client, arena,    .report = description->report};
    *wiring = (struct wiring){0};
    if (yoke_find(client, arena_format(arena, "%s/control", settings->fmu), &wiring->channel) < 0)
        return report_error(job.report, options_place("fmu", NULL),
                            "the scene has no FMU '%s'; list it under 'fmus'", settings->fmu);
    if (parameters_read(&wiring->exchange, settings->parameters, description) < 0)
        return -1;
    job.peers = read_peers(settings->peers, arena);
    for (size_t i = 0; i < settings->inputs.count; i++)
        if (connect_input(&job, assignment_of("input", settings->inputs.items[i], arena)) < 0)
            return -1;
    const char *previous = "";
    for (size_t i = 0, shown = 0; i < settings->outputs.count; i++) {
        struct assignment given = assignment_of("output", settings->outputs.items[i], arena);
        if (connect_output(&job, given,
                           strcmp(given.variable, previous) != 0 ? shown++ : SIZE_MAX) < 0)
            return -1;
        previous = given.variable;
    }
    return 0;
}
