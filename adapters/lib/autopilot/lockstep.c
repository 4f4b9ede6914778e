/* The loop. One turn waits for every autopilot's outputs, commits them, waits for the frame, and
 * sends every autopilot its readings. All have theirs before any is waited for, so they compute at
 * the same time. */
#include <sched.h>
#include <string.h>

#include "adapters/lib/autopilot/vehicle.h"

/* No wait is longer than this, so that resets, signals and ended processes are noticed. */
#define TURN_NS (50 * MILLISECOND)

/* Waking from a sleep takes longer than a fast autopilot's step, so a wait begins by yielding.
 * If that goes on for longer than this, the autopilot is slow or other work wants the core. Waits
 * then sleep at once, for a multiple of the time that was lost. */
#define AWAKE_NS (150 * MICROSECOND)
enum { YIELD_BAN_FACTOR = 30 };

/* An autopilot that has owed its answer for this long is taken to hang. */
#define SILENCE_NS (2 * SECOND)

/* When the vehicle's step can be taken: 0 for now, or NEVER if only an answer will do. */
static int64_t ready_ns(const struct vehicle *vehicle)
{
    const struct session *session = &vehicle->session;
    if (vehicle->has_committed || vehicle->is_absent || session->has_answered)
        return 0;
    return session->patience_ns == NEVER ? NEVER : vehicle->sent_ns + session->patience_ns;
}

static bool is_silent(const struct vehicle *vehicle, int64_t now_ns)
{
    return vehicle->is_connected && ready_ns(vehicle) == NEVER &&
           now_ns - vehicle->sent_ns > SILENCE_NS;
}

/* Returns whether all have answered. */
static bool await_answers_awake(struct fleet *fleet)
{
    FOR_EACH_VEHICLE (vehicle, fleet) {
        for (int64_t began_ns = 0; ready_ns(vehicle) != 0;) {
            connection_receive(vehicle);
            if (ready_ns(vehicle) == 0)
                break;
            int64_t now_ns = clock_now();
            began_ns = began_ns ? began_ns : now_ns;
            if (now_ns < fleet->yield_again_ns)
                return false;
            sched_yield();
            int64_t lost_ns = clock_now() - began_ns;
            if (lost_ns > AWAKE_NS)
                fleet->yield_again_ns = now_ns + clock_earlier(YIELD_BAN_FACTOR * lost_ns, SECOND);
        }
    }
    return true;
}

/* Sleeps until something comes or until the deadline, and takes what has come. A second autopilot
 * waits at the listener until the first has gone or hangs, so that it cannot end a good flight. */
static void serve_sockets(struct fleet *fleet, int64_t deadline_ns)
{
    int64_t now_ns = clock_now();
    struct pollfd *next = fleet->descriptors;
    FOR_EACH_VEHICLE (vehicle, fleet) {
        bool is_vacant = !vehicle->is_connected || is_silent(vehicle, now_ns);
        *next++ = (struct pollfd){.fd = vehicle->descriptor, .events = POLLIN};
        *next++ = (struct pollfd){.fd = is_vacant ? vehicle->listener : -1, .events = POLLIN};
    }
    struct timespec timeout = clock_timespec(deadline_ns > now_ns ? deadline_ns - now_ns : 0);
    if (ppoll(fleet->descriptors, 2 * fleet->count, &timeout, NULL) <= 0)
        return;
    for (size_t i = 0; i < fleet->count; i++) {
        if (fleet->descriptors[2 * i].revents)
            connection_receive(&fleet->vehicles[i]);
        else if (fleet->descriptors[2 * i + 1].revents)
            connection_accept(&fleet->vehicles[i]);
    }
}

static void await_answers_asleep(struct fleet *fleet, int64_t deadline_ns)
{
    for (;;) {
        int64_t all_ready_ns = 0;
        FOR_EACH_VEHICLE (vehicle, fleet)
            all_ready_ns = ready_ns(vehicle) > all_ready_ns ? ready_ns(vehicle) : all_ready_ns;
        int64_t until_ns = clock_earlier(all_ready_ns, deadline_ns);
        if (clock_now() >= until_ns || *fleet->signalled)
            return;
        serve_sockets(fleet, until_ns);
    }
}

/* A new autopilot expects to boot at rest, so its vehicle goes back to where it started. The other
 * vehicles fly on. One that is fixed or mounted refuses, and can stay as it is. */
static void put_back(struct fleet *fleet, struct vehicle *vehicle)
{
    struct arena scratch = {0};
    double pose[7], twist[6] = {0};
    const yoke_override changes[] = {
        {arena_format(&scratch, "%s/pose", vehicle->name), pose, COUNT_OF(pose)},
        {arena_format(&scratch, "%s/twist", vehicle->name), twist, COUNT_OF(twist)},
    };
    const char *start = arena_format(&scratch, "%s/initial_pose", vehicle->name);
    if (yoke_get(fleet->tool, start, pose, COUNT_OF(pose)) >= 0)
        yoke_set(fleet->tool, changes, COUNT_OF(changes));
    arena_free(&scratch);
    log_line("yoke %s: '%s' has a new %s, and starts again", fleet->protocol->name, vehicle->name,
             fleet->protocol->title);
}

