/* An adapter for the tests of `yoke run`, which link it as yoke-mock. It prints what it was given,
 * announces itself, and observes until the simulation ends. */
#include <stdlib.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/options.h"
#include "shm/yoke.h"

struct settings {
    const char *address, *gate;
    struct words notes;
    uint64_t fail;
};

static const struct usage USAGE = {
    "yoke mock [FLAGS]",
    "Pretends to be an adapter.\n",
    (const struct flag[]){
        {"address", FLAG_TEXT, offsetof(struct settings, address), "TEXT", "announce this"},
        {"gate", FLAG_TEXT, offsetof(struct settings, gate), "FILE", "not until this exists"},
        {"note", FLAG_LIST, offsetof(struct settings, notes), "TEXT", "print this"},
        {"fail", FLAG_WHOLE, offsetof(struct settings, fail), "STATUS", "exit instead"},
        {0},
    },
};

static int serve(const struct settings *settings)
{
    yoke_options options = yoke_default_options();
    options.name = "mock";
    options.role = YOKE_OBSERVER;
    yoke_client *client;
    int result = yoke_attach(NULL, &options, &client);
    while (result >= 0 && settings->gate && access(settings->gate, F_OK) != 0 &&
           yoke_status(client)->state != YOKE_DEAD)
        clock_sleep_until(clock_now() + 5 * MILLISECOND);
    if (result >= 0)
        result = yoke_announce(client, settings->address);
    while (result >= 0)
        result = yoke_wait(client, -1, &(yoke_frame){0});
    printf("mock: %s\n", yoke_error());
    yoke_detach(client);
    return result == YOKE_ERROR_STOPPED ? 0 : EXIT_RUN_FAILED;
}

int main(int argc, char **argv)
{
    (void)argc;
    struct settings settings = {.address = ""};
    struct arena arena = {0};
    struct report report = {0};
    int status =
        options_parse(&USAGE, argv + 1, &settings, &(struct arguments){0}, &arena, &report);
    if (status < 0) {
        log_line("%s", report.error);
        status = EXIT_BAD_INPUT;
    } else if (status == OPTIONS_HELP) {
        status = 0;
    } else {
        const char *scene = getenv("YOKE_SCENE");
        printf("mock: scene %s\n", scene ? scene : "unknown");
        for (size_t i = 0; i < settings.notes.count; i++)
            printf("mock: note %s\n", settings.notes.items[i]);
        fflush(stdout);
        status = settings.fail ? (int)settings.fail : serve(&settings);
    }
    arena_free(&arena);
    return status;
}
