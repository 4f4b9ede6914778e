/* yoke-optics: renders the scene's cameras and lidars for whoever subscribes to them, by tracing
 * rays with Embree. The folder uses the public API and shm/base.
 *
 * render_world.c turns the directory's shapes into geometry, view.c places it for one capture,
 * trace.c finds what rays hit, with raster.c as a short cut, and camera.c and lidar.c make images
 * and points of that. sensor.c decides which frames to capture, and draw.c makes a capture of each
 * copy of the world. */
#include <string.h>

#include "adapters/optics/sensor.h"
#include "shm/base/clock.h"
#include "shm/base/exit_status.h"
#include "shm/base/launched.h"
#include "shm/base/options.h"
#include "shm/base/text.h"

/* Seconds between checks for a new subscriber while no frames come. */
#define POLL_PERIOD 0.02

/* Likewise for new sensors, while nothing is rendered. */
#define IDLE_PERIOD 0.05

struct settings {
    const char *name, *still;
    uint64_t threads, copy;
    struct words skipped;
};

static const struct usage USAGE = {
    "yoke optics [FLAGS]",
    "Renders a simulation's cameras and lidars for whoever subscribes to them.\n"
    "`yoke run` starts it for a scene that has any.\n",
    (const struct flag[]){
        NAME_FLAG(offsetof(struct settings, name)),
        {"threads", FLAG_WHOLE, offsetof(struct settings, threads), "N",
         "render on this many threads; default one for each core"},
        {"skip", FLAG_LIST, offsetof(struct settings, skipped), "OBJ/SENSOR",
         "leave this sensor to another renderer; repeatable"},
        /* For the viewer, which shows a world that stands still. */
        {"still", FLAG_TEXT, offsetof(struct settings, still), "OBJ/SENSOR", NULL},
        {"copy", FLAG_WHOLE, offsetof(struct settings, copy), "K", NULL},
        {0},
    },
};

struct server {
    struct render_context context;
    const struct words *skipped;
    struct sensor *sensors;
    uint64_t generation; /* of the directory that they were taken from */
};

