/* yoke-top: a live view of a simulation in the terminal. It uses the public API, shm/base and
 * curses. sampler.c reads the simulation, page.c takes the keys and lays out the panels, and
 * commands.c acts on the simulation. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/exit_status.h"
#include "shm/base/launched.h"
#include "shm/base/options.h"
#include "shm/base/text.h"
#include "tools/top/page.h"

#define SAMPLE_PERIOD_NS (100 * MILLISECOND)
#define TIMEOUT_SECONDS 10

struct settings {
    const char *name, *filter;
    uint64_t copy;
};

static const struct usage USAGE = {
    "yoke top [FLAGS]",
    "Shows a simulation live: its speed, its participants, who holds time up, and its signals.\n"
    "Keys: space pauses and resumes, s steps, r resets, / filters, the arrows scroll, q quits.\n",
    (const struct flag[]){
        NAME_FLAG(offsetof(struct settings, name)),
        COPY_FLAG(offsetof(struct settings, copy)),
        {"filter", FLAG_TEXT, offsetof(struct settings, filter), "WORDS",
         "show the signals whose PATH[LABEL] holds all of these words"},
        {0},
    },
};

static volatile sig_atomic_t ending;

static void end_soon(int number)
{
    ending = number;
}

/* False once the terminal has gone. A signal, such as that of a new size, ends the wait early. */
static bool await_keys(int64_t deadline_ns)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    int64_t left_ns = deadline_ns - clock_now();
    poll(&input, 1, left_ns > 0 ? (int)(left_ns / MILLISECOND) + 1 : 0);
    return !(input.revents & (POLLHUP | POLLERR | POLLNVAL));
}

static int follow(struct page *page, struct screen *screen, struct sampler *sampler)
{
    int64_t due_ns = 0;
    while (!ending && await_keys(due_ns)) {
        bool typed = page_read_keys(page), due = clock_now() >= due_ns;
        if (page->closed)
            break;
        if (due) {
            int result = sampler_update(sampler);
            if (result < 0)
                return result;
            commands_update(&page->commands, sampler);
            due_ns = clock_now() + SAMPLE_PERIOD_NS;
        }
        if (typed || due)
            page_draw(page, screen, sampler);
    }
    return YOKE_OK;
}

static int show(struct page *page, struct sampler *sampler, struct report *report)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE,
                           "it needs a terminal; for a pipe, use `yoke dump --watch HZ`");
    const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaction(endings[i], &(struct sigaction){.sa_handler = end_soon}, NULL);
    struct screen screen;
    if (!screen_open(&screen)) {
        const char *kind = getenv("TERM");
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE,
                           "cannot draw on a terminal of type '%s'; try TERM=xterm",
                           kind ? kind : "");
    }
    yoke_client *observer =
        attach_if_launched(yoke_world(sampler->client)->name, NULL, TIMEOUT_SECONDS);
    int result = follow(page, &screen, sampler);
    yoke_detach(observer);
    screen_close(&screen);
    if (result < 0)
        report_keep(report, NOWHERE, "%s", yoke_error());
    return result < 0 ? EXIT_RUN_FAILED : 0;
}

static int run(const struct settings *settings, struct report *report)
{
    /* Static, since a thread whose command is blocked may use it until the process has ended. */
    static struct page page;
    text_copy(page.filter, sizeof page.filter, settings->filter);
    struct sampler sampler;
    int result = sampler_open(&sampler, settings->name, settings->copy);
    int status = exit_status_of(result);
    if (result < 0)
        report_keep(report, NOWHERE, "%s", yoke_error());
    else
        status = show(&page, &sampler, report);
    sampler_close(&sampler);
    return status;
}

int main(int argc, char **argv)
{
    struct settings settings = {.filter = "", .copy = YOKE_ALL_COPIES};
    struct arena arena = {0};
    struct report report = {0};
    int parsed = options_parse(&USAGE, argv + (argc > 0), &settings, NULL, &arena, &report);
    int status = parsed < 0 ? EXIT_BAD_INPUT : parsed == OPTIONS_HELP ? 0 : run(&settings, &report);
    if (status)
        log_line("yoke top: %s", report.error);
    arena_free(&arena);
    return status;
}
