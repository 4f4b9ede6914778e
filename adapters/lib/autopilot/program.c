/* The program around a protocol: its flags, and the choice and the setting up of its vehicles. */
#include <string.h>
#include <sys/prctl.h>

#include "adapters/lib/autopilot/vehicle.h"
#include "shm/base/launched.h"
#include "shm/base/number.h"
#include "shm/base/shown_copy.h"
#include "shm/base/text.h"

#define AT(member) offsetof(struct settings, member)
static const struct flag FLAGS[] = {
    NAME_FLAG(AT(name)),
    {"objects", FLAG_LIST, AT(objects), "NAME",
     "a vehicle to fly; repeatable; default all that have rotors or are wired by their files"},
    {"command", FLAG_TEXT, AT(command), "'COMMAND'",
     "start each vehicle's autopilot with this shell command, and again at a reset"},
    {"outputs", FLAG_LIST, AT(outputs), "CONTROL=OUTPUT",
     "drive a control from this output; add :LOW:HIGH to give its range; repeatable"},
    {"instance", FLAG_WHOLE, AT(instance), "N", "the first vehicle's instance; default 0"},
    {"host", FLAG_TEXT, AT(host), "HOST", "listen on this address; default 127.0.0.1"},
    {"port", FLAG_WHOLE, AT(port), "PORT",
     "the port of instance 0; default the autopilot's own; 0 takes any that are free"},
    {"period", FLAG_NUMBER, AT(period), "SECONDS",
     "simulated time between exchanges; default what suits the autopilot"},
    {0},
};

static volatile sig_atomic_t signalled;

static void on_signal(int number)
{
    signalled = number;
}

/* Keeps libyoke's error, at the place of the setting that led to it. */
static int fail_at(struct fleet *fleet, const char *key, const char *value)
{
    return report_error(&fleet->report, options_place(key, value), "%s", yoke_error());
}

static int attach(struct fleet *fleet, const char *name, yoke_role role, double period,
                  yoke_client **client)
{
    yoke_options options = yoke_default_options();
    options.name = name;
    options.role = role;
    options.period = period;
    options.interruptible = true;
    int result = attach_tool(fleet->settings.name, &options, client);
    return result < 0 ? fail_at(fleet, result == YOKE_ERROR_INVALID ? "period" : "name", NULL) : 0;
}

static void add_vehicle(struct fleet *fleet, const char *name)
{
    *ARENA_APPEND(&fleet->arena, fleet->vehicles, fleet->count) = (struct vehicle){
        fleet->protocol, arena_text(&fleet->arena, name), .listener = -1, .descriptor = -1};
}

static int add_listed_vehicle(struct fleet *fleet, const char *name)
{
    struct hint hint = {.wrong = name};
    const yoke_object_info *object;
    FOR_EACH_VEHICLE (vehicle, fleet)
        if (!strcmp(vehicle->name, name))
            return report_error(&fleet->report, options_place("objects", name),
                                "'%s' is listed twice; take one out", name);
    for (size_t i = 0; (object = yoke_object_at(fleet->tool, i)); i++) {
        if (!strcmp(object->name, name)) {
            add_vehicle(fleet, name);
            return 0;
        }
        hint_offer(&hint, object->name);
    }
    return report_error(&fleet->report, options_place("objects", name),
                        "there is no object '%.80s'; %s", name, hint_text(&hint));
}

/* kernel/scene/autopilots.c equips the vehicles by the same rule. */
static int choose_vehicles(struct fleet *fleet)
{
    struct words listed = fleet->settings.objects;
    for (size_t i = 0; i < listed.count; i++)
        if (add_listed_vehicle(fleet, listed.items[i]) < 0)
            return -1;
    const yoke_object_info *object;
    for (size_t i = 0; !listed.count && (object = yoke_object_at(fleet->tool, i)); i++)
        if (!yoke_object_at(fleet->tool, 1) || wiring_can_fly(fleet, object->name))
            add_vehicle(fleet, object->name);
    if (!fleet->count)
        return report_error(&fleet->report, options_place("objects", NULL),
                            "there is nothing for %s to fly, since no object has rotors; name the "
                            "vehicles under 'objects'",
                            fleet->protocol->title);
    return 0;
}

/* Each vehicle has the instance that its file names, or else its rank. If an earlier vehicle has
 * that one, as when they share a file, it has the next that is free. */
