#include "adapters/record/system.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/install.h"
#include "shm/base/process.h"

static volatile sig_atomic_t signal_count, sets_alarm;

static void note_signal(int number)
{
    if (number == SIGALRM)
        return;
    signal_count++;
    if (sets_alarm)
        alarm(1);
}

void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is an error like a full disk */
}

void echo_signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART},
              NULL);
    sets_alarm = true;
}

int signals_caught(void)
{
    return signal_count;
}

const char *installed_engine_version(const char *engine, struct arena *arena)
{
    const char *words[] = {install_find_program(arena, "kernel"), "--engines", NULL};
    char table[1 << 16], *rest = table, name[64], version[64];
    if (!words[0] || process_capture(words, table, sizeof table) < 0)
        return "";
    for (const char *row; (row = strsep(&rest, "\n"));)
        if (sscanf(row, "%63[^\t]\t%63[^\t]", name, version) == 2 && !strcmp(name, engine))
            return arena_text(arena, version);
    return "";
}
