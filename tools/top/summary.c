/* The head of the page. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/top/panels.h"

static const enum style STATE_STYLES[] = {
    [YOKE_RUNNING] = GOOD, [YOKE_WAITING] = WARNING, [YOKE_PAUSED] = ACCENT,
    [YOKE_FAULTED] = BAD,  [YOKE_DEAD] = BAD,        [YOKE_SUSPENDED] = BAD,
};

struct duration format_duration(const struct screen *screen, double seconds)
{
    struct duration duration = {"-"};
    if (!isfinite(seconds))
        return duration;
    bool whole = seconds >= 0.9995, milli = !whole && seconds >= 0.9995e-3;
    double value = seconds * (whole ? 1 : milli ? 1e3 : 1e6);
    const char *prefix = whole ? "" : milli ? "m" : screen->glyphs->micro;
    snprintf(duration.text, sizeof duration.text, "%.*f%ss", value < 9.95, value, prefix);
    return duration;
}

static void draw_title(struct pen pen, const struct sampler *sampler)
{
    const yoke_world_info *world = yoke_world(sampler->client);
    yoke_state state = sampler->status->state;
    const char *dot = pen.screen->glyphs->dot;
    int name_width = smaller(screen_width_of(pen.screen, world->name), pen.end - 10);
    pen_cell(&pen, STRONG, larger(name_width, 1), false, world->name);
    pen_write(&pen, (size_t)state < COUNT_OF(STATE_STYLES) ? STATE_STYLES[state] : PLAIN, "  %s",
              yoke_state_name(state));
    if (yoke_copies(sampler->client))
        pen_write(&pen, PLAIN, "  copy %zu of %zu", yoke_chosen_copy(sampler->client),
                  yoke_copies(sampler->client));
    char facts[TEXT_BYTES];
    snprintf(facts, sizeof facts, "  %s %s %s %s %s steps", world->engine, dot,
             yoke_clock_mode_name(world->mode), dot,
             format_duration(pen.screen, world->step_size).text);
    if (screen_width_of(pen.screen, facts) <= pen.end - pen.column)
        pen_cell(&pen, FAINT, pen.end - pen.column, true, facts);
}

/* Draws nothing unless all of it fits, since a cut number would mislead. */
static void draw_figure(struct pen *pen, enum style style, const char *before, double value,
                        int decimals, const char *after)
{
    char number[TEXT_BYTES];
    int width = snprintf(number, sizeof number, "%.*f", decimals, value);
    if (pen->column + width + (int)strlen(before) + screen_width_of(pen->screen, after) > pen->end)
        return;
    pen_write(pen, FAINT, "%s", before);
    pen_write(pen, style, "%s", number);
    pen_write(pen, FAINT, "%s   ", after);
}

static void draw_figures(struct pen pen, const struct sampler *sampler)
{
    double rate = sampler->steps_per_second;
    char factor[32];
    snprintf(factor, sizeof factor, "%s real time", pen.screen->glyphs->times);
    draw_figure(&pen, STRONG, "time ", sampler->frame.time, 3, " s");
    draw_figure(&pen, PLAIN, "step ", (double)sampler->frame.step, 0, "");
    draw_figure(&pen, PLAIN, "", rate, 0, " steps/s");
    draw_figure(&pen, PLAIN, "", rate * yoke_world(sampler->client)->step_size, 2, factor);
    if (sampler->status->overruns)
        draw_figure(&pen, PLAIN, "overruns ", (double)sampler->status->overruns, 0, "");
    if (!isnan(sampler->status->lateness_p99))
        draw_figure(&pen, PLAIN, "p99 late ", 1e3 * sampler->status->lateness_p99, 3, " ms");
}

/* True if the name is that of an awaited participant, or of one of its claims. */
static bool is_awaited_participant(const yoke_status_info *status, const char *name)
{
    for (size_t p = 0; p < status->participant_count; p++) {
        const yoke_participant_info *participant = status->participants[p];
        bool named = !strcmp(participant->name, name);
        for (size_t i = 0; i < participant->claim_count; i++)
            named = named || !strcmp(participant->claims[i], name);
        if (named && participant->awaited)
            return true;
    }
    return false;
}

static bool draw_awaited(struct pen pen, const yoke_status_info *status)
{
    const char *const opening = "time stands for ", *lead = opening;
    for (size_t p = 0; p < status->participant_count; p++) {
        const yoke_participant_info *participant = status->participants[p];
        if (!participant->awaited)
            continue;
        pen_write(&pen, WARNING, "%s%s", lead, participant->name);
        pen_write(&pen, PLAIN, " (pid %d)", participant->pid);
        lead = ", ";
    }
    for (size_t i = 0; i < status->waiting_count; i++) {
        if (is_awaited_participant(status, status->waiting_for[i]))
            continue;
        pen_write(&pen, WARNING, "%s%s", lead, status->waiting_for[i]);
        lead = ", ";
    }
    return lead != opening;
}

/* Names the controller or follower that works for the largest share of its turn. */
static void draw_busiest(struct pen pen, const yoke_status_info *status)
{
    const char *name = NULL;
    double most = 0;
    for (size_t p = 0; p < status->participant_count; p++) {
        const yoke_participant_info *one = status->participants[p];
        double share = one->compute_median / (one->compute_median + one->wait_median);
        if ((one->role == YOKE_CONTROLLER || one->role == YOKE_FOLLOWER) && share > most) {
            most = share;
            name = one->name;
        }
    }
    if (!name)
        return;
    pen_write(&pen, FAINT, "busiest ");
    pen_write(&pen, PLAIN, "%s", name);
    pen_write(&pen, FAINT, ", computing for %.0f%% of its turn", most * 100);
}

static void draw_most_missed(struct pen pen, const struct miss_count *miss_count)
{
    pen_write(&pen, WARNING, "%s", miss_count->name);
    pen_write(&pen, PLAIN, " (pid %d) missed %" PRIu64 " period%s in the last second",
              miss_count->pid, miss_count->new_misses, miss_count->new_misses == 1 ? "" : "s");
}

static void draw_diagnosis(struct pen pen, const struct sampler *sampler)
{
    const yoke_status_info *status = sampler->status;
    if (*status->fault)
        pen_write(&pen, BAD, "%s", status->fault);
    else if (status->state == YOKE_DEAD)
        pen_write(&pen, PLAIN, "the kernel has ended; this is its last frame until it restarts");
    else if (status->state == YOKE_SUSPENDED)
        pen_write(&pen, WARNING, "`kill -CONT %d` lets the kernel go on", status->pid);
    else if (draw_awaited(pen, status))
        return;
    else if (status->state == YOKE_WAITING)
        pen_write(&pen, WARNING, "time stands until a controller attaches");
    else if (status->state == YOKE_RUNNING && sampler->most_missed)
        draw_most_missed(pen, sampler->most_missed);
    else if (status->state == YOKE_RUNNING)
        draw_busiest(pen, status);
}

void draw_summary(const struct screen *screen, const struct sampler *sampler)
{
    draw_title(pen_at(screen, 0), sampler);
    draw_figures(pen_at(screen, 1), sampler);
    draw_diagnosis(pen_at(screen, 2), sampler);
}
