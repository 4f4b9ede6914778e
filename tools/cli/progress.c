#include "tools/cli/progress.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/number.h"
#include "shm/base/text.h"
#include "tools/cli/print.h"

#define DRAW_PERIOD_NS (150 * MILLISECOND)
#define RATE_WINDOW_NS (500 * MILLISECOND)
#define WORTH_LOGGING_NS (2 * SECOND)

static double rate_between(struct step_sample from, struct step_sample to)
{
    int64_t span_ns = to.time_ns - from.time_ns;
    return span_ns > 0 ? (double)(to.steps - from.steps) * 1e9 / (double)span_ns : 0;
}

static void count_steps(struct progress *progress, int64_t now_ns)
{
    if (yoke_latest(progress->client, &progress->frame) < 0)
        return;
    struct step_sample now = {now_ns, yoke_status(progress->client)->steps};
    if (now.steps == 0)
        progress->first_step = now;
    if (now.steps != progress->latest.steps)
        progress->last_step = now;
    progress->latest = now;
    bool window_is_full = now_ns - progress->window.time_ns >= RATE_WINDOW_NS;
    if (window_is_full || progress->window.steps == 0)
        progress->steps_per_second = rate_between(progress->window, now);
    if (window_is_full || now.steps == 0)
        progress->window = now;
}

struct progress progress_begin(yoke_client *client, bool quiet, int64_t now_ns)
{
    struct step_sample start = {now_ns, 0};
    return (struct progress){
        .client = client,
        .quiet = quiet,
        .on_terminal = terminal_can_draw(STDERR_FILENO),
        .latest = start,
        .first_step = start,
        .last_step = start,
        .window = start,
        .next_draw_ns = now_ns + DRAW_PERIOD_NS,
    };
}

static void draw(struct progress *progress, const char *state, struct arena *scratch)
{
    const yoke_world_info *world = yoke_world(progress->client);
    char *line = arena_format(scratch, "%s  %.3f s  %.0f steps/s  %.2fx real time  %s", world->name,
                              progress->frame.time, progress->steps_per_second,
                              progress->steps_per_second * world->step_size, state);
    text_make_printable(line);
    footer_draw(&progress->footer, line);
}

static void log_change(struct progress *progress, const char *state, int64_t now_ns)
{
    bool is_stalled = now_ns - progress->last_step.time_ns >= WORTH_LOGGING_NS;
    if (!is_stalled && (!progress->logged[0] || strcmp(state, "running") != 0))
        return;
    if (!strncmp(progress->logged, state, sizeof progress->logged - 1))
        return;
    log_line("%s: %s at time %s s", yoke_world(progress->client)->name, state,
             NUMBER(progress->frame.time));
    text_copy(progress->logged, sizeof progress->logged, is_stalled ? state : "");
}

void progress_update(struct progress *progress, int64_t now_ns)
{
    count_steps(progress, now_ns);
    if (now_ns < progress->next_draw_ns)
        return;
    progress->next_draw_ns = now_ns + DRAW_PERIOD_NS;
    const yoke_status_info *status = yoke_status(progress->client);
    if (status->state == YOKE_DEAD || (progress->quiet && status->state != YOKE_SUSPENDED))
        return;
    struct arena scratch = {0};
    const char *state = describe_state(status, &scratch);
    if (progress->on_terminal && !progress->quiet)
        draw(progress, state, &scratch);
    else
        log_change(progress, state, now_ns);
    arena_free(&scratch);
}

void progress_end(struct progress *progress, int64_t now_ns)
{
    count_steps(progress, now_ns);
    footer_remove(&progress->footer);
}

void progress_summarise(const struct progress *progress)
{
    const yoke_world_info *world = yoke_world(progress->client);
    uint64_t steps = progress->latest.steps;
    double rate = rate_between(progress->first_step, progress->last_step);
    if (progress->quiet)
        return;
    if (steps == 0)
        log_line("%s: 0 steps", world->name);
    else
        log_line("%s: %" PRIu64 " step%s, %s s simulated, %.0f steps/s, %.2fx real time",
                 world->name, steps, steps == 1 ? "" : "s",
                 NUMBER((double)steps * world->step_size), rate, rate * world->step_size);
}