static int commit(struct fleet *fleet, struct vehicle *vehicle)
{
    struct session *session = &vehicle->session;
    if (session->has_restarted && vehicle->has_stepped)
        put_back(fleet, vehicle);
    session->has_restarted = session->has_answered = false;
    vehicle->has_committed = vehicle->has_stepped = true;
    wiring_apply(vehicle);
    return yoke_commit(vehicle->client);
}

/* A reset, a restore or a rewind. An autopilot that Yoke has started is started again, and any
 * other goes on. */
static int begin_epoch(struct fleet *fleet, struct vehicle *vehicle)
{
    vehicle->has_stepped = false;
    for (size_t i = 0; i < SENSOR_COUNT; i++)
        vehicle->sensors[i].samples = 0;
    if (!fleet->settings.command)
        return YOKE_OK;
    launch_stop(vehicle);
    connection_forget(vehicle);
    return launch_start(fleet, vehicle) < 0 ? YOKE_ERROR_SYSTEM : YOKE_OK;
}

/* Returns YOKE_ERROR_TIMEOUT if the frame has not come. */
static int take_frame(struct fleet *fleet, struct vehicle *vehicle, double timeout)
{
    yoke_frame frame;
    int result = yoke_wait(vehicle->client, timeout, &frame);
    if (result == YOKE_ERROR_FAULTED) { /* until someone resets the world */
        clock_sleep_until(clock_now() + (int64_t)(timeout * 1e9));
        return YOKE_ERROR_TIMEOUT;
    }
    if (result < 0 || (result == YOKE_RESET && (result = begin_epoch(fleet, vehicle)) < 0))
        return result;
    vehicle->has_committed = false;
    /* One reply answers all the datagrams that have come meanwhile, such as retries during a pause.
     * A second would let the autopilot run a step ahead. */
    if (!fleet->protocol->is_stream)
        connection_receive(vehicle);
    /* An autopilot that has only just come begins with the next frame, where its vehicle rests. */
    if (sensors_read(vehicle, &frame) && vehicle->is_connected && !vehicle->session.has_restarted)
        connection_send(vehicle);
    return YOKE_OK;
}

/* For a vehicle that has not committed, and so would not hear of a reset or of the end. */
static int check_on_kernel(struct fleet *fleet, struct vehicle *vehicle)
{
    yoke_frame frame;
    int result = yoke_wait(vehicle->client, 0, &frame);
    if (result != YOKE_ERROR_TIMEOUT && result != YOKE_ERROR_FAULTED)
        return result;
    result = yoke_latest(vehicle->client, &frame);
    if (result == YOKE_RESET)
        return begin_epoch(fleet, vehicle);
    return result == YOKE_ERROR_FAULTED ? YOKE_OK : result;
}

/* Follows a turn in which some vehicle did not step. */
static int look_around(struct fleet *fleet)
{
    serve_sockets(fleet, 0);
    FOR_EACH_VEHICLE (vehicle, fleet) {
        launch_check(fleet, vehicle);
        if (!vehicle->was_called_silent && is_silent(vehicle, clock_now())) {
            vehicle->was_called_silent = true;
            log_line(
                "yoke %s: the %s of '%s' does not answer; waiting for it, or for another on %s",
                fleet->protocol->name, fleet->protocol->title, vehicle->name, vehicle->address);
        }
        int result = vehicle->has_committed ? YOKE_OK : check_on_kernel(fleet, vehicle);
        if (result < 0)
            return result;
    }
    return YOKE_OK;
}

/* In realtime the world goes on without an autopilot that is late, and so do the other vehicles. */
static int take_turn(struct fleet *fleet, bool is_lockstep)
{
    int64_t longest_ns = is_lockstep ? TURN_NS : (int64_t)(fleet->settings.period * 1e9 / 2);
    int64_t now_ns = 0;
    if (!await_answers_awake(fleet)) {
        await_answers_asleep(fleet, clock_now() + longest_ns);
        now_ns = clock_now();
    }
    bool all_step = true;
    FOR_EACH_VEHICLE (vehicle, fleet) {
        bool is_ready = ready_ns(vehicle) <= now_ns;
        int result = is_ready && !vehicle->has_committed ? commit(fleet, vehicle) : YOKE_OK;
        if (result < 0)
            return result;
        all_step &= is_ready;
    }
    double timeout = all_step || !is_lockstep ? (double)TURN_NS / 1e9 : 0;
    FOR_EACH_VEHICLE (vehicle, fleet) {
        int result = vehicle->has_committed ? take_frame(fleet, vehicle, timeout) : YOKE_OK;
        if (result == YOKE_ERROR_TIMEOUT)
            all_step = false, timeout = 0;
        else if (result < 0)
            return result;
    }
    return all_step ? YOKE_OK : look_around(fleet);
}

int lockstep_run(struct fleet *fleet)
{
    bool is_lockstep = yoke_world(fleet->tool)->mode == YOKE_LOCKSTEP;
    int result = YOKE_OK;
    while (result >= 0 && !*fleet->signalled)
        result = take_turn(fleet, is_lockstep);
    return *fleet->signalled ? YOKE_OK : result;
}