static bool contains(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

static int check_skipped(const yoke_client *client, const struct words *skipped,
                         struct arena *arena, struct report *report)
{
    for (size_t k = 0; k < skipped->count; k++) {
        struct hint hint = {.wrong = skipped->items[k]};
        const yoke_sensor_info *info;
        bool known = false;
        for (size_t i = 0; (info = yoke_sensor_at(client, i)); i++) {
            if (!info->optics)
                continue;
            const char *name = sensor_name(client, info, arena);
            known |= strcmp(name, hint.wrong) == 0;
            hint_offer(&hint, name);
        }
        if (!known)
            return report_error(report, options_place("skip", hint.wrong),
                                "there is no camera or lidar '%s'; %s", hint.wrong,
                                hint_text(&hint));
    }
    return 0;
}

/* Opens the directory's sensors that are new, and closes those that have left it. One that still
 * has a subscriber stays open, in case it comes back. False if any could not be opened. */
static bool update_sensors(struct server *server)
{
    yoke_client *observer = server->context.observer;
    yoke_refresh(observer);
    if (server->generation == yoke_world(observer)->generation)
        return true;
    bool is_first = !server->generation, good = true;
    server->generation = yoke_world(observer)->generation;
    struct arena scratch = {0};
    struct sensor *old = server->sensors, **end = &server->sensors, **link;
    const yoke_sensor_info *info;
    for (size_t i = 0; (info = yoke_sensor_at(observer, i)); i++) {
        if (!info->optics || contains(server->skipped, sensor_name(observer, info, &scratch)))
            continue;
        const char *kind = sensor_kind(observer, info, &scratch);
        for (link = &old; *link && strcmp((*link)->kind, kind) != 0;)
            link = &(*link)->next;
        struct sensor *sensor = *link ? *link : sensor_open(observer, info);
        *link = *link ? (*link)->next : NULL;
        if ((*end = sensor))
            end = &sensor->next;
        else if (!is_first)
            log_line("optics: %s", yoke_error());
        good &= sensor != NULL;
    }
    for (struct sensor *gone; (gone = old);) {
        old = gone->next;
        if (yoke_render_wanted(gone->renderer))
            end = &(*end = gone)->next;
        else
            sensor_close(gone);
    }
    *end = NULL;
    arena_free(&scratch);
    return good;
}

/* Returns how many sensors have subscribers. The sensors take turns, so that one whose subscriber
 * is slow does not block the others: the same process may be waiting for those. */
static size_t process_frame(struct server *server, const yoke_frame *frame)
{
    size_t wanted;
    bool is_blocked;
    if (frame->generation > server->generation)
        update_sensors(server);
    do {
        wanted = is_blocked = 0;
        for (struct sensor *sensor = server->sensors; sensor; sensor = sensor->next) {
            if (!yoke_render_wanted(sensor->renderer)) {
                sensor_idle(sensor);
                continue;
            }
            wanted++;
            is_blocked |= sensor_process(sensor, &server->context, frame) == YOKE_ERROR_TIMEOUT;
        }
    } while (is_blocked);
    return wanted;
}

/* A follower costs the kernel a wake-up at every step, so there is one only while it is needed. */
static int follow(struct server *server)
{
    struct render_context *context = &server->context;
    yoke_options options = yoke_default_options();
    options.name = "optics/frames";
    options.role = YOKE_FOLLOWER;
    options.attach_timeout = 0;
    yoke_frame frame;
    int result = yoke_attach(yoke_world(context->observer)->name, &options, &context->follower);
    if (result >= 0)
        result = yoke_wait(context->follower, -1, &frame);
    context->is_built = false;
    while (result >= 0 && process_frame(server, &frame)) {
        result = yoke_wait(context->follower, POLL_PERIOD, &frame);
        if (result == YOKE_ERROR_FAULTED)
            clock_sleep_until(clock_after(POLL_PERIOD));
        if (result == YOKE_ERROR_FAULTED || result == YOKE_ERROR_TIMEOUT)
            result = YOKE_OK;
    }
    yoke_detach(context->follower);
    context->follower = NULL;
    /* The kernel may end just as the follower attaches; the observer can tell how. */
    int ended = result < 0 ? yoke_wait(context->observer, 0, &frame) : YOKE_OK;
    return ended == YOKE_ERROR_STOPPED || ended == YOKE_ERROR_DEAD ? ended : result;
}

static int serve(struct server *server)
{
    yoke_client *observer = server->context.observer;
    int result = yoke_announce(observer, "");
    /* Asking for a frame lets time start, so first serve anyone who has subscribed already. */
    if (result >= 0 && yoke_render_await(observer, 0) == YOKE_OK)
        result = follow(server);
    if (result >= 0)
        yoke_wait(observer, 0, &(yoke_frame){0});
    while (result >= 0) {
        update_sensors(server);
        result = yoke_render_await(observer, IDLE_PERIOD);
        result = result >= 0 ? follow(server) : result == YOKE_ERROR_TIMEOUT ? YOKE_OK : result;
    }
    return result;
}

static int run(struct server *server, const struct settings *settings, struct arena *arena,
               struct report *report)
{
    struct render_context *context = &server->context;
    yoke_options options = yoke_default_options();
    options.name = "optics";
    options.role = YOKE_OBSERVER;
    int result = attach_tool(settings->name, &options, &context->observer);
    if (result >= 0 && check_skipped(context->observer, &settings->skipped, arena, report) < 0)
        return EXIT_BAD_INPUT;
    server->skipped = &settings->skipped;
    if (result >= 0 && update_sensors(server)) {
        if (render_world_start(&context->world, report) < 0)
            return EXIT_RUN_FAILED;
        context->threads = settings->threads ? settings->threads : usable_cores();
        context->pool = thread_pool_start(context->threads);
        result = serve(server);
        thread_pool_stop(context->pool);
    }
    if (result == YOKE_ERROR_STOPPED)
        return 0;
    report_keep(report, NOWHERE, "%s", yoke_error());
    return context->observer ? EXIT_RUN_FAILED : exit_status_of(result);
}

static int read_settings(char **words, struct settings *settings, struct arena *arena,
                         struct report *report)
{
    int result = options_parse(&USAGE, words, settings, NULL, arena, report);
    if (result == 0 && settings->threads > MOST_THREADS)
        return report_error(report, options_place("threads", NULL),
                            "threads is %llu; expected at most %d",
                            (unsigned long long)settings->threads, MOST_THREADS);
    return result;
}

int main(int argc, char **argv)
{
    (void)argc;
    struct settings settings = {.copy = YOKE_ALL_COPIES};
    struct server server = {0};
    struct arena arena = {0};
    struct report report = {0};
    int parsed = read_settings(argv + 1, &settings, &arena, &report);
    int status = parsed < 0 ? EXIT_BAD_INPUT
                 : parsed   ? 0
                 : settings.still
                     ? write_still(settings.name, settings.still, settings.copy, &report)
                     : run(&server, &settings, &arena, &report);
    if (status)
        log_line("%s", report.error);
    for (struct sensor *sensor; (sensor = server.sensors); sensor_close(sensor))
        server.sensors = sensor->next;
    render_world_free(&server.context.world);
    yoke_detach(server.context.observer);
    arena_free(&arena);
    return status;
}
