/* The autopilot processes that the adapter starts itself, from the setting `command`. */
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapters/lib/autopilot/vehicle.h"
#include "shm/base/process.h"

/* An autopilot whose clock stands cannot finish an orderly shutdown, so it gets little time. */
#define GRACE_NS (300 * MILLISECOND)

int launch_start(struct fleet *fleet, struct vehicle *vehicle)
{
    if (!fleet->settings.command)
        return 0;
    const double *origin = yoke_world(vehicle->client)->origin;
    struct arena scratch = {0};
    const char *variables[] = {
        "YOKE_TICKET", /* which is the adapter's own, and is unset */
        arena_format(&scratch, "YOKE_VEHICLE=%s", vehicle->name),
        arena_format(&scratch, "YOKE_INSTANCE=%u", vehicle->instance),
        arena_format(&scratch, "YOKE_PORT=%u", vehicle->port),
        arena_format(&scratch, "YOKE_ORIGIN=%.8f,%.8f,%.3f", origin[0], origin[1], origin[2]),
    };
    struct process_options options = {PROCESS_OWN_GROUP, .parent_death_signal = SIGKILL,
                                      .input = PROCESS_DEV_NULL, .output = STDERR_FILENO,
                                      .environment = {variables, COUNT_OF(variables)}};
    /* A script that lies beside the scene comes as its whole path, which may have spaces. */
    const char *command = fleet->settings.command;
    bool is_path = strchr(command, '/') && access(command, F_OK) == 0;
    pid_t pid = process_spawn((const char *[]){"/bin/sh", "-c", is_path ? "exec \"$0\"" : command,
                                               is_path ? command : NULL, NULL},
                              &options);
    int error = errno;
    arena_free(&scratch);
    if (pid < 0)
        return report_error(&fleet->report, options_place("command", NULL),
                            "cannot start the %s of '%s': %s", fleet->protocol->title,
                            vehicle->name, strerror(error));
    vehicle->pid = vehicle->group = pid;
    vehicle->has_ever_connected = false;
    return 0;
}

/* The adapter adopts its orphans, so the group is empty once it has no child left in it. */
static bool group_has_ended(pid_t group)
{
    pid_t ended;
    while ((ended = waitpid(-group, NULL, WNOHANG)) > 0)
        continue;
    return ended < 0;
}

/* Waits for all that the command started, since its successor needs the same ports and files. */
void launch_stop(struct vehicle *vehicle)
{
    static const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; vehicle->group && i < COUNT_OF(signals); i++) {
        int64_t deadline_ns = clock_now() + (i ? 10 * GRACE_NS : GRACE_NS);
        if (!group_has_ended(vehicle->group))
            kill(-vehicle->group, signals[i]);
        while (!group_has_ended(vehicle->group) && clock_now() < deadline_ns)
            clock_sleep_until(clock_now() + MILLISECOND);
    }
    vehicle->pid = vehicle->group = 0;
}

/* A command that fails before it has connected is most likely mistyped. That faults the run, so
 * that a script which waits for the flight ends with the reason instead of waiting for ever. */
void launch_check(struct fleet *fleet, struct vehicle *vehicle)
{
    int status;
    if (!vehicle->pid || waitpid(vehicle->pid, &status, WNOHANG) <= 0)
        return;
    vehicle->pid = 0;
    bool never_ran = status != 0 && !vehicle->has_ever_connected;
    struct report report;
    report_keep(&report, options_place("command", NULL), "the %s of '%s' %s%s; %s",
                fleet->protocol->title, vehicle->name, PROCESS_ENDING(status),
                never_ran ? " before it connected" : "",
                never_ran ? "check its 'command'" : "a reset starts it again");
    if (!never_ran || yoke_fault(fleet->tool, report.error) < 0)
        log_line("%s", report.error);
}