static void number_vehicles(struct fleet *fleet)
{
    FOR_EACH_VEHICLE (vehicle, fleet) {
        double named = wiring_instance(fleet, vehicle->name);
        vehicle->instance = (unsigned)fleet->settings.instance +
                            (unsigned)(named > 0 ? fmin(named, UINT16_MAX) : 0);
        for (const struct vehicle *other = fleet->vehicles; other < vehicle;) {
            bool is_taken = other->instance == vehicle->instance;
            vehicle->instance += is_taken;
            other = is_taken ? fleet->vehicles : other + 1;
        }
    }
}

static void choose_period(struct fleet *fleet)
{
    const struct protocol *protocol = fleet->protocol;
    double step_size = yoke_world(fleet->tool)->step_size, *period = &fleet->settings.period;
    if (*period == 0)
        *period = step_size * fmax(1, floor(protocol->period / step_size + 1e-6));
    if (*period > protocol->longest_period * (1 + 1e-6))
        report_warning(&fleet->report, options_place("period", NULL),
                       "%s gets its IMU only every %s s, and may fly badly; keep the step and the "
                       "period to %s s",
                       protocol->title, NUMBER(*period), NUMBER(protocol->longest_period));
}

static int open_vehicle(struct fleet *fleet, struct vehicle *vehicle)
{
    const struct settings *settings = &fleet->settings;
    uint64_t port = settings->port + (uint64_t)vehicle->instance * fleet->protocol->port_stride;
    if (settings->port > UINT16_MAX || settings->instance > UINT16_MAX || port > UINT16_MAX)
        return report_error(&fleet->report, options_place("port", NULL),
                            "'%s' would need a port above 65535; lower 'port' or 'instance'",
                            vehicle->name);
    const char *name = arena_format(&fleet->arena, "%s/%s", fleet->protocol->name, vehicle->name);
    if (attach(fleet, name, YOKE_CONTROLLER, settings->period, &vehicle->client) < 0 ||
        sensors_find(vehicle, &fleet->report) < 0 ||
        connection_open(fleet, vehicle, settings->port ? (unsigned)port : 0) < 0)
        return -1;
    if (yoke_claim(vehicle->client, vehicle->name, &vehicle->controls, NULL) < 0)
        return fail_at(fleet, "objects", vehicle->name);
    return 0;
}

static int set_up(struct fleet *fleet)
{
    if (attach(fleet, fleet->protocol->name, YOKE_OBSERVER, 0, &fleet->tool) < 0)
        return -1;
    if (yoke_copies(fleet->tool))
        return report_error(&fleet->report, NOWHERE, UNFIT_FOR_COPIES, fleet->protocol->name);
    if (choose_vehicles(fleet) < 0 || wiring_build(fleet) < 0)
        return -1;
    number_vehicles(fleet);
    choose_period(fleet);
    fleet->descriptors = ARENA_NEW(&fleet->arena, struct pollfd, 2 * fleet->count);
    FOR_EACH_VEHICLE (vehicle, fleet)
        if (open_vehicle(fleet, vehicle) < 0)
            return -1;
    wiring_log(fleet);
    /* The first announcement tells `yoke run` that all of them are ready. */
    FOR_EACH_VEHICLE (vehicle, fleet)
        if (launch_start(fleet, vehicle) < 0 ||
            (yoke_announce(vehicle->client, vehicle->address) < 0 && fail_at(fleet, "name", NULL)))
            return -1;
    return 0;
}

static int run(struct fleet *fleet)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaction(endings[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* see launch.c */
    if (set_up(fleet) < 0)
        return signalled ? 0 : EXIT_BAD_INPUT;
    int result = lockstep_run(fleet);
    if (result >= 0 || result == YOKE_ERROR_STOPPED)
        return 0;
    if (!*fleet->report.error)
        report_keep(&fleet->report, NOWHERE, "%s", yoke_error());
    return EXIT_RUN_FAILED;
}

int autopilot_main(const struct protocol *protocol, char **argv)
{
    struct fleet fleet = {protocol,
                          {.host = "127.0.0.1", .port = protocol->first_port},
                          .report.warnings = stderr,
                          .signalled = &signalled};
    struct usage usage = {arena_format(&fleet.arena, "yoke %s [FLAGS]", protocol->name),
                          protocol->description, FLAGS};
    int parsed =
        options_parse(&usage, argv + 1, &fleet.settings, NULL, &fleet.arena, &fleet.report);
    int status = parsed < 0 ? EXIT_BAD_INPUT : parsed == OPTIONS_HELP ? 0 : run(&fleet);
    if (status)
        log_line("%s", fleet.report.error);
    FOR_EACH_VEHICLE (vehicle, &fleet) {
        launch_stop(vehicle);
        connection_close(vehicle);
        yoke_detach(vehicle->client);
    }
    yoke_detach(fleet.tool);
    arena_free(&fleet.arena);
    return status;
}
