/* Subscribes and renders as each line of its input says, and answers each with a line of JSON.
 * tests/adapters/optics/conftest.py drives it. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/arena.h"
#include "shm/base/json.h"
#include "shm/yoke.h"

enum { MOST_WORDS = 32 };

static yoke_client *sim;
static yoke_frame frame;
static yoke_subscription *subscriptions[MOST_WORDS];
static size_t subscription_count;
static yoke_renderer *renderer;
static yoke_capture capture;
static struct json json;

static double number(const char *word)
{
    return word ? strtod(word, NULL) : -1;
}

static yoke_subscription *subscription(const char *word)
{
    return subscriptions[(size_t)number(word)];
}

/* ROLE PERIOD */
static int join(char **words)
{
    yoke_options options = yoke_default_options();
    for (int role = YOKE_CONTROLLER; role <= YOKE_OBSERVER; role++)
        if (!strcmp(words[0], yoke_role_name((yoke_role)role)))
            options.role = (yoke_role)role;
    options.period = number(words[1]);
    int result = yoke_attach(NULL, &options, &sim);
    return result < 0 ? result : yoke_latest(sim, &frame);
}

/* CLAIM VALUE... */
static int set(char **words)
{
    double *controls;
    size_t count;
    int result = yoke_claim(sim, *words++, &controls, &count);
    while (result == YOKE_OK && *words && count--)
        *controls++ = number(*words++);
    return result < 0 ? result : yoke_latest(sim, &frame);
}

static int step(char **words)
{
    int result = YOKE_OK;
    for (int i = 0; result >= 0 && i < (int)number(words[0]); i++)
        result = yoke_step(sim, &frame);
    return result;
}

static int reset(char **words)
{
    uint64_t seed = (uint64_t)number(words[0]);
    int result = yoke_reset(sim, &seed, NULL, 0);
    return result < 0 ? result : yoke_latest(sim, &frame);
}

/* OBJECT TEXT; without a text, removes it */
static int create(char **words)
{
    int result = words[1] ? yoke_create(sim, words[0], words[1]) : yoke_remove(sim, words[0]);
    return result < 0 ? result : yoke_latest(sim, &frame);
}

/* SENSOR DELIVERY */
static int subscribe(char **words)
{
    return yoke_subscribe(sim, words[0], (yoke_delivery)number(words[1]),
                          &subscriptions[subscription_count++ % MOST_WORDS]);
}

static int unsubscribe(char **words)
{
    yoke_unsubscribe(subscription(words[0]));
    return YOKE_OK;
}

/* SUBSCRIPTION for|next|latest TIMEOUT. Leaves the contents in capture.bin. */
static int take(char **words)
{
    yoke_subscription *from = subscription(words[0]);
    int result = !strcmp(words[1], "for")
                     ? yoke_capture_for(from, &frame, number(words[2]), &capture)
                 : !strcmp(words[1], "next") ? yoke_capture_next(from, number(words[2]), &capture)
                                             : yoke_capture_latest(from, &capture);
    FILE *file = result < 0 ? NULL : fopen("capture.bin", "wb");
    if (!file)
        return result;
    if (capture.points) {
        fwrite(capture.points, sizeof(yoke_point), capture.point_count, file);
    } else {
        fwrite(capture.depth, sizeof(float), capture.width * capture.height, file);
        fwrite(capture.rgb, 3, capture.width * capture.height, file);
    }
    fclose(file);
    json_bool(&json, "is_cloud", capture.points != NULL);
    json_whole(&json, "number", capture.number);
    json_whole(&json, "epoch", capture.epoch);
    json_whole(&json, "stamp", capture.step);
    json_number(&json, "time", capture.time);
    json_numbers(&json, "pose", capture.pose, 7);
    json_whole(&json, "width", capture.width);
    json_whole(&json, "height", capture.height);
    return result;
}

/* SUBSCRIPTION SECONDS */
static int poll_for_capture(char **words)
{
    struct pollfd news = {.fd = yoke_capture_descriptor(subscription(words[0])), .events = POLLIN};
    return poll(&news, 1, (int)(number(words[1]) * 1e3)) == 1 ? YOKE_OK : YOKE_ERROR_TIMEOUT;
}

static int open_renderer(char **words)
{
    return yoke_render_open(sim, words[0], &renderer);
}

/* A user's own renderer: sets the first pixel of this frame's image, if it has one. */
static int render(char **words)
{
    yoke_canvas canvas;
    int result = yoke_render_await(sim, 20);
    if (result == YOKE_OK && yoke_render_begin(renderer, &frame, -1, &canvas) == YOKE_OK) {
        canvas.rgb[0] = (uint8_t)number(words[0]);
        yoke_render_publish(renderer, &canvas);
    }
    yoke_render_pass(renderer, &frame);
    return result;
}

static int look(char **words)
{
    (void)words;
    return YOKE_OK;
}

static const struct action {
    const char *name;
    int (*act)(char **words);
} ACTIONS[] = {{"join", join},
               {"set", set},
               {"step", step},
               {"reset", reset},
               {"create", create},
               {"take", take},
               {"look", look},
               {"subscribe", subscribe},
               {"unsubscribe", unsubscribe},
               {"poll", poll_for_capture},
               {"open", open_renderer},
               {"render", render}};

int main(void)
{
    json.out = stdout;
    char line[1024];
    while (fgets(line, sizeof line, stdin)) {
        char *words[MOST_WORDS] = {strtok(line, "\t\n")};
        for (size_t i = 1; i + 1 < MOST_WORDS; i++)
            words[i] = strtok(NULL, "\t\n");
        int result = YOKE_ERROR_UNSUPPORTED;
        json_begin_object(&json, NULL);
        for (const struct action *action = ACTIONS; action < ACTIONS + COUNT_OF(ACTIONS); action++)
            if (words[0] && !strcmp(action->name, words[0]))
                result = action->act(words + 1);
        json_whole(&json, "step", frame.step);
        json_bool(&json, "intact", capture.slot && yoke_capture_intact(&capture));
        json_text(&json, "error", yoke_error());
        json_number(&json, "result", result);
        json_end_object(&json);
        json_end_line(&json);
        fflush(stdout);
    }
    yoke_detach(sim);
}
